package report

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"mastery/internal/base/near"
	"mastery/internal/inspect/breakdown"
	"mastery/internal/model/metrics"
)

// exam has 200 students and 60 items. Truth may change a correct prediction into the real chance.
func exam(seed uint64, truth func(item int, p float64) (predicted, actual float64)) *breakdown.Answers {
	generator, a := rand.New(rand.NewPCG(seed, 0)), &breakdown.Answers{Students: make([]string, 200), Items: make([]string, 60)}
	for student := range a.Students {
		ability := 1.5 * generator.NormFloat64()
		for item := range a.Items {
			predicted, actual := truth(item, 1/(1+math.Exp(float64(item%5-2)/2-ability)))
			a.Scored = append(a.Scored, metrics.Answer{Student: int32(student), P: float32(predicted), Correct: generator.Float64() < actual})
			a.Item, a.Earlier = append(a.Item, int32(item)), append(a.Earlier, int32(item))
		}
	}
	return a
}

func TestMisjudgedItemsAreFoundAndOthersLeft(t *testing.T) {
	planted := exam(1, func(item int, p float64) (float64, float64) {
		switch item {
		case 12:
			return p, p / 2
		case 17:
			return p / 2, p
		}
		return p, p
	})
	var got []int32
	for _, f := range misjudged(planted) {
		got = append(got, f.item)
	}
	if slices.Sort(got); !slices.Equal(got, []int32{12, 17}) {
		t.Errorf("the misjudged items are %v", got)
	}
	for seed := range uint64(10) {
		if found := misjudged(exam(seed, func(_ int, p float64) (float64, float64) { return p, p })); len(found) > 0 {
			t.Errorf("seed %d: item %d is predicted rightly, and listed", seed, found[0].item)
		}
	}
}

func TestComponentsOfACross(t *testing.T) {
	// The arms lie along (1, 1, 0) and (0, 0, 1), around (5, 5, 5).
	places, shares := principalComponents(mat.NewDense(4, 3, []float64{7, 7, 5, 3, 3, 5, 5, 5, 6, 5, 5, 4}))
	if len(shares) != 2 || !near.Equal(shares[0], 8.0/9, 1e-12) {
		t.Fatalf("the shares are %v", shares)
	}
	for component, want := range [][]float64{{math.Sqrt(8), math.Sqrt(8), 0, 0}, {0, 0, 1, 1}} {
		if !slices.EqualFunc(places[component], want, func(got, want float64) bool { return near.Equal(math.Abs(got), want, 1e-12) }) {
			t.Errorf("component %d is %v", component, places[component])
		}
	}
}

func TestAxesCoverTheirRangeWithDistinctTicks(t *testing.T) {
	generator := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		scale := math.Pow(10, float64(generator.IntN(9)-5))
		low := scale * generator.NormFloat64()
		high := low + scale*float64(generator.IntN(3))*generator.Float64()
		a := numberAxis("", low, high, 0.001)
		distinct := slices.CompactFunc(slices.Clone(a.Ticks), func(x, y tick) bool { return x.Text == y.Text })
		if a.Min > low || a.Max < high || len(a.Ticks) < 2 || len(a.Ticks) > 7 || len(distinct) != len(a.Ticks) {
			t.Fatalf("%v to %v gives %+v", low, high, a)
		}
	}
}

func TestRunsAreNamedApart(t *testing.T) {
	got := shortNames([]string{"sweep/fm/fold0", "sweep/dkt/fold0/", "./sweep/fm/fold0"})
	if fm := filepath.Join("fm", "fold0"); !slices.Equal(got, []string{fm, filepath.Join("dkt", "fold0"), fm}) {
		t.Errorf("the names are %q", got)
	}
}
