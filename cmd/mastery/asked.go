package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"mastery/data"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/guard"
	"mastery/internal/training/logflags"
)

// askedFlags name the rows that a model is asked about.
type askedFlags struct {
	data, history logFiles
	guards        guardFlags
	// scoredRun is set where the command scores the rows, to the run that must not have learned from them.
	scoredRun string
	live      bool
	// comeLast is set where the rows are questions without times, and so follow all of the history.
	comeLast bool

	// guarded is what the guards did in the last read. isUntold is set if the run has no record of what it learned from.
	guarded  *guard.Guarded
	isUntold bool
}

// registerScored adds the flags of a command that scores the rows.
func (a *askedFlags) registerScored(command *cobra.Command) { a.guards.registerTwins(command) }

func (a *askedFlags) register(command *cobra.Command) {
	a.data.register(command.Flags(), "data", "`file` of answers, in which a blank outcome is a question")
	a.history.register(command.Flags(), "history", "`file` of the students' earlier answers")
	a.guards.registerTrust(command)
	logflags.Register(command.Flags(), &data.Options{})
	_ = command.MarkFlagRequired("data")
}

// read returns the view that asks each row of --data, and prints what the model does not know of them.
func (a *askedFlags) read(cmd *cobra.Command, m *model.Model) (*timeline.View, error) {
	asked, err := readFor(cmd, m, a.data, true)
	if err != nil {
		return nil, err
	}
	log, err := a.afterHistory(cmd, m, asked)
	if err != nil {
		return nil, err
	}
	askedRows := asked.Len()
	if log, err = a.guards.withoutTwins(cmd, log, &askedRows); err != nil {
		return nil, err
	}
	if askedRows < asked.Len() {
		asked = nil
	}
	if err := a.guard(m, log, asked, askedRows); err != nil {
		return nil, err
	}
	a.guards.say(cmd, a.guarded)
	log = a.guarded.Log
	view := timeline.Whole(log, log.Len()-askedRows)
	view.BurnIn = m.BurnIn
	warnings := m.Encoder.Bind(log).Warnings(view)
	if a.scoredRun == "" {
		warnings = append(warnings, guard.DateWarnings(log)...)
	}
	for _, warning := range warnings {
		warn(cmd, "%s", warning)
	}
	return view, nil
}

// afterHistory puts the answers of --history, if there are any, before the rows that are asked.
func (a *askedFlags) afterHistory(cmd *cobra.Command, m *model.Model, asked *data.Log) (*data.Log, error) {
	if a.history == nil {
		return asked, nil
	}
	history, err := readFor(cmd, m, a.history, false)
	if err != nil {
		return nil, err
	}
	if history.Anonymous || asked.Anonymous {
		return nil, errors.New("a file names no students, so --history would be that of none of the students asked; " +
			"give them ids, or put all their answers in one file")
	}
	isAnswer := func(o data.Outcome) bool { return o != data.Unanswered }
	a.comeLast = asked.Time == nil && !slices.ContainsFunc(asked.Outcome, isAnswer)
	if a.comeLast && history.Time != nil {
		cmd.PrintErrf("%s has no times, so its questions are asked at the last time of the history\n", asked.Source)
		last, _ := timeline.LastTime(history)
		asked.Time = slices.Repeat([]float64{last}, asked.Len())
	}
	return data.Concat(history, asked)
}

// guard has the guards act on a log whose last rows are asked. file has those rows as they were read, or is nil.
func (a *askedFlags) guard(m *model.Model, log, file *data.Log, askedRows int) (err error) {
	options := guard.Options{TestRows: askedRows, AfterHistory: true, Features: m.Settings.Features, KnownCopies: m.Copies}
	switch {
	case a.guards.trust:
		a.guarded = guard.Trusted(log)
		return nil
	case a.scoredRun == "":
		options.OnlyCopies = true
	}
	options.ReadColumns = m.Encoder.SideColumns()
	if a.guarded, err = guard.Apply(log, options); err != nil || a.scoredRun == "" {
		return err
	}
	learned, err := training.Learned(a.scoredRun, m, log, file)
	a.isUntold = learned == nil
	if learned != nil {
		a.guarded.Discount(guard.Learned, "the model has learned from %s, so those are no test of it, and are not scored",
			func(row int) bool { return row >= log.Len()-askedRows && learned[row] })
	}
	return err
}
