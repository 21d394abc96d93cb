package training_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/engine/cpu"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/trainingtest"
)

var add = flag.Bool("add", false, "store a run of each model that has none in testdata")

const (
	storedLog   = "testdata/log.csv"
	storedCards = "testdata/cards.csv"
	// halfway is the state of the same run, stopped in training.
	halfway = "halfway.safetensors"
)

func store(t *testing.T, job trainingtest.Job, directory string) {
	job.Resume, job.Settings.Dim = true, min(job.Settings.Dim, 2)
	if _, _, err := trainingtest.Run(stopAfter(t, 1), job); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	state := read(t, job.Out, training.StateFile)
	train(t, job)
	must(t, job, errors.Join(os.Remove(filepath.Join(job.Out, ".lock")), os.CopyFS(directory, os.DirFS(job.Out)),
		os.WriteFile(filepath.Join(directory, halfway), state, 0o600)))
}

// storedPredictions returns a run's probabilities, by student.
func storedPredictions(t *testing.T, path ...string) map[string][]float64 {
	rows, err := csv.NewReader(bytes.NewReader(read(t, path...))).ReadAll()
	byUser := map[string][]float64{}
	for _, row := range must(t, rows, err)[1:] {
		p, err := strconv.ParseFloat(row[3], 64)
		byUser[row[0]] = append(byUser[row[0]], must(t, p, err))
	}
	return byUser
}

func wantNear(t *testing.T, what string, got, want map[string][]float64, tolerance float64) {
	t.Helper()
	for user, probabilities := range want {
		for i, p := range probabilities {
			if len(got[user]) != len(probabilities) || !near.Equal(got[user][i], p, tolerance) {
				t.Fatalf("%s gives %s %v, and the stored run has %v", what, user, got[user], probabilities)
			}
		}
	}
}

func TestStoredRunsStillPredictAndResume(t *testing.T) {
	type fixture struct {
		log string
		variant
	}
	// The default model of format 2 has trees, and on flashcards it reads their facts.
	fixtures := map[string]fixture{"mastery-2": {storedLog, named(model.Default)}, "mastery-2-cards": {storedCards, variant{
		model: model.Default, change: func(j *trainingtest.Job) { j.Reading = data.Options{} },
	}}}
	for _, kind := range trainingtest.Kinds() {
		fixtures[kind.Name] = fixture{storedLog, named(kind.Name)}
	}
	for name, fixture := range fixtures {
		t.Run(name, func(t *testing.T) {
			directory := filepath.Join("testdata", name)
			if _, err := os.Stat(directory); err != nil && *add {
				store(t, fixture.job(t, fixture.log), directory)
			}
			m, err := model.Load(directory)
			log, err := data.Read(fixture.log, data.Options(must(t, m, err).Reading))
			want, got := storedPredictions(t, directory, training.PredictionsFile), map[string][]float64{}
			for row, p := range predict(m, must(t, log, err), 1) {
				got[log.User.At(row)] = append(got[log.User.At(row)], float64(p))
			}
			for user := range want { // a split by time tests only each student's last answers
				got[user] = got[user][max(len(got[user])-len(want[user]), 0):]
			}
			wantNear(t, "the model", got, want, 1e-5)

			result, err := training.ReadResult(directory)
			if history, err := training.ReadHistory(directory); len(must(t, history, err)) == 0 {
				t.Error("the history is empty")
			}
			job := trainingtest.Job{
				Data: fixture.log, Settings: must(t, result, err).Settings, Split: result.Holdout, Reading: result.Reading,
				Device: cpu.New(1), Threads: 1, Out: t.TempDir(), Resume: true, Messages: io.Discard,
			}
			must(t, job, os.CopyFS(job.Out, os.DirFS(directory)))
			if finished, _ := train(t, job); finished.Seconds != result.Seconds {
				t.Error("the finished run was trained again")
			}
			must(t, job, errors.Join(os.Remove(filepath.Join(job.Out, training.MetricsFile)),
				os.Rename(filepath.Join(job.Out, halfway), filepath.Join(job.Out, training.StateFile))))
			train(t, job)
			// Another processor rounds otherwise, which training enlarges.
			wantNear(t, "resuming", storedPredictions(t, job.Out, training.PredictionsFile), want, 0.01)
		})
	}
}

// Each directory was stopped inside an epoch, and beside it are the predictions with which that release ended it.
func TestRunsLeftUnfinishedByTheFirstReleaseResume(t *testing.T) {
	for name, kind := range map[string]string{
		"mastery-choosing": "mastery", "mastery-refitting": "mastery", "deepfm": "deepfm", "gru": "gru",
	} {
		t.Run(name, func(t *testing.T) {
			stored := filepath.Join("testdata", "unfinished", name)
			job := named(kind).job(t, storedLog)
			job.Settings, job.Resume = training.StoredSettings(stored)
			must(t, job, os.CopyFS(job.Out, os.DirFS(stored)))
			train(t, job)
			wantNear(t, "resuming", storedPredictions(t, job.Out, training.PredictionsFile), storedPredictions(t, stored+".predictions.csv"), 0.002)
		})
	}
}
