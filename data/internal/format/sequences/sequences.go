// Package sequences reads the files of DKT, DKVMN, AKT and pyKT that have a block of lines for each student.
package sequences

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/internal/base/usertext"
)

// Format is that of three, four or six lines a student.
var Format = build.Format{
	Name: "sequences", Recognise: recognise, Read: read, Layout: build.Headerless, HomeMade: true,
	Flags: []string{"--item-column"},
}

// blockLayout says what each line of a student's block holds. Line 0 opens the block.
type blockLayout struct {
	lines                          int
	items, skills, outcomes, times int // absent if no line does
	// The cells of the opening line, where it has two, or else absent.
	student, count int
}

var layouts = []blockLayout{
	// DKT and DKVMN: the count, the skills, the outcomes.
	{lines: 3, items: header.Absent, skills: 1, outcomes: 2, times: header.Absent, student: header.Absent, count: 0},
	// AKT: an index and the student, the items, the skills, the outcomes.
	{lines: 4, items: 1, skills: 2, outcomes: 3, times: header.Absent, student: 1, count: header.Absent},
	// pyKT's data.txt: the student and the count, then as AKT, then times and durations. A line may be NA.
	{lines: 6, items: 1, skills: 2, outcomes: 3, times: 4, student: 0, count: 1},
}

// recognise accepts a whole first block, or else a lone count above two more lines of numbers.
func recognise(in *build.Input) bool {
	if in.OpenRows() == nil {
		return false
	}
	sample := in.OpenRows().Sample
	if _, lines := bestLayout(sample); lines > 0 {
		return true
	}
	for start := 1; start < min(len(sample), mostTitles); start++ {
		// Under a title or a damaged block, only a count is sure enough a sign.
		layout, lines := bestLayout(sample[start:])
		if layout.count == 0 && lines >= 2*layout.lines && start+lines+layout.lines > len(sample) {
			return true
		}
	}
	return len(sample) >= 3 && len(sample[0].Filled()) == 1 && sample[0].Cells[0] != "0" && sample[0].Cells[0] != "1" &&
		numbered(sample[0]) && numbered(sample[1]) && numbered(sample[2])
}

const mostTitles = 10

func numbered(row table.Row) bool {
	_, ok := parse.Whole([]byte(row.Cells[0]))
	return ok
}

// bestLayout returns the layout that explains the most lines of the sample.
func bestLayout(sample []table.Row) (best blockLayout, most int) {
	best = layouts[0]
	for _, layout := range layouts {
		at := 0
		for at < len(sample) {
			if layout.isEmptyBlock(sample[at]) && at+1 < len(sample) {
				at++
				continue
			}
			if at+layout.lines > len(sample) || !layout.fits(sample[at:at+layout.lines]) {
				break
			}
			at += layout.lines
		}
		if at > most && at >= layout.lines {
			best, most = layout, at
		}
	}
	return best, most
}

// isEmptyBlock recognises a student with no answers, whose other lines are blank.
func (l blockLayout) isEmptyBlock(opening table.Row) bool {
	return l.count != header.Absent && len(opening.Filled()) == l.count+1 && opening.Cells[l.count] == "0"
}

func (l blockLayout) fits(block []table.Row) bool {
	_, err := l.check(block)
	return err == nil && !slices.ContainsFunc(block[l.outcomes].Cells, func(cell string) bool {
		return !scores.IsOutcome([]byte(cell))
	})
}

// list returns the values of a line of the block, or nil if the layout or the block has none.
func (l blockLayout) list(block []table.Row, line int) []string {
	if line == header.Absent || l.times != header.Absent && slices.Equal(block[line].Filled(), []string{"NA"}) {
		return nil
	}
	return block[line].Filled()
}

// check returns an error, and its line of the block, if the lines are not of one length.
func (l blockLayout) check(block []table.Row) (line int, err error) {
	opening, answers := block[0].Filled(), len(block[l.outcomes].Filled())
	number := max(l.count, 0)
	count, ok := parse.Whole([]byte(block[0].Cell(number)))
	if len(opening) > 1+max(l.student, l.count) || !ok {
		return 0, fmt.Errorf("a student's %d lines should open here, with a number; check the lines above", l.lines)
	}
	for _, line := range []int{l.items, l.skills, l.times} {
		if list := l.list(block, line); list != nil && len(list) != answers {
			return line, fmt.Errorf("the line has %d values, and the student's outcomes are %d; "+
				"give one of each for an answer", len(list), answers)
		}
	}
	if l.count != header.Absent && count != int64(answers) {
		return 0, fmt.Errorf("the count is %s, and the student's outcomes are %d; mend one or the other",
			usertext.Quote(opening[l.count]), answers)
	}
	return 0, nil
}

