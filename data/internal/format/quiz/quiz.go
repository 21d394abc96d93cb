// Package quiz reads what the exports of Moodle, Canvas and Google Forms share. It is no format of its own.
package quiz

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/data/schema"
	"mastery/internal/base/spelling"
	"mastery/internal/base/usertext"
)

// Quiz is what the exports of classroom platforms share: a row for each attempt, and columns for each question.
type Quiz struct {
	Questions []Question
	// Students are the columns that together name the student. There may be none.
	Students []int
	// FullName has the columns that together hold what the student is called. There may be none.
	FullName []int
	// Times are the columns of the attempt's time, of which the first that is filled counts.
	Times []int
	// IsAverage, if set, recognises a row that is no attempt.
	IsAverage func(cells [][]byte) bool
	// Numbered is set where questions go by their place in the quiz, so that every quiz has a first.
	Numbered bool
	// BestIsFull is set where the file does not say what a question is worth. Each Mark is then out of 1 at first.
	BestIsFull bool
	// IsNobody, if set, recognises a cell of Students that names no one.
	IsNobody func(cell []byte) bool
}

// Question is a question's columns, and the function that reads its mark from a row.
type Question struct {
	// Text is its wording, where Name is an id.
	Name, Text string
	// First and Last are the ends of the question's columns. Last is -1 if it has rows, and no columns.
	First, Last int
	Mark        func(cells [][]byte) (Mark, error)
}

// Mark is what a student got for a question. The zero value says that it was not put to them, or is worth nothing.
type Mark struct {
	Earned, Possible  float64
	Skipped, Unmarked bool
	// Wordless is set where the answer has no text, and yet has a number of marks.
	Wordless bool
	// Item, if set, names the question, where that differs from row to row.
	Item []byte
	// Row, if set, has the answer's own cells, where the file has a row for each answer.
	Row [][]byte
}

// MarkOf reads the marks for an answer. No answer and no marks is a question skipped.
func MarkOf(answer, earned []byte, possible float64) (Mark, error) {
	points, ok := ParseMarks(earned)
	switch {
	case !ok && bytes.ContainsAny(earned, "0123456789"):
		return Mark{}, fmt.Errorf("%s is not a number of marks; mend the cell, or export the quiz again",
			usertext.Quote(earned))
	case points == 0 && len(answer) == 0:
		return Mark{Possible: possible, Skipped: true, Wordless: ok}, nil
	}
	return Mark{Earned: points, Possible: possible, Unmarked: !ok, Wordless: len(answer) == 0}, nil
}

// ParseMarks reads a number that is too small to have thousands, so that 1,000 is 1.
func ParseMarks(cell []byte) (float64, bool) {
	// Moodle puts an apostrophe before a minus, lest a spreadsheet take it for a formula.
	return parse.Decimal(bytes.Replace(bytes.TrimPrefix(cell, []byte("'")), []byte(","), []byte("."), 1))
}

// NewFormat returns a format that reads an answer for each question of each attempt, after describe has found the
// columns. It recognises no quiz where the options speak of a table with a row for each answer.
func NewFormat(name string, recognise func(*header.Header) bool, describe func(*build.Table) (Quiz, error)) build.Format {
	isQuiz := func(h *header.Header, o schema.Options) bool {
		return o.ItemColumn+o.CorrectColumn == "" && recognise(h)
	}
	read := build.AsTable(func(t *build.Table) error {
		q, err := describe(t)
		if err != nil {
			return err
		}
		r := &reader{Table: t, Quiz: q}
		t.Rewrite = r.unfold
		return r.setUp()
	})
	return build.Format{Name: name, Recognise: build.ByHeader(isQuiz), Read: read, Flags: []string{"--quiz"}}
}

type reader struct {
	*build.Table
	Quiz
	passShare float64
	attempts  int
	marks     []Mark
	items     [][]byte
	student   []byte
	// download is this file, and place is its index in Log.Quizzes.
	download *download
	place    int32

	warnPartial, warnUnmarked, warnNameless func(format string, args ...any)
}

