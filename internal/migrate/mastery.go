package migrate

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"mastery/internal/features"
)

// Tracked returns an encoder that has a tracker, unless it is for a model of cards. Before version 3 only the default
// model had one, and a first fit that a final one will replace may have none. Such an encoder gets the default
// parameters, and takes its easiness from itemChances: the model's p for a new student on each trained item, which is
// not asked for until mastery is.
func Tracked(e *features.Encoder, itemChances func() []float32) *features.Encoder {
	if e.OwnCards || e.Tracker != nil && (e.Easiness != nil || e.Tracker.Baseline != nil || e.Tracker.FindBaseline != nil) {
		return e
	}
	tracked := new(*e)
	tracked.Tracker = features.DefaultTracker()
	tracked.Tracker.Timed = e.UsesTime()
	tracked.Tracker.FindBaseline = sync.OnceValue(func() *features.Baseline { return baselineOf(e, itemChances()) })
	return tracked
}

// baselineOf parts the logits of the items' chances into their mean, each skill's mean, and the rest.
// An item weighs as much as it was answered.
func baselineOf(e *features.Encoder, chances []float32) *features.Baseline {
	b := &features.Baseline{Skills: make([]float32, len(e.Skills.Names)), Items: make([]float32, len(chances))}
	var answers float32
	for item, p := range chances {
		b.Items[item] = float32(math.Log(float64(p) / (1 - float64(p))))
		b.Intercept += b.Items[item] * float32(e.ItemAnswers[item])
		answers += float32(e.ItemAnswers[item])
	}
	b.Intercept /= max(answers, 1)
	skillAnswers := make([]float32, len(b.Skills))
	for item, logit := range b.Items {
		for _, skill := range e.ItemSkills[item] {
			b.Skills[skill] += (logit - b.Intercept) * float32(e.ItemAnswers[item])
			skillAnswers[skill] += float32(e.ItemAnswers[item])
		}
	}
	for skill := range b.Skills {
		b.Skills[skill] /= max(skillAnswers[skill], 1)
	}
	for item := range b.Items {
		b.Items[item] -= b.OfSkills(e.ItemSkills[item])
	}
	return b
}

// recalled is an answer on a skill, as far as a saved student tells of it.
type recalled struct {
	tally   *features.Tally
	correct bool
	// time is NaN where it was not saved. place is how far through the skill's answers it came, from 0 to 1.
	time, place float64
}

// Levels gives levels to a student who was saved by a model without a tracker, and reports whether they lacked them.
// It has the tracker learn each skill's answers again, by their times or else in turns. For a skill, wrong returns a bit
// for each of its last 64 answers, the latest lowest.
func Levels(e *features.Encoder, s *features.Student, wrong func(skill features.ID) uint64) bool {
	if e.Tracker == nil || s.Total.Level.Answers > 0 || s.Total.Attempts == 0 {
		return false
	}
	var answers []recalled
	for i := range s.Skills.List {
		tally := &s.Skills.List[i]
		answers = appendRecalled(answers, tally, wrong(tally.ID))
	}
	slices.SortStableFunc(answers, func(a, b recalled) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.place, b.place))
	})
	for _, answer := range answers {
		easiness := float64(e.TypicalEasiness(answer.tally.ID))
		e.Tracker.Learn(&s.Total.Level, []*features.Level{&answer.tally.Level}, easiness, answer.correct, answer.time)
	}
	s.Total.Level.Answers = s.Total.Attempts
	for i := range s.Skills.List {
		tally := &s.Skills.List[i]
		tally.Level.Time = cmp.Or(tally.Level.Time, tally.Trace.Time, s.LastTime)
	}
	return true
}

// appendRecalled appends a skill's answers in order. The wins among those before the last 64 are spread evenly.
func appendRecalled(answers []recalled, tally *features.Tally, wrong uint64) []recalled {
	attempts := int(tally.Attempts)
	earlier := max(attempts-64, 0)
	earlierWins := int(tally.Wins) - (attempts - earlier - bits.OnesCount64(wrong))
	for i := range attempts {
		correct := wrong>>(attempts-1-i)&1 == 0
		if i < earlier {
			correct = (i+1)*earlierWins/earlier > i*earlierWins/earlier
		}
		time := math.NaN()
		if len(tally.Events) == attempts {
			time = tally.Events[i].Time
		}
		answers = append(answers, recalled{tally, correct, time, (float64(i) + 0.5) / float64(attempts)})
	}
	return answers
}
