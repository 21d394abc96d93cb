package metrics

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/base/peertest"
	"mastery/internal/features/timeline"
)

func checkNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !near.Equal(got, want, tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// drawAnswers makes calibrated answers whose probabilities are multiples of 1/levels, so that many tie.
func drawAnswers(generator *rand.Rand, students, n, levels int) []Answer {
	answers := make([]Answer, n)
	for i := range answers {
		p := float32(1+generator.IntN(levels-1)) / float32(levels)
		answers[i] = Answer{int32(generator.IntN(students)), p, generator.Float32() < p}
	}
	return answers
}

func aucByPairs(answers []Answer) float64 {
	var won, pairs float64
	for _, a := range answers {
		for _, b := range answers {
			if !a.Correct || b.Correct {
				continue
			}
			if pairs++; a.P > b.P {
				won++
			} else if a.P == b.P {
				won += 0.5
			}
		}
	}
	return won / pairs
}

func TestScoresByHand(t *testing.T) {
	answers := []Answer{{0, 0.25, false}, {0, 0.5, false}, {0, 0.5, true}, {0, 0.75, true}, {0, 0.125, true}}
	s := ScoreAnswers(answers)
	checkNear(t, "AUC", *s.AUC, (1.5+2+0)/6, 1e-15)
	checkNear(t, "accuracy, with 0.5 predicting correct", *s.Accuracy, 3.0/5, 1e-15)
	checkNear(t, "log loss", *s.LogLoss, -math.Log(0.75*0.5*0.5*0.75*0.125)/5, 1e-15)
	checkNear(t, "RMSE", *ScoreAnswers(answers).RMSE, math.Sqrt((2*0.25*0.25+2*0.5*0.5+0.875*0.875)/5), 1e-15)
	checkNear(t, "calibration error", Calibrate(answers).MeanGap(), (0.25+0+0.25+0.875)/5, 1e-15)
}

func TestAUCCountsPairsAndHalvesTies(t *testing.T) {
	generator := rand.New(rand.NewPCG(1, 1))
	for _, levels := range []int{2, 3, 8, 1 << 20} {
		answers := drawAnswers(generator, 1, 200, levels)
		want := aucByPairs(answers)
		checkNear(t, "AUC", *ScoreAnswers(answers).AUC, want, 1e-12)

		x, y := ROC(answers, 0)
		area := 0.0
		for i := 1; i < len(x); i++ {
			area += (x[i] - x[i-1]) * (y[i] + y[i-1]) / 2
		}
		checkNear(t, "the area under ROC", area, want, 1e-12)
		if x, y = ROC(answers, 0.1); len(x) > 22 || x[len(x)-1] != 1 || y[len(y)-1] != 1 {
			t.Errorf("the thinned curve is %v, %v", x, y)
		}
	}
}

func TestUndefinedScoresSayWhy(t *testing.T) {
	some := []float32{0.2, 0.9}
	for reason, s := range map[string]Scores{"all are correct": Score(nil, some), "all are wrong": Score(some, nil), "no outcomes": Score(nil, nil)} {
		if s.AUC != nil || !strings.Contains(s.Undefined, reason) || (s.LogLoss != nil) != (s.Rows > 0) {
			t.Errorf("%s: %+v", reason, s)
		}
		if text, err := json.Marshal(s); err != nil || !strings.Contains(string(text), `"auc":null`) {
			t.Errorf("%s: JSON is %s, %v", reason, text, err)
		}
	}
}

func TestCertaintyIsScored(t *testing.T) {
	answers := []Answer{{0, 0, true}, {0, 1, false}}
	checkNear(t, "log loss", *ScoreAnswers(answers).LogLoss, 24*math.Ln2, 1e-12)
	checkNear(t, "calibration error", Calibrate(answers).MeanGap(), 1, 0)
}

func TestOfSkipsQuestionsHistoryAndBurnIn(t *testing.T) {
	log := &data.Log{Outcome: []data.Outcome{data.Correct, data.Wrong, data.Unanswered, data.Correct, data.Wrong}}
	for _, user := range []string{"a", "a", "a", "b", "b"} {
		log.User.Append(user)
	}
	view := timeline.Whole(log, 1)
	view.BurnIn = 1
	s := Of(view, []float32{0.1, 0.25, 0.1, 0.1, 0.5})
	checkNear(t, "rows", float64(s.Rows), 2, 0)
	checkNear(t, "log loss", *s.LogLoss, -math.Log(0.75*0.5)/2, 1e-15)
}

const scikitLearn = `
import json, sys
import numpy as np
from scipy.stats import binomtest
from sklearn import calibration, metrics
rows = json.load(open(sys.argv[1]))
y, p = np.array([r["Correct"] for r in rows]), np.float32([r["P"] for r in rows]).astype(float)
observed, predicted = calibration.calibration_curve(y, p, n_bins=10)
sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], p))
print(json.dumps([
    metrics.roc_auc_score(y, p), metrics.accuracy_score(y, p >= 0.5), metrics.log_loss(y, p),
    metrics.brier_score_loss(y, p) ** 0.5, np.average(abs(observed - predicted), weights=sizes),
    *binomtest(3, 17).proportion_ci(method="wilson")]))
`

func TestAgainstScikitLearn(t *testing.T) {
	answers := drawAnswers(rand.New(rand.NewPCG(2, 2)), 1, 3000, 64)
	path := filepath.Join(t.TempDir(), "answers.json")
	text, _ := json.Marshal(answers)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	var want []float64
	if err := json.Unmarshal(peertest.Python(t, scikitLearn, path), &want); err != nil {
		t.Fatal(err)
	}
	s, wilson := ScoreAnswers(answers), Tally{Answers: 17, Correct: 3}.Wilson()
	got := []float64{*s.AUC, *s.Accuracy, *s.LogLoss, *s.RMSE, Calibrate(answers).MeanGap(), wilson[0], wilson[1]}
	for i, name := range []string{"AUC", "accuracy", "log loss", "RMSE", "calibration error", "Wilson's low end", "Wilson's high end"} {
		checkNear(t, name, got[i], want[i], 1e-10)
	}
}

func TestWeightsActAsCopies(t *testing.T) {
	answers, copies := drawAnswers(rand.New(rand.NewPCG(3, 3)), 6, 120, 8), []int32{0, 3, 1, 0, 2, 1}
	var copied []Answer
	for _, a := range answers {
		copied = append(copied, slices.Repeat([]Answer{a}, int(copies[a.Student]))...)
	}
	w := newWeighable(6, answers)
	checkNear(t, "AUC", w.auc(copies), aucByPairs(copied), 1e-12)
	got, want := w.total(copies), ScoreAnswers(copied)
	checkNear(t, "log loss", got.loss/got.answers, *want.LogLoss, 1e-12)
	checkNear(t, "accuracy", got.hits/got.answers, *want.Accuracy, 1e-12)
	checkNear(t, "RMSE", math.Sqrt(got.squares/got.answers), *want.RMSE, 1e-12)
}

// Each student has a level that the predictions miss, so an interval that resampled answers would be far too narrow.
func TestIntervalCoversTheTrueAUC(t *testing.T) {
	generator := rand.New(rand.NewPCG(4, 4))
	draw := func(students int) (answers []Answer) {
		for student := range students {
			known, hidden := generator.NormFloat64(), generator.NormFloat64()
			for range 10 {
				logit := known + 0.3*generator.NormFloat64()
				answers = append(answers, Answer{int32(student), float32(1 / (1 + math.Exp(-logit))), generator.Float64() < 1/(1+math.Exp(-logit-2*hidden))})
			}
		}
		return answers
	}
	const trials, students = 150, 50
	truth, covered := *ScoreAnswers(draw(30_000)).AUC, 0.0
	for range trials {
		if interval := Bootstrap(students, draw(students))[0].AUC.Interval(); interval[0] <= truth && truth <= interval[1] {
			covered++
		}
	}
	checkNear(t, "coverage", covered/trials, 0.94, 0.05)
}

func TestResamplesArePairedAndRepeatable(t *testing.T) {
	answers := drawAnswers(rand.New(rand.NewPCG(5, 5)), 30, 600, 64)
	halved := slices.Clone(answers)
	for i := range halved {
		halved[i].P /= 2
	}
	draws := Bootstrap(30, answers, halved)
	if difference := draws[1].AUC.Minus(draws[0].AUC).Interval(); *difference != (Interval{}) {
		t.Errorf("predictions in the same order differ in AUC by %v", difference)
	}
	if difference := draws[1].LogLoss.Minus(draws[0].LogLoss).Interval(); difference[0] <= 0 {
		t.Errorf("halved probabilities differ in log loss by %v", difference)
	}
	if !slices.Equal(Bootstrap(30, answers)[0].AUC, draws[0].AUC) {
		t.Error("a second call gave other resamples")
	}
}

func TestNoIntervalWithoutEvidence(t *testing.T) {
	few := drawAnswers(rand.New(rand.NewPCG(6, 6)), FewestStudents-1, 100, 8)
	var oneClass []Answer
	for student := range int32(20) {
		oneClass = append(oneClass, Answer{student, 0.5, true})
	}
	for i, draws := range Bootstrap(20, few, oneClass, append(oneClass, Answer{0, 0.1, false}), nil) {
		if interval := draws.AUC.Interval(); interval != nil {
			t.Errorf("set %d has the interval %v", i, interval)
		}
	}
}