func read(b *build.Builder, in *build.Input) error {
	rows := in.OpenRows()
	if rows == nil {
		return in.Err
	}
	if sides := slices.Concat(b.Options.Discrete, b.Options.Continuous); len(sides) > 0 {
		return fmt.Errorf("%s is a sequence file, which has no column %s; leave out --discrete and --continuous",
			rows.Name, usertext.Quote(sides[0]))
	}
	if _, lines := bestLayout(rows.Sample); lines == 0 {
		titles := max(slices.IndexFunc(rows.Sample, numbered), 0)
		rows.Sample = rows.Sample[titles:]
		b.Count(titles, "dropped: above the first student")
	}
	layout, _ := bestLayout(rows.Sample)
	b.Log.Anonymous = layout.student == header.Absent || len(rows.Sample[0].Filled()) == 1
	b.Clock.Unit = cmp.Or(b.Clock.Unit, "ms")
	if layout.items != header.Absent {
		b.Settle = (*build.Builder).TellItemsFromSkills
	}
	var block []table.Row
	for student := 0; ; {
		cells, err := rows.Next()
		switch {
		case errors.Is(err, io.EOF) && len(block) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return table.ErrorAt(rows.Name, block[0].Line,
				fmt.Errorf("the file ends within this student's %d lines; copy it again, or remove them", layout.lines))
		case err != nil:
			return err
		}
		row := table.NewRow(rows.Line(), cells)
		if len(block) == 0 && layout.isEmptyBlock(row) {
			b.Count(1, "dropped: a student with no answers")
			student++
			continue
		}
		block = append(block, row)
		if len(block) == layout.lines {
			if line, err := addBlock(b, layout, block, student, rows.Share); err != nil {
				return table.ErrorAt(rows.Name, block[line].Line, err)
			}
			block = block[:0]
			student++
		}
	}
}

// addBlock appends a student's answers. It returns an error with its line of the block.
func addBlock(b *build.Builder, l blockLayout, block []table.Row, position int, share func() float64) (int, error) {
	if line, err := l.check(block); err != nil {
		return line, err
	}
	student := b.Nameless([]byte(strconv.Itoa(position)))
	if b.Log.Anonymous {
		b.Role("student", "the place in the file, from 0")
	} else {
		student = []byte(block[0].Cell(l.student))
		b.Role("student", fmt.Sprintf("line 1 of %d", l.lines))
	}
	addOutcome := func(cell []byte) error {
		outcome, err := b.Grader.Grade(cell)
		if err != nil {
			return err
		}
		return errors.Join(b.AddStudent(student), b.AddOutcome(outcome, share))
	}
	addSkill := func(cell []byte) error {
		if parse.IsMissing(cell) && b.Item.Codes == nil && !b.Options.DropNoSkill {
			return errors.New("a skill is blank; fill it in, or use --drop-no-skill")
		}
		return b.Skills.Add(cell)
	}
	if l.list(block, l.items) == nil && l.list(block, l.skills) == nil {
		return l.skills, errors.New("the student has neither items nor skills; give one or the other")
	}
	rows := b.Log.Len()
	for _, column := range []struct {
		role string
		line int
		rows int
		add  func(cell []byte) error
	}{
		{"item", l.items, len(b.Item.Codes), b.AddItem},
		{"skills", l.skills, len(b.Skills.Codes), addSkill},
		{"time", l.times, len(b.Clock.Times), b.Clock.Add},
		{"outcome", l.outcomes, rows, addOutcome},
	} {
		list := l.list(block, column.line)
		if column.line == l.outcomes {
			list = block[l.outcomes].Filled()
		}
		if list == nil && column.rows > 0 || list != nil && column.rows != rows {
			return column.line, errors.New("the line is NA for some students only; give it for all or for none")
		} else if list != nil {
			b.Role(column.role, fmt.Sprintf("line %d of %d", column.line+1, l.lines))
		}
		for _, cell := range list {
			if err := column.add([]byte(cell)); err != nil {
				return column.line, err
			}
		}
	}
	return 0, nil
}
