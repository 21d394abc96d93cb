package data

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/internal/base/synthetic"
)

func TestSampleIsThePrintedLog(t *testing.T) {
	// That is enough rows for the columns to grow, and for lines to cross the reader's buffer.
	const rows = 80_000
	var text strings.Builder
	filetest.Must(t, synthetic.WriteCSV(&text, rows, 1))
	path := filetest.Saved(t, text.String(), nil)
	read, err := Read(path, Options{Discrete: []string{"device", "mode"}, Continuous: []string{"session_minutes"}})
	if err != nil || read.Len() != rows {
		t.Fatalf("the printed log is not read whole: %v", err)
	}
	spell := func(log *Log, row int) string {
		text := fmt.Sprintln(log.User.At(row), log.Item.At(row), log.Outcome[row], log.Time[row], log.Continuous[0].Values[row])
		for _, sets := range append([]*SetColumn{log.Skills}, log.Discrete...) {
			text += fmt.Sprint(sets.Name, slices.Sorted(slices.Values(sets.Names(sets.At(row)))))
		}
		return text
	}
	built := Sample(rows, 1)
	for row := range rows {
		if spell(read, row) != spell(built, row) {
			t.Fatalf("row %d is %s, and %s when printed", row, spell(built, row), spell(read, row))
		}
	}
}
