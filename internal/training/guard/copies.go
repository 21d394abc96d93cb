package guard

import (
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

const (
	// leastCopied is the share of copies that is worth a warning.
	leastCopied = 0.01
	// Pairs of one kind are copies if they repeat each outcome this often, with this many examples of each.
	copyAgreement = 0.95
	copyExamples  = 12
	// leastReplay is the fewest items that must come again in the same order, unless they are a whole history.
	leastReplay = 8
)

// outcomePairs counts pairs of answers by the earlier outcome and then the later.
//
// A file does not say which rows are copies, and students do meet an item again. But then they sometimes answer
// otherwise, so the sign of copies is a kind of pair in which the outcome never changes.
type outcomePairs [2][2]int

func (p *outcomePairs) add(log *schema.Log, earlier, later int32) {
	p[log.Outcome[earlier]][log.Outcome[later]]++
}

// copies returns the number of pairs that agree, or 0 if they do not agree as copies would.
func (p *outcomePairs) copies() (n int) {
	for outcome, later := range p {
		all := later[schema.Wrong] + later[schema.Correct]
		if all < copyExamples || float64(later[outcome]) < copyAgreement*float64(all) {
			return 0
		}
		n += later[outcome]
	}
	return n
}

// question is what two rows must share to be the same row twice.
type question struct{ item, skills int32 }

func (h histories) question(row int32) question {
	if h.Skills == nil {
		return question{item: h.Item.Codes[row]}
	}
	return question{h.Item.Codes[row], h.Skills.Codes[row]}
}

// copiedShare estimates the share of answers that are the answer before them, under another skill.
func (h histories) copiedShare() float64 {
	type step struct {
		from, to           int32 // sets of skills
		sameItem, sameTime bool
	}
	steps := map[step]*outcomePairs{}
	for history := range h.stretches(h.byStudent) {
		for i, row := range history[1:] {
			before, after := h.question(history[i]), h.question(row)
			if h.isJoined(row) || before == after {
				continue
			}
			kind := step{before.skills, after.skills, before.item == after.item, h.Time != nil && h.Time[history[i]] == h.Time[row]}
			if kind.sameItem {
				kind.from, kind.to = -1, -1 // one item under two skills is a single kind, however rare the skills
			}
			pairs := steps[kind]
			if pairs == nil {
				pairs = new(outcomePairs)
				steps[kind] = pairs
			}
			pairs.add(h.Log, history[i], row)
		}
	}
	copies := 0
	for _, pairs := range steps {
		copies += pairs.copies()
	}
	return h.share(copies)
}

// duplicateShare estimates the share of rows that occur twice: at the same time, or in a log without times, in a row.
func (h histories) duplicateShare() float64 {
	var inARow, apart outcomePairs
	for moment := range h.stretches(h.byMoment) {
		if len(moment) == 1 {
			continue
		}
		// latest has the place of each question, once the group in which it was answered is over.
		latest, group := map[question]int{}, 0
		for i, row := range moment {
			for ; group < i && !h.isJoined(row); group++ {
				latest[h.question(moment[group])] = group
			}
			if before, met := latest[h.question(row)]; met && before == i-1 {
				inARow.add(h.Log, moment[before], row)
			} else if met {
				apart.add(h.Log, moment[before], row)
			}
		}
	}
	return h.share(inARow.copies() + apart.copies())
}

// replayedShare estimates the share of answers that replay an earlier part of their student's history, as in a file
// without times that was joined to itself, or to an export that overlaps it.
func (h histories) replayedShare() float64 {
	var pairs outcomePairs
	for history := range h.stretches(h.byStudent) {
		items := make([]int32, len(history))
		for i, row := range history {
			items[i] = h.Item.Codes[row]
		}
		lag := replayLag(items)
		for first, end := lag, lag; lag > 0 && end <= len(items); end++ {
			if end < len(items) && items[end] == items[end-lag] {
				continue
			}
			if end-first >= min(leastReplay, len(items)/2) {
				for i := first; i < end; i++ {
					pairs.add(h.Log, history[i-lag], history[i])
				}
			}
			first = end + 1
		}
	}
	return h.share(pairs.copies())
}

// replayLag returns the distance at which a sequence most often repeats itself, or 0.
func replayLag(items []int32) (lag int) {
	half := len(items) / 2
	if slices.Equal(items[:half], items[half:]) {
		return half
	}
	latest, votes := make(map[[2]int32]int, len(items)), make([]int, len(items))
	for i := 1; i < len(items); i++ {
		step := [2]int32{items[i-1], items[i]}
		if before, met := latest[step]; met && i-before >= leastReplay {
			if votes[i-before]++; votes[i-before] > votes[lag] {
				lag = i - before
			}
		}
		latest[step] = i
	}
	return lag
}

// isSortedByOutcome reports whether the outcomes hardly ever fall, or hardly ever rise, among the rows that have only
// the file's order. Learning makes falls rarer than they are in a shuffle, but by far less.
func (h histories) isSortedByOutcome() bool {
	const leastExpected, sortedShare = 30, 0.05
	var steps outcomePairs
	var expected float64 // the falls in a shuffle, and the rises
	for moment := range h.stretches(h.byMoment) {
		// Tries at one item end with the right one, and the order within a group is never seen.
		isOtherTurn := func(row int32) bool { return h.Item.Codes[row] != h.Item.Codes[moment[0]] && !h.isJoined(row) }
		if !slices.ContainsFunc(moment, isOtherTurn) {
			continue
		}
		wins := int(h.Outcome[moment[0]])
		for i, row := range moment[1:] {
			steps.add(h.Log, moment[i], row)
			wins += int(h.Outcome[row])
		}
		expected += float64(wins*(len(moment)-wins)) / float64(len(moment))
	}
	rarer := min(steps[schema.Correct][schema.Wrong], steps[schema.Wrong][schema.Correct])
	return expected >= leastExpected && float64(rarer) < sortedShare*expected
}

// orderWarnings says where the rows are so copied or ordered that a history gives the next outcome away.
func (h histories) orderWarnings() (warnings []string) {
	const inflated = "so a model can read their outcomes off the history and scores are inflated"
	if share := h.copiedShare(); share >= leastCopied {
		warnings = append(warnings, usertext.Sprintf("about %.0f%% of the answers look like copies of the one before, made once for each "+
			"skill, %s; give each answer one row with all its skills in a cell, as in 3;7, or give the original export", 100*share, inflated))
	}
	if share := h.duplicateShare(); share >= leastCopied {
		warnings = append(warnings, usertext.Sprintf("about %.0f%% of the rows are duplicates of an earlier row, %s; "+
			"remove the rows that occur twice, or the file that was joined twice", 100*share, inflated))
	} else if share := h.replayedShare(); share >= leastCopied {
		warnings = append(warnings, usertext.Sprintf("about %.0f%% of the answers are duplicates of a stretch of their student's earlier "+
			"ones, as if a file had been joined to itself, %s; give each answer once", 100*share, inflated))
	}
	if h.isSortedByOutcome() {
		warnings = append(warnings, "the students' rows look sorted by outcome, "+inflated+
			"; put them in the order in which they were answered, or give exact times with --time-column")
	}
	return warnings
}
