package gibbs

import (
	"math"

	"mastery/internal/base/sparse"
	"mastery/internal/engine/cpu/kernel"
)

// blockRows is the most rows that a table scores at once.
const blockRows = 2048

// table is one value of all the parameters. A feature's row has its embedding, then its weight, and
// then zeros, of which there is at least one.
type table struct {
	kernel.Matrix
	kernels   kernel.Set
	dim       int
	intercept float32
	// squares has each embedding's squared length.
	squares []float32
	// embedding is 1 in the embedding's columns. It and zeros are as long as a row.
	embedding, zeros []float32
}

func newTable(kernels kernel.Set, features, dim int) *table {
	width := roundUp(dim+2, kernels.Width())
	t := &table{Matrix: kernel.NewMatrix(features, width), kernels: kernels, dim: dim, squares: make([]float32, features)}
	t.embedding, t.zeros = make([]float32, width), make([]float32, width)
	for i := range dim {
		t.embedding[i] = 1
	}
	return t
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// measure must follow any change of the embeddings.
func (t *table) measure() { t.kernels.RowDots(t.squares, t.Matrix, t.Matrix, t.embedding) }

// score sets y to the FM's value on len(y) rows from first, and sums to each one's Σ x·parameters.
func (t *table) score(y []float32, sums kernel.Matrix, rows *sparse.Rows, first int) {
	var starts [blockRows + 1]int32
	for i := range len(y) + 1 {
		starts[i] = int32(rows.Start[first+i] - rows.Start[first])
	}
	t.kernels.EmbeddingBag(sums, t.zeros, kernel.Sparse{Start: starts[:], Entries: rows.Entries[rows.Start[first]:]}, t.Matrix, kernel.NoFloor)
	t.kernels.RowDots(y, sums, sums, t.embedding)
	for i, pairs := range y {
		for _, entry := range rows.Row(first + i) {
			pairs -= entry.Value * entry.Value * t.squares[entry.ID]
		}
		y[i] = t.intercept + sums.Data[i*sums.Stride+t.dim] + pairs/2
	}
}

// probit is the standard normal distribution function.
func probit(y float32) float64 { return math.Erfc(-float64(y)/math.Sqrt2) / 2 }
