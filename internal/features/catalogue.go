package features

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// NewItem is an item that training never saw, as an item table describes it.
type NewItem struct {
	Name   string   `json:"name"`
	Skills []string `json:"skills,omitempty"`
	// Score is what Content or Authored makes of its description, if the model has either.
	Score *float32 `json:"score,omitempty"`
}

// catalogue finds new items by their ids, which are those of any other unknown name.
type catalogue struct {
	// order has the items that no vocabulary lists.
	order      []string
	entries    map[ID]catalogueEntry
	skillNames map[ID]string
	// hasRetagged is set if any entry is of a trained item.
	hasRetagged bool
}

type catalogueEntry struct {
	skills []ID
	score  *float32
}

// addItems does not change the catalogue that the encoder had, which a copy of it may share.
func (e *Encoder) addItems(items []NewItem) {
	e.ignoreCaseOfSkills()
	e.keepApart(items)
	c := catalogue{slices.Clone(e.catalogue.order), map[ID]catalogueEntry{}, map[ID]string{}, e.catalogue.hasRetagged}
	maps.Copy(c.entries, e.catalogue.entries)
	maps.Copy(c.skillNames, e.catalogue.skillNames)
	for _, item := range items {
		id, entry := e.Items.ID(item.Name), catalogueEntry{score: item.Score}
		earlier, listed := c.entries[id]
		if !listed && id < 0 {
			c.order = append(c.order, item.Name)
		}
		for _, name := range item.Skills {
			entry.skills, c.skillNames[e.Skills.ID(name)] = append(entry.skills, e.Skills.ID(name)), name
		}
		slices.Sort(entry.skills)
		if entry.skills == nil {
			entry.skills = earlier.skills
		}
		c.entries[id] = catalogueEntry{slices.Compact(entry.skills), cmp.Or(entry.score, earlier.score)}
	}
	e.catalogue = c
}

// WithItems returns a copy of the encoder that also knows the new items among these. It is stored as the encoder is,
// so a student's state means the same to both. The notes say what could not be used.
func (e *Encoder) WithItems(items []schema.Item) (wider *Encoder, notes []string, err error) {
	added, notes, err := e.describe(items)
	if err != nil {
		return nil, nil, err
	}
	wider = new(*e)
	wider.addItems(added)
	wider.addListings(listingsOf(items))
	wider.LayOut()
	return wider, notes, nil
}

// Retagged returns a copy of the encoder in which these items, which it was trained on, have other skills.
// Those overrule any that come with a question.
func (e *Encoder) Retagged(items []NewItem) *Encoder {
	wider := new(*e)
	wider.addItems(items)
	wider.catalogue.hasRetagged = true
	wider.LayOut()
	return wider
}

// Retags reports whether a description gives a trained item other skills than it has.
func (e *Encoder) Retags(item schema.Item) bool {
	id := e.Items.ID(item.ID)
	if len(item.Skills) == 0 || e.SkillSource == FromItems || !e.Items.IsTrained(id) {
		return false
	}
	var skills []ID
	for _, name := range item.Skills {
		skills = append(skills, e.Skills.ID(name))
	}
	slices.Sort(skills)
	return !slices.Equal(slices.Compact(skills), slices.Sorted(slices.Values(e.SkillsOf(id))))
}

// isRetagged reports whether Retagged has given a trained item its skills.
func (e *Encoder) isRetagged(item ID) bool {
	return e.catalogue.hasRetagged && e.Items.IsTrained(item) && e.catalogue.entries[item].skills != nil
}

// AdoptItems adds the new items among these to an encoder that is being fitted, which will store them.
func (e *Encoder) AdoptItems(items []schema.Item) (err error) {
	e.NewItems, _, err = e.describe(items)
	e.addItems(e.NewItems)
	e.Listings = listingsOf(items)
	e.addListings(e.Listings)
	return err
}

