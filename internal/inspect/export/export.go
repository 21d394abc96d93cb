// Package export writes a fitted model for other programs.
package export

import (
	"fmt"
	"io"

	"mastery/internal/model"
)

// Export is a model in one format, ready to be written.
type Export struct {
	// Notes tell the user what the model cannot give.
	Notes []string
	// RawIDs, if set before Write, leaves the ids of CSV files unmarked. Write adds a note for each file that has marks.
	RawIDs bool
	files  []file
}

type file struct {
	name  string
	write func(io.Writer) error
}

var formats = map[string]func(*model.Model) (*Export, error){"onnx": asONNX, "npz": asNPZ, "csv": asCSV}

// ValidateFormat returns an error unless New knows the format.
func ValidateFormat(format string) error {
	if formats[format] == nil {
		return fmt.Errorf("--format %q is not known; choose from onnx, npz, csv", format)
	}
	return nil
}

// New returns an error if the model cannot take the format.
func New(m *model.Model, format string) (*Export, error) {
	if err := ValidateFormat(format); err != nil {
		return nil, err
	}
	return formats[format](m)
}
