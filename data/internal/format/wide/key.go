package wide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// isKeyRow reports whether a row is labelled as the key, where a student would be named. With another name beside it,
// Key is a student's surname.
func isKeyRow(h *header.Header, row table.Row) bool {
	cells := row.Cells[:min(len(row.Cells), len(h.Names))]
	if !slices.ContainsFunc(cells, header.IsKeyLabel) {
		return false
	}
	isLabelled := false
	for column, cell := range cells {
		isName := strings.HasSuffix(h.Keys[column], "name") || parse.IsAnyOf([]byte(h.Keys[column]), "first", "last")
		isWord := len(usertext.Key(cell)) > 1 && !parse.IsDigits(cell) && !parse.IsMissing([]byte(cell))
		switch {
		case header.IsKeyLabel(cell):
			isID := strings.HasSuffix(h.Keys[column], "id") || h.HasWord(column, header.StudentWords)
			isLabelled = isLabelled || column == 0 || isName || isID || column == 1 && header.IsIndexKey(h.Keys[0])
		case isName && isWord && !h.HasWord(column, "quiz test exam class course") &&
			!parse.IsAnyOf([]byte(cell), "the", "teacher", "master", "test", "exam"):
			return false
		}
	}
	return isLabelled
}

// hasKey reports whether there is --key, or a row of the key among the first.
func hasKey(h *header.Header, o schema.Options) bool {
	isKey := func(row table.Row) bool { return isKeyRow(h, row) }
	return o.Key != "" || slices.ContainsFunc(h.Above, isKey) || slices.ContainsFunc(h.Rows.Sample, isKey)
}

// takeKeyRows passes over the rows of the key, and returns them. Unless the sample has only 0 and 1 for answers,
// they are also sought after it.
func (s *scheme) takeKeyRows() (rows []table.Row, err error) {
	s.PassSampled(func(row table.Row) table.Remark {
		if !isKeyRow(s.Header, row) {
			return ""
		}
		rows = append(rows, row)
		return header.Key
	})
	for _, row := range s.Above {
		if len(row.Filled()) > 2 && isKeyRow(s.Header, row) {
			rows = append(rows, row)
		}
	}
	bits := 0
	for column := range s.Names {
		if s.Holds(column, scores.IsBit) {
			bits++
		}
	}
	if 2*bits >= len(s.Names) || s.Options.PassMark != 0 {
		return rows, nil
	}
	ahead, err := s.Rows.Ahead()
	for _, row := range ahead {
		if isKeyRow(s.Header, row) {
			rows, s.lateKeys = append(rows, row), append(s.lateKeys, row.Line)
		}
	}
	return rows, err
}

// holdsOptions reports whether most of the columns that may be items hold letters which are no outcomes.
func holdsOptions(h *header.Header, w columns) bool {
	lettered := 0
	for _, column := range w.items {
		letters := 0
		for _, row := range h.Rows.Sample {
			if scores.IsLetter([]byte(row.Cell(column))) {
				letters++
			}
		}
		if 2*letters > len(h.Rows.Sample) && !h.Sampled(column, scores.IsOutcome) {
			lettered++
		}
	}
	return lettered >= 2 && 2*lettered >= len(w.items)
}

var (
	keyWords    = regexp.MustCompile(`(?i)(?:pri|answer[ _]?)?key|(?:correct|right)[ _]?(?:answer|option|response)`)
	chosenWords = regexp.MustCompile(`(?i)stu(?:dent)?|answer|ans|response|resp|choice|option|score|points|marks?`)
)

// companions returns, by column, the one that has its name and some more words, as "Q1 key" has beside "Q1", and
// "Key1" beside "Answer1".
func companions(h *header.Header, columns []int, words *regexp.Regexp) map[int]int {
	byRest, found := map[string]int{}, map[int]int{}
	for _, column := range columns {
		if rest := usertext.Key(words.ReplaceAllString(h.Names[column], "")); rest != h.Keys[column] && rest != "" {
			byRest[rest] = column
		}
	}
	for _, column := range columns {
		if len(byRest) == 0 || words.MatchString(h.Names[column]) {
			continue
		}
		bare := usertext.Key(chosenWords.ReplaceAllString(h.Names[column], ""))
		for _, rest := range []string{h.Keys[column], bare, strings.TrimPrefix(bare, "q")} {
			if companion, ok := byRest[rest]; ok {
				found[column] = companion
				delete(byRest, rest)
				break
			}
		}
	}
	return found
}

func (s *scheme) isKeyed() bool { return len(s.keys)+len(s.keyIn) > 0 }

// findKey takes the key from --key, or else from the table, or else from a stored run. The items are then the columns
// that it has an answer for. A table that is marked already is left as it is.
func (s *scheme) findKey(w *columns, rows []table.Row) error {
	source, err := s.chooseKey(w.items, rows)
	if err != nil {
		return err
	}
	var trial scores.Trial
	keyed := slices.DeleteFunc(slices.Clone(w.items), func(column int) bool {
		_, isBeside := s.keyIn[column]
		return !isBeside && s.keys[column] == ""
	})
	if len(s.Options.ItemColumns) == 0 {
		keyed = s.withoutCovariates(keyed)
	}
	for _, column := range keyed {
		for _, row := range s.Rows.Sample {
			trial.Add(row.Cell(column), s.keyOf(column, row.Cell))
		}
	}
	isFull := !slices.ContainsFunc(keyed, func(column int) bool {
		return scores.Option(s.keys[column]) != "1" || !s.Sampled(column, scores.IsOutcome)
	})
	switch {
	case len(keyed) == 0 && s.Options.Key != "":
		return s.Missing("column that "+s.Options.Key+" has an answer for", "name the key's items as the columns are named")
	case isFull, trial.IsMarked(), len(s.Options.CorrectValues) > 0 && s.Options.Key == "":
		s.keys, s.keyIn = nil, nil
		return nil
	case trial.Fails():
		return build.KeyMismatch(s.Rows.Name, source)
	}
	s.Grader.Key = source
	for _, column := range without(w.items, keyed) {
		if s.isNamedLike(column, keyed) {
			w.keyless = append(w.keyless, column)
		} else if len(s.keyIn) == 0 {
			w.skipped = append(w.skipped, column)
		}
	}
	w.items = keyed
	for _, column := range keyed {
		if source == s.GivenKeyName() {
			s.KeepAnswer(s.Names[column], s.keys[column])
		}
		if err := s.CheckAnswer(s.Rows.Name, s.Names[column], s.keys[column]); err != nil {
			return err
		}
	}
	return nil
}

