package kernel

import (
	"math"

	"mastery/internal/base/sparse"
	"mastery/internal/engine/arithmetic"
)

// plain is the kernels in portable Go.
type plain struct{}

func (plain) Name() string { return "plain" }
func (plain) Width() int   { return 1 }

func addScaled(sum []float32, factor float32, row []float32) {
	row = row[:len(sum)]
	for j := range sum {
		sum[j] += factor * row[j]
	}
}

func raise(row []float32, floor float32) {
	for j := range row {
		row[j] = max(row[j], floor)
	}
}

func (plain) MatMul(c, start, a, b Matrix, floor float32) {
	for i := range c.Rows {
		row := c.Row(i)
		copy(row, start.Row(i))
		for k := range b.Rows {
			addScaled(row, a.Data[i*a.Stride+k], b.Row(k))
		}
		raise(row, floor)
	}
}

func (plain) TransposedMatMul(c, start, a, b Matrix) {
	for i := range c.Rows {
		row := c.Row(i)
		copy(row, start.Row(i))
		for k := range b.Rows {
			addScaled(row, a.Data[k*a.Stride+i], b.Row(k))
		}
	}
}

func (plain) Transpose(c, a Matrix) {
	for i := range a.Rows {
		for j, value := range a.Row(i) {
			c.Data[j*c.Stride+i] = value
		}
	}
}

func (plain) Gather(c Matrix, picks []sparse.Entry, b Matrix) {
	for i, pick := range picks[:c.Rows] {
		for j, value := range b.Row(int(pick.ID))[:c.Columns] {
			c.Row(i)[j] = pick.Value * value
		}
	}
}

func (plain) EmbeddingBag(c Matrix, bias []float32, x Sparse, b Matrix, floor float32) {
	for i := range c.Rows {
		row := c.Row(i)
		copy(row, bias)
		for _, entry := range x.Entries[x.Start[i]:x.Start[i+1]] {
			addScaled(row, entry.Value, b.Row(int(entry.ID)))
		}
		raise(row, floor)
	}
}

func (plain) Scatter(c Matrix, x Sparse, b Matrix) {
	for i := range b.Rows {
		for _, entry := range x.Entries[x.Start[i]:x.Start[i+1]] {
			addScaled(c.Row(int(entry.ID)), entry.Value, b.Row(i))
		}
	}
}

func (plain) RowDots(out []float32, a, b Matrix, scale []float32) {
	for i := range out {
		var sum float32
		other := b.Row(i)
		for j, value := range a.Row(i) {
			sum += value * other[j] * scale[j]
		}
		out[i] = sum
	}
}

func (plain) ScaleRows(c Matrix, factors []float32, a Matrix, scale, offset []float32) {
	for i := range c.Rows {
		row, source := c.Row(i), a.Row(i)
		for j := range row {
			row[j] = factors[i] * (source[j]*scale[j] + offset[j])
		}
	}
}

func (plain) Dropout(c, a Matrix, keys []uint32, drop arithmetic.Drop) {
	for i := range c.Rows {
		row, source := c.Row(i), a.Row(i)
		for j := range row {
			if drop.Keeps(keys[i], j) {
				row[j] = source[j] * drop.Scale()
			} else {
				row[j] = 0
			}
		}
	}
}

func (plain) Add(sum, a, b []float32) {
	for i := range sum {
		sum[i] = a[i] + b[i]
	}
}

// sigmoidLimit bounds a sigmoid's argument, which keeps its result clear of denormal numbers.
const sigmoidLimit = 80

func sigmoid(x float32) float32 {
	return float32(1 / (1 + math.Exp(-float64(max(x, -sigmoidLimit)))))
}

func (plain) Sigmoid(x []float32) {
	for i := range x {
		x[i] = sigmoid(x[i])
	}
}

func (plain) ReLUGradient(activations, gradient []float32, scale float32) {
	for i, activation := range activations {
		if activation > 0 {
			activations[i] = scale * gradient[i]
		} else {
			activations[i] = 0
		}
	}
}

func (plain) GRUCell(h Matrix, previous, gates, recurrent []float32) {
	d := h.Columns
	for i := range h.Rows {
		gate, state := gates[4*d*i:], recurrent[3*d*i:]
		for j := range d {
			r, z, nh := sigmoid(gate[j]+state[j]), sigmoid(gate[d+j]+state[d+j]), state[2*d+j]
			n := float32(math.Tanh(float64(gate[2*d+j] + r*nh)))
			h.Data[d*i+j] = z*previous[d*i+j] + (1-z)*n
			gate[j], gate[d+j], gate[2*d+j], gate[3*d+j] = r, z, nh, n
		}
	}
}

func (plain) GRUCellGradient(carried Matrix, gradient, previous, gates []float32) {
	d := carried.Columns
	for i := range carried.Rows {
		gate := gates[4*d*i:]
		for j := range d {
			at := d*i + j
			r, z, nh, n := gate[j], gate[d+j], gate[2*d+j], gate[3*d+j]
			dh := min(max(carried.Data[at]+gradient[at], -arithmetic.StateGradientLimit), arithmetic.StateGradientLimit)
			dn := dh * (1 - z) * (1 - n*n)
			gate[j] = dn * nh * r * (1 - r)
			gate[d+j] = dh * (previous[at] - n) * z * (1 - z)
			gate[2*d+j], gate[3*d+j] = dn*r, dn
			carried.Data[at] = dh * z
		}
	}
}

func (plain) Adam(p Moments, ids []int32, gradient Matrix, shares, l2 []float32, rate float32) {
	for i, id := range ids {
		value, mean, square := p.Value.Row(int(id)), p.Mean.Row(int(id)), p.Square.Row(int(id))
		for j, g := range gradient.Row(i) {
			g += shares[i] * l2[j] * value[j]
			mean[j] = arithmetic.Beta1*mean[j] + (1-arithmetic.Beta1)*g
			square[j] = arithmetic.Beta2*square[j] + (1-arithmetic.Beta2)*g*g
			value[j] -= rate * mean[j] / (float32(math.Sqrt(float64(square[j]))) + arithmetic.Epsilon)
		}
	}
}

func (plain) Slopes(c Matrix, picks []sparse.Entry, b Matrix, own, scaled, kept []float32) {
	for i, pick := range picks[:c.Rows] {
		for j, value := range b.Row(int(pick.ID))[:c.Columns] {
			factor := pick.Value*scaled[j] + kept[j]
			c.Row(i)[j] = factor * (value - factor*own[j])
		}
	}
}

func (plain) Move(c Matrix, picks []sparse.Entry, by, weights []float32, column int, own float32) {
	for _, pick := range picks {
		row, dot := c.Row(int(pick.ID)), float32(0)
		for j, value := range row {
			dot, row[j] = dot+value*weights[j], value+pick.Value*by[j]
		}
		row[column] -= pick.Value * (dot - pick.Value*own)
	}
}
