package moodle

import (
	"regexp"
	"slices"

	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/internal/base/usertext"
)

var (
	// marksHeading heads any column of marks in the grades report.
	marksHeading = regexp.MustCompile(`^(.+?)\s*/\s*(\d+(?:[.,]\d+)?)$`)
	// questionHeading is that of a question, as in "Q. 1 /2.00" or "Q. A /1.00". That of a total or a subtotal, such as
	// "Part 1/2.00", has no space before its slash.
	questionHeading = regexp.MustCompile(`^(?:[^\d/]{1,12}\d[^/]{0,16}?|\pL{1,3}\. [^/]{1,16}?)\s+/\s*\d+(?:[.,]\d+)?$`)
)

// findTotal returns the column of the whole quiz's marks, or -1.
func findTotal(h *header.Header) int {
	return slices.IndexFunc(h.Names, func(name string) bool {
		return totalHeading.MatchString(name) && !questionHeading.MatchString(name)
	})
}

// markedQuestions returns the questions of the grades report, without the subtotals that come before them.
func markedQuestions(t *build.Table, total int) (questions []quiz.Question) {
	var columns, subtotals []int
	for column := total + 1; column < len(t.Names); column++ {
		if marksHeading.MatchString(t.Names[column]) {
			columns = append(columns, column)
		}
	}
	if first := slices.IndexFunc(t.NamesOf(columns), questionHeading.MatchString); first >= 0 {
		subtotals = columns[:first]
	}
	subtotals = slices.Concat(subtotals, t.Sums(columns[len(subtotals):]))
	for _, column := range columns {
		if !slices.Contains(subtotals, column) {
			match := marksHeading.FindStringSubmatch(t.Names[column])
			possible, _ := quiz.ParseMarks([]byte(match[2]))
			questions = append(questions, quiz.Column(match[1], column, possible))
		}
	}
	if len(subtotals) > 0 {
		t.Role("subtotals", usertext.List(t.NamesOf(subtotals))+" (sums of questions, left out)")
	}
	return questions
}
