package training

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mastery/data/schema"
	"mastery/internal/base/checkpoint"
)

// description is what an item table says of an item, and a model does not keep.
type description struct {
	ID        string            `json:"id"`
	Name      string            `json:"name,omitempty"`
	Text      string            `json:"text,omitempty"`
	Embedding []float32         `json:"embedding,omitempty"`
	Sides     map[string]string `json:"sides,omitempty"`
}

// saveItems keeps the items' descriptions for a retraining, if there are any.
func (d *Directory) saveItems(items []schema.Item) error {
	var described []description
	for _, item := range items {
		if item.IsDescribed() {
			described = append(described, description{item.ID, item.Name, item.Text, item.Embedding, item.Sides})
		}
	}
	if described == nil {
		return nil
	}
	text, err := json.Marshal(described)
	if err != nil {
		return fmt.Errorf("the item table: %w", err)
	}
	return checkpoint.Replace(d.file(ItemsFile), text)
}

// DescribedItems returns the names, texts, embeddings and side columns of the item table that a run was trained with.
func DescribedItems(directory string) (items []schema.Item, err error) {
	if info, err := os.Stat(directory); err == nil && !info.IsDir() {
		return nil, nil
	}
	path := filepath.Join(directory, ItemsFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var described []description
	if err = cmp.Or(err, json.Unmarshal(text, &described)); err != nil {
		return nil, fmt.Errorf("reading %s: %w; restore it from a copy, or remove it", path, err)
	}
	for _, d := range described {
		items = append(items, schema.Item{ID: d.ID, Name: d.Name, Text: d.Text, Embedding: d.Embedding, Sides: d.Sides})
	}
	return items, nil
}
