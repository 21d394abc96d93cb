// Package guard finds what would make a score false.
package guard

import (
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Warnings returns reasons to distrust a score on the log, each with its remedy. training and test
// list rows of the log. A nil training stands for all rows; test is nil if it was cut from the
// training file. The search for twins holds 4 bytes a row and about 100 a student. The other checks
// work on samples of bounded size, and a few passes over the columns.
func Warnings(log *schema.Log, training, test []int32) []string {
	twins := make(chan []string, 1)
	go func() { twins <- twinWarnings(log) }()
	// Test rows are left out of the histories, since those that repeat training rows have a warning of their own.
	h := someHistories(log, rowSet(log, test))
	warnings := slices.Concat(sideWarnings(h, spread(training, log.Len(), sideSample)), h.orderWarnings(), DateWarnings(log), <-twins)
	if share := overlapShare(log, test); share > 0 {
		warnings = append(warnings, usertext.Sprintf("about %.3g%% of the test rows also occur in training, so the test score "+
			"is inflated; remove them from one file, or leave out --test to have the log split", 100*share))
	}
	return warnings
}

// WarningsOfLast is Warnings for a log whose last testRows rows, if any, are the test.
func WarningsOfLast(log *schema.Log, testRows int) []string {
	if testRows == 0 {
		return Warnings(log, nil, nil)
	}
	rows := spread(nil, log.Len(), log.Len())
	return Warnings(log, rows[:len(rows)-testRows], rows[len(rows)-testRows:])
}

// HistoryWarnings returns reasons to distrust predictions for the rows asked, where the log's other rows are their history.
func HistoryWarnings(log *schema.Log, asked []int32) (warnings []string) {
	if log.Anonymous {
		warnings = append(warnings, "a file names no students, so --history is that of none of the students asked; "+
			"give them ids, or put all their answers in one file")
	} else if share := overlapShare(log, asked); share > 0 {
		warnings = append(warnings, usertext.Sprintf("about %.3g%% of the answers in --data also occur in --history, so their "+
			"outcomes leak into their predictions; give only earlier answers as the history", 100*share))
	}
	return warnings
}

// spread returns at most limit rows, evenly spaced. If rows is nil they are taken from 0 to total.
func spread(rows []int32, total, limit int) []int32 {
	if rows != nil {
		total = len(rows)
	}
	sample := make([]int32, min(total, limit))
	for i := range sample {
		sample[i] = int32(int64(i) * int64(total) / int64(len(sample)))
		if rows != nil {
			sample[i] = rows[sample[i]]
		}
	}
	return sample
}
