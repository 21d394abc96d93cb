package training

import (
	"slices"

	"mastery/data"
)

const (
	sampleRows, sampleSeed = 60_000, 1
	// sampleSource is the Source of data.Sample.
	sampleSource = "the built-in sample"
)

// Sample returns the built-in log with the side columns named, or all of a kind if none is. It names them
// in reading, so that the model finds them in what mastery sample prints.
func Sample(reading *data.Options) *data.Log {
	log := data.Sample(sampleRows, sampleSeed)
	log.Hints.OptionalSides = true
	log.Discrete, reading.Discrete = keepNamed(log.Discrete, reading.Discrete,
		func(c *data.SetColumn) string { return c.Name })
	log.Continuous, reading.Continuous = keepNamed(log.Continuous, reading.Continuous,
		func(c *data.NumberColumn) string { return c.Name })
	return log
}

func keepNamed[C any](columns []C, wanted []string, name func(C) string) (kept []C, names []string) {
	for _, column := range columns {
		if len(wanted) == 0 || slices.Contains(wanted, name(column)) {
			kept, names = append(kept, column), append(names, name(column))
		}
	}
	return kept, names
}
