package simulate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"mastery/data"
	"mastery/internal/base/random"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/training/split"
	"mastery/internal/tutor"
)

const (
	replayed = "replay"
	// One item in reserveShare is never asked of a student, so that every policy is also scored on the same items.
	reserveShare = 4
	replayFolds  = 5
)

// The places of the measures in the result of a replay.
const (
	restLoss = iota
	restAccuracy
	reserveLoss
)

// Replay is an adaptive test on real students, whose answers are looked up as a policy asks for them.
type Replay struct {
	log  *data.Log
	plan Plan
	// sheets has, for each student who answered every item, the first outcome on each. Others have nil.
	sheets [][]data.Outcome
	// Incomplete counts the students who are left out.
	Incomplete int
	sittings   []*sitting
}

// NewReplay finds the students of a log who answered every item. It reads the plan's policies, length,
// curriculum, stopping rule and seed.
func NewReplay(log *data.Log, plan Plan) (*Replay, error) {
	r := &Replay{log: log, plan: plan, sheets: make([][]data.Outcome, log.User.IDs.Len())}
	items := log.Item.IDs.Len()
	if items < reserveShare {
		return nil, fmt.Errorf("%s has %d items, and a replay needs at least %d", log.Source, items, reserveShare)
	}
	for rows := range timeline.Whole(log, 0).Histories() {
		if len(rows) >= items {
			sheet := slices.Repeat([]data.Outcome{data.Unanswered}, items)
			for _, row := range rows {
				if item := log.Item.Codes[row]; sheet[item] == data.Unanswered {
					sheet[item] = log.Outcome[row]
				}
			}
			if !slices.Contains(sheet, data.Unanswered) {
				r.sheets[log.User.Codes[rows[0]]] = sheet
				continue
			}
		}
		r.Incomplete++
	}
	if r.Incomplete > len(r.sheets)-2 {
		return nil, fmt.Errorf("%d of the %d students of %s answered all its %d items, and a replay needs at least 2; "+
			"give the log of a test that everyone took in full", len(r.sheets)-r.Incomplete, len(r.sheets), log.Source, items)
	}
	r.plan.Length = min(plan.Length, items-items/reserveShare)
	return r, nil
}

// With replays every student with one model, which should not have been trained on them.
func (r *Replay) With(ctx context.Context, m *model.Model) (*Result, error) {
	known := func(item string) bool { return m.Encoder.Items.ID(item) >= 0 }
	if !slices.ContainsFunc(r.log.Item.IDs.Names(), known) {
		return nil, fmt.Errorf("the model knows none of the items of %s; give the run that goes with it, or no run", r.log.Source)
	}
	result := r.newResult(m.Settings.Model, "which should have been trained on other students")
	if err := r.examine(ctx, m, timeline.Whole(r.log, 0), result); err != nil {
		return nil, err
	}
	return r.finish(result), nil
}

// CrossValidated replays each fifth of the students with a model that is trained on the others. The q-matrix is optional.
func (r *Replay) CrossValidated(ctx context.Context, trainer Trainer, qmatrix *data.QMatrix) (*Result, error) {
	result := r.newResult(trainer.Model, fmt.Sprintf("trained on the other students in %d folds", replayFolds))
	for fold := range replayFolds {
		trained, err := trainer.fit(ctx, r.log, qmatrix, split.Options{Kind: split.Strong, Folds: replayFolds, Fold: fold})
		if err != nil {
			return nil, err
		}
		if err := r.examine(ctx, trained.Model, trained.Parts.View(timeline.Test, timeline.Training), result); err != nil {
			return nil, err
		}
	}
	return r.finish(result), nil
}

func (r *Replay) finish(result *Result) *Result {
	if r.plan.Stop.IsSet() || r.plan.Curriculum.Narrows() {
		for _, s := range r.sittings {
			result.Endings = append(result.Endings, s.ending())
		}
	}
	return result.finish()
}

func (r *Replay) newResult(model, training string) *Result {
	asked := steps(0, r.plan.Length, 1)
	result := newResult(model, replayed, r.plan.Policies, []Measure{
		restLoss:     {Key: "rest_nll", Title: "log loss on the items not yet asked", Axis: "questions", X: asked},
		restAccuracy: {Key: "rest_acc", Title: "accuracy on the items not yet asked", Axis: "questions", X: asked},
		reserveLoss:  {Key: "reserve_nll", Title: "log loss on the items in reserve", Axis: "questions", X: asked},
	})
	result.Students = len(r.sheets) - r.Incomplete
	r.sittings = nil
	for _, p := range r.plan.Policies {
		r.sittings = append(r.sittings, &sitting{policy: p, exposure: tutor.NewExposure(result.Students), idle: Idle{Policy: p.Name}})
	}
	items := r.log.Item.IDs.Len()
	result.heading = fmt.Sprintf(`The real answers of %d students to %d items are replayed with the model %s, %s.
A policy changes which items remain, so %d of each student's are kept in reserve, the same under every policy.
Figures are means over students, with 95%% intervals.`, result.Students, items, model, training, items/reserveShare)
	return result
}

