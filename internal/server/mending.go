package server

import (
	"context"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"mastery/internal/base/usertext"
	"mastery/internal/store"
)

type listRequest struct{ StudentPath }

type answerList struct {
	Answers []answer `json:"answers" nullable:"false" doc:"In the order of their arrival, each with an id"`
}

func (s *Server) listAnswers(ctx context.Context, request *listRequest) (*reply[answerList], error) {
	student, err := request.student(s.Store)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	history, err := s.Store.History(ctx, student, 0, store.All)
	if err != nil {
		return nil, s.unavailable(err)
	}
	list := make([]answer, len(history))
	for i, stored := range store.Named(history) {
		list[i] = answerOf(&stored)
	}
	return &reply[answerList]{answerList{list}}, nil
}

// AnswerPath names an answer. It is exported so that requests which embed it have its parameters.
type AnswerPath struct {
	StudentPath
	Answer string `path:"answer"`
}

type replaceRequest struct {
	AnswerPath
	Body answer
}

type replacement struct {
	Replaced int `json:"replaced"`
}

func (s *Server) replaceAnswer(_ context.Context, request *replaceRequest) (*reply[replacement], error) {
	student, err := request.student(s.Store)
	if err != nil {
		return nil, err
	}
	if id := request.Body.ID; id != nil && *id != request.Answer {
		return nil, invalid("body.id", "%s is not the answer of the path", usertext.Quote(*id))
	}
	stored, err := request.Body.toStore(student, request.ID)
	if err != nil {
		return nil, below("body", err)
	}
	stored.ID = request.Answer
	return &reply[replacement]{replacement{1}}, s.mend(student, request.Answer, &stored)
}

type retraction struct {
	Retracted int `json:"retracted"`
}

func (s *Server) retractAnswer(_ context.Context, request *AnswerPath) (*reply[retraction], error) {
	student, err := request.student(s.Store)
	if err != nil {
		return nil, err
	}
	return &reply[retraction]{retraction{1}}, s.mend(student, request.Answer, nil)
}

// mend is Store.Mend, with the cache and the live items told.
func (s *Server) mend(student, id string, replacement *store.Answer) error {
	if err := checkID("path.answer", id); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	err := s.Store.Mend(ctx, student, id, replacement)
	if errors.Is(err, store.ErrNoAnswer) {
		return huma.Error404NotFound(err.Error())
	} else if refusal, ok := errors.AsType[store.Refusal](err); ok {
		return invalid("body.time", "%v", refusal)
	}
	// A change that failed may have been committed.
	s.students.Remove(student)
	s.learner.owe(student, true)
	if err != nil {
		return s.unavailable(err)
	}
	return nil
}

type eraseRequest struct {
	StudentPath
	AllCourses bool `query:"all_courses" doc:"Erase them in every course of the database"`
}

type erasure struct {
	Erased int `json:"erased" doc:"The number of answers"`
}

func (s *Server) erase(ctx context.Context, request *eraseRequest) (*reply[erasure], error) {
	student, err := request.student(s.Store)
	if err != nil {
		return nil, err
	}
	writing, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	here, elsewhere, err := s.Store.Erase(writing, student, request.AllCourses)
	s.students.Remove(student)
	s.learner.owe(student, false)
	if err != nil {
		return nil, s.unavailable(err)
	}
	if elsewhere > 0 && !s.Store.Shared() {
		ticketOf(ctx).rest()
		time.Sleep(2 * DefaultPoll) // by when the other courses' servers have heard
	}
	return &reply[erasure]{erasure{here + elsewhere}}, nil
}
