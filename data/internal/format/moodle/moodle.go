// Package moodle reads the quiz reports of Moodle, in any language.
package moodle

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
)

// Format is that of the grades report of a quiz, and of its responses report.
var Format = quiz.NewFormat("moodle", recognise, describe)

// Moodle's quiz reports have the same layout in every language: the student's names and ids, the state, the start,
// the end, the time taken, the total as in Grade/20.00, and then the questions.
var (
	totalHeading = regexp.MustCompile(`^[^\d/]+/\s*\d+(?:[.,]\d+)?$`)
	// textHeading heads a column of the responses report, as in Right answer 1.
	textHeading = regexp.MustCompile(`^(\D{1,40}?)\s*(\d\S{0,16})$`)
)

// Places before the total.
const (
	toState = 4 - iota
	toStart
	toEnd
)

func recognise(h *header.Header) bool {
	total := findTotal(h)
	attempts := h.First("startedon started") != header.Absent && h.First("state status") != header.Absent
	isTimed := h.First("timetaken duration") != header.Absent
	if attempts && isTimed && (total >= 0 && h.Has("timetaken") || h.Has("response1")) {
		return true
	}
	isMarks := questionHeading.MatchString
	if h.First(header.Item.Tiers[0]) != header.Absent {
		return false
	} else if total < 0 {
		return attempts && slices.ContainsFunc(h.Names, isMarks)
	}
	if slices.ContainsFunc(h.Names[:total], isMarks) { // a mark book, which has its totals after its questions
		return false
	}
	hasMarks := slices.ContainsFunc(h.Names[total+1:], isMarks)
	isPlaced := total > toState && !strings.Contains(h.Names[total], " /") // a mark book may start with "Essay /10"
	return hasMarks && (isPlaced || strings.HasPrefix(h.Keys[total], "grade")) ||
		total > toState && len(textGroups(h, total+1)[0]) == 3 || hasAttempts(h, total)
}

// describe reads the grades report of a quiz, or else its responses report.
func describe(t *build.Table) (q quiz.Quiz, err error) {
	total := findTotal(t.Header)
	q.Questions = markedQuestions(t, total)
	if q.Questions == nil {
		q.Questions, err = responses(t, total)
		if err != nil || q.Questions == nil {
			return q, err
		}
	}
	if total < 0 {
		total = q.Questions[0].First
	}
	q.Numbered = true
	q.Times = slices.Concat(t.All("completed"), t.All("startedon started"))
	if q.Times == nil && total > toState && t.Holds(total-toStart, isDate) {
		q.Times = []int{total - toEnd, total - toStart}
	}
	isNoName := func(column int) bool { return column >= total || header.IsIndexKey(t.Keys[column]) }
	names := slices.DeleteFunc([]int{0, 1, 2}, isNoName)
	q.Students = quiz.Either(t.EmailColumn(total), t.FirstFilled(accountKeys),
		slices.Concat(t.All("firstname"), t.All("surname lastname")), names[:min(len(names), 2)])
	q.FullName = build.NameColumns(t.Header)
	if q.FullName == nil && len(names) > 1 && len(q.Students) == 1 && q.Students[0] > names[1] {
		q.FullName = []int{names[1], names[0]} // in every language, the surname comes first
	}
	q.IsAverage = func(cells [][]byte) bool { return isAverage(t.Header, cells, total) }
	return q, nil
}

var dateCell = regexp.MustCompile(`\d{4}.*\d:\d\d|\d:\d\d.*\d{4}`)

func isDate(cell []byte) bool { return dateCell.Match(cell) || string(cell) == "'-" }

// isAverage recognises a row that has a label before its total, and nothing else there.
func isAverage(h *header.Header, cells [][]byte, total int) bool {
	filled := 0
	for column, cell := range cells {
		if parse.IsAnyOf(cell, "overall average", "group average") && !h.Ignored[column] {
			return true
		}
		if column < total && !parse.IsMissing(cell) && !header.IsIndexKey(h.Keys[column]) {
			filled++
		}
	}
	return filled <= 1 && total > toState && len(cells[total-toState]) == 0
}

