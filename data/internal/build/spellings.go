package build

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mastery/data/internal/ids"
	"mastery/data/schema"
	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
)

// mergeSpellings returns what each of some distinct names becomes, if it is another spelling of an id.
func (b *Builder) mergeSpellings(kind schema.IDKind, names []string) map[string]string {
	isKept := func(id string) bool { return b.Options.Keeps(kind, id) }
	return spelling.Rule(b.Log.Key(kind)).Merge(names, isKept)
}

// idColumn ends the column of students or of items, and makes one id of the spellings of each.
func (b *Builder) idColumn(kind schema.IDKind, cells *ids.Builder) (schema.IDColumn, map[string]string) {
	column := cells.Column()
	inUse := cells.Names
	if column.IDs.Len() < len(inUse) {
		inUse = slices.DeleteFunc(slices.Clone(inUse), func(id string) bool { return !column.IDs.Has(id) })
	}
	merged := b.mergeSpellings(kind, inUse)
	b.countMerged(kind, merged, column.Codes, func(code int) []string { return column.IDs.Names()[code : code+1] },
		column.IDs.Len())
	return column.Respelled(merged), merged
}

// finishStudents ends their column. One who is idle in a quiz gets the id that they have in the others.
func (b *Builder) finishStudents() {
	log := &b.Log
	log.User, _ = b.idColumn(schema.StudentID, &b.Student)
	if log.Quizzes == nil {
		return
	}
	listed := ids.Distinct(log.User.IDs.Names())
	for _, quiz := range log.Quizzes {
		for _, id := range slices.Sorted(maps.Keys(quiz.Idle)) {
			listed.Add(id)
		}
	}
	for other, id := range spelling.Rule(spelling.Key).Merge(listed.Names(), log.User.IDs.Has) {
		for _, quiz := range log.Quizzes {
			if idler, ok := quiz.Idle[other]; ok {
				quiz.Idle[id] = idler
				delete(quiz.Idle, other)
			}
		}
	}
}

// finishItems ends their column, and spells them alike wherever else the log lists them.
func (b *Builder) finishItems() {
	log := &b.Log
	var merged map[string]string
	log.Item, merged = b.idColumn(schema.ItemID, &b.Item)
	if len(merged) == 0 {
		return
	}
	for _, quiz := range log.Quizzes {
		for i, question := range quiz.Questions {
			quiz.Questions[i].ID = cmp.Or(merged[question.ID], question.ID)
			if question.Name == question.ID {
				quiz.Questions[i].Name = quiz.Questions[i].ID
			}
		}
	}
	for i, id := range log.Hints.ItemOrder {
		log.Hints.ItemOrder[i] = cmp.Or(merged[id], id)
	}
	b.OrderItems(nil)
}

// mergeSkills finds the skills that are spelled in several ways, which splitSkills then spells alike.
func (b *Builder) mergeSkills() {
	cells := b.Skills.Names
	b.spellings = b.mergeSpellings(schema.SkillID, ids.SkillsIn(cells, b.Separator))
	skillsOf := func(code int) []string { return ids.SplitSkills(cells[code], b.Separator, nil) }
	b.countMerged(schema.SkillID, b.spellings, b.Skills.Codes, skillsOf, len(cells))
}

// countMerged counts the rows that have one of the merged spellings, under a reason that shows the first few.
// Each row has one of that many codes, and idsOf gives the ids of a code.
func (b *Builder) countMerged(kind schema.IDKind, merged map[string]string, rows []int32,
	idsOf func(code int) []string, codes int,
) {
	if len(merged) == 0 {
		return
	}
	isMerged := make([]bool, codes)
	for code := range codes {
		isMerged[code] = slices.ContainsFunc(idsOf(code), func(id string) bool { return merged[id] != "" })
	}
	count := 0
	for _, code := range rows {
		if isMerged[code] {
			count++
		}
	}
	b.Count(count, describeMerged(kind, merged))
}

func describeMerged(kind schema.IDKind, merged map[string]string) string {
	const mostShown = 5
	text := fmt.Sprintf("merged: %s of the same %s", usertext.Count(len(merged), "other spelling"), kind)
	for i, other := range slices.Sorted(maps.Keys(merged)) {
		if i == mostShown {
			return text + fmt.Sprintf("; and %d more", len(merged)-mostShown)
		}
		text += fmt.Sprintf("; %s is %s (but for %s)", usertext.Quote(other), usertext.Quote(merged[other]),
			spelling.Difference(other, merged[other]))
	}
	return text
}
