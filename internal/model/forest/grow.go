package forest

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mastery/internal/base/fisher"
	"mastery/internal/base/parallel"
	"mastery/internal/base/random"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model/metrics"
)

const (
	rate = 0.15
	// leafPenalty is the curvature that is added to each leaf's, which holds back those of few rows.
	leafPenalty = 20
	// A tree's questions are chosen on searchRows rows and half of the columns. Its leaves are fitted to all the rows.
	searchRows = 16_000
	// patience is the number of trees without a lower validation loss after which growing stops.
	patience = 30
	// The linear part takes linearSteps, with the curvature of curvatureRows rows.
	linearSteps, curvatureRows, linearSpread = 5, 12_000, 0.3
)

// Config says how to grow a forest.
type Config struct {
	// Trees is the number to grow, or the most where there are validation rows.
	Trees   int
	Seed    uint64
	Threads int
}

// moments are the sums of some rows' gradients and curvatures.
type moments struct{ gradient, curvature float32 }

func (m *moments) add(other moments) {
	m.gradient, m.curvature = m.gradient+other.gradient, m.curvature+other.curvature
}

func (m moments) gain() float32 { return m.gradient * m.gradient / (m.curvature + leafPenalty) }

// grower adds trees to a forest.
type grower struct {
	*Forest
	*sample
	threads int
	random  *rand.Rand
	cuts    [][]float32
	// These have an element for each row.
	moments []moments
	nodes   []uint8
	// histograms has one for each thread: (nodes, bins).
	histograms [][256][bins]moments
}

// question is a level's: whether a column is past one of its cuts.
type question struct {
	column int
	cut    uint8
	gain   float32
}

// Grow fits a forest to the rows that training asks, with a Share of 1. Validation, unless it is nil, chooses the
// number of trees. The result is nil if the features have no numbers that vary.
func Grow(e *features.Encoder, training, validation *timeline.View, c Config) *Forest {
	f := &Forest{Numbers: e.Numbers(), Share: 1}
	g := &grower{Forest: f, sample: newSample(e, &f.Numbers, training, mostRows, c), threads: c.Threads, random: random.Stream(c.Seed, "forest", 1)}
	if g.cuts = g.sample.cuts(c.Threads); !slices.ContainsFunc(g.cuts, func(cuts []float32) bool { return cuts != nil }) {
		return nil
	}
	f.Depth = min(max(bits.Len(uint(len(g.correct)/1000)), 2), maxDepth)
	f.Linear = g.fitLinear(slices.Repeat([]fisher.Parameter{fisher.Free(0, linearSpread)}, f.Width), c.Threads)
	g.prepare(f, g.cuts, c.Threads)
	g.moments, g.nodes, g.histograms = make([]moments, len(g.correct)), make([]uint8, len(g.correct)), make([][256][bins]moments, c.Threads)

	var judge *sample
	if validation != nil {
		judge = newSample(e, &f.Numbers, validation, mostValidationRows, c)
		judge.prepare(f, g.cuts, c.Threads)
	}
	best, leastLoss := 0, math.Inf(1)
	for tree := 1; tree <= c.Trees && tree <= best+patience; tree++ {
		questions, leaves := g.addTree()
		if judge == nil {
			best = tree
		} else if loss := judge.lossAfter(questions, leaves, c.Threads); loss < leastLoss {
			best, leastLoss = tree, loss
		}
	}
	f.Asks, f.Starts, f.Leaves = f.Asks[:best*f.Depth], f.Starts[:best*f.Depth], f.Leaves[:best<<f.Depth]
	return f
}

// fitLinear fits the regression on centred columns, so that the prior does not pull on the intercept.
func (s *sample) fitLinear(priors []fisher.Parameter, threads int) (weights []float32) {
	means := make([]float64, s.width)
	for i := range min(len(s.correct), cutRows) {
		for column, value := range s.row(i) {
			means[column] += float64(value) / float64(min(len(s.correct), cutRows))
		}
	}
	intercept := fisher.Free(0, 10)
	for column, prior := range priors {
		intercept.Centre += prior.Centre * means[column]
	}
	fit := fisher.New(append(priors, intercept), func(w []float64, sums *fisher.Sums) {
		sums.InParts(threads, s.chunks(), func(chunk int, sums *fisher.Sums) {
			slopes := append(make([]float64, s.width, s.width+1), 1)
			for i := chunk * chunkRows; i < min((chunk+1)*chunkRows, len(s.correct)); i++ {
				for column, value := range s.row(i) {
					slopes[column] = float64(value) - means[column]
				}
				sums.Add(1/(1+math.Exp(-floats.Dot(w, slopes))), s.correct[i], 1, slopes)
			}
		})
	})
	fit.Thinning = len(s.correct)/curvatureRows + 1
	w := fit.Run(linearSteps)
	for _, weight := range w[:s.width] {
		weights = append(weights, float32(weight))
	}
	return append(weights, float32(w[s.width]-floats.Dot(w[:s.width], means)))
}

