package training_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/tutor"
)

func liveShifts(m *model.Model, log *data.Log) []float64 {
	shifts, _ := tutor.New(m).Shifts(timeline.Whole(log, 0), predict(m, log, 1), 2)
	return shifts
}

// laterLog is a grouped log with many answers at each time, which starts when the model's training ended.
func laterLog(m *model.Model, generator *rand.Rand) *data.Log {
	log := grouped(generator)
	firsts := map[int32]float64{}
	for row, user := range log.User.Codes {
		if _, met := firsts[user]; !met {
			firsts[user] = log.Time[row]
		}
		log.Time[row] = *m.TrainedUntil + math.Floor((log.Time[row]-firsts[user])/timeline.Day)*timeline.Day
	}
	return log
}

func TestAnAnswerMovesOnlyTheItemsOfStrictlyLaterQuestions(t *testing.T) {
	path := write(t, simulated(t, 1500, 1))
	eachVariant(t, func(t *testing.T, v variant) {
		_, m := train(t, v.job(t, path))
		generator := rand.New(rand.NewPCG(1, 2))
		log := laterLog(m, generator)
		before, changed := liveShifts(m, log), false
		for range 25 {
			flipped := generator.IntN(log.Len())
			log.Outcome[flipped] = 1 - log.Outcome[flipped]
			after := liveShifts(m, log)
			for row := range after {
				isOwn := log.User.Codes[row] == log.User.Codes[flipped]
				if after[row] != before[row] && (isOwn || log.Time[row] <= log.Time[flipped]) {
					t.Fatalf("flipping row %d moved row %d from %v to %v", flipped, row, before[row], after[row])
				}
			}
			changed, before = changed || !slices.Equal(before, after), after
		}
		if !changed {
			t.Error("no answer moved any item")
		}
	})
}

func TestItemsLearnNothingFromTrainedAnswersOrCopies(t *testing.T) {
	path := write(t, simulated(t, 1500, 1))
	moves := func(shift float64) bool { return shift != 0 }
	eachVariant(t, func(t *testing.T, v variant) {
		job := v.job(t, path)
		job.Split.Kind = "none"
		_, m := train(t, job)
		own, err := data.Read(path, data.Options(m.Reading))
		if slices.ContainsFunc(liveShifts(m, must(t, own, err)), moves) {
			t.Error("the model's own log moved an item")
		}
		copies := laterLog(m, rand.New(rand.NewPCG(1, 2)))
		copies.Discounted = slices.Repeat([]bool{true}, copies.Len())
		if slices.ContainsFunc(liveShifts(m, copies), moves) {
			t.Error("answers that the guards marked moved an item")
		}
	})
}
