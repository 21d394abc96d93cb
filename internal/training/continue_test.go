package training_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/split"
	"mastery/internal/training/trainingtest"
)

func TestSplitNoneLearnsFromEveryRow(t *testing.T) {
	path := write(t, simulated(t, 1500, 1))
	for _, name := range []string{model.Default, "fm", "pfa", "bkt"} {
		job, said := named(name).job(t, path), &strings.Builder{}
		job.Split.Kind, job.Messages = split.None, said
		result, m := train(t, job)
		counted := 0
		for _, answers := range m.Encoder.ItemAnswers {
			counted += int(answers)
		}
		if counted != 1500 || result.Train.Rows != 1500 || result.Rows.Test != 0 || result.Test.AUC != nil {
			t.Errorf("%s counted %d answers, and its result is\n%s", name, counted, result)
		}
		if !strings.Contains(said.String(), "no test score") || !strings.Contains(result.String(), "no test score") {
			t.Errorf("%s does not say that there is no test score:\n%s%s", name, said, result)
		}
		// Validation is that of a run which is given a test, and so sees each student's earlier answers.
		job.Split.Kind, job.Test, job.Overwrite = split.Strong, write(t, bytes.ReplaceAll(simulated(t, 50, 2), []byte("\ns"), []byte("\nnew"))), true
		if tested, _ := train(t, job); *tested.Valid.LogLoss != *result.Valid.LogLoss {
			t.Errorf("%s has the validation loss %v, and %v beside a test", name, *result.Valid.LogLoss, *tested.Valid.LogLoss)
		}
	}
}

// course writes the first answers of the first students. Each answer of a student is to another item.
func course(t *testing.T, students, answers int, reversed bool) string {
	var lines []string
	for student := range students {
		for turn := range answers {
			item := turn + 3*(student%4)
			lines = append(lines, fmt.Sprintf("u%d,i%d,k%d,%d,%d,d%d,%d\n", student, item, item/4, min((item+student*turn)%3, 1), 60*turn, turn%(1+item/4), turn))
		}
	}
	if reversed {
		slices.Reverse(lines)
	}
	return write(t, []byte("user,item,skill,correct,timestamp,device,session_minutes\n"+strings.Join(lines, "")))
}

// The new log is in reverse, so that every id has another number. With steps of no length, no prediction may change.
func TestContinuingFindsEachWeightByItsID(t *testing.T) {
	yesterday, today := course(t, 12, 24, false), course(t, 12, 24, true)
	check := func(t *testing.T, v variant) {
		job := v.job(t, yesterday)
		kind, err := trainingtest.Find(v.model)
		if !must(t, kind, err).Selects {
			return
		}
		job.Split.Kind, job.Settings.LR, job.Settings.Trees, job.Settings.Epochs = split.None, 0.05, 0, 2
		_, earlier := train(t, job)
		earlier.Epochs = 1 << 20 // of which one epoch forgets nothing
		job.Init = filepath.Join(t.TempDir(), "earlier.safetensors")
		must(t, job, model.Save(job.Init, earlier.Description, earlier.Encoder, earlier.Weights))
		job.Data, job.Out, job.Settings.LR, job.Settings.Epochs = today, t.TempDir(), 1e-12, 1
		_, continued := train(t, job)
		log, err := data.Read(course(t, 14, 30, false), job.Reading)
		want := predict(earlier, must(t, log, err), 1)
		for row, p := range predict(continued, log, 1) {
			if !near.Equal(p, want[row], 1e-4) {
				t.Fatalf("row %d has %v, and had %v", row, p, want[row])
			}
		}
	}
	eachVariant(t, check)
	check(t, variant{model: model.Default, change: func(j *trainingtest.Job) {
		j.Reading = data.Options{DurationColumn: "session_minutes", After: []string{"device"}}
	}})
}

