package model

import (
	"cmp"
	"slices"

	"mastery/internal/features"
	"mastery/internal/features/memory"
	"mastery/internal/model/learn"
)

// These bound the items that stand for a skill, so that mastery costs the same in any size of course.
const probesPerSkill, probesPerDeck = 8, 64

// MasteryOf returns a student's mastery of a skill, known or not, at a time or NaN. It is the features.Tracker's if
// there is one, the mean recall of the skill's probes in a model of cards, and otherwise ChanceOn.
func (m *Model) MasteryOf(s *learn.Student, user features.ID, time float64, skill features.ID) float32 {
	if m.Encoder.Tracker != nil {
		return m.Encoder.Mastery(&s.Student, skill, time)
	}
	cards, ok := m.Predictor.(learn.Remembering)
	if !ok {
		return m.ChanceOn(s, user, time, skill)
	}
	probes, sum := m.probesOf(skill), 0.0
	for _, probe := range probes {
		// On the day of a review recall is 1 whatever its outcome, so the next day's stands for it.
		card := m.Encoder.LocalCard(s.Items.Of(probe.Item))
		moment := m.Encoder.Days.Local(m.Encoder.Now(&s.Student, time))
		if memory.DaysBetween(card.Time, moment) == 0 {
			moment = card.Time + memory.Day
		}
		sum += cards.Memory().Chance(card, moment)
	}
	return float32(sum / float64(len(probes)))
}

// ChanceOn is the mean probability of a correct answer to a skill's probes.
func (m *Model) ChanceOn(s *learn.Student, user features.ID, time float64, skill features.ID) float32 {
	questions := slices.Clone(m.probesOf(skill))
	for i := range questions {
		questions[i].User, questions[i].Time = user, time
	}
	p := make([]float32, len(questions))
	m.Predictor.Predict(s, questions, p)
	var sum float32
	for _, value := range p {
		sum += value
	}
	return sum / float32(len(p))
}

// Memory returns the model of cards that the model is or reads, or nil.
func (m *Model) Memory() *memory.Model {
	if cards, ok := m.Predictor.(learn.Remembering); ok {
		return cards.Memory()
	} else if m.Encoder.Memory != nil {
		return &m.Encoder.Memory.Model
	}
	return nil
}

// probesOf returns the questions that stand for a skill.
func (m *Model) probesOf(skill features.ID) []features.Question {
	m.probed.Do(func() {
		_, ofCards := m.Predictor.(learn.Remembering)
		m.probes = chooseProbes(m.Encoder, ofCards)
	})
	switch {
	case skill >= 0 && m.probes[skill] != nil:
		return m.probes[skill]
	case m.Encoder.SkillSource == features.FromItems:
		return []features.Question{{Item: skill, Skills: []features.ID{skill}}}
	}
	return []features.Question{{Item: -1, Skills: []features.ID{skill}}}
}

// chooseProbes prefers items that training saw, then those with the fewest other skills, then the most answered.
// The most answered cards are those most often forgotten, so cards are taken evenly from that order.
func chooseProbes(e *features.Encoder, ofCards bool) [][]features.Question {
	items := make([]features.ID, len(e.ItemSkills))
	for i := range items {
		items[i] = features.ID(i)
	}
	slices.SortStableFunc(items[:e.Items.Trained], func(a, b features.ID) int {
		return cmp.Or(cmp.Compare(len(e.ItemSkills[a]), len(e.ItemSkills[b])), cmp.Compare(e.ItemAnswers[b], e.ItemAnswers[a]))
	})
	probes := make([][]features.Question, len(e.Skills.Names))
	for _, item := range items {
		for _, skill := range e.ItemSkills[item] {
			if ofCards || len(probes[skill]) < probesPerSkill {
				probes[skill] = append(probes[skill], features.Question{Item: item, Skills: e.ItemSkills[item]})
			}
		}
	}
	for skill, all := range probes {
		if len(all) > probesPerDeck {
			probes[skill] = make([]features.Question, probesPerDeck)
			for i := range probes[skill] {
				probes[skill][i] = all[(2*i+1)*len(all)/(2*probesPerDeck)]
			}
		}
	}
	return probes
}
