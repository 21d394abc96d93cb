package schema

import (
	"cmp"
	"maps"
	"slices"
)

// Item is what a platform knows of an item before anyone has answered it. Only ID is needed.
type Item struct {
	ID         string
	Name, Text string
	Skills     []string
	// Embedding has the same length for every item that has one.
	Embedding []float32
	// Sides has the values of further columns, by their names.
	Sides map[string]string
	// Position is its place in the course's fixed order, which breaks ties. If Active is false it is retired: it is no
	// longer given, and its answers still count. Nil leaves either as it was.
	Position *float64
	Active   *bool
}

// ServedItem is an item as a server has stored it.
type ServedItem struct {
	Item
	// IsPut is set if a request has described it. Its skills then overrule those that a model was trained with.
	IsPut bool `json:"put"`
}

// IsListed reports whether the item has a Position or Active.
func (item Item) IsListed() bool { return item.Position != nil || item.Active != nil }

// Difficulty returns the side column in which an author says how hard the item is, or "".
func (item Item) Difficulty() string {
	return cmp.Or(item.Sides["difficulty"], item.Sides["difficultylevel"], item.Sides["itemdifficulty"])
}

// Retired returns the items that are Inactive, such as suspended cards, as the rows of a table that retires them.
func (h Hints) Retired() (items []Item) {
	for _, id := range slices.Sorted(maps.Keys(h.Inactive)) {
		items = append(items, Item{ID: id, Active: new(false)})
	}
	return items
}

// ItemTable describes items. A q-matrix is the simplest.
type ItemTable struct {
	// Source names the file, for messages.
	Source string
	Items  []Item
	// Positional and Changes are as in QMatrix.
	Positional bool
	Changes    []Change
}

// QMatrix returns the items' skills, or nil if no item has any.
func (t *ItemTable) QMatrix() *QMatrix {
	q := &QMatrix{Source: t.Source, Skills: SetColumn{Name: "skills"}, Positional: t.Positional}
	for _, item := range t.Items {
		if int(q.Items.Add(item.ID)) == len(q.Skills.Codes) {
			q.Skills.Append(item.Skills...)
		}
	}
	if q.Skills.IDs.Len() == 0 {
		return nil
	}
	return q
}

// IsDescribed reports whether more is known of the item than its id and skills.
func (item Item) IsDescribed() bool {
	return item.Name != "" || item.Text != "" || len(item.Embedding) > 0 || len(item.Sides) > 0
}
