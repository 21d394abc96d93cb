package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mastery/internal/base/usertext"
)

// isMissing reports whether a cell is blank, or one of the ways in which programs write a blank.
func isMissing(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL", "None", `\N`, ".", "-":
		return true
	}
	return false
}

// grouped matches a number whose thousands are marked beyond doubt, as in 1,234.5 or 1 234,5.
var grouped = regexp.MustCompile(
	`^[-+]?[1-9]\d{0,2}(?:(,)\d{3}(?:(?:,\d{3})+|(?:,\d{3})*\.\d+)|(?:([\pZ'])\d{3})+(?:[.,]\d+)?)$`)

// parseNumber reads a finite number. A comma is a decimal comma unless it could mark thousands.
func parseNumber(cell []byte) (float64, bool) {
	if whole, ok := parseDigits(cell); ok {
		return float64(whole), true
	}
	if number, ok := parseDecimal(cell); ok || len(cell) < len("1 234") || len(cell) > 40 {
		return number, ok
	}
	marks := grouped.FindSubmatch(cell)
	if marks == nil {
		return 0, false
	}
	return parseDecimal(bytes.ReplaceAll(cell, slices.Concat(marks[1], marks[2]), nil))
}

func parseDecimal(cell []byte) (float64, bool) {
	var buffer [32]byte
	if comma := bytes.IndexByte(cell, ','); comma >= 0 {
		if digits := len(bytes.TrimLeft(cell[:comma], "-+0")); len(cell)-comma == 4 && digits > 0 && digits <= 3 {
			return 0, false
		}
		cell = append(buffer[:0], cell...)
		cell[comma] = '.'
	}
	if bytes.ContainsAny(cell, "_xX:") { // Go's own spellings are not numbers in a table
		return 0, false
	}
	number, err := strconv.ParseFloat(string(cell), 64)
	return number, err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
}

// parseDigits reads a cell of 1 to 18 digits.
func parseDigits(cell []byte) (number int64, ok bool) {
	rest := cell
	if len(cell) >= 8 { // as a time has: the first eight are checked, and joined in pairs, within one word
		const zeros, sixes, high = 0x3030303030303030, 0x0606060606060606, 0xf0f0f0f0f0f0f0f0
		word := binary.LittleEndian.Uint64(cell) ^ zeros
		if (word|(word+sixes))&high != 0 {
			return 0, false
		}
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		number, rest = int64(uint32(word*10000+word>>32)), cell[8:]
	}
	for _, c := range rest {
		if c-'0' > 9 {
			return 0, false
		}
		number = 10*number + int64(c-'0')
	}
	return number, len(cell) > 0 && len(cell) <= 18
}

// parseWhole reads a whole number, which a spreadsheet or pandas may have written as 3.0.
func parseWhole(cell []byte) (int64, bool) {
	if whole, ok := parseDigits(cell); ok {
		return whole, true
	}
	number, ok := parseNumber(cell)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

// parseSideNumber reads a cell of a continuous column.
func parseSideNumber(cell []byte, column string) (float32, error) {
	number, ok := parseNumber(cell)
	switch {
	case ok && math.Abs(number) <= math.MaxFloat32:
		return float32(number), nil
	case isMissing(cell):
		return float32(math.NaN()), nil
	}
	return 0, fmt.Errorf("%s in column %s is not a plain number; write it as in 1234.5, "+
		"or give a column of categories to --discrete", usertext.Quote(cell), usertext.Quote(column))
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
