package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/data/internal/items"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
)

// optionFact names the fact that holds the options chosen.
const optionFact = "option"

// ErrUnmarked is the remedy for options that have no key.
var ErrUnmarked = errors.New("give the right answers in a row called KEY, in a column correct_answer, or with --key FILE")

// findMarking sets up a plain table that has options and a key, or marks out of a maximum, in place of outcomes.
func (t *Table) findMarking() error {
	item, _ := t.Find(header.Item, t.Options.ItemColumn) // findColumns reports the error
	if t.findStudentColumns(item) {
		return nil
	}
	if err := t.findKey(item); err != nil || t.isKeyed {
		return err
	}
	return t.findMaximum(item)
}

// rowKey gives the right answer to the question of a row. Its source is for the user, and its column may be absent.
type rowKey struct {
	source string
	column int
	of     func(cell func(column int) string) string
}

func (t *Table) keyIn(column int) rowKey {
	of := func(cell func(int) string) string { return cell(column) }
	return rowKey{"the key in " + usertext.Quote(t.Names[column]), column, of}
}

// findKey has the options marked, if the table has a column of them and there is a key.
func (t *Table) findKey(item int) error {
	o := t.Options
	keyColumn := t.findKeyColumn(item)
	chosen := t.findChosen(keyColumn)
	keyRows, err := t.findKeyRows(item, chosen)
	if err != nil || chosen == header.Absent || len(o.CorrectValues) > 0 && o.Key == "" {
		return err
	}
	given, err := t.GivenKey()
	if err != nil {
		return err
	}
	var key rowKey
	hasOwn := keyColumn != header.Absent || keyRows != nil
	switch {
	case given != nil && item != header.Absent && (o.Key != "" || !hasOwn):
		of := func(cell func(int) string) string { return t.GivenAnswer(cell(item)) }
		key = rowKey{t.GivenKeyName(), keyColumn, of}
	case t.findMarked(chosen, keyColumn) || t.hasMaximum(item):
		return nil
	case keyColumn != header.Absent:
		key = t.keyIn(keyColumn)
	case keyRows != nil:
		of := func(cell func(int) string) string { return keyRows[spelling.Key(cell(item))] }
		key = rowKey{"the key in its rows", header.Absent, of}
	case t.holdsLetters(chosen) && !o.OutcomeOptional && o.CorrectColumn == "":
		return fmt.Errorf("%s: %s holds the options chosen; %w. If it says what is right, use --correct-values",
			t.Rows.Name, usertext.Quote(t.Names[chosen]), ErrUnmarked)
	default:
		return nil
	}
	var trial scores.Trial
	for _, row := range t.Rows.Sample {
		trial.Add(row.Cell(chosen), key.of(row.Cell))
	}
	if trial.IsMarked() || trial.Fails() && t.Sampled(chosen, scores.IsOutcome) {
		t.usedKey = nil
		return nil
	} else if trial.Fails() {
		return KeyMismatch(t.Rows.Name, key.source)
	}
	t.markByKey(chosen, key)
	return nil
}

// holdsLetters reports whether a column has the letters of options, and not only T and F.
func (t *Table) holdsLetters(column int) bool {
	return t.Holds(column, scores.IsLetter) && !t.Sampled(column, scores.IsOutcome)
}

// KeyMismatch returns the error for a key by which every answer is wrong.
func KeyMismatch(file, source string) error {
	return fmt.Errorf("%s: no answer is right by %s; write the key as the answers are written, "+
		"both as letters or both as numbers", file, source)
}

