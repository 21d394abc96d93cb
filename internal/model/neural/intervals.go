package neural

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// Intervals is Interval for many questions, which is several times as fast.
func (e committee) Intervals(s *learn.Student, questions []features.Question, level float64, low, high []float32) {
	d := e.sessions.Get().(*session)
	defer e.sessions.Put(d)
	members, n := len(e.plans), float64(len(e.plans))
	quantile := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + level) / 2)
	deviations := float32(distuv.UnitNormal.Quantile((1 + level) / 2))
	logits := make([]float64, min(len(questions), sessionRows)*members) // (rows, members)
	for first := 0; first < len(questions); first += sessionRows {
		asked := questions[first:min(first+sessionRows, len(questions))]
		d.ask(s, asked)
		p := low[first:] // until it is replaced below
		for member := range members {
			for i, logit := range d.logitsOf(member, s) {
				logits[i*members+member], p[i] = float64(logit), extendMean(p[i], logit, member)
			}
		}
		for i := range asked {
			mean, deviation := stat.MeanStdDev(logits[i*members:][:members], nil)
			reach := quantile * deviation * math.Sqrt(1+1/n)
			low[first+i], high[first+i] = min(learn.Probability(mean-reach), p[i]), max(learn.Probability(mean+reach), p[i])
		}
		d.blenders.BlendEnd(low[first:], d.examples.Inputs[0], -deviations)
		d.blenders.BlendEnd(high[first:], d.examples.Inputs[0], deviations)
	}
}
