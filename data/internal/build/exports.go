package build

import (
	"mastery/data/internal/scores"
	"mastery/data/schema"
)

// AddOutOf adds a row whose outcome is the last derived column, after any others, and is that of marks out of a maximum.
func (t *Table) AddOutOf(cells [][]byte, marks []byte, possible float64, derived ...[]byte) error {
	outcome, err := t.Grader.GradeOutOf(marks, possible)
	if err != nil {
		return err
	}
	var cell []byte
	if outcome != schema.Unanswered {
		cell = scores.Cell(outcome == schema.Correct)
	}
	return t.Add(t.WithDerived(cells, append(derived, cell)...))
}

// NameItem records what an item is called, if its name is not blank.
func (b *Builder) NameItem(id, name []byte) { b.itemNames.note(string(id), string(name)) }
