package main

import (
	"slices"

	"github.com/spf13/cobra"

	"mastery/data"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/guard"
	"mastery/internal/training/logflags"
)

// askedFlags name the rows that a model is asked about.
type askedFlags struct {
	data, history logFiles
	// isScored is set where the command scores the rows, and so warns of what would make a score false.
	isScored bool
	twins    twinsFlag
}

// registerScored adds the flags of a command that scores the rows.
func (a *askedFlags) registerScored(command *cobra.Command) {
	a.isScored = true
	a.twins.register(command)
}

func (a *askedFlags) register(command *cobra.Command) {
	a.data.register(command.Flags(), "data", "`file` of answers, in which a blank outcome is a question")
	a.history.register(command.Flags(), "history", "`file` of the students' earlier answers")
	logflags.Register(command.Flags(), &data.Options{})
	_ = command.MarkFlagRequired("data")
}

// read returns the view that asks each row of --data, and prints what the model does not know of them.
func (a *askedFlags) read(cmd *cobra.Command, m *model.Model) (*timeline.View, error) {
	asked, err := readFor(cmd, m, a.data, true)
	if err != nil {
		return nil, err
	}
	log := asked
	if a.history != nil {
		history, err := readFor(cmd, m, a.history, false)
		if err != nil {
			return nil, err
		}
		isAnswer := func(o data.Outcome) bool { return o != data.Unanswered }
		if history.Time != nil && asked.Time == nil && !slices.ContainsFunc(asked.Outcome, isAnswer) {
			warn(cmd, "%s has no times, so its questions are asked at the last time of the history", asked.Source)
			last, _ := timeline.LastTime(history)
			asked.Time = slices.Repeat([]float64{last}, asked.Len())
		}
		if log, err = data.Concat(history, asked); err != nil {
			return nil, err
		}
	}
	askedRows := asked.Len()
	if log, err = a.twins.apply(cmd, log, &askedRows); err != nil {
		return nil, err
	}
	view := timeline.Whole(log, log.Len()-askedRows)
	view.BurnIn = m.BurnIn
	warnings := m.Encoder.Bind(log).Warnings(view)
	if a.history != nil {
		warnings = append(warnings, guard.HistoryWarnings(log, slices.Collect(view.Asked()))...)
	}
	if a.isScored {
		warnings = append(warnings, guard.Warnings(log, nil, nil)...)
	} else {
		warnings = append(warnings, guard.DateWarnings(log)...)
	}
	for _, warning := range warnings {
		warn(cmd, "%s", warning)
	}
	return view, nil
}
