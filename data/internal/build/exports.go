package build

import (
	"strconv"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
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

// Result has the columns in which a platform may tell how an answer went. Any may be absent, or blank in a row.
type Result struct{ Success, Share, Earned, Lowest, Highest int }

// MarksOf returns a word or a number and its maximum, or nil if the row tells neither. The platform's own verdict comes
// before a score, unless there is a pass mark.
func (t *Table) MarksOf(r Result, cells [][]byte) (marks []byte, possible float64) {
	success := header.CellAt(cells, r.Success)
	share, hasShare := parse.Number(header.CellAt(cells, r.Share))
	earned, hasEarned := parse.Number(header.CellAt(cells, r.Earned))
	lowest, _ := parse.Number(header.CellAt(cells, r.Lowest))
	highest, _ := parse.Number(header.CellAt(cells, r.Highest))
	isScored := hasEarned && highest > lowest
	switch {
	case !parse.IsMissing(success) && (t.Options.PassMark == 0 || !isScored && !hasShare):
		return success, 1
	case isScored:
		return strconv.AppendFloat(nil, earned-lowest, 'f', -1, 64), highest - lowest
	case hasShare:
		return strconv.AppendFloat(nil, max(share, 0), 'f', -1, 64), 1
	}
	return nil, 1
}
