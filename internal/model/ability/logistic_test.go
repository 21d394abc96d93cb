package ability

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"mastery/internal/base/near"
	"mastery/internal/features"
)

// average integrates f against a normal density on a fine grid.
func average(mean, variance float64, f func(float64) float64) (sum float64) {
	const step = 0.01
	for x := -8.0; x <= 8; x += step {
		sum += step * math.Exp(-x*x/2) / math.Sqrt(2*math.Pi) * f(mean+x*math.Sqrt(variance))
	}
	return sum
}

func TestExpectedLossMatchesIntegration(t *testing.T) {
	for _, mean := range []float64{-6, -1, 0, 0.5, 3} {
		for _, variance := range []float64{0, 0.1, 1, 2} {
			loss, slope, curvature := expectedLoss(mean, variance)
			for name, pair := range map[string][2]float64{
				"loss":      {loss, average(mean, variance, func(z float64) float64 { return math.Log1p(math.Exp(-z)) })},
				"slope":     {slope, average(mean, variance, func(z float64) float64 { return sigmoid(-z) })},
				"curvature": {curvature, average(mean, variance, func(z float64) float64 { return sigmoid(z) * sigmoid(-z) })},
			} {
				if !near.Equal(pair[0], pair[1], 0.002) {
					t.Errorf("the %s at N(%v, %v) is %v, want %v", name, mean, variance, pair[0], pair[1])
				}
			}
		}
	}
}

func TestExpectedLossIsFiniteAtExtremes(t *testing.T) {
	for _, mean := range []float64{-1e6, 0, 1e6} {
		for _, variance := range []float64{-1e-18, 1e12} {
			loss, slope, curvature := expectedLoss(mean, variance)
			if sum := loss + slope + curvature; math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("N(%v, %v) gives %v, %v, %v", mean, variance, loss, slope, curvature)
			}
		}
	}
}

// The second ability is not asked about, and must move through its covariance with the first.
func TestUpdateMatchesTheExactPosterior(t *testing.T) {
	const easiness, loading, variance, covariance = 0.4, 1.2, 1.5, 0.6
	p := newPredictor(&model{dim: 2, covariance: []float64{variance, covariance, covariance, 1}})
	for _, sign := range []float64{1, -1} {
		moment := func(power float64) float64 {
			return average(0, variance, func(x float64) float64 { return math.Pow(x, power) * sigmoid(sign*(easiness+loading*x)) })
		}
		mean := moment(1) / moment(0)
		left, regression := moment(2)/moment(0)-mean*mean, covariance/variance
		want := []float64{mean, regression * mean, left, regression * left, 1 - regression*regression*(variance-left)}

		state := p.Start(nil, -1)
		p.update(state, task{axes: []features.ID{0}, weights: []float64{easiness, loading}}, sign > 0, make([]float64, 2))
		if !floats.EqualApprox(state, want, 0.04) {
			t.Errorf("the state is %.3f, want %.3f", state, want)
		}
	}
}
