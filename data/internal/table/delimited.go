package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"unicode/utf8"

	"mastery/internal/base/spreadsheet"
)

// delimited splits lines into cells as RFC 4180 says. Unlike encoding/csv it allocates nothing for
// a row, and it takes a quote that cannot be quoting as text, as tab-separated exports need.
// It takes off the mark that keeps a spreadsheet from running a cell.
type delimited struct {
	lines     *Lines
	separator byte
	cells     [][]byte
	start     int // the line on which the last row began
	// keepsMarks is set for a Block, which takes them off itself.
	keepsMarks bool

	unquoted []byte // the cells of a row with quotes, end to end
	ends     []int
}

var (
	errOpenQuote = errors.New("a quote opens here and is not closed properly; close or remove it")
	errManyCells = fmt.Errorf("the line has more than the limit of %d cells; check that the file is a table", maxCells)
)

func (d *delimited) line() int { return d.start }

func (d *delimited) next() ([][]byte, error) {
	line, err := d.lines.Next()
	if err != nil {
		return nil, err
	}
	d.start = d.lines.number
	separator := d.separator
	if len(line) >= maxCells && bytes.Count(line, []byte{separator}) >= maxCells && bytes.IndexByte(line, '"') < 0 {
		return nil, ErrorAt(d.lines.name, d.start, errManyCells)
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return d.splitQuoted(line)
	}
	var isOdd bool
	if d.cells, isOdd = splitPlain(d.cells[:0], line, separator); isOdd {
		d.tidy()
	}
	return d.cells, nil
}

// tidy trims the row's cells, and takes off their marks.
func (d *delimited) tidy() {
	for i, cell := range d.cells {
		if d.cells[i] = trim(cell); !d.keepsMarks {
			d.cells[i] = spreadsheet.Unmark(d.cells[i])
		}
	}
}

// splitPlain appends the cells of a line that has no quotes. It looks at eight bytes at a time.
// The line is odd if any cell may have spaces around it, or a mark.
func splitPlain(cells [][]byte, line []byte, separator byte) (_ [][]byte, isOdd bool) {
	const ones, low, high = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	from, at := 0, 0
	var odd uint64 // set by a byte up to the apostrophe, or past ASCII
	for ; at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:])
		differs := word ^ ones*uint64(separator)
		found := ^(differs&low + low | differs) & high
		odd |= (^(word&low + ones*(0x7f-'\'')) | word) & high &^ found
		for ; found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			cells, from = append(cells, line[from:end]), end+1
		}
	}
	for ; at < len(line); at++ {
		if line[at] == separator {
			cells, from = append(cells, line[from:at]), at+1
		} else if int8(line[at]) <= '\'' {
			odd = 1
		}
	}
	return append(cells, line[from:]), odd != 0
}

// trim is bytes.TrimSpace, quicker in the usual case.
func trim(cell []byte) []byte {
	if len(cell) == 0 || int8(cell[0]) > ' ' && int8(cell[len(cell)-1]) > ' ' {
		return cell
	}
	return bytes.TrimSpace(cell)
}

func (d *delimited) splitQuoted(line []byte) ([][]byte, error) {
	// A tab-separated line that has all its cells does not go on, whatever its quotes say.
	whole := d.separator == '\t' && len(d.cells) > 1 && bytes.Count(line, []byte{'\t'}) >= len(d.cells)-1
	d.unquoted, d.ends = d.unquoted[:0], d.ends[:0]
	for more := true; more; {
		if len(d.ends) == maxCells {
			return nil, ErrorAt(d.lines.name, d.start, errManyCells)
		}
		quoted := false
		if cell := d.skipSpaces(line); len(cell) > 0 && cell[0] == '"' {
			rest, ok, err := d.unquote(cell[1:], whole)
			if err != nil {
				return nil, err
			}
			if quoted = ok; quoted {
				line = rest
			}
		}
		var cell []byte
		if cell, line, more = bytes.Cut(line, []byte{d.separator}); !quoted {
			d.unquoted = append(d.unquoted, trim(cell)...)
		}
		d.ends = append(d.ends, len(d.unquoted))
	}
	d.cells = d.cells[:0]
	from := 0
	for _, end := range d.ends {
		d.cells = append(d.cells, d.unquoted[from:end])
		from = end
	}
	d.tidy()
	return d.cells, nil
}

// unquote appends the cell whose opening quote came before text, and returns what follows it.
// It is not ok, and appends nothing, if the quote is just the first character of a plain cell.
func (d *delimited) unquote(text []byte, oneLine bool) (rest []byte, ok bool, err error) {
	from, first := len(d.unquoted), d.lines.number
	for {
		before, after, found := bytes.Cut(text, []byte{'"'})
		d.unquoted = append(d.unquoted, before...)
		switch rest = d.skipSpaces(after); {
		case found && len(after) > 0 && after[0] == '"':
			d.unquoted, text = append(d.unquoted, '"'), after[1:]
		case found && (len(rest) == 0 || rest[0] == d.separator):
			return rest, true, nil
		case (found || oneLine) && d.lines.number == first:
			d.unquoted = d.unquoted[:from]
			return nil, false, nil
		case found || len(d.unquoted) > maxLine:
			return nil, false, ErrorAt(d.lines.name, first, errOpenQuote)
		default:
			d.unquoted = append(d.unquoted, '\n')
			if text, err = d.lines.Next(); errors.Is(err, io.EOF) {
				return nil, false, ErrorAt(d.lines.name, first, errOpenQuote)
			} else if err != nil {
				return nil, false, err
			}
		}
	}
}

func (d *delimited) skipSpaces(text []byte) []byte {
	for d.separator != ' ' && len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

// CheckText returns ErrNotUTF8 unless the cell is valid.
func CheckText(cell []byte) error {
	if !utf8.Valid(cell) {
		return ErrNotUTF8
	}
	return nil
}
