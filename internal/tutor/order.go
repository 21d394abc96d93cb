package tutor

import (
	"cmp"
	"math"
	"slices"
)

// arrange lists the places of the items on offer in the course's order, without the retired ones. Those that have no
// position come last, as they were offered.
func (c *Chooser) arrange() {
	e := c.model.Encoder
	if !e.HasListings() {
		return
	}
	c.order = make([]int, 0, len(c.items))
	positions := make([]float64, len(c.items))
	for place, item := range c.items {
		positions[place] = math.Inf(1)
		if position := e.Position(item); position != nil {
			positions[place] = *position
		}
		if !e.IsRetired(item) {
			c.order = append(c.order, place)
		}
	}
	slices.SortStableFunc(c.order, func(a, b int) int { return cmp.Compare(positions[a], positions[b]) })
}

// inOrder yields the places of the items that may be given. Of equal candidates, the earlier is chosen.
func (c *Chooser) inOrder(yield func(place int) bool) {
	if c.order != nil {
		slices.Values(c.order)(yield)
		return
	}
	for place := range c.items {
		if !yield(place) {
			return
		}
	}
}

// orderTiedDraws lets the course's order, and not luck, decide between candidates that have a position, the same weight,
// and as many answers by the student. They exchange their draws, so together they win as often as before.
func (r *round) orderTiedDraws(weight func(candidate int) float64) {
	e := r.model.Encoder
	if !e.HasListings() {
		return
	}
	type tie struct {
		weight  float64
		answers int
	}
	ties := map[tie][]int{}
	for i, question := range r.questions {
		if e.Position(question.Item) != nil {
			key := tie{weight(i), r.student.ByItem[question.Item].Answers}
			ties[key] = append(ties[key], i)
		}
	}
	var draws []float64
	for _, candidates := range ties {
		draws = draws[:0]
		for _, i := range candidates {
			draws = append(draws, r.scores[i])
		}
		slices.Sort(draws)
		for rank, i := range candidates {
			r.scores[i] = draws[len(draws)-1-rank]
		}
	}
}
