package gibbs

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/base/sparse"
	"mastery/internal/engine/cpu/kernel"
	"mastery/internal/features"
)

// definition is the FM as it is written, with its sum over pairs.
func definition(t *table, row []sparse.Entry) float64 {
	y := float64(t.intercept)
	for k, a := range row {
		y += float64(a.Value) * float64(t.Row(int(a.ID))[t.dim])
		for _, b := range row[:k] {
			for f := range t.dim {
				y += float64(a.Value*b.Value) * float64(t.Row(int(a.ID))[f]) * float64(t.Row(int(b.ID))[f])
			}
		}
	}
	return y
}

func sampleChain(t *testing.T, kernels kernel.Set, dim, threads int) *chain {
	t.Helper()
	l := start(t, problem(t, data.Sample(5000, 1), features.Config{Set: "last"}, 1, 1))
	return newChain(kernels, l.rows, l.labels, l.fields, dim, 1, threads)
}

func TestASweepKeepsEveryLatentValue(t *testing.T) {
	for _, kernels := range kernel.Available() {
		for _, dim := range []int{1, 6, 20} {
			c := sampleChain(t, kernels, dim, 2)
			if !slices.ContainsFunc(c.rounds, func(r round) bool { return len(r.pieces) > len(r.long) }) {
				t.Fatal("no column is long")
			}
			c.sweep(1)
			// Without rounds a sweep stops once it has drawn the latent values, which the twin then shows.
			twin := sampleChain(t, kernels, dim, 1)
			twin.sweep(1)
			twin.rounds = nil
			twin.sweep(2)
			c.sweep(2)
			for i, label := range c.labels {
				latent := func(c *chain) float64 {
					return definition(c.table, c.rows.Row(i)) + float64(c.state.Row(i)[dim+1]-c.shift)
				}
				if got, want := latent(c), latent(twin); !near.Equal(got, want, 1e-3) || want*float64(2*label-1) < -1e-3 {
					t.Fatalf("%s, dim %d: row %d with outcome %d had the latent value %v, and has %v", kernels.Name(), dim, i, label, want, got)
				}
			}
		}
	}
}

// The FM is linear in each parameter, so a step of 1 gives its slope. The sizes lie on both sides of a panel's edge.
func TestAGramMatrixHasTheProductsOfTheSlopes(t *testing.T) {
	for _, kernels := range kernel.Available() {
		for _, dim := range []int{2, 14, 15, 31} {
			c := sampleChain(t, kernels, dim, 1)
			c.sweep(1)
			id := int(c.rows.Row(0)[1].ID)
			w, parameters, entries := c.workers[0], c.Row(id), c.columns.Row(id)
			for len(entries) <= chunkRows {
				entries = slices.Concat(entries, entries)
			}
			design := mat.NewDense(len(entries), dim+2, nil)
			for i, entry := range entries {
				row := c.rows.Row(int(entry.ID))
				before := definition(c.table, row)
				for f, old := range parameters[:dim+1] {
					parameters[f]++
					design.Set(i, f, definition(c.table, row)-before)
					parameters[f] = old
				}
				design.Set(i, dim+1, float64(c.state.Row(int(entry.ID))[dim+1]-c.shift))
			}
			w.sumGram(parameters, entries)
			for f := range dim + 2 {
				for g, got := range w.ownGram.Row(f)[:f+1] {
					if want := mat.Dot(design.ColView(f), design.ColView(g)); !near.Equal(float64(got), want, 1e-3*(1+math.Abs(want))) {
						t.Fatalf("%s, dim %d: element %d, %d is %v, and not %v", kernels.Name(), dim, f, g, got, want)
					}
				}
			}
		}
	}
}

func TestThreadsDoNotChangeTheChain(t *testing.T) {
	one, four := sampleChain(t, kernel.Available()[0], 5, 1), sampleChain(t, kernel.Available()[0], 5, 4)
	for seed := range uint64(3) {
		if one.sweep(seed) != four.sweep(seed) || !slices.Equal(one.Flat(), four.Flat()) || len(four.workers) != 4 {
			t.Fatalf("sweep %d differs between 1 and %d workers", seed, len(four.workers))
		}
	}
}

func TestGroupsShareNoRow(t *testing.T) {
	const ids, count = 300, 40
	generator, rows := rand.New(rand.NewPCG(1, 1)), sparse.NewRows(0, 0)
	for range count {
		var row []sparse.Entry
		for _, id := range generator.Perm(ids)[:generator.IntN(100)] {
			row = append(row, sparse.Entry{ID: int32(id), Value: 1})
		}
		rows.Append(row)
	}
	groups := colour(transpose(rows, ids), count)
	if all := slices.Sorted(slices.Values(slices.Concat(groups...))); len(all) != ids || len(slices.Compact(all)) != ids || len(groups) <= 64 {
		t.Fatalf("%d groups hold %v", len(groups), all)
	}
	for i := range count {
		for _, group := range groups {
			if others := slices.DeleteFunc(slices.Clone(rows.Row(i)), func(e sparse.Entry) bool { return !slices.Contains(group, e.ID) }); len(others) > 1 {
				t.Fatalf("row %d has %v of one group", i, others)
			}
		}
	}
}

