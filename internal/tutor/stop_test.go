package tutor

import (
	"fmt"
	"math"
	"testing"

	"mastery/internal/base/random"
)

// sit gives students of one ability a test of equally hard items. It returns the share of each verdict, and the mean length.
func sit(x *Examiner, stop Stop, ability float64, students, longest int) (shares map[string]float64, length float64) {
	m := x.chooser.model
	shares, draws := map[string]float64{}, random.Stream(1, "test", 0)
	// The items are alike, so a verdict follows from the numbers of answers and of wins.
	verdicts := map[[2]int]string{{0, 0}: Undecided}
	for range students {
		s, answers, wins := New(m).NewStudent(""), 0, 0
		for verdicts[[2]int{answers, wins}] == Undecided && answers < longest {
			correct := draws.Float64() < ability
			s.ByItem[m.Encoder.Items.ID(fmt.Sprint(answers))] = Record{}.with(correct)
			answers++
			if correct {
				wins++
			}
			if counts := [2]int{answers, wins}; verdicts[counts] == "" {
				verdicts[counts] = x.Assess(s, Request{Time: math.NaN(), Stop: stop}).Verdict
			}
		}
		shares[verdicts[[2]int{answers, wins}]] += 1 / float64(students)
		length += float64(answers) / float64(students)
	}
	return shares, length
}

func TestVerdictsAreWrongNoMoreOftenThanTheConfidenceSays(t *testing.T) {
	const cut, students, longest = 0.7, 2000, 200
	x, err := newLesson(t, rasch(0.5, 1.5)).Examiner()
	if err != nil {
		t.Fatal(err)
	}
	for _, confidence := range []float64{0.8, 0.95} {
		for _, ability := range []float64{0.4, 0.55, 0.65, 0.699, 0.701, 0.75, 0.85, 0.95} {
			shares, length := sit(x, Stop{CutScore: cut, Confidence: confidence}, ability, students, longest)
			right, wrong := shares[Pass], shares[Fail]
			if ability < cut {
				right, wrong = wrong, right
			}
			t.Logf("confidence %v, ability %v: %.1f%% right, %.1f%% wrong, %.0f questions", confidence, ability, 100*right, 100*wrong, length)
			if wrong > 1-confidence {
				t.Errorf("at a confidence of %v, %.3f of those with the ability %v get the wrong verdict", confidence, wrong, ability)
			}
			// By Wald's bound, even a test that is told the ability needs about this many answers.
			divergence := ability*math.Log(ability/cut) + (1-ability)*math.Log((1-ability)/(1-cut))
			if least := -math.Log(1-confidence) / divergence; length > 2*least {
				t.Errorf("the ability %v takes %.0f answers, and the least is %.0f", ability, length, least)
			}
		}
	}
}

func TestATestWithACutScoreAsksNoItemTwice(t *testing.T) {
	l := newLesson(t, rasch(0, 1))
	l.answer("a", "0")
	advice, err := l.Advise(l.student, Request{Policy: policies[0], Top: 5, Stop: Stop{CutScore: 0.5}})
	if err != nil || len(advice.Choices) != 4 {
		t.Errorf("the advice is %+v, and the error %v", advice, err)
	}
}