// proctor gives tests with one model.
type proctor struct {
	*Replay
	course  *Course
	chooser *tutor.Chooser
	// examiner is nil without a stopping rule.
	examiner *tutor.Examiner
}

func (r *Replay) examine(ctx context.Context, m *model.Model, students *timeline.View, result *Result) (err error) {
	p := proctor{Replay: r, course: &Course{Model: m, Names: r.log.Item.IDs.Names()}}
	if p.chooser, err = p.course.chooser(r.plan.Curriculum, tutor.Exposure{}); err != nil {
		return err
	}
	if r.plan.Stop.IsSet() {
		if p.examiner, err = p.chooser.Examiner(); err != nil {
			return err
		}
	}
	for rows := range students.Histories() {
		student := int(r.log.User.Codes[rows[0]])
		if r.sheets[student] == nil || ctx.Err() != nil {
			continue
		}
		for place, s := range r.sittings {
			p.test(student, s, result.recorder(place))
		}
	}
	return context.Cause(ctx)
}

func (p proctor) test(student int, s *sitting, record recorder) {
	// rest starts with the reserve. The order is random, so that ties favour no item.
	rest := random.Stream(p.plan.Seed, "reserve", student).Perm(len(p.course.Names))
	sheet, reserve := p.sheets[student], len(rest)/reserveShare
	// Under another name, a model's weights for this student cannot give the answers away.
	seen := p.course.follow(fmt.Sprintf("replayed student %d", student))
	var given []string
	var scores [3]float64
	for point := range p.plan.Length + 1 {
		goesOn := point == len(given)
		if goesOn {
			scores = score(seen.predict(rest, math.NaN()), rest, sheet, reserve)
		}
		for measure, value := range scores {
			record(measure, point, value)
		}
		if !goesOn || point == p.plan.Length {
			continue
		}
		if place, ok := p.next(seen.student, s, rest[reserve:]); ok {
			item := rest[reserve+place]
			seen.observe(item, math.NaN(), sheet[item] == data.Correct)
			rest, given = slices.Delete(rest, reserve+place, reserve+place+1), append(given, p.course.Names[item])
		}
	}
	s.exposure.Add(given)
	if s.questions = append(s.questions, float64(len(given))); p.examiner != nil {
		s.judge(p.assess(seen.student), p.wholeScore(sheet), p.plan.Stop.CutScore)
	}
}

// next returns a place among the open items, unless the test is over.
func (p proctor) next(student *tutor.Student, s *sitting, open []int) (place int, ok bool) {
	if p.examiner != nil && p.assess(student).Verdict != tutor.Undecided {
		return 0, false
	}
	names := make([]string, len(open))
	for i, item := range open {
		names[i] = p.course.Names[item]
	}
	p.chooser.Offer(names)
	p.chooser.Exposure = s.exposure
	request := tutor.Request{Policy: s.policy, Top: 1, Time: math.NaN(), Seed: p.plan.Seed}
	advice, _ := p.chooser.Advise(student, request) // only a request with a stopping rule can fail
	if advice.Choices == nil {
		s.idle.add(advice.WhyNone)
		return 0, false
	}
	return advice.Choices[0].Place, true
}

// assess measures a student on the whole test, of which the chooser offers only what is left.
func (p proctor) assess(student *tutor.Student) tutor.Assessment {
	return p.examiner.Assess(student, tutor.Request{Time: math.NaN(), Stop: p.plan.Stop})
}

// wholeScore is the share of correct answers on all the items with the curriculum's skills.
func (p proctor) wholeScore(sheet []data.Outcome) float64 {
	var wins, items float64
	for item, outcome := range sheet {
		if p.chooser.Covers(p.course.Names[item]) {
			wins, items = wins+indicator(outcome == data.Correct), items+1
		}
	}
	return wins / items
}

// score returns each measure of the predictions for the items not yet asked, of which the first are the reserve.
func score(predictions []float32, rest []int, sheet []data.Outcome, reserve int) [3]float64 {
	var loss, reservedLoss, right float64
	for i, predicted := range predictions {
		correct := sheet[rest[i]] == data.Correct
		if loss += metrics.LogLoss(predicted, correct); i < reserve {
			reservedLoss = loss
		}
		right += indicator(predicted >= 0.5 == correct)
	}
	n := float64(len(rest))
	return [3]float64{restLoss: loss / n, restAccuracy: right / n, reserveLoss: reservedLoss / float64(reserve)}
}
