package ids

import (
	"slices"
	"strconv"

	"mastery/data/internal/parse"
)

// FindRanges returns a cell such as 1:3, if every cell could be one of R's lists of consecutive numbers. It is sure of
// that if another list shows R's hand, or most ends of the ranges are also skills by themselves.
func FindRanges(cells []string) (example string, isSure bool) {
	if slices.ContainsFunc(cells, isRList) {
		return "", true
	}
	alone, ends := map[string]bool{}, map[string]bool{}
	for _, cell := range cells {
		parts := rRange.FindStringSubmatch(cell)
		switch {
		case parts != nil && isRising(parts[1], parts[2]):
			example, ends[parts[1]], ends[parts[2]] = cell, true, true
		case parse.IsDigits(cell):
			alone[cell] = true
		case !parse.IsMissing([]byte(cell)) && !emptyList.MatchString(cell):
			return "", false
		}
	}
	shared := 0
	for end := range ends {
		if alone[end] {
			shared++
		}
	}
	return example, 2*shared > len(ends)
}

// isRising reports whether two numbers are written as R writes the ends of a rising range: 1:05 is not one.
func isRising(first, last string) bool {
	from, _ := strconv.Atoi(first)
	to, _ := strconv.Atoi(last)
	return from < to && strconv.Itoa(from) == first && strconv.Itoa(to) == last
}
