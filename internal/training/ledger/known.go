package ledger

import (
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/random"
	"mastery/internal/features/timeline"
)

// mark tells a student's answers that shaped the model from their later ones, and from a namesake's.
type mark struct {
	// last is the time of the latest, or 0 in a log without times.
	last float64
	// checksum is of their outcomes, in any order.
	checksum uint32
	answers  int32
}

func hasShaped(part timeline.Part) bool { return part&(timeline.Training|timeline.Validation) != 0 }

func (m *mark) add(log *schema.Log, row, item int32) {
	m.answers++
	m.checksum += uint32(random.Scramble(uint64(item))) * uint32(log.Outcome[row])
	if log.Time != nil {
		m.last = max(m.last, log.Time[row])
	}
}

// sealed keeps so few bits of the checksum that no answer can be worked out from it.
func (m mark) sealed() mark {
	const answersPerBit, mostBits = 4, 16
	m.checksum &= 1<<min(m.answers/answersPerBit, mostBits) - 1
	return m
}

// Known marks the rows of a log that have shaped the model. Unlike Parts, it does not take the log for the model's
// own with more answers: it may hold only a student's later answers, or be of another class with the same ids.
func (l *Ledger) Known(log *schema.Log) []bool {
	log = l.respell(log)
	known, items, m := make([]bool, log.Len()), itemHashes(log), l.matcher()
	marks := l.marksByStudent()
	same, namesakes := 0, 0
	for history := range timeline.New(log).Students() {
		if len(history) == 0 {
			continue
		}
		student := hash(log.User.At(int(history[0])))
		m.open(student)
		stored := marks[student]
		isTimed := log.Time != nil && stored.last > 0
		var seen mark
		hasNew := false
		for _, row := range history {
			if log.Outcome[row] == schema.Unanswered {
				continue
			}
			item := items[log.Item.Codes[row]]
			part := m.match(item)
			hasNew = hasNew || part == 0
			known[row] = hasShaped(part)
			if known[row] {
				seen.add(log, row, item)
			}
		}
		isWhole := !slices.ContainsFunc(m.appendUnmatched(nil), func(entry int32) bool { return hasShaped(partOf(entry)) })
		isChecked := isWhole && seen.answers > 0 && seen.answers == stored.answers
		switch {
		case isChecked && seen.sealed().checksum == stored.checksum:
			same++
			if !isTimed || seen.last < stored.last+timeline.Day { // a day allows for another zone
				continue
			}
		case isChecked:
			namesakes++
		}
		// A student's later answers count their tries from the start again, and so match by chance.
		for _, row := range history {
			if isTimed && log.Time[row] > stored.last || !isTimed && !isWhole && hasNew {
				known[row] = false
			}
		}
	}
	if namesakes > same {
		clear(known)
	}
	return known
}
