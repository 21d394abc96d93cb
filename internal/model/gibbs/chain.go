package gibbs

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"mastery/internal/base/parallel"
	"mastery/internal/base/random"
	"mastery/internal/base/sparse"
	"mastery/internal/engine/cpu/kernel"
)

const (
	initialSpread = 0.1
	// interceptPrecision is weak, and only holds the intercept where all outcomes are alike.
	interceptPrecision = 0.1
	// precisionRate keeps the variance of a field of n features above about 2·precisionRate/n. The paper's 1
	// is too loose for fields of a few features, whose embeddings then overfit.
	precisionRate = 0.1
)

// chain is the Gibbs sampler. A sweep follows from the table, the priors' means and its seed, whatever the threads.
type chain struct {
	*table
	rows, columns *sparse.Rows
	labels        []int8
	fields        sparse.Fields
	// fieldOf covers the fields' features, and then a stand-in for each field, which no row has.
	fieldOf []int32
	// means and precisions have the prior of each field's dim + 1 columns.
	means, precisions []float64

	// state has for each row Σ x·embedding, then 1, and then the latent value less the FM's.
	state kernel.Matrix
	// shift is the intercept's change in this sweep, which the residuals of state lack.
	shift float32

	rounds  []round
	workers []*worker
	// grams has a matrix for each piece of a round, and changes a row for each long column.
	grams, changes kernel.Matrix
}

func newChain(kernels kernel.Set, rows *sparse.Rows, labels []int8, fields sparse.Fields, dim int, seed uint64, threads int) *chain {
	c := &chain{rows: rows, labels: labels, fields: fields, fieldOf: make([]int32, fields.Features()+fields.Len())}
	for field := range fields.Len() {
		for id := fields[field]; id < fields[field+1]; id++ {
			c.fieldOf[id] = int32(field)
		}
		c.fieldOf[standIn(fields, field)] = int32(field)
	}
	c.table, c.columns = newTable(kernels, len(c.fieldOf), dim), transpose(rows, len(c.fieldOf))
	c.means, c.precisions = make([]float64, fields.Len()*(dim+1)), make([]float64, fields.Len()*(dim+1))
	c.state = kernel.NewMatrix(rows.Len(), c.Columns)

	var pieces, long int
	for _, group := range colour(c.columns, rows.Len()) {
		r := newRound(c.columns, group, rows.Len())
		c.rounds, pieces, long = append(c.rounds, r), max(pieces, len(r.pieces)), max(long, len(r.long))
	}
	c.grams, c.changes = kernel.NewMatrix(pieces*c.gramRows(), c.Columns), kernel.NewMatrix(long, c.Columns)
	for range min(max(threads, 1), 1+len(rows.Entries)/(8*pieceRows)) {
		c.workers = append(c.workers, newWorker(c))
	}
	c.initialise(random.Stream(seed, "embeddings", 0))
	return c
}

func (c *chain) initialise(generator *rand.Rand) {
	for id := range c.Rows {
		// Raw counts would otherwise start the latent values far out, from where they return slowly.
		largest := float32(1)
		for _, entry := range c.columns.Row(id) {
			largest = max(largest, entry.Value, -entry.Value)
		}
		for f := range c.dim {
			c.Row(id)[f] = initialSpread * float32(generator.NormFloat64()) / largest
		}
	}
}

func (c *chain) each(tasks int, do func(w *worker, task int)) {
	parallel.For(len(c.workers), tasks, func(thread, task int) { do(c.workers[thread], task) })
}

// sweep draws every variable once, and returns the log loss of the parameters that it started from.
func (c *chain) sweep(seed uint64) (loss float64) {
	c.measure()
	blocks := roundUp(c.rows.Len(), blockRows) / blockRows
	losses, residuals := make([]float64, blocks), make([]float64, blocks)
	c.each(c.fields.Len()+blocks, func(w *worker, task int) {
		if block := task - c.fields.Len(); block < 0 {
			c.drawPrior(task, random.Stream(seed, "prior", task))
		} else {
			losses[block], residuals[block] = w.drawLatents(block*blockRows, newNoise(seed, "latents", block))
		}
	})
	c.drawIntercept(floats.Sum(residuals), random.Stream(seed, "intercept", 0))
	for i := range c.rounds {
		c.drawRound(&c.rounds[i], seed)
	}
	return floats.Sum(losses)
}

func (c *chain) prior(field int) (means, precisions []float64) {
	size := c.dim + 1
	return c.means[field*size:][:size], c.precisions[field*size:][:size]
}

// drawPrior draws each precision, from Gamma(1, precisionRate) a priori, and each mean, from N(0, 1). The stand-in is
// integrated out here, and drawn afresh later in the sweep.
func (c *chain) drawPrior(field int, generator *rand.Rand) {
	means, precisions := c.prior(field)
	sums, squares := make([]float64, len(means)), make([]float64, len(means))
	for id := c.fields[field]; id < c.fields[field+1]; id++ {
		for f, value := range c.Row(int(id))[:len(means)] {
			deviation := float64(value) - means[f]
			sums[f], squares[f] = sums[f]+float64(value), squares[f]+deviation*deviation
		}
	}
	n := float64(c.fields[field+1] - c.fields[field])
	for f := range means {
		precisions[f] = distuv.Gamma{Alpha: 1 + n/2, Beta: precisionRate + squares[f]/2, Src: generator}.Rand()
		means[f] = drawNormal(precisions[f]*sums[f], 1+n*precisions[f], generator)
	}
}

func (c *chain) drawIntercept(residual float64, generator *rand.Rand) {
	old, n := c.intercept, float64(c.rows.Len())
	c.intercept = float32(drawNormal(residual+n*float64(old), n+interceptPrecision, generator))
	c.shift = c.intercept - old
}

// gramRows counts a feature's parameters, and the residual.
func (c *chain) gramRows() int { return c.dim + 2 }

func (c *chain) gram(piece int) kernel.Matrix {
	return c.grams.Slice(piece*c.gramRows(), (piece+1)*c.gramRows())
}

func (c *chain) drawRound(r *round, seed uint64) {
	c.each(len(r.batches)+len(r.pieces), func(w *worker, task int) {
		if i := task - len(r.batches); i >= 0 {
			w.sumGram(c.Row(int(r.long[r.pieces[i].column].feature)), r.pieces[i].entries)
			copy(c.gram(i).Flat(), w.ownGram.Flat())
			return
		}
		noise := newNoise(seed, "features", int(r.batches[task][0]))
		for _, id := range r.batches[task] {
			w.drawShort(id, noise)
		}
	})
	for i, column := range r.long {
		gram := c.gram(column.first)
		for piece := column.first + 1; piece < column.end; piece++ {
			c.kernels.Add(gram.Flat(), gram.Flat(), c.gram(piece).Flat())
		}
		c.workers[0].drawFeature(column.feature, gram, c.changes.Row(i), newNoise(seed, "features", int(column.feature)))
	}
	c.each(len(r.pieces), func(w *worker, i int) {
		p := r.pieces[i]
		w.follow(c.Row(int(r.long[p.column].feature)), p.entries, c.changes.Row(p.column))
	})
}

// drawNormal draws from the normal distribution with that precision and the mean weighted/precision.
func drawNormal(weighted, precision float64, generator *rand.Rand) float64 {
	variance := 1 / precision
	return weighted*variance + math.Sqrt(variance)*generator.NormFloat64()
}
