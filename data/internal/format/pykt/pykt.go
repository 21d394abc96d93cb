// Package pykt reads pyKT's tables, in which a row lists a student's answers, or a window of them.
package pykt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format is that of the tables that pyKT's preprocessing writes.
var Format = build.Format{Name: "pykt", Recognise: build.ByHeader(recognise), Read: build.AsTable(setUp), HomeMade: true}

// padding fills the end of a pyKT window, and stands for no skill.
const padding = "-1"

func recognise(h *header.Header, _ schema.Options) bool {
	return h.Has("uid responses") && h.First("concepts questions") != header.Absent
}

// reader unfolds rows that hold a student's answers as lists.
type reader struct {
	*build.Table
	mask, repeat int
	seen         windows
	// lists are the columns in use that hold a value for each answer, and rest what is left of each.
	lists []int
	rest  [][]byte
	// entries has the hashes of the row's entries, and repeats counts those still to come that an earlier window gave.
	entries []uint64
	repeats int
}

func setUp(t *build.Table) error {
	c := &t.Columns
	c.Student, c.Item, c.Skills = t.First("uid"), t.First("questions"), t.First("concepts")
	c.Outcome, c.Time = t.First("responses"), t.First("timestamps")
	if c.Outcome == header.Absent && t.Options.CorrectColumn == "" {
		return t.Missing("column responses", "check --format")
	}
	t.Clock.Unit = cmp.Or(t.Clock.Unit, "ms")
	t.MergesSkills()
	c.Fold = t.First("fold")
	if c.Fold != header.Absent {
		t.Role("fold", t.Names[c.Fold])
	}
	p := &reader{Table: t, mask: t.First("selectmasks"), repeat: t.First("isrepeat")}
	seen := build.Shared[windows](t.Builder)
	if *seen == nil {
		*seen = windows{}
	}
	p.seen = *seen
	t.Rewrite = p.unfold
	return nil
}

func (p *reader) unfold(cells [][]byte) error {
	c := &p.Columns
	if c.Outcome == header.Absent {
		return p.MissingRole(header.Outcome)
	}
	length := bytes.Count(cells[c.Outcome], []byte(",")) + 1
	p.lists, p.rest = p.lists[:0], p.rest[:0]
	for column, cell := range cells {
		entries := bytes.Count(cell, []byte(",")) + 1
		// A side column may have one value for the student.
		if slices.Contains([]int{c.Item, c.Skills, c.Outcome, c.Time, p.mask, p.repeat}, column) ||
			p.IsSideOrFact(column) && entries > 1 {
			if entries != length {
				return fmt.Errorf("%s lists %d values and %s lists %d; give one of each for an answer",
					usertext.Quote(p.Names[column]), entries, usertext.Quote(p.Names[c.Outcome]), length)
			}
			p.lists, p.rest = append(p.lists, column), append(p.rest, cell)
		}
	}
	p.entries, p.repeats = p.entries[:0], 0
	if p.mask != header.Absent {
		if err := p.findRepeats(cells, length); err != nil {
			return err
		}
	}
	for range length {
		p.next(cells, p.rest)
		if err := p.addEntry(cells); err != nil {
			return err
		}
	}
	return nil
}

// next cuts an entry from the rest of each list, and puts it in the cells.
func (p *reader) next(cells, rest [][]byte) {
	for i, column := range p.lists {
		cells[column], rest[i], _ = bytes.Cut(rest[i], []byte(","))
		cells[column] = bytes.TrimSpace(cells[column])
	}
}

