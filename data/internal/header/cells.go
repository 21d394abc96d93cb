package header

// CellAt returns a row's cell in a column, or nil if the column is absent.
func CellAt(cells [][]byte, column int) []byte {
	if column == Absent || column >= len(cells) {
		return nil
	}
	return cells[column]
}

// Cell returns a row's cell under the earliest of some keys, or nil. It searches the header, so is for small files.
func (h *Header) Cell(cells [][]byte, keys string) []byte { return CellAt(cells, h.First(keys)) }
