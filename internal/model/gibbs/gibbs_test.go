package gibbs

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
	"mastery/internal/model/learn"
)

func problem(t *testing.T, log *data.Log, config features.Config, dim, sweeps int) *learn.Problem {
	t.Helper()
	view := timeline.Whole(log, 0)
	encoder, _, err := fitting.Fit(config, view, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &learn.Problem{Settings: learn.Settings{Dim: dim, Epochs: sweeps, Seed: 1}, Features: encoder, Training: view, Threads: 1}
}

func start(t *testing.T, p *learn.Problem) *learner {
	t.Helper()
	l, err := Learn(p)
	if err != nil {
		t.Fatal(err)
	}
	return l.(*learner)
}

func advance(t *testing.T, p *learn.Problem, l *learner, sweeps int) *predictor {
	t.Helper()
	for range sweeps {
		if progress, err := l.Advance(); err != nil || math.IsNaN(progress.Loss) {
			t.Fatal(progress, err)
		}
	}
	weights, _ := l.Weights()
	loaded, err := Load(p.Settings, p.Features, weights)
	if err != nil {
		t.Fatal(err)
	}
	return loaded.(*predictor)
}

func predict(p *predictor, q features.Question) float64 {
	var probability [1]float32
	p.Predict(&learn.Student{}, []features.Question{q}, probability[:])
	return float64(probability[0])
}

// class simulates students with an ability and two traits, who each answer some of the items.
func class(users, items int, share float64) (log *data.Log, truth func(user, item int) float64) {
	generator, log := rand.New(rand.NewPCG(7, 8)), &data.Log{}
	traits := make([][3]float64, users+items)
	for i := range traits {
		traits[i] = [3]float64{0.3 + 0.6*generator.NormFloat64(), 0.6 * generator.NormFloat64(), 0.6 * generator.NormFloat64()}
	}
	truth = func(user, item int) float64 {
		u, v := traits[user], traits[users+item]
		return probit(float32(u[0] + v[0] + u[1]*v[1] + u[2]*v[2]))
	}
	for pair := range users * items {
		if user, item := pair/items, pair%items; generator.Float64() < share {
			log.User.Append(fmt.Sprint(user))
			log.Item.Append(fmt.Sprint(item))
			if log.Outcome = append(log.Outcome, data.Wrong); generator.Float64() < truth(user, item) {
				log.Outcome[log.Len()-1] = data.Correct
			}
		}
	}
	return log, truth
}

func TestIntervalsCoverTheTruthAsOftenAsTheySay(t *testing.T) {
	const users, items = 200, 80
	log, truth := class(users, items, 0.6)
	// With no dimension to spare, the chain takes thousands of sweeps to find the second trait.
	p := problem(t, log, features.Config{Set: "ui"}, 4, 600)
	model := advance(t, p, start(t, p), p.Epochs)
	for _, level := range []float64{0.5, 0.9} {
		covered := 0.0
		for pair := range users * items {
			user, item := pair/items, pair%items
			q := features.Question{User: p.Features.Users.ID(fmt.Sprint(user)), Item: p.Features.Items.ID(fmt.Sprint(item))}
			if low, high := model.Interval(&learn.Student{}, &q, level); float64(low) <= truth(user, item) && truth(user, item) <= float64(high) {
				covered += 1.0 / (users * items)
			}
		}
		if t.Logf("the %v interval covers %.3f", level, covered); !near.Equal(covered, level, 0.04) {
			t.Fail()
		}
	}
}

func TestANewStudentIsAnAverageOneWithAWiderInterval(t *testing.T) {
	const users, items = 150, 30
	log, truth := class(users, items, 1)
	p := problem(t, log, features.Config{Set: "ui"}, 2, 400)
	model := advance(t, p, start(t, p), p.Epochs)
	var bias, newWidth, knownWidth float64
	for item := range items {
		q := features.Question{User: p.Features.Users.ID("new"), Item: features.ID(item)}
		bias += predict(model, q) / items
		for user := range users {
			bias -= truth(user, item) / (users * items)
		}
		low, high := model.Interval(&learn.Student{}, &q, 0.9)
		newWidth, q.User = newWidth+float64(high-low), features.ID(item)
		low, high = model.Interval(&learn.Student{}, &q, 0.9)
		knownWidth += float64(high - low)
	}
	if !near.Equal(bias, 0, 0.02) || newWidth < 1.3*knownWidth {
		t.Errorf("a new student's bias is %.3f, and their intervals %.2f times as wide", bias, newWidth/knownWidth)
	}
}

func TestValidationAndPredictionAverageTheChainsOwnValues(t *testing.T) {
	p := problem(t, data.Sample(3000, 1), features.Config{Set: "iswf"}, 20, 10)
	p.Validation = p.Training
	l, log := start(t, p), p.Training.Log()
	sums, validated := make([]float64, log.Len()), make([]float32, log.Len())
	for sweep := 1; sweep <= p.Epochs; sweep++ {
		model := advance(t, p, l, 1)
		if err := l.Validate(validated); err != nil {
			t.Fatal(err)
		}
		if len(l.samples) <= 1 {
			clear(sums)
		}
		var student learn.Student
		i := 0
		for group := range p.Features.Bind(log).Groups(p.Training) {
			if group.First {
				student.Reset()
			}
			sums[i] += probit(float32(definition(l.table, p.Features.Encode(nil, &student.Student, &group.Turns[0].Question))))
			var predicted [1]float32
			model.Predict(&student, []features.Question{group.Turns[0].Question}, predicted[:])
			exact, rounded := sums[i]/float64(max(len(l.samples), 1)), float64(validated[group.Turns[0].Row])
			if !near.Equal(float64(predicted[0]), rounded, 1e-4) || !near.Equal(exact, rounded, 0.03) {
				t.Fatalf("sweep %d, row %d: predicted %v, validated %v, and %v before rounding", sweep, i, predicted[0], rounded, exact)
			}
			p.Features.Observe(&student.Student, group.Observed)
			i++
		}
	}
}

func TestThinningIsBoundedAndEndsOnTheLastSweep(t *testing.T) {
	for _, sweeps := range []int{1, 2, 5, 26, 200, 100_000} {
		chosen := thin(sweeps, 20)
		if len(slices.Compact(chosen)) != min(20, sweeps-sweeps/5) || chosen[0] <= sweeps/5 || chosen[len(chosen)-1] != sweeps {
			t.Errorf("of %d sweeps, %v are kept", sweeps, chosen)
		}
	}
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	p := problem(t, data.Sample(50, 1), features.Config{Set: "iswf"}, 3, 1)
	weights, _ := start(t, p).Weights()
	p.Dim++
	if _, err := Load(p.Settings, p.Features, weights); err == nil {
		t.Error("samples of another size were loaded")
	}
	p.Dim = maxDim + 1
	if _, err := Learn(p); err == nil || !strings.Contains(err.Error(), "--dim") {
		t.Errorf("too large a --dim gives %v", err)
	}
}
