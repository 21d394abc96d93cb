package cpu

import (
	"slices"

	"mastery/internal/base/sparse"
	"mastery/internal/engine/cpu/kernel"
	"mastery/internal/engine/graph"
)

func (w *worker) gather(op *graph.Instruction) pass {
	if w.at(op.In[0]).Columns != w.pad(op.Out.Columns()) {
		return w.gatherUnpadded(op)
	}
	picks := slices.Repeat([]sparse.Entry{{Value: 1}}, w.slotRoom(op.Input))
	return pass{forward: func() {
		table, slots := w.at(op.In[0]), w.at(op.Out)
		for slot, id := range w.batch.Inputs[op.Input].IDs {
			picks[slot].ID = id
		}
		w.Gather(slots, picks, table)
	}}
}

func (w *worker) gatherUnpadded(op *graph.Instruction) pass {
	return pass{forward: func() {
		table, slots := w.at(op.In[0]), w.at(op.Out)
		for slot, id := range w.batch.Inputs[op.Input].IDs {
			copy(slots.Row(slot), table.Row(int(id)))
		}
	}}
}

func (w *worker) embeddingBag(op *graph.Instruction) pass {
	zeros := w.vector(op.Out.Columns())
	return pass{
		func() { w.EmbeddingBag(w.at(op.Out), zeros, w.input(op.Input), w.at(op.In[0]), kernel.NoFloor) },
		func(out *graph.Value, in []*graph.Value) {
			clear(w.at(in[0]).Flat())
			w.Scatter(w.at(in[0]), w.input(op.Input), w.at(out))
		},
	}
}

func (w *worker) fm(op *graph.Instruction) pass {
	slots, sums := op.In[0], op.In[1]
	columns := sums.Columns()
	last, embedding := columns-1, 0
	if op.Pairs {
		embedding = last
	}
	half, ones, zeros := w.mask(columns, embedding, 0.5), w.mask(columns, embedding, 1), w.vector(columns)
	linear := w.vector(columns)
	linear[last] = 1
	perSlot := w.vector(w.slotRoom(op.Input))

	forward := func() {
		logits, sum := w.at(op.Out).Flat(), w.at(sums)
		if !op.Pairs {
			for i := range logits {
				logits[i] = sum.Data[i*sum.Stride+last]
			}
			return
		}
		x, halfNorms := w.input(op.Input), perSlot[:w.at(slots).Rows]
		w.RowDots(logits, sum, sum, half)
		w.RowDots(halfNorms, w.at(slots), w.at(slots), half)
		for i := range logits {
			var own float32
			for _, entry := range x.Entries[x.Start[i]:x.Start[i+1]] {
				own += entry.Value * entry.Value * halfNorms[entry.ID]
			}
			logits[i] += sum.Data[i*sum.Stride+last] - own
		}
	}
	backward := func(out *graph.Value, in []*graph.Value) {
		gradients := w.at(out).Flat()
		w.ScaleRows(w.at(in[1]), gradients, w.at(sums), ones, linear)
		if !op.Pairs {
			return
		}
		x, factors := w.input(op.Input), perSlot[:w.at(slots).Rows]
		clear(factors)
		for i, gradient := range gradients {
			for _, entry := range x.Entries[x.Start[i]:x.Start[i+1]] {
				factors[entry.ID] -= gradient * entry.Value * entry.Value
			}
		}
		w.ScaleRows(w.at(in[0]), factors, w.at(slots), ones, zeros)
	}
	return pass{forward, backward}
}

// fieldLayer multiplies each slot by its field's weights, and sums the products for each row. A batch
// has far fewer slots than rows times fields.
func (w *worker) fieldLayer(op *graph.Instruction) pass {
	slots, weights, bias := op.In[0], op.In[1], op.In[2]
	projected := w.matrix(w.slotRoom(op.Input), op.Out.Columns())
	dim := w.plan.FieldDim(op)
	product := w.newMatMul(dim, op.Out.Columns())
	eachField := func(do func(firstSlot, endSlot, firstWeight, endWeight int)) {
		fields := w.batch.Inputs[op.Input].Fields
		for f := range fields.Len() {
			do(int(fields[f]), int(fields[f+1]), f*dim, (f+1)*dim)
		}
	}
	forward := func() {
		a, all := w.at(slots), w.at(weights)
		eachField(func(first, end, top, bottom int) {
			product.forward(projected.Slice(first, end), a.Slice(first, end), all.Slice(top, bottom))
		})
		w.EmbeddingBag(w.at(op.Out), w.at(bias).Data, w.input(op.Input), projected, 0)
		w.drop(op, w.at(op.Out))
	}
	backward := func(out *graph.Value, in []*graph.Value) {
		gradient := w.activationGradient(op, out)
		product.sumRows(w.at(in[2]), gradient)
		a, all := w.at(slots), w.at(weights)
		clear(projected.Slice(0, a.Rows).Flat())
		w.Scatter(projected, w.input(op.Input), gradient)
		ofSlots, ofWeights := w.at(in[0]), w.at(in[1])
		eachField(func(first, end, top, bottom int) {
			product.backward(ofSlots.Slice(first, end), ofWeights.Slice(top, bottom),
				projected.Slice(first, end), a.Slice(first, end), all.Slice(top, bottom))
		})
	}
	return pass{forward, backward}
}
