package retrain

import (
	"context"
	"fmt"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/training/guard"
	"mastery/internal/tutor"
)

const (
	// A trial holds out the latest of trialParts of the new answers.
	trialParts = 3
	// The new model loses a trial where its log loss is higher by leastHarm, and by losingErrors standard errors.
	leastHarm, losingErrors = 0.001, 3
)

// Trial compares the live model with a newer one on answers that neither has learned from.
type Trial struct {
	Answers int `json:"answers"`
	// Old and New are the log losses, with items learning live. Error is the standard error of their difference.
	Old   float64 `json:"old_log_loss"`
	New   float64 `json:"new_log_loss"`
	Error float64 `json:"standard_error"`

	afresh bool
}

func (t *Trial) isLost() bool { return t.New-t.Old > max(losingErrors*t.Error, leastHarm) }

func (t *Trial) isWon() bool { return t.Old-t.New > clearErrors*t.Error }

// judge holds a trial, unless the new answers are too few. A continued model that loses gives way to a fresh one.
func (n *night) judge(ctx context.Context, continues bool) error {
	first := len(n.fresh) - len(n.fresh)/trialParts
	for n.log.Joined != nil && first < len(n.fresh) && n.log.Joined[n.fresh[first]] {
		first++
	}
	latest, isCopy := n.fresh[first:], guard.MarkCopies(n.log, n.live.Copies).Copy
	tested := slices.DeleteFunc(slices.Clone(latest), func(row int32) bool { return isCopy != nil && isCopy[row] })
	if len(tested) < fewestAnswers || !n.live.knowsItsPast() {
		return nil
	}
	rest := without(n.log, latest)
	if !hasBothOutcomes(rest) {
		return nil
	}
	n.Say("training a model for the trial, without the latest " + usertext.Count(len(tested), "answer"))
	candidate, afresh, err := n.train(ctx, rest, continues)
	if err != nil {
		// The rest may be too little for this model. Any other fault ends the training on all answers too.
		n.Say("there is no trial: " + err.Error())
		return context.Cause(ctx)
	}
	oldLosses := servedLosses(n.live.served, n.log, tested, n.Threads)
	newLosses := servedLosses(candidate, n.log, tested, n.Threads)
	old := meanOver(tested, func(row int32) float64 { return oldLosses[row] })
	harmOf := func(row int32) float64 { return newLosses[row] - oldLosses[row] }
	harm := meanOver(tested, harmOf, n.log.User.Codes, n.log.Item.Codes)
	n.Trial = &Trial{Answers: len(tested), Old: old.mean, New: old.mean + harm.mean, Error: harm.error, afresh: afresh}
	if n.Trial.isLost() && !afresh {
		return n.judge(ctx, false)
	}
	return nil
}

// servedLosses returns a model's log loss on each of some rows as it would be served, with items learning live.
func servedLosses(m *model.Model, log *schema.Log, rows []int32, threads int) []float64 {
	view, p := predict(m, log, rows, threads)
	shifts, _ := tutor.New(m).Shifts(view, p, threads)
	losses := make([]float64, log.Len())
	for _, row := range rows {
		losses[row] = metrics.LogLoss(tutor.Shifted(p[row], shifts[row]), log.Outcome[row] == schema.Correct)
	}
	return losses
}

// verdict says whether a new model is to be deployed, and why. The burden of proof is on the old model, unless the
// course lacks most of what that one has learned from.
func (n *night) verdict() (passes bool, reason string) {
	t := n.Trial
	if known := n.live.ledger; known != nil && 2*n.log.Len() < known.Learned && (t == nil || !t.isWon()) {
		return false, usertext.Sprintf("the live model has learned from %d answers, and a model of the %d that are "+
			"stored is not clearly better; import the others, or deploy it with --accept", known.Learned, n.log.Len())
	}
	switch {
	case !n.live.knowsItsPast():
		return true, "the old model has no record of what it learned from, so no answer can speak for it"
	case t == nil && n.live.Untrained:
		return false, "the answers are too few to judge a model of them against that of the item table"
	case t == nil:
		return true, "too few answers are new to speak for the old model"
	}
	scores := fmt.Sprintf("on the latest %s, with a log loss of %.4f against the old model's %.4f",
		usertext.Count(t.Answers, "answer"), t.New, t.Old)
	if t.isLost() {
		return false, "a new model is clearly worse " + scores
	}
	return true, "it is not clearly worse " + scores
}
