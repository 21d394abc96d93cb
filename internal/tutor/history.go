package tutor

import (
	"math"
	"slices"
	"sort"

	"mastery/internal/features"
	"mastery/internal/features/memory"
	"mastery/internal/features/timeline"
)

// history keeps a student's answers in the order of their times, in about 32 bytes each.
type history struct {
	entries []entry
	// details backs the entries that have more than an item's usual question.
	details []features.ID
	// start is the time before the first entry: that of a restored student's last answer, or NaN.
	start float64
	// newest is the place of the entry that arrived last.
	newest int
	// stamped is the latest time that an answer was given on its arrival. Every question sees the answers up to it,
	// since they did come first, however the asker's clock runs.
	stamped  float64
	misdated int
}

// entry is one answer. Either all of a history's have a time, or all have NaN.
type entry struct {
	item     features.ID
	time     float64
	duration float32
	// details is 1 + where the entry's begin in history.details, or 0 if it has none.
	details int32
	grade   memory.Grade
	correct bool
	// joined is set where the answer was given at once with the one before.
	joined bool
}

func newHistory(start float64) history { return history{start: start, stamped: math.Inf(-1)} }

// add puts an answer in its place, and returns how many of the first entries mean what they did before.
func (h *history) add(e *features.Encoder, answer features.Answer, joined bool) (unchanged int) {
	previous, isFirst := h.start, len(h.entries) == 0
	if !isFirst {
		previous = h.entries[h.newest].time
	}
	added := entry{answer.Item, answer.Time, answer.Duration, h.pack(e, answer), answer.Grade, answer.Correct, joined && !isFirst}
	if math.IsNaN(added.time) || added.joined && !math.IsNaN(previous) {
		added.time = previous
	}
	if added.time < previous {
		h.misdated++
	}
	unchanged = h.countUpTo(added.time)
	h.newest = unchanged
	h.entries = slices.Insert(h.entries, h.newest, added)
	if math.IsNaN(previous) && !math.IsNaN(added.time) {
		for i := range h.entries {
			h.entries[i].time = added.time
		}
		return 0
	}
	if added.joined {
		return unchanged - 1
	}
	return unchanged
}

// countUpTo counts the entries that are not after a time. Where either is NaN, that is all of them.
func (h *history) countUpTo(time float64) int {
	count := len(h.entries)
	if count > 0 && h.entries[count-1].time > time {
		return sort.Search(count, func(i int) bool { return h.entries[i].time > time })
	}
	return count
}

// seenAt counts the entries that a question at a time sees.
func (h *history) seenAt(time float64) int { return h.countUpTo(max(time, h.stamped)) }

// lastTime is timeline.LastTime for one student.
func (h *history) lastTime() float64 {
	if len(h.entries) == 0 || math.IsNaN(h.entries[0].time) {
		return h.start
	}
	believed := h.countUpTo(timeline.Tomorrow())
	if timeline.HasOwnClock(len(h.entries)-believed, len(h.entries)) {
		believed = len(h.entries)
	}
	return h.entries[believed-1].time
}

// groupAt returns an entry with those after it that were given at once with it.
func (h *history) groupAt(first int) []entry {
	end := first + 1
	for end < len(h.entries) && h.entries[end].joined {
		end++
	}
	return h.entries[first:end]
}

// pack stores what an entry has no field for, and returns entry.details. It writes the note, and then lists, each
// after its length: the skills, the values of After, the bits of the numbers, and each discrete column's values.
func (h *history) pack(e *features.Encoder, a features.Answer) int32 {
	hasSides := len(a.After)+len(a.Continuous)+len(a.Discrete) > 0
	if a.Note == 0 && !hasSides && slices.Equal(a.Skills, e.SkillsOf(a.Item)) {
		return 0
	}
	start := len(h.details)
	put := func(ids ...features.ID) { h.details = append(h.details, ids...) }
	put(a.Note, features.ID(len(a.Skills)))
	put(a.Skills...)
	put(features.ID(len(a.After)))
	put(a.After...)
	put(features.ID(len(a.Continuous)))
	for _, number := range a.Continuous {
		put(features.ID(math.Float32bits(number)))
	}
	put(features.ID(len(a.Discrete)))
	for _, values := range a.Discrete {
		put(features.ID(len(values)))
		put(values...)
	}
	return int32(1 + start)
}

// unpack is the reverse of add. It reuses the question's buffers, and leaves its user.
func (h *history) unpack(e *features.Encoder, from *entry, q *features.Question, a *features.Answer) {
	*a = features.Answer{Question: q, Correct: from.correct, Grade: from.grade, Duration: from.duration}
	q.Item, q.Time = from.item, from.time
	if from.details == 0 {
		q.Skills, q.Discrete, q.Continuous = e.SkillsOf(from.item), nil, nil
		return
	}
	rest := h.details[from.details-1:]
	take := func(count features.ID) []features.ID {
		taken := rest[:count:count]
		rest = rest[count:]
		return taken
	}
	list := func() []features.ID { return take(take(1)[0]) }
	a.Note = take(1)[0]
	q.Skills = list()
	a.After = list()
	q.Continuous, q.Discrete = q.Continuous[:0], q.Discrete[:0]
	for _, bits := range list() {
		q.Continuous = append(q.Continuous, math.Float32frombits(uint32(bits)))
	}
	for range take(1)[0] {
		q.Discrete = append(q.Discrete, list())
	}
}
