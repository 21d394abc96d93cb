package tutor

import (
	"fmt"
	"math"

	"mastery/internal/features"
)

const (
	// The zone of proximal development holds the items whose chance of success is within these bounds.
	zoneLow, zoneHigh = 0.5, 0.7
	// progressWindow is the number of answers whose halves are compared, and leastProgressWindow the fewest.
	progressWindow, leastProgressWindow = 8, 4
	// practiceWindow is the number of answers that count as practice, so that a long past does not shut a skill out.
	practiceWindow = 16
	// sharpness is the power of an item's promise to which its chance of being drawn is proportional.
	sharpness = 6
)

// rise is that of the success rate from the older half of the last answers to the newer, if any.
func (r Record) rise() float64 {
	if r.Answers < leastProgressWindow {
		return 0
	}
	half := min(r.Answers, progressWindow) / 2
	return max(r.failureRate(half, half)-r.failureRate(0, half), 0)
}

// promise is the progress to expect from one more answer. It shrinks with practice, as a learning curve flattens, and a
// failure counts as half a practice. It grows with the progress that has been seen, which alone is mostly noise.
func (r Record) promise() float64 {
	practice := 0.0
	if n := min(r.Answers, practiceWindow); n > 0 {
		practice = float64(n) * (1 - r.failureRate(0, n)/2)
	}
	return (1 + r.rise()) / (1 + practice)
}

func rankByProgress(r *round) func(int) string {
	drawFromZone(r, r.Top, r.progressWeights())
	return r.progressReason
}

// progressWeights weighs a candidate by the mean promise of its skills. A sum would favour items with many.
func (r *round) progressWeights() func(candidate int) float64 {
	r.promises = zeros(r.promises, len(r.model.Encoder.Skills.Names))
	return func(candidate int) float64 {
		q, mean := &r.questions[candidate], 0.0
		if len(q.Skills) == 0 {
			mean = r.student.ByItem[q.Item].promise()
		}
		for _, skill := range q.Skills {
			mean += r.promiseOf(skill) / float64(len(q.Skills))
		}
		weight := 1.0
		for range sharpness {
			weight *= mean
		}
		return weight
	}
}

func (r *round) promiseOf(skill features.ID) float64 {
	if skill < 0 {
		return r.student.BySkill[skill].promise()
	}
	if r.promises[skill] == 0 {
		r.promises[skill] = r.student.BySkill[skill].promise()
	}
	return r.promises[skill]
}

func (r *round) progressReason(candidate int) string {
	if r.outsideZone(candidate) > 0 {
		return nearestToZone
	}
	var best Record
	first := true
	for topic := range r.student.topics(&r.questions[candidate]) {
		if first || topic.promise() > best.promise() {
			best, first = topic, false
		}
	}
	switch {
	case best.Answers < leastProgressWindow:
		return "within reach, and there has been little practice in " + r.subject(candidate)
	case best.rise() > 0:
		return fmt.Sprintf("within reach, and success has lately risen by %.0f points in %s", 100*best.rise(), r.subject(candidate))
	}
	return "within reach, and drawn to see whether progress resumes in " + r.subject(candidate)
}

var nearestToZone = fmt.Sprintf("the nearest left to the zone of %.0f%% to %.0f%% success", 100*zoneLow, 100*zoneHigh)

// outsideZone is how far a candidate is from the zone, and not positive within it.
func (r *round) outsideZone(candidate int) float64 {
	return max(zoneLow-float64(r.p[candidate]), float64(r.p[candidate])-zoneHigh)
}

// drawFromZone ranks the items of the zone by a weighted draw. Those outside it follow, the nearest first, with negative scores.
//
// No draw depends on a prediction. So it draws first, and predicts the winners until it has the wanted number within the zone.
// Those are the same as if all had been predicted, and the order of the others is not to be relied on.
func drawFromZone(r *round, wanted int, weight func(candidate int) float64) {
	for i := range r.scores {
		// Exponential clocks ring in the order of a weighted draw without replacement.
		r.scores[i] = weight(i) / max(r.random.ExpFloat64(), math.SmallestNonzeroFloat32)
	}
	r.orderTiedDraws(weight)
	const growth, mostShare = 4, 8 // to sort over an eighth of the candidates costs more than a small model's predictions
	for batch := growth * min(wanted, len(r.scores)); batch < len(r.scores)/mostShare; batch *= growth {
		winners, within := best(r.scores, batch), 0
		r.predict(winners)
		for _, i := range winners {
			if !r.demote(i) {
				within++
			}
		}
		if within >= wanted {
			return
		}
	}
	for i := range r.predictAll() {
		r.demote(i)
	}
}

// demote puts a candidate behind the zone's, if it is outside that.
func (r *round) demote(candidate int) (isOutside bool) {
	outside := r.outsideZone(candidate)
	if outside > 0 {
		r.scores[candidate] = -outside
	}
	return outside > 0
}
