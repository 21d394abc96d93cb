package format

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
)

const shortHeader = "user,item,correct\n"

func TestAmbiguousFilesNameTheFlagThatSettlesThem(t *testing.T) {
	twoModels := "Anon Student Id,Problem Name,Step Name,Correct First Attempt,KC(A),KC(B)\ns,p,1,1,a,b\n"
	for _, c := range []struct {
		name, content string
		message       []string
		settled       Options
		want          string
	}{
		{"day first", "user,item,correct,date\n1,1,1,02/01/1970\n", []string{"02/01/1970", "--date-order"},
			Options{DateOrder: "dmy"}, "1 1 1 @86400"},
		{"month first", "user,item,correct,date\n1,1,1,02/01/1970\n", []string{"--date-order"},
			Options{DateOrder: "mdy"}, "1 1 1 @2678400"},
		{"partial credit", shortHeader + "1,1,0.5\n", []string{"line 2", `"0.5"`, "--pass-mark"},
			Options{PassMark: 0.5}, "1 1 1"},
		{"two outcomes", "user,item,correct,score\n1,1,1,0\n", []string{`"correct", "score"`, "--correct-column"},
			Options{CorrectColumn: "score"}, "1 1 0"},
		{"two students", "user,student,item,correct\n1,2,1,1\n", []string{`"user", "student"`, "--user-column"},
			Options{IgnoreColumns: []string{"user"}}, "2 1 1"},
		{"no student", "item,correct\n5,1\n", []string{"--user-column"}, Options{UserColumn: parse.None}, "1 5 1"},
		{"two skill models", twoModels, []string{`"A", "B"`, "--kc"}, Options{KC: "KC(B)"}, "s p / 1 1 [b]"},
		{"Latin-1", shortHeader + "Zo\xeb,1,1\n", []string{"line 2", "not UTF-8", "--encoding"},
			Options{Encoding: "latin1"}, "Zoë 1 1"},
		{"thousands or a fraction", riiidHeader + "0,1.500,1,5,0,0,3,1\n", []string{"line 2", "--time-unit"},
			Options{TimeUnit: "s"}, "1 5 1 @1.5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantRefusal(t, c.content, Options{}, append(c.message, "log.csv")...)
			wantRows(t, mustRead(t, c.content, c.settled), []string{c.want})
		})
	}
}

