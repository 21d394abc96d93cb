package records

import (
	"cmp"
	"maps"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/spelling"
	"mastery/internal/features"
	"mastery/internal/store"
)

// storedByCode returns the spelling of each stored item by the encoder's id for it.
func (c *Catalogue) storedByCode() map[features.ID]string {
	spellings := make(map[features.ID]string, len(c.stored))
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(c.stored))) {
		spellings[c.encoder.Items.ID(id)] = id
	}
	return spellings
}

// spell returns an item's id as it is stored, or else as the model has it, or else as it is.
func (c *Catalogue) spell(id string) string {
	if _, isStored := c.stored[id]; isStored {
		return id
	}
	code := c.encoder.Items.ID(id)
	if stored, ok := c.byCode()[code]; ok {
		return stored
	} else if code >= 0 {
		return c.encoder.Items.Names[code]
	}
	return id
}

// Speller returns a function that gives each item one spelling: the catalogue's, or else the first that it is given.
func (c *Catalogue) Speller() func(id string) string {
	first := map[string]string{}
	return func(id string) string {
		id = c.spell(id)
		if _, isStored := c.stored[id]; isStored || c.encoder.Items.ID(id) >= 0 {
			return id
		}
		key := c.encoder.Items.Key(id)
		first[key] = cmp.Or(first[key], id)
		return first[key]
	}
}

// Respell makes each edit one of the catalogue's item, however it spells that.
func (c *Catalogue) Respell(edits []store.ItemEdit) {
	spell := c.Speller()
	for i, edit := range edits {
		id := spell(edit.ID)
		edits[i] = store.ItemEdit{ID: id, Apply: func(item *store.Item) {
			item.ID = edit.ID
			edit.Apply(item)
			item.ID = id
		}}
	}
}

// spellSkills returns skills as the model spells them, or else as the log first does.
func (b *builder) spellSkills(skills []string) []string {
	e, spelled := b.catalogue.encoder, make([]string, len(skills))
	for i, name := range skills {
		if id := e.Skills.ID(name); id >= 0 && e.SkillSource != features.FromItems {
			spelled[i] = e.Skills.Names[id]
			continue
		}
		key := spelling.SkillKey(name)
		b.newSkills[key] = cmp.Or(b.newSkills[key], name)
		spelled[i] = b.newSkills[key]
	}
	return spelled
}

// respell gives the skills of some items the spellings that the log has.
func (b *builder) respell(items []schema.Item) {
	for i, item := range items {
		if item.Skills != nil {
			items[i].Skills = slices.Compact(slices.Sorted(slices.Values(b.spellSkills(item.Skills))))
		}
	}
}