// findRepeats finds how many of a window's entries an earlier window gave, and remembers the others.
func (p *reader) findRepeats(cells [][]byte, length int) error {
	c, rest, masked := &p.Columns, slices.Clone(p.rest), 0
	for range length {
		p.next(cells, rest)
		if string(cells[c.Outcome]) == padding {
			continue
		} else if masked == len(p.entries) && string(cells[p.mask]) == padding {
			masked++
		}
		p.entries = append(p.entries, hashCells(cells, c.Item, c.Skills, c.Outcome, c.Time))
	}
	student := ""
	if c.Student != header.Absent {
		student = string(cells[c.Student])
	}
	earlier := p.seen[student]
	if earlier.entries == nil {
		earlier.lacksStart = masked > 1
	}
	p.repeats = repeated(earlier.entries, p.entries[:masked])
	if p.repeats == 0 && earlier.entries != nil && (masked > 1 || earlier.lacksStart) {
		if end := p.entries[len(p.entries)/2:]; len(end) > 1 && repeated(earlier.entries, end) == len(end) {
			return errWindowOrder
		} else if masked > 1 && c.Time == header.Absent {
			p.Warn("some windows do not follow on from their student's earlier ones, and are taken to come after them; " +
				"if they do not, keep the rows in the order in which pyKT wrote them")
		}
	}
	earlier.entries = append(earlier.entries, p.entries[p.repeats:]...)
	p.seen[student] = earlier
	return nil
}

var errWindowOrder = errors.New("the window ends with answers that an earlier row of its student has, so they would " +
	"count twice; keep the rows in the order in which pyKT wrote them, or give its file without windows, such as test.csv")

func (p *reader) addEntry(cells [][]byte) error {
	c := &p.Columns
	if string(cells[c.Outcome]) == padding {
		p.Count(1, "dropped: padding")
		return nil
	} else if p.repeats > 0 {
		p.repeats--
		p.Count(1, "dropped: repeated from an earlier window")
		return nil
	}
	if c.Skills != header.Absent && string(cells[c.Skills]) == padding {
		cells[c.Skills] = nil
	}
	p.JoinNumberedSkills(cells)
	last := p.Log.Len() - 1
	isRepeat := p.repeat != header.Absent && string(cells[p.repeat]) == "1" && last >= 0 && c.Student != header.Absent
	if isRepeat && p.Student.Names[p.Student.Codes[last]] == string(cells[c.Student]) && p.SameItem(last, cells) {
		return p.Merge(last, cells, "merged: another skill of the answer before (is_repeat)")
	}
	if p.mask != header.Absent && string(cells[p.mask]) == padding {
		p.Log.Unscored = append(append(p.Log.Unscored, make([]bool, p.Log.Len()-len(p.Log.Unscored))...), true)
		p.Count(1, "kept as history, not scored: masked by selectmasks")
	}
	return p.Add(cells)
}

// windows has a hash for each of a student's entries in all files so far, to tell which masked ones are repeats.
type windows map[string]struct {
	entries []uint64
	// lacksStart is set if the student's first row follows on from one that has not been read.
	lacksStart bool
}

var hashSeed = maphash.MakeSeed()

func hashCells(cells [][]byte, columns ...int) (sum uint64) {
	for _, column := range columns {
		if column != header.Absent {
			sum = sum*31 + maphash.Bytes(hashSeed, cells[column])
		}
	}
	return sum
}

// repeated returns how many of a window's opening entries are known: all if they lie anywhere among
// the student's earlier ones, or else as many as overlap the end of those.
func repeated(earlier, opening []uint64) int {
	if len(opening) == 0 || len(opening) <= len(earlier) && slices.Equal(earlier[len(earlier)-len(opening):], opening) {
		return len(opening)
	}
	// This is the Knuth-Morris-Pratt search. border[n] is the longest shorter start that ends the first n entries.
	border := make([]int, len(opening)+1)
	extend := func(matched int, entry uint64) int {
		for matched > 0 && opening[matched] != entry {
			matched = border[matched]
		}
		if opening[matched] == entry {
			matched++
		}
		return matched
	}
	for n := 2; n <= len(opening); n++ {
		border[n] = extend(border[n-1], opening[n-1])
	}
	matched := 0
	for _, entry := range earlier {
		matched = extend(matched, entry)
		if matched == len(opening) {
			break
		}
	}
	return matched
}