func (r *reader) setUp() error {
	r.warnPartial, r.warnUnmarked, r.warnNameless = r.WarnOnce(), r.WarnOnce(), r.WarnOnce()
	r.passShare = cmp.Or(r.Options.PassMark, 1)
	if r.passShare < 0 || r.passShare > 1 {
		return fmt.Errorf("%s is a quiz, for which --pass-mark is the share of a question's marks that counts as correct; "+
			"give one up to 1, such as 0.5", r.Rows.Name)
	}
	r.startDownload()
	if err := r.chooseQuestions(); err != nil {
		return err
	}
	r.Log.Anonymous = len(r.Students) == 0 && r.Options.UserColumn == ""
	student, outcome := strings.Join(r.NamesOf(r.Students), " + "), "full marks"
	if r.passShare < 1 {
		outcome = fmt.Sprintf("at least %g of the marks", r.passShare)
	}
	if r.BestIsFull {
		outcome += ", which are the most that anyone got for the question"
	}
	c := &r.Columns
	c.Student = r.Derive(cmp.Or(student, "the row's number"), "")
	c.Item = r.Derive(fmt.Sprintf("%d questions, %s to %s", len(r.items), usertext.Quote(r.items[0]),
		usertext.Quote(r.items[len(r.items)-1])), "")
	c.Outcome = r.Derive(outcome, "")
	r.Times = slices.DeleteFunc(r.Times, func(column int) bool { return column < 0 || r.Options.TimeColumn != "" })
	if len(r.Times) > 0 {
		c.Time, r.download.timed = r.Times[0], true
	}
	return nil
}

// startDownload records the file, so that its quiz is identified once all the files are read.
func (r *reader) startDownload() {
	r.download, r.place = &download{path: r.Rows.Name, numbered: r.Numbered}, r.AddQuiz(r.Rows.Name)
	for _, q := range r.Questions {
		r.download.questions += spelling.Key(q.Name) + "\n"
	}
	r.Log.Quizzes[r.place].Idle = map[string]schema.Idler{}
	all := build.Shared[downloads](r.Builder)
	*all = append(*all, r.download)
	r.Settle = func(b *build.Builder) error {
		err := all.identify(b)
		if err == nil && r.BestIsFull {
			r.markByBest(b)
		}
		return err
	}
}

// chooseQuestions leaves out those that the user ignores, and gives each of the others an id of its own.
func (r *reader) chooseQuestions() error {
	r.Questions = slices.DeleteFunc(r.Questions, func(q Question) bool {
		ignored := slices.Contains(r.Ignored[q.First:q.Last+1], true)
		for column := q.First; column <= q.Last; column++ {
			r.Ignored[column] = true // or a question called Topic would be taken for the skills
		}
		return ignored
	})
	if len(r.Questions) == 0 {
		return r.Missing("marks for each question", "export the quiz with them, or check --format")
	}
	taken := map[string]int{}
	quiz := &r.Log.Quizzes[r.place]
	for _, q := range r.Questions {
		name, key := q.Name, spelling.Key(q.Name)
		taken[key]++
		if taken[key] > 1 {
			name = fmt.Sprintf("%s (%d)", name, taken[key])
		}
		r.items, r.LastSource = append(r.items, []byte(name)), q.Last
		quiz.Questions = append(quiz.Questions, schema.Question{Name: name, Text: q.Text})
	}
	return nil
}

