package wide

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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
	return len(w.items) >= 2 && (outOf >= 2 || hasMaxima || o.Key != "" || holdsOptions(h, w) ||
		len(companions(h, w.items, keyWords)) >= 2 ||
		slices.ContainsFunc(slices.Concat(h.Above, h.Rows.Sample), func(row table.Row) bool { return isKeyRow(h, row) }))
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

func (s *scheme) gradeMarks(cells [][]byte, column int) (schema.Outcome, error) {
	if possible, ok := s.maximumIn[column]; ok {
		return s.GradeOutOfCell(cells[column], cells[possible])
	}
	if possible, ok := s.maxima[column]; ok {
		return s.Grader.GradeOutOf(cells[column], possible)
	}
	return s.Grader.Grade(cells[column])
}

var maximumWords = regexp.MustCompile(`(?i)max(?:imum)?(?:[ _]?(?:score|points|marks?))?|(?:points[ _]?)?possible|out[ _]?of`)

// findMaxima looks for each column's maximum in another column, in its heading, in a row, and in its cells.
func (s *scheme) findMaxima(w *columns) error {
	s.maximumIn = companions(s.Header, w.items, maximumWords)
	for _, column := range s.maximumIn {
		w.items, s.Grader.Maximum = without(w.items, []int{column}), "the maximum in the column beside it"
	}
	row, err := s.rowOfMaxima(*w)
	if err != nil {
		return err
	}
	// A bare number in brackets is a maximum if most headings have one.
	outOf := scores.OutOf
	isBare := func(column int) bool { _, _, ok := scores.PerhapsOutOf(s.Names[column]); return !ok }
	if 3*len(slices.DeleteFunc(slices.Clone(w.items), isBare)) >= 2*len(w.items) && !s.areCounted(w.items) {
		outOf = scores.PerhapsOutOf
	}
	for _, column := range w.items {
		source := ""
		_, inHeading, isHeaded := outOf(s.Names[column])
		inRow, isInRow := parse.Number([]byte(row.Cell(column)))
		if !isInRow {
			_, inRow, isInRow = scores.PerhapsOutOf("Q " + row.Cell(column))
		}
		switch {
		case isHeaded:
			s.maxima[column], source = inHeading, "the maximum in each heading"
		case isInRow:
			s.maxima[column], source = inRow, fmt.Sprintf("the maximum on line %d", row.Line)
		case s.Holds(column, isFractionOrUnmarked):
			source = "the maximum in each cell"
		}
		s.Grader.Maximum = cmp.Or(s.Grader.Maximum, source)
	}
	for column, possible := range s.maxima {
		if possible == 0 {
			w.items, w.skipped = without(w.items, []int{column}), append(w.skipped, column)
		}
	}
	slices.Sort(w.skipped)
	return nil
}

// areCounted reports whether the numbers in the headings cannot be maxima, since only outcomes stand under them.
func (s *scheme) areCounted(items []int) bool {
	return !slices.ContainsFunc(items, func(column int) bool { return !s.Sampled(column, scores.IsOutcome) })
}

// rowOfMaxima returns the row that gives the marks possible, or an empty one. Beside a row of minima, Max is only the
// best that anyone did.
func (s *scheme) rowOfMaxima(w columns) (table.Row, error) {
	if above := slices.IndexFunc(s.Above, header.HasMaxima); above >= 0 && len(s.Above[above].Filled()) > 2 {
		return s.Above[above], nil
	}
	passed := s.PassedRows()
	hasFigures := slices.ContainsFunc(passed, func(row header.Passed) bool { return row.Kind == header.Figures })
	for _, row := range passed {
		isBest := hasFigures && row.Line > s.firstLine() && slices.ContainsFunc(row.Cells, func(cell string) bool {
			return parse.IsAnyOf([]byte(cell), "max", "maximum")
		})
		hasMaximum := func(cell string) bool { _, _, ok := scores.PerhapsOutOf("Q " + cell); return ok }
		if row.Kind == header.Maxima && !isBest || row.Kind == header.Units && slices.ContainsFunc(row.Cells, hasMaximum) {
			return row.Row, nil
		}
	}
	if w.student == header.Absent || s.areCounted(w.items) || hasFigures {
		return table.Row{}, nil
	}
	ahead, err := s.Rows.Ahead()
	for _, row := range ahead {
		if label := []byte(row.Cell(w.student)); header.AmongStudents(label) == header.Maxima && !parse.IsAnyOf(label, "maximum") {
			return row, nil
		}
	}
	return table.Row{}, err
}

func (s *scheme) firstLine() int {
	if len(s.Rows.Sample) == 0 {
		return 0
	}
	return s.Rows.Sample[0].Line
}

func (s *scheme) lacksMaximum(column int) bool {
	_, isKnown := s.maxima[column]
	_, isBeside := s.maximumIn[column]
	return !isKnown && !isBeside && !s.Holds(column, isFractionOrUnmarked)
}

// keepLike keeps as items the known ones, and any other column of scores that is named as one of them is.
func (s *scheme) keepLike(w *columns, known []int) {
	all := w.items
	w.items = nil
	for _, column := range all {
		name, _, _ := scores.PerhapsOutOf(s.Names[column])
		switch {
		case isNoItem(name), s.Keys[column] == "date":
			w.skipped = append(w.skipped, column)
		case slices.Contains(known, column), s.isNamedLike(column, known) && s.Sampled(column, isMarks):
			w.items = append(w.items, column)
		case s.Holds(column, scores.IsScore):
			w.aside = append(w.aside, column)
		default:
			w.skipped = append(w.skipped, column)
		}
	}
}

func isMarks(cell []byte) bool { return scores.IsScore(cell) || isFractionOrUnmarked(cell) }