func TestTruncatedNormalsHaveTheirMoments(t *testing.T) {
	noise, draws := newNoise(1, "", 0), make([]float64, 100_000)
	for _, bound := range []float64{-9, -5, -0.5, 0, 0.75, 3.5, 6} {
		for i := range draws {
			z, _ := noise.below(float32(-bound))
			draws[i] = float64(-z)
		}
		wantMean := distuv.UnitNormal.Prob(bound) / distuv.UnitNormal.CDF(-bound)
		wantVariance := 1 + bound*wantMean - wantMean*wantMean
		mean, variance := stat.MeanVariance(draws, nil)
		if slices.Min(draws) < bound || !near.Equal(mean, wantMean, 0.01) || !near.Equal(variance/wantVariance, 1, 0.03) {
			t.Errorf("above %v: mean %v and variance %v, for %v and %v", bound, mean, variance, wantMean, wantVariance)
		}
	}
	if z, share := noise.below(float32(math.NaN())); !math.IsNaN(float64(z)) || !math.IsNaN(share) {
		t.Error("NaN does not spread")
	}
}

func TestTheTablesFollowTheNormalDistribution(t *testing.T) {
	noise := newNoise(1, "", 0)
	twin, drawn := *noise, make([]float32, 100_000)
	noise.normals(drawn)
	bounds := []float32{math.Nextafter32(-4, 0), math.Nextafter32(reach-1, 0)} // the ends of the table
	for _, got := range drawn {
		share := twin.uniform()
		if want := math.Sqrt2 * math.Erfinv(2*share-1); !near.Equal(float64(got), want, 2e-5) {
			t.Fatalf("the quantile of %v is %v, and not %v", share, got, want)
		}
		bounds = append(bounds, float32(20*share-10))
	}
	for _, y := range bounds {
		if _, got := noise.below(y); !near.Equal(got/distuv.UnitNormal.CDF(float64(y)), 1, 5e-5) {
			t.Fatalf("the share under %v is %v", y, got)
		}
	}
}

// With no noise to speak of, drawing in turn is a pass of Gauss-Seidel.
func TestAFeatureIsDrawnOneParameterAfterAnother(t *testing.T) {
	generator := rand.New(rand.NewPCG(1, 1))
	for _, dim := range []int{1, 4, 5} {
		c := sampleChain(t, kernel.Available()[0], dim, 1)
		w, size := c.workers[0], dim+1
		for i := range w.ownGram.Flat() {
			w.ownGram.Data[i] = 1e12 * generator.Float32()
		}
		want := make([]float64, size)
		for f := range size {
			row := w.ownGram.Row(f)
			row[f] += 1e12
			want[f] = float64(w.ownGram.Row(size)[f])
			for g := range f {
				want[f] -= float64(row[g]) * want[g]
			}
			want[f] /= float64(row[f])
		}
		w.drawFeature(0, w.ownGram, w.change, newNoise(1, "", 0))
		for f := range size {
			if !near.Equal(float64(w.change[f]), want[f], 1e-4) {
				t.Fatalf("dim %d: the parameters moved by %v, and not %v", dim, w.change[:size], want)
			}
		}
	}
}

// Drawing from the prior and weighting by the likelihood gives the exact posterior of a tiny problem.
func TestThePosteriorIsThatOfImportanceSampling(t *testing.T) {
	const dim = 2
	fields, rows, labels := sparse.Fields{0, 2, 4}, sparse.NewRows(0, 0), []int8{1, 1, 0, 1, 0, 0}
	for i, pair := range [][2]int32{{0, 2}, {0, 2}, {0, 3}, {1, 3}, {1, 2}, {0, 2}} {
		rows.Append([]sparse.Entry{{ID: pair[0], Value: 1}, {ID: pair[1], Value: 0.3 + 0.1*float32(i)}})
	}
	asked := [][]sparse.Entry{rows.Row(0), rows.Row(2), rows.Row(3), rows.Row(4), {{ID: standIn(fields, 0), Value: 1}, {ID: 2, Value: 1}}}
	c := newChain(kernel.Available()[0], rows, labels, fields, dim, 1, 1)
	average := func(draws int, next func(i int) (weight float64)) []float64 {
		means, total := make([]float64, len(asked)), 0.0
		for i := range draws {
			weight := next(i)
			total += weight
			for j, row := range asked {
				means[j] += weight / total * (probit(float32(definition(c.table, row))) - means[j])
			}
		}
		return means
	}
	got := average(30_000, func(i int) float64 { c.sweep(uint64(i)); return 1 })

	generator := rand.New(rand.NewPCG(5, 6))
	want := average(400_000, func(int) float64 {
		c.intercept = float32(generator.NormFloat64() / math.Sqrt(interceptPrecision))
		for field := range fields.Len() {
			for f := range dim + 1 {
				mean, spread := generator.NormFloat64(), math.Sqrt(precisionRate/generator.ExpFloat64())
				for _, id := range []int32{fields[field], fields[field] + 1, standIn(fields, field)} {
					c.Row(int(id))[f] = float32(mean + spread*generator.NormFloat64())
				}
			}
		}
		likelihood := 1.0
		for i, label := range labels {
			likelihood *= probit(float32(2*label-1) * float32(definition(c.table, rows.Row(i))))
		}
		return likelihood + 1e-300
	})
	for j := range asked {
		if !near.Equal(got[j], want[j], 0.025) {
			t.Fatalf("the chain predicts %.3f, and the exact posterior %.3f", got, want)
		}
	}
}
