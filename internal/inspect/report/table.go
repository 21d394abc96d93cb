package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mastery/data"
)

// A table sorts by any column. One with a Filter also has a box to search it.
type table struct {
	Title, Caption, Filter string
	// Name is for a screen reader, where there is neither Title nor Filter.
	Name    string
	Columns []column
	Rows    [][]string
}

// A cell has the text that it shows. Whole, if set, is the longer text that a search looks in, and shows if it matches.
// Link, if set, is the id of the part of the page that it leads to.
type cell struct{ Text, Whole, Link string }

// cellSeparator parts the fields of a cell in a table's rows. clip keeps it out of names.
const cellSeparator = "\x1f"

func (c cell) pack() string {
	if c.Whole == c.Text {
		c.Whole = ""
	}
	return strings.TrimRight(c.Text+cellSeparator+c.Whole+cellSeparator+c.Link, cellSeparator)
}

func unpack(packed string) (c cell) {
	c.Text, packed, _ = strings.Cut(packed, cellSeparator)
	c.Whole, c.Link, _ = strings.Cut(packed, cellSeparator)
	return c
}

type column struct {
	Name    string
	Numeric bool
}

// columns takes names, of which those of numbers start with #.
func columns(names ...string) (all []column) {
	for _, name := range names {
		name, numeric := strings.CutPrefix(name, "#")
		all = append(all, column{name, numeric})
	}
	return all
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Label names the table for a screen reader.
func (t *table) Label() string { return cmp.Or(t.Title, t.Name, t.Filter) }

func (t *table) dropBlankColumns() {
	for column := len(t.Columns) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			t.Columns = slices.Delete(t.Columns, column, column+1)
			for i, row := range t.Rows {
				t.Rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
}

// shownRows is the number of rows that a table opens with. A browser takes seconds to lay out many thousands.
const shownRows = 200

// Shown returns the rows that are written as markup.
func (t *table) Shown() [][]string { return t.Rows[:min(len(t.Rows), shownRows)] }

// IsShort reports whether the table is no longer than a large class, which is read better without a box to scroll.
func (t *table) IsShort() bool { return len(t.Rows) <= 60 }

// Total is the number of rows.
func (t *table) Total() string { return count(len(t.Rows)) }

// packedRows has each distinct text once. Cells indexes Texts, row by row.
type packedRows struct {
	Texts []string `json:"texts"`
	Cells []int32  `json:"cells"`
}

// Rest returns the other rows, which the script reads once the reader asks for more, or nil.
func (t *table) Rest() *packedRows {
	if len(t.Rows) <= shownRows {
		return nil
	}
	var cells data.IDColumn
	for _, row := range t.Rows[shownRows:] {
		for _, cell := range row {
			cells.Append(cell)
		}
	}
	return &packedRows{cells.IDs.Names(), cells.Codes}
}

// A ranking is a short list of items or skills, each with a probability.
type ranking struct {
	Title   string
	Entries []entry
}

type entry struct {
	Name, Detail string
	Chance       float64
}

func (e entry) String() string {
	if e.Detail == "" {
		return e.Name + ": " + percent(e.Chance)
	}
	return fmt.Sprintf("%s (%s): %s", e.Name, e.Detail, percent(e.Chance))
}
