package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The sample that a table is recognised by ends after this many rows, or bytes of them.
const (
	sampleRows  = 100
	sampleBytes = 4 << 20
)

// separators are tried in this order, which settles ties.
const separators = "\t;,| "

// records is a source of rows: delimited text, a sheet or a Parquet file.
type records interface {
	// next returns cells that are valid until the next call, or io.EOF.
	next() ([][]byte, error)
	line() int
}

// Row is a row that can be kept.
type Row struct {
	Line  int
	Cells []string
}

// NewRow copies cells.
func NewRow(line int, cells [][]byte) Row {
	row := Row{Line: line, Cells: make([]string, len(cells))}
	for i, cell := range cells {
		row.Cells[i] = string(cell)
	}
	return row
}

// Cell returns the cell of a column, which is blank past the end of the row.
func (r Row) Cell(column int) string {
	if column < len(r.Cells) {
		return r.Cells[column]
	}
	return ""
}

// Filled returns the cells up to the last one that is not blank.
func (r Row) Filled() []string {
	cells := r.Cells
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// Rows reads the rows of a table that are not empty. Cells have no space around them.
type Rows struct {
	// Name is the file's, for messages.
	Name string
	// Sample holds the first of the rows that Next has yet to return.
	Sample []Row
	// HeaderWidth counts the cells of the header, with the blank ones at its end.
	HeaderWidth int
	// RowNames is set by Header.
	RowNames RowNames

	source  records
	share   func() float64
	known   func(name string) bool
	current int
	cells   [][]byte
	// ahead has the rows after the sample that Ahead has read, and aheadSize their bytes.
	ahead     []Row
	aheadSize int
}

// Rows starts to read the file as a table. The column names that known accepts help to find the
// separator and the header.
func (f *File) Rows(known func(name string) bool) (*Rows, error) {
	r := &Rows{Name: f.Name, share: f.share, known: known}
	var err error
	if f.text != nil {
		r.source = chooseSplitter(f.text, known)(f.text)
	} else if r.source, err = f.open(known); err != nil {
		return nil, err
	}
	if r.Sample, err = takeSample(r.source); err != nil {
		return nil, err
	}
	if len(r.Sample) == 0 {
		return nil, emptyError(f.Name)
	}
	return r, nil
}

func takeSample(source records) ([]Row, error) {
	var sample []Row
	for size := 0; len(sample) < sampleRows && size < sampleBytes; {
		cells, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return sample, err
		}
		if isEmpty(cells) {
			continue
		}
		for _, cell := range cells {
			size += len(cell) + 1
		}
		sample = append(sample, NewRow(source.line(), cells))
	}
	return sample, nil
}

func isEmpty(cells [][]byte) bool {
	for _, cell := range cells {
		if len(cell) > 0 {
			return false
		}
	}
	return true
}

// chooseSplitter prefers the separator that gives a header of known names, then the most rows of one width.
func chooseSplitter(lines *Lines, known func(string) bool) func(*Lines) records {
	best, bestScore := separatedBy(','), []int{0, 0}
	for _, separator := range []byte(separators) {
		if bytes.IndexByte(lines.unread, separator) < 0 {
			continue
		}
		split := separatedBy(separator)
		if separator == ' ' {
			split = spaceSeparated(lines)
		}
		// The preview may end inside a quoted cell; the rows before an error are enough.
		sample, _ := takeSample(split(lines.Preview()))
		header, names := findKnownHeader(sample, known)
		width, rows := commonestWidth(sample)
		fits := names > 0 && slices.Contains([]int{width, width - 1}, len(sample[header].Cells)) // R names no first column
		if separator == ' ' && !fits && (names > 0 || bestScore[1] > 0) {
			continue // titles and dates have spaces too
		}
		if score := []int{names, rows}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = split, score
		}
	}
	return best
}

func separatedBy(separator byte) func(*Lines) records {
	return func(lines *Lines) records { return &delimited{lines: lines, separator: separator} }
}

// commonestWidth returns the commonest number of cells above one, and how many rows have it.
func commonestWidth(sample []Row) (width, rows int) {
	counts := map[int]int{}
	for _, row := range sample {
		if n := len(row.Cells); n > 1 {
			if counts[n]++; counts[n] >= rows {
				width, rows = n, counts[n]
			}
		}
	}
	return width, rows
}

// findKnownHeader returns the first row with the most known names, if any has two or more.
func findKnownHeader(sample []Row, known func(string) bool) (index, names int) {
	for i, row := range sample {
		count := 0
		for column, cell := range row.Cells[:min(len(row.Cells), 200)] {
			// A student may well answer "right" to several questions.
			if known(cell) && !slices.Contains(row.Cells[:column], cell) {
				count++
			}
		}
		if count > max(names, 1) {
			index, names = i, count
		}
	}
	return index, names
}

// Header finds the header and moves past it. It also returns the number of title rows above it.
func (r *Rows) Header() (header Row, titles int, err error) {
	index, names := findKnownHeader(r.Sample, r.known)
	if names == 0 {
		// Then it is the first row that reaches most of the way across the table.
		widths := make([]int, len(r.Sample))
		for i, row := range r.Sample {
			widths[i] = len(row.Filled())
		}
		usual := slices.Sorted(slices.Values(widths))[len(widths)/2]
		index = slices.IndexFunc(widths, func(width int) bool { return width >= usual-1 && width >= min(usual, 2) })
		for index+1 < len(widths) && widths[index] < usual && widths[index] <= 2 {
			index++
		}
	}
	header, r.Sample = r.Sample[index], r.Sample[index+1:]
	if r.RowNames = r.findRowNames(header); r.RowNames >= RowNamesTaken {
		header.Cells = slices.Insert(header.Cells, 0, "")
	}
	r.current, r.HeaderWidth = header.Line, len(header.Cells)
	header.Cells = header.Filled()
	if len(header.Cells) > MaxColumns {
		return header, 0, r.Wrap(fmt.Errorf("%d columns are more than the limit of %d; give a row for each answer",
			len(header.Cells), MaxColumns))
	}
	return header, index, nil
}

// Next returns the cells of a row, valid until the next call, or io.EOF.
func (r *Rows) Next() ([][]byte, error) {
	if len(r.Sample) == 0 {
		r.Sample, r.ahead = r.ahead, nil
	}
	if len(r.Sample) > 0 {
		row := r.Sample[0]
		r.Sample, r.current, r.cells = r.Sample[1:], row.Line, r.cells[:0]
		for _, cell := range row.Cells {
			r.cells = append(r.cells, []byte(cell))
		}
		return r.cells, nil
	}
	r.current = 0
	for {
		if cells, err := r.source.next(); err != nil || !isEmpty(cells) {
			return cells, err
		}
	}
}

// Each calls visit with each remaining row, and places its error on the row's line.
func (r *Rows) Each(visit func(cells [][]byte) error) error { return r.EachOrBulk(visit, nil) }

// Line returns the line of the last row read, from 1.
func (r *Rows) Line() int {
	if r.current > 0 {
		return r.current
	}
	return r.source.line()
}

// Wrap places an error on the line of the last row read.
func (r *Rows) Wrap(err error) error { return ErrorAt(r.Name, r.Line(), err) }

// Share returns roughly the part of the file that has been read, or 0 if that is not known.
func (r *Rows) Share() float64 { return r.share() }

// Ragged reports whether rows leave out the blank cells at their end, as those of a sheet do.
func (r *Rows) Ragged() bool {
	switch r.source.(type) {
	case *delimited, *aligned:
		return false
	}
	return true
}
