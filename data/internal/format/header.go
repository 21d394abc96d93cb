package format

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/table"
	"mastery/internal/base/usertext"
)

// absent is the index of a column that is not there.
const absent = -1

// header finds the columns of a table by their names.
type header struct {
	rows  *table.Rows
	names []string
	keys  []string
	// ignored marks the columns that the user has ruled out.
	ignored []bool
	// words has the words of each name that hasWord has been asked about.
	words [][]string
	// newBulk, if set, makes the readers that take blocks of rows in place of visits.
	newBulk func() table.Bulk
}

// readHeader moves rows past the header, and returns the number of title rows above it.
func readHeader(rows *table.Rows, ignore []string) (h *header, titles int, err error) {
	row, numbered := numberedHeader(rows.Sample[0])
	if numbered {
		rows.HeaderWidth = len(row.Cells)
	} else if row, titles, err = rows.Header(); err != nil {
		return nil, 0, err
	}
	h = &header{rows: rows, names: row.Cells}
	for _, name := range h.names {
		h.keys = append(h.keys, usertext.Key(name))
	}
	h.ignored = h.matchingAny(ignore)
	return h, titles, nil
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
	number, ok := parseNumber([]byte(cell))
	return ok && (number == 0 || number == 1) || isMissing([]byte(cell)) || strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
}

// all returns the columns with any of the keys, which spaces part.
func (h *header) all(keys string) []int {
	var columns []int
	wanted := strings.Fields(keys)
	for column, k := range h.keys {
		if slices.Contains(wanted, k) && !h.ignored[column] {
			columns = append(columns, column)
		}
	}
	return columns
}

// first returns the column with the earliest of the keys that any has, or absent.
func (h *header) first(keys string) int {
	for k := range strings.FieldsSeq(keys) {
		if columns := h.all(k); len(columns) > 0 {
			return columns[0]
		}
	}
	return absent
}

// has reports whether there is a column for each of the keys.
func (h *header) has(keys string) bool {
	return !slices.ContainsFunc(strings.Fields(keys), func(k string) bool { return h.first(k) == absent })
}

// named returns the column that the user names with a flag. The exact name wins over its key.
func (h *header) named(name, flag string) (int, error) {
	name = strings.TrimSpace(name)
	var columns []int
	for column := range h.names {
		if h.names[column] == name {
			columns = append(columns, column)
		}
	}
	if columns == nil {
		columns = h.all(usertext.Key(name))
	}
	switch len(columns) {
	case 0:
		return absent, h.missing(fmt.Sprintf("column %s", usertext.Quote(name)), "check "+flag)
	case 1:
		return columns[0], nil
	}
	return absent, fmt.Errorf("%s: %d columns are named %s; rename all but the one for %s",
		h.rows.Name, len(columns), usertext.Quote(name), flag)
}

// find returns the column of a role: the one given, or else the one with a usual name, or absent.
func (h *header) find(usual usualNames, given string) (int, error) {
	if given == None {
		return absent, nil
	} else if given != "" {
		return h.named(given, usual.flag)
	}
	for _, tier := range usual.tiers {
		if columns := h.all(tier); len(columns) > 0 {
			return h.one(usual, h.preferID(columns))
		}
	}
	return absent, nil
}

// preferID chooses question_id over question, which is then the text of the same thing.
func (h *header) preferID(columns []int) []int {
	present := map[string]bool{}
	for _, column := range columns {
		present[h.keys[column]] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return present[h.keys[column]+"id"] })
}

// one returns the only candidate for a role.
func (h *header) one(usual usualNames, candidates []int) (int, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	return absent, fmt.Errorf("%s: the columns %s could each be the %s; choose one with %s",
		h.rows.Name, usertext.List(h.namesOf(candidates)), usual.role, usual.flag)
}

func (h *header) namesOf(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = h.names[column]
	}
	return names
}

func (h *header) missing(what, remedy string) error {
	if table.CheckText([]byte(strings.Join(h.names, ""))) != nil {
		return fmt.Errorf("%s has no %s: %w", h.rows.Name, what, table.ErrNotUTF8)
	}
	return fmt.Errorf("%s has no %s; %s. The columns found are %s", h.rows.Name, what, remedy, usertext.List(h.names))
}

func (h *header) missingRole(usual usualNames) error {
	return h.missing(usual.role+" column", fmt.Sprintf("call it %q in the header, or name it with %s",
		strings.Fields(usual.tiers[0])[0], usual.flag))
}

// sampled reports whether all cells of a column in the sample pass a test.
func (h *header) sampled(column int, test func(cell []byte) bool) bool {
	return !slices.ContainsFunc(h.rows.Sample, func(row table.Row) bool { return !test([]byte(row.Cell(column))) })
}

// each visits the rows with a cell for every column. A row of text must reach the column needed,
// but may leave out the cells after it. It returns how many rows repeated the header.
func (h *header) each(needed int, visit func(cells [][]byte) error) (repeats int, err error) {
	width := len(h.names)
	unnamed := h.unnamedColumns()
	var padded [][]byte
	err = h.rows.EachOrBulk(func(cells [][]byte) error {
		if len(cells) != width {
			extra := cells[min(width+unnamed, len(cells)):]
			if len(cells) <= needed && !h.rows.Ragged() || slices.ContainsFunc(extra, isFilled) {
				return fmt.Errorf("the row has %d cells and the header %d; mend or remove the row, "+
					"and put quotes around a cell that holds the separator", len(cells), width)
			}
			padded = append(padded[:0], cells[:min(width, len(cells))]...)
			for len(padded) < width {
				padded = append(padded, nil)
			}
			cells = padded
		}
		if string(cells[width-1]) == h.names[width-1] && h.isRepeat(cells) {
			repeats++
			return nil
		}
		first := cells[0] // visit may rewrite the cells
		err := visit(cells)
		if err != nil && isTotal(first) {
			return errTotals
		}
		return err
	}, h.newBulk)
	return repeats, err
}

var errTotals = errors.New("this looks like a row of totals; remove it")

// totalLabels are the keys of what a mark book calls its rows that are no students.
var totalLabels = strings.Fields("total totals grandtotal sum average mean classaverage classmean overallaverage median maximum " +
	"maxpoints maxscore maxmarks pointspossible outof answerkey percentcorrect summe mittelwert durchschnitt moyenne promedio")

func isTotal(cell []byte) bool { return slices.Contains(totalLabels, usertext.Key(string(cell))) }

// isText reports whether the sample has text in a column, and nothing there that passes a test.
func (h *header) isText(column int, test func(cell []byte) bool) bool {
	return !h.sampled(column, isMissing) && h.sampled(column, func(cell []byte) bool { return isMissing(cell) || !test(cell) })
}

func isFilled(cell []byte) bool { return len(cell) > 0 }

// unnamedColumns counts the blank names at the end of the header, under which there may be notes.
func (h *header) unnamedColumns() int { return h.rows.HeaderWidth - len(h.names) }

// isRepeat reports whether a row is the header again, as where files were joined end to end.
func (h *header) isRepeat(cells [][]byte) bool {
	for column, cell := range cells {
		if usertext.Key(string(cell)) != h.keys[column] {
			return false
		}
	}
	return slices.ContainsFunc(h.keys, func(k string) bool { return k != "" && !isDigits(k) })
}
