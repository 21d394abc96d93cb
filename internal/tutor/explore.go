package tutor

import (
	"fmt"
	"math"

	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// oneDeviation is the credibility of an interval that reaches one standard deviation each way.
const oneDeviation = 0.6827

func logit(p float32) float64 {
	x := min(max(float64(p), 1e-7), 1-1e-7)
	return math.Log(x / (1 - x))
}

// varianceAfter is that of a logit with a standard normal prior, after answers that each had even odds.
func varianceAfter(answers int) float64 { return 1 / (1 + float64(answers)*information(0.5)) }

// trainingAnswers counts the answers from which the model knows a candidate.
func (r *round) trainingAnswers(candidate int) int {
	return trainingAnswers(r.model.Encoder, r.questions[candidate].Item)
}

// manyIntervals is a learn.Uncertain with a faster way for many questions.
type manyIntervals interface {
	Intervals(s *learn.Student, questions []features.Question, level float64, low, high []float32)
}

// intervals returns the model's for each candidate, or nil if it has none.
func (r *round) intervals() (low, high []float32) {
	uncertain, ok := r.model.Predictor.(learn.Uncertain)
	if !ok {
		return nil, nil
	}
	low, high = make([]float32, len(r.questions)), make([]float32, len(r.questions))
	if many, ok := uncertain.(manyIntervals); ok {
		many.Intervals(&r.student.Knowledge, r.questions, oneDeviation, low, high)
		return low, high
	}
	for i := range r.questions {
		low[i], high[i] = uncertain.Interval(&r.student.Knowledge, &r.questions[i], oneDeviation)
	}
	return low, high
}

// variances gives that of each candidate's logit: the doubt about the student plus the doubt about the item.
func (r *round) variances() func(candidate int) float64 {
	low, high := r.intervals()
	return func(candidate int) float64 {
		answers := r.trainingAnswers(candidate)
		if low == nil {
			return varianceAfter(int(r.student.Knowledge.Total.Attempts)) + varianceAfter(answers)
		}
		deviation := (logit(high[candidate]) - logit(low[candidate])) / 2
		if answers == 0 { // the model has no parameter to doubt
			return deviation*deviation + varianceAfter(0)
		}
		return deviation * deviation
	}
}

// rankByExploring draws each item's logit from what is known of it, as Thompson sampling does. The reward
// is what an answer would then teach about the student and the item together.
func rankByExploring(r *round) func(int) string {
	varianceOf := r.variances()
	for i, p := range r.predictAll() {
		variance := varianceOf(i)
		drawn := logit(p) + math.Sqrt(variance)*r.random.NormFloat64()
		r.scores[i] = variance * information(float64(learn.Probability(drawn)))
	}
	return func(i int) string {
		answers := r.trainingAnswers(i)
		if answers == 0 {
			return "training never saw this item, so an answer also shows how hard it is"
		}
		return fmt.Sprintf("an answer should tell much about the student and about this item, which has %d in training", answers)
	}
}
