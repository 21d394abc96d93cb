package training_test

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/split"
)

// grouped returns a simulated log in which some answers are given at once, as SLAM's tokens are.
func grouped(generator *rand.Rand) *data.Log {
	log := data.Sample(400, 1)
	log.Joined = make([]bool, log.Len())
	for row := 1; row < log.Len(); row++ {
		if log.User.Codes[row] == log.User.Codes[row-1] && generator.IntN(3) == 0 {
			log.Joined[row], log.Time[row] = true, log.Time[row-1]
		}
	}
	return log
}

func TestAnAnswerChangesNoPredictionButItsStudentsLaterOnes(t *testing.T) {
	path := write(t, simulated(t, 1500, 1))
	eachVariant(t, func(t *testing.T, v variant) {
		_, m := train(t, v.job(t, path))
		generator := rand.New(rand.NewPCG(1, 2))
		log := grouped(generator)
		before, changed := predict(m, log, 1), false
		for range 12 {
			flipped := generator.IntN(log.Len())
			log.Outcome[flipped] = 1 - log.Outcome[flipped]
			after := predict(m, log, 1)
			groupEnd := flipped + 1
			for groupEnd < log.Len() && log.Joined[groupEnd] {
				groupEnd++
			}
			for row := range after {
				if after[row] != before[row] && (row < groupEnd || log.User.Codes[row] != log.User.Codes[flipped]) {
					t.Fatalf("flipping row %d moved row %d from %v to %v", flipped, row, before[row], after[row])
				}
			}
			changed, before = changed || !slices.Equal(before, after), after
		}
		remembers := len(m.Predictor.Start(nil, -1)) > 0 || m.Encoder.HistoryWindow > 0 || m.Encoder.Has(features.Wins, features.Fails)
		if remembers && !changed {
			t.Error("no answer changed any later prediction")
		}
	})
}

func TestTestRowsChooseNothing(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(simulated(t, 2000, 1))).ReadAll()
	must(t, rows, err)
	header, training, test := rows[:1], rows[1:1500], rows[1500:]
	var other [][]string
	for i, row := range test {
		row = slices.Clone(row)
		row[slices.Index(header[0], "correct")] = []string{"0", "1", "1"}[i%3]
		row[slices.Index(header[0], "session_minutes")] = "5000"
		row[slices.Index(header[0], "device")] = "unheard-of"
		row[1] = "new" + row[1]
		other = append(other, row)
	}
	file := func(rows [][]string) string {
		var text bytes.Buffer
		err := csv.NewWriter(&text).WriteAll(slices.Concat(header, rows))
		return write(t, must(t, text.Bytes(), err))
	}
	path, tests := file(training), []string{file(test), file(other)}
	eachVariant(t, func(t *testing.T, v variant) {
		var models [][]byte
		for _, test := range tests {
			job := v.job(t, path)
			job.Test = test
			train(t, job)
			models = append(models, read(t, job.Out, model.FileName))
		}
		if !bytes.Equal(models[0], models[1]) {
			t.Error("other test rows gave another model")
		}
	})
}

func TestOneStudentAtATimeGivesTheFiguresOfTheBatch(t *testing.T) {
	path := write(t, simulated(t, 1500, 1))
	eachVariant(t, func(t *testing.T, v variant) {
		_, m := train(t, v.job(t, path))
		log := grouped(rand.New(rand.NewPCG(3, 4)))
		batch := predict(m, log, 1)
		if !slices.Equal(batch, predict(m, log, 3)) {
			t.Error("the number of threads changed a prediction")
		}
		p := make([]float32, 1)
		for student, group := range m.Follow(m.Encoder.Bind(log), timeline.Whole(log, 0)) {
			for _, turn := range group.Turns {
				m.Predictor.Predict(student, []features.Question{turn.Question}, p)
				if !near.Equal(p[0], batch[turn.Row], 1e-6) {
					t.Fatalf("row %d: %v alone and %v in the batch", turn.Row, p[0], batch[turn.Row])
				}
			}
		}
	})
}

func TestTheModelFileAloneGivesTheStoredPredictions(t *testing.T) {
	path := write(t, simulated(t, 1500, 1))
	eachVariant(t, func(t *testing.T, v variant) {
		for _, kind := range []string{split.Strong, split.Time} {
			job := v.job(t, path)
			job.Split.Kind = kind
			result, m := train(t, job)
			log, err := data.Read(path, data.Options(m.Reading))
			var all bytes.Buffer
			_, err = model.PredictionTable(timeline.Whole(must(t, log, err), 0), model.Column{Name: "p", Values: predict(m, log, 2)}).WriteCSV(&all)
			rest, lines := must(t, all.Bytes(), err), 0
			for line := range bytes.Lines(read(t, job.Out, "predictions.csv")) {
				var found bool
				if _, rest, found = bytes.Cut(rest, line); !found {
					t.Fatalf("%s split: predict does not print %q in its place", kind, line)
				}
				lines++
			}
			if lines != result.Rows.Test+1 {
				t.Errorf("%s split: %d lines for %d test rows", kind, lines, result.Rows.Test)
			}
		}
	})
}

func TestUnderTheWeakSplitAHeldOutAnswerChangesNothing(t *testing.T) {
	text := simulated(t, 1500, 1)
	log, err := data.Read(write(t, text), data.Options{})
	options := split.Options{Kind: split.Weak, Fold: split.NoFold}
	parts, err := split.New(must(t, log, err), 0, 0, options, 1)
	rows, _ := csv.NewReader(bytes.NewReader(text)).ReadAll()
	for row := range must(t, parts, err).View(timeline.Test, timeline.Training).Asked() {
		rows[row+1][slices.Index(rows[0], "correct")] = []string{"1", "0"}[log.Outcome[row]]
	}
	var flipped bytes.Buffer
	err = csv.NewWriter(&flipped).WriteAll(rows)
	paths := []string{write(t, text), write(t, must(t, flipped.Bytes(), err))}
	eachVariant(t, func(t *testing.T, v variant) {
		var aucs []float64
		for _, path := range paths {
			job := v.job(t, path)
			job.Split = options
			result, _ := train(t, job)
			aucs = append(aucs, *result.Test.AUC)
		}
		if !near.Equal(aucs[0]+aucs[1], 1, 1e-12) {
			t.Errorf("with every test outcome flipped the AUC is %v, not 1 − %v", aucs[1], aucs[0])
		}
	})
}
