package items

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
)

// qmatrixReader fills a q-matrix from a file.
type qmatrixReader struct{ *schema.QMatrix }

// ReadQMatrix reads the skills of items from a sparse matrix saved by SciPy, or from a table. If the file does not name
// the items, they are numbered, and the result is Positional.
func ReadQMatrix(path string) (*schema.QMatrix, error) {
	q := qmatrixReader{&schema.QMatrix{Source: path, Skills: schema.SetColumn{Name: "skills"}}}
	var err error
	if archive := openSparse(path); archive != nil {
		defer func() { _ = archive.Close() }()
		q.Positional = true
		err = q.readSparse(&archive.Reader)
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	} else {
		err = table.Read(path, table.Options{}, header.Visit(nil, q.readTable))
	}
	switch {
	case errors.Is(err, table.ErrNotUTF8):
		return nil, fmt.Errorf("%s is not UTF-8 text; save the q-matrix as UTF-8", path)
	case err != nil:
		return nil, err
	case q.Skills.IDs.Len() == 0 || q.Items.Len() == 0:
		return nil, fmt.Errorf("%s is an empty q-matrix; give one with items and skills", path)
	}
	items := ids.Builder{Names: slices.Clone(q.Items.Names())}
	items.CutPoints()
	if whole := ids.Distinct(items.Names); whole.Len() == q.Items.Len() {
		q.Items = whole
	}
	return q.QMatrix, nil
}

func (q qmatrixReader) readTable(h *header.Header) error {
	defer func() { q.Changes = h.Passes() }()
	item := h.First(header.Item.AllKeys() + " id")
	if item == header.Absent {
		// The first named column may hold the items, and so may an index that pandas wrote.
		item = max(0, slices.IndexFunc(h.Keys, func(k string) bool { return !header.IsIndexKey(k) }))
		if mostlyFlags(h, item) {
			item = slices.IndexFunc(h.Keys[:item], header.IsIndexKey)
		}
	}
	q.Positional = item == header.Absent || header.IsIndexKey(h.Keys[item]) && h.CountsRows(item)
	if skills := findSkillLists(h, item); skills != nil {
		if skills[0] == item {
			item, q.Positional = header.Absent, true
		}
		return q.readLists(h, item, skills)
	}
	return q.readFlags(h, item)
}

// findSkillLists returns the columns that list each item's skills, or nil if each skill has a column.
func findSkillLists(h *header.Header, item int) []int {
	skills := h.First(header.Skills.AllKeys())
	isApart := skills != header.Absent && item != header.Absent && (skills != item || len(h.Names) == 1)
	if isApart && (len(h.Names) <= 3 || !h.Sampled(skills, isFlag)) {
		return h.Siblings(skills)
	}
	isNoList := func(cell []byte) bool { _, ok := ids.ParseList(string(cell), parse.None); return !ok }
	var candidates []int
	for column, key := range h.Keys {
		switch {
		case column == item, header.IsIndexKey(key):
		case h.HasWord(column, header.SkillWords) && !h.Sampled(column, isFlag), !h.Sampled(column, isNoList):
			candidates = append(candidates, column)
		case h.Sampled(column, isFlag) && !h.Sampled(column, parse.IsMissing):
			return nil
		}
	}
	if candidates == nil {
		return nil
	}
	// Columns such as skill1 and skill2 end in blanks for an item with fewer skills. Without any, they may hold weights.
	siblings := h.Siblings(candidates[0])
	padded := !h.Sampled(siblings[len(siblings)-1], func(cell []byte) bool { return !parse.IsMissing(cell) })
	switch {
	case padded && !slices.Contains(siblings, item) && slices.Contains(siblings, candidates[len(candidates)-1]):
		return siblings
	case len(candidates) == 1:
		return candidates
	}
	return nil
}

func isFlag(cell []byte) bool {
	return scores.IsOutcome(cell) || string(cell) == "x" || string(cell) == "X"
}

// mostlyFlags reports whether a column's sample is of flags but for a few cells, which are then errors and not items.
func mostlyFlags(h *header.Header, column int) bool {
	others := 0
	for _, row := range h.Rows.Sample {
		if !isFlag([]byte(row.Cell(column))) {
			others++
		}
	}
	return 5*others <= len(h.Rows.Sample)
}

// isMark reports whether a cell may be meant as a flag, so that a 2 is an error and not a note.
func isMark(cell []byte) bool { return isFlag(cell) || scores.IsScore(cell) }

// readFlags reads a table with a column for each skill, and perhaps others with notes.
func (q qmatrixReader) readFlags(h *header.Header, item int) error {
	hasFlags := false
	for column := range h.Names {
		hasFlags = hasFlags || column != item && !header.IsIndexKey(h.Keys[column]) && h.Sampled(column, isFlag)
	}
	var columns []int
	var names schema.Vocabulary
	skillOf := make([]string, len(h.Names))
	for column, name := range h.Names {
		if column != item && !header.IsIndexKey(h.Keys[column]) && (!hasFlags || !h.IsText(column, isMark)) {
			if err := table.CheckText([]byte(name)); err != nil {
				return err
			}
			if int(names.Add(name)) != len(columns) {
				return h.Rows.Wrap(fmt.Errorf("two skills are named %s; rename one", usertext.Quote(name)))
			}
			columns = append(columns, column)
			skillOf[column] = usertext.PlainSpaces(name)
			q.Skills.IDs.Add(skillOf[column])
		}
	}
	var skills []string
	err := h.Each(len(h.Names)-1, func(cells [][]byte) error {
		skills = skills[:0]
		for _, column := range columns {
			isSet, err := readFlag(cells[column], h.Names[column])
			if err != nil {
				return err
			}
			if isSet {
				skills = append(skills, skillOf[column])
			}
		}
		if item == header.Absent {
			return q.add([]byte(strconv.Itoa(q.Items.Len())), skills)
		}
		return q.add(cells[item], skills)
	})
	return err
}

