package metrics

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestIntervalsOfFiveStudentsCoverTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	class := func(students int) (answers []Answer) {
		for student := range int32(students) {
			ability := random.NormFloat64()
			for range 20 {
				easiness := random.NormFloat64()
				correct := random.Float64() < 1/(1+math.Exp(-easiness-ability))
				answers = append(answers, Answer{student, float32(1 / (1 + math.Exp(-easiness))), correct})
			}
		}
		return answers
	}
	truth := ScoreAnswers(class(5000))
	const trials = 1000
	var ofAUC, ofLoss int
	covers := func(i *Interval, figure float64) bool { return i != nil && i[0] <= figure && figure <= i[1] }
	for range trials {
		margins := jackknife(5, class(5))
		if covers(margins.AUC, *truth.AUC) {
			ofAUC++
		}
		if covers(margins.LogLoss, *truth.LogLoss) {
			ofLoss++
		}
	}
	if min(ofAUC, ofLoss) < 900 || max(ofAUC, ofLoss) > 980 {
		t.Errorf("of %d intervals, %d cover the AUC and %d the log loss", trials, ofAUC, ofLoss)
	}
}