// badCases also seed the fuzz tests.
var badCases = []struct {
	name, content string
	options       Options
	message       []string
}{
	{"empty", "", Options{}, []string{"is empty"}},
	{"blank", "\ufeff\n \n,,\n", Options{}, []string{"is empty"}},
	{"header alone", shortHeader, Options{}, []string{"empty but for its header"}},
	{"no outcome", "user,item,colour\n1,2,red\n", Options{}, []string{"--correct-column", `"user", "item", "colour"`}},
	{"no item", "user,correct\n1,1\n", Options{}, []string{"--item-column", `"user", "correct"`}},
	{"no such column", shortHeader + "1,1,1\n", Options{Discrete: []string{"age"}}, []string{`"age"`, "--discrete", `"item"`}},
	{"the outcome as a side", shortHeader + "1,1,1\n", Options{Continuous: []string{"correct"}}, []string{"outcome itself"}},
	{"the outcome as the item", shortHeader + "1,1,1\n", Options{ItemColumn: "correct"}, []string{"another role"}},
	{"not an outcome", "Title\n" + shortHeader + "1,1,1\n\n1,2,maybe\n", Options{}, []string{"line 5", `"maybe"`}},
	{"not an outcome, late", shortHeader + strings.Repeat("1,1,1\n", 500) + "1,1,2\n", Options{}, []string{"line 502", `"2"`}},
	{"blank student", shortHeader + ",1,1\n", Options{}, []string{"line 2", "student is blank"}},
	{"short row", shortHeader + "1,1,1\n1,1\n", Options{}, []string{"line 3", "2 cells and the header 3"}},
	{"long row", shortHeader + "1,1,1\n1,1,0\nDoe, J,1,1\n", Options{}, []string{"line 4", "quotes"}},
	{"open quote", shortHeader + "1,\"a,1\n1,b,0\n", Options{}, []string{"line 2", "quote"}},
	{"not a time", "user,item,correct,timestamp\n1,1,1,soon\n", Options{}, []string{"line 2", `"soon"`, "--time-column"}},
	{"no such day", "user,item,correct,timestamp\n1,1,1,2023-02-29\n", Options{}, []string{"line 2", "2023-02-29"}},
	{"mixed times", "user,item,correct,timestamp\n1,1,1,5\n1,1,1,2024-01-01\n", Options{}, []string{"line 3", "mix"}},
	{"mixed orders", "user,item,correct,date\n1,1,1,13/01/2024\n1,1,1,01/13/2024\n", Options{}, []string{"line 3", "order"}},
	{"thousands or a fraction", "user;item;correct;x\n1;1;1;1,234\n", Options{Continuous: []string{"x"}}, []string{`"1,234"`}},
	{"infinite", "user,item,correct,x\n1,1,1,inf\n", Options{Continuous: []string{"x"}}, []string{"line 2", `"inf"`}},
	{"binary", "\x00\x01\x02", Options{}, []string{"NUL bytes"}},
	{"old workbook", "\xd0\xcf\x11\xe0\xa1\xb1", Options{}, []string{".xlsx"}},
	{"cut gzip", filetest.Gzipped(cleanTable)[:60], Options{}, []string{"cut short"}},
	{"cut zip", filetest.Zipped("a.csv", cleanTable)[:60], Options{}, []string{"cut short"}},
	{"cut Parquet", "PAR1\x15\x04\x15 and no footer", Options{}, []string{"cut short"}},
	{"two in a zip", filetest.Zipped("a.csv", cleanTable, "b.csv", cleanTable), Options{}, []string{`"a.csv", "b.csv"`}},
	{"one order_id, two outcomes", "order_id,user_id,problem_id,correct\n1,1,1,1\n1,1,1,0\n", Options{},
		[]string{"line 3", "--format table"}},
	{"unknown skill model", dataShopExport, Options{KC: "Fine"}, []string{`"Fine"`, `"Default", "Coarse"`}},
	{"wrong count", "2\n4,5\n0,1\n3\n4,5\n0,1\n", Options{}, []string{"line 4", "count"}},
	{"uneven lines", "2\n4,5\n0,1\n2\n4\n0,1\n", Options{}, []string{"line 5", "1 values"}},
	{"cut block", "2\n4,5\n0,1\n2\n4,5\n", Options{}, []string{"line 4", "ends within"}},
	{"uneven lists", "uid,concepts,responses\n1,\"1,2\",1\n", Options{}, []string{"line 2", `"concepts" lists 2`}},
	{"bad fold", "fold,uid,concepts,responses\n300,1,1,1\n", Options{}, []string{"line 2", `"300"`}},
	{"no key", slamTest, Options{}, []string{"log.csv.key"}},
	{"bad label", slamHead + slamFirst + " 2\n", Options{}, []string{"line 3", `"2"`}},
	{"cut token", slamHead + "sessionA0101 El DET\n", Options{}, []string{"line 3", "a token needs"}},
	{"bad mark", "student,a,b,c\nAnn,1,0,1\nBob,1,?,0\n", Options{}, []string{"line 3", `under "b"`, `"?"`}},
	{"one item twice", "student,a,a\nAnn,1,0\n", Options{}, []string{`two items are named "a"`}},
	{"bad rating", "card_id,review_time,review_rating\n1,1,5\n", Options{}, []string{"line 2", `"5"`, "Again"}},
	{"a word among marks", "id,Q1,Q2,Q3\na,1,M,0\nb,M,0,M\nc,0,1,1\n", Options{}, []string{"--no-response"}},
	{"responses alone", moodleHead + "Question 1,Response 1\n" + moodleAnn + "Why?,So\n", Options{},
		[]string{"download the Grades report"}},
	{"no marks", moodleHead + "Feedback\n" + moodleAnn + "Good\n", Options{}, []string{"no marks for each question"}},
	{"marks as a date", moodleHead + "Q. 1 /1.00\n" + moodleAnn + "01-Jan\n", Options{},
		[]string{`line 2: under "Q. 1", "01-Jan" is not a number of marks`}},
	{"short attempt", moodleHead + "Q. 1 /1.00,Q. 2 /1.00\n" + moodleAnn + "1\n", Options{},
		[]string{"line 2: the row has 9 cells"}},
	{"pass mark in points", moodleGrades, Options{PassMark: 2}, []string{"share of a question's marks"}},
	{"a form's sheet", "Timestamp,Score,Is it?,Is it not?\n1/20/2024 10:00:00,1 / 2,True,False\n", Options{},
		[]string{"Download responses"}},
	{"no points", strings.Replace(canvasAnalysis, "2.0", "n/a", 1), Options{}, []string{"for the points possible"}},
	{"row names", "user,item,correct,\n1,ann,a,1\n2,ann,b,0\n", Options{}, []string{"move the header one cell to the right"}},
	{"unequal questions", newCanvasHead + "Ann,5,s5,,71,choice,a,3,Graded,72,choice,b,0,Graded,4\n", Options{},
		[]string{"differ in worth"}},
	{"no questions", edNetStudentLog, Options{}, []string{"--questions"}},
}

func TestBadFiles(t *testing.T) {
	for _, c := range badCases {
		t.Run(c.name, func(t *testing.T) {
			wantRefusal(t, c.content, c.options, append([]string{"log.csv"}, c.message...)...)
		})
	}
}

func TestBadPathsAndOptions(t *testing.T) {
	_, err := Read(filepath.Join(t.TempDir(), "gone.csv"), Options{})
	filetest.WantError(t, err, "gone.csv", "no such file")
	_, err = Read(filetest.Saved(t, slamTest, filetest.Files{"log.csv.key": "sessionA0101 0\n"}), Options{})
	filetest.WantError(t, err, "line 4", "no label", "sessionA0102")
	for message, options := range map[string]Options{
		"table, wide": {Format: "csv"}, "dmy, mdy": {DateOrder: "ydm"}, "Europe/Paris": {TimeZone: "CST"},
		"s, ms": {TimeUnit: "h"}, "latin1": {Encoding: "ebcdic"},
	} {
		wantRefusal(t, cleanTable, options, message)
	}
}

func TestLimits(t *testing.T) {
	withSkills := func(count int) string {
		skills := make([]string, count)
		for i := range skills {
			skills[i] = fmt.Sprint(i)
		}
		return "user,item,correct,skill\n1,1,1," + strings.Join(skills, ";")
	}
	withID := func(length int) string { return shortHeader + strings.Repeat("a", length) + ",1,1\n" }
	withRepeats := func(count int) string {
		content := "order_id,user_id,problem_id,correct,skill_id\n"
		for skill := range count {
			content += fmt.Sprintf("1,1,1,1,%d\n", skill)
		}
		return content
	}
	for _, c := range []struct {
		file  func(size int) string
		limit int
	}{{withSkills, ids.MaxSetSize}, {withID, ids.MaxLength}, {withRepeats, ids.MaxSetSize}} {
		mustRead(t, c.file(c.limit), Options{})
		wantRefusal(t, c.file(c.limit+1), Options{}, "log.csv", "limit")
	}
	filetest.WantError(t, ids.Check([]byte("a"), ids.MaxDistinct), "limit", "distinct ids")
}
