package learn

import (
	"slices"

	"mastery/internal/base/sparse"
	"mastery/internal/engine/cpu"
)

// Window is what a network that reads windows remembers of a student: the rows of the answers in their current one.
type Window struct {
	// Before has the number of answers that the student had given before each.
	Before []int32
	// Lengths, of shape (answers, inputs), cuts Entries into rows.
	Lengths []int32
	Entries []sparse.Entry
	// Caches has each member's keys and values for the first of those answers. A prediction brings them up to date.
	Caches []cpu.Cache `compact:"-"`
}

// IsZero reports whether there is nothing to save.
func (w Window) IsZero() bool { return len(w.Before) == 0 }

// KeepLast forgets all but that many answers. Their positions change, so the caches are emptied.
func (w *Window) KeepLast(answers int) {
	dropped := len(w.Before) - answers
	if dropped == 0 {
		return
	}
	rows, entries := dropped*len(w.Lengths)/len(w.Before), 0
	for _, length := range w.Lengths[:rows] {
		entries += int(length)
	}
	w.Before, w.Lengths, w.Entries = slices.Delete(w.Before, 0, dropped), slices.Delete(w.Lengths, 0, rows), slices.Delete(w.Entries, 0, entries)
	for i := range w.Caches {
		w.Caches[i].Reset()
	}
}

func (w *Window) copyFrom(other *Window) {
	w.Before, w.Lengths = append(w.Before[:0], other.Before...), append(w.Lengths[:0], other.Lengths...)
	w.Entries, w.Caches = append(w.Entries[:0], other.Entries...), slices.Grow(w.Caches[:0], len(other.Caches))[:len(other.Caches)]
	for i := range w.Caches {
		w.Caches[i].CopyFrom(&other.Caches[i])
	}
}
