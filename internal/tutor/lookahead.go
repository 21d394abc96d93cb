package tutor

import (
	"fmt"
	"math"

	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model/learn"
)

const (
	day = timeline.Day
	// horizon is how long after the answer mastery is judged, in seconds.
	horizon = 7 * day
	// shortlist is the least number of items whose answers are imagined. Each costs two updates of the model.
	shortlist = 8
	// leastGain is the smallest change of mastery that counts. A model without learning expects no change,
	// and its approximations would otherwise decide.
	leastGain = 0.0025
)

// rankByLookingAhead imagines both answers to each item of a shortlist: those that progress puts first.
func rankByLookingAhead(r *round) func(int) string {
	drawFromZone(r, max(shortlist, r.Top), r.progressWeights())
	listed := best(r.scores, max(shortlist, r.Top))
	for i := range r.scores {
		r.scores[i] = math.Inf(-1)
	}
	for place, i := range listed {
		if r.scores[i] = r.expectedGain(i); math.Abs(r.scores[i]) < leastGain {
			r.scores[i] = leastGain / float64(2+place)
		}
	}
	return func(i int) string {
		if math.Abs(r.scores[i]) < leastGain {
			return r.progressReason(i) + "; the model expects no clear gain from it"
		}
		reason := fmt.Sprintf("expected to change mastery of %s by %+.1f points", r.subject(i), 100*r.scores[i])
		if r.model.Encoder.TracksTime() && !math.IsNaN(r.Time) {
			reason += fmt.Sprintf(", %d days from now", horizon/day)
		}
		return reason
	}
}

func (r *round) expectedGain(candidate int) float64 {
	question, p := &r.questions[candidate], float64(r.p[candidate])
	after := func(correct bool) float64 {
		r.imagined.CopyFrom(&r.student.Knowledge)
		r.model.Observe(&r.imagined, []features.Answer{{Question: question, Correct: correct}})
		return r.masteryAtHorizon(&r.imagined, question)
	}
	return p*after(true) + (1-p)*after(false) - r.masteryAtHorizon(&r.student.Knowledge, question)
}

// masteryAtHorizon averages the mastery of a question's skills. An item without known skills stands for itself.
func (r *round) masteryAtHorizon(s *learn.Student, q *features.Question) (sum float64) {
	if len(q.Skills) == 0 || q.Skills[0] < 0 {
		later, p := []features.Question{*q}, []float32{0}
		later[0].Time += horizon
		r.model.Chances(s, later, p)
		return float64(p[0])
	}
	for _, skill := range q.Skills {
		sum += float64(r.model.MasteryOf(s, q.Time+horizon, skill))
	}
	return sum / float64(len(q.Skills))
}
