package arithmetic

import (
	"math"
	"testing"

	"mastery/internal/base/near"
	"mastery/internal/base/random"
)

func TestDropKeepsItsShareIndependently(t *testing.T) {
	const rows, columns = 2000, 100
	for _, rate := range []float32{0, 0.1, 0.5, 0.9} {
		drop, otherLayer := Drop{Rate: rate, Salt: random.Key(1, 1)}, Drop{Rate: rate, Salt: random.Key(1, 2)}
		counts := map[string]float64{}
		for row := range uint32(rows) {
			for column := range columns {
				key := random.Mix(row)
				for name, also := range map[string]bool{
					"alone":           true,
					"the next column": drop.Keeps(key, column+1),
					"the next row":    drop.Keeps(random.Mix(row+1), column),
					"another layer":   otherLayer.Keeps(key, column),
				} {
					if also && drop.Keeps(key, column) {
						counts[name]++
					}
				}
			}
		}
		for name, count := range counts {
			want := float64(1 - rate)
			if name != "alone" {
				want *= want
			}
			if got := count / (rows * columns); !near.Equal(got, want, 0.005) {
				t.Errorf("rate %v keeps %.4f with %s, want %.4f", rate, got, name, want)
			}
		}
		if mean := counts["alone"] * float64(drop.Scale()) / (rows * columns); !near.Equal(mean, 1, 0.03) {
			t.Errorf("rate %v scales the mean by %.3f", rate, mean)
		}
	}
}

// With corrected moments, a constant gradient moves a weight by the learning rate at every step.
func TestAdamRateCorrectsTheMoments(t *testing.T) {
	const gradient, learningRate = 3.0, 0.01
	var mean, square float64
	for step := int64(1); step <= 5000; step++ {
		mean = Beta1*mean + (1-Beta1)*gradient
		square = Beta2*square + (1-Beta2)*gradient*gradient
		if move := float64(AdamRate(learningRate, step)) * mean / math.Sqrt(square); !near.Equal(move, learningRate, 1e-8) {
			t.Fatalf("step %d moves by %v", step, move)
		}
	}
}
