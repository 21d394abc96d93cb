package retrain

import (
	"math"
	"slices"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
)

const (
	// clearErrors is the number of standard errors from which a difference is clear.
	clearErrors = 2
	// Answers are held where the live model does worse than a constant, and by invertedErrors worse than it would
	// if they were inverted.
	invertedErrors = 3
	// So are those on which it is worse than a constant by excessErrors: by grossExcess an answer, or by leastExcess
	// if it cannot tell them from their inverse.
	excessErrors, grossExcess, leastExcess = 4, 0.1, 0.03
	// A span that was picked for looking bad needs fewestInSpan answers, and pickedErrors more.
	fewestInSpan, pickedErrors = 100, 1.5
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
	s := screening{model: n.live.served, log: withheld(log, suspects), threads: n.Threads}
	for i, rows := range earlier {
		own := s
		own.log = withheld(log, slices.Concat(slices.Concat(earlier[:i]...), slices.Concat(earlier[i+1:]...)))
		if !own.isSound(rows) || own.badSpan(rows) != nil {
			held = append(held, rows)
		}
	}
	for len(fresh) > 0 {
		first, end := s.faultyPart(fresh)
		if first == end {
			break
		}
		held = append(held, fresh[first:end])
		s.log = withheld(s.log, fresh[first:end])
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

// screening checks rows of a log against the live model.
type screening struct {
	model   *model.Model
	log     *schema.Log
	threads int
}

// withheld returns a log in which some more rows feed no history, and no item's sums.
func withheld(log *schema.Log, rows []int32) *schema.Log {
	marked := new(*log)
	marked.Withheld = make([]bool, log.Len())
	copy(marked.Withheld, log.Withheld)
	for _, row := range rows {
		marked.Withheld[row] = true
	}
	return marked
}

// inverted returns a log in which some rows have the other outcome.
func inverted(log *schema.Log, rows []int32) *schema.Log {
	other := new(*log)
	other.Outcome = slices.Clone(log.Outcome)
	for _, row := range rows {
		other.Outcome[row] = schema.Correct - log.Outcome[row]
	}
	return other
}

// faultyPart returns the part of some rows in time that is to be held. A bad span takes a day on each side with it,
// since its ends are not sharp, and all beyond that is not clearly sound.
func (s screening) faultyPart(rows []int32) (first, end int) {
	span := s.badSpan(rows)
	if span == nil {
		if s.isFaulty(rows, 0) {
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
	s.log = withheld(s.log, rows[first:end])
	if !s.isSound(rows[:first]) {
		first = 0
	}
	if !s.isSound(rows[end:]) {
		end = len(rows)
	}
	return first, end
}

// badSpan returns the run of rows that would gain the most from being inverted, if that is faulty, and else nil.
func (s screening) badSpan(rows []int32) (worst []int32) {
	_, p := predict(s.model, s.log, rows, s.threads)
	var gain, most float64
	first := 0
	for i, row := range rows {
		if gain <= 0 {
			gain, first = 0, i
		}
		isCorrect := s.log.Outcome[row] == schema.Correct
		gain += metrics.LogLoss(p[row], isCorrect) - metrics.LogLoss(p[row], !isCorrect)
		if gain > most {
			most, worst = gain, rows[first:i+1]
		}
	}
	// One hard item, or one student's bad day, is no fault of a client.
	isOfOne := isMostlyOne(s.log.Item, worst) || isMostlyOne(s.log.User, worst)
	if len(worst) < fewestInSpan || isOfOne || !s.isFaulty(worst, pickedErrors) {
		return nil
	}
	return worst
}

// isMostlyOne reports whether over half of some rows have the same id, in a column that has others.
func isMostlyOne(column schema.IDColumn, rows []int32) bool {
	counts := make([]int, column.IDs.Len())
	for _, row := range rows {
		counts[column.Codes[row]]++
	}
	return len(counts) > 1 && 2*slices.Max(counts) > len(rows)
}

// isFaulty reports whether some rows are to be held, with that many more standard errors than usual.
func (s screening) isFaulty(rows []int32, moreErrors float64) bool {
	e := s.excess(rows)
	isInverted := e.overInverse.isAbove(invertedErrors+moreErrors) && e.overInverseByStudent.isAbove(clearErrors)
	switch {
	case isInverted:
		return e.overConstant.mean > 0
	case e.overInverse.isBelow(invertedErrors):
		return e.overConstant.isAbove(excessErrors+moreErrors) && e.overConstant.mean > grossExcess
	}
	return e.overConstant.isAbove(excessErrors+moreErrors) && e.overConstant.mean > leastExcess
}

// isSound reports whether there is reason to trust some rows, which is more than not being faulty.
func (s screening) isSound(rows []int32) bool {
	e := s.excess(rows)
	switch {
	case len(rows) < fewestAnswers || e.overConstant.mean < 0:
		return e.overInverse.mean < 0
	case e.overConstant.mean > grossExcess/2:
		return false
	}
	return e.overInverse.isBelow(invertedErrors)
}

// excess is how much more the model loses on some rows, as it is served, than it would if they were inverted, and than
// their own share of right answers does.
type excess struct{ overInverse, overInverseByStudent, overConstant estimate }

func (s screening) excess(rows []int32) excess {
	losses := servedLosses(s.model, s.log, rows, s.threads)
	inverse := servedLosses(s.model, inverted(s.log, rows), rows, s.threads)
	share := float32(meanOver(rows, func(row int32) float64 { return float64(s.log.Outcome[row]) }).mean)
	overInverse := func(row int32) float64 { return losses[row] - inverse[row] }
	overConstant := func(row int32) float64 {
		return losses[row] - metrics.LogLoss(share, s.log.Outcome[row] == schema.Correct)
	}
	students := s.log.User.Codes
	return excess{
		overInverse:          meanOver(rows, overInverse),
		overInverseByStudent: meanOver(rows, overInverse, students),
		overConstant:         meanOver(rows, overConstant, students),
	}
}
