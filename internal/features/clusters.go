package features

import (
	"math"

	"mastery/internal/base/sparse"
)

// DKT-DSC puts a student in the nearest of its clusters of ability, anew after each interval of answers.
const (
	ClusterInterval = 20
	AbilityClusters = 7
)

// Centres are the k-means centres of the ability clusters.
type Centres struct {
	// Points is (clusters, trained skills), and Norms has each point's squared length.
	Points [][]float32 `json:"points"`
	Norms  []float32   `json:"norms"`
}

// Profile appends (wins − fails) / attempts for each skill that a student has met.
func (e *Encoder) Profile(profile []sparse.Entry, s *Student) []sparse.Entry {
	for _, tally := range s.Skills.List {
		if e.Skills.IsTrained(tally.ID) {
			balance := float32(2*tally.Wins-tally.Attempts) / float32(tally.Attempts)
			profile = append(profile, sparse.Entry{ID: int32(tally.ID), Value: balance})
		}
	}
	return profile
}

// Nearest returns the place of the centre that is nearest to a profile.
func (c *Centres) Nearest(profile []sparse.Entry) int {
	best, least := 0, float32(math.Inf(1))
	for i, point := range c.Points {
		distance := c.Norms[i] // squared, and without the profile's own length, which is the same for every centre
		for _, entry := range profile {
			distance -= 2 * entry.Value * point[entry.ID]
		}
		if distance < least {
			best, least = i, distance
		}
	}
	return best
}
