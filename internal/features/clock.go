package features

import "math"

// SessionSeconds is the longest pause inside a session. A log's time is often that of the answer, so such a pause holds
// the time spent thinking, which a live system does not know when it asks.
const SessionSeconds = 30 * 60

const hour, day = 3600, 24 * 3600

// stubbornAnswers is the number of answers in a row that overrule a clock which is ahead of them.
const stubbornAnswers = 3

// Clock follows the times of a student's answers, in seconds.
type Clock struct {
	// Timed is set once an answer had a time.
	Timed     bool
	FirstTime float64
	LastTime  float64
	// Leapt is set while LastTime rests on one answer that came after a break. PriorTime is the clock before it.
	Leapt     bool
	PriorTime float64
	// Behind counts the latest answers in a row that were dated well before the clock, and Misdated all that were before it.
	Behind   int
	Misdated int
}

// contradicts reports whether a time falls inside the clock's last leap, which was then a date in the future.
func (c *Clock) contradicts(time float64) bool {
	return c.Leapt && time >= c.PriorTime && time < c.LastTime-SessionSeconds
}

// Now returns the moment at which a question with that time, or NaN, counts as asked.
func (e *Encoder) Now(s *Student, time float64) float64 {
	if e.NoGap {
		time = math.NaN()
	}
	last := s.LastTime
	if s.contradicts(time) {
		last = s.PriorTime
	}
	if s.Timed && (math.IsNaN(time) || time-last <= SessionSeconds) {
		return last
	}
	return time
}

// AdvanceClock takes the time of an answer, which may be NaN. One that is before the clock counts as given at it,
// unless it shows the clock to be wrong.
func (s *Student) AdvanceClock(time float64) {
	switch {
	case math.IsNaN(time):
	case !s.Timed:
		s.Clock = Clock{Timed: true, FirstTime: time, LastTime: time, Leapt: true}
	case time > s.LastTime:
		s.Leapt, s.PriorTime, s.LastTime, s.Behind = time-s.LastTime > SessionSeconds, s.LastTime, time, 0
	case time == s.LastTime:
		s.Behind = 0
	case time < s.LastTime-SessionSeconds:
		s.Misdated++
		s.Behind++
		if s.contradicts(time) || s.Behind >= stubbornAnswers {
			s.rewind(time)
		}
	default:
		s.Misdated++
	}
}

// rewind sets the clock back, and takes all that was dated later as done at that time.
func (s *Student) rewind(time float64) {
	s.Clock = Clock{Timed: true, FirstTime: min(s.FirstTime, time), LastTime: time, Misdated: s.Misdated}
	s.Total.rewind(time)
	for _, tallies := range []*Tallies{&s.Skills, &s.Items, &s.Notes} {
		for i := range tallies.List {
			tallies.List[i].rewind(time)
		}
	}
}

func (t *Tally) rewind(time float64) {
	t.Trace.Time, t.Level.Time, t.Card.Time = min(t.Trace.Time, time), min(t.Level.Time, time), min(t.Card.Time, time)
	for i := range t.Events {
		t.Events[i].Time = min(t.Events[i].Time, time)
	}
}
