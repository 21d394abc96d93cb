// Package header finds the columns of a table by their names, and by what a sample of its rows holds.
package header

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Absent is the index of a column that is not there.
const Absent = -1

// Header finds the columns of a table by their names.
type Header struct {
	Rows  *table.Rows
	Names []string
	// Keys are the names without case, spaces and punctuation.
	Keys []string
	// Titles counts the rows above the header.
	Titles int
	// Above has those rows, which may hold a key or the maximum marks.
	Above []table.Row
	// Ignored marks the columns that the user has ruled out.
	Ignored []bool
	// words has the words of each name that HasWord has been asked about.
	words [][]string
	// NewBulk, if set, makes the readers that take blocks of rows in place of visits.
	NewBulk func() table.Bulk
	passer  *passer
}

// Read finds the header and moves rows past it. The columns that match a pattern of ignore are ruled out.
func Read(rows *table.Rows, ignore []string) (h *Header, err error) {
	h = &Header{Rows: rows}
	first := rows.Sample
	row, numbered := numberedHeader(rows.Sample[0])
	if numbered {
		rows.HeaderWidth = len(row.Cells)
	} else {
		schemes := countSchemeRows(rows.Sample)
		rows.Sample = rows.Sample[schemes:]
		row, h.Titles, err = rows.Header()
		h.Titles += schemes
		h.Above = first[:h.Titles]
	}
	if err != nil {
		return nil, err
	}
	h.Names = row.Cells
	for _, name := range h.Names {
		h.Keys = append(h.Keys, usertext.Key(name))
	}
	h.Ignored = h.MatchingAny(ignore)
	h.cleanSample()
	return h, nil
}

// Visit returns a visitor for table.Read that passes a file's header to read. The header is the row with names that
// known accepts or, if known is nil, with usual ones.
func Visit(known func(name string) bool, read func(*Header) error) func(*table.File) error {
	if known == nil {
		known = KnownColumn(schema.Options{})
	}
	return func(file *table.File) error {
		rows, err := file.Rows(known)
		if err != nil {
			return err
		}
		h, err := Read(rows, nil)
		if err != nil {
			return err
		}
		return read(h)
	}
}

// numberedHeader names the columns 0, 1, 2... if the first row is that of a bare matrix of 0 and 1.
func numberedHeader(first table.Row) (numbers table.Row, ok bool) {
	for column, cell := range first.Cells {
		if !isBit(cell) || column == table.MaxColumns {
			return numbers, false
		}
		numbers.Cells = append(numbers.Cells, strconv.Itoa(column))
	}
	// That is the header that pandas gives to an index and two columns.
	return numbers, !slices.Equal(first.Cells, []string{"", "0", "1"})
}

// isBit accepts 0 and 1 as any program writes them, and a blank.
func isBit(cell string) bool {
	number, ok := parse.Number([]byte(cell))
	return ok && (number == 0 || number == 1) || parse.IsMissing([]byte(cell)) ||
		parse.IsAnyOf([]byte(cell), "true", "false")
}

// All returns the columns with any of the keys, which spaces part.
func (h *Header) All(keys string) []int {
	var columns []int
	wanted := strings.Fields(keys)
	for column, k := range h.Keys {
		if slices.Contains(wanted, k) && !h.Ignored[column] {
			columns = append(columns, column)
		}
	}
	return columns
}

// First returns the column with the earliest of the keys that any has, or absent.
func (h *Header) First(keys string) int {
	for k := range strings.FieldsSeq(keys) {
		if columns := h.All(k); len(columns) > 0 {
			return columns[0]
		}
	}
	return Absent
}

// Has reports whether there is a column for each of the keys.
func (h *Header) Has(keys string) bool {
	return !slices.ContainsFunc(strings.Fields(keys), func(k string) bool { return h.First(k) == Absent })
}

// Named returns the column that the user names with a flag. The exact name wins over its key.
func (h *Header) Named(name, flag string) (int, error) {
	name = strings.TrimSpace(name)
	var columns []int
	for column := range h.Names {
		if h.Names[column] == name {
			columns = append(columns, column)
		}
	}
	if columns == nil {
		columns = h.All(usertext.Key(name))
	}
	switch len(columns) {
	case 0:
		return Absent, h.Missing("column "+usertext.Quote(name), "check "+flag)
	case 1:
		return columns[0], nil
	}
	return Absent, fmt.Errorf("%s: %d columns are named %s; rename all but the one for %s",
		h.Rows.Name, len(columns), usertext.Quote(name), flag)
}

// NamesOf returns the names of some columns.
func (h *Header) NamesOf(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = h.Names[column]
	}
	return names
}

// Missing returns the error for a table that lacks something, with its remedy and the columns that it has.
func (h *Header) Missing(what, remedy string) error {
	if table.CheckText([]byte(strings.Join(h.Names, ""))) != nil {
		return fmt.Errorf("%s has no %s: %w", h.Rows.Name, what, table.ErrNotUTF8)
	}
	return fmt.Errorf("%s has no %s; %s. The columns found are %s", h.Rows.Name, what, remedy, usertext.List(h.Names))
}

// Each visits the rows with a cell for every column. A row of text must reach the column needed,
// but may leave out the cells after it. Rows that are no data are passed over, and counted in Passes.
func (h *Header) Each(needed int, visit func(cells [][]byte) error) error {
	width := len(h.Names)
	unnamed := h.Rows.HeaderWidth - width // blank names at the end of the header, under which there may be notes
	var padded [][]byte
	judged := len(h.Rows.Sample) // the rows of the sample have been
	return h.Rows.EachOrBulk(func(cells [][]byte) error {
		judged--
		if judged < 0 && (len(cells) <= needed || h.mayBeNoData(cells)) {
			if kind := h.kindOf(table.NewRow(0, cells).Cells); kind != "" {
				h.Pass(kind)
				return nil
			}
		}
		h.passer.lastSummary = h.passer.lastSummary && judged >= 0
		if len(cells) != width {
			extra := cells[min(width+unnamed, len(cells)):]
			if len(cells) <= needed && !h.Rows.Ragged() || slices.ContainsFunc(extra, parse.IsFilled) {
				return fmt.Errorf("the row has %d cells and the header %d; mend or remove the row, "+
					"and put quotes around a cell that holds the separator", len(cells), width)
			}
			padded = append(padded[:0], cells[:min(width, len(cells))]...)
			for len(padded) < width {
				padded = append(padded, nil)
			}
			cells = padded
		}
		if string(cells[width-1]) == h.Names[width-1] && h.isRepeat(cells) {
			h.Pass(Repeat)
			return nil
		}
		return visit(cells)
	}, h.NewBulk)
}

// isRepeat reports whether a row is the header again, as where files were joined end to end.
func (h *Header) isRepeat(cells [][]byte) bool {
	for column, cell := range cells {
		if usertext.Key(string(cell)) != h.Keys[column] {
			return false
		}
	}
	return slices.ContainsFunc(h.Keys, func(k string) bool { return k != "" && !parse.IsDigits(k) })
}

// With returns a copy of the header that has one more column.
func (h Header) With(name, key string) *Header {
	h.Names, h.Keys = append(slices.Clip(h.Names), name), append(slices.Clip(h.Keys), key)
	h.Ignored, h.words = append(slices.Clip(h.Ignored), false), nil
	return &h
}
