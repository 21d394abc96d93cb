package mastery_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"mastery"
	"mastery/internal/base/near"
)

// The run and the student there are of format 2, in which each spelling was an id.
const spellings = "internal/migrate/testdata/spellings/"

func TestASavedStudentIsFoundByTheHashesOfOldSpellings(t *testing.T) {
	m, _, err := must(mastery.Load(spellings + "mastery")).WithItems(mastery.Item{ID: "Liste\u0301", Skills: []string{"Volume"}})
	student := must(must(m, err).Restore(must(os.ReadFile(spellings + "student"))))
	questions := []mastery.Question{
		{Item: "Nouve\u0301", Skills: []string{"Geometry"}}, {Item: "Liste\u0301"},
		{Item: "N 1", Skills: []string{"angle"}}, {Item: "N\u00a01", Skills: []string{"Angle"}},
		{Item: "Cafe\u0301"}, {Item: "Q 1"}, {Item: "Q\u00a01"},
	}
	for i, want := range strings.Fields(string(must(os.ReadFile(spellings + "student.predicted.txt")))) {
		if i == len(questions) { // from here on, other spellings must do as well
			student = must(m.Restore(must(student.Save())))
			questions[0] = mastery.Question{Item: "Nouvé", Skills: []string{"GEOMETRY"}}
			questions[1].Item, questions[4].Item = "Listé", "Café"
		}
		question := questions[i%len(questions)]
		question.Time = time.Unix(1700100000, 0).Add(time.Duration(i+21) * time.Minute)
		if got := student.Predict(question); !near.Equal(got, must(strconv.ParseFloat(want, 64)), 1e-6) {
			t.Errorf("question %d, %q: got %v, want %s", i, question.Item, got, want)
		}
		student.Observe(mastery.Answer{Question: question, Correct: i%3 == 0})
	}
}

func TestTheAPIComparesIDsAsTheReadersDo(t *testing.T) {
	m := must(mastery.Load(spellings + "mastery"))
	predict := func(student, item string, skills ...string) float64 {
		s := m.NewStudent(student)
		s.Observe(mastery.Answer{Question: mastery.Question{Item: "new\u00a0one", Skills: []string{"Unheard Of"}}})
		return s.Predict(mastery.Question{Item: item, Skills: skills})
	}
	for i, pair := range [][2]float64{
		{predict("Bob@Example.org", "Q4"), predict("bob@example.org", "Q4")},
		{predict("x", "Cafe\u0301", "Area"), predict("x", " Café", "AREA")},
		{predict("x", "new\u00a0one", "Unheard Of"), predict("x", "new one", "unheard of")},
	} {
		if !near.Equal(pair[0], pair[1], 1e-9) {
			t.Errorf("pair %d differs: %v", i, pair)
		}
	}
	if near.Equal(predict("x", "Q 1", "Area"), predict("x", "Q\u00a01", "Area"), 1e-3) ||
		near.Equal(predict("x", "Q4", "Ratio"), predict("x", "Q4", "ratio"), 1e-3) {
		t.Error("ids that the model has apart are one")
	}
}
