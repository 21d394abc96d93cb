package datashop

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
)

// origins notes where each row of all files comes from. Once they are read, it drops the rows that repeat an
// answer, and checks that problems of one name are one problem.
type origins struct {
	// samples and places have a code for each row, if the files have such columns.
	samples, places labels
	// visits has a hash for each row of its student, its step and which view of the problem it is.
	visits []uint64
	// findsAttempts is set if the rows of one visit are attempts, of which only the first counts.
	findsAttempts bool
	// tellsVisits is set if a column of views or of times tells a student's visits to a step apart.
	tellsVisits bool
	endings     endings

	// These are columns of the file being read.
	sample           int
	hierarchy, visit []int
	buffer           []byte
}

// labels numbers the cells of a column.
type labels struct {
	names  []string
	codes  []int32
	codeOf map[string]int32
}

func (l *labels) add(cell []byte) {
	code, seen := l.codeOf[string(cell)]
	if !seen {
		if l.codeOf == nil {
			l.codeOf = map[string]int32{}
		}
		code = int32(len(l.names))
		l.names = append(l.names, string(cell))
		l.codeOf[l.names[code]] = code
	}
	l.codes = append(l.codes, code)
}

func newOrigins(d *reader, hasLaterAttempts bool) *origins {
	o := build.Shared[origins](d.Builder)
	view := d.First("problemview")
	o.sample, o.hierarchy = d.First("samplename sample"), nil
	if d.Options.ItemColumn == "" {
		o.hierarchy = d.hierarchy
	}
	o.findsAttempts = hasLaterAttempts && view != header.Absent && d.step != header.Absent
	o.visit = append([]int{d.Columns.Student, d.problem, d.step, view}, d.hierarchy...)
	clock := d.First("firsttransactiontime stepstarttime stependtime time")
	if !o.findsAttempts {
		o.visit = append(o.visit, clock)
	}
	o.tellsVisits = view != header.Absent || clock != header.Absent
	o.endings.open(d)
	d.Settle = o.settle
	return o
}

var hashSeed = maphash.MakeSeed()

// add notes the origin of the row that is about to be added.
func (o *origins) add(cells [][]byte) {
	o.endings.add(cells)
	if o.sample != header.Absent || o.findsAttempts {
		o.joinKeys(cells, "\x00", o.visit)
		o.visits = append(o.visits, maphash.Bytes(hashSeed, o.buffer))
	}
	if o.sample != header.Absent {
		o.samples.add(cells[o.sample])
	}
	if o.hierarchy != nil {
		o.joinKeys(cells, ", ", o.hierarchy)
		o.places.add(o.buffer)
	}
}

// joinKeys fills the buffer with the cells of some columns, spelled as ids are compared.
func (o *origins) joinKeys(cells [][]byte, separator string, columns []int) {
	o.buffer = o.buffer[:0]
	for _, column := range columns {
		if column == header.Absent || parse.IsMissing(cells[column]) {
			continue
		}
		if len(o.buffer) > 0 {
			o.buffer = append(o.buffer, separator...)
		}
		o.buffer = spelling.AppendKey(o.buffer, cells[column])
	}
}

func (o *origins) settle(b *build.Builder) error {
	rows := b.Log.Len()
	if len(o.places.codes) == rows {
		if err := o.checkPlaces(b); err != nil {
			return err
		}
	}
	o.endings.finish()
	switch {
	case len(o.visits) != rows:
	case o.findsAttempts:
		o.dropLaterAttempts(b)
	case len(o.samples.names) > 1 && len(o.samples.codes) == rows:
		o.dropOverlap(b)
	}
	o.endings.forgetUnfinished(b)
	return nil
}

