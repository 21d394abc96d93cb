package wide

import (
	"errors"
	"fmt"
	"slices"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
)

// scheme says how a table's cells become outcomes: by a key, out of a maximum, or as they are.
type scheme struct {
	*build.Builder
	*header.Header
	// keys and maxima have those of each column that has one. keyIn and maximumIn have the column that holds it instead.
	keys             map[int]string
	maxima           map[int]float64
	keyIn, maximumIn map[int]int
	// lateKeys has the lines of the key's rows that come after the sample.
	lateKeys []int
}

// findScheme passes over the rows that are no students, and finds the items and how they are marked.
func findScheme(b *build.Builder, h *header.Header) (w columns, s *scheme, err error) {
	s = &scheme{Builder: b, Header: h, keys: map[int]string{}, maxima: map[int]float64{}}
	keyRows, err := s.takeKeyRows()
	if err != nil {
		return w, nil, err
	}
	w, err = findColumns(h, b.Options)
	if err != nil {
		return w, nil, err
	}
	if w.student != header.Absent {
		h.PassSampled(func(row table.Row) table.Remark { return s.kindOfRow(row, w) })
		if keyRows == nil {
			keyRows, err = s.takeUnlabelledKey(w)
		}
		if err != nil {
			return w, nil, err
		}
		s.passUnlabelledFigures(w)
	}
	if err := s.findKey(&w, keyRows); err != nil || s.isKeyed() {
		return w, s, err
	}
	if err := s.findMaxima(&w); err != nil || len(b.Options.ItemColumns) > 0 {
		return w, s, err
	}
	if len(b.Options.CorrectValues) == 0 && holdsOptions(h, w) {
		return w, s, fmt.Errorf("%s holds the options chosen; %w. If its letters say what is right, use --correct-values",
			h.Rows.Name, build.ErrUnmarked)
	}
	w.aside = h.Sums(w.items)
	w.items = without(w.items, w.aside)
	if known := slices.DeleteFunc(slices.Clone(w.items), s.lacksMaximum); len(known) >= 2 {
		s.keepLike(&w, known)
	} else {
		w.tellItemsApart(h, b.Options)
	}
	slices.Sort(w.aside)
	return w, s, nil
}

func without(columns, others []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return slices.Contains(others, column) })
}

// looksUnmarked reports whether a table has a row for each student, and options or marks with their maximum.
func looksUnmarked(h *header.Header, w columns, o schema.Options) bool {
	outOf := 0
	for _, column := range w.items {
		if _, _, ok := scores.OutOf(h.Names[column]); ok || h.Holds(column, isFractionOrUnmarked) {
			outOf++
		}
	}
	hasMaxima := slices.ContainsFunc(h.PassedRows(), func(row header.Passed) bool { return row.Kind == header.Maxima })
	return len(w.items) >= 2 && (outOf >= 2 || hasMaxima || hasKey(h, o) || holdsOptions(h, w) ||
		len(companions(h, w.items, keyWords)) >= 2)
}

func isFractionOrUnmarked(cell []byte) bool {
	return scores.IsFraction(cell) || scores.IsUnmarked(cell)
}

// kindOfRow recognises a row whose student is called Average or the like. Max is a student, unless the table has
// marks above 1 and none is above his.
func (s *scheme) kindOfRow(row table.Row, w columns) table.Remark {
	student := []byte(row.Cell(w.student))
	if !parse.IsAnyOf(student, "max", "marks") || s.Options.PassMark > 1 {
		return header.AmongStudents(student)
	}
	highest := 0.0
	for _, column := range w.items {
		own, ok := parse.Number([]byte(row.Cell(column)))
		if _, _, isHeaded := scores.OutOf(s.Names[column]); isHeaded || ok && highestIn(s.Header, column) > own {
			return ""
		}
		highest = max(highest, own)
	}
	if highest <= 1 {
		return ""
	}
	return header.Maxima
}

// highestIn returns the highest number in a column's sample that is no code for a missing answer.
func highestIn(h *header.Header, column int) (highest float64) {
	for _, row := range h.Rows.Sample {
		if marks, ok := parse.Number([]byte(row.Cell(column))); ok && (marks < 10 || scores.CodeCeiling(marks) == 0) {
			highest = max(highest, marks)
		}
	}
	return highest
}

var errLateKey = errors.New("the key comes too late to mark the rows above it; move it to the top, or give it with --key")

// passLate reports whether a row after the sample is no student's, and counts it.
func (s *scheme) passLate(cells [][]byte, w columns) (bool, error) {
	if slices.Contains(s.lateKeys, s.Rows.Line()) {
		s.Pass(header.Key)
		return true, nil
	}
	if w.student == header.Absent {
		return false, nil
	}
	if kind := header.AmongStudents(cells[w.student]); kind != "" {
		s.Pass(kind)
		return true, nil
	}
	if !header.IsKeyLabel(string(cells[w.student])) || !isKeyRow(s.Header, table.NewRow(0, cells)) {
		return false, nil
	}
	isZero := func(column int) bool { return scores.Option(string(cells[column])) == "0" }
	if s.isKeyed() || slices.ContainsFunc(w.items, isZero) {
		return false, errLateKey
	}
	s.Pass(header.Key)
	return true, nil
}

// start returns the function that gives the outcome in a column of a row. Its call comes before that of AddOutcome.
func (s *scheme) start() func(cells [][]byte, column int) (schema.Outcome, error) {
	switch {
	case s.isKeyed():
		s.Role("outcome", "the option chosen")
		return s.gradeOption
	case s.Grader.Maximum != "":
		s.Role("outcome", "the marks")
		return s.gradeMarks
	}
	return func(cells [][]byte, column int) (schema.Outcome, error) { return s.Grader.Grade(cells[column]) }
}
