package retrain

import (
	"math"
	"slices"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
	"mastery/internal/model/learn"
	"mastery/internal/model/metrics"
)

const (
	// Answers are held where the live model loses more on them than a constant does, by leastExcess an answer and by
	// sureErrors standard errors. If it would clearly fit them better inverted, clearErrors are enough.
	leastExcess, clearErrors, sureErrors = 0.01, 2, 4
	// A span that was picked for looking bad must meet both tests by sureErrors, and have fewestInSpan answers.
	fewestInSpan = 100
	// Nor are they held if they follow the model's logits with mostSlope or more: it is then only too sure of itself.
	mostSlope = 0.25
	// A model of under provenAnswers may know nothing, so it holds only the answers that clearly run against it.
	provenAnswers = 1000
)

// Span is a group of answers that are held back.
type Span struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Answers int       `json:"answers"`
}

func (s Span) String() string {
	return usertext.Sprintf("the live model does clearly worse than a constant on %s from %s to %s, as if their "+
		"outcomes were inverted, so none of those is learned from until they are mended, or accepted with --accept",
		usertext.Count(s.Answers, "answer"), s.From.Format(time.RFC3339), s.To.Format(time.RFC3339))
}

// hold records the groups of rows that are held back, for this night and the next.
func (n *night) hold(groups [][]int32) error {
	log := n.course.Log
	moment := func(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }
	var held [][]uint64
	for _, rows := range groups {
		keys := make([]uint64, len(rows))
		for i, row := range rows {
			keys[i] = keyOf(log, row)
		}
		held = append(held, keys)
		first, last := log.Time[rows[0]], log.Time[rows[len(rows)-1]]
		n.Held = append(n.Held, Span{moment(math.Floor(first)), moment(math.Ceil(last)), len(rows)})
	}
	n.shelf.notes.Held = held
	return n.shelf.saveNotes()
}

// screen returns the groups of the course's rows that look faulty, each in time. A group of an earlier night is
// checked on its own, so that good answers since cannot hide it.
func (n *night) screen() (held [][]int32) {
	log := n.course.Log
	if n.live.Untrained {
		return nil
	}
	earlier := n.heldEarlier()
	suspects := slices.Concat(earlier...)
	rest := others(log, suspects)
	fresh := n.live.unmet(without(log, suspects))
	for i, row := range fresh {
		fresh[i] = rest[row]
	}
	// No outcome in doubt feeds a history, or the model would follow a student's inverted answers.
	s := screening{log: log, p: make([]float32, log.Len())}
	s.isProven = log.Len()-len(fresh)-len(suspects) >= provenAnswers
	n.live.served.PredictView(asking(log, slices.Concat(suspects, fresh), timeline.Training), n.Threads, s.p)

	for _, rows := range earlier {
		if excess, _ := s.againstConstant(rows); excess.mean > 0 || s.isBadSpan(s.worstSpan(rows)) {
			held = append(held, rows)
		}
	}
	for len(fresh) > 0 {
		first, end := s.faultyPart(fresh)
		if first == end {
			break
		}
		held = append(held, fresh[first:end])
		fresh = slices.Concat(fresh[:first], fresh[end:])
	}
	return held
}

// heldEarlier returns the rows of each group that the last night held, but for those that have been mended since.
func (n *night) heldEarlier() [][]int32 {
	log, groupOf := n.course.Log, map[uint64]int{}
	for group, keys := range n.shelf.notes.Held {
		for _, key := range keys {
			groupOf[key] = group
		}
	}
	if len(groupOf) == 0 {
		return nil
	}
	groups := make([][]int32, len(n.shelf.notes.Held))
	for row := range int32(log.Len()) {
		if group, isHeld := groupOf[keyOf(log, row)]; isHeld {
			groups[group] = append(groups[group], row)
		}
	}
	for _, rows := range groups {
		sortInTime(log, rows)
	}
	return slices.DeleteFunc(groups, func(rows []int32) bool { return rows == nil })
}

