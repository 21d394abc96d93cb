package trainer

import (
	"fmt"
	"io"

	"mastery/data"
	"mastery/internal/inspect/summary"
	"mastery/internal/training"
)

// read returns the log of --data, and puts the other files in the options.
func (c *call) read(stderr io.Writer) (log *data.Log, err error) {
	if len(c.input.Data)+len(c.input.ItemTable) == 0 {
		log = training.Sample(&c.Reading)
		_, _ = fmt.Fprintln(stderr, "no --data is given, so the log is the built-in sample of simulated students")
		_, _ = fmt.Fprintln(stderr, summary.Short(log))
		return log, nil
	}
	resumed := ""
	if c.Resume {
		resumed = c.Directory
	}
	c.Reading = training.ReadingAfter(c.Reading, c.Init, resumed)
	reading := c.Reading
	reading.MaxBytes = c.Memory / 2
	logs, err := c.input.Read(reading, stderr)
	c.Valid, c.Test, c.QMatrix, c.ItemTable = logs.Valid, logs.Test, logs.QMatrix, logs.ItemTable
	return logs.Data, err
}
