package table

import (
	"bytes"

	"mastery/internal/base/spreadsheet"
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

// Cell returns a cell without the space around it, or its mark.
func (b *Block) Cell(row, column int) []byte { return spreadsheet.Unmark(trim(b.RawCell(row, column))) }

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
	rows.keepsMarks = true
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
