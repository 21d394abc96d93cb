package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// padding is how far past a block's end its text may be read, since it is read in whole words.
const padding = 64

// Block is some rows of one width, each a line.
type Block struct {
	Rows, Width int

	// text has the cells, each followed by one byte. Cell i lies between edges[i] and edges[i+1].
	text  []byte
	edges []int32
	// unquoted is the text, if the lines have quotes.
	unquoted []byte

	owner              *Rows
	firstLine          int
	separator, newline byte
}

// Cell returns a cell without the space around it.
func (b *Block) Cell(row, column int) []byte { return trim(b.RawCell(row, column)) }

// RawCell may have space around it.
func (b *Block) RawCell(row, column int) []byte {
	i := row*b.Width + column
	return b.text[b.edges[i]+1 : b.edges[i+1]]
}

// Holds reports whether any cell of a column is the text.
func (b *Block) Holds(column int, text string) bool {
	for row, i := 0, column; row < b.Rows; row, i = row+1, i+b.Width {
		if int(b.edges[i+1]-b.edges[i]) > len(text) && string(b.Cell(row, column)) == text {
			return true
		}
	}
	return false
}

// split finds the cells of whole lines that padding follows. It reports whether each line is a row of that width.
func (b *Block) split(padded []byte, width int) bool {
	lines := padded[:len(padded)-padding]
	b.Rows, b.Width, b.edges = bytes.Count(lines, []byte{b.newline}), width, append(b.edges[:0], -1)
	if bytes.IndexByte(lines, '"') >= 0 {
		return b.splitQuoted(lines)
	}
	b.text, b.edges = padded, findEither(b.edges, padded, b.separator, b.newline)
	if len(b.edges) != b.Rows*width+1 {
		return false
	}
	for end := width; end < len(b.edges); end += width {
		if lines[b.edges[end]] != b.newline {
			return false
		}
	}
	return true
}

func (b *Block) splitQuoted(lines []byte) bool {
	rows := delimited{lines: &Lines{unread: lines, newline: b.newline}, separator: b.separator, cells: make([][]byte, b.Width)}
	b.unquoted = b.unquoted[:0]
	for row := range b.Rows {
		cells, err := rows.next()
		if err != nil || len(cells) != b.Width || rows.lines.number != row+1 {
			return false
		}
		for _, cell := range cells {
			b.edges = append(b.edges, int32(len(b.unquoted)+len(cell)))
			b.unquoted = append(append(b.unquoted, cell...), 0)
		}
	}
	b.unquoted = append(b.unquoted, make([]byte, padding)...)
	b.text = b.unquoted
	return true
}

// findEither appends the places of two bytes in a text, less its padding. It makes a bit of each byte, 64 at a time,
// and writes places eight at a time, so that hardly a branch depends on the lengths of the cells.
func findEither(places []int32, padded []byte, first, second byte) []int32 {
	size, count := len(padded)-padding, len(places)
	places = slices.Grow(places, len(padded))[:count+len(padded)]
	for at := 0; at < size; at += 64 {
		found := matchEither((*[64]byte)(padded[at:]), first, second)
		if size-at < 64 {
			found &= 1<<(size-at) - 1
		}
		next := count
		for count += bits.OnesCount64(found); found != 0; next += 8 {
			out, base := (*[8]int32)(places[next:]), int32(at)
			out[0], found = lowest(base, found)
			out[1], found = lowest(base, found)
			out[2], found = lowest(base, found)
			out[3], found = lowest(base, found)
			out[4], found = lowest(base, found)
			out[5], found = lowest(base, found)
			out[6], found = lowest(base, found)
			out[7], found = lowest(base, found)
		}
	}
	return places[:count]
}

// lowest returns the place of the lowest bit, and the other bits.
func lowest(base int32, set uint64) (place int32, others uint64) {
	return base + int32(bits.TrailingZeros64(set)), set & (set - 1)
}

// matchEither returns a bit for each byte that is one of the two, both ASCII.
func matchEither(text *[64]byte, first, second byte) uint64 {
	const ones, low, high, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080, 0x0002040810204081
	firsts, seconds := ones*uint64(first), ones*uint64(second)
	match := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(text[at:])
		neither := ((word&low^firsts)+low)&((word&low^seconds)+low) | word
		return (high &^ neither) * gather >> 56 << at
	}
	return match(0) | match(8) | match(16) | match(24) | match(32) | match(40) | match(48) | match(56)
}
