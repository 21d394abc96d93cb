// Package msforms reads the quizzes of Microsoft Forms, in any language.
package msforms

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/internal/base/usertext"
)

// Format is that of a quiz's responses, as Open in Excel gives them.
var Format = quiz.NewFormat("microsoft-forms", recognise, describe)

// A workbook has a number for each response, its start and its end, the address and the name. A question then has the
// answer under its title, "Points - TITLE" and "Feedback - TITLE". It does not say what a question is worth.
var (
	labelled = regexp.MustCompile(`(?s)^(\pL[\pL\pM ]{0,24}?)\pZ?[-–—:：]\pZ*(.+)$`)
	timeCell = regexp.MustCompile(`^\d+[-/.] ?\d+[-/.] ?\d+.*\d[:.]\d\d|^\d{4}-\d\d-\d\d$`)
)

// Places after the start.
const toEnd, toAddress, toName = 1, 2, 3

func recognise(h *header.Header) bool {
	return (findStart(h) != header.Absent || h.Has("completiontime") || h.Has("totalpoints quizfeedback")) &&
		pointsLabel(h) != ""
}

// findStart returns the first of the two columns of times, or absent.
func findStart(h *header.Header) int {
	for column := range min(len(h.Names)-toName, 3) {
		if h.Holds(column, timeCell.Match) && h.Holds(column+toEnd, timeCell.Match) {
			return column
		}
	}
	return header.Absent
}

// pointsLabel returns the file's word for points, which comes first before a title that it repeats.
func pointsLabel(h *header.Header) string {
	for column := 1; column < len(h.Names); column++ {
		match := labelled.FindStringSubmatch(h.Names[column])
		if match != nil && (match[1] == "Points" || isTitled(h, column-1, match[2])) {
			return match[1]
		}
	}
	return ""
}

// isTitled reports whether a column has a title. Excel numbers the headings that repeat, and cuts long ones.
func isTitled(h *header.Header, column int, title string) bool {
	const digits, cutLength = "0123456789", 200
	own, wanted := strings.TrimRight(h.Keys[column], digits), strings.TrimRight(usertext.Key(title), digits)
	return own == wanted || len(title) > cutLength && strings.HasPrefix(own, wanted)
}

func describe(t *build.Table) (quiz.Quiz, error) {
	q := quiz.Quiz{BestIsFull: true, Times: t.All("completiontime starttime")}
	slices.Reverse(q.Times)
	q.Questions = findQuestions(t)
	q.Numbered = quiz.HaveBareTitles(q.Questions)
	address, name := t.First("email"), t.First("name")
	if start := findStart(t.Header); start != header.Absent {
		q.Times = []int{start + toEnd, start}
		if next := labelled.FindStringSubmatch(t.Names[start+toName]); next == nil && address == header.Absent {
			address, name = start+toAddress, start+toName
		}
	}
	asked := quiz.Without(t.Header, q.Questions)
	if id := asked.First("id"); id != header.Absent && id <= 1 {
		asked.Ignored[id] = true // it counts the responses
	}
	// Where nobody signs in, the address is a word for anonymous.
	isAnonymous := func(cell []byte) bool { return !bytes.ContainsRune(cell, '@') }
	if address != header.Absent && !t.Ignored[address] && !t.Sampled(address, isAnonymous) {
		q.Students, q.FullName = []int{address}, quiz.AskedName(asked)
		q.IsNobody = isAnonymous
		if name != header.Absent {
			q.FullName = []int{name}
		}
		return q, nil
	}
	if address != header.Absent {
		asked.Ignored[address] = true
	}
	q.Students, q.FullName = quiz.AskedStudent(asked), quiz.AskedName(asked)
	quiz.WarnOfStudents(t, q)
	return q, nil
}

// findQuestions returns those that have points, and notes the others in a role.
func findQuestions(t *build.Table) (questions []quiz.Question) {
	label := pointsLabel(t.Header)
	var unscored []string
	for points := 1; points < len(t.Names); points++ {
		match := labelled.FindStringSubmatch(t.Names[points])
		if match == nil || match[1] != label {
			continue
		}
		answer, title := points-1, strings.Join(strings.Fields(match[2]), " ")
		if !isTitled(t.Header, answer, title) {
			answer = points // the answers were moved or removed, so none is known to be blank
		}
		isNothing := func(cell []byte) bool {
			earned, _ := quiz.ParseMarks(cell)
			return parse.IsMissing(cell) || earned == 0 && quiz.AsksWho(title)
		}
		if len(t.Rows.Sample) > 0 && t.Sampled(points, isNothing) {
			unscored = append(unscored, title)
			continue
		}
		read := func(cells [][]byte) (quiz.Mark, error) { return quiz.MarkOf(cells[answer], cells[points], 1) }
		questions = append(questions, quiz.Question{Name: title, First: answer, Last: points, Mark: read})
	}
	if unscored != nil {
		t.Role("left out", usertext.List(unscored)+", for which no points are given")
	}
	return questions
}
