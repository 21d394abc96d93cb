package format

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/schema"
)

const (
	quizHead  = moodleHead + "Q. 1 /1.00,Q. 2 /1.00,Q. 3 /1.00\n"
	quizAnn   = moodleAnn + "1.00,0.00,-\n"
	quizLate  = "Yu,Cy,c@x.org,Finished,2 January 1970  12:01 AM,2 January 1970  12:02 AM,1 min,3.00,1.00,1.00,1.00\n"
	firstQuiz = quizHead + quizAnn
)

func readQuizzes(t *testing.T, o Options, names ...string) *Log {
	t.Helper()
	folder := filetest.Files{
		"week1.csv": firstQuiz, "a/grades.csv": firstQuiz,
		"b/grades.csv": strings.ReplaceAll(firstQuiz, "1 January", "8 January"),
		"saved.csv":    strings.ReplaceAll(firstQuiz, "1 January 1970  12:02 AM", "1970-01-01 00:02"),
		"later.csv":    quizHead + quizLate + moodleAnn + "1.00,1.00,-\n", // with a late attempt, and Q. 2 marked again
		"at-once.csv":  quizHead + moodleAnn + "0.00,1.00,1.00\n",
	}.Save(t)
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	log, err := ReadAll(paths, o)
	filetest.Must(t, err)
	return log
}

func TestAQuizKeepsItsIdentityHoweverItIsGiven(t *testing.T) {
	alone := readQuizzes(t, Options{}, "week1.csv").Item.IDs.Names()
	for _, c := range []struct {
		files       []string
		items, rows int
	}{
		{[]string{"a/grades.csv"}, 3, 3},
		{[]string{"saved.csv"}, 3, 3},
		{[]string{"later.csv"}, 3, 6},
		{[]string{"week1.csv", "later.csv"}, 3, 6},
		{[]string{"b/grades.csv", "a/grades.csv"}, 6, 6},
		{[]string{"week1.csv", "at-once.csv"}, 6, 6},
	} {
		log := readQuizzes(t, Options{}, c.files...)
		items := log.Item.IDs.Names()
		if len(items) != c.items || log.Len() != c.rows || len(log.Quizzes) != c.items/3 || !slices.Contains(items, alone[0]) {
			t.Errorf("%v give %v, and week1.csv alone has %v", c.files, spell(log), alone)
		}
	}
	if next := readQuizzes(t, Options{}, "b/grades.csv").Item.IDs.Names(); slices.Contains(next, alone[0]) {
		t.Errorf("next week's quiz has the items %v too", next)
	}
}

func TestAQuizWithIDsOfItsOwnCountsOnceIfGivenTwice(t *testing.T) {
	twice, err := readFiles(t, canvasAnalysis, canvasAnalysis+"\n")
	filetest.Must(t, err)
	wantRows(t, twice, spell(mustRead(t, canvasAnalysis, Options{})))
	if len(twice.Quizzes) != 1 || twice.Names.Items["11"] != "Pick one" {
		t.Errorf("the quizzes are %v, and the items are called %v", twice.Quizzes, twice.Names.Items)
	}
}

func TestAQuizCanBeNamed(t *testing.T) {
	for quiz, want := range map[string][2]string{
		"mock": {"mock: Q. 1", "mock: Q. 1"}, schema.NoQuiz: {"Q. 1", "Q. 1"}, schema.QuizByFile: {"Q. 1", "week1: Q. 1"},
	} {
		alone := readQuizzes(t, Options{Quiz: quiz}, "week1.csv")
		both := readQuizzes(t, Options{Quiz: quiz}, "week1.csv", "b/grades.csv")
		if got := [2]string{alone.Item.At(0), both.Item.At(0)}; got != want {
			t.Errorf("--quiz %s gives %q, want %q", quiz, got, want)
		}
	}
}

func TestQuizzesNameTheirStudentsAndQuestions(t *testing.T) {
	log := readQuizzes(t, Options{}, "a/grades.csv", "b/grades.csv")
	id := log.Item.At(3)
	if log.Names.Items[id] != "b/grades: Q. 1" || log.QuestionIDs()["b/grades: Q. 1"] != id {
		t.Errorf("the questions are called %v", log.Names.Items)
	}
	for content, want := range map[string]map[string]string{
		firstQuiz:      {"a@x.org": "Ann Lee"},
		canvasAnalysis: {"5": "Ann", "6": "Bo"},
		strings.Replace(firstQuiz, "Surname,First name", "Nachname,Vorname", 1): {"a@x.org": "Ann Lee"},
		"id,name,q1,q2,q3\n7,Ann,1,0,1\n8,Bo,0,0,1\n":                           {"7": "Ann", "8": "Bo"},
	} {
		if got := mustRead(t, content, Options{}).Names.Students; !maps.Equal(got, want) {
			t.Errorf("%q names its students %v", content, got)
		}
	}
}
