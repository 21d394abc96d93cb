package linear

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/base/peertest"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
	"mastery/internal/model/learn"
)

func start(t *testing.T, log *data.Log, config features.Config, l2 float64, threads int) (*solver, *features.Encoder) {
	t.Helper()
	view := timeline.Whole(log, 0)
	encoder, _, err := fitting.Fit(config, view, nil)
	if err != nil {
		t.Fatal(err)
	}
	learner, err := Learn(&learn.Problem{Settings: learn.Settings{L2: l2}, Features: encoder, Training: view, Threads: threads})
	if err != nil {
		t.Fatal(err)
	}
	return learner.(*solver), encoder
}

func converge(t *testing.T, s *solver) {
	t.Helper()
	for range 30 {
		progress, err := s.Advance()
		if err != nil || math.IsNaN(progress.Loss) {
			t.Fatalf("loss %v, error %v", progress.Loss, err)
		}
		if progress.Converged {
			return
		}
	}
	if s.l2 > 0 { // without a penalty, some weights may have no finite optimum
		t.Fatal("no convergence in 30 steps")
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// definition computes the objective and its gradient as they are written.
func definition(s *solver) (value float64, gradient []float64) {
	last := len(s.point) - 1
	gradient = make([]float64, len(s.point))
	for id, weight := range s.point[:last] {
		value, gradient[id] = value+s.l2*weight*weight/2, s.l2*weight
	}
	for i, label := range s.labels {
		logit := s.point[last]
		for _, entry := range s.rows.Row(i) {
			logit += s.point[entry.ID] * float64(entry.Value)
		}
		value -= math.Log(sigmoid(float64(2*label-1) * logit))
		miss := sigmoid(logit) - float64(label)
		gradient[last] += miss
		for _, entry := range s.rows.Row(i) {
			gradient[entry.ID] += miss * float64(entry.Value)
		}
	}
	return value, gradient
}

func checkOptimum(t *testing.T, s *solver) {
	t.Helper()
	converge(t, s)
	value, gradient := definition(s)
	if largest := floats.Norm(gradient, math.Inf(1)); !(largest < 5e-3) || !near.Equal(value, s.value, 1e-9*(1+value)) {
		t.Errorf("the gradient reaches %g; the objective is %v, and reported as %v", largest, value, s.value)
	}
}

func TestTheGradientVanishes(t *testing.T) {
	log := data.Sample(2500, 1)
	for _, set := range []string{"ui", "s", "wf", "uiswfa", "last", "das3h", "best-lr"} {
		for _, l2 := range []float64{0, 1, 1e12} {
			for _, raw := range []bool{false, true} {
				t.Run(fmt.Sprint(set, l2, raw), func(t *testing.T) {
					s, _ := start(t, log, features.Config{Set: set, RawCounts: raw}, l2, 1)
					checkOptimum(t, s)
				})
			}
		}
	}
}

func TestSeveralThreadsReachTheOptimum(t *testing.T) {
	s, _ := start(t, data.Sample(40_000, 1), features.Config{Set: "best-lr"}, 1, 3)
	if checkOptimum(t, s); len(s.preconditioner.shards) != 3 {
		t.Errorf("the work had %d shards", len(s.preconditioner.shards))
	}
}

func TestFeaturesOutsideTheCoreReachTheOptimum(t *testing.T) {
	log, generator := &data.Log{}, rand.New(rand.NewPCG(1, 2))
	for row := range 6000 {
		answer(log, row/4, generator.IntN(1000), 0.5, generator)
	}
	s, _ := start(t, log, features.Config{Set: "ui"}, 1, 1)
	if checkOptimum(t, s); len(s.preconditioner.core) >= len(s.point)-s.preconditioner.leaves {
		t.Errorf("the core has %d of %d features", len(s.preconditioner.core), len(s.point))
	}
}

// With one skill an answer, skills meet only in the intercept, so their blocks are nearly the whole Hessian.
func TestEachOfManySkillsHasABlock(t *testing.T) {
	const skills = 400
	log, generator := &data.Log{Skills: &data.SetColumn{}}, rand.New(rand.NewPCG(1, 2))
	for row := range 8000 {
		skill := (row/40*2 + generator.IntN(3)) % skills
		answer(log, row/40, 3*skill+generator.IntN(3), 0.5, generator)
		log.Skills.Append(fmt.Sprint(skill))
	}
	s, _ := start(t, log, features.Config{Set: "iswf"}, 1, 1)
	converge(t, s)
	if checkOptimum(t, s); len(s.preconditioner.blocks) != skills+1 {
		t.Fatalf("there are %d blocks", len(s.preconditioner.blocks))
	}
	direction, product, back := draw(len(s.point), 0, 1, generator), make([]float64, len(s.point)), make([]float64, len(s.point))
	// Within one block, the preconditioner inverts the Hessian.
	for id := range direction {
		if s.preconditioner.place[id] < 0 || s.preconditioner.place[id] >= 3 {
			direction[id] = 0
		}
	}
	if err := s.preconditioner.update(s.objective); err != nil {
		t.Fatal(err)
	}
	s.curve(product, direction, s.preconditioner.ridge)
	s.preconditioner.solve(back, product)
	for _, id := range s.preconditioner.core[:3] {
		if !near.Equal(back[id], direction[id], 1e-9) {
			t.Errorf("feature %d comes back as %v, not %v", id, back[id], direction[id])
		}
	}
}

func TestItemsWithCountersOfTheirOwnReachTheOptimum(t *testing.T) {
	log := data.Sample(6000, 1)
	log.Skills = nil
	s, _ := start(t, log, features.Config{Set: "das3h"}, 1, 1)
	checkOptimum(t, s)
}

func TestOneClassAndOneRowEnd(t *testing.T) {
	for _, rows := range []int{1, 300} {
		for _, l2 := range []float64{0, 1} {
			log := data.Sample(rows, 1)
			clear(log.Outcome)
			s, _ := start(t, log, features.Config{Set: "iswf"}, l2, 2)
			checkOptimum(t, s)
		}
	}
}

func TestAFullCoreInvertsTheHessian(t *testing.T) {
	s, _ := start(t, data.Sample(40_000, 2), features.Config{Set: "uiswf"}, 1, 2)
	if _, err := s.Advance(); err != nil {
		t.Fatal(err)
	}
	s.preconditioner = newPreconditioner(s.objective, s.preconditioner.partition)
	if err := s.preconditioner.update(s.objective); err != nil {
		t.Fatal(err)
	}
	want, product, got := make([]float64, len(s.point)), make([]float64, len(s.point)), make([]float64, len(s.point))
	for id := range want {
		want[id] = math.Sin(float64(id))
	}
	s.curve(product, want, s.preconditioner.ridge)
	if s.preconditioner.solve(got, product); !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("the solution is off by %g", floats.Distance(got, want, math.Inf(1)))
	}
}

func TestScikitLearnFindsTheSameWeights(t *testing.T) {
	s, _ := start(t, data.Sample(3000, 1), features.Config{Set: "best-lr"}, 2, 1)
	converge(t, s)
	text, err := json.Marshal(map[string]any{"rows": s.rows, "labels": s.labels, "point": s.point})
	path := filepath.Join(t.TempDir(), "problem.json")
	if err != nil || os.WriteFile(path, text, 0o600) != nil {
		t.Fatal("cannot write the problem", err)
	}
	peertest.Python(t, `
import json, sys, numpy, scipy.sparse, sklearn.linear_model
p = json.load(open(sys.argv[1]))
entries = p["rows"]["Entries"]
x = scipy.sparse.csr_matrix(([float(e["Value"]) for e in entries], [e["ID"] for e in entries], p["rows"]["Start"]))
m = sklearn.linear_model.LogisticRegression(C=0.5, solver="newton-cg", tol=1e-10).fit(x, p["labels"])
numpy.testing.assert_allclose(p["point"], [*m.coef_[0], *m.intercept_], atol=1e-4)
`, path)
}

func answer(log *data.Log, user, item int, logit float64, generator *rand.Rand) (correct bool) {
	log.User.Append(fmt.Sprint(user))
	log.Item.Append(fmt.Sprint(item))
	outcome := data.Wrong
	if generator.Float64() < sigmoid(logit) {
		outcome = data.Correct
	}
	log.Outcome = append(log.Outcome, outcome)
	return outcome == data.Correct
}

func draw(n int, mean, spread float64, generator *rand.Rand) (values []float64) {
	for range n {
		values = append(values, mean+spread*generator.NormFloat64())
	}
	return values
}

// checkRecovered compares by the root mean square, after a shift that the model cannot tell.
func checkRecovered(t *testing.T, name string, got, want []float64, shift, limit float64) {
	t.Helper()
	errors := floats.SubTo(make([]float64, len(got)), got, want)
	floats.AddConst(shift, errors)
	if size := floats.Norm(errors, 2) / math.Sqrt(float64(len(errors))); !(size < limit) {
		t.Errorf("%s is off by %.4f, and should be within %v", name, size, limit)
	}
}

func TestIRTRecoversAbilityAndEasiness(t *testing.T) {
	const users, items = 400, 300
	generator, log := rand.New(rand.NewPCG(1, 2)), &data.Log{}
	ability, easiness := draw(users, 0, 1, generator), draw(items, 0.5, 1, generator)
	for user := range users {
		for item := range items {
			answer(log, user, item, ability[user]+easiness[item], generator)
		}
	}
	s, _ := start(t, log, features.Config{Set: "ui"}, 1, 1)
	converge(t, s)
	// The penalty centres the abilities. An answer carries about 0.17 of information, so the standard errors are 0.14 and 0.12.
	centre := floats.Sum(ability) / users
	checkRecovered(t, "ability", s.point[:users], ability, centre, 0.17)
	checkRecovered(t, "easiness", s.point[users:users+items], easiness, s.point[users+items]-centre, 0.15)
}

func TestPFARecoversItsSlopes(t *testing.T) {
	const users, skills, tries = 2500, 6, 10
	generator, log := rand.New(rand.NewPCG(3, 4)), &data.Log{}
	easiness, win, fail := draw(skills, -0.3, 0.6, generator), draw(skills, 0.25, 0.1, generator), draw(skills, 0, 0.1, generator)
	for user := range users {
		for skill := range skills {
			for try, logit := 0, easiness[skill]; try < tries; try++ {
				if answer(log, user, skill, logit, generator) {
					logit += win[skill]
				} else {
					logit += fail[skill]
				}
			}
		}
	}
	s, _ := start(t, log, features.Config{Set: "swf", RawCounts: true}, 1, 1)
	converge(t, s)
	checkRecovered(t, "easiness", s.point[:skills], easiness, s.point[3*skills], 0.05)
	checkRecovered(t, "the slope of wins", s.point[skills:2*skills], win, 0, 0.02)
	checkRecovered(t, "the slope of fails", s.point[2*skills:3*skills], fail, 0, 0.02)
}

func TestTheGraphServesTheSolversModel(t *testing.T) {
	log := data.Sample(2000, 1)
	s, encoder := start(t, log, features.Config{Set: "best-lr"}, 1, 1)
	converge(t, s)
	weights, _ := s.Weights()
	predictor, err := Load(learn.Settings{}, encoder, weights)
	if err != nil {
		t.Fatal(err)
	}
	encoded, p := encoder.Bind(log).Encode(timeline.Whole(log, 0)), make([]float32, log.Len())
	predictor.(learn.Batcher).PredictEncoded(encoded, p)
	for i, row := range encoded.Rows {
		if want := sigmoid(dot(s.rows.Row(i), s.point)); !near.Equal(float64(p[row]), want, 1e-5) {
			t.Fatalf("row %d has %v, and should have %v", row, p[row], want)
		}
	}
}
