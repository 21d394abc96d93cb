package gibbs

import (
	"math"
	"math/rand/v2"
	"sync"
)

// A stored run resumes as it would have gone on only while these take the same numbers from a generator.

// drawNormal draws from the normal distribution with that precision and the mean weighted/precision.
func drawNormal(weighted, precision float64, generator *rand.Rand) float64 {
	variance := 1 / precision
	return weighted*variance + math.Sqrt(variance)*generator.NormFloat64()
}

// drawAbove draws a standard normal value that is above a bound. Far out it proposes from an
// exponential distribution (Robert 1995).
func drawAbove(bound float64, generator *rand.Rand) float64 {
	for bound < 0 {
		if z := generator.NormFloat64(); z > bound {
			return z
		}
	}
	rate := (bound + math.Sqrt(bound*bound+4)) / 2
	for {
		// The test is written so that a bound of NaN ends the loop, and spreads.
		if z := bound + generator.ExpFloat64()/rate; !((z-rate)*(z-rate) > 2*generator.ExpFloat64()) {
			return z
		}
	}
}

const tableSteps, tableFrom, tableTo = 4096, -4, 8

// probitTable is interpolated within 5e-5 of the value, which serves for a sweep's training loss.
type probitTable [tableSteps + 2]float32

var probits = sync.OnceValue(func() *probitTable {
	t := &probitTable{}
	for i := range t {
		t[i] = float32(probit(tableFrom + float32(i)*(tableTo-tableFrom)/tableSteps))
	}
	return t
})

func (t *probitTable) at(y float32) float64 {
	if !(y > tableFrom && y < tableTo) {
		return probit(y)
	}
	place := (y - tableFrom) * (float32(tableSteps) / (tableTo - tableFrom))
	step := int(place)
	return float64(t[step] + (place-float32(step))*(t[step+1]-t[step]))
}
