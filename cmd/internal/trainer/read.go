package trainer

import (
	"fmt"
	"io"
	"slices"

	"mastery/data"
	"mastery/internal/inspect/summary"
)

const sampleRows, sampleSeed = 60_000, 1

// read returns the log of --data, and puts the other files in the options.
func (c *call) read(stderr io.Writer) (log *data.Log, err error) {
	if len(c.input.Data) == 0 {
		log = sample(&c.Reading)
		_, _ = fmt.Fprintln(stderr, "no --data is given, so the log is the built-in sample of simulated students")
		_, _ = fmt.Fprintln(stderr, summary.Short(log))
		return log, nil
	}
	reading := c.Reading
	reading.MaxBytes = c.Memory / 2
	logs, err := c.input.Read(reading, stderr)
	c.Valid, c.Test, c.QMatrix, c.ItemTable = logs.Valid, logs.Test, logs.QMatrix, logs.ItemTable
	return logs.Data, err
}

// sample returns the built-in log with the side columns named, or all of a kind if none is. It names them
// in reading, so that the model finds them in what mastery sample prints.
func sample(reading *data.Options) *data.Log {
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
