package fisher

import (
	"math"
	"testing"

	"mastery/internal/base/near"
)

// Each of three groups has its own logit, whose best value is that of its success rate, or else its bound.
func TestAFitFindsTheRatesWithinItsBounds(t *testing.T) {
	for _, thinning := range []int{1, 7} {
		fit := New([]Parameter{Free(0, 1e3), Free(5, 1e3), {Centre: 0, Spread: 1e3, Least: -1, Most: 1}}, func(w []float64, sums *Sums) {
			for i := range 300 {
				slopes := make([]float64, 3)
				slopes[i/100] = 1
				sums.Add(1/(1+math.Exp(-w[i/100])), i%100 < []int{80, 25, 95}[i/100], 1, slopes)
			}
		})
		fit.Thinning = thinning
		for i, want := range []float64{math.Log(4), -math.Log(3), 1} {
			if got := fit.Run(50)[i]; !near.Equal(got, want, 0.01) {
				t.Errorf("with thinning %d, parameter %d is %v, want %v", thinning, i, got, want)
			}
		}
	}
}
