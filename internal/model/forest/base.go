package forest

import (
	"math"
	"slices"

	"mastery/internal/base/checkpoint"
	"mastery/internal/base/fisher"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

// basePrefix starts the names of a base's tensors.
const basePrefix = "base."

// correctionSpread is that of the prior on a column's weight in the base.
const correctionSpread = 0.06

// unread are the columns that tell of an item's easiness apart from the filter's logit. A training student meets an
// easiness that lacks their own answer, and so is lower where they were right: a weight on it could invert the items.
var unread = []string{
	"skill_easiness", "item_easiness", "skills", features.FilterSpread, "overall_harder", "skill_harder", "item_harder",
}

// FitBase returns a forest without trees and with a Share of 1: a regression that starts from the logit of the
// encoder's Filter, and corrects it by the other columns as far as the rows outweigh a narrow prior.
func FitBase(e *features.Encoder, training *timeline.View, c Config) *Forest {
	f := &Forest{Numbers: e.Numbers(), Share: 1, Depth: 1}
	priors := slices.Repeat([]fisher.Parameter{fisher.Free(0, correctionSpread)}, f.Width)
	for column, name := range f.Names {
		switch {
		case name == features.FilterLogit:
			priors[column] = fisher.Parameter{Centre: 1, Spread: 0.2, Least: 0.5, Most: math.Inf(1)}
		case slices.Contains(unread, name):
			priors[column] = fisher.Parameter{Spread: 1} // its bounds hold it at 0
		case name == features.FilterHigh || name == features.FilterLow:
			priors[column] = fisher.Parameter{Spread: 0.3, Least: -0.45, Most: 0.45} // so a higher logit stays higher
		}
	}
	f.Linear = newSample(e, &f.Numbers, training, mostRows, c).fitLinear(priors, c.Threads)
	return f
}

// StoreAsBase adds a result of FitBase to a model's weights.
func (f *Forest) StoreAsBase(weights checkpoint.Tensors) {
	checkpoint.Put(weights, basePrefix+"share", []float32{f.Share})
	checkpoint.Put(weights, basePrefix+"linear", f.Linear)
}

// LoadBase returns nil if the weights have no base.
func LoadBase(e *features.Encoder, weights checkpoint.Tensors) (*Forest, error) {
	if _, present := weights[basePrefix+"share"]; !present {
		return nil, nil
	}
	share, err := checkpoint.View[float32](weights, basePrefix+"share", 1)
	if err != nil {
		return nil, err
	}
	f := &Forest{Numbers: e.Numbers(), Share: share[0], Depth: 1}
	f.spread = max(slices.Index(f.Names, features.FilterSpread), 0)
	f.Linear, err = checkpoint.View[float32](weights, basePrefix+"linear", f.Width+1)
	return f, err
}
