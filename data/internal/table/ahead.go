package table

import (
	"errors"
	"io"
)

// Ahead returns the rows after the sample, as far as sampleBytes of them, and leaves them for Next.
func (r *Rows) Ahead() ([]Row, error) {
	for r.aheadSize < sampleBytes {
		cells, err := r.source.next()
		if errors.Is(err, io.EOF) {
			r.aheadSize = sampleBytes
			break
		} else if err != nil {
			return nil, err
		}
		if isEmpty(cells) {
			continue
		}
		for _, cell := range cells {
			r.aheadSize += len(cell) + 1
		}
		r.ahead = append(r.ahead, NewRow(r.source.line(), cells))
	}
	return r.ahead, nil
}
