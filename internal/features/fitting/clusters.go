package fitting

import (
	"math/rand/v2"

	"mastery/internal/base/random"
	"mastery/internal/base/sparse"
	"mastery/internal/features"
)

const (
	// maxProfiles is far more than seven centres need, and bounds what is held of a large log.
	maxProfiles = 20_000
	maxRounds   = 50
)

// fitCentres clusters the profiles of training students at the end of each interval.
func (f *fitter) fitCentres() *features.Centres {
	generator := random.Stream(f.config.Seed, "centres", 0)
	kept := maxProfiles * features.ClusterInterval / float64(f.training.Len())
	var profiles [][]sparse.Entry
	var student features.Student
	for group := range f.rows.Groups(f.training) {
		if group.First {
			student.Reset()
		}
		before := student.Total.Attempts
		f.Observe(&student, group.Observed)
		endsInterval := before/features.ClusterInterval != student.Total.Attempts/features.ClusterInterval
		if endsInterval && generator.Float64() < kept {
			profiles = append(profiles, f.Profile(nil, &student))
		}
	}
	return kMeans(profiles, f.Skills.Trained, generator)
}

// kMeans is Lloyd's algorithm, started from profiles drawn at random.
func kMeans(profiles [][]sparse.Entry, dimensions int, generator *rand.Rand) *features.Centres {
	c := &features.Centres{Norms: make([]float32, features.AbilityClusters)}
	for range features.AbilityClusters {
		c.Points = append(c.Points, make([]float32, dimensions))
	}
	for i, place := range generator.Perm(len(profiles))[:min(features.AbilityClusters, len(profiles))] {
		moveCentre(c, i, profiles[place:place+1])
	}
	clusters := make([]int, len(profiles))
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		var members [features.AbilityClusters][][]sparse.Entry
		changed = false
		for i, profile := range profiles {
			cluster := c.Nearest(profile)
			changed = changed || cluster != clusters[i]
			clusters[i], members[cluster] = cluster, append(members[cluster], profile)
		}
		for i, profiles := range members {
			if len(profiles) > 0 {
				moveCentre(c, i, profiles)
			}
		}
	}
	return c
}

// moveCentre puts a centre at the mean of profiles.
func moveCentre(c *features.Centres, centre int, profiles [][]sparse.Entry) {
	point := c.Points[centre]
	clear(point)
	for _, profile := range profiles {
		for _, entry := range profile {
			point[entry.ID] += entry.Value / float32(len(profiles))
		}
	}
	c.Norms[centre] = 0
	for _, x := range point {
		c.Norms[centre] += x * x
	}
}
