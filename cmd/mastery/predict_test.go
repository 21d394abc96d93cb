package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/trainingtest"
)

// train leaves a run in the directory out, and returns the rows of its predictions.csv.
func (s school) train(name, log, out string) []string {
	s.Helper()
	job, err := trainingtest.NewJob(name, 1)
	job.Settings.Members = min(job.Settings.Members, 1)
	if job.Data, job.Out = filepath.Join(s.directory, log), filepath.Join(s.directory, out); err == nil {
		_, _, err = trainingtest.Run(s.Context(), job)
	}
	if err != nil {
		s.Fatal(err)
	}
	text, _ := os.ReadFile(filepath.Join(job.Out, training.PredictionsFile))
	return strings.Fields(string(text))[1:]
}

// newTimedSchool has a simulated log.csv, and a model of time in run.
func newTimedSchool(t *testing.T) school {
	t.Helper()
	s := school{t, t.TempDir()}
	s.file("log.csv", s.output("sample --rows 3000"))
	s.train("das3h", "log.csv", "run")
	return s
}

func (s school) warns(line, want string) {
	s.Helper()
	if _, stderr, code := s.call(line); code != 0 || !strings.Contains(stderr, want) || want == "" && stderr != "" {
		s.Errorf("%s exits with %d and says %q, want %q", line, code, stderr, want)
	}
}

func TestTheOneStudentOfALogIsTheSameInEveryFile(t *testing.T) {
	s := school{t, t.TempDir()}
	const header = "card_id,review_time,review_rating\n"
	var reviews []string
	for i := range 300 {
		reviews = append(reviews, fmt.Sprintf("%d,%d,%d\n", i%7, 1_700_000_000_000+i*3_600_000, 1+min(i*i%11, i%7, 3)))
	}
	s.file("all.csv", header+strings.Join(reviews, ""))
	s.file("earlier.csv", header+strings.Join(reviews[:240], ""))
	s.file("later.csv", header+strings.Join(reviews[240:], ""))
	for _, name := range []string{model.Default, "das3h"} {
		want := s.train(name, "all.csv", name)
		if got := strings.Fields(s.output("predict @" + name + " --history @earlier.csv --data @later.csv"))[1:]; !slices.Equal(got, want) {
			t.Errorf("%s predicts %v, and its run has %v", name, got, want)
		}
	}
}

func TestQuestionsWithoutTimesFollowTheHistory(t *testing.T) {
	s := newTimedSchool(t)
	s.file("history.csv", "user,item,correct,timestamp\nada,1,1,2024-05-01\nbob,2,0,2024-05-03\n")
	s.file("untimed.csv", "user,item\nada,1\nbob,2\n")
	s.file("timed.csv", "user,item,timestamp\nada,1,2024-05-03\nbob,2,2024-05-03\n")
	const ask = "predict @run --history @history.csv --data @"
	if got, want := s.output(ask+"untimed.csv"), s.output(ask+"timed.csv"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s.warns(ask+"untimed.csv", "last time of the history")
}

func TestAStudentWithBlankTimesInOneFileKeepsThoseOfTheOther(t *testing.T) {
	s := newTimedSchool(t)
	const header, ada, bob = "user,item,correct,timestamp\n", "ada,1,1,2024-05-01\nada,2,1,2024-05-02\n", "bob,2,0,2024-05-03\n"
	predict := func(history, asked string) string {
		s.file("history.csv", header+history)
		s.file("asked.csv", header+asked)
		return s.output("predict @run --history @history.csv --data @asked.csv")
	}
	for _, row := range []string{"ada,1,,", "ada,1,0,"} {
		if got, want := predict(ada, row+"\n"+bob), predict(ada, row+"2024-05-02\n"+bob); got != want {
			t.Errorf("after the history, got %s, want %s", got, want)
		}
	}
	if got, want := predict("ada,3,0,\n"+bob, ada), predict("ada,3,0,2024-05-01\n"+bob, ada); got != want {
		t.Errorf("in the history, got %s, want %s", got, want)
	}
	s.file("roster.csv", header+"eve,1,,\n"+ada)
	if got := s.output("summary @roster.csv"); !strings.Contains(got, "1.0 days, from 2024-05-01") {
		t.Errorf("a student without times changes the span: %s", got)
	}
}

func TestDoubtfulInputsGetAWarning(t *testing.T) {
	s := newTimedSchool(t)
	s.file("ada.csv", "user,item,correct,timestamp\nada,1,1,2024-05-01\n")
	s.file("later.csv", "user,item,correct,timestamp\nada,1,1,2024-05-02\n")
	s.file("triples.csv", "3\n1,2,3\n1,0,1\n2\n1,2\n0,1\n")
	s.warns("predict @run --history @ada.csv --data @later.csv", "")
	s.warns("eval @run --history @log.csv --data @log.csv", "3,000 answers of --history also occur in --data")
	s.fails("predict @run --history @triples.csv --data @triples.csv", 1, "names no students")
	s.warns("recommend @run --history @ada.csv --user adda", `"adda" is not in`)
	if err := os.Remove(filepath.Join(s.directory, "run", training.MetricsFile)); err != nil {
		t.Fatal(err)
	}
	s.warns("predict @run --data @ada.csv", "--resume")
}

func TestTimesFromTheStartOfACourseAreNoDates(t *testing.T) {
	s := newTimedSchool(t)
	s.file("course.csv", "user,item,correct,timestamp\nada,1,0,10\nada,1,0,900\n")
	rows := s.rows("schedule @run --history @course.csv --threshold 0.99", "user,skill,recall,due,days,item")
	if len(rows) == 0 || rows[0][3] != "" || rows[0][4] != "0.000" {
		t.Errorf("the schedule is %q", rows)
	}
	if _, stderr, code := s.call("schedule @run --history @course.csv --at now"); code != 2 || !strings.Contains(stderr, "+7d") {
		t.Errorf("--at now exits with %d and says %q", code, stderr)
	}
}
