// Package gradescope reads the grades of an assignment in Gradescope.
package gradescope

import (
	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/internal/scores"
)

// Format is that of Download Grades: the student, the submission, and then questions such as "1.2: Limits (5.0 pts)".
var Format = quiz.NewFormat("gradescope", recognise, describe)

func recognise(h *header.Header) bool {
	return h.Has("totalscore maxpoints") && h.First("submissionid submissiontime viewcount") != header.Absent &&
		h.First(header.Item.Tiers[0]) == header.Absent
}

func describe(t *build.Table) (quiz.Quiz, error) {
	q := quiz.Quiz{
		Students: t.FirstFilled("email sid name"), FullName: build.NameColumns(t.Header),
		Times: t.All("submissiontime"), Numbered: true,
	}
	if q.Students == nil {
		q.Students = q.FullName
	}
	for column, heading := range t.Names {
		if name, possible, ok := scores.OutOf(heading); ok && possible > 0 {
			q.Questions = append(q.Questions, question(t, name, column, possible))
		}
	}
	return q, nil
}

// question reads a column of marks. Graders give 0 to no answer, so a blank in a submission awaits marking.
func question(t *build.Table, name string, column int, possible float64) quiz.Question {
	q, submission := quiz.Column(name, column, possible), t.First("submissionid submissiontime viewcount")
	read := q.Mark
	q.Mark = func(cells [][]byte) (quiz.Mark, error) {
		m, err := read(cells)
		if m.Skipped && submission != header.Absent && !parse.IsMissing(cells[submission]) {
			m.Skipped, m.Unmarked = false, true
		}
		return m, err
	}
	return q
}
