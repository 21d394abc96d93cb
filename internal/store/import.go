package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
)

// importAttempts bounds how often an import starts again because the course was changed under it.
const importAttempts = 5

var errChanged = errors.New("answers were mended, erased or imported all the while; import again")

// Imported counts what became of the answers of an import.
type Imported struct{ Stored, Repeated, Erased, Mended int }

// Import stores the new answers of some histories, each of another student and none empty, and edits items.
// It does all of that or none. It skips the answers that have been erased or mended.
// Those with the zero time are dated now.
func (s *Store) Import(ctx context.Context, histories [][]Answer, edits []ItemEdit) (counts Imported, err error) {
	// In the order of the key, the rows are written fastest.
	slices.SortFunc(histories, func(a, b []Answer) int { return strings.Compare(a[0].Student, b[0].Student) })
	for range importAttempts {
		counts, err = s.tryImport(ctx, histories, edits)
		if !errors.Is(err, errChanged) && !s.engine.isTaken(err) {
			break
		}
	}
	return counts, err
}

// tryImport finds what is new before it takes any lock, so that a server waits only for the writing.
func (s *Store) tryImport(ctx context.Context, histories [][]Answer, edits []ItemEdit) (counts Imported, err error) {
	before, err := s.Revisions(ctx)
	if err != nil {
		return counts, err
	}
	var fresh []Answer
	now := time.Now().UTC()
	for _, history := range histories {
		if fresh, err = s.appendFresh(ctx, fresh, history, &counts); err != nil {
			return counts, err
		}
	}
	hasOwnClock := false
	for i := range fresh {
		if fresh[i].Time.IsZero() {
			fresh[i].Time = now
		}
		hasOwnClock = hasOwnClock || !timeline.IsDate(timeline.Seconds(fresh[i].Time))
	}
	counts.Stored = len(fresh)
	load, err := s.engine.stage(ctx, fresh)
	if err != nil {
		return counts, err
	}
	return counts, s.change(ctx, func(tx *sql.Tx) error {
		if err := load(tx); err != nil {
			return err
		}
		if _, err := s.editItems(ctx, tx, edits); err != nil || len(fresh) == 0 {
			return err
		}
		result, err := tx.ExecContext(ctx, `UPDATE courses
			SET catalogue = catalogue + 1, changes = changes + 1, imports = imports + 1, own_clock = own_clock OR $3
			WHERE name = $1 AND changes = $2`, s.course, before.Changes, hasOwnClock)
		if err != nil {
			return err
		}
		if updated, _ := result.RowsAffected(); updated == 0 {
			return errChanged
		}
		return nil
	})
}

// appendFresh appends the answers of a history that are to be stored, as engine.load takes them, and counts the others.
func (s *Store) appendFresh(ctx context.Context, fresh, history []Answer, counts *Imported) ([]Answer, error) {
	student := history[0].Student
	stored, err := s.History(ctx, student, 0, All)
	if err != nil {
		return nil, err
	}
	removed, err := s.removalsOf(ctx, student)
	if err != nil {
		return nil, err
	}
	var last int64
	known := make(map[string]Answer, len(stored)+len(history))
	for _, answer := range Named(stored) {
		known[answer.ID], last = answer, answer.Serial
	}
	for i, answer := range Named(history) {
		earlier, isKnown := known[answer.ID]
		isThen := answer.Time.IsZero() || answer.Time.UnixMicro() == earlier.Time.UnixMicro()
		isSame := isKnown && isThen && answer.Correct == earlier.Correct &&
			spelling.Key(answer.Item) == spelling.Key(earlier.Item)
		switch reason := removed.bars(&answer); {
		case isSame:
			counts.Repeated++
		case reason == Erased:
			counts.Erased++
		case reason == Mended:
			counts.Mended++
		case isKnown:
			return nil, fmt.Errorf("the student %s already has another answer in the place of %s; "+
				"import each answer once, read as it was before", usertext.Quote(student), usertext.Quote(answer.ID))
		default:
			known[answer.ID] = answer
			answer.ID, answer.Serial = history[i].ID, last
			fresh = append(fresh, answer)
		}
	}
	return fresh, nil
}
