package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"mastery/internal/tutor"
)

// choosing is tutor.Query on the wire. One converts to the other, so the compiler keeps their fields alike.
type choosing struct {
	Policy string    `json:"policy,omitempty" doc:"random, information, success, progress (the default), explore, gap, rotting or lookahead"`
	Top    int       `json:"top,omitempty" minimum:"1" maximum:"1000"`
	Items  []string  `json:"items,omitempty" maxItems:"50000" doc:"The candidates; by default, all that the model knows"`
	Unseen bool      `json:"unseen,omitempty"`
	Time   time.Time `json:"time,omitempty" doc:"By default, that of the last answer"`
	Target float64   `json:"target,omitempty" minimum:"0" maximum:"1"`
	Seed   uint64    `json:"seed,omitempty"`

	Skills        []string            `json:"skills,omitempty" maxItems:"10000"`
	Prerequisites map[string][]string `json:"prerequisites,omitempty" maxProperties:"10000"`
	Mastered      float64             `json:"mastered,omitempty" minimum:"0" exclusiveMaximum:"1" doc:"By default 0.7"`
	Cooldown      int                 `json:"cooldown,omitempty" minimum:"0"`
	MaxExposure   float64             `json:"max_exposure,omitempty" minimum:"0" maximum:"1"`
	ClassSize     int                 `json:"class_size,omitempty" minimum:"0"`
	Exposure      map[string]int      `json:"exposure,omitempty" doc:"How many of the class have been given each item"`

	Precision  float64 `json:"precision,omitempty" minimum:"0" maximum:"1"`
	CutScore   float64 `json:"cut_score,omitempty" minimum:"0" maximum:"1"`
	Confidence float64 `json:"confidence,omitempty" minimum:"0.5" maximum:"1"`

	Threshold float64 `json:"-"`
	By        string  `json:"-"`
}

// UnmarshalJSON tells a mastered of 0 from one that is left out.
func (c *choosing) UnmarshalJSON(text []byte) error {
	type fields choosing
	c.Mastered = tutor.DefaultMastered
	err := json.Unmarshal(text, (*fields)(c))
	c.Mastered = cmp.Or(c.Mastered, tutor.AnyMastery)
	return err
}

func (c *choosing) check() error {
	if _, err := tutor.FindPolicy(cmp.Or(c.Policy, tutor.DefaultPolicy)); err != nil {
		return invalid("body.policy", "%v", err)
	}
	if c.MaxExposure != 0 && c.ClassSize == 0 {
		return invalid("body.class_size", "max_exposure is a share of this; give the number of students")
	}
	return cmp.Or(checkIDs("body.items", c.Items), checkMoment("body.time", c.Time))
}

func checkMoment(location string, t time.Time) error {
	if t.IsZero() {
		return nil
	}
	return checkTime(location, &t)
}

type choice struct {
	Item   string  `json:"item"`
	P      float32 `json:"p"`
	Reason string  `json:"reason"`
}

type assessment struct {
	Ability float64 `json:"ability"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Answers int     `json:"answers"`
	Verdict string  `json:"verdict" enum:"undecided,pass,fail,measured"`
	Reason  string  `json:"reason"`
}

type choices struct {
	Choices    []choice    `json:"choices" nullable:"false"`
	Reason     string      `json:"reason,omitempty" doc:"Why there is no choice"`
	Assessment *assessment `json:"assessment,omitempty" doc:"With precision or cut_score"`
}

type nextRequest struct {
	ID   string `path:"id"`
	Body *choosing
}

func (s *Server) next(ctx context.Context, request *nextRequest) (*reply[choices], error) {
	how, chosen := cmp.Or(request.Body, &choosing{}), &reply[choices]{}
	if err := how.check(); err != nil {
		return nil, err
	}
	return chosen, s.visit(ctx, request.ID, func(student *tutor.Student) error {
		advice, err := student.Next(tutor.Query(*how))
		if err != nil {
			return invalid("body", "%v", err)
		}
		chosen.Body = choices{[]choice{}, advice.WhyNone, (*assessment)(advice.Assessment)}
		for _, best := range advice.Choices {
			chosen.Body.Choices = append(chosen.Body.Choices, choice{best.Item, best.P, best.Reason})
		}
		return nil
	})
}

// Moment names a student and a time. It is exported so that requests which embed it have its parameters.
type Moment struct {
	ID   string `path:"id"`
	Time string `query:"time" doc:"RFC 3339, or now. By default, that of the last answer"`
}

func (m *Moment) parse() (t time.Time, err error) {
	switch m.Time {
	case "":
		return t, nil
	case "now":
		return time.Now(), nil
	}
	if t, err = time.Parse(time.RFC3339, m.Time); err != nil {
		return t, invalid("query.time", "write now, or a time such as 2025-03-19T16:43:41Z, with %%2B for a +")
	}
	return t, checkTime("query.time", &t)
}

type masteries struct {
	Mastery map[string]float32 `json:"mastery" doc:"For each skill, the chance of success on a typical item"`
}

func (s *Server) mastery(ctx context.Context, request *Moment) (*reply[masteries], error) {
	moment, err := request.parse()
	if err != nil {
		return nil, err
	}
	measured := &reply[masteries]{}
	return measured, s.visit(ctx, request.ID, func(student *tutor.Student) error {
		measured.Body.Mastery = student.Mastery(moment)
		return nil
	})
}

type scheduleRequest struct {
	Moment
	Threshold float64 `query:"threshold" exclusiveMinimum:"0" exclusiveMaximum:"1" doc:"The recall at which a review is due: by default 0.6, and 0.9 for a card"`
	By        string  `query:"by" enum:"skill,item" doc:"By default, item for a model of flashcards"`
}

type review struct {
	Skill  string     `json:"skill" doc:"A skill that has been practised, or a card"`
	Recall float32    `json:"recall"`
	Due    *time.Time `json:"due" doc:"Null for a skill that is not due within a year"`
	Days   *float64   `json:"days" doc:"Until it is due"`
	Item   string     `json:"item,omitempty" doc:"The item to give, if it is due"`
}

type schedule struct {
	Reviews []review `json:"reviews" nullable:"false"`
}

func (s *Server) schedule(ctx context.Context, request *scheduleRequest) (*reply[schedule], error) {
	moment, err := request.parse()
	if err != nil {
		return nil, err
	}
	if math.IsNaN(request.Threshold) {
		return nil, invalid("query.threshold", "give a probability such as 0.7")
	}
	planned := &reply[schedule]{schedule{[]review{}}}
	return planned, s.visit(ctx, request.ID, func(student *tutor.Student) error {
		reviews, err := student.Schedule(tutor.Query{Time: moment, Threshold: request.Threshold, By: request.By})
		if _, ok := errors.AsType[tutor.NoTimeError](err); ok {
			return huma.Error409Conflict(err.Error())
		} else if err != nil {
			return invalid("query.by", "%v", err)
		}
		for _, r := range reviews {
			row := review{Skill: r.Skill, Recall: r.Recall, Item: r.Item}
			if !r.Due.IsZero() {
				row.Due, row.Days = &r.Due, new(r.Days())
			}
			planned.Body.Reviews = append(planned.Body.Reviews, row)
		}
		return nil
	})
}
