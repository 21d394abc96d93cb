package anki

import (
	"cmp"
	"slices"

	"mastery/data/internal/build"
)

// entry is a row of revlog, as far as it decides where its card's history starts.
type entry struct {
	time int64
	// row is its place in the log, or -1 if it is no review.
	row                 int
	isLearning, isReset bool
}

// ownCard is one learner's card.
type ownCard struct{ learner, card string }

// revlog has the entries of each card in all the files of a log, but for previews.
type revlog map[ownCard][]entry

// settle drops the reviews from before each card started again, and notes the cards whose start is missing.
func (r revlog) settle(b *build.Builder) error {
	keep := slices.Repeat([]bool{true}, b.Log.Len())
	for key, entries := range r {
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.time, b.time) })
		start, isWhole := historyStart(entries)
		for _, earlier := range entries[:start] {
			if earlier.row >= 0 {
				keep[earlier.row] = false
			}
		}
		if !isWhole {
			b.Log.Hints.Unlearned[key.card] = true
		}
	}
	b.Keep(keep, "dropped: before the card was reset")
	return nil
}

// historyStart follows Anki: a card's history starts at its last run of learning steps, or after a later reset.
// It is whole if it starts with a learning step.
func historyStart(entries []entry) (start int, isWhole bool) {
	for i, e := range entries {
		switch {
		case e.isReset:
			start, isWhole = i+1, false
		case e.isLearning && (i == 0 || !entries[i-1].isLearning):
			start, isWhole = i, true
		}
	}
	return start, isWhole
}