// markByKey takes the outcomes from the options. A row that lacks its option or its key keeps any outcome of its own.
func (t *Table) markByKey(chosen int, key rowKey) {
	own := t.First(header.Outcome.Tiers[0])
	hasOwn := own != header.Absent && own != chosen && own != key.column && t.Sampled(own, scores.IsOutcome)
	rightOf := func(cells [][]byte) string {
		right := key.of(func(column int) string { return string(cells[column]) })
		if right != "None" && parse.IsMissing([]byte(right)) {
			return ""
		}
		return right
	}
	t.Columns.Outcome, t.Grader.Key, t.isKeyed = chosen, key.source, true
	t.grade = func(cells [][]byte) (schema.Outcome, error) {
		right := rightOf(cells)
		if hasOwn && (right == "" || len(cells[chosen]) == 0) {
			return t.Grader.Grade(cells[own])
		}
		return t.Grader.GradeByKey(cells[chosen], right), nil
	}
	addOption, warn := t.Options.After == nil, t.WarnOnce()
	t.Rewrite = func(cells [][]byte) error {
		if t.Columns.Student != header.Absent && t.hasKeyRows && header.IsKeyLabel(string(cells[t.Columns.Student])) {
			t.Pass(header.Key)
			return nil
		}
		if !hasOwn && rightOf(cells) == "" {
			warn("the key has no answer for some questions, as on line %d, so those are left out; add them", t.Rows.Line())
			t.Count(1, "dropped: an answer with no key")
			return nil
		}
		if err := t.Add(cells); err != nil || !addOption {
			return err
		}
		return t.AddOption(cells[chosen], t.Log.Len()-1, t.Log.Outcome[t.Log.Len()-1])
	}
}

// AddOption records the option chosen in a row of the log as a fact.
func (b *Builder) AddOption(cell []byte, row int, outcome schema.Outcome) error {
	at := slices.IndexFunc(b.facts, func(f *factBuilder) bool { return f.role == After && f.name == optionFact })
	if at < 0 {
		at, b.facts = len(b.facts), append(b.facts, &factBuilder{role: After, name: optionFact})
	}
	b.facts[at].padTo(row)
	switch {
	case outcome == schema.Unanswered:
		cell = nil
	case len(cell) == 1 || parse.IsMissing(cell): // an option called None is no blank
		cell = []byte(strings.ToUpper(string(cell)))
	}
	return factColumn{factBuilder: b.facts[at]}.add(cell)
}

// findKeyColumn returns the column of right answers. One with a name such as "correct" or "answer" is that only if it
// is the same in all rows of an item, beside answers that differ.
func (t *Table) findKeyColumn(item int) int {
	if column := t.FirstFilled(header.KeyKeys); column != nil {
		isVague := slices.Contains([]string{"key", "solution", "expected"}, t.Keys[column[0]])
		if t.Names[column[0]] != t.Options.CorrectColumn && (!isVague || t.Follows(column[0], item)) {
			return column[0]
		}
	}
	for _, column := range t.All("correct right answer") {
		chosen := t.findChosen(column)
		if chosen == header.Absent || t.Options.CorrectColumn != "" || !t.Follows(column, item) {
			continue
		}
		if t.holdsLetters(column) || !t.Follows(chosen, item) && t.Varies(column) && t.repeatsItems(item) {
			return column
		}
	}
	for column := range t.Names {
		if !t.Ignored[column] && t.HasWord(column, keyWords) && t.actsAsKey(column, item) {
			return column
		}
	}
	return header.Absent
}

// keyWords are in the names of keys that have no usual name, such as correct_ans.
const keyWords = "correct right true truth actual key expected solution target gold"

// actsAsKey reports whether a column has one value for each item, which many of the answers repeat.
func (t *Table) actsAsKey(column, item int) bool {
	chosen := t.findChosen(column)
	if chosen == header.Absent || t.Options.CorrectColumn != "" || !t.Follows(column, item) {
		return false
	}
	matches := 0
	for _, row := range t.Rows.Sample {
		if scores.Matches(row.Cell(chosen), row.Cell(column)) {
			matches++
		}
	}
	return 5*matches >= len(t.Rows.Sample) && t.Varies(column) && !t.Follows(chosen, item) && t.repeatsItems(item)
}

// repeatsItems reports whether enough rows of the sample repeat an item for what they share to be no chance.
func (t *Table) repeatsItems(item int) bool {
	const fewestRepeats = 20
	seen := map[string]bool{}
	for _, row := range t.Rows.Sample {
		seen[row.Cell(item)] = true
	}
	return len(t.Rows.Sample)-len(seen) >= fewestRepeats
}

