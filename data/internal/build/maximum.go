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
	if _, possible, ok := scores.PerhapsOutOf(t.Names[earned]); ok && !t.holdsShares(earned, header.Absent, possible) {
		t.Columns.Outcome, t.Grader.Maximum = earned, fmt.Sprintf("the maximum of %g", possible)
		t.grade = func(cells [][]byte) (schema.Outcome, error) { return t.Grader.GradeOutOf(cells[earned], possible) }
		return nil
	}
	possible := t.findPossible(item, earned)
	if possible == header.Absent || t.holdsShares(earned, possible, 0) {
		if t.Holds(earned, scores.IsFraction) {
			t.Columns.Outcome = earned
		}
		return nil
	}
	if above, _ := t.compareMarks(earned, possible); 4*above > len(t.Rows.Sample) {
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
		above, equal := t.compareMarks(earned, column)
		return column == earned || above > 0 || equal == 0 || !t.Follows(column, item)
	})
	if len(candidates) != 1 {
		return header.Absent
	}
	return candidates[0]
}

// compareMarks counts the sampled rows whose marks are above a maximum, and those that equal it.
func (t *Table) compareMarks(earned, possible int) (above, equal int) {
	for _, row := range t.Rows.Sample {
		marks, isMarked := parse.Number([]byte(row.Cell(earned)))
		worth, hasWorth := parse.Number([]byte(row.Cell(possible)))
		switch {
		case !isMarked || !hasWorth || worth == 0:
		case marks > worth && scores.CodeCeiling(marks) == 0:
			above++
		case marks == worth:
			equal++
		}
	}
	return above, equal
}

// holdsShares reports whether a column is already a share of the maximum: it is often 1 where that is higher, and never
// more. The maximum is worth, unless it has a column.
func (t *Table) holdsShares(earned, possible int, worth float64) bool {
	const fewestOnes = 8
	ones := 0
	for _, row := range t.Rows.Sample {
		if possible != header.Absent {
			worth, _ = parse.Number([]byte(row.Cell(possible)))
		}
		if marks, _ := parse.Number([]byte(row.Cell(earned))); marks > 1 {
			return false
		} else if marks == 1 && worth > 1 {
			ones++
		}
	}
	return ones >= fewestOnes
}