// readFlag reports whether a cell under a skill says that its item has that skill.
func readFlag(cell []byte, skill string) (bool, error) {
	flag, ok := scores.Outcome(cell)
	if !ok && !isFlag(cell) {
		return false, fmt.Errorf("%s under %s is not 0 or 1; a q-matrix has a column of items, then one of 0 and 1 "+
			`for each skill, or else one named "skills"`, usertext.Quote(cell), usertext.Quote(skill))
	}
	return !ok || flag == schema.Correct, nil
}

// add appends an item. A second row for it must agree with the first.
func (q qmatrixReader) add(item []byte, skills []string) error {
	switch err := ids.Check(item, q.Items.Len()); {
	case err != nil:
		return err
	case len(item) == 0, string(item) == "-":
		return ids.ErrNoItem
	case len(skills) > ids.MaxSetSize:
		return ids.ErrLargeSet
	}
	set := q.Skills.Intern(skills)
	if code := int(q.Items.Add(string(item))); code == len(q.Skills.Codes) {
		q.Skills.Codes = append(q.Skills.Codes, set)
	} else if q.Skills.Codes[code] != set {
		return fmt.Errorf("the item %s came earlier with other skills; keep one row for it", usertext.Quote(item))
	}
	return nil
}

// findMarks returns the one column of 0 and 1 beside items and skills, as in a matrix that was melted into rows, or absent.
func findMarks(h *header.Header, used []int) int {
	marks := header.Absent
	for column, key := range h.Keys {
		isFree := !slices.Contains(used, column) && !header.IsIndexKey(key)
		if isFree && h.Sampled(column, scores.IsOutcome) && !h.Sampled(column, parse.IsMissing) {
			if marks != header.Absent {
				return header.Absent
			}
			marks = column
		}
	}
	return marks
}

// readLists reads a table that lists each item's skills, in one cell, in several columns or on several rows.
func (q qmatrixReader) readLists(h *header.Header, item int, skills []int) error {
	var items, cells ids.Builder
	var marked []bool
	marks, rows := findMarks(h, append(slices.Clone(skills), item)), 0
	err := h.Each(max(item, skills[0]), func(row [][]byte) (err error) {
		name := []byte(strconv.Itoa(rows))
		if item != header.Absent {
			name = row[item]
		}
		if len(name) == 0 || string(name) == "-" {
			return ids.ErrNoItem
		}
		mark := schema.Correct
		if marks != header.Absent {
			mark, _ = scores.Outcome(row[marks])
		}
		for _, column := range skills {
			marked = append(marked, mark == schema.Correct)
			err = errors.Join(err, items.Add(name), cells.Add(row[column]))
		}
		rows++
		return err
	})
	if err != nil {
		return err
	}
	// Only where every item has a row for every skill does a 0 mean that it lacks the skill.
	var distinct schema.Vocabulary
	for _, cell := range cells.Names {
		distinct.Add(spelling.SkillKey(cell))
	}
	melted := distinct.Len() > 1 && rows == len(items.Names)*distinct.Len()
	sets, err := gatherSkills(&cells, len(items.Names), func(cell int) int {
		if melted && !marked[cell] {
			return header.Absent
		}
		return int(items.Codes[cell])
	})
	if err != nil {
		return fmt.Errorf("%s: %w", h.Rows.Name, err)
	}
	for _, code := range items.InUse() {
		if err := q.add([]byte(items.Names[code]), sets[code]); err != nil {
			return fmt.Errorf("%s: %w", h.Rows.Name, err)
		}
	}
	return nil
}

// gatherSkills returns the sorted skills of each item. itemOf gives the item of a cell, or Absent to leave it out.
func gatherSkills(cells *ids.Builder, items int, itemOf func(cell int) int) ([][]string, error) {
	_, areRanges := ids.FindRanges(cells.Names)
	ids.SpellLists(cells.Names, areRanges)
	separator := ids.FindSeparator(cells.Names)
	spellings := spelling.Rule(spelling.SkillKey).Merge(ids.SkillsIn(cells.Names, separator), nil)
	sets := make([][]string, items)
	for cell, code := range cells.Codes {
		if item := itemOf(cell); item != header.Absent {
			sets[item] = append(sets[item], ids.SplitSkills(cells.Names[code], separator, spellings)...)
			slices.Sort(sets[item])
			sets[item] = slices.Compact(sets[item])
			if len(sets[item]) > ids.MaxSetSize {
				return nil, ids.ErrLargeSet
			}
		}
	}
	return sets, nil
}
