// Package parse reads the numbers and the blanks in a table's cells, as programs and spreadsheets write them.
package parse

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// None stands for the name of a column or a separator where there is none.
const None = "none"

// IsMissing reports whether a cell is blank, or one of the ways in which programs write a blank.
func IsMissing(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL", "None", `\N`, ".", "-":
		return true
	}
	return false
}

// grouped matches a number whose thousands are marked beyond doubt, as in 1,234.5 or 1 234,5.
var grouped = regexp.MustCompile(
	`^[-+]?[1-9]\d{0,2}(?:(,)\d{3}(?:(?:,\d{3})+|(?:,\d{3})*\.\d+)|(?:([\pZ'])\d{3})+(?:[.,]\d+)?)$`)

// Number reads a finite number. A comma is a decimal comma unless it could mark thousands.
func Number(cell []byte) (float64, bool) {
	if whole, ok := Digits(cell); ok {
		return float64(whole), true
	}
	if number, ok := Decimal(cell); ok || len(cell) < len("1 234") || len(cell) > 40 {
		return number, ok
	}
	marks := grouped.FindSubmatch(cell)
	if marks == nil {
		return 0, false
	}
	return Decimal(bytes.ReplaceAll(cell, slices.Concat(marks[1], marks[2]), nil))
}

// Decimal reads a finite number with no marks for thousands. It refuses 1,234, whose comma could be one.
func Decimal(cell []byte) (float64, bool) {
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

// Digits reads a cell of 1 to 18 digits.
func Digits(cell []byte) (number int64, ok bool) {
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

// Whole reads a whole number, which a spreadsheet or pandas may have written as 3.0.
func Whole(cell []byte) (int64, bool) {
	if whole, ok := Digits(cell); ok {
		return whole, true
	}
	number, ok := Number(cell)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

// IsDigits reports whether text is one or more digits.
func IsDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// IsFilled reports whether a cell holds anything at all, even a word for a blank.
func IsFilled(cell []byte) bool { return len(cell) > 0 }

// IsAnyOf reports whether a cell is one of the words, in any case.
func IsAnyOf(cell []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return len(cell) == len(word) && bytes.EqualFold(cell, []byte(word))
	})
}

// CutPoint turns 3.0 or 3,0 into 3. pandas writes a column of whole numbers so once any cell is blank.
func CutPoint(id string) (whole string, found bool) {
	if n := len(id) - 2; n > 0 && (id[n:] == ".0" || id[n:] == ",0") && IsDigits(id[:n]) {
		return id[:n], true
	}
	return id, false
}
