package header

// Values counts the distinct cells of a column in the sample.
func (h *Header) Values(column int) int {
	seen := map[string]bool{}
	for _, row := range h.Rows.Sample {
		seen[row.Cell(column)] = true
	}
	return len(seen)
}

// Decides reports whether the rows of the sample that agree in one column also agree in another.
func (h *Header) Decides(column, other int) bool {
	partners := map[string]string{}
	for _, row := range h.Rows.Sample {
		if partner, seen := partners[row.Cell(column)]; seen && partner != row.Cell(other) {
			return false
		}
		partners[row.Cell(column)] = row.Cell(other)
	}
	return true
}