// chooseKey fills keys or keyIn, and says where from.
func (s *scheme) chooseKey(items []int, rows []table.Row) (source string, err error) {
	given, err := s.GivenKey()
	beside := companions(s.Header, items, keyWords)
	switch {
	case err != nil:
		return "", err
	case given != nil && given.InOrder != nil:
		return s.GivenKeyName(), s.keyInOrder(items, given.InOrder)
	case given != nil && (s.Options.Key != "" || rows == nil && len(beside) == 0):
		for _, column := range items {
			s.keys[column] = given.Of(s.Names[column])
		}
		return s.GivenKeyName(), nil
	case rows == nil:
		s.keyIn = beside
		return "the key in the column beside it", nil
	}
	for _, column := range items {
		if cell := rows[0].Cell(column); !parse.IsMissing([]byte(cell)) && (column > 0 || !header.IsKeyLabel(cell)) {
			s.keys[column] = cell
		}
		for _, other := range rows[1:] {
			differs := scores.Option(other.Cell(column)) != scores.Option(rows[0].Cell(column))
			if differs && !header.IsKeyLabel(other.Cell(column)) {
				return "", fmt.Errorf("%s has different keys on lines %d and %d; give each version of the test a file of "+
					"its own, and its questions names of their own", s.Rows.Name, rows[0].Line, other.Line)
			}
		}
	}
	return fmt.Sprintf("the key on line %d", rows[0].Line), nil
}

// keyInOrder gives the columns, from left to right, the answers of a key that names no items.
func (s *scheme) keyInOrder(items []int, answers []string) error {
	if len(items) != len(answers) {
		items = s.withoutCovariates(items)
	}
	if len(items) != len(answers) {
		return fmt.Errorf("%s has %d answers, and %s has %d questions: %s; give a key with the columns item and key, "+
			"or name the questions with --item-columns", s.Options.Key, len(answers), s.Rows.Name, len(items),
			usertext.List(s.NamesOf(items)))
	}
	for i, column := range items {
		s.keys[column] = answers[i]
	}
	return nil
}

// withoutCovariates drops columns such as Form or Score, which a scanner fills in the key's row too. Where most
// columns are numbered, the questions are.
func (s *scheme) withoutCovariates(columns []int) []int {
	isPlain := func(column int) bool { return !strings.ContainsAny(s.Keys[column], "0123456789") }
	numbered := slices.DeleteFunc(slices.Clone(columns), isPlain)
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		name, _, _ := scores.OutOf(s.Names[column])
		isAside := s.HasWord(column, asideWords+" score mark point correct right wrong section period") &&
			len(strings.Fields(s.Names[column])) <= 2
		return isNoItem(name) || isPlain(column) && (isAside || len(numbered) >= 2*(len(columns)-len(numbered)) &&
			!s.sharesOptions(column, numbered))
	})
}

// sharesOptions reports whether a column's answers differ, and are written as those of some others are.
func (s *scheme) sharesOptions(column int, others []int) bool {
	return s.Varies(column) && s.Holds(column, func(cell []byte) bool {
		return slices.ContainsFunc(others, func(other int) bool {
			return !s.Sampled(other, func(theirs []byte) bool { return string(theirs) != string(cell) })
		})
	})
}

// isNoItem reports whether a name is that of a column which a mark book keeps beside the items.
func isNoItem(name string) bool {
	return slices.Contains(strings.Fields(notItems+" "+covariates+" totalmarks totalpoints overall"), usertext.Key(name))
}

// isNamedLike reports whether a column is numbered, and has the same letters before its number as one of the others.
func (s *scheme) isNamedLike(column int, others []int) bool {
	digit := strings.IndexAny(s.Keys[column], "0123456789")
	return digit >= 0 && slices.ContainsFunc(others, func(other int) bool {
		return strings.IndexAny(s.Keys[other], "0123456789") == digit && s.Keys[other][:digit] == s.Keys[column][:digit]
	})
}

// keyOf returns the right answer under a column, in the row whose cells are given.
func (s *scheme) keyOf(column int, cell func(column int) string) string {
	if beside, ok := s.keyIn[column]; ok {
		return cell(beside)
	}
	return s.keys[column]
}

func (s *scheme) gradeOption(cells [][]byte, column int) (schema.Outcome, error) {
	outcome := schema.Unanswered
	if key := s.keyOf(column, func(column int) string { return string(cells[column]) }); key != "" {
		outcome = s.Grader.GradeByKey(cells[column], key)
	}
	if s.Options.After != nil {
		return outcome, nil
	}
	return outcome, s.AddOption(cells[column], s.Log.Len(), outcome)
}
