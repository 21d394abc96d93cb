package irt

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"mastery/data/schema"
	"mastery/internal/base/near"
)

type planted struct {
	log                                      *schema.Log
	discriminations, difficulties, abilities []float64
}

// plant leaves a fifth of the answers out. For Rasch, the abilities have the deviation 1.5.
func plant(model Model, students, items int) (p planted) {
	generator, deviation := rand.New(rand.NewPCG(7, 1)), 1.0
	p.log = &schema.Log{}
	for item := range items {
		p.log.Item.IDs.Add(strconv.Itoa(item))
		p.discriminations, p.difficulties = append(p.discriminations, 0.7+1.3*generator.Float64()), append(p.difficulties, 3*generator.Float64()-1.5)
		if model == Rasch {
			p.discriminations[item], deviation = 1, 1.5
		}
	}
	for student := range students {
		p.abilities = append(p.abilities, deviation*generator.NormFloat64())
		for _, item := range generator.Perm(items)[:items*4/5] {
			outcome := schema.Wrong
			if generator.Float64() < 1/(1+math.Exp(-p.discriminations[item]*(p.abilities[student]-p.difficulties[item]))) {
				outcome = schema.Correct
			}
			p.add(strconv.Itoa(student), strconv.Itoa(item), outcome)
		}
	}
	return p
}

func (p planted) add(student, item string, outcome schema.Outcome) {
	p.log.User.Append(student)
	p.log.Item.Append(item)
	p.log.Outcome = append(p.log.Outcome, outcome)
}

func fit(t *testing.T, p planted, model Model) *Calibration {
	t.Helper()
	c, err := Fit(p.log, model, 20)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestErrorsFromPlantedValuesAreAsLargeAsTheirStandardErrors(t *testing.T) {
	for _, model := range []Model{TwoPL, Rasch} {
		p := plant(model, 600, 40)
		c, scores := fit(t, p, model), map[string][]float64{}
		for i, item := range c.Items {
			scores["difficulty"] = append(scores["difficulty"], (item.Difficulty.Value-p.difficulties[i])/item.Difficulty.SE)
			if model == TwoPL {
				scores["discrimination"] = append(scores["discrimination"], (item.Discrimination.Value-p.discriminations[i])/item.Discrimination.SE)
			}
		}
		for row := range c.AbilityTable().Rows {
			student, _ := strconv.Atoi(row[0])
			ability, _ := strconv.ParseFloat(row[3], 64)
			standardError, _ := strconv.ParseFloat(row[4], 64)
			scores["ability"] = append(scores["ability"], (ability-p.abilities[student])/standardError)
		}
		for name, z := range scores {
			if size := mat.NewVecDense(len(z), z).Norm(2) / math.Sqrt(float64(len(z))); !(size > 0.7 && size < 1.3) {
				t.Errorf("%s: the errors of %s are %.2f standard errors", model, name, size)
			}
		}
		if model == Rasch && !near.Equal(c.Deviation, 1.5, 0.15) {
			t.Errorf("the abilities' deviation is %v", c.Deviation)
		}
	}
}

func TestTheInformationIsTheCurvatureOfTheLikelihood(t *testing.T) {
	for _, model := range []Model{TwoPL, Rasch} {
		l := fit(t, plant(model, 60, 5), model).likelihood
		at := []float64{0.3, -1, 0.5, 0, 1, 1.2, 0.6, 2, 1, 0.8}[:l.items+l.slopes]
		var want mat.SymDense
		fd.Hessian(&want, func(parameters []float64) float64 {
			_, logPosterior := l.evaluate(parameters, make([]float64, len(at)))
			return -logPosterior
		}, at, &fd.Settings{Formula: fd.Central, Step: 1e-3})
		if got := l.information(at); !mat.EqualApprox(got, &want, 1e-4) {
			t.Errorf("%s: got\n%v, want\n%v", model, mat.Formatted(got), mat.Formatted(&want))
		}
	}
}

func TestFurtherTriesAndItemsThatTellNothingAreLeftOut(t *testing.T) {
	p := plant(TwoPL, 100, 5)
	want := fit(t, p, TwoPL)
	for row := range p.log.Len() {
		p.add(p.log.User.At(row), p.log.Item.At(row), schema.Correct)
		p.add(p.log.User.At(row), "easy", schema.Correct)
	}
	p.add("1", "rare", schema.Wrong)
	p.add("2", "rare", schema.Correct)
	got := fit(t, p, TwoPL)
	rows := slices.Collect(got.ItemTable().Rows)
	if *got.Items[0].Estimate != *want.Items[0].Estimate || strings.Join(rows[5], ",") != "easy,100,100,,,,,," || got.Items[6].Estimate != nil || len(got.Notes) != 2 {
		t.Errorf("got %v and %q", rows, got.Notes)
	}
	if _, err := Fit(p.log, TwoPL, 101); err == nil || !strings.Contains(err.Error(), "lower --min-answers") {
		t.Errorf("got %v", err)
	}
}
