package store

import (
	"errors"
	"sync/atomic"
	"time"
)

const (
	// bulkRest is how many times its own duration a bulk write leaves to other writes, if it met any.
	bulkRest = 9
	// maxBulkRest keeps the next bulk write from waiting in vain.
	maxBulkRest = Timeout / 3
)

// ErrBusy says that a request waited too long behind others, and that nothing was done.
var ErrBusy = errors.New("too many requests came before this one")

// bulk lets long writes go one at a time. A write cannot be cut into several, since all its answers are stored or none.
type bulk struct {
	// turn guards resume, before which no bulk write starts.
	turn   chan struct{}
	resume time.Time
	// others counts the writes that are not bulk.
	others atomic.Int64
}

// AppendBulk is Append for a long write, which it keeps from holding up more than a few of the short ones. SQLite has
// one writer, and on PostgreSQL they would share a commit.
func (s *Store) AppendBulk(answers []Answer) (Receipt, error) {
	select {
	case s.bulk.turn <- struct{}{}:
		defer func() { <-s.bulk.turn }()
	case <-time.After(Timeout):
		return Receipt{}, ErrBusy
	}
	time.Sleep(time.Until(s.bulk.resume))
	started, others := time.Now(), s.bulk.others.Load()
	receipt, err := s.appendNow(answers)
	if s.bulk.others.Load() != others {
		s.bulk.resume = time.Now().Add(min(bulkRest*time.Since(started), maxBulkRest))
	}
	return receipt, err
}
