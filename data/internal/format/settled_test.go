package format

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
)

func TestAFileGivenTwiceIsReadOnce(t *testing.T) {
	path := filetest.Saved(t, shortHeader+"a,q,1\n", nil)
	link := filepath.Join(t.TempDir(), "link.csv")
	filetest.Must(t, os.Symlink(path, link))
	log, err := ReadAll([]string{path, link, path}, Options{})
	filetest.Must(t, err)
	wantRows(t, log, []string{"a q 1"})
	if len(log.Changes) != 2 || log.Changes[0].Rows != 1 {
		t.Errorf("the changes are %v", log.Changes)
	}

	quiz := moodleHead + "Q. 1 /1.00\n" + moodleAnn + "1.00\n"
	log, err = readFiles(t, quiz, quiz)
	filetest.Must(t, err)
	wantRows(t, log, []string{"a@x.org Q. 1 1 @120"})
}

func TestProblemsOfOneNameWithOtherSkillsAreNotTakenForOne(t *testing.T) {
	const content = "Anon Student Id,Problem Hierarchy,Problem Name,Step Name,First Attempt,KC(Default)\n" +
		"s,U1,P,x,correct,add\ns,U2,P,x,hint,area\n"
	wantRefusal(t, content, Options{}, `"P / x" is in "U1" and in "U2"`, "step_path", "problem_step")
	wantRows(t, mustRead(t, content, Options{ItemColumn: "step_path"}),
		[]string{"s U1 / P / x 1 [add]", "s U2 / P / x 0 [area]"})
	for _, options := range []Options{{ItemColumn: "problem_step"}, {Stored: &Options{}}} {
		wantRows(t, mustRead(t, content, options), []string{"s P / x 1 [add]", "s P / x 0 [area]"})
	}
}

func TestAStepThatOutlastsTheNextAnswerTellsNothingOfIt(t *testing.T) {
	const head = "Sample,Anon Student Id,Problem Name,Step Name,First Transaction Time,Step End Time,Step Duration (sec)," +
		"First Attempt,Hints\n"
	const steps = "A,s,P,y,2020-01-01 09:01:00,2020-01-01 09:02:00,20,hint,2\n" +
		"A,s,P,x,2020-01-01 09:00:00,2020-01-01 09:03:00,10,hint,1\n" + // it ends after y was tried
		"A,s,P,z,2020-01-01 09:02:00,2020-01-01 09:09:00,30,hint,3\n" +
		"A,u,P,x,2020-01-01 09:04:00,soon,40,hint,4\n"
	for _, content := range []string{head + steps, head + steps + strings.ReplaceAll(steps, "A,", "B,")} {
		facts := mustRead(t, content, Options{}).Facts
		var got []string
		for row, seconds := range facts.Duration.Values {
			got = append(got, fmt.Sprint(seconds, facts.After[0].Names(facts.After[0].At(row))))
		}
		if want := []string{"20 [2]", "NaN []", "30 [3]", "40 [4]"}; !slices.Equal(got, want) {
			t.Errorf("the durations and hints are %q, want %q", got, want)
		}
	}
}

func TestWindowsOutOfOrderAreRefused(t *testing.T) {
	const (
		head   = "uid,concepts,responses,selectmasks\n"
		first  = `9,"1,2,3","1,0,1","1,1,1"` + "\n"
		second = `9,"2,3,4","0,1,1","-1,-1,1"` + "\n"
		third  = `9,"3,4,5","1,1,0","-1,-1,1"` + "\n"
	)
	wantRows(t, mustRead(t, head+first+second+third, Options{}),
		[]string{"9 1 1 [1]", "9 2 0 [2]", "9 3 1 [3]", "9 4 1 [4]", "9 5 0 [5]"})
	wantRefusal(t, head+second+first, Options{}, "line 3", "count twice")
	wantRefusal(t, head+third+second, Options{}, "line 3", "count twice")
}

func TestRoundedTimesGiveOnlyAnOrder(t *testing.T) {
	log := mustRead(t, timesTable("timestamp", "1.72E+12", "1.71E+12", "", "1.71E+12"), Options{})
	wantRows(t, log, []string{"a q 1 #1720000000", "a q 1 #1710000000", "a q 1 #1710000000", "a q 1 #1710000000"})
}

