package build

import (
	"errors"
	"slices"
	"strings"

	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/internal/base/usertext"
)

func (b *Builder) splitSkills(cell string) []string {
	return ids.SplitSkills(cell, b.Separator, b.spellings)
}

// settleSeparator decides what parts the skills in a cell, unless the user or the format has.
func (b *Builder) settleSeparator() {
	cells := b.Skills.Names
	holds := func(text string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, text) })
	}
	// Parquet's lists come parted by bars, whatever the training log had.
	if stored := b.Options.Stored; stored != nil && b.usage.parquet && b.Separator == stored.SkillSeparator &&
		b.Separator != parse.None && b.Separator != "" && !holds(b.Separator) && holds("|") {
		b.Separator = "|"
	}
	b.settleRanges()
	ids.SpellLists(cells, b.decided.Ranges)
	if b.Separator != "" {
		return
	}
	b.Separator = ids.FindSeparator(cells)
	hasMark := func(skill string) bool { return strings.ContainsAny(skill, ",;|") }
	switch {
	case b.Separator != parse.None:
		b.foundSeparator = b.Separator
		b.explainRole("skills", "parted by "+usertext.Quote(b.Separator))
		b.doubtCommas()
	case slices.ContainsFunc(cells, func(cell string) bool { return slices.ContainsFunc(b.splitSkills(cell), hasMark) }):
		b.foundSeparator = parse.None
	}
}

// doubtCommas warns if commas may belong to the skills' names: no part of any cell that has one occurs elsewhere.
func (b *Builder) doubtCommas() {
	if b.Separator != "," {
		return
	}
	example, cells := "", map[string]int{}
	for _, cell := range b.Skills.Names {
		for _, skill := range b.splitSkills(cell) {
			cells[skill]++
			if cells[skill] > 1 {
				return
			} else if strings.Contains(cell, ", ") && !parse.IsDigits(skill) {
				example = cell
			}
		}
	}
	if example != "" {
		b.Warn("%s is read as several skills; if it is one, use --skill-separator none", usertext.Quote(example))
	}
}

// itemsFromSkills makes an item of each set of skills.
func (b *Builder) itemsFromSkills() {
	skills := b.Log.Skills
	b.Log.Hints.ItemsAreSkills = true
	b.Item = ids.Builder{Codes: slices.Clone(skills.Codes)}
	for _, set := range skills.Sets {
		b.Item.Names = append(b.Item.Names, strings.Join(skills.Names(set), ids.SkillJoiner))
	}
}

// dropNoSkill removes the answers that have no skill from every column.
func (b *Builder) dropNoSkill() error {
	hasSkill := make([]bool, len(b.Skills.Names))
	for code, cell := range b.Skills.Names {
		hasSkill[code] = len(b.splitSkills(cell)) > 0
	}
	keep := make([]bool, len(b.Skills.Codes))
	for row, code := range b.Skills.Codes {
		keep[row] = hasSkill[code]
	}
	if !slices.Contains(keep, true) {
		return errors.New("no answer has a skill; name their column with --skill-column, or leave out --drop-no-skill")
	}
	log := &b.Log
	for row := 1; row < len(log.Joined); row++ {
		if !keep[row-1] && !log.Joined[row-1] {
			log.Joined[row] = false // it now opens its group
		}
	}
	b.Keep(keep, "dropped: no skill (--drop-no-skill)")
	return nil
}

// Keep drops the rows that are not marked from the finished columns, and counts them under a reason.
func (b *Builder) Keep(keep []bool, reason string) {
	log := &b.Log
	Filter(&b.Student.Codes, keep)
	Filter(&b.Item.Codes, keep)
	Filter(&b.Skills.Codes, keep)
	for _, side := range b.discrete {
		Filter(&side.Codes, keep)
	}
	for _, side := range log.Continuous {
		Filter(&side.Values, keep)
	}
	for _, fact := range b.facts {
		Filter(&fact.numbers, keep)
		Filter(&fact.ids.Codes, keep)
	}
	Filter(&log.Outcome, keep)
	Filter(&log.Time, keep)
	Filter(&log.Offsets, keep)
	Filter(&log.Rank, keep)
	Filter(&log.Joined, keep)
	Filter(&log.Fold, keep)
	Filter(&log.Unscored, keep)
	Filter(&log.Marks, keep)
	b.Count(len(keep)-log.Len(), reason)
}

// Filter keeps the rows of a column that are marked, in place.
func Filter[T any](column *[]T, keep []bool) {
	kept := (*column)[:0]
	for row, value := range *column {
		if keep[row] {
			kept = append(kept, value)
		}
	}
	*column = kept
}
