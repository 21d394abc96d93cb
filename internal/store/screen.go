package store

import (
	"context"
	"fmt"
	"time"

	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
)

// Reason says why an answer is not stored.
type Reason int

// The reasons.
const (
	// Conflicts means that another answer has its id, with other content.
	Conflicts Reason = iota + 1
	// Erased means that it was erased with its student, or is dated before that.
	Erased
	// Mended means that it has since been retracted or replaced.
	Mended
	// Ahead means that it is dated over a day ahead.
	Ahead
)

// Refusal is the error of an answer that cannot be stored.
type Refusal struct {
	Reason Reason
	// Place is the answer's among those given.
	Place int
	ID    string
}

func (r Refusal) Error() string {
	switch r.Reason {
	case Erased:
		return "the student has been erased, and this answer is from before that; do not send it again"
	case Mended:
		return "this answer has been retracted; to give it after all, send it with a new id"
	case Ahead:
		return "the answer is dated over a day ahead; check the sender's clock, or leave the time out"
	}
	return fmt.Sprintf("the student has another answer with the id %s; send that one unchanged, "+
		"replace it with PUT, or give this one a new id", usertext.Quote(r.ID))
}

// IsAhead reports whether the answer is dated too far in the future to be believed.
func (a *Answer) IsAhead() bool { return a.Time.After(tomorrow()) }

func tomorrow() time.Time { return time.Now().Add(timeline.Day * time.Second) }

// screen returns those of one student's answers that repeat no stored one, or a Refusal. It also returns the time of
// the student's last removal.
func (s *Store) screen(answers []Answer) (fresh []Answer, screened int64, err error) {
	if len(answers) == 0 {
		return nil, 0, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	known, err := s.withIDsOf(ctx, answers)
	if err != nil {
		return nil, 0, err
	}
	removed, err := s.removalsOf(ctx, answers[0].Student)
	if err != nil {
		return nil, 0, err
	}
	for place := range answers {
		answer := &answers[place]
		if earlier := known[answer.ID]; earlier != nil && answer.ID != "" {
			if !answer.repeats(earlier) {
				return nil, 0, Refusal{Conflicts, place, answer.ID}
			}
			continue
		}
		if answer.IsAhead() {
			return nil, 0, Refusal{Ahead, place, answer.ID}
		}
		if removed.last != 0 {
			if reason := removed.bars(&Named(answers[place : place+1])[0]); reason != 0 {
				return nil, 0, Refusal{reason, place, answer.ID}
			}
		}
		known[answer.ID], fresh = answer, append(fresh, *answer)
	}
	return fresh, removed.last, nil
}

// withIDsOf returns the stored answers that have the ids of these, by id.
func (s *Store) withIDsOf(ctx context.Context, answers []Answer) (map[string]*Answer, error) {
	var ids []string
	for i := range answers {
		if answers[i].ID != "" {
			ids = append(ids, answers[i].ID)
		}
	}
	known := make(map[string]*Answer, len(ids))
	if ids == nil {
		return known, nil
	}
	query := selectAnswers + "AND student = $2 AND id IN (" + s.engine.members("$3") + ")"
	rows, err := s.checking.QueryContext(ctx, query, s.course, answers[0].Student, listOf(ids))
	stored, err := collect(rows, err, scanAnswer)
	for i := range stored {
		known[stored[i].ID] = &stored[i]
	}
	return known, err
}
