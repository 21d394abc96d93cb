// Package compare says which of several models predicts the same answers best, and whether that is beyond noise.
package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"mastery/data/schema"
	"mastery/internal/model/metrics"
)

// Level is the chance that all the intervals of one figure hold together.
const Level = 0.95

// Result is what mastery compare prints.
type Result struct {
	// Best names the model with the highest AUC, or the first of them. It is empty where AUC is undefined.
	Best string `json:"best"`
	// Models are in the order given. Pairs are in the order 1-2, 1-3, ..., 2-3, ...
	Models   []Model `json:"models"`
	Pairs    []Pair  `json:"pairs"`
	Answers  int     `json:"scored"`
	Students int     `json:"students"`
	Level    float64 `json:"level"`
	// Standings has one for each of auc, acc, nll and rmse that is defined.
	Standings map[string]Standing `json:"-"`
}

// Model has one model's own figures.
type Model struct {
	Name string `json:"name"`
	// AUC is nil where all outcomes are alike.
	AUC      *float64 `json:"auc"`
	Accuracy float64  `json:"acc"`
	LogLoss  float64  `json:"nll"`
	RMSE     float64  `json:"rmse"`
	// IsBest marks the one that Result.Best names, and TiedWithBest the others that are not told apart from it.
	IsBest       bool `json:"best"`
	TiedWithBest bool `json:"tied_with_best"`
	// Guards says what a run's guards did, or that none was let act.
	Guards []string `json:"guards,omitempty"`
}

// Pair has A's figures less B's. An interval is nil with too few students, and is corrected for the number of pairs.
type Pair struct {
	A             string            `json:"a"`
	B             string            `json:"b"`
	AUCDifference *float64          `json:"auc_difference"`
	Interval      *metrics.Interval `json:"interval"`
	// Significant is set where Interval leaves out 0.
	Significant       bool              `json:"significant"`
	LogLossDifference float64           `json:"nll_difference"`
	LogLossInterval   *metrics.Interval `json:"nll_interval"`
}

// Sets compares two or more sets. It is an error if they scored different answers.
func Sets(sets ...*Set) (*Result, error) { return Trials(sets) }

// Trials compares models by their mean figures over trials, such as folds and seeds. Every trial has a set for each
// model, in one order, and the first trial's give the names. A student who is in several trials is resampled as one.
func Trials(trials ...[]*Set) (*Result, error) {
	if len(trials) == 0 || len(trials[0]) < 2 {
		return nil, errors.New("a comparison needs at least two models")
	}
	for _, sets := range trials {
		applyGuards(sets)
		if len(sets[0].Answers) == 0 {
			return nil, fmt.Errorf("%s has no outcomes to score", sets[0].Name)
		}
		for _, other := range sets[1:] {
			if err := Match(sets[0], other); err != nil {
				return nil, err
			}
		}
	}
	students, answers := numberStudents(slices.Concat(trials...))
	resampled, models := metrics.Bootstrap(students, answers...), len(trials[0])
	r, draws := &Result{Students: students, Level: Level}, make([]metrics.Resampled, models)
	for _, sets := range trials {
		r.Answers += len(sets[0].Answers)
	}
	for i, set := range trials[0] {
		r.Models = append(r.Models, describe(set.Name, everyNth(answers[i:], models)))
		r.Models[i].Guards = set.Guards
		draws[i] = meanDraws(everyNth(resampled[i:], models))
	}
	r.pairUp(draws)
	r.Standings = r.standings(draws)
	if byAUC, ok := r.Standings["auc"]; ok {
		r.Best = r.Models[byAUC.Best].Name
		for i := range r.Models {
			r.Models[i].IsBest, r.Models[i].TiedWithBest = i == byAUC.Best, byAUC.Tied[i]
		}
	}
	return r, nil
}

// numberStudents goes by name, so that the resamples follow neither the order of rows nor that of the sets.
func numberStudents(sets []*Set) (students int, answers [][]metrics.Answer) {
	var names []string
	for _, s := range sets {
		isScored := make([]bool, len(s.Students))
		for _, answer := range s.Answers {
			if !isScored[answer.Student] {
				isScored[answer.Student], names = true, append(names, s.Students[answer.Student])
			}
		}
	}
	slices.Sort(names)
	var numbers schema.Vocabulary
	codes(names, &numbers)
	students = numbers.Len()
	for _, s := range sets {
		number, renumbered := codes(s.Students, &numbers), slices.Clone(s.Answers)
		for i := range renumbered {
			renumbered[i].Student = number[renumbered[i].Student]
		}
		answers = append(answers, renumbered)
	}
	return students, answers
}

