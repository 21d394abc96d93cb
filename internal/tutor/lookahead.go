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

// expectedGain is that of mastery. It is 0 if the model expects its own chance on the item to stay as it is, since
// mastery would then only be catching up with what the model knows.
func (r *round) expectedGain(candidate int) float64 {
	question, p := &r.questions[candidate], float64(r.p[candidate])
	after := func(correct bool) (mastery, chance float64) {
		r.imagined.CopyFrom(&r.student.Knowledge)
		r.model.Observe(&r.imagined, []features.Answer{{Question: question, Correct: correct}})
		return r.atHorizon(&r.imagined, question)
	}
	mastery, chance := r.atHorizon(&r.student.Knowledge, question)
	masteryIfRight, chanceIfRight := after(true)
	masteryIfWrong, chanceIfWrong := after(false)
	if math.Abs(p*chanceIfRight+(1-p)*chanceIfWrong-chance) < leastGain {
		return 0
	}
	return p*masteryIfRight + (1-p)*masteryIfWrong - mastery
}

// atHorizon returns the mean mastery of a question's skills, and its chance. An item without known skills stands for itself.
func (r *round) atHorizon(s *learn.Student, q *features.Question) (mastery, chance float64) {
	later, p := []features.Question{*q}, []float32{0}
	later[0].Time += horizon
	r.model.Chances(s, later, p)
	chance = float64(p[0])
	if len(q.Skills) == 0 || q.Skills[0] < 0 {
		return chance, chance
	}
	for _, skill := range q.Skills {
		mastery += float64(r.model.MasteryOf(s, later[0].Time, skill))
	}
	return mastery / float64(len(q.Skills)), chance
}
