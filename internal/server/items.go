package server

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/store"
)

// itemRow is a row of an item table. Any other key is a side column.
type itemRow struct {
	_         struct{}  `additionalProperties:"true"`
	Item      string    `json:"item,omitempty" doc:"The id of the path, if it is given"`
	Skills    []string  `json:"skills,omitempty" maxItems:"100"`
	Name      string    `json:"name,omitempty"`
	Text      string    `json:"text,omitempty"`
	Embedding []float32 `json:"embedding,omitempty" maxItems:"8192"`
	Position  *float64  `json:"position,omitempty" doc:"Its place in the course's order, which breaks ties"`
	Active    *bool     `json:"active,omitempty" doc:"False retires it from next and schedule"`

	cells map[string]any
}

// UnmarshalJSON also keeps the keys that have no field.
func (r *itemRow) UnmarshalJSON(text []byte) error {
	type fields itemRow
	return cmp.Or(json.Unmarshal(text, (*fields)(r)), json.Unmarshal(text, &r.cells))
}

// toItem spells words and numbers as the reader of item tables does.
func (r *itemRow) toItem(id string) (schema.Item, error) {
	item := schema.Item{
		ID: id, Name: norm.NFC.String(r.Name), Text: norm.NFC.String(r.Text), Sides: map[string]string{},
		Skills: slices.Compact(slices.Sorted(slices.Values(r.Skills))), Embedding: append([]float32(nil), r.Embedding...),
		Position: r.Position, Active: r.Active,
	}
	if r.Item != "" && r.Item != id {
		return item, invalid("body.item", "%s is not the item of the path", usertext.Quote(r.Item))
	}
	for name, cell := range r.cells {
		if slices.Contains([]string{"item", "skills", "name", "text", "embedding", "position", "active"}, strings.ToLower(name)) {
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
			return item, invalid("body."+name, "a side column takes a text or a number; the lists are called skills and embedding")
		}
	}
	return item, cmp.Or(checkID("path.id", id), checkIDs("body.skills", r.Skills))
}

type itemRequest struct {
	ID   string `path:"id"`
	Body itemRow
}

type itemReceipt struct {
	Warnings []string `json:"warnings" nullable:"false" doc:"What the model cannot use"`
}

func (s *Server) putItem(_ context.Context, request *itemRequest) (*reply[itemReceipt], error) {
	item, err := request.Body.toItem(request.ID)
	if err != nil {
		return nil, err
	}
	encoder := s.models.current.Load().trained.Encoder
	_, warnings, err := encoder.WithItems([]schema.Item{item})
	if err != nil {
		return nil, invalid("body.embedding", "%v", err)
	}
	switch sides := usertext.List(slices.Sorted(maps.Keys(item.Sides))); {
	case encoder.Items.IsTrained(encoder.Items.ID(item.ID)):
		warnings = append(warnings, "the model was trained on this item, and keeps what it learned of it")
	case sides != "" && item.Skills == nil:
		warnings = append(warnings, "the item has no skills, and these side columns: "+sides+"; if one holds skills, call it skills")
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	revision, err := s.Store.EditItems(ctx, []store.ItemEdit{{ID: item.ID, Apply: func(to *store.Item) { *to = store.Item{Item: item, IsPut: true} }}})
	if err != nil {
		return nil, s.unavailable(err)
	}
	s.models.notePut(revision)
	return &reply[itemReceipt]{itemReceipt{append([]string{}, warnings...)}}, nil
}
