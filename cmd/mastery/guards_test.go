package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/internal/base/near"
	"mastery/internal/base/peertest"
	"mastery/internal/inspect/breakdown"
	"mastery/internal/training"
	"mastery/internal/training/guard"
)

func rowsOf(log, student string) (rows []string) {
	for line := range strings.Lines(log) {
		if rest, found := strings.CutPrefix(line, student+","); found {
			rows = append(rows, rest)
		}
	}
	return rows
}

func TestDropTwinsGivesTheResultOfTheLogWithoutThem(t *testing.T) {
	s := newTimedSchool(t)
	log := s.output("sample --rows 3000")
	var longest []string
	for student := range 20 {
		if rows := rowsOf(log, fmt.Sprint(student)); len(rows) > len(longest) {
			longest = rows
		}
	}
	header, _, _ := strings.Cut(log, "\n")
	// The twin comes after the last of its original's rows, and before that of some other student.
	last := strings.LastIndex(log[:len(log)-1], "\n") + 1
	s.file("twins.csv", log[:last]+"twin,"+strings.Join(longest, "twin,")+log[last:])
	for _, line := range []string{"summary", "eval @run --data", "report @run --out @r.html --data", "encode --features is --out @ --data"} {
		s.warns(line+" @twins.csv", "guard twins")
		s.warns(line+" @twins.csv --drop-twins", fmt.Sprintf(" %d ", len(longest)))
	}
	if got, want := s.output("eval @run --data @twins.csv --drop-twins"), s.output("eval @run --data @log.csv"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s.file("twin.csv", header+"\ntwin,"+strings.Join(longest, "twin,"))
	s.fails("eval @run --history @log.csv --data @twin.csv --drop-twins", 1, "leaves no row")
	peertest.Python(t, `
import os, sys, numpy, pandas
os.chdir(sys.argv[1])
kept = pandas.read_csv("twins.csv", dtype={"user": str}).iloc[numpy.load("rows-is.npy")]
assert len(kept) == 3000 and "twin" not in set(kept.user) and (kept.correct == numpy.load("y-is.npy")).all()
`, s.directory)
}

// surpriseRows returns each row of the matrix without its outcome.
func (s school) surpriseRows(flags, note string) (rows []string) {
	s.Helper()
	s.warns("encode --features surprise --libfm --out @ "+flags, note)
	text, _ := os.ReadFile(filepath.Join(s.directory, "X-surprise.libfm"))
	for line := range strings.Lines(string(text)) {
		rows = append(rows, line[1:])
	}
	return rows
}

func TestNoEncodedRowKnowsItsOwnOutcomeOrOneOfTheTest(t *testing.T) {
	s := school{t, t.TempDir()}
	log := s.output("sample --rows 2000")
	header, _, _ := strings.Cut(log, "\n")
	const lastAnswer = "0,5,1,%s,1760000000,phone,quiz,3\n"
	var outOfFold, held [2][]string
	s.file("train.csv", log)
	for i, outcome := range []string{"0", "1"} {
		s.file("test.csv", header+"\n"+fmt.Sprintf(lastAnswer, outcome))
		outOfFold[i] = s.surpriseRows("--data @train.csv --data @test.csv", "out of fold")
		held[i] = s.surpriseRows("--data @train.csv --test @test.csv", "training part, the first 2000 rows")
	}
	own := len(rowsOf(log, "0"))
	if a, b := outOfFold[0], outOfFold[1]; !slices.Equal(a[:own], b[:own]) || a[2000] != b[2000] {
		t.Error("a student's rows depend on their last outcome")
	} else if slices.Equal(a, b) {
		t.Error("no other student's rows depend on it, so nothing was fitted")
	}
	if len(held[0]) != 2001 || !slices.Equal(held[0], held[1]) {
		t.Error("some row depends on an outcome of --test")
	}
}

func TestAnswersThatAModelHasLearnedFromAreNoTest(t *testing.T) {
	s := school{t, t.TempDir()}
	log := s.output("sample --rows 4000")
	s.file("log.csv", log)
	s.file("part.csv", strings.Join(slices.Collect(strings.Lines(log))[:3000], ""))
	var trained training.Result
	for _, line := range []string{"--model bkt --seed 2 --out @other", "--model pfa --out @run"} {
		checked(0, json.Unmarshal([]byte(s.output("train --json --data @log.csv "+line)), &trained))
	}
	var scored breakdown.Result
	checked(0, json.Unmarshal([]byte(s.output("eval @run --json --data @log.csv")), &scored))
	if scored.Rows != trained.Test.Rows || !near.Equal(*scored.AUC, *trained.Test.AUC, 1e-9) || scored.Guards[0].Rows != 4000-scored.Rows {
		t.Errorf("eval scores %d rows, with the guards %v, and the run's test has %d", scored.Rows, scored.Guards, trained.Test.Rows)
	}
	s.output("split --data @log.csv --out @parts")
	s.fails("eval @run --data @parts/train.csv", 1, "--trust-log")
	if got := s.output("eval @run --data @parts/train.csv --trust-log"); !strings.Contains(got, guard.TrustedLine) {
		t.Errorf("the scores are not marked: %s", got)
	}
	page := func(line string) string {
		s.output("report --out @page.html " + line)
		return string(checked(os.ReadFile(filepath.Join(s.directory, "page.html"))))
	}
	for line, want := range map[string]string{
		"@run @other --data @part.csv": "not scored on the answers that it was trained on", "@run --data @parts/train.csv": "they are no test of it",
	} {
		if !strings.Contains(page(line), want) {
			t.Errorf("the report of %s lacks %q", line, want)
		}
	}
	checked(0, os.Remove(filepath.Join(s.directory, "run", training.LedgerFile)))
	s.warns("eval @run --data @log.csv", "guard learned")
	s.warns("eval @run --data @part.csv", "has no record")
}

func TestGuardsGiveTheScoreOfTheCleanLog(t *testing.T) {
	s := school{t, t.TempDir()}
	log := s.output("sample --rows 4000")
	_, rows, _ := strings.Cut(log, "\n")
	s.file("log.csv", log)
	s.file("twice.csv", log+rows)
	results := map[string]training.Result{}
	for name, flags := range map[string]string{"clean": "@log.csv", "guarded": "@twice.csv", "trusted": "@twice.csv --trust-log"} {
		var result training.Result
		checked(0, json.Unmarshal([]byte(s.output("train --json --model best-lr --out @"+name+" --data "+flags)), &result))
		results[name] = result
	}
	clean, guarded, trusted := results["clean"], results["guarded"], results["trusted"]
	if guarded.Test.Rows != clean.Test.Rows || !near.Equal(*guarded.Test.AUC, *clean.Test.AUC, 1e-4) || *trusted.Test.AUC < *clean.Test.AUC+0.05 {
		t.Errorf("the clean log, the guarded and the trusted give\n%s%s%s", &clean, &guarded, &trusted)
	}
	if len(clean.Guards)+len(trusted.Guards) > 0 || len(guarded.Guards) != 1 || guarded.Guards[0].Rows != 4000 {
		t.Errorf("the guards are %v, %v and %v", clean.Guards, guarded.Guards, trusted.Guards)
	}
	compared := s.output("compare @guarded @trusted")
	if !strings.Contains(compared, "guard duplicate-rows") || !strings.Contains(compared, guard.TrustedLine) {
		t.Errorf("compare prints %s", compared)
	}
	predicted := s.output("predict @guarded --data @twice.csv")
	for line := range strings.Lines(string(checked(os.ReadFile(filepath.Join(s.directory, "guarded", training.PredictionsFile))))) {
		if !strings.Contains(predicted, line) {
			t.Fatalf("predict does not give the run's row %s", line)
		}
	}
	// A history that holds the very answers asked tells nothing of them.
	if s.output("predict @clean --history @log.csv --data @log.csv") != s.output("predict @clean --data @log.csv") {
		t.Error("the history's copy of an answer changes its prediction")
	}
}

func TestAModelRemembersThatTimeIsADuration(t *testing.T) {
	s := school{t, t.TempDir()}
	const header = "user,item,correct,time\n"
	random := rand.New(rand.NewPCG(1, 2))
	log := header
	for row := range 600 {
		log += fmt.Sprintf("s%d,q%d,%d,%.1f\n", row/20, row%20, random.IntN(2), 20*random.ExpFloat64())
	}
	s.file("log.csv", log)
	s.file("few.csv", header+"new,q1,1,30\nnew,q1,0,5\n")
	s.file("untimed.csv", "user,item,correct\nnew,q1,1\nnew,q1,0\n")
	s.output("train --model best-lr --data @log.csv --test @few.csv --out @run")
	if got, want := s.output("predict @run --data @few.csv"), s.output("predict @run --data @untimed.csv"); got != want {
		t.Errorf("the durations change the predictions from\n%sto\n%s", want, got)
	}
}