func TestAContinuedRegressionEndsAtTheOptimum(t *testing.T) {
	job := named("best-lr").job(t, course(t, 38, 24, false))
	job.Split.Kind, job.Settings.Epochs = split.None, 50
	job.Split.TrustLog = true // the outcomes follow a formula, so some items are copies
	train(t, job)
	job.Init, job.Data, job.Out = job.Out, course(t, 40, 26, true), t.TempDir()
	continued, m := train(t, job)
	job.Init, job.Out = "", t.TempDir()
	fresh, _ := train(t, job)
	if !near.Equal(*continued.Train.LogLoss, *fresh.Train.LogLoss, 1e-6) || !m.Encoder.Skills.IsTrained(m.Encoder.Skills.ID("k8")) {
		t.Errorf("continued:\n%sfresh:\n%s", continued, fresh)
	}
	if continued.Init.NewRows != 40*26-38*24 {
		t.Errorf("%d rows are new", continued.Init.NewRows)
	}
}

func answersIn(t *testing.T, path string) map[string]bool {
	answers := map[string]bool{}
	for _, line := range strings.Split(strings.TrimSpace(string(read(t, path))), "\n")[1:] {
		answers[strings.Join(strings.Split(line, ",")[:2], ",")] = true
	}
	return answers
}

// The seed, the order and the split change from night to night, and one night's log lacks some students.
func TestNoNightIsTestedOnWhatAnEarlierOneLearned(t *testing.T) {
	for _, kinds := range [][]string{{"strong", "", "strong", ""}, {"none", "", "weak", "strong"}, {"weak", "weak", "time", "item"}, {"item", "item", "none", "time"}} {
		job, learned := named("pfa").job(t, ""), map[string]bool{}
		for night, students := range []int{20, 30, 18, 40} {
			job.Data, job.Out = course(t, students, 20+12*night, night%2 == 1), t.TempDir()
			job.Split.Kind, job.Settings.Seed = kinds[night], uint64(night)
			result, _ := train(t, job)
			tested := answersIn(t, filepath.Join(job.Out, training.PredictionsFile))
			if len(tested) == 0 && kinds[night] != split.None {
				t.Errorf("%v: night %d has no test", kinds, night)
			}
			for answer := range answersIn(t, job.Data) {
				if tested[answer] && learned[answer] {
					t.Fatalf("%v: night %d, with the %s split, is tested on %s", kinds, night, result.Holdout.Kind, answer)
				}
				learned[answer] = !tested[answer]
			}
			job.Init = job.Out
		}
	}
}

func TestTheEarlierModelIsScoredOnTheSameRows(t *testing.T) {
	job := named("pfa").job(t, course(t, 20, 20, false))
	job.Split.Kind = split.None
	_, earlier := train(t, job)
	job.Init, job.Out, job.Data = job.Out, t.TempDir(), course(t, 20, 30, false)
	job.Split.Kind, job.Split.At = "", new(60.0*15)
	result, _ := train(t, job)
	if result.Rows.Valid != 0 || result.Test.Rows != 200 || result.Init.Test.Rows != 200 { // of the 300 from that time on
		t.Fatal(result)
	}
	log, err := data.Read(job.Data, job.Reading)
	p, got := predict(earlier, must(t, log, err), 1), storedPredictions(t, job.Out, training.InitPredictionsFile)
	for history := range timeline.New(log).Students() {
		for i, row := range history[20:] {
			if user := log.User.At(int(row)); !near.Equal(got[user][i], float64(p[row]), 1e-6) {
				t.Fatalf("row %d has %v, and the earlier model gives %v", row, got[user][i], p[row])
			}
		}
	}
}

func TestAContinuedRunResumes(t *testing.T) {
	job := named(model.Default).job(t, write(t, simulated(t, 1000, 1)))
	first, _ := train(t, job)
	job.Init, job.Out, job.Data = job.Out, t.TempDir(), write(t, simulated(t, 1500, 1))
	if result, m := train(t, job); result.Blend.Trees != first.Blend.Trees || result.Blend.Share != first.Blend.Share || m.Epochs != first.BestEpoch {
		t.Errorf("the choices were %+v and %d epochs, and are %+v and %d", first.Blend, first.BestEpoch, result.Blend, m.Epochs)
	}
	want := read(t, job.Out, model.FileName)
	job.Out, job.Resume = t.TempDir(), true
	if _, _, err := trainingtest.Run(stopAfter(t, 1), job); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if _, err := training.OpenEarlier(job.Out); err == nil {
		t.Error("a stopped run can be continued")
	}
	without := job
	without.Init = ""
	if _, _, err := trainingtest.Run(t.Context(), without); err == nil || !strings.Contains(err.Error(), "--init was given, and now is not") {
		t.Errorf("resuming without --init: %v", err)
	}
	if train(t, job); !bytes.Equal(read(t, job.Out, model.FileName), want) {
		t.Error("the resumed run ends with another model")
	}
}

