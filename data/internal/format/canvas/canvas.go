// Package canvas reads the quiz reports of Canvas.
package canvas

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
	"mastery/internal/base/usertext"
)

// Format is that of the student analysis of a classic quiz, or of New Quizzes.
var Format = quiz.NewFormat("canvas", recognise, describe)

// Canvas's student analysis of a classic quiz has two columns for each question. The first has the answers
// under its id and text, and the second the points earned under those possible.
var (
	questionHeading = regexp.MustCompile(`^(\d+):`)
	// pointsHeading allows for pandas and Polars, which number the columns of one name as in 1.0.2 and 1.0_duplicated_1.
	pointsHeading = regexp.MustCompile(`^(\d+(?:[.,]\d+)?)(?:\.\d+|_duplicated_\d+)?$`)
)

func recognise(h *header.Header) bool {
	if h.Has("itemid itemtype earnedpoints pointspossible") && h.First("sisid sectionids") != header.Absent {
		return true
	}
	lacksPoints := func(q quiz.Question) bool { return !pointsHeading.MatchString(h.Names[q.Last]) }
	questions := slices.DeleteFunc(classicQuestions(h), lacksPoints)
	return len(questions) > 0 && (h.First("sisid sectionid submitted ncorrect") != header.Absent ||
		len(questions) > 1 && questions[len(questions)-1].Last == len(h.Names)-4) // then come three totals
}

func describe(t *build.Table) (q quiz.Quiz, err error) {
	q.Questions = classicQuestions(t.Header)
	if q.Questions == nil {
		q.Questions = newQuizzesQuestions(t.Header)
	}
	if q.Questions == nil {
		return q, nil
	}
	firstQuestion := q.Questions[0].First
	noteUnmarked(t.Header, q.Questions)
	q.Questions = slices.DeleteFunc(q.Questions, func(question quiz.Question) bool {
		possible, known := pointsPossible(t.Header, question.Last)
		return known && possible == 0
	})
	q.Students = t.FirstFilled("id sisid name")
	q.FullName = t.FirstFilled("name")
	q.Times = []int{t.First("submitted")}
	for column := range firstQuestion {
		if q.Times[0] == header.Absent && t.Holds(column, timeCell.Match) { // the header is in another language
			q.Times[0] = column
		}
	}
	return q, nil
}

var timeCell = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d`)

// pointsPossible reads the heading of a column of points.
func pointsPossible(h *header.Header, column int) (points float64, known bool) {
	heading := h.Names[column]
	if whole, ok := renumbered(h, column); ok {
		heading = whole
	} else if match := pointsHeading.FindStringSubmatch(heading); match != nil {
		heading = match[1]
	}
	return quiz.ParseMarks([]byte(heading))
}

// renumbered returns the 1 of a heading 1.2 that pandas made of it. That follows 1 and 1.1, and nobody earns 1.2 under it.
func renumbered(h *header.Header, column int) (whole string, ok bool) {
	whole, suffix, _ := strings.Cut(h.Names[column], ".")
	number, err := strconv.Atoi(suffix)
	if err != nil || number < 1 || suffix[0] == '0' {
		return "", false
	}
	before := whole
	if number > 1 {
		before = fmt.Sprint(whole, ".", number-1)
	}
	inHeading, _ := quiz.ParseMarks([]byte(h.Names[column]))
	isOther := func(cell []byte) bool { earned, _ := quiz.ParseMarks(cell); return earned != inHeading }
	return whole, slices.Contains(h.Names[:column], before) && h.Sampled(column, isOther)
}

func classicQuestions(h *header.Header) (questions []quiz.Question) {
	for answer := 0; answer+1 < len(h.Names); answer++ {
		id := questionHeading.FindStringSubmatch(h.Names[answer])
		if id == nil {
			continue
		}
		possible, known := pointsPossible(h, answer+1)
		read := func(cells [][]byte) (quiz.Mark, error) {
			if parse.IsMissing(cells[answer]) && parse.IsMissing(cells[answer+1]) {
				return quiz.Mark{}, nil // it was not drawn for this student
			}
			m, err := quiz.MarkOf(cells[answer], cells[answer+1], possible)
			if !known && m.Earned != 0 {
				err = fmt.Errorf("the header has %s for the points possible; write their number",
					usertext.Quote(h.Names[answer+1]))
			}
			return m, err
		}
		text := strings.Join(strings.Fields(h.Names[answer][len(id[0]):]), " ")
		questions = append(questions, quiz.Question{Name: id[1], Text: text, First: answer, Last: answer + 1, Mark: read})
	}
	return questions
}

// newQuizzesQuestions reads the report of New Quizzes, where a question has the columns ItemID, ItemType, its text,
// EarnedPoints and Status. Only the whole quiz has its points possible, so the questions must share them equally.
func newQuizzesQuestions(h *header.Header) (questions []quiz.Question) {
	const toAnswer, toPoints, toStatus = 2, 3, 4
	total := h.First("pointspossible")
	var idColumns []int
	for column, key := range h.Keys[:max(total-toStatus, 0)] {
		if itemIDKey.MatchString(key) {
			idColumns = append(idColumns, column)
		}
	}
	var asked, line int // how many questions the row on that line has
	for _, id := range idColumns {
		read := func(cells [][]byte) (quiz.Mark, error) {
			if line != h.Rows.Line() {
				line = h.Rows.Line()
				isBlank := func(id int) bool { return parse.IsMissing(cells[id]) }
				asked = len(slices.DeleteFunc(slices.Clone(idColumns), isBlank))
			}
			if parse.IsMissing(cells[id]) {
				return quiz.Mark{}, nil
			}
			possible, _ := quiz.ParseMarks(cells[total])
			m, err := quiz.MarkOf(cells[id+toAnswer], cells[id+toPoints], possible/float64(asked))
			m.Item, m.Unmarked = cells[id], m.Unmarked || !m.Skipped && scores.IsUnmarked(cells[id+toStatus])
			if err == nil && m.Earned > m.Possible*(1+1e-6) {
				err = fmt.Errorf("%g points show that the questions differ in worth, and the report does not say how; "+
					"make a table of 1 and 0 with a column for each question", m.Earned)
			}
			return m, err
		}
		questions = append(questions, quiz.Question{Name: h.Names[id+toAnswer], First: id, Last: id + toStatus, Mark: read})
	}
	return questions
}

var itemIDKey = regexp.MustCompile(`^itemid\d*$`)
