package training

import (
	"context"
	"fmt"
	"math"

	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/learn"
	"mastery/internal/model/metrics"
	"mastery/internal/training/ledger"
	"mastery/internal/training/split"
)

const (
	// A continued network trains for this share of the epochs that its first run chose, or for twice the share of the
	// rows that are new if that is more.
	leastEffort, leastEpochs = 0.2, 3
	// It first goes back toward its starting values, and keeps this share of the way to its weights. With much more, the
	// nights add up to overfit the old rows; with much less, it never catches up.
	usualKept = 0.625
)

// effort returns how long a network is to be continued, and learn.Origin's Kept. Most is the user's limit on epochs.
func effort(chosen, most int, newShare float64) (epochs int, kept float32) {
	due := min(max(int(math.Ceil(max(leastEffort, 2*newShare)*float64(chosen))), leastEpochs), chosen)
	epochs = min(due, most)
	// It keeps less where it is about to train much of its length again, and more where the user cuts that short.
	spared := 1 - float64(due)/float64(chosen)
	forgotten := 1 - min(usualKept, spared*spared/usualKept)
	return epochs, float32(1 - forgotten*float64(epochs)/float64(due))
}

// Continued is what a result says of the model of --init.
type Continued struct {
	// NewRows counts the rows of the fit that it had not learned from. It is 0 if that is not known.
	NewRows int `json:"new_rows"`
	// Afresh is set where the run did not start from its weights, since its epochs were no guide.
	Afresh bool `json:"afresh,omitempty"`
	// Test scores it on this run's test rows.
	Test metrics.Scores `json:"test"`
}

// decideStart lets a run with --init carry on from that model, unless its choices are no guide. The run then trains as
// a fresh one does, and takes only the settings and the held-out rows from it.
func (r *run) decideStart() error {
	if err := r.checkEarlier(); err != nil {
		return err
	}
	rows := r.rows()
	reason := r.Init.outgrown(rows.Train+rows.Valid, r.Settings.Epochs)
	if reason == "" {
		r.carriesOn = true
		return nil
	}
	r.say("training starts afresh, with that run's settings and test rows, since %s", reason)
	if r.ValidRows > 0 || r.holdout.Fold != split.NoFold {
		return nil // the user has chosen the validation rows
	}
	if err := r.Parts.RecutValidation(); err != nil {
		return err
	}
	r.Parts.KeepTogether(r.Guarded.Twins)
	return nil
}

// carryOn is the one fit of a run with --init. It chooses nothing, since few rows are left that could judge it fairly.
func (r *run) carryOn(ctx context.Context) error {
	parts := timeline.Training
	if r.refits() {
		parts |= timeline.Validation
	}
	f := r.newFit(parts, r.Settings.Epochs)
	f.problem.Origin = &learn.Origin{Weights: r.Init.Weights, Encoder: r.Init.Encoder, Kept: 1}
	rows, fresh := f.problem.Training.Len(), r.newRows(f.problem.Training)
	if r.Kind.Selects {
		f.problem.Epochs, f.problem.Origin.Kept = effort(r.Init.Epochs, r.Settings.Epochs, float64(fresh)/float64(rows))
	}
	if err := r.keepBlend(); err != nil {
		return err
	}
	return r.train(ctx, f)
}

// checkEarlier says how many of the training and validation rows are new, and refuses a log that lacks the old ones.
func (r *run) checkEarlier() error {
	path, recorded := r.Init.path, r.Init.ledger
	if recorded == nil || r.Log.Anonymous {
		r.say("continuing %s, with no record of the answers that it has learned from", path)
		return nil
	}
	const parts = timeline.Training | timeline.Validation
	view := r.Parts.View(parts, parts)
	r.say("continuing %s, to which %d of the %d rows to learn from are new", path, r.newRows(view), view.Len())
	learned := 0
	for _, part := range r.past {
		if part == timeline.Training {
			learned++
		}
	}
	if 2*learned < recorded.Learned {
		return fmt.Errorf("the log has only %d of the %d answers that %s learned from; give the whole log, "+
			"with the same ids, or train on this one without --init", learned, recorded.Learned, path)
	}
	return nil
}

const unjudged = "a continued run chooses nothing on validation rows"

func (r *run) newRows(view *timeline.View) (count int) {
	for row := range view.Asked() {
		if r.past[row] != timeline.Training {
			count++
		}
	}
	return count
}

// scoreContinued scores the validation rows if the fit left them out, and the earlier model on the test rows.
func (r *run) scoreContinued(m *model.Model, test *timeline.View) (*Continued, error) {
	f, p := r.last, make([]float32, r.Log.Len())
	switch {
	case !r.carriesOn:
	case f.parts&timeline.Validation != 0:
		r.BestScores = metrics.Scores{Undefined: unjudged}
	default:
		validation := r.Parts.View(timeline.Validation, f.parts)
		m.PredictView(validation, f.room.threads, p)
		r.BestScores = metrics.Of(validation, p)
	}
	if r.Parts.Kind != split.None {
		earlier, _, err := r.Init.WithItems(r.Items) // as it would be given them while it serves
		if err != nil {
			return nil, r.Init.refusal("%w", err)
		}
		earlier.PredictView(test, f.room.threads, p)
	}
	continued := &Continued{r.newRows(f.problem.Training), !r.carriesOn, r.testScores(test, p)}
	if r.Directory == nil || continued.Test.Rows == 0 {
		return continued, nil
	}
	scored := make([]timeline.Part, r.Log.Len())
	for row := range test.Scored() {
		scored[row] = timeline.Test
	}
	_, err := r.writePredictions(InitPredictionsFile, test.View(scored, timeline.Test, 0), p)
	return continued, err
}

// saveLedger records what the model has learned from, so that no later run or score takes those answers for a test.
func (r *run) saveLedger(m *model.Model) (err error) {
	if r.Log.Anonymous {
		return nil
	}
	var earlier *ledger.Ledger
	if r.Init != nil {
		earlier = r.Init.ledger
	}
	l := ledger.New(r.Log, r.Parts.Timeline, func(row int32) timeline.Part {
		part := r.Parts.PartOf(row)
		switch {
		case part&r.last.parts != 0:
			return timeline.Training
		case part == timeline.Test && r.Log.Discounted != nil && r.Log.Discounted[row] && (r.Log.Copy == nil || !r.Log.Copy[row]):
			return timeline.Validation // as a twin's answers are, it is unfit for any test
		}
		return part
	}, earlier)
	if l.Model, err = m.Fingerprint(); err != nil {
		return err
	}
	return l.Save(r.Directory.file(LedgerFile))
}
