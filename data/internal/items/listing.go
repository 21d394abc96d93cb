package items

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// The keys of the columns that order items and retire them. They are never side columns or skills.
const positionKeys, activeKeys = "position", "active isactive"

func isListingKey(key string) bool {
	return slices.Contains(strings.Fields(positionKeys+" "+activeKeys), key)
}

// parsePosition returns nil for a blank.
func parsePosition(cell string) (*float64, error) {
	if cell == "" {
		return nil, nil
	}
	position, ok := parse.Number([]byte(cell))
	if !ok || math.IsNaN(position) || math.IsInf(position, 0) {
		return nil, fmt.Errorf("the position %s is not a number; write the item's place in the course, or rename the column",
			usertext.Quote(cell))
	}
	return &position, nil
}

// parseActive returns nil for a blank.
func parseActive(cell string) (*bool, error) {
	switch strings.ToLower(cell) {
	case "":
		return nil, nil
	case "active":
		return new(true), nil
	case "inactive", "retired":
		return new(false), nil
	}
	flag, ok := scores.Outcome([]byte(cell))
	if !ok || flag == schema.Unanswered {
		return nil, fmt.Errorf("%s does not say whether the item is active; write true or false, or rename the column",
			usertext.Quote(cell))
	}
	return new(flag == schema.Correct), nil
}
