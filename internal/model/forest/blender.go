package forest

import (
	"math"

	"mastery/internal/base/sparse"
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// A word has a lane of 16 bits for each of four rows, so one addition asks a level's question of them all.
//
// A lane holds a column's place among the ramps: laneZero + 2k at the start of ramp k, and 1 more within it.
const (
	lanes, laneBits = 4, 16
	laneOnes        = 0x0001_0001_0001_0001
	laneTops        = laneOnes << (laneBits - 1)
	laneZero        = 1 << (laneBits - 2)
	// farthestRamp keeps a lane's top bit clear. Values beyond it are all alike.
	farthestRamp = laneZero/2 - 2
)

// Blender is the fast twin of adding up Forest.leaf for each tree, with the same bits. It is for one goroutine at a time.
type Blender struct {
	forest *Forest
	// addends follows Starts. Each carries into a lane's top bit where the column is past the start of that ramp.
	addends []uint64
	// far is laneTops for each tree with a ramp that a lane cannot hold, and otherwise 0.
	far []uint64
	// columns is (lanes, Width), and places has a word for each column.
	columns []float32
	places  []uint64
}

// Blender returns a new blender of the forest.
func (f *Forest) Blender() *Blender {
	b := &Blender{f, make([]uint64, len(f.Starts)), make([]uint64, f.Trees()), make([]float32, lanes*f.Width), make([]uint64, f.Width)}
	for i, start := range f.Starts {
		if ramp := float64(start) / Ramp; math.Abs(ramp) < farthestRamp && ramp == math.Floor(ramp) {
			b.addends[i] = laneTops - (laneOf(start)+1)*laneOnes
		} else {
			b.far[i/f.Depth] = laneTops
		}
	}
	return b
}

func laneOf(value float32) uint64 {
	ramps := float64(value) / Ramp
	if !(math.Abs(ramps) < farthestRamp) {
		ramps = math.Copysign(farthestRamp, ramps)
	}
	return uint64(laneZero + int64(math.Floor(ramps)+math.Ceil(ramps)))
}

// BlendEncoded blends into p[row] for each of a log's rows that is asked.
func (f *Forest) BlendEncoded(encoded *features.Encoded, p []float32) {
	f.Blender().blend(encoded.Inputs[0], 0, func(i int) *float32 {
		if row := encoded.Rows[i]; row != features.HistoryOnly {
			return &p[row]
		}
		return nil
	})
}

// blend skips the rows for which target returns nil.
func (b *Blender) blend(rows *sparse.Rows, deviations float32, target func(i int) *float32) {
	f := b.forest
	for i := 0; i < rows.Len(); {
		var targets [lanes]*float32
		used := 0
		clear(b.columns)
		for ; used < lanes && i < rows.Len(); i++ {
			if targets[used] = target(i); targets[used] != nil {
				densify(&f.Numbers, b.row(used), rows.Row(i))
				used++
			}
		}
		logits := b.logits(used)
		for lane, p := range targets[:used] {
			if f.Base != nil {
				logits[lane] += deviations * b.row(lane)[f.Base.Spread]
			}
			*p += f.shareIn(b.row(lane)) * (learn.Probability(float64(logits[lane])) - *p)
		}
	}
}

func (b *Blender) row(lane int) []float32 { return b.columns[lane*len(b.places):][:len(b.places)] }

// logits returns those of the first lanes. Most trees meet no ramp, and then take no branch.
func (b *Blender) logits(used int) (sums [lanes]float32) {
	f := b.forest
	clear(b.places)
	for lane := range used {
		sums[lane] = f.linear(b.row(lane))
		if f.Trees() == 0 {
			continue
		}
		for column, value := range b.row(lane) {
			b.places[column] |= laneOf(value) << (lane * laneBits)
		}
	}
	for tree, far := range b.far {
		leaves := f.Leaves[tree<<f.Depth:]
		numbers, inRamp := descend(b.places, f.Asks[tree*f.Depth:][:f.Depth], b.addends[tree*f.Depth:])
		inRamp |= far
		for lane := range used {
			if inRamp>>(laneBits-1)&1 == 0 {
				sums[lane] += leaves[uint16(numbers)]
			} else {
				sums[lane] += f.leaf(b.row(lane), tree, 0, 0)
			}
			numbers, inRamp = numbers>>laneBits, inRamp>>laneBits
		}
	}
	return sums
}

// descend returns each lane's leaf of one tree, and sets the top bit of a lane that lies within a ramp.
func descend(places []uint64, asks []int32, addends []uint64) (numbers, inRamp uint64) {
	addends = addends[:len(asks)]
	for level, column := range asks {
		past := places[column] + addends[level]
		numbers, inRamp = 2*numbers+past>>(laneBits-1)&laneOnes, inRamp|(past^(past-laneOnes))
	}
	return numbers, inRamp
}