// findChosen returns the column that may hold the options chosen.
func (t *Table) findChosen(keyColumn int) int {
	if t.Options.CorrectColumn != "" {
		column, _ := t.Find(header.Outcome, t.Options.CorrectColumn)
		return column
	}
	for key := range strings.FieldsSeq(header.ChosenKeys) {
		if column := t.First(key); column != header.Absent && column != keyColumn {
			return column
		}
	}
	return header.Absent
}

// findMarked reports whether the table has outcomes or marks of its own, and then keeps the options from rivalling them.
func (t *Table) findMarked(chosen, keyColumn int) bool {
	if t.Options.CorrectColumn != "" {
		return t.Sampled(chosen, scores.IsOutcome)
	}
	marks := t.All(header.Outcome.Tiers[0] + " score result label right passed grade")
	marks = slices.DeleteFunc(marks, func(column int) bool {
		return column == keyColumn || keyColumn != header.Absent && !t.Holds(column, scores.IsScore)
	})
	if len(marks) > 0 && keyColumn != header.Absent {
		t.Columns.Outcome = marks[0]
	}
	return len(marks) > 0
}

// findKeyRows passes over the rows whose student is the key, and returns their answers by item.
func (t *Table) findKeyRows(item, chosen int) (answers map[string]string, err error) {
	student, _ := t.Find(header.Student, t.Options.UserColumn)
	if student == header.Absent || item == header.Absent {
		return nil, nil
	}
	isKey := func(row table.Row) bool { return header.IsKeyLabel(row.Cell(student)) }
	rows := t.Rows.Sample
	if chosen != header.Absent && t.First(header.Outcome.Tiers[0]) == header.Absent && !t.Holds(chosen, scores.IsBit) {
		ahead, err := t.Rows.Ahead()
		if err != nil {
			return nil, err
		}
		rows = slices.Concat(rows, ahead)
	}
	for _, row := range rows {
		if !isKey(row) || chosen == header.Absent {
			continue
		}
		if answers == nil {
			answers, t.hasKeyRows = map[string]string{}, true
		}
		answers[spelling.Key(row.Cell(item))] = row.Cell(chosen)
	}
	t.PassSampled(func(row table.Row) table.Remark {
		if isKey(row) {
			return header.Key
		}
		return ""
	})
	return answers, nil
}

// GivenKey returns the key that the options give, or nil.
func (b *Builder) GivenKey() (key *items.Key, err error) {
	switch {
	case b.givenKey != nil:
	case b.Options.Key != "":
		b.givenKey, err = items.ReadKey(b.Options.Key)
	case b.Options.RightAnswers != nil:
		b.givenKey = items.NewKey(b.Options.RightAnswers)
	}
	return b.givenKey, err
}

// GivenKeyName says which key that is.
func (b *Builder) GivenKeyName() string {
	if b.Options.Key != "" {
		return "the key in " + b.Options.Key
	}
	return "the stored key"
}

// GivenAnswer returns an item's right answer by that key, and keeps it for later files.
func (b *Builder) GivenAnswer(item string) string {
	answer, known := b.usedKey[item]
	if !known {
		answer = b.givenKey.Of(item)
		b.KeepAnswer(item, answer)
	}
	return answer
}

// CheckAnswer refuses a file in which an item has another right answer than in an earlier one, since that is
// another question. Where each file is a quiz of its own, they are apart already.
func (b *Builder) CheckAnswer(file, item, answer string) error {
	if b.earlierKeys == nil {
		b.earlierKeys = map[string]string{}
	}
	earlier := cmp.Or(b.earlierKeys[item], answer)
	if answer != "" && !b.Options.Quizzes && scores.Option(earlier) != scores.Option(answer) {
		return fmt.Errorf("%s: the key of %s is %s, and %s in an earlier file; give each test's questions names of "+
			"their own, or mend the key", file, usertext.Quote(item), usertext.Quote(answer), usertext.Quote(earlier))
	}
	b.earlierKeys[item] = earlier
	return nil
}

// KeepAnswer records the right answer that the given key has for an item.
func (b *Builder) KeepAnswer(item, answer string) {
	if b.usedKey == nil {
		b.usedKey = map[string]string{}
	}
	b.usedKey[item] = answer
}