// describe returns what the encoder can use of each new item. Trained items keep what was learned of them.
func (e *Encoder) describe(items []schema.Item) (added []NewItem, notes []string, err error) {
	var lostSkills, lostContent, strangeSkill string
	for _, item := range items {
		if e.Items.IsTrained(e.Items.ID(item.ID)) {
			continue
		}
		entry := NewItem{Name: item.ID}
		if e.SkillSource != FromItems {
			entry.Skills = item.Skills
			if i := slices.IndexFunc(item.Skills, func(name string) bool { return e.Skills.ID(name) < 0 }); i >= 0 {
				strangeSkill = item.Skills[i]
			}
		} else if item.Skills != nil {
			lostSkills = item.ID
		}
		switch {
		case e.Content != nil:
			entry.Score, err = e.Content.score(&item)
		case e.Authored != nil:
			entry.Score, err = e.Authored.score(&item)
		case item.Text != "" || item.Embedding != nil:
			lostContent = item.ID
		}
		if err != nil {
			return nil, nil, err
		}
		added = append(added, entry)
	}
	for _, note := range [][2]string{
		{lostSkills, "the model was trained without skills, so those of new items, such as %s, are not used"},
		{lostContent, "the model has learned nothing from text or embeddings, so those of new items, such as %s, are not used; " +
			"train the default model with --item-table"},
		{strangeSkill, "a new item has a skill that training never saw, such as %s, which has no weights of its own"},
	} {
		if note[0] != "" {
			notes = append(notes, fmt.Sprintf(note[1], usertext.Quote(note[0])))
		}
	}
	return added, notes, nil
}

// ItemNames lists the items of the training rows, the q-matrix and the item tables. The caller must not change them.
func (e *Encoder) ItemNames() []string {
	if len(e.catalogue.order) == 0 {
		return e.Items.Names
	}
	return slices.Concat(e.Items.Names, e.catalogue.order)
}

// NewItemNames lists those of ItemNames that no vocabulary has. The caller must not change them.
func (e *Encoder) NewItemNames() []string { return e.catalogue.order }

// KnowsItem reports whether an item was trained on, is in the q-matrix, or has been described in a way that the model can use.
func (e *Encoder) KnowsItem(name string) bool {
	id := e.Items.ID(name)
	entry := e.catalogue.entries[id]
	return id >= 0 || entry.skills != nil || entry.score != nil
}

// SkillName returns "" for a skill that only a log has named.
func (e *Encoder) SkillName(skill ID) string {
	if skill >= 0 {
		return e.Skills.Names[skill]
	}
	return e.catalogue.skillNames[skill]
}

// UnknownNames returns the names of a log's items and skills that are in no vocabulary, by their ids.
func (e *Encoder) UnknownNames(log *schema.Log) map[ID]string {
	unknown := map[ID]string{}
	add := func(known *Vocabulary, names []string) {
		for _, name := range names {
			if id := known.ID(name); id < 0 {
				unknown[id] = name
			}
		}
	}
	add(e.Items, log.Item.IDs.Names())
	if log.Skills != nil {
		add(e.Skills, log.Skills.IDs.Names())
	}
	return unknown
}

// SkillsOf returns the skills of an item that is asked without any. The caller must not change them.
func (e *Encoder) SkillsOf(item ID) []ID {
	if (!e.Items.IsTrained(item) || e.catalogue.hasRetagged) && e.catalogue.entries[item].skills != nil {
		return e.catalogue.entries[item].skills
	}
	switch {
	case uint64(item) < uint64(len(e.ItemSkills)):
		return e.ItemSkills[item]
	case e.SkillSource == FromItems:
		return []ID{item}
	}
	return nil
}

// TakesSkills reports whether skills that come with a question about the item replace its usual ones.
// A q-matrix overrules them, but for a new item that it gives none.
func (e *Encoder) TakesSkills(item ID) bool {
	if e.SkillSource == FromRows {
		return !e.isRetagged(item)
	}
	return e.SkillSource == FromQMatrix && !e.Items.IsTrained(item) && len(e.SkillsOf(item)) == 0
}
