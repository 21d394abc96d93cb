package spreadsheet

import (
	"encoding/csv"
	"io"
	"iter"
	"strconv"
)

// Table is rows of cells under named columns.
type Table struct {
	// Name is that of the table's sheet in a workbook.
	Name    string
	Columns []Column
	// Rows yields a cell for each column, as CSV has it. A row is valid until the next.
	Rows iter.Seq[[]string]

	isRaw bool
}

// Column holds text, or else numbers and blanks.
type Column struct {
	Name     string
	IsNumber bool
}

// Texts returns columns of text.
func Texts(names ...string) []Column { return columns(names, false) }

// Numbers returns columns of numbers.
func Numbers(names ...string) []Column { return columns(names, true) }

func columns(names []string, isNumber bool) (columns []Column) {
	for _, name := range names {
		columns = append(columns, Column{name, isNumber})
	}
	return columns
}

// Number returns the shortest cell that reads back as the value.
func Number(value float32) string { return strconv.FormatFloat(float64(value), 'f', -1, 32) }

// Headings returns the columns' names.
func (t Table) Headings() (names []string) {
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Raw returns the table, with a CSV that has its text verbatim if isRaw is set.
func (t Table) Raw(isRaw bool) Table {
	t.isRaw = isRaw
	return t
}

// WriteCSV passes the headings and each cell of text through Mark, unless the table is raw.
func (t Table) WriteCSV(w io.Writer) (marks Marks, err error) {
	out, cells := csv.NewWriter(w), t.Headings()
	if !t.isRaw {
		for i, heading := range cells {
			cells[i] = marks.Add(heading)
		}
	}
	_ = out.Write(cells) // a failure is kept for Error
	for row := range t.Rows {
		cells = append(cells[:0], row...)
		for i, cell := range row {
			if !t.isRaw && !t.Columns[i].IsNumber {
				cells[i] = marks.Add(cell)
			}
		}
		if err := out.Write(cells); err != nil {
			return marks, err
		}
	}
	out.Flush()
	return marks, out.Error()
}