// dropLaterAttempts keeps the earliest answer of each visit.
func (o *origins) dropLaterAttempts(b *build.Builder) {
	log := &b.Log
	first := map[uint64]int{}
	keep := make([]bool, log.Len())
	for row, visit := range o.visits {
		earliest, seen := first[visit]
		if log.Outcome[row] == schema.Unanswered {
			keep[row] = true
		} else if !seen || log.Time != nil && log.Time[row] < log.Time[earliest] {
			first[visit] = row
		}
	}
	for _, row := range first {
		keep[row] = true
	}
	build.Filter(&o.endings.times, keep)
	b.Keep(keep, laterAttempt)
}

// dropOverlap keeps the rows of a visit from the first sample that has it. An export has them again for each other.
func (o *origins) dropOverlap(b *build.Builder) {
	owner := map[uint64]int32{}
	keep := make([]bool, len(o.visits))
	for row, visit := range o.visits {
		if _, seen := owner[visit]; !seen {
			owner[visit] = o.samples.codes[row]
		}
		keep[row] = owner[visit] == o.samples.codes[row]
	}
	if o.tellsVisits {
		build.Filter(&o.endings.times, keep)
		b.Keep(keep, "dropped: the same answer in another sample")
	} else if slices.Contains(keep, false) {
		b.Warn("a student has one step in several of the samples %s, and no Problem View or time tells whether that "+
			"is one answer, so each counts; if they overlap, export one alone", usertext.List(o.samples.names))
	}
}

// checkPlaces judges steps of one name in different places of the hierarchy by their skills. If most have other skills
// in each place, they are other problems. Telling them apart changes the ids of all items, so it is left to the user.
func (o *origins) checkPlaces(b *build.Builder) error {
	alike, unlike, example := o.compareSkills(b)
	// The model Unique-step gives a step another skill in each place, whatever it is.
	isTelling := usertext.Key(b.Options.KC) != "uniquestep"
	switch {
	case example == "":
	case alike > 0 && alike >= unlike:
		b.Role("hierarchy", "not used: steps of one name have the same skills in each place, so are one item")
	case unlike > 0 && isTelling && b.Options.Stored == nil:
		return fmt.Errorf("problems of one name have other skills in different places of the hierarchy, as %s; "+
			"tell them apart with --item-column %s, or take them for one with --item-column %s",
			example, stepPath, problemStep)
	default:
		b.Warn("problems of one name in different places of the hierarchy are taken for one, as %s; if they differ, "+
			"give --item-column %s, and if not, --item-column %s", example, stepPath, problemStep)
	}
	return nil
}

// compareSkills counts the steps in several places that share a skill between them, and those that have skills but
// share none. The example describes one, and is empty if no step is in several places.
func (o *origins) compareSkills(b *build.Builder) (alike, unlike int, example string) {
	skillsOf := func(row int) []string {
		if b.Skills.Codes == nil || parse.IsMissing([]byte(b.Skills.Names[b.Skills.Codes[row]])) {
			return nil
		}
		skills := strings.Split(b.Skills.Names[b.Skills.Codes[row]], b.Separator)
		for i, skill := range skills {
			skills[i] = spelling.SkillKey(skill)
		}
		return skills
	}
	firstRow := slices.Repeat([]int{-1}, len(b.Item.Names))
	compared := make([]bool, len(b.Item.Names))
	for row, item := range b.Item.Codes {
		if firstRow[item] < 0 {
			firstRow[item] = row
		}
		first := firstRow[item]
		if compared[item] || o.places.codes[row] == o.places.codes[first] {
			continue
		}
		compared[item] = true
		this := fmt.Sprintf("%s is in %s and in %s", usertext.Quote(b.Item.Names[item]),
			usertext.Quote(o.places.names[o.places.codes[first]]), usertext.Quote(o.places.names[o.places.codes[row]]))
		example = cmp.Or(example, this)
		here, there := skillsOf(row), skillsOf(first)
		switch {
		case here == nil || there == nil:
		case slices.ContainsFunc(here, func(skill string) bool { return slices.Contains(there, skill) }):
			alike++
		default:
			unlike++
			example = this
		}
	}
	return alike, unlike, example
}
