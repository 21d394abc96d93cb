package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"mastery/internal/store"
)

type answer struct {
	ID *string `json:"id,omitempty" doc:"Unique among the student's answers. It makes the request safe to send again"`
	Question
	Correct  bool              `json:"correct"`
	Joined   bool              `json:"joined,omitempty" doc:"Given at once with the answer before it, as the words of an exercise are"`
	Duration float64           `json:"duration,omitempty" minimum:"0" doc:"In the unit of train --duration-column"`
	Grade    int               `json:"grade,omitempty" minimum:"1" maximum:"4" doc:"Anki's Again, Hard, Good or Easy"`
	Note     string            `json:"note,omitempty" doc:"The note that a card was made from"`
	After    map[string]string `json:"after,omitempty" maxProperties:"32" doc:"The columns of train --after"`
}

func (a *answer) check() error {
	err := cmp.Or(a.Question.check(), checkNumber("duration", a.Duration))
	if a.ID != nil {
		err = cmp.Or(err, checkID("id", *a.ID))
	}
	if a.Note != "" {
		err = cmp.Or(err, checkID("note", a.Note))
	}
	for name, value := range a.After {
		if err = cmp.Or(err, checkID("after", name)); value != "" {
			err = cmp.Or(err, checkID("after."+name, value))
		}
	}
	return err
}

// toStore takes the time that an answer without one is given.
func (a *answer) toStore(student string, now time.Time) store.Answer {
	stored := store.Answer{Student: student, Item: a.Item, Correct: a.Correct, Time: a.moment(), Stamped: a.Time == nil}
	if stored.Stamped {
		stored.Time = now.UTC().Truncate(time.Microsecond)
	}
	if a.ID != nil {
		stored.ID = *a.ID
	}
	hasLists := len(a.Skills)+len(a.Discrete)+len(a.Continuous)+len(a.After) > 0
	if hasLists || a.Duration != 0 || a.Grade != 0 || a.Note != "" || a.Joined {
		stored.Details = &store.Details{
			Skills: slices.Compact(slices.Sorted(slices.Values(a.Skills))), Discrete: a.Discrete, Continuous: a.Continuous,
			Duration: a.Duration, Grade: a.Grade, Note: a.Note, After: a.After, Joined: a.Joined,
		}
	}
	return stored
}

type answersRequest struct {
	ID   string `path:"id"`
	Body struct {
		Answers []answer `json:"answers" nullable:"false" maxItems:"1000" doc:"Given in turn. All are stored, or none"`
	}
}

type receipt struct {
	Stored   int `json:"stored"`
	Repeated int `json:"repeated" doc:"Those that had been stored before"`
}

func (s *Server) addAnswers(ctx context.Context, request *answersRequest) (*reply[receipt], error) {
	if err := checkID("path.id", request.ID); err != nil {
		return nil, err
	}
	now, answers := time.Now(), make([]store.Answer, len(request.Body.Answers))
	for i := range answers {
		if err := request.Body.Answers[i].check(); err != nil {
			return nil, within("body.answers", i, err)
		}
		answers[i] = request.Body.Answers[i].toStore(request.ID, now)
	}
	stored, err := s.record(ctx, request.ID, answers)
	if conflict, ok := errors.AsType[store.Refusal](err); ok {
		return nil, huma.Error409Conflict("none of the answers was stored",
			&huma.ErrorDetail{Location: fmt.Sprintf("body.answers[%d].id", conflict.Place), Message: conflict.Error()})
	} else if err != nil {
		return nil, s.unavailable(err)
	}
	s.metrics.stored.Add(float64(stored))
	s.metrics.repeated.Add(float64(len(answers) - stored))
	return &reply[receipt]{receipt{stored, len(answers) - stored}}, nil
}

type erasure struct {
	Erased int64 `json:"erased" doc:"The number of answers"`
}

func (s *Server) erase(_ context.Context, request *struct {
	ID string `path:"id"`
}) (*reply[erasure], error) {
	if err := checkID("path.id", request.ID); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	counts, err := s.Store.Erase(ctx, request.ID, false)
	var erased int64
	for _, count := range counts {
		erased += int64(count)
	}
	if s.students.Remove(request.ID); err != nil {
		return nil, s.unavailable(err)
	}
	return &reply[erasure]{erasure{erased}}, nil
}
