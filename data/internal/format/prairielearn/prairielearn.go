// Package prairielearn reads the downloads of an assessment in PrairieLearn.
package prairielearn

import (
	"fmt"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/schema"
)

// Format is that of all_submissions.csv, of the final and the best submissions, and of instance_questions.csv.
var Format = build.Format{Name: "prairielearn", Recognise: build.ByHeader(recognise), Read: build.AsTable(setUp)}

const studentKeys, scoreKeys = "uid groupname teamname", "score highestsubmissionscore"

func recognise(h *header.Header, _ schema.Options) bool {
	isOfTotals := h.Has("assessment instance remaining highestscore")
	return h.First(studentKeys) != header.Absent && (h.Has("assessmentinstance question questioninstance") || isOfTotals)
}

func setUp(t *build.Table) error {
	// A submission's own marks are its Score. Question points are those of the last attempt, in every row.
	score, percent := t.First(scoreKeys), t.First("questionscore")
	if !t.Has("question") || score == header.Absent && !t.Has("correct") {
		return fmt.Errorf("%s has no marks for each question; download the file that ends in all_submissions.csv", t.Rows.Name)
	}
	isSummary := t.Has("numberattempts")
	if isSummary {
		t.Warn("it has only the best of each student's attempts at a question; for them all, download all_submissions.csv")
	}
	c := &t.Columns
	c.Student, c.Item, c.Time = t.First(studentKeys), t.First("question"), t.First("submissiondate date")
	t.Supply(build.Duration, "duration", t.First("durationseconds"))
	role, correct, attempts, name := t.First("role"), t.First("correct"), t.First("numberattempts"), t.All("name")
	c.Outcome, t.Grader.Maximum = t.Derive(t.Names[t.First(scoreKeys+" correct")], ""), "a score of 1"
	t.Rewrite = func(cells [][]byte) error {
		marks, possible := header.CellAt(cells, score), 1.0
		if parse.IsMissing(marks) {
			marks = header.CellAt(cells, correct)
		}
		if earned, _ := parse.Number(header.CellAt(cells, percent)); isSummary && parse.IsMissing(marks) && earned > 0 {
			marks, possible = cells[percent], 100 // it was marked by hand
		}
		switch {
		case parse.IsAnyOf(header.CellAt(cells, role), "staff", "instructor", "ta"):
			t.Count(1, "dropped: an answer by the course's staff")
		case possible == 1 && string(header.CellAt(cells, attempts)) == "0":
			t.Count(1, "dropped: a question that was not attempted")
		case parse.IsMissing(marks) && !t.Options.OutcomeOptional:
			t.Count(1, "dropped: an answer that was saved or invalid, and not graded")
		default:
			t.NameStudent(header.CellAt(cells, c.Student), cells, name)
			return t.AddOutOf(cells, marks, possible)
		}
		return nil
	}
	return nil
}
