package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mastery"
	"mastery/internal/base/near"
)

const predicted, advised = "user,item,correct,p", "user,item,p,reason"

// afterTraining is later than every answer of the sample.
var afterTraining = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

func logitOf(p float64) float64 { return math.Log(p / (1 - p)) }

// liveClass writes class.csv, in which 8 students answer new items that are hard, often again or at the same time.
func (s school) liveClass() (users []string, answers []mastery.Answer) {
	draws, text := rand.New(rand.NewPCG(1, 1)), "user,item,correct,timestamp\n"
	for row := range 90 {
		user := fmt.Sprint("pupil", draws.IntN(8))
		question := mastery.Question{Item: fmt.Sprint("new", draws.IntN(3)), Time: afterTraining.Add(time.Duration(row/4) * time.Hour)}
		answer := mastery.Answer{Question: question, Correct: draws.IntN(4) == 0}
		users, answers = append(users, user), append(answers, answer)
		text += fmt.Sprintf("%s,%s,%v,%s\n", user, answer.Item, answer.Correct, cellOf(answer.Time))
	}
	s.file("class.csv", text)
	return users, answers
}

func TestLivePredictionsFollowTheFormula(t *testing.T) {
	s := newTimedSchool(t)
	users, answers := s.liveClass()
	frozen := s.rows("predict @run --data @class.csv", predicted)
	for row, live := range s.rows("predict @run --data @class.csv --live", predicted) {
		surprise, information, counted := 0.0, 0.0, map[string]bool{users[row]: true}
		for i, earlier := range answers {
			if earlier.Item != answers[row].Item || !earlier.Time.Before(answers[row].Time) || counted[users[i]] {
				continue
			}
			counted[users[i]] = true
			p := s.number(frozen[i][3])
			surprise += s.number(frozen[i][2]) - p
			information += p * (1 - p)
		}
		want := logitOf(s.number(frozen[row][3])) + surprise/(information+2)
		if got := logitOf(s.number(live[3])); !near.Equal(got, want, 1e-4) {
			t.Fatalf("row %d has the logit %v, want %v", row, got, want)
		}
	}
}

func TestLiveItemsAgreeInTheCommandsAndTheAPI(t *testing.T) {
	s := newTimedSchool(t)
	users, answers := s.liveClass()
	frozen := checked(mastery.Load(filepath.Join(s.directory, "run")))
	class, students := frozen.Live(), map[string]*mastery.Student{}
	for _, user := range users {
		students[user] = class.NewStudent(user)
	}
	var observers sync.WaitGroup
	for user, student := range students {
		observers.Go(func() {
			for hour := 22; hour >= 0; hour-- { // so that every answer but the last hour's comes late
				for i := 4 * hour; i < min(4*hour+4, len(answers)); i++ {
					if users[i] == user {
						student.Observe(answers[i])
						student.Predict(answers[i].Question)
					}
				}
			}
		})
	}
	observers.Wait()
	s.file("offer.txt", "new1\n")
	for _, moment := range []time.Time{{}, answers[20].Time} {
		at, question := "", "user,item\nada,new1\n"
		if !moment.IsZero() {
			at, question = " --at "+cellOf(moment), "user,item,timestamp\nada,new1,"+cellOf(moment)+"\n"
		}
		s.file("question.csv", question)
		want := s.number(s.rows("predict @run --history @class.csv --data @question.csv --live", predicted)[0][3])
		asked, ada := mastery.Question{Item: "new1", Time: moment}, class.NewStudent("ada")
		for name, got := range map[string]float64{
			"recommend": s.number(s.rows("recommend @run --history @class.csv --items @offer.txt --user ada"+at, advised)[0][2]),
			"Predict":   ada.Predict(asked),
			"Next":      checked(ada.Next(mastery.Request{Items: []string{"new1"}, Time: moment}))[0].P,
		} {
			if !near.Equal(got, want, 1e-5) {
				t.Errorf("at %v, %s gives %v and predict --live %v", moment, name, got, want)
			}
		}
		if before := frozen.NewStudent("ada").Predict(asked); want > before-0.05 {
			t.Errorf("at %v, a hard item went from %v to %v", moment, before, want)
		}
	}
}

func TestOneStudentCannotMoveAnItemFar(t *testing.T) {
	s := newTimedSchool(t)
	text := "user,item,correct,timestamp\n"
	for hour := range 300 {
		text += "bob,new,0," + cellOf(afterTraining.Add(time.Duration(hour)*time.Hour)) + "\n"
	}
	s.file("bob.csv", text)
	s.file("question.csv", "user,item\nada,new\n")
	logit := func(flags string) float64 {
		return logitOf(s.number(s.rows("predict @run --history @bob.csv --data @question.csv"+flags, predicted)[0][3]))
	}
	if fall := logit("") - logit(" --live"); fall <= 0 || fall > 0.5 {
		t.Errorf("300 failures lower the logit by %v", fall)
	}
}

func TestItemsStayFrozenWhereTheEndOfTrainingCannotBeTold(t *testing.T) {
	s := newTimedSchool(t)
	s.liveClass()
	s.file("untimed.csv", "user,item,correct\n"+strings.Repeat("a,new,0\nb,new,1\nc,new,0\n", 2))
	for _, line := range []string{
		"predict ../../internal/migrate/testdata/version2/runs/das3h --data @class.csv",
		"predict @run --data @untimed.csv",
	} {
		s.warns(line+" --live", "stay frozen")
		if s.output(line) != s.output(line+" --live") {
			t.Errorf("%s changes with --live", line)
		}
	}
}
