package items

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/internal/base/usertext"
)

// Key has the right answers of a test.
type Key struct {
	// InOrder has them from first to last, where the key names no items.
	InOrder []string
	// byName has them by the items' ids, and byKey and byNumber by ever less of those. A clash leaves a blank.
	byName, byKey, byNumber map[string]string
}

// NewKey returns the key that has these answers, by item.
func NewKey(answers map[string]string) *Key {
	k := &Key{byName: answers, byKey: map[string]string{}, byNumber: map[string]string{}}
	note := func(index map[string]string, name, answer string) {
		if earlier, taken := index[name]; taken && earlier != answer {
			answer = ""
		}
		index[name] = answer
	}
	for item, answer := range answers {
		note(k.byKey, looseName(item), answer)
		note(k.byNumber, numberOf(item), answer)
	}
	delete(k.byKey, "")
	delete(k.byNumber, "")
	return k
}

var (
	numbered    = regexp.MustCompile(`(?i)^(?:q|qn|qu|question|item|i|no|#)?[\s._#-]*0*(\d+)(?:\.0?)?$`)
	numberParts = regexp.MustCompile(`(\d)\W+(\d)`)
)

// numberOf returns the 7 of "Q7", "Question 07" or "7", and "" for any other name.
func numberOf(item string) string {
	if match := numbered.FindStringSubmatch(item); match != nil {
		return match[1]
	}
	return ""
}

// looseName drops case and punctuation, but keeps 1.1 from 11.
func looseName(item string) string {
	return usertext.Key(numberParts.ReplaceAllString(item, "${1}x$2"))
}

// Of returns an item's right answer, or "". It finds Q7 under "q 7" and under "7", and at the seventh place.
func (k *Key) Of(item string) string {
	if answer, ok := k.byName[item]; ok {
		return answer
	}
	if answer, ok := k.byKey[looseName(item)]; ok {
		return answer
	}
	if place, ok := parse.Digits([]byte(numberOf(item))); ok && place >= 1 && int(place) <= len(k.InOrder) {
		return k.InOrder[place-1]
	}
	return k.byNumber[numberOf(item)]
}

// ReadKey reads the right answers from a table with a row for each item, from one with a column for each, or from
// a list of the answers alone.
func ReadKey(path string) (key *Key, err error) {
	err = table.Read(path, table.Options{}, func(file *table.File) error {
		rows, err := keyRows(file)
		if err == nil {
			key, err = keyOf(rows)
		}
		if err != nil && !errors.As(err, new(table.PlacedError)) && !strings.Contains(err.Error(), path) {
			return fmt.Errorf("%s: %w", path, err)
		}
		return err
	})
	if errors.Is(err, table.ErrNotUTF8) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save the key as UTF-8", path)
	}
	return key, err
}

var (
	// listedAnswer is a line of a key that was typed, such as "1. B" or "Q2) C".
	listedAnswer = regexp.MustCompile(`^(\pL* ?\d+)\s*[.):=-]\s*([^\d\s,;|][^,;|\t]*)$`)
	runOfOptions = regexp.MustCompile(`^(?i:[a-jtf]{2,}|\d{2,})$`)
)

// keyRows returns the rows of a key's file, without its rules and notes.
func keyRows(file *table.File) (all [][]string, err error) {
	if lines := file.Lines(); lines != nil {
		if typed := typedRows(lines.Preview()); typed != nil {
			return typed, nil
		}
	}
	rows, err := file.Rows(func(name string) bool { return isKeyHeading(name) || isItemHeading(name) })
	if err != nil {
		return nil, err
	}
	err = rows.Each(func(cells [][]byte) error {
		if row := table.NewRow(0, cells); table.RemarkOf(strings.TrimSpace(strings.Join(row.Cells, " "))) == "" {
			all = append(all, row.Filled())
		}
		return table.CheckText(bytes.Join(cells, nil))
	})
	return all, err
}

