package wide

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
)

var (
	// teachersLabel calls a row the key only in a table of options.
	teachersLabel = regexp.MustCompile(`(?i)^(?:(?:correct|right|master|teacher|instructor)(?:'s)?` +
		`(?:[ _-]?(?:key|answers?|ans|copy|sheet))?|(?:test|exam|quiz)[ _-]?key|` +
		`mark(?:ing)?[ _-]?scheme|(?:answer[ ._-]?)?key ?[(@:].*|` +
		`respuestas?(?: correctas?)?|(?:bonnes? )?réponses?|richtige antwort(?:en)?|(?:muster)?lösung(?:en)?|` +
		`soluci[oó]n(?:es)?|soluzion[ei]|antwoorden)\W*$`)
	// dummyID is what a teacher fills in on the key's own answer sheet.
	dummyID = regexp.MustCompile(`^(?:0{5,}|9{5,})$`)
)

// endRows returns the first and the last row of the sample, where a key or a summary would be.
func (s *scheme) endRows() []table.Row {
	if sample := s.Rows.Sample; len(sample) > 3 {
		return []table.Row{sample[0], sample[len(sample)-1]}
	}
	return nil
}

// passRow takes one row out of the sample.
func (s *scheme) passRow(row table.Row, kind table.Remark) {
	s.PassSampled(func(other table.Row) table.Remark {
		if other.Line != row.Line {
			return ""
		}
		return kind
	})
}

// takeUnlabelledKey passes over a row that is the key of a table of options, though it is not called so, and returns it.
// A row with no student may also be that of one who forgot their name, so its answers must bear it out.
func (s *scheme) takeUnlabelledKey(w columns) ([]table.Row, error) {
	if s.Options.PassMark != 0 || len(s.Options.CorrectValues) > 0 {
		return nil, nil
	}
	for _, row := range s.endRows() {
		label := row.Cell(w.student)
		isNamed, isBlank := teachersLabel.MatchString(label), s.isNameless(row, w)
		isDummy := dummyID.MatchString(label) && !s.numbersStudents(w)
		if !isNamed && !isBlank && !isDummy {
			continue
		}
		isEmpty := func(column int) bool { return s.Sampled(column, parse.IsMissing) }
		questions := slices.DeleteFunc(s.withoutCovariates(w.items), isEmpty)
		if !s.couldBeKey(row, questions) {
			continue
		}
		if !isNamed && !s.isMostUsual(row, questions) {
			return nil, fmt.Errorf("%s, line %d: this row names no student; if it is the key, write KEY under %q, "+
				"and otherwise the student", s.Rows.Name, row.Line, s.Names[w.student])
		}
		if !isNamed {
			s.Warn("line %d names no student, and is taken for the key; confirm by writing KEY under %q, or name its student",
				row.Line, s.Names[w.student])
		}
		s.passRow(row, header.Key)
		return []table.Row{row}, nil
	}
	return nil, nil
}

// isNameless reports whether a row is the only one without a student.
func (s *scheme) isNameless(row table.Row, w columns) bool {
	isBlank := func(other table.Row) bool { return parse.IsMissing([]byte(other.Cell(w.student))) }
	return isBlank(row) && !slices.ContainsFunc(s.Rows.Sample, func(other table.Row) bool {
		return other.Line != row.Line && isBlank(other)
	})
}

// numbersStudents reports whether the ids count up from the start, so that 00000 is one of them.
func (s *scheme) numbersStudents(w columns) bool {
	return slices.ContainsFunc(s.Rows.Sample, func(row table.Row) bool {
		number, ok := parse.Number([]byte(row.Cell(w.student)))
		return ok && number == 1
	})
}

// couldBeKey reports whether a row has an option for each question, and others chose most of them. Marks have zeros,
// and options do not.
func (s *scheme) couldBeKey(row table.Row, questions []int) bool {
	shared := 0
	for _, column := range questions {
		chosen := s.countOptions(column)
		if parse.IsMissing([]byte(row.Cell(column))) || chosen["0"] > 0 {
			return false
		}
		if chosen[scores.Option(row.Cell(column))] > 1 {
			shared++
		}
	}
	return len(questions) >= 3 && 2*shared > len(questions)
}

func (s *scheme) countOptions(column int) map[string]int {
	chosen := map[string]int{}
	for _, row := range s.Rows.Sample {
		chosen[scores.Option(row.Cell(column))]++
	}
	return chosen
}

// isMostUsual reports whether no student's answers agree with those of the class more often than a row's do.
func (s *scheme) isMostUsual(row table.Row, questions []int) bool {
	agreements := map[int]int{}
	for _, column := range questions {
		chosen := s.countOptions(column)
		for _, other := range s.Rows.Sample {
			agreements[other.Line] += chosen[scores.Option(other.Cell(column))]
		}
	}
	return !slices.ContainsFunc(s.Rows.Sample, func(other table.Row) bool {
		return agreements[other.Line] > agreements[row.Line]
	})
}

// passUnlabelledFigures passes over a row with no student that has the columns' totals, averages or maxima.
func (s *scheme) passUnlabelledFigures(w columns) {
	isHeaded := func(column int) bool { _, _, ok := scores.PerhapsOutOf(s.Names[column]); return ok }
	for _, row := range s.endRows() {
		switch {
		case !s.isNameless(row, w):
		case s.holdsShareOfSums(row, w, 1):
			s.passRow(row, header.Totals)
		case s.holdsShareOfSums(row, w, 1/float64(len(s.Rows.Sample)-1)):
			s.passRow(row, header.Averages)
		case row.Line == s.firstLine() && s.boundsMarks(row, w) && !slices.ContainsFunc(w.items, isHeaded):
			s.passRow(row, header.Maxima)
		}
	}
}

// holdsShareOfSums reports whether each of a row's numbers is that share of the sum of the rest of its column.
func (s *scheme) holdsShareOfSums(row table.Row, w columns, share float64) bool {
	const rounding = 0.051
	numbers := 0
	for _, column := range w.items {
		own, ok := parse.Number([]byte(row.Cell(column)))
		if !ok {
			continue
		}
		sum := -own
		for _, other := range s.Rows.Sample {
			if marks, ok := parse.Number([]byte(other.Cell(column))); ok {
				sum += marks
			}
		}
		if math.Abs(own-share*sum) > rounding {
			return false
		}
		numbers++
	}
	return numbers >= 3
}

// boundsMarks reports whether no mark is above a row's numbers, and in most columns the best reach them.
func (s *scheme) boundsMarks(row table.Row, w columns) bool {
	reached, isAboveOne := 0, false
	for _, column := range w.items {
		own, ok := parse.Number([]byte(row.Cell(column)))
		highest := highestIn(s.Header, column)
		if ok && highest > own {
			return false
		}
		if ok && highest == own {
			reached, isAboveOne = reached+1, isAboveOne || own > 1
		}
	}
	return isAboveOne && 2*reached > len(w.items)
}
