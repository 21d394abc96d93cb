package server

import (
	"cmp"
	"context"
	"strings"
	"time"

	"mastery/internal/tutor"
)

// Question is mastery.Question on the wire. It is exported so that the schema of an answer, which embeds it, has its fields.
type Question struct {
	Item       string              `json:"item"`
	Time       *time.Time          `json:"time,omitempty" doc:"If it is left out, an answer's is that of its arrival, and a question's that of the last answer"`
	Skills     []string            `json:"skills,omitempty" maxItems:"100" doc:"In place of the item's usual skills"`
	Discrete   map[string][]string `json:"discrete,omitempty" maxProperties:"32" doc:"The columns of train --discrete"`
	Continuous map[string]float64  `json:"continuous,omitempty" maxProperties:"32" doc:"The columns of train --continuous"`
}

func (q *Question) check() error {
	err := cmp.Or(checkID("item", q.Item), checkTime("time", q.Time), checkIDs("skills", q.Skills))
	for name, values := range q.Discrete {
		err = cmp.Or(err, checkID("discrete", name), checkIDs("discrete."+name, values))
		if strings.Contains(strings.Join(values, ""), valueSeparator) {
			err = cmp.Or(err, invalid("discrete."+name, "a value has a %s, which parts values in a log; give them as a list", valueSeparator))
		}
	}
	for name, value := range q.Continuous {
		err = cmp.Or(err, checkID("continuous", name), checkNumber("continuous."+name, value))
	}
	return err
}

// moment returns the time to the microsecond, or zero.
func (q *Question) moment() time.Time {
	if q.Time == nil {
		return time.Time{}
	}
	return q.Time.Truncate(time.Microsecond)
}

type predictRequest struct {
	ID   string `path:"id"`
	Body struct {
		Questions []Question `json:"questions" nullable:"false" maxItems:"1000"`
	}
}

type predictions struct {
	P []float32 `json:"p" nullable:"false"`
}

func (s *Server) predict(ctx context.Context, request *predictRequest) (*reply[predictions], error) {
	questions := make([]tutor.Question, len(request.Body.Questions))
	for i, q := range request.Body.Questions {
		if err := q.check(); err != nil {
			return nil, within("body.questions", i, err)
		}
		questions[i] = tutor.Question{Item: q.Item, Time: q.moment(), Skills: q.Skills, Discrete: q.Discrete, Continuous: q.Continuous}
	}
	predicted := &reply[predictions]{}
	return predicted, s.lend(ctx, request.ID, func(student *tutor.Student) error {
		work := len(questions)
		for i := range questions {
			work += student.Backlog(questions[i].Time)
		}
		if err := s.takeTurn(ctx, work); err != nil {
			return s.unavailable(err)
		}
		predicted.Body.P = student.PredictAll(questions)
		return nil
	})
}
