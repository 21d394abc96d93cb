package build

import (
	"errors"
	"slices"

	"mastery/data/internal/dates"
	"mastery/data/internal/header"
	"mastery/data/internal/table"
)

// bulkReader adds a block of a table's rows at once, with the result that Table.Add would have. It refuses any
// block that has something out of the ordinary, so every error and every doubt comes from Add.
type bulkReader struct {
	reader   *Table
	columns  []bulkColumn
	times    *dates.BlockTimes
	ordinary bool
}

// bulkColumn is a column of the file that goes to one of the log.
type bulkColumn interface {
	prepare(*table.Block)
	// convert works out what the distinct cells mean, and adds no row.
	convert() error
	commit()
}

// takesBulk reports whether each row is an answer, and each of its cells means the same in any row.
func (t *Table) takesBulk() bool {
	return t.Rewrite == nil && t.SkillsOf == nil && t.grade == nil &&
		t.Columns.Student != header.Absent && t.Columns.Outcome != header.Absent
}

func (t *Table) newBulk() table.Bulk {
	c := t.Columns
	r := &bulkReader{reader: t, times: t.Clock.NewBlockTimes()}
	// The student comes first, and so refuses an empty row before any other column has seen it.
	addColumn(r, c.Student, &t.Student.Codes, t.addStudentUnlessLabel)
	addColumn(r, c.Item, &t.Item.Codes, t.addItemUnlessSum)
	addColumn(r, c.Skills, &t.Skills.Codes, t.addSkills)
	addColumn(r, c.Fold, &t.Log.Fold, t.addFold)
	addColumn(r, t.wave, &t.Log.Rank, t.AddWave)
	addColumn(r, c.Outcome, &t.Log.Outcome, func(cell []byte) error {
		outcome, err := t.Grader.Grade(cell)
		t.Log.Outcome = append(t.Log.Outcome, outcome)
		return err
	})
	for i, column := range t.sides.Discrete {
		addColumn(r, column, &t.discrete[i].Codes, t.discrete[i].Add)
	}
	for i, column := range t.sides.Continuous {
		side := t.Log.Continuous[i]
		addColumn(r, column, &side.Values, func(cell []byte) error { return addSideNumber(side, cell) })
	}
	for _, fact := range t.facts {
		if fact.isNumber() {
			addColumn(r, fact.column, &fact.numbers, fact.add)
		} else {
			addColumn(r, fact.column, &fact.ids.Codes, fact.add)
		}
	}
	return r
}

var errMayBeNoData = errors.New("the row may be no data")

// addStudentUnlessLabel refuses what may label a row of totals or the like, which is then judged as a whole.
func (t *Table) addStudentUnlessLabel(cell []byte) error {
	if t.MayLabel(cell) {
		return errMayBeNoData
	}
	return t.AddStudent(cell)
}

func (t *Table) addItemUnlessSum(cell []byte) error {
	if t.IsSumOfItems(cell) {
		return errMayBeNoData
	}
	return t.AddItem(cell)
}

func (r *bulkReader) Prepare(block *table.Block) {
	t := r.reader
	last := len(t.Names) - 1
	r.ordinary = block.Width > last && block.Width <= t.Rows.HeaderWidth &&
		!block.Holds(last, t.Names[last]) && // the header again, perhaps
		(t.Columns.Time == header.Absent || r.times.Read(block, t.Columns.Time))
	for i := 0; r.ordinary && i < len(r.columns); i++ {
		r.columns[i].prepare(block)
	}
}

func (r *bulkReader) Take(block *table.Block) bool {
	t := r.reader
	isFull := t.Log.Len()+block.Rows >= max(cap(t.Log.Outcome), leastReserved)
	hasNewSize := t.Columns.Time != header.Absent && !t.Clock.Fits(r.times)
	fails := func(c bulkColumn) bool { return c.convert() != nil }
	if !r.ordinary || isFull || hasNewSize || slices.ContainsFunc(r.columns, fails) {
		return false
	}
	for _, column := range r.columns {
		column.commit()
	}
	t.Clock.AddBlock(r.times)
	return true
}

// codedColumn is a bulkColumn that passes only the distinct cells to the function that adds a row's.
type codedColumn[T any] struct {
	column   int
	values   *[]T
	add      func(cell []byte) error
	cells    table.Distinct
	meanings []T
}

func addColumn[T any](r *bulkReader, column int, values *[]T, add func(cell []byte) error) {
	if column != header.Absent {
		r.columns = append(r.columns, &codedColumn[T]{column: column, values: values, add: add})
	}
}

func (c *codedColumn[T]) prepare(block *table.Block) { c.cells.Find(block, c.column) }

func (c *codedColumn[T]) convert() error {
	rows := len(*c.values)
	err := c.cells.Each(c.add)
	c.meanings, *c.values = append(c.meanings[:0], (*c.values)[rows:]...), (*c.values)[:rows]
	return err
}

func (c *codedColumn[T]) commit() {
	rows, codes, meanings := len(*c.values), c.cells.Codes, c.meanings
	*c.values = slices.Grow(*c.values, len(codes))[:rows+len(codes)]
	added := (*c.values)[rows:]
	for row, code := range codes {
		added[row] = meanings[code]
	}
}
