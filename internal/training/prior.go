package training

import (
	"errors"
	"fmt"
	"time"

	"mastery/data/schema"
	"mastery/internal/base/checkpoint"
	"mastery/internal/base/version"
	"mastery/internal/features/fitting"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/training/guard"
)

// fitPrior is Fit for a course that has an item table and no answers.
func fitPrior(logs Logs, options Options) (*Trained, error) {
	switch {
	case logs.Valid != nil || logs.Test != nil || logs.QMatrix != nil || options.Init != "" || options.Resume:
		return nil, errors.New("with no answers to train on, --valid, --test, --qmatrix, --init and --resume do not apply; " +
			"leave them out, or give a log as --data FILE")
	case len(logs.ItemTable.Items) == 0:
		return nil, errors.New("there is no log to train on, and the item table is empty")
	}
	job, err := options.job(nil)
	if err != nil {
		return nil, err
	}
	encoder, notes, err := fitting.Prior(logs.ItemTable)
	if err != nil {
		return nil, err
	}
	m, err := model.Prior(encoder, schema.Options(options.Reading))
	if err != nil {
		return nil, err
	}
	job.say("with no answers, the model is %s, whatever the settings; it reads only ids, skills, difficulty, position and active",
		model.PriorName)
	for _, note := range notes {
		job.say("%s", note)
	}
	unscored := metrics.Scores{Undefined: "there are no answers"}
	result := &Result{
		FormatVersion: checkpoint.Version, Model: model.PriorName, Device: "cpu", Threads: job.Threads,
		Train: unscored, Valid: unscored, Test: unscored, Guards: []guard.Finding{},
		Seconds: time.Since(job.Started).Seconds(), Version: version.Version,
	}
	result.Settings, result.Reading = m.Settings, options.Reading
	result.Fingerprints = map[string]string{"item-table": fingerprintItems(logs.ItemTable.Items)}
	if options.Directory != "" {
		err = savePrior(m, result, logs.ItemTable.Items, options)
	}
	return &Trained{Model: m, Result: result}, err
}

func savePrior(m *model.Model, result *Result, items []schema.Item, options Options) error {
	directory, err := Claim(options.Directory, false, options.Overwrite)
	if err != nil {
		return err
	}
	defer directory.Release()
	text, err := result.JSON()
	if err != nil {
		return err
	}
	if err := directory.clearOutdated(); err != nil {
		return err
	}
	if err := checkpoint.ReplaceWith(directory.file(model.FileName), m.Write); err != nil {
		return err
	}
	if err := directory.saveItems(items); err != nil {
		return err
	}
	return checkpoint.Replace(directory.file(MetricsFile), text)
}

// afreshAfterPrior is what a run says whose --init has learned nothing.
func afreshAfterPrior(init string, logs Logs) string {
	message := fmt.Sprintf("training starts afresh, since %s has learned from no answers", init)
	if logs.ItemTable == nil {
		message += "; give its --item-table again to keep the items' skills, order and retirement"
	}
	return message
}
