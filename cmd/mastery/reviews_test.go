package main

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"mastery/internal/base/near"
	"mastery/internal/base/synthetic"
)

const scheduleHeader = "user,skill,recall,due,days,item"

func figure(cell string) float64 {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func TestEveryCardIsScheduled(t *testing.T) {
	const days, cards = 40, 240
	s := school{t, t.TempDir()}
	s.file("cards.csv", synthetic.Reviews(days, 1))
	s.file("early.csv", synthetic.Reviews(days-10, 1))
	for _, name := range []string{"fsrs", "mastery"} {
		s.train(name, "early.csv", name)
		now, later := s.rows("schedule @"+name+" --history @cards.csv", scheduleHeader), s.rows("schedule @"+name+" --history @cards.csv --at +30d", scheduleHeader)
		if len(now) != cards || len(later) != cards {
			t.Fatalf("%s schedules %d of %d cards", name, len(now), cards)
		}
		inDays := 0
		for i, row := range now {
			if row[1] != strconv.Itoa(i) || !(figure(later[i][2]) < figure(row[2])) || (row[5] == row[1]) != (figure(row[4]) == 0) {
				t.Errorf("%s gives %v now, and %v later", name, row, later[i])
			}
			if figure(row[4]) >= 2 {
				inDays++
			}
		}
		if inDays < cards/8 {
			t.Errorf("%s has %d cards due in days", name, inDays)
		}
	}
}

func TestTheBenchmarkPutsModelsAboveTheAverage(t *testing.T) {
	s := school{t, t.TempDir()}
	s.file("cards.csv", synthetic.Reviews(70, 1))
	rows := s.rows("benchmark @cards.csv --model fsrs", "model,learners,reviews,log_loss,auc,seconds")
	if len(rows) != 2 || rows[0][0] != "average" || rows[0][2] != rows[1][2] || !(figure(rows[1][3]) < figure(rows[0][3])) {
		t.Errorf("it prints %v", rows)
	}
	s.file("short.csv", synthetic.Reviews(2, 1))
	if _, stderr, code := s.call("benchmark @short.csv"); code != 1 || !strings.Contains(stderr, "too few reviews") {
		t.Errorf("a short log exits with %d: %s", code, stderr)
	}
}

func TestTraceNewItemsAndMisdatedAnswers(t *testing.T) {
	s := school{t, t.TempDir()}
	s.file("log.csv", s.output("sample --rows 3000"))
	s.train("mastery", "log.csv", "run")

	const header = "user,item,skill,correct,timestamp\n"
	s.file("few.csv", header+"a,new,3;fresh,1,1700000000\nb,new,3,0,1700000010\na,other,fresh,0,1700000020\n")
	rows := s.rows("trace @run --data @few.csv", "user,item,correct,skill,before,after")
	var order []string
	for _, row := range rows {
		if order = append(order, row[0]+" "+row[3]); (figure(row[5]) > figure(row[4])) != (row[2] == "1") {
			t.Errorf("mastery moves against the answer in %v", row)
		}
	}
	if strings.Join(order, ",") != "a fresh,a 3,b 3,a fresh" || rows[3][4] != rows[0][5] {
		t.Errorf("the trace is %v", rows)
	}

	s.file("offer.csv", "item,skills\nx,3\ny,7\n")
	s.file("asked.csv", "user,item,timestamp\na,x,1700000020\na,y,1700000020\n")
	predicted := map[string]string{}
	for _, row := range s.rows("predict @run --history @few.csv --data @asked.csv --item-table @offer.csv", "user,item,correct,p") {
		predicted[row[1]] = row[3]
	}
	for _, row := range s.rows("recommend @run --history @few.csv --user a --items @offer.csv --top 2", "user,item,p,reason") {
		if predicted["x"] == predicted["y"] || !near.Equal(figure(row[2]), figure(predicted[row[1]]), 1e-6) {
			t.Errorf("recommend gives %v, and predict %v", row, predicted)
		}
	}

	history := header + strings.Repeat("a,1,3,1,1700000000\n", 12)
	s.file("right.csv", history)
	for _, time := range []string{"1731000000", "4000000000"} {
		s.file("misdated.csv", history+"b,1,3,1,"+time+"\n")
		s.warns("schedule @run --history @misdated.csv", "dated in the future")
		if got, want := s.output("schedule @run --history @misdated.csv"), s.output("schedule @run --history @right.csv"); got != want {
			t.Errorf("another student's answer at %s changes the schedule from %s to %s", time, want, got)
		}
	}
}
