package training

import (
	"math"
	"path/filepath"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/testcontext"
)

// Learned marks the rows of a log that have shaped the model of a run: those that it was trained on, or that chose
// its epoch. The log ends with the rows of the file asked, unless that is nil. It returns nil if the run cannot tell.
func Learned(run string, m *model.Model, log, asked *schema.Log) ([]bool, error) {
	if m.Untrained {
		return make([]bool, log.Len()), nil
	}
	directory := directoryOf(run)
	recorded, err := LoadLedger(directory, m)
	switch {
	case err != nil:
		return nil, err
	case recorded != nil && !log.Anonymous:
		return recorded.Known(log), nil
	}
	result, err := ReadResult(directory)
	if err != nil || asked == nil || directory != run && filepath.Base(run) != model.FileName {
		return nil, nil //nolint:nilerr // the model has no finished run of its own to ask
	}
	learned, err := result.learnedOf(directory, asked)
	if learned == nil {
		return nil, err
	}
	return append(make([]bool, log.Len()-asked.Len()), learned...), nil
}

// trainedUntil returns the time of the last answer that shapes the run's model, or nil if the log has no times.
func (r *run) trainedUntil() *float64 {
	if r.Log.Time == nil {
		return nil
	}
	const parts = timeline.Training | timeline.Validation
	end := -math.MaxFloat64
	if r.carriesOn && r.Init.TrainedUntil != nil {
		end = *r.Init.TrainedUntil
	}
	view := r.Parts.View(parts, parts)
	for row, time := range r.Log.Time {
		if time > end && view.Asks(int32(row)) {
			end = time
		}
	}
	return &end
}

// learnedOf does without a ledger, and so knows only the very files of the run.
func (r *Result) learnedOf(directory string, log *schema.Log) ([]bool, error) {
	id := r.Identity
	switch given := fingerprint(log); {
	case given == id.Fingerprints["test"]:
		// What the guards left unscored there, such as the twins of training students, is no test here either.
		unfit := make([]bool, log.Len())
		places, _ := testcontext.LoadPlaces(filepath.Join(directory, ContextFile), log.Len())
		for row, place := range places {
			unfit[row] = place < 0 && len(r.Guards) > 0
		}
		return unfit, nil
	case given != id.Fingerprints["data"] && given != id.Fingerprints["valid"]:
		return nil, nil
	}
	learned := slices.Repeat([]bool{true}, log.Len())
	if id.Fingerprints["test"]+id.Fingerprints["valid"]+id.Fingerprints["init"] != "" || id.Holdout.DropTwins {
		return learned, nil
	}
	in, err := Cut(Logs{Data: log}, id.Holdout, id.Settings)
	if err != nil {
		return nil, err
	}
	for row := range learned {
		learned[row] = in.Parts.PartOf(int32(row)) != timeline.Test
	}
	return learned, nil
}
