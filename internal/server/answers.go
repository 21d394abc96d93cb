package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"mastery/internal/features/timeline"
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

// toStore checks the answer. If it has no time, the result is Stamped and has the zero time.
func (a *answer) toStore(student, spelled string) (store.Answer, error) {
	moment, err := parseTime("time", a.Time)
	stored := store.Answer{Student: student, Spelling: spelled, ID: given(a.ID), Item: a.Item, Correct: a.Correct}
	stored.Time, stored.Stamped = moment, moment.IsZero()
	hasLists := len(a.Skills)+len(a.Discrete)+len(a.Continuous)+len(a.After) > 0
	if hasLists || a.Duration != 0 || a.Grade != 0 || a.Note != "" || a.Joined {
		stored.Details = &store.Details{
			Skills: slices.Compact(slices.Sorted(slices.Values(a.Skills))), Discrete: a.Discrete, Continuous: a.Continuous,
			Duration: a.Duration, Grade: a.Grade, Note: a.Note, After: a.After, Joined: a.Joined,
		}
	}
	return stored, cmp.Or(a.check(), err)
}

// answerOf is the reverse of toStore, but gives every answer its time.
func answerOf(stored *store.Answer) answer {
	a := answer{Correct: stored.Correct}
	a.Item, a.Time = stored.Item, new(stored.Time.UTC().Format(time.RFC3339Nano))
	if stored.ID != "" {
		a.ID = &stored.ID
	}
	if d := stored.Details; d != nil {
		a.Skills, a.Discrete, a.Continuous = d.Skills, d.Discrete, d.Continuous
		a.Duration, a.Grade, a.Note, a.After, a.Joined = d.Duration, d.Grade, d.Note, d.After, d.Joined
	}
	return a
}

// StudentPath names a student. It is exported so that requests which embed it have its parameter.
type StudentPath struct {
	ID string `path:"id"`
}

// student returns the id under which they are stored.
func (p StudentPath) student(in *store.Store) (string, error) {
	return in.StudentID(p.ID), checkID("path.id", p.ID)
}

type answersRequest struct {
	StudentPath
	Body struct {
		Answers []answer `json:"answers" nullable:"false" maxItems:"1000" doc:"Given in turn. All are stored, or none"`
	}
}

type receipt struct {
	Stored   int `json:"stored"`
	Repeated int `json:"repeated" doc:"Those that had been stored before"`
}

func (s *Server) addAnswers(ctx context.Context, request *answersRequest) (*reply[receipt], error) {
	student, err := request.student(s.Store)
	if err != nil {
		return nil, err
	}
	answers := make([]store.Answer, len(request.Body.Answers))
	for i := range answers {
		if answers[i], err = request.Body.Answers[i].toStore(student, request.ID); err != nil {
			return nil, within("body.answers", i, err)
		}
	}
	mayTeach, err := s.date(student, answers)
	if err != nil {
		return nil, s.unavailable(err)
	}
	stored, err := s.record(ctx, student, answers)
	if refusal, ok := errors.AsType[store.Refusal](err); ok {
		return nil, refused(refusal)
	}
	s.learner.owe(student, mayTeach) // a write that failed may have been committed
	if err != nil {
		return nil, s.unavailable(err)
	}
	s.metrics.stored.Add(float64(stored))
	s.metrics.repeated.Add(float64(len(answers) - stored))
	return &reply[receipt]{receipt{stored, len(answers) - stored}}, nil
}

// date gives the undated answers their time, and reports whether any answer is after the model's training.
func (s *Server) date(student string, answers []store.Answer) (isAfterTraining bool, err error) {
	var now time.Time
	current := s.models.current.Load()
	for i := range answers {
		if answers[i].Stamped && now.IsZero() {
			if now, err = s.arrival(student); err != nil {
				return false, err
			}
		}
		if answers[i].Stamped {
			answers[i].Time = now
		}
		isAfterTraining = isAfterTraining || current.Model.IsAfterTraining(timeline.Seconds(answers[i].Time))
	}
	return isAfterTraining, nil
}

// refused turns the store's refusal into the client's.
func refused(refusal store.Refusal) error {
	location := fmt.Sprintf("body.answers[%d]", refusal.Place)
	switch refusal.Reason {
	case store.Ahead:
		return invalid(location+".time", "%v", refusal)
	case store.Conflicts:
		location += ".id"
	}
	return huma.Error409Conflict("none of the answers was stored",
		&huma.ErrorDetail{Location: location, Message: refusal.Error()})
}
