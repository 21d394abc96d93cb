package ledger

import (
	"slices"

	"mastery/data/schema"
	"mastery/internal/features/timeline"
)

// Changes say what has become of a ledger's answers in a later log.
type Changes struct {
	// Remaining counts the answers that the log still has.
	Remaining int
	// Mended counts the students who have lost an answer, or whose outcomes are known to differ.
	// Students also counts those whose answers have other times, as they do after starting again.
	Mended, Students int
}

// Changes compares a log with the one that was recorded, which it should hold whole.
func (l *Ledger) Changes(log *schema.Log) (c Changes) {
	log = l.respell(log)
	items, m, marks := itemHashes(log), l.matcher(), l.marksByStudent()
	for history := range timeline.New(log).Students() {
		if len(history) == 0 {
			continue
		}
		student := hash(log.User.At(int(history[0])))
		m.open(student)
		var seen mark
		for _, row := range history {
			item := items[log.Item.Codes[row]]
			part := m.match(item)
			if part != 0 {
				c.Remaining++
			}
			if hasShaped(part) {
				seen.add(log, row, item)
			}
		}
		stored := marks[student]
		isChecked := seen.answers > 0 && seen.answers == stored.answers
		hasLost := slices.ContainsFunc(m.appendUnmatched(nil), func(entry int32) bool { return partOf(entry) != 0 })
		switch {
		case hasLost || isChecked && seen.sealed().checksum != stored.checksum:
			c.Mended++
		case isChecked && stored.last > 0 && seen.last > stored.last+timeRounding:
			c.Students++
		}
	}
	for _, entries := range m.unopened {
		c.Mended += min(len(entries), 1)
	}
	c.Students += c.Mended
	return c
}

// timeRounding is more than storing a time can change it by, in seconds.
const timeRounding = 1e-3

func (l *Ledger) marksByStudent() map[int64]mark {
	marks := map[int64]mark{}
	for i, own := range l.marks {
		marks[l.students[i]] = own
	}
	return marks
}