// Under --split none, a run that starts afresh has the very rows of a fresh one, and so must end with its scores.
func TestEpochsThatWereNotChosenAreNotHandedDown(t *testing.T) {
	fit := func(students int, options training.Options) *training.Result {
		log, err := data.Read(course(t, students, 24, false), data.Options{})
		options.Model, options.Threads, options.Holdout = "fm", 1, split.Options{Kind: split.None, Fold: split.NoFold}
		options.Holdout.TrustLog = true // the course's outcomes repeat
		trained, err := training.Fit(t.Context(), training.Logs{Data: must(t, log, err)}, options)
		return must(t, trained, err).Result
	}
	fresh := fit(40, training.Options{})
	for name, first := range map[string]struct {
		students int
		settings map[string]any
	}{"no validation": {2, nil}, "one epoch": {36, map[string]any{"epochs": 1}}, "outgrown": {20, nil}} {
		earlier, next := t.TempDir(), t.TempDir()
		fit(first.students, training.Options{Directory: earlier, Settings: first.settings})
		got := fit(40, training.Options{Init: earlier, Directory: next})
		if !got.Init.Afresh || got.BestEpoch != fresh.BestEpoch || *got.Train.LogLoss != *fresh.Train.LogLoss {
			t.Errorf("%s: continued:\n%sfresh:\n%s", name, got, fresh)
		}
		if fit(42, training.Options{Init: next}).Init.Afresh {
			t.Errorf("%s: the night after starts afresh too", name)
		}
	}
}

func TestWhatCannotBeContinuedIsRefused(t *testing.T) {
	yesterday, today := course(t, 20, 20, false), course(t, 30, 25, false)
	changed := func(old, with string) string {
		return write(t, bytes.ReplaceAll(read(t, today), []byte(old), []byte(with)))
	}
	for want, change := range map[string]func(*trainingtest.Job){
		"bkt is not fitted by steps": func(j *trainingtest.Job) { j.Init = "testdata/bkt" },
		"no ledger.safetensors":      func(j *trainingtest.Job) { must(t, j, os.Remove(filepath.Join(j.Init, training.LedgerFile))) },
		"ledger.safetensors of its own": func(j *trainingtest.Job) {
			must(t, j, os.WriteFile(filepath.Join(j.Init, model.FileName), read(t, "testdata/lr", model.FileName), 0o600))
		},
		"none of this log's items": func(j *trainingtest.Job) {
			must(t, j, os.Remove(filepath.Join(j.Init, training.LedgerFile)))
			j.Data, j.Split.Kind = changed(",i", ",x"), split.None
		},
		"only 0 of the 400 answers": func(j *trainingtest.Job) { j.Data = changed(",i", ",x") },
		"other skills now":          func(j *trainingtest.Job) { j.Data = changed(",k", ",x") },
		"device), and this log":     func(j *trainingtest.Job) { j.Reading.Discrete = nil },
		"all the 400 test rows":     func(j *trainingtest.Job) { j.Data, j.Test = changed("\nu", "\nv"), yesterday },
		"has not learned from":      func(j *trainingtest.Job) { j.Data = yesterday },
		"--folds would":             func(j *trainingtest.Job) { j.Split.Folds = 3 },
	} {
		job := named("lr").job(t, yesterday)
		job.Split.Kind, job.Settings.Features = split.None, "first"
		train(t, job)
		job.Init, job.Out, job.Data, job.Split.Kind = job.Out, t.TempDir(), today, ""
		change(&job)
		if _, _, err := trainingtest.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestAModelOfVersion1IsContinuedForDeployment(t *testing.T) {
	job := named(model.Default).job(t, storedLog)
	job.Init, job.Split.Kind = "testdata/mastery", split.None
	job.Settings, _ = training.StoredSettings(job.Init)
	if result, _ := train(t, job); *result.Train.AUC < 0.6 {
		t.Errorf("the result is\n%s", result)
	}
}
