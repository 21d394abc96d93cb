package training_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"mastery/internal/base/near"
	"mastery/internal/engine/graph"
	"mastery/internal/model"
	"mastery/internal/training"
)

// failing is a device whose loss becomes NaN after some calls.
type failing struct {
	graph.Device
	graph.Runner
	calls int
}

func (f *failing) Load(plan *graph.Plan, capacity graph.Capacity, use graph.Use) (_ graph.Runner, err error) {
	f.Runner, err = f.Device.Load(plan, capacity, use)
	return f, err
}

func (f *failing) Train(set *graph.TrainingSet, steps []graph.Step) (float64, error) {
	if f.calls--; f.calls < 0 {
		return math.NaN(), nil
	}
	return f.Runner.Train(set, steps)
}

func TestANaNLossKeepsTheBestModel(t *testing.T) {
	job := named("fm").job(t, write(t, simulated(t, 1500, 1)))
	job.Settings.BatchSize, job.Settings.Averaging = 64, false // so that an epoch is one call
	good := job
	good.Out, good.Settings.Epochs = t.TempDir(), 2
	_, want := train(t, good)

	job.Device = &failing{Device: job.Device, calls: 2}
	wantFailure(t, job, "NaN", "epoch 3", "--lr", model.FileName)
	got, err := model.Load(job.Out)
	if !bytes.Equal(must(t, got, err).Weights["features"].Data(), want.Weights["features"].Data()) {
		t.Error("the model kept is not the best of the epochs before")
	}
}

func TestAHugeLearningRateIsAnErrorWithARemedy(t *testing.T) {
	job := named("deepfm").job(t, write(t, simulated(t, 1500, 1)))
	job.Settings.LR = 1e30
	wantFailure(t, job, "NaN", "--lr")
}

func TestATinyLogTrainsEveryModel(t *testing.T) {
	path := write(t, []byte("user,item,skill,correct\na,x,s,1\na,y,t,0\nb,x,s,0\nb,y,t,1\nc,x,s,1\nc,z,,0\nd,y,t,1\nd,x,s,0\n"))
	eachVariant(t, func(t *testing.T, v variant) {
		for _, kind := range []string{"strong", "weak"} {
			job := v.job(t, path)
			job.Reading.Discrete, job.Reading.Continuous, job.Split.Kind = nil, nil, kind
			if v.model == "fsrs" {
				wantFailure(t, job, "needs the time of each review", "--time-column")
				continue
			}
			if result, _ := train(t, job); result.Test.Rows == 0 || !(*result.Test.LogLoss > 0) {
				t.Errorf("%s split: %v", kind, result)
			}
		}
	})
}

func TestHistoriesOfOneAndOfAHundredThousandAnswers(t *testing.T) {
	generator := rand.New(rand.NewPCG(1, 1))
	file := func(prefix string) string {
		var text strings.Builder
		text.WriteString("user,item,correct\n")
		for student, answers := range []int{1, 100_000, 1, 30} {
			for range answers {
				item := generator.IntN(5)
				fmt.Fprintf(&text, "%s%d,%d,%t\n", prefix, student, item, generator.IntN(6) > item)
			}
		}
		return write(t, []byte(text.String()))
	}
	job := named("dkt").job(t, file("a"))
	job.Valid, job.Test, job.Reading.Discrete, job.Reading.Continuous = file("b"), file("c"), nil, nil
	job.Settings.BPTT, job.Settings.Epochs = 100, 1
	result, _ := train(t, job)
	if want := (training.Rows{Train: 100_032, Valid: 100_032, Test: 100_032}); result.Rows != want || *result.Test.AUC < 0.72 {
		t.Errorf("%+v: %v", result.Rows, result)
	}
	// Validation runs in windows of --bptt on the device, and predict in windows of its own.
	job.Test, job.Out = job.Valid, t.TempDir()
	job.Valid = file("d")
	asTest, _ := train(t, job)
	if !near.Equal(*asTest.Test.LogLoss, *result.Valid.LogLoss, 1e-7) {
		t.Errorf("the same rows have the log loss %v as test and %v as validation", *asTest.Test.LogLoss, *result.Valid.LogLoss)
	}
}