func everyNth[T any](values []T, n int) (chosen []T) {
	for i := 0; i < len(values); i += n {
		chosen = append(chosen, values[i])
	}
	return chosen
}

func describe(name string, trials [][]metrics.Answer) Model {
	m, share := Model{Name: name, AUC: new(0.0)}, 1/float64(len(trials))
	for _, answers := range trials {
		scores := metrics.ScoreAnswers(answers)
		m.Accuracy += share * *scores.Accuracy
		m.LogLoss += share * *scores.LogLoss
		m.RMSE += share * *scores.RMSE
		if scores.AUC == nil || m.AUC == nil {
			m.AUC = nil
		} else {
			*m.AUC += share * *scores.AUC
		}
	}
	return m
}

func meanDraws(trials []metrics.Resampled) metrics.Resampled {
	rounds, share := len(trials[0].AUC), 1/float64(len(trials))
	zeros := func() metrics.Draws { return make(metrics.Draws, rounds) }
	mean := metrics.Resampled{AUC: zeros(), LogLoss: zeros(), Accuracy: zeros(), RMSE: zeros()}
	for _, trial := range trials {
		floats.AddScaled(mean.AUC, share, trial.AUC)
		floats.AddScaled(mean.LogLoss, share, trial.LogLoss)
		floats.AddScaled(mean.Accuracy, share, trial.Accuracy)
		floats.AddScaled(mean.RMSE, share, trial.RMSE)
	}
	return mean
}

func (r *Result) pairUp(draws []metrics.Resampled) {
	for i, a := range r.Models {
		for j := i + 1; j < len(r.Models); j++ {
			b := r.Models[j]
			pair := Pair{A: a.Name, B: b.Name, LogLossDifference: a.LogLoss - b.LogLoss}
			pair.LogLossInterval = r.interval(pair.LogLossDifference, draws[i].LogLoss.Minus(draws[j].LogLoss))
			if a.AUC != nil {
				pair.AUCDifference = new(*a.AUC - *b.AUC)
				pair.Interval = r.interval(*pair.AUCDifference, draws[i].AUC.Minus(draws[j].AUC))
				pair.Significant = excludesZero(pair.Interval)
			}
			r.Pairs = append(r.Pairs, pair)
		}
	}
}

// interval is Student's, with the bootstrap's standard error and Bonferroni's correction. Percentiles would not do:
// with many pairs, its ends lie further out than the resamples reach.
func (r *Result) interval(difference float64, draws metrics.Draws) *metrics.Interval {
	if draws.Interval() == nil {
		return nil
	}
	n, pairs := float64(r.Students), float64(len(r.Models)*(len(r.Models)-1)/2)
	standardError := stat.StdDev(slices.DeleteFunc(draws, math.IsNaN), nil) * math.Sqrt(n/(n-1))
	radius := standardError * distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-(1-Level)/2/pairs)
	return &metrics.Interval{difference - radius, difference + radius}
}

// Pair returns the figures of the model at index a less those of another at index b, in either order.
func (r *Result) Pair(a, b int) Pair {
	if a < b {
		return r.Pairs[a*(2*len(r.Models)-a-1)/2+b-a-1]
	}
	p := r.Pair(b, a)
	p.A, p.B, p.LogLossDifference = p.B, p.A, 0-p.LogLossDifference
	p.Interval, p.LogLossInterval = negated(p.Interval), negated(p.LogLossInterval)
	if p.AUCDifference != nil {
		p.AUCDifference = new(0 - *p.AUCDifference)
	}
	return p
}

func negated(interval *metrics.Interval) *metrics.Interval {
	if interval == nil {
		return nil
	}
	return &metrics.Interval{0 - interval[1], 0 - interval[0]}
}

// Shortfalls says how the first model fails to beat each other one: by an AUC that is not higher beyond noise, or by
// a higher log loss. It is nil if the first beats them all.
func (r *Result) Shortfalls() (reasons []string) {
	for i, p := range r.Pairs[:len(r.Models)-1] {
		switch {
		case !p.Significant || *p.AUCDifference < 0:
			reasons = append(reasons, fmt.Sprintf("%s is not better beyond noise than %s", p.A, p.B))
		case p.LogLossDifference > 0:
			reasons = append(reasons, fmt.Sprintf("%s is not better than %s, since its log loss is higher: %.4f against %.4f",
				p.A, p.B, r.Models[0].LogLoss, r.Models[i+1].LogLoss))
		}
	}
	return reasons
}
