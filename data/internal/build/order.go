package build

import (
	"math"
	"slices"

	"mastery/data/internal/dates"
	"mastery/internal/base/usertext"
)

// settleOrder decides what becomes of times that may not be what they seem: those that a spreadsheet has rounded,
// times of day with no date, and a column called just "time", which may be how long the answers took.
func (b *Builder) settleOrder() {
	log := &b.Log
	if log.Time == nil {
		return
	}
	if b.Clock.Rounded != "" {
		b.rankByTimes()
		return
	}
	hours := b.Clock.Kind == dates.Hours
	if !hours && (!b.vagueTime || b.Clock.Kind == dates.Dates || slices.Max(log.Time) > 1e8) {
		return
	}
	steps := b.countSteps()
	// A later log is read as its model's was, and a column that the user has named is not set aside.
	isOpen := b.Options.Stored == nil && b.Options.TimeColumn == ""
	switch {
	case steps.back == 0:
	case isOpen && steps.areRandom() && b.timesAreSkewed():
		b.keepFileOrder("they are how long the answers took")
	case isOpen && hours && steps.spanDays():
		b.keepFileOrder("they span several days, and have no date")
	case hours:
		b.Warn("its times of day have no date, and reorder students' answers; if they span several days, " +
			"or are how long the answers took, use --time-column none")
	default:
		b.Warn("the column \"time\" reorders students' answers, but may be how long they took; " +
			"if so use --time-column none, and if not, --time-column time")
	}
}

// rankByTimes keeps of the times only their order, since rounding has lost the gaps between them.
func (b *Builder) rankByTimes() {
	log := &b.Log
	if log.Rank == nil {
		log.Rank = make([]int64, log.Len())
		for row, t := range log.Time {
			log.Rank[row] = int64(t)
		}
	}
	log.Time, log.Undated = nil, nil
	b.explainRole("time", "only their order is used: a spreadsheet has rounded them, as in "+
		usertext.Quote(b.Clock.Rounded))
}

func (b *Builder) keepFileOrder(reason string) {
	b.Log.Time, b.Log.Undated, b.Log.Offsets = nil, nil, nil
	b.keepsFileOrder = true
	b.explainRole("time", "not used, and the file's order is kept: "+reason)
}

// steps describes how time moves from each of a student's rows to their next.
type steps struct {
	forward, back int
	// adjacent counts those of them between rows that are neighbours in the file.
	adjacent int
	// secondsBack is the sum of the steps back.
	secondsBack float64
}

func (b *Builder) countSteps() (s steps) {
	log := &b.Log
	previous := slices.Repeat([]int{-1}, log.User.IDs.Len())
	for row, student := range log.User.Codes {
		before := previous[student]
		previous[student] = row
		if before < 0 || log.Time[row] == log.Time[before] {
			continue
		}
		if before == row-1 {
			s.adjacent++
		}
		if log.Time[row] > log.Time[before] {
			s.forward++
		} else {
			s.back++
			s.secondsBack += log.Time[before] - log.Time[row]
		}
	}
	return s
}

// areRandom reports whether time goes back about as often as forward, in a file whose rows were not shuffled.
func (s steps) areRandom() bool {
	const leastSteps = 30
	all := s.forward + s.back
	return all >= leastSteps && 2*s.adjacent > all && math.Abs(float64(s.back)/float64(all)-0.5) < 0.15
}

// spanDays reports whether times of day run on within sittings and fall far back between them, or pass midnight.
func (s steps) spanDays() bool {
	const halfAnHour, halfADay = 1800, 43200
	meanBack := s.secondsBack / float64(s.back)
	return meanBack > halfADay || meanBack > halfAnHour && s.forward >= 3*s.back
}

// timesAreSkewed reports whether most students have many short times and a few long ones, as durations do.
// A clock spreads a student's times about evenly on both sides of their median.
func (b *Builder) timesAreSkewed() bool {
	const leastAnswers = 5
	ofStudent := make([][]float64, b.Log.User.IDs.Len())
	for row, student := range b.Log.User.Codes {
		ofStudent[student] = append(ofStudent[student], b.Log.Time[row])
	}
	judged, skewed := 0, 0
	for _, times := range ofStudent {
		if len(times) < leastAnswers {
			continue
		}
		slices.Sort(times)
		last := len(times) - 1
		median := (times[last/2] + times[(last+1)/2]) / 2
		judged++
		if median < longestUsualAnswer && times[last]-median > 1.5*(median-times[0]) {
			skewed++
		}
	}
	return 2*skewed > judged
}

// longestUsualAnswer is five minutes in milliseconds, the finest unit in which durations are usually given.
const longestUsualAnswer = 300_000
