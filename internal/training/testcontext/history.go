package testcontext

import (
	"cmp"
	"math"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

const (
	// Examples are chosen from the candidates whose number of answers is nearest to readableLength.
	readableLength, candidates = 60, 21
	// longestHistory is the number of a student's first answers that a History keeps.
	longestHistory = 3000
)

// History is one student's answers in order, without side columns.
type History struct {
	Name  string      `json:"name"`
	User  features.ID `json:"user"`
	Steps []Step      `json:"steps"`
	// Cut is set where later answers were left out.
	Cut bool `json:"cut,omitempty"`
}

// Step is an answer of a History.
type Step struct {
	Item    features.ID   `json:"item"`
	Skills  []features.ID `json:"skills"`
	Time    *float64      `json:"time,omitempty"`
	Correct bool          `json:"correct"`
	// Joined is set where the answer was given at once with the one before.
	Joined bool `json:"joined,omitempty"`
}

// exampleHistories picks a middling, a weak and a strong student, by their shares of correct answers.
func exampleHistories(encoder *features.Encoder, view *timeline.View) (histories []History) {
	type student struct {
		rows              []int32
		distance, success float64
	}
	var students []student
	for rows := range view.Histories() {
		var answers, correct float64
		for _, row := range rows {
			if view.Observes(row) {
				answers, correct = answers+1, correct+float64(view.Log().Outcome[row])
			}
		}
		if answers > 0 {
			students = append(students, student{rows, math.Abs(math.Log(answers / readableLength)), correct / answers})
		}
	}
	if len(students) == 0 {
		return nil
	}
	slices.SortStableFunc(students, func(a, b student) int { return cmp.Compare(a.distance, b.distance) })
	students = students[:min(len(students), candidates)]
	slices.SortStableFunc(students, func(a, b student) int { return cmp.Compare(a.success, b.success) })
	logEncoder, n := encoder.Bind(view.Log()), len(students)
	for _, i := range []int{n / 2, n / 10, n - 1 - n/10}[:min(n, 3)] {
		histories = append(histories, newHistory(logEncoder, view, students[i].rows))
	}
	return histories
}

func newHistory(logEncoder *features.LogEncoder, view *timeline.View, rows []int32) History {
	log := view.Log()
	history := History{Name: log.User.At(int(rows[0]))}
	var q features.Question
	for group := range view.Groups(rows) {
		joined := false
		for _, row := range group {
			if !view.Observes(row) {
				continue
			}
			if history.Cut = len(history.Steps) == longestHistory; history.Cut {
				return history
			}
			logEncoder.Question(&q, row)
			step := Step{Item: q.Item, Skills: q.Skills, Correct: log.Outcome[row] == schema.Correct, Joined: joined}
			if !math.IsNaN(q.Time) {
				step.Time = new(q.Time)
			}
			history.User, history.Steps, joined = q.User, append(history.Steps, step), true
		}
	}
	return history
}