func (g *grower) addTree() (questions []question, leaves []float32) {
	g.inChunks(g.threads, func(_, first, end int) {
		for i := first; i < end; i++ {
			p := sigmoid(g.logits[i])
			if g.moments[i] = (moments{p, p * (1 - p)}); g.correct[i] {
				g.moments[i].gradient--
			}
		}
	})
	questions = g.chooseQuestions()
	sums := make([][256]moments, g.chunks())
	g.inChunks(g.threads, func(chunk, first, end int) {
		g.findLeaves(g.nodes[first:end], first, questions)
		for i := first; i < end; i++ {
			sums[chunk][g.nodes[i]].add(g.moments[i])
		}
	})
	for leaf := range 1 << g.Depth {
		var total moments
		for chunk := range sums {
			total.add(sums[chunk][leaf])
		}
		leaves = append(leaves, -rate*total.gradient/(total.curvature+leafPenalty))
	}
	for i, leaf := range g.nodes {
		g.logits[i] += leaves[leaf]
	}
	for _, q := range questions {
		g.Asks, g.Starts = append(g.Asks, int32(q.column)), append(g.Starts, g.cuts[q.column][q.cut])
	}
	g.Leaves = append(g.Leaves, leaves...)
	return questions, leaves
}

// findLeaves sets nodes to those that the rows from first on reach.
func (s *sample) findLeaves(nodes []uint8, first int, questions []question) {
	clear(nodes)
	for _, q := range questions {
		s.descend(nodes, first, q)
	}
}

func (s *sample) descend(nodes []uint8, first int, q question) {
	for i, bin := range s.binned[q.column][first:][:len(nodes)] {
		nodes[i] = 2*nodes[i] + (q.cut-bin)>>7 // which wraps around where the bin is past the cut
	}
}

// chooseQuestions searches a random stretch of the rows, which are in a random order.
func (g *grower) chooseQuestions() (questions []question) {
	columns := slices.DeleteFunc(g.random.Perm(g.width), func(column int) bool { return g.cuts[column] == nil })
	columns = columns[:(len(columns)+1)/2]
	rows := min((2*len(g.correct)+2)/3, searchRows)
	first := g.random.IntN(len(g.correct) - rows + 1)
	nodes, candidates := g.nodes[first:][:rows], make([]question, len(columns))
	clear(nodes)
	for level := range g.Depth {
		parallel.For(g.threads, len(columns), func(thread, i int) {
			candidates[i] = g.bestCut(&g.histograms[thread], columns[i], level, first, nodes)
		})
		best := slices.MaxFunc(candidates, func(a, b question) int { return cmp.Compare(a.gain, b.gain) })
		g.descend(nodes, first, best)
		questions = append(questions, best)
	}
	return questions
}

func (g *grower) bestCut(histogram *[256][bins]moments, column, level, first int, nodes []uint8) question {
	clear(histogram[:1<<level])
	binned, rows := g.binned[column][first:][:len(nodes)], g.moments[first:][:len(nodes)]
	for i, node := range nodes {
		histogram[node][binned[i]%bins].add(rows[i])
	}
	var gains [bins]float32
	for node := range 1 << level {
		var total, below moments
		for _, bin := range &histogram[node] {
			total.add(bin)
		}
		for cut := range g.cuts[column] {
			below.add(histogram[node][cut])
			gains[cut] += below.gain() + moments{total.gradient - below.gradient, total.curvature - below.curvature}.gain()
		}
	}
	best := slices.Max(gains[:len(g.cuts[column])])
	return question{column, uint8(max(slices.Index(gains[:], best), 0)), best}
}

// lossAfter adds a tree to the logits, and returns the sum of the rows' losses.
func (s *sample) lossAfter(questions []question, leaves []float32, threads int) float64 {
	losses := make([]float64, s.chunks())
	s.inChunks(threads, func(chunk, first, end int) {
		nodes, loss := make([]uint8, end-first), 0.0
		s.findLeaves(nodes, first, questions)
		for i, leaf := range nodes {
			s.logits[first+i] += leaves[leaf]
			loss += metrics.LogLoss(sigmoid(s.logits[first+i]), s.correct[first+i])
		}
		losses[chunk] = loss
	})
	return floats.Sum(losses)
}
