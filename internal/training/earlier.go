package training

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/learn"
	"mastery/internal/training/ledger"
	"mastery/internal/training/split"
)

// Earlier is the model of --init, which a run continues.
type Earlier struct {
	*model.Model
	path, directory, fingerprint string
	// ledger is nil where it is not known what the model has learned from.
	ledger *ledger.Ledger
}

// OpenEarlier reads a run's directory or its model file, and refuses a model that cannot be continued.
// It returns nil for one that has learned from no answers, and so has nothing to hand on.
func OpenEarlier(path string) (e *Earlier, err error) {
	e = &Earlier{path: path, directory: directoryOf(path)}
	if e.Model, err = model.Load(path); err != nil {
		return nil, fmt.Errorf("--init: %w", err)
	}
	switch {
	case e.Untrained:
		return nil, nil
	case !e.Kind.Continues():
		return nil, e.refusal("%s is not fitted by steps from given weights, as the networks and regressions are; train it without --init", e.Kind.Name)
	case e.isOfItsRun() && IsUnfinished(e.directory):
		return nil, e.refusal("it has not finished; finish it with --resume first")
	}
	if e.fingerprint, err = e.Fingerprint(); err != nil {
		return nil, err
	}
	if e.ledger, err = LoadLedger(e.directory, e.Model); err != nil {
		return nil, fmt.Errorf("--init: %w", err)
	}
	return e, nil
}

// outgrown says why the model's number of epochs is no guide to a run on that many rows, with that limit on epochs.
// It returns "" if it is one.
func (e *Earlier) outgrown(rows, limit int) string {
	earlierLimit := e.Settings.Epochs
	switch {
	case !e.Kind.Selects:
	case e.ChosenOn == 0:
		return "no validation rows are known to have chosen its epochs"
	case e.Epochs+max(e.Settings.Patience, 1) > earlierLimit && limit > earlierLimit:
		return fmt.Sprintf("--epochs %d cut its training short", earlierLimit)
	case rows >= 2*e.ChosenOn && limit >= e.Epochs:
		return fmt.Sprintf("its epochs were chosen on %d rows, and there are now %d", e.ChosenOn, rows)
	}
	return ""
}

func (e *Earlier) isOfItsRun() bool {
	return e.path == e.directory || filepath.Base(e.path) == model.FileName
}

func (e *Earlier) refusal(format string, args ...any) error {
	return fmt.Errorf("cannot continue %s: %w", e.path, fmt.Errorf(format, args...))
}

// Admit refuses a run that would give the weights another shape or meaning, or would write over them.
func (e *Earlier) Admit(settings learn.Settings, directory string) error {
	for _, setting := range learn.Declared() {
		was, is := fmt.Sprint(setting.Value(e.Settings)), fmt.Sprint(setting.Value(settings))
		if setting.IsFixed() && was != is && is != learn.StaleAuto {
			return e.refusal("--%s was %s, and is now %s, which its weights do not fit; leave that flag out, or train without --init", setting.Flag, was, is)
		}
	}
	own, _ := os.Stat(e.directory)
	if out, _ := os.Stat(directory); e.isOfItsRun() && os.SameFile(own, out) {
		return e.refusal("--out is the same directory, and a failure would lose both models; choose another")
	}
	return nil
}

// past returns the part that each row of a log played for the model.
func (e *Earlier) past(log *schema.Log, holdout split.Options) ([]timeline.Part, error) {
	switch {
	case e.ledger != nil && !log.Anonymous:
		return e.ledger.Parts(log), nil
	case holdout.Kind == split.None:
		return slices.Repeat([]timeline.Part{timeline.Training}, log.Len()), nil
	case log.Anonymous:
		return nil, e.refusal("the students of %s have no ids, so the answers that it has learned cannot be kept out of the test; "+
			"use --split none, or train without --init", log.Source)
	}
	return nil, e.refusal("it has no %s of its own beside it, so the answers that it has learned cannot be kept out of the test; "+
		"give the directory of its run, use --split none, or train without --init", LedgerFile)
}
