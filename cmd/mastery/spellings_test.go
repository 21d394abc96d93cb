package main

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"

	"mastery/internal/base/near"
	"mastery/internal/base/peertest"
)

// newSpellingSchool has runs of format 2, in which each spelling was an id, with their logs and their predictions.
// The models name no student, so only their ledgers' hashes tell how they were spelled.
func newSpellingSchool(t *testing.T) school {
	s := school{t, t.TempDir()}
	checked(0, os.CopyFS(s.directory, os.DirFS("../../internal/migrate/testdata/spellings")))
	return s
}

// samePredictions wants the ids of one table and the chances of another.
func (s school) samePredictions(what string, got, ids, chances [][]string) {
	s.Helper()
	if len(got) == 0 || len(got) != len(chances) {
		s.Fatalf("%s has %d rows, want %d", what, len(got), len(chances))
	}
	for i, row := range got {
		if !slices.Equal(row[:2], ids[i][:2]) || !near.Equal(s.number(row[3]), s.number(chances[i][3]), 1e-5) {
			s.Fatalf("%s: row %d is %q, want %q at %s", what, i, row, ids[i][:2], chances[i][3])
		}
	}
}

func (s school) table(name string) [][]string {
	return checked(csv.NewReader(strings.NewReader(s.text(name))).ReadAll())[1:]
}

func TestStoredRunsReadTheirLogsAsTheyDid(t *testing.T) {
	s := newSpellingSchool(t)
	for run, log := range map[string]string{"mastery": "log.csv", "pfa": "log.csv", "blocks": "blocks.txt", "waves": "waves.csv"} {
		want := s.table(run + ".predicted.csv")
		s.samePredictions(run, s.rows("predict @"+run+" --trust-log --data @"+log, predicted), want, want)
		s.warns("train --resume --out @"+run+" --data @"+log, "has finished already")
	}
	// An id that was stored in one spelling may come in any, and each row keeps its own.
	log := strings.Replace(s.text("log.csv"), "Bob@Example.org", "BOB@example.org", 5)
	s.file("other.csv", strings.NewReplacer("Cafe\u0301", "Café", "Area", "AREA").Replace(log))
	for _, run := range []string{"mastery", "pfa"} {
		got := s.rows("predict @"+run+" --trust-log --data @other.csv", predicted)
		s.samePredictions(run, got, s.table("other.csv"), s.table(run+".predicted.csv"))
	}
}

// scored returns what eval prints for a log, which follows from the rows that the ledger leaves to be scored.
func (s school) scored(run, log string) string {
	s.Helper()
	s.file("scored.csv", log)
	return s.output("eval @" + run + " --data @scored.csv")
}

func TestLedgersKnowAnAnswerInAnySpelling(t *testing.T) {
	s := newSpellingSchool(t)
	log := s.text("log.csv")
	other := strings.NewReplacer("Cafe\u0301", "Café", "Zoe\u0308", "Zoë").Replace(log)
	learned := "has learned from 228 " // of the log's 288 answers, the release tested 60
	if tested := len(s.table("pfa/predictions.csv")); tested != 60 {
		t.Fatalf("the fixture has %d test rows", tested)
	}
	s.warns("eval @pfa --data @log.csv", learned)
	s.file("mixed.csv", strings.Replace(log, "Pupil5@example.org", "PUPIL5@example.org", 5))
	s.warns("eval @pfa --data @mixed.csv", learned)
	s.file("other.csv", other)
	s.warns("eval @mastery --data @other.csv", learned)

	s.warns("train --init @pfa --out @next --data @mixed.csv", "24 students")
	s.warns("eval @next --data @log.csv", learned)
	s.output("report @next --out @next.html")

	s.warns("train --model pfa --out @new --data @log.csv", "19 students, 5 items, 2 skills")
	other = strings.ReplaceAll(other, "example.org", "Example.ORG")
	if got, want := s.scored("new", other), s.scored("new", log); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLaterFilesFollowWhatTheFirstShowed(t *testing.T) {
	s := newSpellingSchool(t)
	s.output("train --model pfa --out @new --data @blocks.txt")
	s.file("one.txt", "1,0\n1\n503\n1\n")
	if item := s.rows("predict @new --data @one.txt", predicted)[0][1]; item != "503" {
		t.Errorf("the item is %s", item)
	}
}

func TestHistoryAndStudentsAreFoundInAnySpelling(t *testing.T) {
	s := newSpellingSchool(t)
	ask := func(student string) [][]string {
		s.file("asked.csv", "user,item\n"+student+",Q4\n")
		return s.rows("predict @pfa --history @log.csv --data @asked.csv", predicted)
	}
	s.samePredictions("history", ask("BOB@example.org"), [][]string{{"BOB@example.org", "Q4"}}, ask("Bob@Example.org"))
	recommend := "recommend @pfa --history @log.csv --user "
	if got, want := s.output(recommend+"Zoë"), s.output(recommend+"Zoe\u0308"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheExportedEncoderComparesIDsAlike(t *testing.T) {
	s := newSpellingSchool(t)
	s.output("export @mastery --format onnx --out @exported")
	log := strings.Replace(s.text("log.csv"), "Bob@Example.org", "BOB@example.org", 5)
	s.file("other.csv", strings.NewReplacer("Cafe\u0301", "Café", "Area", "AREA").Replace(log))
	peertest.Python(t, `
import csv, os, sys
os.chdir(sys.argv[1])
sys.path.insert(0, "exported")
import example, pathlib
# An export names no students, and so cannot tell those that the run has apart.
read = lambda name: [row for row in csv.DictReader(open(name, encoding="utf-8")) if row["user"][0] in "BZ"]
got = example.predict_log(example.Model(pathlib.Path("exported")), read("other.csv"))
assert all(abs(p - float(row["p"])) < 1e-4 for p, row in zip(got, read("mastery.predicted.csv"), strict=True))
`, s.directory)
}
