package table

import (
	"errors"
	"io"
)

// aheadBytes holds a class of some thousands.
const aheadBytes = 1 << 20

// Ahead returns the rows after the sample, as far as aheadBytes of them, and leaves them for Next.
func (r *Rows) Ahead() ([]Row, error) {
	for r.aheadSize < aheadBytes {
		cells, err := r.source.next()
		if errors.Is(err, io.EOF) {
			r.aheadSize = aheadBytes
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
