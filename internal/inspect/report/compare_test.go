package report

import (
	"testing"

	"mastery/internal/training/trainingtest"
)

func TestComparisonNamesTheBestOfTheSameAnswers(t *testing.T) {
	log := cohort{students: 150, items: 9, answers: 18}.write(t)
	blind, informed := train(t, "afm", log, converged), train(t, "best-lr", log, converged)
	otherSplit := train(t, "irt", log, func(job *trainingtest.Job) { job.Settings.Seed = 2 })
	contains(t, render(t, blind, train(t, "pfa", log, converged), informed, otherSplit), "The best is best-lr, and its lead is beyond noise.",
		"the same 540 answers by 30 students", "afm: worse", `>pfa</td><td data-label="Against">afm</td>`, "same answers as <bdi>irt</bdi>")
	contains(t, render(t, blind, informed, informed), "but its lead over best-lr is within noise")
}
