package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"mastery/data/schema"
	"mastery/internal/features/timeline"
)

// handful is the most students whose scores get Margins.
const handful = 50

// Margins are the 95% intervals of Scores, for other students like those scored. One is nil where it is undefined.
type Margins struct {
	Students int       `json:"students"`
	AUC      *Interval `json:"auc"`
	Accuracy *Interval `json:"acc"`
	LogLoss  *Interval `json:"nll"`
	RMSE     *Interval `json:"rmse"`
}

// MarginsOf returns the margins of the scores that Of gives, or nil unless they rest on 2 to 50 students. It leaves out
// each student in turn and uses Student's t, since a bootstrap of so few gives intervals that are too narrow.
func MarginsOf(view *timeline.View, p []float32) *Margins {
	var answers []Answer
	log, students, last := view.Log(), 0, int32(-1)
	for row := range view.Scored() {
		if user := log.User.Codes[row]; user != last {
			students, last = students+1, user
		}
		if students > handful {
			return nil
		}
		answers = append(answers, Answer{int32(students - 1), p[row], log.Outcome[row] == schema.Correct})
	}
	if students < 2 {
		return nil
	}
	return jackknife(students, answers)
}

func jackknife(students int, answers []Answer) *Margins {
	set := newWeighable(students, answers)
	// Each figure is taken without each student, and last with them all.
	var auc, accuracy, loss, rmse []float64
	for without := range students + 1 {
		copies := slices.Repeat([]int32{1}, students+1)
		copies[without] = 0
		total := set.total(copies[:students])
		auc, accuracy = append(auc, set.auc(copies)), append(accuracy, total.hits/total.answers)
		loss, rmse = append(loss, total.loss/total.answers), append(rmse, math.Sqrt(total.squares/total.answers))
	}
	n := float64(students)
	quantile := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
	interval := func(figures []float64, most float64) *Interval {
		reach := quantile * stat.StdDev(figures[:students], nil) * (n - 1) / math.Sqrt(n)
		if !(reach > 0) { // students who all score alike say nothing of the spread
			return nil
		}
		return &Interval{max(figures[students]-reach, 0), min(figures[students]+reach, most)}
	}
	return &Margins{students, interval(auc, 1), interval(accuracy, 1), interval(loss, math.Inf(1)), interval(rmse, 1)}
}