// textGroups returns the runs of columns that end in the same number. There is at least one, perhaps empty.
func textGroups(h *header.Header, from int) [][]int {
	groups, previous := [][]int{nil}, ""
	for column := from; column < len(h.Names); column++ {
		match := textHeading.FindStringSubmatch(h.Names[column])
		if match == nil {
			continue
		}
		if previous != "" && match[2] != previous {
			groups = append(groups, nil)
		}
		groups[len(groups)-1], previous = append(groups[len(groups)-1], column), match[2]
	}
	return groups
}

// responses marks each response against the right answer beside it, since that report has no marks but the total.
func responses(t *build.Table, total int) (questions []quiz.Question, err error) {
	groups := textGroups(t.Header, total+1)
	warn := t.WarnOnce()
	// check tests against an attempt's total that its responses which differ from the right answer are wrong.
	check := func(cells [][]byte) error {
		share, tolerance := shareOfTotal(t.Header, cells, total)
		if share >= 1 {
			return errOtherRightAnswer
		}
		if confirmed := math.Abs(share-shareOfMatches(cells, groups)) <= tolerance; !confirmed {
			warn("it has no marks, so a response is correct only if it is the right answer word for word, and the "+
				"total on line %d does not confirm that; for questions that accept several answers or a range, "+
				"download the Grades report instead", t.Rows.Line())
		}
		return nil
	}
	for _, group := range groups {
		if len(group) == 0 {
			return nil, nil
		}
		right := group[len(group)-1]
		response, isRight := right-1, t.HasWord(right, rightWords)
		if len(group) != 3 && (len(group) != 2 || !isRight || t.HasWord(response, questionWords)) {
			return nil, fmt.Errorf("%s is a Moodle report with no marks for each question, nor both the responses and "+
				"the right answers; download the Grades report, with marks for each question", t.Rows.Name)
		}
		name := "Q. " + textHeading.FindStringSubmatch(t.Names[right])[2]
		read := func(cells [][]byte) (quiz.Mark, error) {
			m := quiz.Mark{Possible: 1, Skipped: isBlank(cells[response])}
			m.Unmarked = !m.Skipped && isBlank(cells[right])
			if sameResponse(cells[response], cells[right]) {
				m.Earned = 1
			} else if !m.Skipped && !m.Unmarked {
				return m, check(cells)
			}
			return m, nil
		}
		questions = append(questions, quiz.Question{Name: name, First: group[0], Last: right, Mark: read})
	}
	t.Role("outcome", "each response, against the right answer")
	return questions, nil
}

var errOtherRightAnswer = errors.New("the response is not the right answer word for word, yet the attempt has full " +
	"marks, so this report cannot be marked; download the Grades report, with marks for each question")

// shareOfTotal returns the share of the quiz's marks that an attempt has, or NaN, and how far rounding may have moved it.
func shareOfTotal(h *header.Header, cells [][]byte, total int) (share, tolerance float64) {
	if total < 0 {
		return math.NaN(), 0
	}
	_, outOf, _ := strings.Cut(h.Names[total], "/")
	possible, _ := quiz.ParseMarks([]byte(strings.TrimSpace(outOf)))
	earned, ok := quiz.ParseMarks(cells[total])
	if !ok || possible <= 0 {
		return math.NaN(), 0
	}
	return earned / possible, 0.006 / possible
}

// shareOfMatches returns the share of an attempt's responses that are the right answer.
func shareOfMatches(cells [][]byte, groups [][]int) float64 {
	matches := 0
	for _, group := range groups {
		right := group[len(group)-1]
		if !isBlank(cells[right]) && sameResponse(cells[right-1], cells[right]) {
			matches++
		}
	}
	return float64(matches) / float64(len(groups))
}

// isBlank reports whether a response is blank. Words such as None, which are blanks elsewhere, may be answers.
func isBlank(cell []byte) bool { return len(cell) == 0 || string(cell) == "-" }

func sameResponse(response, right []byte) bool {
	if number, ok := quiz.ParseMarks(response); ok {
		wanted, ok := quiz.ParseMarks(right)
		return ok && number == wanted
	}
	return slices.EqualFunc(bytes.Fields(response), bytes.Fields(right), bytes.EqualFold)
}
