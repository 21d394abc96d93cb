package table

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// Distinct numbers the distinct cells of a block's column, in the order in which they first come.
// What a cell means can then be worked out once for all its rows.
type Distinct struct {
	// Codes has each row's number.
	Codes []int32

	block  *Block
	column int
	cells  []distinctCell
	slots  []slot
	// shift makes the index of a slot from a hash.
	shift uint
}

type distinctCell struct{ row, slot int32 }

// slot is a place in a hash table. The key is 0 where it is free. A short cell's key is its bytes and its length, and a
// longer one's is its hash with the top bit set.
type slot struct {
	key  uint64
	code int32
}

const longKey = 1 << 63

var (
	hashSeed   = maphash.MakeSeed()
	shortMasks = [8]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1}
)

func shortKey(text []byte, from, size uint) uint64 {
	return binary.LittleEndian.Uint64(text[from:from+8])&shortMasks[size] | uint64(size+1)<<56
}

func homeSlot(key uint64, shift uint) uint64 { return key * 0x9e3779b97f4a7c15 >> (shift & 63) }

// Find numbers the cells of a column.
func (d *Distinct) Find(block *Block, column int) {
	for _, cell := range d.cells {
		d.slots[cell.slot].key = 0
	}
	if slotBits := bits.Len(uint(2 * block.Rows)); len(d.slots) < 1<<slotBits {
		d.slots, d.shift = make([]slot, 1<<slotBits), uint(64-slotBits)
	}
	d.block, d.column, d.cells = block, column, d.cells[:0]
	d.Codes = slices.Grow(d.Codes[:0], block.Rows)[:block.Rows]
	for row := d.codeKnown(0); row < block.Rows; row = d.codeKnown(row + 1) {
		d.Codes[row] = d.code(row)
	}
}

// codeKnown codes rows while their cells are short and in their home slots, and returns the first that is not.
// It calls nothing, so that its variables stay in registers.
func (d *Distinct) codeKnown(row int) int {
	text, edges, width, codes, slots, shift := d.block.text, d.block.edges, d.block.Width, d.Codes, d.slots, d.shift
	for i := row*width + d.column; row < len(codes); row, i = row+1, i+width {
		from := uint(edges[i] + 1)
		size := uint(edges[i+1]) - from
		if size >= 8 {
			break
		}
		key := shortKey(text, from, size)
		home := &slots[homeSlot(key, shift)]
		if home.key != key {
			break
		}
		codes[row] = home.code
	}
	return row
}

func (d *Distinct) code(row int) int32 {
	cell := d.block.RawCell(row, d.column)
	var key uint64
	switch {
	case len(cell) < 8:
		key = shortKey(cell, 0, uint(len(cell)))
	case row > 0 && bytes.Equal(cell, d.block.RawCell(row-1, d.column)):
		return d.Codes[row-1]
	default:
		key = maphash.Bytes(hashSeed, cell) | longKey
	}
	for at := int(homeSlot(key, d.shift)); ; at = (at + 1) & (len(d.slots) - 1) {
		switch s := &d.slots[at]; {
		case s.key == 0:
			*s = slot{key, int32(len(d.cells))}
			d.cells = append(d.cells, distinctCell{int32(row), int32(at)})
			return s.code
		case s.key == key && (key < longKey || bytes.Equal(cell, d.block.RawCell(int(d.cells[s.code].row), d.column))):
			return s.code
		}
	}
}

// Each visits the distinct cells until one is refused, each with Rows.Line at its first row. Only Bulk.Take may call it.
func (d *Distinct) Each(visit func(cell []byte) error) error {
	for _, cell := range d.cells {
		d.block.owner.current = d.block.firstLine + int(cell.row)
		if err := visit(d.block.Cell(int(cell.row), d.column)); err != nil {
			return err
		}
	}
	return nil
}
