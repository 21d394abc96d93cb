package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery"
	"mastery/data"
	"mastery/internal/base/synthetic"
	"mastery/internal/server"
	"mastery/internal/store"
)

func column(rows [][]string, place int) (cells []string) {
	for _, row := range rows {
		cells = append(cells, row[place])
	}
	return cells
}

func (s school) recommends(flags, want string) {
	s.Helper()
	if got := strings.Join(column(s.rows("recommend "+flags, advised), 1), " "); got != want {
		s.Errorf("recommend %s gives %q, want %q", flags, got, want)
	}
}

func TestAnAuthorsDifficultyOrdersTheItemsOfACourseWithNoAnswers(t *testing.T) {
	s := school{t, t.TempDir()}
	for _, levels := range [][3]string{
		{"1", "2", "3"}, {"800", "1500", "2400"}, {"-1.5", "0", "0.4"}, {"0.1", "0.5", "0.9"}, {"10%", "50%", "90%"},
		{"Easy", "medium", "HARD"}, {"very easy", "", "Very hard"}, {"Level 1", "Level 2", "Level 10"}, {"*", "**", "***"},
		{"0", "", "1"},
	} {
		s.file("items.csv", "item,skill,Difficulty\nb,x,"+levels[1]+"\nc,x,"+levels[2]+"\na,x,"+levels[0]+"\n")
		s.warns("train --item-table @items.csv --out @run --overwrite", "difficulty is read as")
		s.recommends("@run --policy success --top 3", "a b c")
	}
	for table, want := range map[string]string{"a,1\nb,easy\n": "both numbers and words", "a,easy\nb,spicy\n": `"spicy"`} {
		s.file("items.csv", "item,difficulty\n"+table)
		if _, stderr, code := s.call("train --item-table @items.csv --out @other"); code != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%q exits with %d: %s", table, code, stderr)
		}
	}
}

func TestACourseWithNoAnswersFollowsItsStudentsUntilItIsTrained(t *testing.T) {
	s := school{t, t.TempDir()}
	s.file("items.csv", "item,skill\na1,add\na2,add\ns1,sub\ns2,sub\n")
	s.output("train --item-table @items.csv --out @run")
	s.file("log.csv", "user,item,correct,timestamp\n"+strings.Repeat("ada,a1,0,1700000000\nada,s1,1,1700000000\n", 5))
	s.file("asked.csv", "user,item\nada,a2\nnew,a2\nada,s2\n")
	p := column(s.rows("predict @run --history @log.csv --data @asked.csv", predicted), 3)
	if failed, unknown, passed := s.number(p[0]), s.number(p[1]), s.number(p[2]); failed > 0.4 || passed < unknown {
		t.Errorf("0 of 5 gives %v, no answers %v, and 5 of 5 %v", failed, unknown, passed)
	}
	ada := checked(mastery.Load(filepath.Join(s.directory, "run"))).NewStudent("ada")
	for range 5 {
		ada.Observe(mastery.Answer{Question: mastery.Question{Item: "a1"}})
		ada.Observe(mastery.Answer{Question: mastery.Question{Item: "s1"}, Correct: true})
	}
	if got := ada.Predict(mastery.Question{Item: "a2"}); float32(got) != float32(s.number(p[0])) {
		t.Errorf("the API gives %v, and predict %v", got, p[0])
	}
	if due := column(s.rows("schedule @run --history @log.csv", scheduleHeader), 5); due[0] == "" || due[1] != "" {
		t.Errorf("the reviews of add and sub are %q", due)
	}
	s.output("report @run --data @log.csv --out @report.html")

	s.file("untimed.csv", "user,item,correct\nbob,a1,0\ncy,a1,0\n")
	s.recommends("@run --history @untimed.csv --user new --policy success --top 4", "a2 s1 s2 a1")
	s.warns("train --init @run --data @log.csv --model pfa --split none --out @next", "starts afresh")
}

func TestPositionBreaksTiesAndRetiredItemsAreNotGiven(t *testing.T) {
	s := school{t, t.TempDir()}
	s.file("items.csv", "item,add,sub,position,active\na,1,0,30,1\nb,1,0,20,yes\nc,0,1,5,false\nd,1,0,10,\ne,1,0,,true\n")
	s.output("train --item-table @items.csv --out @run")
	s.recommends("@run --policy success --top 9", "d b a e")
	s.file("offer.txt", "a\nb\nc\nd\n")
	for _, seed := range []string{"1", "2", "3"} {
		s.recommends("@run --items @offer.txt --top 9 --seed "+seed, "d b a")
	}
	s.file("changes.csv", "item,active\nc,true\nd,false\n")
	s.recommends("@run --item-table @changes.csv --policy success --top 9", "c b a e")
	s.recommends("@run --items @changes.csv --top 9", "c")

	s.file("log.csv", "user,item,correct,timestamp\nada,c,0,1700000000\nada,c,0,1700000060\n")
	if rows := s.rows("schedule @run --history @log.csv", scheduleHeader); len(rows) != 1 || rows[0][1] != "sub" || rows[0][5] != "" {
		t.Errorf("with its one item retired, the schedule of sub is %q", rows)
	}
	s.output("report @run --data @log.csv --out @report.html")
}

func TestATrainedModelKeepsItsRetiredCards(t *testing.T) {
	s := school{t, t.TempDir()}
	s.file("cards.csv", synthetic.Reviews(10, 1))
	s.file("items.csv", "item,active\n0,false\n1,true\n")
	s.output("train --data @cards.csv --model fsrs --split none --item-table @items.csv --out @run")
	cards := column(s.rows("schedule @run --history @cards.csv", scheduleHeader), 1)
	if slices.Contains(cards, "0") || !slices.Contains(cards, "1") {
		t.Errorf("the schedule has %v", cards)
	}
}

func TestAnImportKeepsSuspendedCardsRetired(t *testing.T) {
	s := school{t, t.TempDir()}
	s.file("items.csv", "item,position\na,1\nb,2\n")
	s.output("train --item-table @items.csv --out @run")
	s.file("log.csv", "user,item,correct\nada,a,1\nada,b,1\n")
	log := checked(data.Read(filepath.Join(s.directory, "log.csv"), data.Options{}))
	for _, suspended := range []string{"a", "b"} {
		database := filepath.Join(s.directory, "answers.db")
		into := checked(store.Open(t.Context(), database, ""))
		log.Hints.Inactive = map[string]bool{suspended: true}
		checked((&server.Import{Log: log}).Into(t.Context(), into))
		checked(0, into.Close())
		t.Run(suspended, func(t *testing.T) {
			f := frontEnds{school: school{t, s.directory}, url: startServer(t, filepath.Join(s.directory, "run"), database)}
			var reply struct{ Choices []mastery.Choice }
			f.call("/next", map[string]any{"top": 2}, &reply)
			if len(reply.Choices) != 1 || reply.Choices[0].Item == suspended {
				t.Errorf("next gives %v", reply.Choices)
			}
		})
	}
}
