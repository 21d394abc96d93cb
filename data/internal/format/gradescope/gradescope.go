// Package gradescope reads the grades of an assignment in Gradescope.
package gradescope

import (
	"mastery/data/internal/build"
	"mastery/data/internal/format/quiz"
	"mastery/data/internal/header"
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
			q.Questions = append(q.Questions, quiz.Column(name, column, possible))
		}
	}
	return q, nil
}
