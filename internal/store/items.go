package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"mastery/data/schema"
)

// Description is the stored form of a schema.Item.
type Description struct {
	ID        string            `json:"-"`
	Name      string            `json:"name,omitempty"`
	Text      string            `json:"text,omitempty"`
	Skills    []string          `json:"skills,omitempty"`
	Embedding []float32         `json:"embedding,omitempty"`
	Sides     map[string]string `json:"sides,omitempty"`
	Position  *float64          `json:"position,omitempty"`
	Active    *bool             `json:"active,omitempty"`
}

// Item is an item of the catalogue.
type Item struct {
	schema.Item
	// IsPut is set if a request described it, which a file then does not overrule.
	IsPut bool
}

// ItemEdit changes one item. Apply is given it as it is stored, or with only its ID.
type ItemEdit struct {
	ID    string
	Apply func(*Item)
}

// EditItems makes all the edits or none, and returns Revisions.Catalogue. That rises only if an item has changed.
func (s *Store) EditItems(ctx context.Context, edits []ItemEdit) (revision int64, err error) {
	if len(edits) == 0 {
		return 0, nil
	}
	err = s.change(ctx, func(tx *sql.Tx) error {
		revision, err = s.editItems(ctx, tx, edits)
		return err
	})
	return revision, err
}

func (s *Store) editItems(ctx context.Context, tx *sql.Tx, edits []ItemEdit) (revision int64, err error) {
	// The row stays locked, so revisions are committed in their order.
	const lock = "UPDATE courses SET catalogue = catalogue WHERE name = $1 RETURNING catalogue"
	if err := tx.QueryRowContext(ctx, lock, s.course).Scan(&revision); err != nil {
		return 0, err
	}
	changed, err := s.edited(ctx, tx, edits)
	if err != nil || len(changed) == 0 {
		return revision, err
	}
	revision++
	put, err := tx.PrepareContext(ctx, `
		INSERT INTO items (course, id, revision, put, description) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (course, id) DO UPDATE SET revision = $3, put = $4, description = $5`)
	if err != nil {
		return 0, err
	}
	for _, item := range changed {
		if _, err := put.ExecContext(ctx, s.course, item.ID, revision, item.IsPut, item.column()); err != nil {
			return 0, err
		}
	}
	_, err = tx.ExecContext(ctx, "UPDATE courses SET catalogue = $2 WHERE name = $1", s.course, revision)
	return revision, err
}

// edited returns the items that the edits add or change, by id.
func (s *Store) edited(ctx context.Context, tx *sql.Tx, edits []ItemEdit) (map[string]Item, error) {
	ids := make([]string, len(edits))
	for i, edit := range edits {
		ids[i] = edit.ID
	}
	rows, err := tx.QueryContext(ctx, selectItems+"AND id IN ("+s.engine.members("$2")+")", s.course, listOf(ids))
	stored, err := collect(rows, err, scanItem)
	if err != nil {
		return nil, err
	}
	items, changed := map[string]Item{}, map[string]Item{}
	for _, item := range stored {
		items[item.ID] = item
	}
	for _, edit := range edits {
		item, isStored := items[edit.ID]
		before, wasPut := item.column(), item.IsPut
		item.ID = edit.ID
		edit.Apply(&item)
		if !isStored || item.column() != before || item.IsPut != wasPut {
			items[edit.ID], changed[edit.ID] = item, item
		}
	}
	return changed, nil
}

// column returns the text to store.
func (item *Item) column() string {
	text, _ := json.Marshal(Description(item.Item)) // only NaN could fail, which no reader lets through
	return string(text)
}

const selectItems = "SELECT id, put, description FROM items WHERE course = $1 "

func scanItem(rows *sql.Rows, item *Item) error {
	var text []byte
	if err := rows.Scan(&item.ID, &item.IsPut, &text); err != nil {
		return err
	}
	return json.Unmarshal(text, (*Description)(&item.Item))
}

// ItemsAfter returns the items that have changed since a value of Revisions.Catalogue, in the order of their ids.
func (s *Store) ItemsAfter(ctx context.Context, revision int64) ([]Item, error) {
	rows, err := s.reading.QueryContext(ctx, selectItems+"AND revision > $2 ORDER BY id", s.course, revision)
	return collect(rows, err, scanItem)
}
