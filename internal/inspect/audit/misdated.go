package audit

import (
	"math"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

const (
	secondsPerDay = 24 * 60 * 60
	// The last strayAnswers of a log, or fewer, are misdated if they come strayDays after all the others.
	strayAnswers, strayDays = 2, 90
	// leastOthers is the number of other answers from which a few can stand apart.
	leastOthers = 10
)

// LastTime returns the latest time of a log that can be believed, or NaN, and the number of answers dated after it.
// Those lie in the future, or long after all the others.
func LastTime(log *schema.Log) (last float64, misdated int) {
	tomorrow := float64(time.Now().Unix() + secondsPerDay)
	// latest has the last few times that are not in the future, the latest first.
	var latest [strayAnswers + 1]float64
	for i := range latest {
		latest[i] = math.Inf(-1)
	}
	answers, future, all := 0, 0, math.Inf(-1)
	for row, t := range log.Time {
		if t > all {
			all = t
		}
		if log.Outcome[row] == schema.Unanswered {
			continue
		}
		if answers++; t > tomorrow {
			future++
			continue
		}
		for i := 0; t > latest[strayAnswers]; i++ {
			if t > latest[i] {
				t, latest[i] = latest[i], t
			}
		}
	}
	switch {
	case log.Time == nil:
		return math.NaN(), 0
	case 2*future > answers: // its clock is not the calendar's
		return all, 0
	}
	for strays := strayAnswers; strays > 0 && answers-future >= leastOthers+strays; strays-- {
		if latest[strays-1]-latest[strays] > strayDays*secondsPerDay {
			return latest[strays], future + strays
		}
	}
	if future > 0 {
		return latest[0], future
	}
	return all, 0
}

// DateWarnings reports the answers that LastTime does not believe.
func DateWarnings(log *schema.Log) []string {
	last, misdated := LastTime(log)
	if misdated == 0 {
		return nil
	}
	for row, t := range log.Time {
		if t > last && log.Outcome[row] != schema.Unanswered {
			return []string{english.Sprintf("answers are dated in the future, or over %d days after all the others: %d, such as that of %s to %s; "+
				"they count as their students' last, so mend their times if they are wrong",
				strayDays, misdated, usertext.Quote(log.User.At(row)), usertext.Quote(log.Item.At(row)))}
		}
	}
	return nil
}
