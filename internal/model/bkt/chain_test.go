package bkt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"mastery/internal/base/near"
)

// enumerate is the E step done by listing every path of hidden states.
func enumerate(p parameters, answers []bool) (c counts, loss float64) {
	likelihood := 0.0
	for path := range 1 << len(answers) {
		var met counts
		weight := 1.0
		draw := func(probability int, happened bool) {
			if met.trials[probability]++; happened {
				met.events[probability]++
				weight *= p[probability]
			} else {
				weight *= 1 - p[probability]
			}
		}
		for t, correct := range answers {
			switch known := path>>t&1 == 1; {
			case t == 0:
				draw(initial, known)
			case path>>(t-1)&1 == 1:
				draw(forgetting, !known)
			default:
				draw(learning, known)
			}
			if path>>t&1 == 1 {
				draw(slip, !correct)
			} else {
				draw(guess, correct)
			}
		}
		likelihood += weight
		floats.AddScaled(c.events[:], weight, met.events[:])
		floats.AddScaled(c.trials[:], weight, met.trials[:])
	}
	floats.Scale(1/likelihood, c.events[:])
	floats.Scale(1/likelihood, c.trials[:])
	return c, -math.Log(likelihood)
}

func TestExpectedCountsMatchEnumeration(t *testing.T) {
	generator := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		var p parameters
		for i := range p {
			p[i] = 0.01 + 0.48*generator.Float64()
		}
		p[forgetting] *= float64(trial % 2)
		answers := make([]bool, 1+generator.IntN(8))
		for i := range answers {
			answers[i] = generator.IntN(2) == 0
		}
		var got counts
		loss := p.expect(answers, &got, make([]float64, len(answers)))
		want, wantLoss := enumerate(p, answers)
		if !near.Equal(loss, wantLoss, 1e-9) || !floats.EqualApprox(got.events[:], want.events[:], 1e-9) ||
			!floats.EqualApprox(got.trials[:], want.trials[:], 1e-9) {
			t.Fatalf("%v on %v gives %v and %v, want %v and %v", p, answers, got, loss, want, wantLoss)
		}
	}
}

func TestFailuresCountAfterAVeryLongRunOfSuccesses(t *testing.T) {
	p := parameters{initial: 0.5, learning: 0.2, guess: 0.2, slip: 0.1}
	answers := slices.Concat(slices.Repeat([]bool{true}, 5000), make([]bool, 5000))
	room := make([]float64, len(answers))
	var c counts
	if loss := p.expect(answers, &c, room); math.IsNaN(loss+floats.Sum(c.events[:])) || math.IsInf(loss, 0) {
		t.Errorf("the loss is %v and the counts %v", loss, c)
	}
	if last := room[len(room)-1]; last > 0.1 {
		t.Errorf("after 5000 failures the skill is known with probability %v", last)
	}
}
