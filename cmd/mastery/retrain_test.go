package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"mastery/internal/model"
	"mastery/internal/store"
	"mastery/internal/training"
)

// linkedSchool has the link runs/live to a run that some flags train.
func linkedSchool(t *testing.T, prepare func(school) (flags string)) school {
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege there")
	}
	s := school{t, t.TempDir()}
	s.output("train --out @runs/first " + prepare(s))
	checked(0, os.Symlink("first", filepath.Join(s.directory, "runs", "live")))
	return s
}

func (s school) retrains(flags string, wantSwap bool, wantReason string) {
	s.Helper()
	var outcome map[string]any
	checked(0, json.Unmarshal([]byte(s.output("retrain @runs/live --db @school.db --json "+flags)), &outcome))
	if outcome["swapped"] != wantSwap || !strings.Contains(fmt.Sprint(outcome["reason"]), wantReason) {
		s.Fatalf("got %v, want swapped: %t, and %q", outcome, wantSwap, wantReason)
	}
}

func TestRetrainTakesACourseFromItsTableThroughAnErasure(t *testing.T) {
	s := linkedSchool(t, func(s school) string {
		s.file("items.csv", "item,skills\n7,1\nunanswered,2\n")
		return "--item-table @items.csv"
	})
	s.fails("retrain @runs/live --db @school.db", 1, "no database")
	s.fails("retrain @runs/first", 1, "no symbolic link")
	s.fails("retrain @runs/live --keep 0", 2, "--keep")
	s.file("log.csv", s.output("sample --rows 600"))
	s.output("serve @runs/live --db @school.db --course algebra --import @log.csv")
	s.retrains("--course french", false, "nothing new")
	s.retrains("--course algebra", true, "600 new answers")
	s.retrains("--course algebra", false, "nothing new")
	m := checked(model.Load(filepath.Join(s.directory, "runs", "live")))
	if m.Settings.Model != model.Default || !m.Encoder.KnowsItem("unanswered") {
		t.Errorf("the model is %s, and may have lost the item with no answers", m.Settings.Model)
	}

	course := checked(store.Open(t.Context(), filepath.Join(s.directory, "school.db"), "algebra"))
	_, _, err := course.Erase(t.Context(), "1", false)
	checked(0, err)
	checked(0, course.Close())
	s.retrains("--course algebra", true, "erased")
	s.retrains("--course algebra", false, "nothing new")
	if _, err := os.Stat(filepath.Join(s.directory, "runs", "live-1")); err == nil {
		t.Error("the run that learned from the erased student is kept")
	}
}

func TestRetrainSurvivesKills(t *testing.T) {
	s := linkedSchool(t, func(s school) string {
		s.file("log.csv", s.output("sample --rows 1000"))
		return "--data @log.csv --model pfa --split none"
	})
	s.file("log.csv", s.output("sample --rows 3000"))
	s.output("serve @runs/live --db @school.db --import @log.csv")
	program, link := filepath.Join(t.TempDir(), "mastery"), filepath.Join(s.directory, "runs", "live")
	checked(0, os.Symlink(checked(os.Executable()), program))
	// Each try lives a little longer, until one gets to the swap.
	for wait := time.Millisecond; checked(os.Readlink(link)) == "first"; wait += wait/8 + time.Millisecond {
		if wait > 10*time.Second {
			t.Fatal("no retraining deploys a model")
		}
		command := exec.CommandContext(t.Context(), program, "retrain", link, "--db", "school.db")
		command.Dir = s.directory
		checked(0, command.Start())
		timer := time.AfterFunc(wait, func() { _ = command.Process.Kill() })
		_ = command.Wait()
		timer.Stop()
		checked(model.Load(link))
		checked(training.ReadResult(link))
	}
	s.retrains("", false, "nothing new")
}