// typedRows returns the items and answers of a numbered list, or nil if a line is anything else.
func typedRows(lines *table.Lines) (rows [][]string) {
	for {
		line, err := lines.Next()
		if err != nil {
			return rows
		}
		if match := listedAnswer.FindStringSubmatch(strings.TrimSpace(string(line))); match != nil {
			rows = append(rows, match[1:])
		} else if len(bytes.TrimSpace(line)) > 0 && !header.IsKeyLabel(string(line)) {
			return nil
		}
	}
}

func isKeyHeading(name string) bool {
	key := usertext.Key(name)
	return slices.Contains(strings.Fields(header.KeyKeys+" answer answers correct right option"), key)
}

func isItemHeading(name string) bool {
	keys := header.Item.AllKeys() + " id q no number questionnumber questionno itemnumber itemno"
	return name == "#" || slices.Contains(strings.Fields(keys), usertext.Key(name))
}

var errNoKey = errors.New("this is no key; give the columns item and key, or a row of items above a row of answers")

// keyOf tells the layouts of a key apart.
func keyOf(rows [][]string) (*Key, error) {
	isHeader := func(row []string) bool {
		return slices.ContainsFunc(row, isKeyHeading) && slices.ContainsFunc(row, isItemHeading)
	}
	if top := slices.IndexFunc(rows, isHeader); top >= 0 {
		return keyUnderHeader(rows[top], rows[top+1:])
	}
	if len(rows) > 1 && len(rows[0]) == 1 && (len(rows[1]) > 1 || header.IsKeyLabel(rows[0][0]) || isKeyHeading(rows[0][0])) {
		return keyOf(rows[1:]) // a title
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	hasItem := func(cells []string, at int) bool { return at < len(cells) && numberOf(cells[at]) != "" }
	switch {
	case len(rows) == 1 && width == 1 && runOfOptions.MatchString(rows[0][0]):
		return &Key{InOrder: strings.Split(rows[0][0], "")}, nil
	case len(rows) == 1 && header.IsKeyLabel(rows[0][0]):
		return &Key{InOrder: rows[0][1:]}, nil
	case len(rows) == 1 || width == 1:
		return &Key{InOrder: slices.Concat(rows...)}, nil
	case len(rows) == 2 && (width > 2 || hasItem(rows[0], 1) && !hasItem(rows[1], 0)):
		return keyOfPairs(rows[0], rows[1])
	case width == 2 && (isKeyHeading(table.Row{Cells: rows[0]}.Cell(1)) || isItemHeading(rows[0][0])):
		return keyOfPairs(columnOf(rows[1:], 0), columnOf(rows[1:], 1))
	case width == 2:
		return keyOfPairs(columnOf(rows, 0), columnOf(rows, 1))
	}
	return nil, errNoKey
}

func keyUnderHeader(names []string, rows [][]string) (*Key, error) {
	answers := slices.IndexFunc(names, func(name string) bool {
		return slices.Contains(strings.Fields(header.KeyKeys), usertext.Key(name))
	})
	if answers < 0 {
		answers = slices.IndexFunc(names, isKeyHeading)
	}
	// Beside question_id or number, question is the text.
	items := slices.IndexFunc(names, func(name string) bool { return isItemHeading(name) && usertext.Key(name) != "question" })
	if items < 0 {
		items = slices.IndexFunc(names, isItemHeading)
	}
	return keyOfPairs(columnOf(rows, items), columnOf(rows, answers))
}

func columnOf(rows [][]string, column int) (cells []string) {
	for _, row := range rows {
		cells = append(cells, table.Row{Cells: row}.Cell(column))
	}
	return cells
}

func keyOfPairs(items, answers []string) (*Key, error) {
	byItem := map[string]string{}
	for i, answer := range answers[:min(len(items), len(answers))] {
		if earlier, taken := byItem[items[i]]; taken && earlier != answer {
			return nil, fmt.Errorf("the item %s has two right answers; if either counts, write them as in A|C, "+
				"and if the test has versions, give each its own log and key", usertext.Quote(items[i]))
		}
		if items[i] != "" && answer != "" && !header.IsKeyLabel(answer) {
			byItem[items[i]] = answer
		}
	}
	if len(byItem) == 0 {
		return nil, errNoKey
	}
	return NewKey(byItem), nil
}
