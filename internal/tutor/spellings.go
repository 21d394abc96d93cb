package tutor

import (
	"mastery/internal/base/compact"
	"mastery/internal/features"
)

// A saved student has only a hash of an id that the model does not know, and that may be the hash of one spelling
// and not of its key. So it cannot be converted as it is opened, but only when that spelling comes again.

// idOf returns the id under which the student has an item or a skill.
func (s *Student) idOf(known *features.Vocabulary, name string) features.ID {
	id := known.ID(name)
	if id >= 0 || s.origin == nil {
		return id
	}
	e := s.tutor.Model.Encoder
	areItems, areSkills := known == e.Items, known == e.Skills
	has := func(id features.ID) bool {
		return areItems && s.ByItem[id].Answers > 0 || areSkills && s.BySkill[id].Answers > 0
	}
	saved := features.HashID(name)
	switch {
	case saved == id || !has(saved):
		return id
	case has(id): // they were saved apart
		return saved
	}
	s.rewind()
	if areItems {
		rename(s.ByItem, &s.Knowledge.Items, saved, id)
	}
	if areSkills {
		rename(s.BySkill, &s.Knowledge.Skills, saved, id)
	}
	s.origin = compact.Append(nil, &s.state)
	return id
}

func rename(records map[features.ID]Record, tallies *features.Tallies, from, to features.ID) {
	records[to] = records[from]
	delete(records, from)
	tallies.Rename(from, to)
}

// meetItems lets idOf see some items and their usual skills, which are then asked for by their ids alone.
func (s *Student) meetItems(items []string) {
	if s.origin == nil {
		return
	}
	e := s.tutor.Model.Encoder
	for _, item := range items {
		for _, skill := range e.SkillsOf(s.idOf(e.Items, item)) {
			if skill < 0 {
				s.idOf(e.Skills, e.SkillName(skill))
			}
		}
	}
}

// exposureOf returns the counts of Exposure.Given under the spellings of the items on offer.
func (c *Chooser) exposureOf(given map[string]int) map[string]int {
	if len(given) == 0 {
		return given
	}
	byID := map[features.ID]int{}
	for name, count := range given {
		byID[c.model.Encoder.Items.ID(name)] += count
	}
	offered := map[string]int{}
	for place, id := range c.items {
		if count := byID[id]; count > 0 {
			offered[c.names[place]] = count
		}
	}
	return offered
}

// liveName returns the name by which live items tell a student from the others, whatever its spelling.
func (t *Tutor) liveName(student string) string {
	if t.live.told != nil {
		return student // whoever calls Tell has one spelling for each
	}
	known := t.Model.Encoder.Users
	if id := known.ID(student); id >= 0 {
		return known.Names[id]
	}
	return known.Key(student)
}
