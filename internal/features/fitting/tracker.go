package fitting

import (
	"math"
	"slices"

	"mastery/internal/base/fisher"
	"mastery/internal/base/parallel"
	"mastery/internal/features"
)

// trackerPriors follows the fields of Tracker. Their bounds are what gives it its shape.
var trackerPriors = []fisher.Parameter{
	fisher.Free(0, 1),
	{Centre: 0.5, Spread: 0.5, Least: 0.05, Most: 4}, {Centre: 0.5, Spread: 0.5, Least: 0.05, Most: 4},
	{Centre: 0.1, Spread: 0.2, Least: 0, Most: 2}, {Centre: 0.1, Spread: 0.3, Least: 0, Most: 3},
	{Centre: 0.3, Spread: 0.3, Least: 0, Most: 2}, {Centre: 0.2, Spread: 0.3, Least: 0, Most: 5},
	{Centre: 0.1, Spread: 0.1, Least: 0, Most: 2}, {Centre: 0, Spread: 1, Least: -4, Most: 5},
	{Centre: 1, Spread: 0.5, Least: 0, Most: 4},
}

func trackerOf(w []float64) *features.Tracker {
	return &features.Tracker{
		Start: w[0], Up: w[1], Down: w[2], Settling: w[3], Gain: w[4],
		Shared: w[5], SharedSettling: w[6], Forgetting: w[7], LogDays: w[8], Spacing: w[9],
	}
}

const (
	trackerRows, trackerSteps = 20_000, 8
	// trackerNudge is the step of the finite differences that give the tracker's slopes.
	trackerNudge = 1e-5
)

// trackedAnswer is an answer of the sample. Its student's levels and its skills' are places in a table of Level.
type trackedAnswer struct {
	shared         int
	skills         []int
	easiness, time float64
	correct        bool
}

// trackedAnswers returns a sample of answers, and the number of levels that they refer to.
func (f *fitter) trackedAnswers() (answers []trackedAnswer, levels int) {
	var student features.Student
	var shared int
	places := map[features.ID]int{}
	for _, view := range f.training.Sample(trackerRows) {
		for group := range f.rows.Groups(view) {
			if group.First {
				student.Reset()
				clear(places)
				shared, levels = levels, levels+1
			}
			for _, a := range group.Observed {
				answer := trackedAnswer{shared: shared, correct: a.Correct}
				answer.easiness, answer.time = float64(f.Forecast(a.Question)), f.TrackedTime(&student, a.Time)
				for _, skill := range a.Skills {
					if _, met := places[skill]; !met {
						places[skill], levels = levels, levels+1
					}
					answer.skills = append(answer.skills, places[skill])
				}
				answers = append(answers, answer)
				if len(answers) == 2*trackerRows {
					return answers, levels
				}
				student.AdvanceClock(a.Time)
			}
		}
	}
	return answers, levels
}

// fitTracker fits the definition of mastery by Fisher scoring.
func (f *fitter) fitTracker() *features.Tracker {
	answers, levels := f.trackedAnswers()
	// logits[i] is from the parameters with the i-th nudged, and the last from them as they are.
	logits, slopes := make([][]float64, len(trackerPriors)+1), make([]float64, len(trackerPriors))
	return trackerOf(fisher.New(trackerPriors, func(w []float64, sums *fisher.Sums) {
		parallel.For(f.config.Threads, len(logits), func(_, i int) {
			nudged := append(slices.Clone(w), 0)
			nudged[i] += trackerNudge
			logits[i] = follow(trackerOf(nudged), logits[i][:0], answers, make([]features.Level, levels))
		})
		for row, logit := range logits[len(w)] {
			for i := range slopes {
				slopes[i] = (logits[i][row] - logit) / trackerNudge
			}
			sums.Add(1/(1+math.Exp(-logit)), answers[row].correct, 1, slopes)
		}
	}).Run(trackerSteps))
}

// follow appends the logit that a tracker expects of each answer, as it learns from one after another.
func follow(t *features.Tracker, logits []float64, answers []trackedAnswer, levels []features.Level) []float64 {
	var skills []*features.Level
	for _, answer := range answers {
		skills = skills[:0]
		for _, place := range answer.skills {
			skills = append(skills, &levels[place])
		}
		logits = append(logits, t.Learn(&levels[answer.shared], skills, answer.easiness, answer.correct, answer.time))
	}
	return logits
}
