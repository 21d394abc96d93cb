package table

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"sync/atomic"

	"mastery/internal/base/parallel"
)

// blockSize keeps a block's text and tables in a core's own cache.
const blockSize = 128 << 10

// Bulk takes a block's rows at once, in place of a visit to each. Every thread has its own.
type Bulk interface {
	// Prepare runs while other blocks are prepared and taken.
	Prepare(*Block)
	// Take comes in the file's order. If it returns false, the rows are visited.
	Take(*Block) bool
}

// EachOrBulk is Each that first offers the rows in blocks, if newBulk is not nil. That is called once the sample has
// been visited. Delimited text is split on all threads, but the visits come one at a time and in order.
func (r *Rows) EachOrBulk(visit func(cells [][]byte) error, newBulk func() Bulk) error {
	singly, backoff := math.MaxInt, 1
	text, isDelimited := r.source.(*delimited)
	if isDelimited {
		singly = len(r.Sample) + len(r.ahead)
	}
	blocks := blockReader{rows: r, text: text, visit: visit, newBulk: newBulk}
	for {
		if err := r.visitSome(singly, visit); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		before := text.lines.number
		irregular, err := blocks.readChunk()
		if err != nil {
			return err
		}
		// Where block after block is irregular, ever fewer are tried.
		if text.lines.number > before {
			backoff = 1
		} else if irregular > 0 {
			backoff *= 2
		}
		singly = max(irregular*backoff, 1)
	}
}

// visitSome returns io.EOF if the rows end first.
func (r *Rows) visitSome(rows int, visit func(cells [][]byte) error) error {
	for range rows {
		cells, err := r.Next()
		if err != nil {
			return err
		}
		if err := visit(cells); err != nil {
			return r.Wrap(err)
		}
	}
	return nil
}

// blockReader reads delimited text in blocks of whole lines.
type blockReader struct {
	rows    *Rows
	text    *delimited
	visit   func(cells [][]byte) error
	newBulk func() Bulk
	workers []blockWorker
}

type blockWorker struct {
	block   *Block
	bulk    Bulk
	regular bool
}

// readChunk reads the blocks that are at hand, up to the first whose rows are not each a line, and as wide as the row
// before. It returns that block's number of lines.
func (b *blockReader) readChunk() (irregular int, err error) {
	lines := b.text.lines
	text, width := lines.unread, len(b.text.cells)
	cuts := cutBlocks(text, lines.newline)
	for len(b.workers) < min(runtime.GOMAXPROCS(0), len(cuts)-1) {
		worker := blockWorker{block: &Block{owner: b.rows, separator: b.text.separator, newline: lines.newline}}
		if b.newBulk != nil {
			worker.bulk = b.newBulk()
		}
		b.workers = append(b.workers, worker)
	}
	if len(cuts) == 1 {
		return 0, nil
	}
	var stopped atomic.Bool
	parallel.Ordered(len(b.workers), len(cuts)-1, func(thread, i int) {
		w := &b.workers[thread]
		if w.regular = !stopped.Load() && w.block.split(text[cuts[i]:cuts[i+1]+padding], width); w.regular && w.bulk != nil {
			w.bulk.Prepare(w.block)
		}
	}, func(thread, i int) {
		switch w := &b.workers[thread]; {
		case stopped.Load():
		case !w.regular:
			irregular = w.block.Rows
			stopped.Store(true)
		default:
			w.block.firstLine = lines.number + 1
			lines.unread, lines.number = text[cuts[i+1]:], lines.number+w.block.Rows
			err = b.take(w)
			stopped.Store(err != nil)
		}
	})
	return irregular, err
}

// cutBlocks returns where blocks begin, and where the last ends. It leaves some padding after that.
func cutBlocks(text []byte, newline byte) []int {
	cuts := []int{0}
	for from, end := 0, len(text)-padding; end-from >= blockSize/8; {
		limit := min(from+blockSize, end)
		size := bytes.LastIndexByte(text[from:limit], newline) + 1
		if size == 0 {
			break
		}
		from += size
		cuts = append(cuts, from)
	}
	return cuts
}

func (b *blockReader) take(w *blockWorker) error {
	if w.bulk != nil && w.bulk.Take(w.block) {
		return nil
	}
	r, block := b.rows, w.block
	for row := range block.Rows {
		r.current, r.cells = block.firstLine+row, r.cells[:0]
		for column := range block.Width {
			r.cells = append(r.cells, block.Cell(row, column))
		}
		if isEmpty(r.cells) {
			continue
		}
		if err := b.visit(r.cells); err != nil {
			return r.Wrap(err)
		}
	}
	return nil
}
