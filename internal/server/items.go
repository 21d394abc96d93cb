package server

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features"
	"mastery/internal/store"
)

// itemRow is a row of an item table. Any other key is a side column.
type itemRow struct {
	_         struct{}  `additionalProperties:"true"`
	ID        string    `json:"id,omitempty"`
	Item      string    `json:"item,omitempty" doc:"The same as id"`
	Skills    []string  `json:"skills,omitempty" maxItems:"100"`
	Name      string    `json:"name,omitempty"`
	Text      string    `json:"text,omitempty"`
	Embedding []float32 `json:"embedding,omitempty" maxItems:"8192"`
	Position  *float64  `json:"position,omitempty" doc:"Its place in the course's order, which breaks ties"`
	Active    *bool     `json:"active,omitempty" doc:"False retires it from next and schedule"`

	cells map[string]any
}

var itemFields = []string{"id", "item", "skills", "name", "text", "embedding", "position", "active"}

// UnmarshalJSON also keeps the keys that have no field.
func (r *itemRow) UnmarshalJSON(text []byte) error {
	type fields itemRow
	return cmp.Or(json.Unmarshal(text, (*fields)(r)), json.Unmarshal(text, &r.cells))
}

// MarshalJSON writes the side columns beside the fields.
func (r itemRow) MarshalJSON() ([]byte, error) { return json.Marshal(r.cells) }

// rowOf is the reverse of toItem.
func rowOf(item schema.Item) itemRow {
	cells := map[string]any{}
	for name, text := range item.Sides {
		cells[name] = text
		if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			cells[name] = number
		}
	}
	cells["id"], cells["skills"] = item.ID, append([]string{}, item.Skills...)
	cells["active"] = item.Active == nil || *item.Active
	show := func(name string, isKnown bool, value any) {
		if isKnown {
			cells[name] = value
		}
	}
	show("name", item.Name != "", item.Name)
	show("text", item.Text != "", item.Text)
	show("embedding", item.Embedding != nil, item.Embedding)
	show("position", item.Position != nil, item.Position)
	return itemRow{cells: cells}
}

// toItem spells words and numbers as the reader of item tables does.
func (r *itemRow) toItem(id string) (schema.Item, error) {
	item := schema.Item{
		ID: id, Name: norm.NFC.String(r.Name), Text: norm.NFC.String(r.Text), Sides: map[string]string{},
		Skills: slices.Compact(slices.Sorted(slices.Values(r.Skills))), Embedding: append([]float32(nil), r.Embedding...),
		Position: r.Position, Active: r.Active,
	}
	for location, named := range map[string]string{"id": r.ID, "item": r.Item} {
		if named != "" && named != id {
			return item, invalid(location, "%s is not the item %s", usertext.Quote(named), usertext.Quote(id))
		}
	}
	for name, cell := range r.cells {
		if slices.Contains(itemFields, strings.ToLower(name)) {
			continue
		}
		switch key := usertext.Key(name); value := cell.(type) {
		case nil:
		case string:
			if number, err := strconv.ParseFloat(value, 64); err == nil {
				item.Sides[key] = strconv.FormatFloat(number, 'g', -1, 64)
			} else if value != "" {
				item.Sides[key] = norm.NFC.String(value)
			}
		case float64:
			item.Sides[key] = strconv.FormatFloat(value, 'g', -1, 64)
		case bool:
			item.Sides[key] = strconv.FormatBool(value)
		default:
			return item, invalid(name, "a side column takes a text or a number; the lists are called skills and embedding")
		}
	}
	return item, cmp.Or(checkID("id", id), checkIDs("skills", r.Skills))
}

type itemRequest struct {
	ID   string `path:"id"`
	Body itemRow
}

type itemReceipt struct {
	Warnings []string `json:"warnings" nullable:"false" doc:"What the model cannot use"`
}

func (s *Server) putItem(_ context.Context, request *itemRequest) (*reply[itemReceipt], error) {
	if err := checkID("path.id", request.ID); err != nil {
		return nil, err
	}
	item, err := request.Body.toItem(request.ID)
	if err != nil {
		return nil, below("body", err)
	}
	replace := func(stored *store.Item) { *stored = store.Item{Item: item, IsPut: true} }
	return s.storeItems("body.embedding", []schema.Item{item}, []store.ItemEdit{{ID: item.ID, Apply: replace}})
}

