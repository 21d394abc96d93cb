package fitting

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mastery/internal/base/parallel"
	"mastery/internal/base/sparse"
)

// ridge is a weighted regression on sparse rows. Its first columns have a fixed penalty, and the rest the one that
// cross-validation chooses.
type ridge struct {
	rows             *sparse.Rows
	targets, weights []float64
	fixed, columns   int
}

const ridgeFolds, ridgeSteps, fixedPenalty = 5, 30, 1

// ridgePenalties begins with one that leaves the free columns out.
var ridgePenalties = []float64{1e6, 10, 3, 1, 0.3, 0.1}

func (r *ridge) add(row []sparse.Entry, target, weight float64) {
	r.rows.Append(row)
	r.targets, r.weights = append(r.targets, target), append(r.weights, weight)
}

func (r *ridge) predict(row int, w []float64) float64 {
	sum := w[r.columns]
	for _, entry := range r.rows.Row(row) {
		sum += w[entry.ID] * float64(entry.Value)
	}
	return sum
}

// fit returns the best weights, and the share of the squared error on held-out rows that the free columns remove.
func (r *ridge) fit(threads int) (intercept float32, weights []float32, gain float64) {
	squares := make([]float64, len(ridgePenalties))
	parallel.For(threads, len(ridgePenalties), func(_, i int) {
		for fold := range ridgeFolds {
			w := r.solve(ridgePenalties[i], fold)
			for row := fold; row < len(r.targets); row += ridgeFolds {
				squares[i] += r.weights[row] * math.Pow(r.predict(row, w)-r.targets[row], 2)
			}
		}
	})
	best := floats.MinIdx(squares)
	for _, weight := range r.solve(ridgePenalties[best], ridgeFolds) {
		weights = append(weights, float32(weight))
	}
	return weights[r.columns], weights[:r.columns], 1 - squares[best]/max(squares[0], 1e-12)
}

// solve leaves one fold of rows out, and returns the weights and then the intercept. It uses conjugate gradients,
// on columns scaled so that each has the penalty 1.
func (r *ridge) solve(penalty float64, without int) []float64 {
	const interceptScale = 10
	scales := slices.Concat(slices.Repeat([]float64{1 / math.Sqrt(fixedPenalty)}, r.fixed),
		slices.Repeat([]float64{1 / math.Sqrt(penalty)}, r.columns-r.fixed), []float64{interceptScale})
	// gather multiplies a value for each row by the transposed matrix.
	gather := func(value func(row int) float64) []float64 {
		sums := make([]float64, len(scales))
		for row, weight := range r.weights {
			if row%ridgeFolds == without {
				continue
			}
			weight *= value(row)
			sums[r.columns] += weight
			for _, entry := range r.rows.Row(row) {
				sums[entry.ID] += weight * float64(entry.Value)
			}
		}
		floats.Mul(sums, scales)
		return sums
	}
	w, scaled := make([]float64, len(scales)), make([]float64, len(scales))
	residual := gather(func(row int) float64 { return r.targets[row] })
	direction, size := slices.Clone(residual), floats.Dot(residual, residual)
	for step := 0; step < ridgeSteps && size > 1e-12; step++ {
		floats.MulTo(scaled, direction, scales)
		image := gather(func(row int) float64 { return r.predict(row, scaled) })
		floats.Add(image, direction)
		length, before := size/floats.Dot(direction, image), size
		floats.AddScaled(w, length, direction)
		floats.AddScaled(residual, -length, image)
		size = floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, size/before, direction)
	}
	return floats.MulTo(w, w, scales)
}
