package tutor

import (
	"fmt"

	"mastery/internal/features"
)

// gap names the one policy that reads Record.Suspicion.
const gap = "gap"

const (
	// priorLack is the probability that a student lacks a skill of which nothing is known. It stays between
	// leastLack and mostLack, so that a few answers can overturn it when the student learns or forgets.
	priorLack, leastLack, mostLack = 0.1, 0.005, 0.99
	// luckyRate is the chance of success without one of an item's skills.
	luckyRate = 0.15
)

// ableRate is the chance of success with all of an item's skills. It has a floor, since the model's own
// figure sinks with the very failures that are to be explained.
func ableRate(p float32) float64 { return max(float64(p), 0.5) }

// lack is the probability that the student lacks the skill.
func (r Record) lack() float64 { return priorLack + r.Suspicion }

// weigh applies Bayes' rule to an answer. hasAll was the probability of having every skill of its item.
func (r *Record) weigh(correct bool, p float32, hasAll float64) {
	lack := r.lack()
	hasOthers := min(hasAll/(1-lack), 1)
	ifLacks, ifHas := luckyRate, hasOthers*ableRate(p)+(1-hasOthers)*luckyRate
	if !correct {
		ifLacks, ifHas = 1-ifLacks, 1-ifHas
	}
	lack = lack * ifLacks / (lack*ifLacks + (1-lack)*ifHas)
	r.Suspicion = min(max(lack, leastLack), mostLack) - priorLack
}

// suspicion is the probability that the student lacks at least one of a question's skills.
func (s *Student) suspicion(q *features.Question) float64 {
	hasAll := 1.0
	for topic := range s.topics(q) {
		hasAll *= 1 - topic.lack()
	}
	return 1 - hasAll
}

// rankByGap scores the chance of a failure that a missing skill alone would cause. That favours suspect
// skills, items that test several at once, and items too easy to fail for another reason.
func rankByGap(r *round) func(int) string {
	const tieBreak = 1e-6
	for i, p := range r.predictAll() {
		r.scores[i] = r.student.suspicion(&r.questions[i])*(ableRate(p)-luckyRate) + tieBreak*float64(p)
	}
	return func(i int) string {
		return fmt.Sprintf("a mistake here would expose a gap in %s, the chance of which is %s",
			r.subject(i), percent(r.student.suspicion(&r.questions[i])))
	}
}