type itemList struct {
	Items []itemRow `json:"items" nullable:"false" maxItems:"50000"`
}

func (s *Server) listItems(context.Context, *struct{}) (*reply[itemList], error) {
	current, err := s.latestEdition()
	if err != nil {
		return nil, err
	}
	rows := []itemRow{}
	for _, id := range current.catalogue.IDs() {
		rows = append(rows, rowOf(current.catalogue.Item(id)))
	}
	return &reply[itemList]{itemList{rows}}, nil
}

func (s *Server) editItems(_ context.Context, request *reply[itemList]) (*reply[itemReceipt], error) {
	items, edits := make([]schema.Item, len(request.Body.Items)), make([]store.ItemEdit, len(request.Body.Items))
	encoder := s.models.current.Load().trained.Encoder
	for i, row := range request.Body.Items {
		item, err := row.toItem(cmp.Or(row.ID, row.Item))
		if err != nil {
			return nil, within("body.items", i, err)
		}
		items[i], edits[i] = item, store.ItemEdit{ID: item.ID, Apply: func(stored *store.Item) {
			isTrained := encoder.Items.IsTrained(encoder.Items.ID(item.ID))
			if isTrained && !stored.IsPut && encoder.SkillSource != features.FromItems {
				stored.Skills = nil // a table's skills do not overrule the model's, and must not start to
			}
			row.patch(stored, item)
		}}
	}
	return s.storeItems("body.items", items, edits)
}

// patch copies the fields of its item that the row has a key for. So a null empties one.
func (r *itemRow) patch(to *store.Item, from schema.Item) {
	to.IsPut = true
	for name := range r.cells {
		switch key := usertext.Key(name); strings.ToLower(name) {
		case "id", "item":
		case "skills":
			to.Skills = from.Skills
		case "name":
			to.Name = from.Name
		case "text":
			to.Text = from.Text
		case "embedding":
			to.Embedding = from.Embedding
		case "position":
			to.Position = from.Position
		case "active":
			to.Active = from.Active
		default:
			sides := map[string]string{}
			maps.Copy(sides, to.Sides)
			delete(sides, key)
			maps.Copy(sides, from.Sides)
			to.Sides = sides
		}
	}
}

// storeItems makes the edits, unless the model refuses the items that they describe.
func (s *Server) storeItems(location string, items []schema.Item, edits []store.ItemEdit) (*reply[itemReceipt], error) {
	current, err := s.latestEdition()
	if err != nil {
		return nil, err
	}
	current.catalogue.Respell(edits)
	_, warnings, err := current.trained.Encoder.WithItems(items)
	if err != nil {
		return nil, invalid(location, "%v", err)
	}
	for _, item := range items {
		if warning := current.doubt(item); warning != "" && len(warnings) < maxErrors {
			warnings = append(warnings, warning)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	revision, err := s.Store.EditItems(ctx, edits)
	if err != nil {
		return nil, s.unavailable(err)
	}
	s.models.notePut(revision)
	return &reply[itemReceipt]{itemReceipt{append([]string{}, warnings...)}}, nil
}

// doubt says what the model cannot use of an item yet, or what may be a mistake, or returns "".
func (e *edition) doubt(item schema.Item) string {
	encoder := e.trained.Encoder
	isTrained := encoder.Items.IsTrained(encoder.Items.ID(item.ID))
	hasUnusedSkills := item.Skills != nil && encoder.SkillSource == features.FromItems
	switch {
	case isTrained && (item.Text != "" || item.Embedding != nil || hasUnusedSkills):
		return "the model was trained on " + usertext.Quote(item.ID) + ", and takes its description at the next training"
	case !isTrained && len(item.Sides) > 0 && item.Skills == nil && e.items[item.ID].Skills == nil:
		return usertext.Quote(item.ID) + " has no skills, and these side columns: " +
			usertext.List(slices.Sorted(maps.Keys(item.Sides))) + "; if one holds skills, call it skills"
	}
	return ""
}

// tableEdits stores the rows of an item table, but for the items that a request has described.
func tableEdits(items []schema.Item) (edits []store.ItemEdit) {
	for _, item := range items {
		edits = append(edits, store.ItemEdit{ID: item.ID, Apply: func(stored *store.Item) {
			if !stored.IsPut {
				wasActive := stored.Active
				stored.Item = item
				stored.Active = cmp.Or(item.Active, wasActive)
			}
		}})
	}
	return edits
}
