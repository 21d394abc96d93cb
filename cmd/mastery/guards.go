package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/training/guard"
)

// guardFlags say how far the guards act on a log.
type guardFlags struct{ dropTwins, trust bool }

func (f *guardFlags) registerTwins(command *cobra.Command) {
	command.Flags().BoolVar(&f.dropTwins, "drop-twins", false, "keep one of each pair of students who have the same answers")
}

func (f *guardFlags) registerTrust(command *cobra.Command) {
	command.Flags().BoolVar(&f.trust, "trust-log", false, cli.TrustLogUsage)
}

// withoutTwins is guard.DropTwins if that was asked for. lastRows counts the log's last rows, of which some must remain.
func (f guardFlags) withoutTwins(cmd *cobra.Command, log *data.Log, lastRows *int) (*data.Log, error) {
	if !f.dropTwins {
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

// counted returns the rows of a log that count in a fit, with their places in it, and says what the guards did.
// The guards leave out twins themselves, so --drop-twins matters only beside --trust-log.
func (f guardFlags) counted(cmd *cobra.Command, log *data.Log, options guard.Options) (*data.Log, []int32, error) {
	guarded := guard.Trusted(log)
	var err error
	if !f.trust {
		if guarded, err = guard.Apply(log, options); err != nil {
			return nil, nil, err
		}
	} else if f.dropTwins {
		guarded.DiscountTwins()
	}
	f.say(cmd, guarded)
	rows := guarded.Counted()
	if len(rows) == log.Len() {
		return guarded.Log, rows, nil
	}
	counted := guarded.Log.Select(rows)
	counted.Discounted, counted.Copy = nil, nil
	return counted, rows, nil
}

func (f guardFlags) say(cmd *cobra.Command, guarded *guard.Guarded) {
	for _, line := range slices.Concat(guard.Lines(guarded.Findings, f.trust), guarded.Doubts) {
		cmd.PrintErrln(line)
	}
}
