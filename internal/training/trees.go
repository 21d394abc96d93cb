package training

import (
	"context"
	"maps"
	"math"

	"mastery/data/schema"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/forest"
	"mastery/internal/model/metrics"
)

// Blend says what the validation rows chose for the trees.
type Blend struct {
	Trees int `json:"trees"`
	// Share is the trees' part in each probability.
	Share float32 `json:"share"`
	// Valid scores the blend of the first fit's trees and network.
	Valid metrics.Scores `json:"valid"`
}

// evenShareLoss is the summed log loss that a share of 0 or 1 must save. Few validation rows thus leave it near a half.
const evenShareLoss = 2

// chooseTrees grows trees on the training rows, and takes their number and their share from the validation rows.
func (r *run) chooseTrees(ctx context.Context) error {
	if r.model != nil || r.Refitting || r.Settings.Trees == 0 || !r.validates() {
		return nil
	}
	f := r.last
	m, err := r.chosenModel(f)
	if err != nil {
		return err
	}
	trees, err := r.grow(ctx, f, f.problem.Validation, r.Settings.Trees)
	if trees == nil {
		return err
	}
	ofNetwork, ofTrees := r.probabilities, make([]float32, r.Log.Len())
	if err := m.PredictOn(r.scoringDevice(), f.room.threads, ofNetwork, f.problem.Validation); err != nil {
		return err
	}
	m.PredictWith(trees, f.problem.Validation, f.room.threads, ofTrees)
	share := bestShare(f.problem.Validation, ofNetwork, ofTrees)
	for row := range f.problem.Validation.Asked() {
		ofNetwork[row] += share * (ofTrees[row] - ofNetwork[row])
	}
	r.Blend = &Blend{trees.Trees(), share, metrics.Of(f.problem.Validation, ofNetwork)}
	r.say("validation gives the trees a share of %.0f%% in each prediction, and keeps %d of them", 100*share, r.Blend.Trees)
	return nil
}

func bestShare(validation *timeline.View, ofNetwork, ofTrees []float32) (best float32) {
	least := math.Inf(1)
	for tenths := range 11 {
		share := float32(tenths) / 10
		loss := evenShareLoss * math.Pow(2*float64(share)-1, 2)
		for row := range validation.Scored() {
			loss += metrics.LogLoss(ofNetwork[row]+share*(ofTrees[row]-ofNetwork[row]), validation.Log().Outcome[row] == schema.Correct)
		}
		if loss < least {
			best, least = share, loss
		}
	}
	return best
}

// growTrees grows that many trees on the rows of the final fit, and adds them to the model. It is too short to need a state.
func (r *run) growTrees(ctx context.Context) error {
	if r.model != nil || r.Blend == nil || r.Blend.Share == 0 {
		return nil
	}
	trees, err := r.grow(ctx, r.last, nil, r.Blend.Trees)
	if trees == nil {
		return err
	}
	trees.Share, r.chosen = r.Blend.Share, maps.Clone(r.chosen)
	trees.Store(r.chosen)
	return r.saveModel(r.last)
}

func (r *run) grow(ctx context.Context, f *fit, validation *timeline.View, count int) (*forest.Forest, error) {
	config := forest.Config{Trees: count, Seed: r.Settings.Seed, Threads: r.Threads}
	trees, err := UnlessStopped(ctx, func() (*forest.Forest, error) {
		return forest.Grow(f.problem.Features, f.problem.Training, validation, config), nil
	})
	if err != nil {
		return nil, r.stopped(ctx)
	}
	return trees, nil
}

// chosenModel is a fit's model as it is stored and served.
func (r *run) chosenModel(f *fit) (*model.Model, error) {
	if r.model != nil {
		return r.model, nil
	}
	return model.New(r.description(f), f.problem.Features.Served(), r.chosen)
}
