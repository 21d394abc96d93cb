package features

import (
	"maps"
	"slices"
	"strings"

	"mastery/data/schema"
	"mastery/internal/base/spelling"
)

// Holds reports whether the encoder has an id that is spelled just so.
func (e *Encoder) Holds(kind schema.IDKind, name string) bool {
	switch kind {
	case schema.StudentID:
		return e.Users.holds(name)
	case schema.ItemID:
		return e.Items.holds(name) || slices.Contains(e.catalogue.order, name)
	}
	return e.Skills.holds(name)
}

func (v *Vocabulary) holds(name string) bool {
	id, ok := v.ids[name]
	return ok && id >= 0 && v.Names[id] == name
}

// ignoreCaseOfSkills makes skills compare as such, and items too where each is named by its skills.
func (e *Encoder) ignoreCaseOfSkills() {
	if e.Skills == nil || e.SkillSource == FromItems || e.Skills.ofSkills {
		return
	}
	e.Skills.ofSkills = true
	e.Skills.index()
	if e.SkillSource == FromRows && e.itemsAreSkills() {
		e.Items.ofSkills = true
		e.Items.index()
	}
}

func (e *Encoder) itemsAreSkills() bool {
	for item, skills := range e.ItemSkills {
		var names []string
		for _, skill := range skills {
			names = append(names, e.SkillName(skill))
		}
		parts := strings.Split(e.Items.Names[item], "~~")
		if !slices.Equal(slices.Sorted(slices.Values(parts)), slices.Sorted(slices.Values(names))) {
			return false
		}
	}
	return len(e.ItemSkills) > 0
}

// keepApart gives ids of their own to new items that are listed side by side, though spelled nearly alike.
// It does not change the vocabulary that the encoder had, which a copy of it may share.
func (e *Encoder) keepApart(items []NewItem) {
	var names schema.Vocabulary
	for _, item := range items {
		names.Add(item.Name)
	}
	apart := slices.Concat(spelling.Rule(e.Items.Key).Groups(names.Names())...)
	if apart == nil {
		return
	}
	known := *e.Items
	known.ids = maps.Clone(known.ids)
	for _, name := range apart {
		if e.Items.ID(name) < 0 {
			known.ids[name] = HashID(name)
		}
	}
	e.Items = &known
	if e.SkillSource == FromItems {
		e.Skills = e.Items
	}
}

// Rename gives the tally of one id to another, which has none.
func (t *Tallies) Rename(from, to ID) {
	list := t.List
	if place := slices.IndexFunc(list, func(tally Tally) bool { return tally.ID == from }); place >= 0 {
		list[place].ID = to
		*t = Tallies{List: list}
	}
}
