package records

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/store"
)

// Catalogue has a course's items: those that a model knows, as far as the stored ones do not say otherwise.
type Catalogue struct {
	encoder *features.Encoder
	stored  map[string]store.Item
	byCode  func() map[features.ID]string
}

// NewCatalogue takes the encoder of a model as it was trained, and the stored items by id.
func NewCatalogue(e *features.Encoder, stored map[string]store.Item) *Catalogue {
	c := &Catalogue{encoder: e, stored: stored}
	c.byCode = sync.OnceValue(c.storedByCode)
	return c
}

// ReadCatalogue is NewCatalogue with the items that are stored now.
func ReadCatalogue(ctx context.Context, from *store.Store, e *features.Encoder) (*Catalogue, error) {
	items, err := from.ItemsAfter(ctx, 0)
	stored := make(map[string]store.Item, len(items))
	for _, item := range items {
		stored[item.ID] = item
	}
	return NewCatalogue(e, stored), err
}

// IDs lists the items in order.
func (c *Catalogue) IDs() []string {
	ids := slices.AppendSeq(slices.Clone(c.encoder.ItemNames()), maps.Keys(c.stored))
	for i, id := range ids {
		ids[i] = c.spell(id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Item returns all that is known of an item. A model keeps its skills, position and state, and not its text.
func (c *Catalogue) Item(id string) schema.Item {
	id = c.spell(id)
	e, item := c.encoder, c.stored[id].Item
	code := e.Items.ID(id)
	item.ID, item.Position = id, cmp.Or(item.Position, e.Position(code))
	if item.Active == nil && e.IsRetired(code) {
		item.Active = new(false)
	}
	if e.SkillSource != features.FromItems && (item.Skills == nil || e.Items.IsTrained(code) && !c.stored[id].IsPut) {
		item.Skills = c.modelSkills(id)
	}
	return item
}

func (c *Catalogue) modelSkills(id string) (skills []string) {
	for _, skill := range c.encoder.SkillsOf(c.encoder.Items.ID(id)) {
		skills = append(skills, c.encoder.SkillName(skill))
	}
	slices.Sort(skills)
	return skills
}

// isRetagged reports whether a request has given skills to an item that the model was trained on.
// They then overrule the model's, and those of the item's answers.
func (c *Catalogue) isRetagged(id string) bool {
	item := c.stored[c.spell(id)]
	return item.IsPut && item.Skills != nil && c.encoder.Items.IsTrained(c.encoder.Items.ID(id))
}

// Retagged lists those items.
func (c *Catalogue) Retagged() (items []schema.Item) {
	for id, item := range c.stored {
		if c.isRetagged(id) {
			items = append(items, schema.Item{ID: id, Skills: item.Skills})
		}
	}
	return items
}

// skillsOf returns the skills with which an answer counts.
func (c *Catalogue) skillsOf(a *store.Answer) []string {
	if a.Details != nil && len(a.Details.Skills) > 0 && !c.isRetagged(a.Item) {
		return a.Details.Skills
	}
	return c.Item(a.Item).Skills
}

// hasSkills reports whether training should go by skills, where so many of the answers have any.
// Where each item has been its own skill, a few that have been given others do not end that.
func (c *Catalogue) hasSkills(skilled, answers int) bool {
	return skilled > 0 && (c.encoder.SkillSource != features.FromItems || 2*skilled >= answers)
}

// tableFor returns the item table to train with on a log. Its skills serve as a q-matrix if the model had one.
// Otherwise the log's rows have them, and the table gives them only for items with no answers.
func (c *Catalogue) tableFor(log *schema.Log) *schema.ItemTable {
	isQMatrix := c.encoder.SkillSource == features.FromQMatrix
	answered := make(map[string][]string, log.Item.IDs.Len())
	for row := range log.Len() {
		if id := log.Item.At(row); answered[id] == nil {
			answered[id] = []string{}
		} else if len(answered[id]) > 0 {
			continue
		}
		if log.Skills != nil {
			answered[log.Item.At(row)] = append([]string{}, log.Skills.Names(log.Skills.At(row))...)
		}
	}
	ids := slices.AppendSeq(c.IDs(), maps.Keys(answered))
	slices.Sort(ids)
	table := &schema.ItemTable{Source: "the database's catalogue"}
	for _, id := range slices.Compact(ids) {
		item := c.Item(id)
		skills, isAnswered := answered[id]
		switch {
		case isQMatrix && item.Skills == nil && len(skills) > 0:
			item.Skills = skills
		case !isQMatrix && (isAnswered || log.Skills == nil && log.Len() > 0):
			item.Skills = nil
		}
		if !isAnswered || item.Skills != nil || item.IsDescribed() || item.IsListed() {
			table.Items = append(table.Items, item)
		}
	}
	if table.Items == nil {
		return nil
	}
	return table
}
