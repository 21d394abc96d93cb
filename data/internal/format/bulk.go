package format

import (
	"math"
	"slices"

	"mastery/data/internal/table"
)

// bulkReader adds a block of a table's rows at once, with the result that tableReader.add would have. It refuses any
// block that has something out of the ordinary, so every error and every doubt comes from add.
type bulkReader struct {
	reader  *tableReader
	columns []bulkColumn
	// clock has only what parsePlain needs, and the block's times.
	clock clock
	// earliest and latest bound those.
	earliest, latest float64
	ordinary         bool
}

// bulkColumn is a column of the file that goes to one of the log.
type bulkColumn interface {
	prepare(*table.Block)
	// convert works out what the distinct cells mean, and adds no row.
	convert() error
	commit()
}

// takesBulk reports whether each row is an answer, and each of its cells means the same in any row.
func (t *tableReader) takesBulk() bool {
	return t.rewrite == nil && t.skillsOf == nil && t.columns.user != absent && t.columns.outcome != absent
}

func (t *tableReader) newBulk() table.Bulk {
	c := t.columns
	r := &bulkReader{reader: t, clock: clock{kind: t.clock.kind, dates: dateReader{zones: zoneBook{home: t.clock.dates.zones.home}}}}
	// The student comes first, and so refuses an empty row before any other column has seen it.
	addColumn(r, c.user, &t.user.codes, t.addUser)
	addColumn(r, c.item, &t.item.codes, t.addItem)
	addColumn(r, c.skills, &t.skills.codes, t.addSkills)
	addColumn(r, c.fold, &t.log.Fold, t.addFold)
	addColumn(r, c.outcome, &t.log.Outcome, func(cell []byte) error {
		outcome, err := t.grader.grade(cell)
		t.log.Outcome = append(t.log.Outcome, outcome)
		return err
	})
	for i, column := range t.sides.discrete {
		addColumn(r, column, &t.discrete[i].codes, t.discrete[i].add)
	}
	for i, column := range t.sides.continuous {
		side := t.log.Continuous[i]
		addColumn(r, column, &side.Values, func(cell []byte) error { return addSideNumber(side, cell) })
	}
	for _, fact := range t.facts {
		if fact.isNumber() {
			addColumn(r, fact.column, &fact.numbers, fact.add)
		} else {
			addColumn(r, fact.column, &fact.ids.codes, fact.add)
		}
	}
	return r
}

func (r *bulkReader) Prepare(block *table.Block) {
	t := r.reader
	last := len(t.names) - 1
	r.ordinary = block.Width > last && block.Width <= t.rows.HeaderWidth &&
		!block.Holds(last, t.names[last]) && // the header again, perhaps
		(t.columns.time == absent || r.readTimes(block))
	for i := 0; r.ordinary && i < len(r.columns); i++ {
		r.columns[i].prepare(block)
	}
}

func (r *bulkReader) readTimes(block *table.Block) bool {
	times, column := r.clock.times[:0], r.reader.columns.time
	earliest, latest := math.Inf(1), math.Inf(-1)
	for row := range block.Rows {
		whole, ok := parseDigits(block.RawCell(row, column))
		seconds := float64(whole)
		if !ok || r.clock.kind != numberTimes {
			if seconds, ok = r.clock.parsePlain(block.Cell(row, column)); !ok {
				return false
			}
		}
		if seconds < earliest {
			earliest = seconds
		}
		if seconds > latest {
			latest = seconds
		}
		times = append(times, seconds)
	}
	r.clock.times, r.earliest, r.latest = times, earliest, latest
	return true
}

func (r *bulkReader) Take(block *table.Block) bool {
	t := r.reader
	isFull := t.log.Len()+block.Rows >= max(cap(t.log.Outcome), leastReserved)
	hasNewSize := t.columns.time != absent && (r.earliest < t.clock.sizes.low || r.latest >= t.clock.sizes.high)
	if !r.ordinary || isFull || hasNewSize || slices.ContainsFunc(r.columns, func(c bulkColumn) bool { return c.convert() != nil }) {
		return false
	}
	for _, column := range r.columns {
		column.commit()
	}
	t.clock.times = append(t.clock.times, r.clock.times...)
	t.clock.dates.local = t.clock.dates.local || r.clock.dates.local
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
	if column != absent {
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
