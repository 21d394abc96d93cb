package summary

import (
	"maps"
	"slices"
	"strings"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// ShortItems says in a line what was understood of an item table.
func ShortItems(table *schema.ItemTable) string {
	var skills, names, texts, embeddings, positions, retired int
	sides := map[string]bool{}
	for _, item := range table.Items {
		skills, names = skills+min(len(item.Skills), 1), names+min(len(item.Name), 1)
		texts, embeddings = texts+min(len(item.Text), 1), embeddings+min(len(item.Embedding), 1)
		if item.Position != nil {
			positions++
		}
		if item.Active != nil && !*item.Active {
			retired++
		}
		for column := range item.Sides {
			sides[column] = true
		}
	}
	parts := []string{usertext.Sprintf("%s (item table): %d items", table.Source, len(table.Items))}
	kinds := []string{"with skills", "with a name", "with text", "with an embedding", "with a position", "retired"}
	for i, count := range []int{skills, names, texts, embeddings, positions, retired} {
		if count > 0 {
			parts = append(parts, usertext.Sprintf("%d %s", count, kinds[i]))
		}
	}
	if len(sides) > 0 {
		parts = append(parts, "the side columns "+usertext.List(slices.Sorted(maps.Keys(sides))))
	}
	return strings.Join(parts, ", ")
}
