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
	// columnHeading allows for pandas and Polars, which number the columns of one name.
	columnHeading = regexp.MustCompile(`(?s)^(.*?)\s*\[([^\[\]]+)\](?:\.\d+|_duplicated_\d+)?$`)
	marksCell     = regexp.MustCompile(`^(--|\d+(?:[.,]\d+)?)\s*/\s*(\d+(?:[.,]\d+)?)$`)
)

func recognise(h *header.Header) bool {
	isMarked := func(q quiz.Question) bool { return len(h.Rows.Sample) == 0 || h.Holds(q.Last, marksCell.Match) }
	if slices.ContainsFunc(findQuestions(h), isMarked) {
		return true
	}
	// The sheet that is linked to a form has the answers, but only the total of their marks.
	time := h.First(timeKeys)
	isTotal := func(column int) bool { return column >= 0 && column < len(h.Names) && h.Holds(column, marksCell.Match) }
	return time != header.Absent && h.First(header.Item.Tiers[0]+" "+header.Skills.Tiers[0]) == header.Absent &&
		(isTotal(h.First("score totalscore")) || !h.Has("timestamp") && (isTotal(time+1) || isTotal(time+2)))
}

// timeKeys are what Google calls the first column.
const timeKeys = "timestamp horodateur marcatemporal zeitstempel carimbodedatahora informazionicronologiche tijdstempel " +
	"sygnaturaczasowa tidsstämpel zamandamgası отметкавремени タイムスタンプ 타임스탬프 时间戳记 時間戳記"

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
	asked := quiz.Without(t.Header, q.Questions)
	q.Students = quiz.Either(t.EmailColumn(questions[0].First), quiz.AskedStudent(asked))
	q.FullName = quiz.AskedName(asked)
	q.Numbered = t.Options.Quiz != schema.QuizByFile && quiz.HaveBareTitles(q.Questions)
	quiz.WarnOfStudents(t, q)
	first := slices.IndexFunc(t.Keys, func(key string) bool { return !header.IsIndexKey(key) })
	q.Times = t.All(timeKeys)
	if q.Times == nil && first >= 0 && t.Holds(first, timeCell.Match) {
		q.Times = []int{first}
	}
	return q, nil
}

var timeCell = regexp.MustCompile(`^\d+[-/.] ?\d+[-/.] ?\d+.*\d:\d\d`)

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
