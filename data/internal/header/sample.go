package header

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/dates"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
)

// Sampled reports whether all cells of a column in the sample pass a test.
func (h *Header) Sampled(column int, test func(cell []byte) bool) bool {
	return !slices.ContainsFunc(h.Rows.Sample, func(row table.Row) bool { return !test([]byte(row.Cell(column))) })
}

// IsText reports whether the sample has text in a column, and nothing there that passes a test.
func (h *Header) IsText(column int, test func(cell []byte) bool) bool {
	return !h.Sampled(column, parse.IsMissing) &&
		h.Sampled(column, func(cell []byte) bool { return parse.IsMissing(cell) || !test(cell) })
}

// KindOfTimes returns how the filled cells of a column's sample write times, or nothing if any is no time.
func (h *Header) KindOfTimes(column int) dates.Kind {
	var c dates.Clock
	if !h.Sampled(column, func(cell []byte) bool { return c.Add(cell) == nil }) {
		return ""
	}
	return c.Kind
}

// FirstFilled returns, as a list, the first column with one of the keys that has something in the sample.
func (h *Header) FirstFilled(keys string) []int {
	for key := range strings.FieldsSeq(keys) {
		if column := h.First(key); column != Absent && !h.Sampled(column, parse.IsMissing) {
			return []int{column}
		}
	}
	return nil
}

// EmailColumn returns, as a list, the first of the columns before end that holds addresses, whatever its name.
func (h *Header) EmailColumn(end int) []int {
	for column := range end {
		if !h.Ignored[column] && h.Holds(column, func(cell []byte) bool { return bytes.IndexByte(cell, '@') > 0 }) {
			return []int{column}
		}
	}
	return nil
}

// Holds reports whether the sample has something in a column, and all of it passes a test.
func (h *Header) Holds(column int, test func(cell []byte) bool) bool {
	found := false
	return !slices.ContainsFunc(h.Rows.Sample, func(row table.Row) bool {
		cell := []byte(row.Cell(column))
		if parse.IsMissing(cell) || string(cell) == h.Names[column] {
			return false
		}
		found = true
		return !test(cell)
	}) && found
}

// HoldsDays reports whether a column has dates with no time of day.
func (h *Header) HoldsDays(column int) bool {
	kind := h.KindOfTimes(column)
	return kind != "" && h.Sampled(column, func(cell []byte) bool {
		return parse.IsMissing(cell) || kind == dates.Dates && !bytes.ContainsRune(dates.WithoutMidnight(cell), ':') ||
			len(cell) == 8 && dates.IsCompact(cell) && strings.Contains(h.Keys[column], "date")
	})
}

// FirstCell returns a column's cell in the first row, or "" if there is no row.
func (h *Header) FirstCell(column int) string {
	if len(h.Rows.Sample) == 0 {
		return ""
	}
	return h.Rows.Sample[0].Cell(column)
}

// Distinct reports whether no two rows of the sample have the same cell in a column.
func (h *Header) Distinct(column int) bool {
	seen := map[string]bool{}
	return h.Sampled(column, func(cell []byte) bool {
		repeated := seen[string(cell)]
		seen[string(cell)] = true
		return !repeated
	})
}

// CountsRows reports whether a column counts up from 0 or from 1.
func (h *Header) CountsRows(column int) bool {
	for _, first := range []int{0, 1} {
		next := first - 1
		if h.Sampled(column, func(cell []byte) bool { next++; return string(cell) == strconv.Itoa(next) }) {
			return true
		}
	}
	return false
}
