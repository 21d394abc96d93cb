package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/internal/training"
	"mastery/internal/training/trainingtest"
)

func TestComparisonNamesTheBestOfTheSameAnswers(t *testing.T) {
	log := cohort{students: 150, items: 9, answers: 18}.write(t)
	blind, informed := train(t, "afm", log, converged), train(t, "best-lr", log, converged)
	otherSplit := train(t, "irt", log, func(job *trainingtest.Job) { job.Settings.Seed = 2 })
	contains(t, render(t, blind, train(t, "pfa", log, converged), informed, otherSplit), "The best is best-lr, and its lead is beyond noise.",
		"the same 540 answers by 30 students", "afm: worse", "<td>pfa</td><td>afm</td>", "same answers as <bdi>irt</bdi>")
	contains(t, render(t, blind, informed, informed), "but its lead over best-lr is within noise")
}

func TestRunsKnowTheirTrainingLog(t *testing.T) {
	log := cohort{students: 80, items: 30, answers: 60}.write(t)
	directories := []string{train(t, "pfa", log), train(t, "irt", log)}
	lines := slices.Collect(strings.Lines(string(must(os.ReadFile(log)))))
	compareOn := func(text string) string {
		var runs []*Run
		for _, directory := range directories {
			runs = append(runs, ask(t, directory, lines[0]+text))
		}
		return renderRuns(t, runs...)
	}
	whole, part := strings.Join(lines[1:], ""), strings.Join(lines[1:1200], "")
	for _, page := range []string{compareOn(whole), compareOn(part)} {
		if contains(t, page, "There is no winner.", "were used to train pfa and irt"); strings.Contains(page, "The best is") {
			t.Error("the page names a best run")
		}
	}
	_, others, _ := strings.Cut(string(must(os.ReadFile(cohort{students: 40, items: 30, answers: 45, prefix: "other "}.write(t)))), "\n")
	contains(t, compareOn(strings.NewReplacer("other q", "q", "other k", "k").Replace(others)), "The best is")

	for _, directory := range directories {
		check(t, os.Remove(filepath.Join(directory, training.SourcesFile)))
	}
	contains(t, compareOn(whole), "There is no winner.")
	contains(t, compareOn(part), "If they were, this comparison is void.")
}
