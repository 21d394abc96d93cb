package neural

import (
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// committee is a predictor with several members, whose disagreement shows how sure it is.
type committee struct{ *Predictor }

// Interval implements learn.Uncertain: it is where one more member's prediction would fall, if logits are normal.
// Any trees are blended into both ends, and so are the ends of a base's own interval.
func (e committee) Interval(s *learn.Student, question *features.Question, level float64) (low, high float32) {
	var ends [2]float32
	e.Intervals(s, []features.Question{*question}, level, ends[:1], ends[1:])
	return ends[0], ends[1]
}
