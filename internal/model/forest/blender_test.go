package forest

import (
	"math/rand/v2"
	"testing"

	"mastery/internal/base/sparse"
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

func plainLogit(f *Forest, columns []float32) float32 {
	sum := f.linear(columns)
	for tree := range f.Trees() {
		sum += f.leaf(columns, tree, 0, 0)
	}
	return sum
}

func TestABlenderGivesTheBitsOfThePlainSum(t *testing.T) {
	const trees, width, count = 30, 5, 1003
	random := rand.New(rand.NewPCG(3, 4))
	// Most numbers are near or on the ramps around 0, and some are around the farthest that a lane holds, or far beyond.
	edge := func() float32 {
		centres := []int{0, 0, 0, 0, 0, 0, 0, 0, 0, farthestRamp, -farthestRamp, 1 << 20}
		return float32(centres[random.IntN(len(centres))]+random.IntN(9)-4) * Ramp
	}
	for depth := 1; depth <= maxDepth; depth++ {
		f := &Forest{Numbers: features.Numbers{Width: width}, Share: 0.3, Depth: depth, Linear: make([]float32, width+1)}
		for column := range int32(width) {
			f.Columns, f.Factors, f.Linear[column] = append(f.Columns, column), append(f.Factors, 1), random.Float32()*1e-5
		}
		for range trees * depth {
			f.Asks, f.Starts = append(f.Asks, random.Int32N(width)), append(f.Starts, edge())
		}
		for range trees << depth {
			f.Leaves = append(f.Leaves, random.Float32()-0.5)
		}
		rows, got, want := sparse.NewRows(count, 0), make([]float32, count), make([]float32, count)
		for i := range count {
			var row []sparse.Entry
			columns := make([]float32, width)
			for column := range int32(width) {
				columns[column] = edge() + []float32{0, -1e-10, 1e-10, Ramp / 3}[random.IntN(4)]
				row = append(row, sparse.Entry{ID: column, Value: columns[column]})
			}
			rows.Append(row)
			got[i] = random.Float32()
			want[i] = got[i] + f.Share*(learn.Probability(float64(plainLogit(f, columns)))-got[i])
		}
		Stack{f}.Blenders().Blend(got, rows)
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("at depth %d, the row %v gives %v, want %v", depth, rows.Row(i), got[i], want[i])
			}
		}
	}
}

func TestRowsThatOnlyFeedAHistoryAreNotBlended(t *testing.T) {
	f := &Forest{Numbers: features.Numbers{Width: 1, Columns: []int32{0}, Factors: []float32{1}}, Share: 1, Depth: 1, Linear: []float32{1, 0}}
	const skipped = features.HistoryOnly
	encoded := &features.Encoded{Rows: []int32{skipped, 4, 0, skipped, skipped, 3, 1, skipped, 2, skipped}}
	encoded.Inputs = []*sparse.Rows{sparse.NewRows(len(encoded.Rows), 0)}
	for _, row := range encoded.Rows {
		encoded.Inputs[0].Append([]sparse.Entry{{Value: float32(row)}})
	}
	p := make([]float32, 5)
	f.BlendEncoded(encoded, p)
	for row, got := range p {
		if want := learn.Probability(float64(row)); got != want {
			t.Errorf("row %d has %v, want %v", row, got, want)
		}
	}
}
