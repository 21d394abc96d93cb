package model

import (
	"mastery/data/schema"
	"mastery/internal/base/checkpoint"
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// PriorName is the model of a course that has no answers. It is never fitted, and so is not among Kinds.
const PriorName = "prior"

// Prior returns the model that predicts by an encoder's tracker alone.
func Prior(encoder *features.Encoder, reading schema.Options) (*Model, error) {
	description := Description{Settings: learn.Settings{Model: PriorName}, Reading: reading, Untrained: true}
	return New(description, encoder, checkpoint.Tensors{})
}

func priorKind() Kind {
	load := func(_ learn.Settings, e *features.Encoder, _ checkpoint.Tensors) (learn.Predictor, error) {
		return prior{e}, nil
	}
	return Kind{Name: PriorName, Summary: "fixed rules that follow a student, for a course with no answers yet", Load: load}
}

// prior has no weights and no state but the student's tracked levels.
type prior struct{ *features.Encoder }

func (prior) Start(state []float64, _ features.ID) []float64 { return state }

func (m prior) Predict(s *learn.Student, questions []features.Question, p []float32) {
	for i := range questions {
		p[i] = learn.Probability(m.TrackedEasiness(&questions[i]) + m.Lead(&s.Student, &questions[i]))
	}
}

func (m prior) Record(s *learn.Student, answers []features.Answer) { m.Track(&s.Student, answers) }

func (prior) Observe(*learn.Student, []features.Answer) {}

func (prior) Tables() []learn.Table { return nil }
