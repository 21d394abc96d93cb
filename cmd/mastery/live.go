package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"mastery/data"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/guard"
	"mastery/internal/tutor"
)

func (a *askedFlags) registerLive(command *cobra.Command) {
	command.Flags().BoolVar(&a.live, "live", false, "let items also learn from the log's earlier answers since training")
}

// enliven moves columns of frozen probabilities, of which p is the first, if --live was given. It says what it did.
func (a *askedFlags) enliven(cmd *cobra.Command, m *model.Model, view *timeline.View, columns ...model.Column) {
	if !a.live {
		return
	}
	var shifts []float64
	var answers int
	if a.comeLast {
		shifts, answers = tutor.New(m).ShiftsAfter(view, runtime.GOMAXPROCS(0))
	} else {
		shifts, answers = tutor.New(m).Shifts(view, columns[0].Values, runtime.GOMAXPROCS(0))
	}
	for _, column := range columns {
		for row := range view.Asked() {
			column.Values[row] = tutor.Shifted(column.Values[row], shifts[row])
		}
	}
	const frozen = "--live: the items stay frozen, since"
	switch {
	case answers > 0:
		cmd.PrintErrln("--live: the items learn from", usertext.Count(answers, "answer"), "since training")
	case m.TrainedUntil == nil && !m.Untrained:
		cmd.PrintErrln(frozen, "the model does not say when its training ended; train it again, on a log with times")
	case view.Log().Time == nil:
		cmd.PrintErrln(frozen, "the log has no times to tell which answers came first")
	default:
		cmd.PrintErrln(frozen, "no answer is known to come after the model's training")
	}
}

// liveTutor returns the tutor whose items have learned from a history, which may be nil, before a time or NaN.
func liveTutor(m *model.Model, history *data.Log, before float64) (*tutor.Tutor, error) {
	if history != nil && m.Copies != nil {
		guarded, err := guard.Apply(history, guard.Options{OnlyCopies: true, KnownCopies: m.Copies})
		if err != nil {
			return nil, err
		}
		history = guarded.Log
	}
	return tutor.New(m).WithAnswers(history, before, runtime.GOMAXPROCS(0)), nil
}
