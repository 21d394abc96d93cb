package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"mastery/data"
	"mastery/internal/training/guard"
)

// twinsFlag is --drop-twins.
type twinsFlag bool

func (f *twinsFlag) register(command *cobra.Command) {
	command.Flags().BoolVar((*bool)(f), "drop-twins", false, "keep one of each pair of students who have the same answers")
}

// apply is guard.DropTwins if the flag is set. lastRows counts the log's last rows, of which some must remain.
func (f twinsFlag) apply(cmd *cobra.Command, log *data.Log, lastRows *int) (*data.Log, error) {
	if !f {
		return log, nil
	}
	firstRows, hadLast := log.Len()-*lastRows, *lastRows > 0
	without, students := guard.DropTwins(log, &firstRows, lastRows)
	if hadLast && *lastRows == 0 {
		return nil, errors.New("--drop-twins leaves no row to score, since all their students have twins in another file; " +
			"give a file of other students, or leave it out")
	}
	cmd.PrintErrf("--drop-twins leaves out students with a twin: %d, who have %d rows\n", students, log.Len()-without.Len())
	return without, nil
}

// keptRows returns the rows of a log that remain in the one without twins.
func keptRows(log, without *data.Log) (rows []int32) {
	isKept := make([]bool, log.User.IDs.Len())
	for _, student := range without.User.Codes {
		isKept[student] = true
	}
	rows = slices.Grow(rows, without.Len())
	for row, student := range log.User.Codes {
		if isKept[student] {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
