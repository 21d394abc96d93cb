package build

import (
	"fmt"
	"slices"

	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/scores"
	"mastery/internal/base/usertext"
)

// findStudent returns the column of students. One called just "id" is theirs if it recurs with several items, or
// stands beside "item" and "resp", as in the Item Response Warehouse. Otherwise it may number the rows or the items.
func (t *Table) findStudent() (int, error) {
	column, err := t.Find(header.Student, "")
	id, item := t.First("id"), t.First(header.Item.AllKeys())
	if err != nil || column != header.Absent || id == header.Absent || item == header.Absent || t.SoleStudent != "" {
		return column, err
	}
	hasRival := t.unusedColumns(func(other int) bool { return t.LooksLikeIDs(other, header.StudentWords) }) != nil
	if !hasRival && (t.Has("item resp") || !t.Decides(id, item) && !t.Decides(item, id)) {
		return id, nil
	}
	return header.Absent, nil
}

// looksLikeSkills reports whether a column is named as skills are, or sorts the sample's items into a few named groups.
func (t *Table) looksLikeSkills(column int) bool {
	if t.LooksLikeIDs(column, header.SkillWords) || t.LooksLikeIDs(column, header.SyllabusWords) {
		return true
	}
	item := t.Columns.Item
	isKey := slices.Contains(t.All(header.KeyKeys), column)
	if item == header.Absent || isKey || t.IsMeasure(column) || t.IsSideOrFact(column) || t.LooksLikeTimes(column) {
		return false
	}
	isName := func(cell []byte) bool { return len(cell) > 1 && !scores.IsScore(cell) && !scores.IsOutcome(cell) }
	groups, items := t.Values(column), t.Values(item)
	hasNames := t.HasWord(column, "section part family") || t.Holds(column, isName) && t.KindOfTimes(column) == ""
	return hasNames && groups > 1 && groups < items && 2*items <= len(t.Rows.Sample) && t.Decides(item, column)
}

// noteUnused lists the columns of a plain table that are read as nothing, so that none is passed over in silence.
func (t *Table) noteUnused(names []nameColumn) {
	if t.Log.Format != plainName || t.Rewrite != nil {
		return
	}
	unused := t.unusedColumns(func(column int) bool {
		isName := slices.ContainsFunc(names, func(c nameColumn) bool { return slices.Contains(c.parts, column) })
		return !isName && !t.IsSideOrFact(column) && !header.IsIndexKey(t.Keys[column])
	})
	if unused != nil {
		t.Role("not used", usertext.List(t.NamesOf(unused)))
	}
}

// doubtItems warns if a plain table's items and skills, which were found by their names, count as if they were swapped.
func (b *Builder) doubtItems() {
	items, skills, o := len(b.Item.Names), len(b.Skills.Names), b.Options
	isOpen := b.Log.Format == plainName && o.ItemColumn == "" && o.SkillColumn == "" && o.Decided == nil
	if isOpen && items > 1 && skills >= 2*items && b.Log.Len() >= 2*skills && withOne(&b.Skills, &b.Item) == skills {
		b.Warn("it has %d skills and only %d items, and each skill is of one item, so their columns may be swapped; "+
			"name them with --item-column and --skill-column", skills, items)
	}
}

// TellItemsFromSkills swaps the two where a file has them only by their places, and the second line proves to have
// the items: it has more values, and most of them come with one value of the first line.
// --item-column may give the line of the items instead.
func (b *Builder) TellItemsFromSkills() error {
	if len(b.Item.Codes) == 0 || len(b.Skills.Codes) != len(b.Item.Codes) {
		return nil
	}
	above, below := len(b.Item.Names), len(b.Skills.Names)
	reason := "as in the first log"
	switch line := b.Options.ItemColumn; {
	case line == "2" || line == "3":
		b.decided.SkillsFirst, reason = line == "3", "by --item-column"
	case b.Options.Decided == nil:
		b.decided.SkillsFirst = below > above && 2*withOne(&b.Skills, &b.Item) > below
		reason = fmt.Sprintf("it has %d values, and line 2 only %d; if line 2 has the items, use --item-column 2",
			below, above)
	}
	if !b.decided.SkillsFirst {
		return nil
	}
	b.Item, b.Skills = b.Skills, b.Item
	for i, role := range b.Log.Roles {
		switch role.Name {
		case "item":
			b.Log.Roles[i].Name = "skills"
		case "skills":
			b.Log.Roles[i].Name = "item"
		}
	}
	b.explainRole("item", reason)
	return nil
}

// withOne counts the ids of a column that always come with the same id of another.
func withOne(column, other *ids.Builder) (count int) {
	const none, several = -1, -2
	partners := slices.Repeat([]int32{none}, len(column.Names))
	for row, code := range column.Codes {
		if partners[code] == none {
			partners[code] = other.Codes[row]
			count++
		} else if partners[code] != other.Codes[row] && partners[code] != several {
			partners[code] = several
			count--
		}
	}
	return count
}

// settleRanges decides whether a skill such as 1:3 is R's way to list three, unless an earlier log or the user has.
func (b *Builder) settleRanges() {
	if b.Options.Decided != nil || b.Separator != "" {
		return
	}
	example, isSure := ids.FindRanges(b.Skills.Names)
	b.decided.Ranges = isSure
	switch {
	case example == "":
	case isSure:
		b.explainRole("skills", usertext.Quote(example)+" is each skill from the one number to the other, as R writes "+
			"them; if it is one name, use --skill-separator none")
	default:
		b.Warn("%s is read as one skill; if it is a range, as R writes them, list its skills as in 1;2;3, "+
			"or confirm with --skill-separator none", usertext.Quote(example))
	}
}
