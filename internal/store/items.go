package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"mastery/data/schema"
)

// description is the stored form of a schema.Item.
type description struct {
	ID        string            `json:"-"`
	Name      string            `json:"name,omitempty"`
	Text      string            `json:"text,omitempty"`
	Skills    []string          `json:"skills,omitempty"`
	Embedding []float32         `json:"embedding,omitempty"`
	Sides     map[string]string `json:"sides,omitempty"`
	Position  *float64          `json:"position,omitempty"`
	Active    *bool             `json:"active,omitempty"`
}

// Item is an item that was put, with the value that Revisions.Items then took.
type Item struct {
	schema.Item
	Revision int64
}

// PutItem adds an item or replaces its description, and returns its revision. The same description again changes nothing.
func (s *Store) PutItem(ctx context.Context, item schema.Item) (revision int64, err error) {
	text, err := json.Marshal(description(item))
	if err != nil {
		return 0, err
	}
	err = s.change(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, "SELECT revision FROM items WHERE id = $1 AND description = $2", item.ID, string(text)).Scan(&revision)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		// The row stays locked, so revisions are committed in their order.
		if err := tx.QueryRowContext(ctx, "UPDATE revisions SET items = items + 1 WHERE id = 1 RETURNING items").Scan(&revision); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO items (id, revision, description) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET revision = $2, description = $3`, item.ID, revision, string(text))
		return err
	})
	return revision, err
}

// ItemsAfter returns the items that were put since a revision, in that order.
func (s *Store) ItemsAfter(ctx context.Context, revision int64) ([]Item, error) {
	rows, err := s.reading.QueryContext(ctx, "SELECT id, revision, description FROM items WHERE revision > $1 ORDER BY revision", revision)
	return collect(rows, err, func(rows *sql.Rows, item *Item) error {
		var text []byte
		if err := rows.Scan(&item.ID, &item.Revision, &text); err != nil {
			return err
		}
		return json.Unmarshal(text, (*description)(&item.Item))
	})
}