// screening has the live model's probabilities of the rows in doubt.
type screening struct {
	log      *schema.Log
	p        []float32
	isProven bool
}

func (s screening) logit(row int32) float64 {
	return metrics.LogLoss(s.p[row], false) - metrics.LogLoss(s.p[row], true)
}

// faultyPart returns the part of some rows in time that is to be held. A bad span takes a day on each side with it,
// since its ends are not sharp.
func (s screening) faultyPart(rows []int32) (first, end int) {
	span := s.worstSpan(rows)
	if !s.isBadSpan(span) {
		if s.isWorse(rows, sureErrors) || s.isWorse(rows, clearErrors) && s.looksInverted(rows, clearErrors+1) {
			return 0, len(rows)
		}
		return 0, 0
	}
	from, to := s.log.Time[span[0]]-timeline.Day, s.log.Time[span[len(span)-1]]+timeline.Day
	first, end = 0, len(rows)
	for s.log.Time[rows[first]] < from {
		first++
	}
	for s.log.Time[rows[end-1]] > to {
		end--
	}
	// Those beyond are let through only if the model clearly beats a constant on them.
	if !s.passes(rows[:first]) {
		first = 0
	}
	if !s.passes(rows[end:]) {
		end = len(rows)
	}
	return first, end
}

// worstSpan returns the run of rows whose outcomes would gain the most likelihood from being inverted.
func (s screening) worstSpan(rows []int32) (worst []int32) {
	var gain, most float64
	first := 0
	for i, row := range rows {
		if gain <= 0 {
			gain, first = 0, i
		}
		gain += s.gainIfInverted(row)
		if gain > most {
			most, worst = gain, rows[first:i+1]
		}
	}
	return worst
}

// gainIfInverted is how much less the model would lose on a row that had the other outcome.
func (s screening) gainIfInverted(row int32) float64 {
	if s.log.Outcome[row] == schema.Correct {
		return -s.logit(row)
	}
	return s.logit(row)
}

func (s screening) isBadSpan(rows []int32) bool {
	return len(rows) >= fewestInSpan && s.isWorse(rows, sureErrors) && s.looksInverted(rows, sureErrors)
}

// looksInverted reports whether the model would fit some rows better inverted, by that many standard errors.
func (s screening) looksInverted(rows []int32, errors float64) bool {
	return meanOver(rows, s.gainIfInverted, s.log.User.Codes).isAbove(0, errors)
}

// isWorse reports whether the model does worse than a constant on some rows, by that many standard errors.
func (s screening) isWorse(rows []int32, errors float64) bool {
	excess, spread := s.againstConstant(rows)
	if !s.isProven && !excess.isAbove(spread, errors) {
		return false
	}
	// The excess is the spread where outcomes ignore the logits, and falls by twice the spread for each unit of slope.
	return excess.isAbove(0, errors) && excess.mean > max(leastExcess, (1-2*mostSlope)*spread)
}

// passes reports whether the model clearly beats a constant on some rows.
func (s screening) passes(rows []int32) bool {
	excess, _ := s.againstConstant(rows)
	return excess.isBelow(0, clearErrors)
}

// againstConstant returns how much more the model loses on some rows than a constant does. The constant is the model's
// mean logit, so a quiz that is harder than expected counts against neither. Spread is what the excess would be if
// outcomes had nothing to do with the model's probabilities.
func (s screening) againstConstant(rows []int32) (excess estimate, spread float64) {
	var meanLogit float64
	for _, row := range rows {
		meanLogit += s.logit(row) / float64(len(rows))
	}
	constant := learn.Probability(meanLogit)
	for _, row := range rows {
		spread += (metrics.LogLoss(s.p[row], false) - metrics.LogLoss(constant, false)) / float64(len(rows))
	}
	excessOf := func(row int32) float64 {
		isCorrect := s.log.Outcome[row] == schema.Correct
		return metrics.LogLoss(s.p[row], isCorrect) - metrics.LogLoss(constant, isCorrect)
	}
	return meanOver(rows, excessOf, s.log.User.Codes), spread
}
