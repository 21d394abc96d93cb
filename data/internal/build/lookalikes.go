package build

import (
	"slices"

	"mastery/data/internal/dates"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// looksLikeOrder reports whether a column is named as an order is, and goes backwards within a student's rows.
func (t *Table) looksLikeOrder(column int) bool {
	isNamed := t.HasWord(column, header.OrderWords) && !t.HasWord(column, "of elapsed since "+header.ItemWords)
	// A sequence_id is ASSISTments' name for a set of problems.
	if !isNamed || t.KindOfTimes(column) != dates.Numbers || t.Keys[column] == "sequenceid" {
		return false
	}
	latest := map[string]float64{}
	return slices.ContainsFunc(t.Rows.Sample, func(row table.Row) bool {
		student := ""
		if t.Columns.Student != header.Absent {
			student = row.Cell(t.Columns.Student)
		}
		number, ok := parse.Number([]byte(row.Cell(column)))
		before, seen := latest[student]
		if ok {
			latest[student] = number
		}
		return ok && seen && number < before
	})
}

// warnLookalikes names the unused columns that look like a role which no column has.
func (t *Table) warnLookalikes() {
	c, o := t.Columns, t.Options
	ordered := slices.ContainsFunc(t.Log.Roles, func(role schema.Role) bool { return role.Name == "order" })
	spread := o.SkillColumn == "" && t.SkillsOf == nil && t.warnSpreadSkills()
	for _, role := range []struct {
		usual     header.Usual
		empty     bool
		without   string
		looksLike func(column int) bool
	}{
		{header.Item, c.Item == header.Absent && o.ItemColumn == "", "each set of skills is an item",
			func(column int) bool { return t.LooksLikeIDs(column, header.ItemWords) }},
		{header.Skills, c.Skills == header.Absent && t.SkillsOf == nil && o.SkillColumn == "" && !spread,
			"no skills are read", t.looksLikeSkills},
		{header.Time, c.Time == header.Absent && o.TimeColumn == "", "no times are read",
			func(column int) bool { return t.LooksLikeTimes(column) || !ordered && t.looksLikeOrder(column) }},
	} {
		if !role.empty {
			continue
		}
		if found := t.unusedColumns(role.looksLike); found != nil {
			t.Warn("%s, though %s could be the %s; use %s, or confirm with %s none",
				role.without, usertext.List(t.NamesOf(found)), role.usual.Role, t.FlagFor(role.usual, found[0]),
				role.usual.Flag)
		}
	}
	if c.Time != header.Absent && o.TimeColumn == "" && !t.joinsHour && t.HoldsDays(c.Time) {
		isFiner := func(column int) bool { return t.LooksLikeTimes(column) && !t.HoldsDays(column) }
		if found := t.unusedColumns(isFiner); found != nil {
			t.Warn("%s has only days, though %s could be the time; use %s, or confirm with %s",
				usertext.Quote(t.Names[c.Time]), usertext.List(t.NamesOf(found)),
				t.FlagFor(header.Time, found[0]), t.FlagFor(header.Time, c.Time))
		}
	}
}

// warnSpreadSkills reports whether it has warned of columns such as skill1 and skill2, which no flag reads together.
func (t *Table) warnSpreadSkills() bool {
	first := t.Columns.Skills
	if first == header.Absent {
		found := t.unusedColumns(func(column int) bool { return t.LooksLikeIDs(column, header.SkillWords) })
		if found == nil {
			return false
		}
		first = found[0]
	} else if t.Rewrite != nil {
		return false // a platform's reader chooses its own columns
	}
	siblings := t.Siblings(first)
	unread := t.unusedColumns(func(column int) bool { return slices.Contains(siblings, column) })
	if len(siblings) < 2 || unread == nil {
		return false
	}
	t.Warn("no skills are read from %s; list all of an answer's skills in one column, as in a;b, "+
		"or give them with --qmatrix, or confirm with --ignore-columns", usertext.List(t.NamesOf(unread)))
	return true
}

func (t *Table) unusedColumns(looksLike func(column int) bool) (found []int) {
	c := t.Columns
	for column := range t.Names {
		used := slices.Contains([]int{c.Student, c.Item, c.Skills, c.Outcome, c.Time, c.Fold, t.wave}, column)
		if !used && !t.Ignored[column] && !header.IsSide(t.Options, t.Keys[column]) && looksLike(column) {
			found = append(found, column)
		}
	}
	return found
}

// missingRoleBut returns the error for a role with no column, and names the one column that looks like it.
func (t *Table) missingRoleBut(usual header.Usual, looksLike func(column int) bool) error {
	if found := t.unusedColumns(looksLike); len(found) == 1 {
		remedy := "if that is " + usertext.Quote(t.Names[found[0]]) + ", use " + t.FlagFor(usual, found[0])
		return t.Missing(usual.Role+" column", remedy)
	}
	return t.MissingRole(usual)
}

// missingItem returns the error for a table with no items. It suggests the wide format only if that could read it.
func (t *Table) missingItem() error {
	marked := t.unusedColumns(func(column int) bool { return t.Sampled(column, scores.IsScore) })
	c := t.Columns
	if c.Outcome == header.Absent && len(marked) > 1 && c.Student != header.Absent && t.Distinct(c.Student) {
		return t.Missing("item column", `call it "item" in the header, or name it with --item-column, `+
			"or use --format wide if each item has a column")
	}
	return t.missingRoleBut(header.Item, func(column int) bool { return t.LooksLikeIDs(column, header.ItemWords) })
}