func (r *reader) unfold(cells [][]byte) error {
	if r.IsAverage != nil && r.IsAverage(cells) {
		r.Count(1, "dropped: a row of averages")
		return nil
	}
	answered, err := r.readMarks(cells)
	if err != nil {
		return err
	}
	if !answered {
		r.noteIdle(cells)
	}
	if !answered && !r.Options.OutcomeOptional {
		r.Count(1, "dropped: an attempt with no marked answer")
		return nil
	}
	build.TakeFirstFilled(cells, r.Times)
	student, first := r.studentOf(cells), r.Log.Len()
	r.NameStudent(r.idOf(cells), cells, r.FullName)
	for i, m := range r.marks {
		if m.Possible <= 0 {
			continue
		}
		if m.Item == nil {
			m.Item = r.items[i]
		}
		if m.Row == nil {
			m.Row = cells
		}
		if err := r.Add(r.WithDerived(m.Row, student, m.Item, r.outcomeOfMark(m))); err != nil {
			return err
		}
		r.download.noteBlank(string(m.Item), r.Log.Len()-1, m)
		r.Log.Marks = append(r.Log.Marks, schema.Mark{
			Quiz: r.place, Attempt: int32(first + 1), Earned: float32(m.Earned), Possible: float32(m.Possible),
			Unmarked: m.Unmarked,
		})
	}
	if answered {
		key := strings.ToLower(spelling.Key(string(student)))
		r.download.attempts = append(r.download.attempts, attempt{key, first, r.Log.Len()})
	}
	return nil
}

// idOf returns the id that a row gives its student, which may be empty.
func (r *reader) idOf(cells [][]byte) []byte {
	if chosen := r.Columns.Student; chosen >= 0 && chosen < len(cells) { // by --user-column
		return cells[chosen]
	}
	return build.JoinCells(nil, cells, " ", r.Students...)
}

// noteIdle records the student of a row that has no marked answer.
func (r *reader) noteIdle(cells [][]byte) {
	id := r.idOf(cells)
	if len(id) == 0 {
		return
	}
	isAbsent := len(r.Times) > 0 && len(build.JoinCells(nil, cells, " ", r.Times...)) == 0
	r.Log.Quizzes[r.place].Idle[string(id)] = schema.Idler{Name: r.NameStudent(id, cells, r.FullName), Absent: isAbsent}
}

func (r *reader) readMarks(cells [][]byte) (answered bool, err error) {
	for column, cell := range cells {
		if string(cell) == "'-" { // Moodle's blank, kept from being a formula
			cells[column] = nil
		}
		if r.IsNobody != nil && slices.Contains(r.Students, column) && r.IsNobody(cell) {
			cells[column] = nil
		}
	}
	r.marks = r.marks[:0]
	for _, q := range r.Questions {
		m, err := q.Mark(cells)
		if err != nil {
			return false, fmt.Errorf("under %s, %w", usertext.Quote(q.Name), err)
		}
		if m.Possible > 0 && m.Unmarked {
			r.warnUnmarked("some answers have no marks yet, as on line %d under %s, and count as unanswered; "+
				"mark them, and export again", r.Rows.Line(), usertext.Quote(q.Name))
		}
		r.marks, answered = append(r.marks, m), answered || m.Possible > 0 && !m.Skipped && !m.Unmarked
	}
	return answered, nil
}

func (r *reader) studentOf(cells [][]byte) []byte {
	r.student = r.student[:0]
	for _, column := range r.Students {
		if !parse.IsMissing(cells[column]) {
			r.student = append(append(r.student, ' '), cells[column]...)
		}
	}
	r.attempts++
	if len(r.student) > 0 {
		return r.student[1:]
	}
	if len(r.Students) == 0 {
		return r.Nameless([]byte(strconv.Itoa(r.attempts - 1)))
	}
	if r.Options.UserColumn == "" {
		r.warnNameless("some attempts name no student, as on line %d, and each is taken for another's; "+
			"fill them in, or name another column with --user-column", r.Rows.Line())
	}
	return r.Nameless(fmt.Appendf(nil, "attempt %d", r.attempts))
}

func (r *reader) outcomeOfMark(m Mark) []byte {
	if m.Skipped || m.Unmarked {
		return nil
	}
	share := scores.Share(m.Earned, m.Possible)
	if share > 0 && share < 1 && r.Options.PassMark == 0 && !r.BestIsFull {
		r.warnPartial("part marks, as on line %d, count as wrong; "+
			"give the share of a question's marks that is correct, as in --pass-mark 0.5", r.Rows.Line())
	}
	return scores.Cell(share >= r.passShare)
}

// Either returns the first list that is not empty.
func Either(lists ...[]int) []int {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
