package ids

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/schema"
)

// SkillJoiner parts skills whose names may hold any punctuation, as in DataShop.
const SkillJoiner = "~~"

// SpellLists rewrites the lists whose meaning shows only in the whole column: R's ranges, and vectors of 0 and 1.
// Without hasRanges, 1:3 is a range only beside a list such as c(1, 3).
func SpellLists(cells []string, hasRanges bool) {
	if hasRanges || slices.ContainsFunc(cells, isRList) {
		for i, cell := range cells {
			cells[i] = spellRange(cell)
		}
	}
	copy(cells, positionsOfOnes(cells))
}

// positionsOfOnes turns [0, 1, 1] into [1,2]. It returns nil unless all filled cells are such vectors of one length,
// which is too long for a set of the skills 0 and 1.
func positionsOfOnes(cells []string) (lists []string) {
	length := 0
	for _, cell := range cells {
		if parse.IsMissing([]byte(cell)) {
			lists = append(lists, cell)
			continue
		}
		flags, _ := ParseList(cell, parse.None)
		if len(flags) < 3 || length > 0 && len(flags) != length {
			return nil
		}
		length = len(flags)
		var ones []string
		for position, flag := range flags {
			if flag == "1" {
				ones = append(ones, strconv.Itoa(position))
			} else if flag != "0" {
				return nil
			}
		}
		lists = append(lists, "["+strings.Join(ones, ",")+"]")
	}
	return lists
}

// FindSeparator returns what parts the skills in a column's cells, or None. Lists have a syntax of their own.
func FindSeparator(cells []string) string {
	if slices.ContainsFunc(cells, isRList) {
		return parse.None
	}
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell string) bool {
		_, isList := ParseList(cell, parse.None)
		return isList && (strings.ContainsAny(cell, `"'`) || !strings.ContainsAny(cell, ";|~_"))
	})
	if allHavePoints(cells) {
		return parse.None
	}
	for _, separator := range []string{SkillJoiner, ";", "|", ",", "_", " "} {
		if !slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, separator) }) {
			continue
		}
		// Names are full of underscores and spaces, so those part only numbers.
		hasName := func(cell string) bool {
			return strings.Trim(cell, "[]0123456789"+separator) != "" && !parse.IsMissing([]byte(cell))
		}
		if separator != "_" && separator != " " || !slices.ContainsFunc(cells, hasName) {
			return separator
		}
	}
	return parse.None
}

// SplitValues returns the values in a cell of a discrete column. Brackets around them do not count.
func SplitValues(cell string) []string {
	list := len(cell) > 1 && cell[0] == '[' && cell[len(cell)-1] == ']'
	if list {
		cell = cell[1 : len(cell)-1]
	}
	parts := strings.Split(cell, "|")
	for i := 0; list && i < len(parts); i++ {
		parts[i] = strings.Trim(parts[i], `'" `)
	}
	return tidy(parts)
}

// tidy trims ids, and drops the blank ones.
func tidy(parts []string) []string {
	ids := parts[:0]
	for _, id := range parts {
		id, _ = parse.CutPoint(strings.TrimSpace(id))
		if !parse.IsMissing([]byte(id)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// SkillsIn returns the distinct skills of some cells, in the order in which they come.
func SkillsIn(cells []string, separator string) []string {
	var distinct schema.Vocabulary
	for _, cell := range cells {
		for _, skill := range SplitSkills(cell, separator, nil) {
			distinct.Add(skill)
		}
	}
	return distinct.Names()
}

// SplitSkills returns the skills in a cell, which may be a list. Those that spellings has are replaced.
func SplitSkills(cell, separator string, spellings map[string]string) []string {
	parts := []string{cell}
	// Rows merged into one answer may each have had a list.
	if _, isList := ParseList(cell, separator); separator == SkillJoiner || separator != parse.None && !isList {
		parts = strings.Split(cell, separator)
	}
	var skills []string
	for _, part := range parts {
		if members, isList := ParseList(part, separator); isList && (len(parts) == 1 || separator == SkillJoiner) {
			skills = append(skills, members...)
		} else {
			skills = append(skills, part)
		}
	}
	skills = tidy(skills)
	for i, skill := range skills {
		skills[i] = cmp.Or(spellings[skill], skill)
	}
	return skills
}

// WholeCell makes one value of a cell. The option 3.0 is the option 3, whatever else the column holds.
func WholeCell(cell string) []string { return tidy([]string{cell}) }