func TestATimeThatStandsForAnUnknownOneKeepsItsPlace(t *testing.T) {
	for _, c := range []struct{ column, cells string }{
		{"timestamp", "1710028800|0|1710115200"},
		{"timestamp", "1710028800000|-1|1710115200000"},
		{"timestamp_ms", "1710028800000|0|1710115200000"},
		{"date", "2024-03-10|1900-01-01|2024-03-11"},
		{"date", "2024-03-10|9999-12-31|2024-03-11"},
	} {
		log := mustRead(t, timesTable(c.column, strings.Split(c.cells, "|")...), Options{})
		wantRows(t, log, []string{"a q 1 @1710028800", "a q 1 @1710028800", "a q 1 @1710115200"})
	}
}

// classRows has 12 answers of each of 20 students, with the times that a function makes from an answer's number.
func classRows(time func(answer int) string) (rows []string) {
	for student := range 20 {
		for answer := range 12 {
			rows = append(rows, fmt.Sprintf("s%d,q%d,1,%s\n", student, answer, time(answer)))
		}
	}
	return rows
}

func TestAColumnCalledTimeOrdersAnswersOnlyIfItCanBeAClock(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	durations := classRows(func(int) string { return fmt.Sprintf("%.1f", 20*math.Exp(0.8*random.NormFloat64())) })
	lessons := classRows(func(answer int) string { return fmt.Sprintf("%d:%02d", 14-2*(answer/6), answer) })
	reviews := classRows(func(answer int) string { return fmt.Sprint(1 << answer) })
	random.Shuffle(len(reviews), func(i, j int) { reviews[i], reviews[j] = reviews[j], reviews[i] })
	newestFirst := classRows(func(answer int) string { return fmt.Sprintf("9:%02d", 5*answer) })
	slices.Reverse(newestFirst)
	for name, c := range map[string]struct {
		rows    []string
		options Options
		isClock bool
	}{
		"durations":                {rows: durations},
		"lessons on two days":      {rows: lessons},
		"midnight":                 {rows: []string{"a,q,1,23:59\n", "a,r,1,00:01\n"}},
		"shuffled reviews":         {rows: reviews, isClock: true},
		"the newest first":         {rows: newestFirst, isClock: true},
		"steps in any order":       {rows: classRows(func(i int) string { return fmt.Sprint(i * 7 % 12) }), isClock: true},
		"named by the user":        {durations, Options{TimeColumn: "time"}, true},
		"as a stored model had it": {durations, Options{Stored: &Options{}}, true},
	} {
		log := mustRead(t, "user,item,correct,time\n"+strings.Join(c.rows, ""), c.options)
		if (log.Time != nil) != c.isClock || (log.Settled.TimeColumn == parse.None) == c.isClock {
			t.Errorf("%s: the roles are %v, and later files get %q", name, log.Roles, log.Settled.TimeColumn)
		}
	}
}

func TestNamesakesInAMarkBookAreToldApartByTheirClass(t *testing.T) {
	const book = "Name,Class,Q1,Q2\nAnn,7b,1,0\nBo,7b,0,0\nCy,7c,1,1\nAnn,7c,0,1\n"
	for content, want := range map[string][]string{
		book: {"Bo", "Cy", "Ann", "Ann (7c)"},
		strings.Replace(book, "Ann,7c", "Ann,7b", 1):                       {"Bo", "Cy", "Ann"},
		"Name,Class,Q1,Q2\nAnn,7b,1,0\nBo,7b,0,0\nAnn,8b,1,1\nBo,8b,0,1\n": {"Bo", "Ann"},
	} {
		if got := mustRead(t, content, Options{}).User.IDs.Names(); !slices.Equal(got, want) {
			t.Errorf("%q has the students %q, want %q", content, got, want)
		}
	}
	log := mustRead(t, "student_id,Q1,Q2\n7,1,0\n8,0,0\n7,1,1\n", Options{})
	wantWarning(t, log.Warnings, "")
	wantRows(t, log, []string{"7 Q1 1", "7 Q2 0", "8 Q1 0", "8 Q2 0", "7 Q1 1", "7 Q2 1"})
}

func TestMoodlesResponsesAreCheckedAgainstTheTotal(t *testing.T) {
	const content = moodleHead + "Response 1,Right answer 1,Response 2,Right answer 2,Response 3,Right answer 3\n" +
		moodleAnn + "a,a,b,b,3.14,3.1416\n"
	log := mustRead(t, content, Options{})
	wantRows(t, log, []string{"a@x.org Q. 1 1 @120", "a@x.org Q. 2 1 @120", "a@x.org Q. 3 0 @120"})
	wantWarning(t, log.Warnings, "")
	wantRefusal(t, strings.Replace(content, "2.00", "3.00", 1), Options{}, "line 2", "Q. 3", "Grades report")
}
