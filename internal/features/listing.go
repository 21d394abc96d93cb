package features

import (
	"cmp"
	"maps"

	"mastery/data/schema"
)

// Listing is an item's place in its course, and whether it is still given. What no table has said is nil.
type Listing struct {
	Name     string   `json:"name"`
	Position *float64 `json:"position,omitempty"`
	Active   *bool    `json:"active,omitempty"`
}

func listingsOf(items []schema.Item) (listings []Listing) {
	for _, item := range items {
		if item.IsListed() {
			listings = append(listings, Listing{item.ID, item.Position, item.Active})
		}
	}
	return listings
}

// addListings does not change those that the encoder had, which a copy of it may share.
func (e *Encoder) addListings(listings []Listing) {
	listed := make(map[ID]Listing, len(e.listed)+len(listings))
	maps.Copy(listed, e.listed)
	for _, added := range listings {
		id := e.Items.ID(added.Name)
		earlier := listed[id]
		listed[id] = Listing{added.Name, cmp.Or(added.Position, earlier.Position), cmp.Or(added.Active, earlier.Active)}
	}
	e.listed = listed
}

// HasListings reports whether any item may have a position, or be retired.
func (e *Encoder) HasListings() bool { return len(e.listed) > 0 }

// IsRetired reports whether an item is no longer to be given. Its answers still count.
func (e *Encoder) IsRetired(item ID) bool {
	active := e.listed[item].Active
	return active != nil && !*active
}

// Position returns an item's place in the course's fixed order, or nil.
func (e *Encoder) Position(item ID) *float64 { return e.listed[item].Position }
