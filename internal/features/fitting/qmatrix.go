package fitting

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features"
)

// qmatrixItems returns the id, as the log spells it, of the item in each row of a q-matrix.
// It notes how they were matched, unless that was by the same ids.
func (f *fitter) qmatrixItems(q *schema.QMatrix) []string {
	rows, ids, columns := q.Items.Names(), f.log.Item.IDs.Names(), f.log.Hints.ItemOrder
	if !q.Positional {
		return f.matchSpellings(q)
	}
	numbered := numberItems(ids)
	lowest, highest := 0, 0
	if numbered != nil {
		lowest, highest = numbered[0].number, numbered[len(numbered)-1].number
	}
	// Columns named by bare numbers may be in any order. Other names say less than their places.
	byNumber := numbered != nil && highest <= len(rows) && numbered[0].id == strconv.Itoa(lowest)
	if len(columns) == len(rows) && !byNumber {
		f.note("%s has no column of items, so its rows are matched by position to the columns %s to %s",
			q.Source, usertext.Quote(columns[0]), usertext.Quote(columns[len(columns)-1]))
		return columns
	} else if numbered == nil {
		return rows
	}
	first, _ := strconv.Atoi(rows[0])
	switch {
	case lowest == 0 && highest < len(rows):
		first = 0
	case lowest > 0 && highest == len(rows):
		first = 1
	// A log of few items may well lack item 0, and gets no warning.
	case first == 0 && lowest > 0 && len(q.Skills.At(0)) > 0 && 2*len(ids) > len(rows):
		f.note("warning: the first row of %s is taken for item 0, which the log lacks; "+
			"if it is item 1, give the q-matrix a column of items", q.Source)
	}
	items := make([]string, len(rows))
	for row := range items {
		items[row] = strconv.Itoa(first + row)
	}
	for _, item := range numbered {
		if row := item.number - first; row >= 0 && row < len(items) {
			items[row] = item.id
		}
	}
	f.note("%s has no column of items, so its rows are matched by position to the items %s to %s",
		q.Source, items[0], items[len(items)-1])
	return items
}

type numberedItem struct {
	id     string
	number int
}

var stemAndNumber = regexp.MustCompile(`^(\D*)(\d{1,9})$`)

// numberItems returns the ids in the order of their numbers if they are all like 7, or all like Q7, and otherwise nil.
func numberItems(ids []string) []numberedItem {
	var items []numberedItem
	stem := ""
	for i, id := range ids {
		parts := stemAndNumber.FindStringSubmatch(id)
		if parts == nil || i > 0 && parts[1] != stem {
			return nil
		}
		number, _ := strconv.Atoi(parts[2])
		stem, items = parts[1], append(items, numberedItem{id, number})
	}
	slices.SortFunc(items, func(a, b numberedItem) int { return a.number - b.number })
	if len(slices.CompactFunc(items, func(a, b numberedItem) bool { return a.number == b.number })) < len(ids) {
		return nil
	}
	return items
}

// matchSpellings matches Item.1 to "Item 1", as R rewrites it, if no item is spelled alike in both files.
func (f *fitter) matchSpellings(q *schema.QMatrix) []string {
	rows := q.Items.Names()
	if slices.ContainsFunc(rows, func(name string) bool { return f.Items.ID(name) >= 0 }) {
		return rows
	}
	byKey, taken := map[string]string{}, map[string]bool{}
	for _, id := range f.log.Item.IDs.Names() {
		byKey[usertext.Key(id)] = id
	}
	items, example := slices.Clone(rows), -1
	for row, name := range rows {
		key := usertext.Key(name)
		if taken[key] || len(byKey) < f.log.Item.IDs.Len() {
			return rows
		}
		// 1.1 and 11 are not one number spelled in two ways.
		if _, err := strconv.Atoi(key); err != nil && byKey[key] != "" {
			items[row], taken[key], example = byKey[key], true, row
		}
	}
	if example >= 0 {
		f.note("the items of %s are matched whatever their case and punctuation, as %s is to %s",
			q.Source, usertext.Quote(rows[example]), usertext.Quote(items[example]))
	}
	return items
}

// adoptQMatrix gives each item the skills of its row of a q-matrix.
func (f *fitter) adoptQMatrix(q *schema.QMatrix) error {
	items := f.qmatrixItems(q)
	used, covered, skilled := make([]bool, q.Skills.IDs.Len()), 0, 0
	for row, name := range items {
		if f.Items.ID(name) < 0 {
			f.Items.Names = append(f.Items.Names, name)
			continue
		}
		covered, skilled = covered+1, skilled+min(1, len(q.Skills.At(row)))
		for _, skill := range q.Skills.At(row) {
			used[skill] = true
		}
	}
	trained := f.Items.Trained
	switch {
	case covered == 0:
		return fmt.Errorf("%s has none of the items of %s, such as %q; %s",
			q.Source, f.log.Source, f.Items.Names[0], f.qmatrixRemedy(q))
	case 2*covered < trained && 2*covered < len(items):
		return fmt.Errorf("%s has only %d of the %d training items of %s, and most of its rows are of other items; "+
			"%s, or remove those rows if it is meant to cover so few", q.Source, covered, trained, f.log.Source,
			f.qmatrixRemedy(q))
	case 10*(trained-covered) > trained && covered < len(items):
		f.note("warning: %d of %d training items are not in %s, and have no skills, while %d of its rows are of other "+
			"items; check that it spells them as the log does", trained-covered, trained, q.Source, len(items)-covered)
	case skilled < trained:
		f.note("%s leaves %d of %d training items without skills, of which %d are not in it",
			q.Source, trained-skilled, trained, trained-covered)
	}
	f.Items = features.NewVocabulary(f.Items.Names, f.Items.Trained)
	f.Skills = markedVocabulary(q.Skills.IDs.Names(), used, true)
	sets := f.Skills.LookUpSets(&q.Skills)
	f.ItemSkills = make([][]features.ID, len(f.Items.Names))
	for row, name := range items {
		f.ItemSkills[f.Items.ID(name)] = sets[q.Skills.Codes[row]]
	}
	return nil
}

func (f *fitter) qmatrixRemedy(q *schema.QMatrix) string {
	items := f.log.Item.IDs.Len()
	switch {
	case q.Skills.IDs.Len() == items && q.Items.Len() != items:
		return "it seems to have a column for each item, so transpose it"
	case q.Positional:
		return fmt.Sprintf("give it a column of items, since its %d rows cannot be matched by position "+
			"to the log's %d items", q.Items.Len(), items)
	}
	return "give the q-matrix that goes with the log"
}
