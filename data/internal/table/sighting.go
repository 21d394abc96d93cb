package table

import (
	"fmt"
)

// Sighting is a cell with its place, kept for a message that only the whole column can justify.
type Sighting struct {
	Text, file string
	Line       int
}

// Locator returns the place of the row being read. It is nil outside a file.
type Locator func() (file string, line int)

// Sight returns a cell with the place of the row being read.
func (where Locator) Sight(cell []byte) Sighting {
	s := Sighting{Text: string(cell)}
	if where != nil {
		s.file, s.Line = where()
	}
	return s
}

// PlacedError is an error that already names its file and line.
type PlacedError struct{ error }

// Errorf returns a PlacedError on the cell's line.
func (s Sighting) Errorf(format string, args ...any) error {
	return PlacedError{ErrorAt(s.file, s.Line, fmt.Errorf(format, args...))}
}
