package header

import (
	"path"
	"strings"

	"mastery/internal/base/usertext"
)

// plainSlashes hides slashes and backslashes from path.Match, since in a column's name they are ordinary.
var plainSlashes = strings.NewReplacer("/", "\x00", `\`, "\x01")

// Matching returns the columns that a user's name or pattern stands for. In a pattern, * is any text, ? any
// character, and [1-5] one of those. Brackets also stand for themselves, as in "* [Score]".
func (h *Header) Matching(pattern string) (columns []int) {
	pattern = strings.TrimSpace(pattern)
	key, wild := usertext.Key(pattern), strings.ContainsAny(pattern, "*?[")
	glob := plainSlashes.Replace(strings.ToLower(pattern))
	for column, name := range h.Names {
		matches := !wild && h.Keys[column] == key
		if wild {
			name = plainSlashes.Replace(strings.ToLower(name))
			asClass, _ := path.Match(glob, name)
			asText, _ := path.Match(strings.ReplaceAll(glob, "[", `\[`), name)
			matches = asClass || asText
		}
		if matches {
			columns = append(columns, column)
		}
	}
	if columns == nil && wild && !strings.Contains(pattern, "*") { // "Correct?" may be a name, spelled another way
		return h.Matching(key)
	}
	return columns
}

// MatchingAny marks the columns that any of the patterns stands for.
func (h *Header) MatchingAny(patterns []string) []bool {
	marked := make([]bool, len(h.Names))
	for _, pattern := range patterns {
		for _, column := range h.Matching(pattern) {
			marked[column] = true
		}
	}
	return marked
}
