package build

import (
	"fmt"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

const (
	// earnedKeys name a column of marks.
	earnedKeys = "score pointsearned earnedpoints marksearned marksawarded pointsawarded marksobtained obtainedmarks " +
		"pointsscored marksscored scoreearned rawscore scoreraw itemscore questionscore studentscore earned awarded " +
		"obtained scored mark marks points pts grade result punkte note nota puntos"
	// vagueMaximumKeys name a maximum only if the cells agree.
	vagueMaximumKeys = "totalmarks totalpoints total points marks pointvalue questionpoints itempoints worth value weight"
)

// findMaximum has the marks read out of their maximum, if the table has one in a column or in their heading.
func (t *Table) findMaximum(item int) error {
	earned := t.findEarned()
	if earned == header.Absent {
		return nil
	}
	_, inHeading, isHeaded := scores.PerhapsOutOf(t.Names[earned])
	if fit := t.fitOf(earned, header.Absent, inHeading); isHeaded && !fit.IsShares() && !fit.IsOftenAbove() {
		t.Columns.Outcome, t.Grader.Maximum = earned, fmt.Sprintf("the maximum of %g", inHeading)
		t.grade = func(cells [][]byte) (schema.Outcome, error) { return t.Grader.GradeOutOf(cells[earned], inHeading) }
		return nil
	}
	possible := t.findPossible(item, earned)
	if possible == header.Absent || t.fitOf(earned, possible, 0).IsShares() {
		if t.Holds(earned, scores.IsFraction) {
			t.Columns.Outcome = earned
		}
		return nil
	}
	if t.fitOf(earned, possible, 0).IsOftenAbove() {
		return fmt.Errorf("%s: %s is often above %s, which looks like its maximum; name the column of marks with "+
			"--correct-column, or hide the other with --ignore-columns", t.Rows.Name,
			usertext.Quote(t.Names[earned]), usertext.Quote(t.Names[possible]))
	}
	t.MarkOutOf(earned, possible)
	t.Rewrite = func(cells [][]byte) error {
		if worth, ok := parse.Number(cells[possible]); ok && worth == 0 {
			t.Count(1, "dropped: a question that is worth no marks")
			return nil
		}
		return t.Add(cells)
	}
	return nil
}

// hasMaximum reports whether the table has a column of marks, and one of their maximum.
func (t *Table) hasMaximum(item int) bool {
	earned := t.findEarned()
	return earned != header.Absent && t.Holds(earned, scores.IsScore) && t.findPossible(item, earned) != header.Absent
}

// MarkOutOf takes the outcomes from a column of marks and one of their maximum.
func (t *Table) MarkOutOf(earned, possible int) {
	t.Columns.Outcome, t.Grader.Maximum = earned, "the maximum in "+usertext.Quote(t.Names[possible])
	t.grade = func(cells [][]byte) (schema.Outcome, error) {
		return t.GradeOutOfCell(cells[earned], cells[possible])
	}
}

// GradeOutOfCell returns the outcome of marks whose maximum is in another cell.
func (b *Builder) GradeOutOfCell(earned, possible []byte) (schema.Outcome, error) {
	worth, ok := parse.Number(possible)
	marks, isNumber := parse.Number(earned)
	switch {
	case ok:
		return b.Grader.GradeOutOf(earned, worth)
	case isNumber && marks != 0 && !scores.IsListed(earned, b.Grader.NoResponse):
		return 0, fmt.Errorf("the maximum of these marks is %s, which is no number; fill it in", usertext.Quote(possible))
	}
	return b.Grader.Grade(earned)
}

// findEarned returns the column that may hold marks. It is absent where another says outright what is correct.
func (t *Table) findEarned() int {
	if t.Options.CorrectColumn != "" {
		column, _ := t.Find(header.Outcome, t.Options.CorrectColumn) // findColumns reports the error
		return column
	}
	if column := t.First(header.Outcome.Tiers[0]); column != header.Absent {
		if t.Sampled(column, scores.IsOutcome) {
			return header.Absent
		}
		return column
	}
	for key := range strings.FieldsSeq(earnedKeys) {
		for column, heading := range t.Names {
			if t.Ignored[column] || !strings.HasPrefix(t.Keys[column], key) || header.IsSide(t.Options, t.Keys[column]) {
				continue
			}
			if name, _, _ := scores.PerhapsOutOf(heading); usertext.Key(name) == key {
				return column
			}
		}
	}
	return header.Absent
}

// findPossible returns the column that has the maximum of the marks, or absent.
func (t *Table) findPossible(item, earned int) int {
	isNumber := func(cell []byte) bool { _, ok := parse.Number(cell); return ok }
	for column, key := range t.Keys {
		if column != earned && !t.Ignored[column] && header.IsMaximumKey(key) && t.Holds(column, isNumber) {
			return column
		}
	}
	if t.Sampled(earned, scores.IsOutcome) {
		return header.Absent
	}
	candidates := slices.DeleteFunc(t.All(vagueMaximumKeys), func(column int) bool {
		fit := t.fitOf(earned, column, 0)
		return column == earned || fit.Above > 0 || fit.Full == 0 || !t.Follows(column, item)
	})
	if len(candidates) != 1 {
		return header.Absent
	}
	return candidates[0]
}

// fitOf compares the sampled marks with their maximum, which is worth unless it has a column.
func (t *Table) fitOf(earned, possible int, worth float64) *scores.Fit {
	var fit scores.Fit
	for _, row := range t.Rows.Sample {
		if possible != header.Absent {
			worth, _ = parse.Number([]byte(row.Cell(possible)))
		}
		fit.Add(row.Cell(earned), worth)
	}
	return &fit
}
