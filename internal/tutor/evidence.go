package tutor

import (
	"math"

	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

// Evidence is the one answer by which a student teaches an item.
type Evidence struct {
	Item features.ID
	Time float64
	Sums
}

// WithToldItems returns a tutor whose items learn live, but only what Tell says. That suits students whose answers may
// be taken back, and whose states come and go.
func (t *Tutor) WithToldItems() *Tutor {
	live := newLiveItems()
	live.told = map[string][]features.ID{}
	return t.withLive(live)
}

// Evidence returns all that a student of such a tutor teaches the items, but for answers that are dated in the future.
func (s *Student) Evidence() []Evidence {
	s.learnFirst(s.history.seenAt(timeline.Tomorrow()))
	all := make([]Evidence, 0, len(s.taught))
	for item, own := range s.taught {
		all = append(all, Evidence{item, own.time, own.Sums})
	}
	return all
}

// Tell replaces all that a student has taught the items.
func (t *Tutor) Tell(student string, all []Evidence) {
	l := t.live
	l.mutex.Lock()
	defer l.mutex.Unlock()
	items, stays := make([]features.ID, len(all)), make(map[features.ID]bool, len(all))
	for i, added := range all {
		items[i], stays[added.Item] = added.Item, true
		l.item(added.Item).put(student, evidence{added.Sums, added.Time})
	}
	for _, item := range l.told[student] {
		if !stays[item] {
			l.items[item].remove(student)
		}
	}
	if l.told[student] = items; len(items) == 0 {
		delete(l.told, student)
	}
}

// HasMet reports whether the student has answered an item that passes a test.
func (s *Student) HasMet(test func(item features.ID) bool) bool {
	for i := range s.history.entries {
		if test(s.history.entries[i].item) {
			return true
		}
	}
	return false
}

// PassTo gives the student to a tutor of the same model, to whom the items that they have met mean the same.
func (s *Student) PassTo(t *Tutor) { s.tutor = t }

// LastBelieved returns the time of the student's last answer that is not dated over a day ahead, or NaN.
func (s *Student) LastBelieved() float64 {
	believed := s.history.countUpTo(timeline.Tomorrow())
	if believed == 0 {
		return math.NaN()
	}
	return s.history.entries[believed-1].time
}
