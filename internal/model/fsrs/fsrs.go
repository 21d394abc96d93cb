// Package fsrs makes a model of the table from FSRS-6. All students share its parameters, and each item is a card.
package fsrs

import (
	"errors"
	"fmt"

	"mastery/internal/base/checkpoint"
	"mastery/internal/base/fisher"
	"mastery/internal/features"
	"mastery/internal/features/memory"
	"mastery/internal/model/learn"
)

// The tensors of a model, and that which its learner adds.
const parametersTensor, ratesTensor, dampingTensor = "parameters", "rates", "damping"

// mostRows bounds the sample that is fitted. More would not move 21 parameters.
const mostRows = 2_000_000

// learner takes one step of Fisher scoring an epoch.
type learner struct {
	histories *memory.Histories
	fit       *fisher.Fit
	rows      int
}

// Footprint allows for each review of the sample, with its weight.
func Footprint(_ *learn.Problem, rows learn.Volume) (learn.Footprint, error) {
	return learn.Footprint{Working: 80 * min(rows.Rows, mostRows)}, nil
}

// Learn returns the model's learner.
func Learn(p *learn.Problem) (learn.Learner, error) {
	log := p.Training.Log()
	if log.Time == nil {
		return nil, fmt.Errorf("fsrs needs the time of each review, and %s has none; name their column with --time-column, or choose another model", log.Source)
	}
	histories := p.Features.Bind(log).Histories(p.Training.Sample(mostRows)...)
	if histories.Spaced() == 0 {
		return nil, fmt.Errorf("fsrs learns from items that a student meets again on a later day, and the training rows of %s have none; "+
			"check --time-unit and --item-column, or choose another model", log.Source)
	}
	return &learner{histories, histories.NewFit(max(p.Threads, 1)), p.Training.Len()}, nil
}

func (l *learner) Advance() (learn.Progress, error) {
	loss, converged := l.fit.Step()
	return learn.Progress{Rows: l.rows, Loss: loss * float64(l.rows), EpochEnded: true, Converged: converged}, nil
}

func (l *learner) Weights() (checkpoint.Tensors, error) {
	tensors, m := checkpoint.Tensors{}, l.histories.Model(l.fit.W)
	checkpoint.Put(tensors, parametersTensor, m.Parameters[:])
	checkpoint.Put(tensors, ratesTensor, m.Rates[:])
	return tensors, nil
}

func (l *learner) Save() (checkpoint.Tensors, error) {
	tensors := checkpoint.Tensors{}
	checkpoint.Put(tensors, parametersTensor, l.fit.W)
	checkpoint.Put(tensors, dampingTensor, []float64{l.fit.Damping})
	return tensors, nil
}

func (l *learner) Restore(tensors checkpoint.Tensors) error {
	damping := make([]float64, 1)
	err := errors.Join(checkpoint.Fill(tensors, parametersTensor, l.fit.W), checkpoint.Fill(tensors, dampingTensor, damping))
	l.fit.Damping = damping[0]
	return err
}

func (l *learner) Close() error { return nil }

type predictor struct {
	model   memory.Model
	encoder *features.Encoder
}

// Load is the model's learn.Loader.
func Load(_ learn.Settings, e *features.Encoder, weights checkpoint.Tensors) (learn.Predictor, error) {
	p := &predictor{encoder: e}
	return p, errors.Join(checkpoint.Fill(weights, parametersTensor, p.model.Parameters[:]), checkpoint.Fill(weights, ratesTensor, p.model.Rates[:]))
}

// Memory implements learn.Remembering.
func (p *predictor) Memory() *memory.Model { return &p.model }

func (p *predictor) Start(state []float64, _ features.ID) []float64 { return state }

func (p *predictor) Predict(s *learn.Student, questions []features.Question, chances []float32) {
	for i, q := range questions {
		now := p.encoder.Days.Local(p.encoder.Now(&s.Student, q.Time))
		chances[i] = learn.Bounded(p.model.Chance(p.encoder.LocalCard(s.Items.Of(q.Item)), now))
	}
}

func (p *predictor) Observe(s *learn.Student, answers []features.Answer) {
	p.encoder.Review(&s.Student, &p.model.Parameters, answers)
}

func (p *predictor) Tables() []learn.Table { return nil }
