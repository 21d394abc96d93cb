package tutor

import (
	"math"
	"slices"
	"time"

	"mastery/internal/features"
	"mastery/internal/features/memory"
	"mastery/internal/features/timeline"
)

// Question is what is known before an answer, by name. Its fields are those of mastery.Question.
type Question struct {
	Item       string
	Time       time.Time
	Skills     []string
	Discrete   map[string][]string
	Continuous map[string]float64
}

// Facts are what is known of an answer beside its outcome. Its fields are those of mastery.Facts.
type Facts struct {
	Duration float64
	Grade    int
	Note     string
	After    map[string]string
}

// Answer is a question with its outcome.
type Answer struct {
	Question
	Facts
	Correct bool
	// Joined says that it was given at once with the answer that arrived before it.
	Joined bool
	// Stamped says that its time is that of its arrival, since it came with none.
	Stamped bool
}

// translate puts a question in the model's ids, as features.LogEncoder does with a row of a log.
// The result is the one element of s.questions, and is valid until the student's next call.
func (s *Student) translate(from *Question) *features.Question {
	s.reserve(1)
	e, to := s.tutor.Model.Encoder, &s.questions[0]
	to.User, to.Item, to.Time = s.User, s.idOf(e.Items, from.Item), timeline.Seconds(from.Time)
	switch {
	case e.SkillSource == features.FromItems:
		to.Skills = s.lookUp(e.Skills, []string{from.Item})
	case len(from.Skills) > 0 && e.TakesSkills(to.Item):
		to.Skills = s.lookUp(e.Skills, from.Skills)
	default:
		to.Skills = e.SkillsOf(to.Item)
	}
	to.Discrete, to.Continuous = to.Discrete[:0], to.Continuous[:0]
	for _, known := range e.Discrete {
		to.Discrete = append(to.Discrete, s.lookUp(known, from.Discrete[known.Column]))
	}
	for _, column := range e.Continuous {
		value, ok := from.Continuous[column]
		if !ok {
			value = math.NaN()
		}
		to.Continuous = append(to.Continuous, float32(value))
	}
	return to
}

// translateAnswer is translate for an answer. It also keeps the names that the model does not know.
func (s *Student) translateAnswer(from *Answer) features.Answer {
	e := s.tutor.Model.Encoder
	to := features.Answer{
		Question: s.translate(&from.Question), Correct: from.Correct,
		Duration: float32(from.Duration), Note: features.NoteID(from.Note),
	}
	if from.Grade >= int(memory.Again) && from.Grade <= int(memory.Easy) {
		to.Grade = memory.Grade(from.Grade)
	}
	if e.Facts != nil {
		first := len(s.ids)
		for _, column := range e.Facts.After {
			s.ids = append(s.ids, column.Values.ID(from.After[column.Values.Column]))
		}
		to.After = s.ids[first:]
	}
	if e.SkillSource == features.FromItems || s.tutor.Model.Memory() != nil { // only then is an item scheduled
		s.keepName(to.Item, from.Item)
	}
	if len(to.Skills) > 0 && to.Skills[0] < 0 {
		for _, name := range from.Skills {
			s.keepName(s.idOf(e.Skills, name), name)
		}
	}
	return to
}

// keepName remembers the name of an id that is a hash.
func (s *Student) keepName(id features.ID, name string) {
	if id >= 0 {
		return
	}
	if s.NewNames == nil {
		s.NewNames = map[features.ID]string{}
	}
	s.NewNames[id] = name
}

// lookUp returns the ascending set of the names' ids, which is valid until the next reserve.
func (s *Student) lookUp(known *features.Vocabulary, names []string) []features.ID {
	first := len(s.ids)
	for _, name := range names {
		s.ids = append(s.ids, s.idOf(known, name))
	}
	slices.Sort(s.ids[first:])
	return slices.Compact(s.ids[first:])
}
