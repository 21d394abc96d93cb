package timeline

import (
	"math"
	"slices"
	"time"

	"mastery/data/schema"
)

// The rule for time, which training, the commands, the Go API and the server all follow:
//
//   - A student's answers count in the order of their times. Those with one time count in the order of their arrival.
//   - An answer with no time has that of the student's answer before it, or else that of their first dated one.
//   - A question sees the answers up to its time, and no later one.
//   - A question with no time is asked at the last time of the history that can be believed: see LastTime.
//   - A question within a session is asked at the time of the answer before it: see features.Encoder.Now.
//
// New orders a log so, and tutor.Student orders answers as they arrive.

// Day is in seconds, as all times are.
const Day = 24 * 60 * 60

const (
	// StrayDays is how long after all other answers the last strayAnswers of a class, or fewer, are not believed.
	StrayDays, strayAnswers = 90, 2
	// leastOthers is the number of other answers from which a few can stand apart.
	leastOthers = 10
)

// Seconds returns a moment with the same bits as the reader of logs gives it. The zero time is NaN.
func Seconds(t time.Time) float64 {
	if t.IsZero() {
		return math.NaN()
	}
	return float64(t.UnixMicro()) / 1e6
}

// FirstDate is the start of 1980.
const FirstDate = 315_532_800

// IsDate is false for a time before FirstDate, which counts from the start of a course and not from 1970.
func IsDate(seconds float64) bool { return seconds >= FirstDate }

// Tomorrow is the time after which an answer is dated in the future. A day allows for every zone.
func Tomorrow() float64 { return float64(time.Now().Unix() + Day) }

// HasOwnClock reports whether so many of a history's answers are in the future that it does not follow the calendar.
func HasOwnClock(future, answers int) bool { return 2*future > answers }

// LastTime returns the latest time of a log that can be believed, or NaN, and the number of answers dated after it.
// Those lie in the future, or long after all the rest of a class. A lone student may well come back after months.
func LastTime(log *schema.Log) (last float64, misdated int) {
	if log.Time == nil {
		return math.NaN(), 0
	}
	// latest has the last few times that are not in the future, the latest first.
	latest := slices.Repeat([]float64{math.Inf(-1)}, strayAnswers+1)
	answers, future, tomorrow := 0, 0, Tomorrow()
	for row, t := range log.Time {
		if log.Outcome[row] == schema.Unanswered {
			continue
		}
		answers++
		if t > tomorrow {
			future++
			continue
		}
		for i := 0; t > latest[strayAnswers]; i++ {
			if t > latest[i] {
				t, latest[i] = latest[i], t
			}
		}
	}
	if answers == 0 || HasOwnClock(future, answers) {
		return slices.Max(log.Time), 0
	}
	for strays := strayAnswers; strays > 0 && log.User.IDs.Len() > 1; strays-- {
		standApart := latest[strays-1]-latest[strays] > StrayDays*Day
		if standApart && answers-future >= leastOthers+strays {
			return latest[strays], future + strays
		}
	}
	return latest[0], future
}
