// Package googleforms reads the quizzes of Google Forms.
package googleforms

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format is that of the downloaded responses to a quiz.
var Format = quiz.NewFormat("google-forms", recognise, describe)

// A Google Forms quiz has the time, perhaps an address, the total, and three columns for each question:
// the answer under its title, then "TITLE [Score]" and "TITLE [Feedback]", in the owner's language.
var (
	columnHeading = regexp.MustCompile(`(?s)^(.*?)\s*\[([^\[\]]+)\](?:\.\d+)?$`) // pandas numbers columns of one name
	marksCell     = regexp.MustCompile(`^(--|\d+(?:[.,]\d+)?)\s*/\s*(\d+(?:[.,]\d+)?)$`)
)

func recognise(h *header.Header) bool {
	isMarked := func(q quiz.Question) bool { return len(h.Rows.Sample) == 0 || h.Holds(q.Last, marksCell.Match) }
	if slices.ContainsFunc(findQuestions(h), isMarked) {
		return true
	}
	// The sheet that is linked to a form has the answers, but only the total of their marks.
	total := h.First("score totalscore")
	return h.Has("timestamp") && total != header.Absent && h.Holds(total, marksCell.Match) &&
		h.First(header.Item.Tiers[0]+" "+header.Skills.Tiers[0]) == header.Absent
}

func describe(t *build.Table) (q quiz.Quiz, err error) {
	questions := findQuestions(t.Header)
	if questions == nil {
		return q, fmt.Errorf("%s has the answers to a Google form, but no marks for each question; "+
			"in the form's Responses tab, choose Download responses (.csv)", t.Rows.Name)
	}
	// A form asks for a name as it does for an answer, but gives no points for it.
	worthNothing := regexp.MustCompile(`/\s*0$`).Match
	for _, question := range questions {
		if !t.Holds(question.Last, worthNothing) {
			q.Questions = append(q.Questions, question)
		}
		if feedback := question.Last + 1; feedback < len(t.Names) && columnHeading.MatchString(t.Names[feedback]) {
			isNextOfGrid := slices.ContainsFunc(questions, func(q quiz.Question) bool { return q.First == feedback })
			t.Ignored[feedback] = t.Ignored[feedback] || !isNextOfGrid
		}
	}
	asked := *t.Header
	asked.Ignored = slices.Clone(asked.Ignored)
	for _, question := range q.Questions {
		asked.Ignored[question.First] = true
	}
	keys := "username emailaddress email youremail " + header.Student.Tiers[0] + " id studentname fullname name yourname"
	q.Students = quiz.Either(t.EmailColumn(questions[0].First), asked.FirstFilled(keys),
		slices.Concat(asked.All("firstname"), asked.All("surname lastname")))
	q.FullName = build.NameColumns(&asked)
	hasTitle := func(question quiz.Question) bool { return !bareTitle.MatchString(question.Name) }
	q.Numbered = t.Options.Quiz != schema.QuizByFile && !slices.ContainsFunc(q.Questions, hasTitle)
	if q.Students == nil && t.Options.UserColumn == "" {
		t.Warn("no column is known to name the students, so each response is taken for another's; " +
			"name one with --user-column")
	}
	first := slices.IndexFunc(t.Keys, func(key string) bool { return !header.IsIndexKey(key) })
	q.Times = t.All("timestamp")
	if q.Times == nil && first >= 0 && t.Holds(first, timeCell.Match) {
		q.Times = []int{first}
	}
	return q, nil
}

// bareTitle matches a title that any quiz may have, such as Question 3.
var bareTitle = regexp.MustCompile(`^(\pL*\.? ?\d+[a-z]?[.):]?|Untitled [qQ]uestion)$`)

var timeCell = regexp.MustCompile(`^\d+[-/.]\d+[-/.]\d+ .*\d:\d\d`)

func findQuestions(h *header.Header) (questions []quiz.Question) {
	for score := range h.Names {
		heading := columnHeading.FindStringSubmatch(h.Names[score])
		if heading == nil {
			continue
		}
		answer := max(score-1, 0)
		if !strings.HasPrefix(h.Names[answer], heading[1]) || strings.HasSuffix(h.Names[answer], "[Feedback]") {
			answer = score // the answers were moved or removed, so none is known to be blank
		}
		if heading[2] != "Score" && (answer == score || !h.Holds(score, marksCell.Match)) {
			continue
		}
		title := cmp.Or(strings.Join(strings.Fields(heading[1]), " "), "Untitled question")
		read := func(cells [][]byte) (quiz.Mark, error) {
			marks := marksCell.FindSubmatch(cells[score])
			if marks == nil && parse.IsMissing(cells[score]) {
				return quiz.Mark{}, nil
			} else if marks == nil {
				return quiz.Mark{}, fmt.Errorf("%s is not a score such as 1.00 / 1; download the responses again, "+
					"and do not let a spreadsheet turn them into dates", usertext.Quote(cells[score]))
			}
			possible, _ := quiz.ParseMarks(marks[2])
			return quiz.MarkOf(cells[answer], marks[1], possible)
		}
		questions = append(questions, quiz.Question{Name: title, First: answer, Last: score, Mark: read})
	}
	return questions
}
