package format

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mastery/data/internal/table"
	"mastery/internal/base/parallel"
)

// maxDirect bounds the whole-number ids that are found by index, without hashing.
const maxDirect = 1 << 22

// idBuilder numbers the distinct cells of a column as they are read.
type idBuilder struct {
	codes []int32
	names []string

	byName   map[string]int32
	byNumber []int32 // 1 + the code
	last     int32
}

func (b *idBuilder) add(cell []byte) error {
	code, err := b.code(cell)
	b.codes = append(b.codes, code)
	return err
}

func (b *idBuilder) code(cell []byte) (int32, error) {
	if number, ok := smallNumber(cell); ok {
		if number >= len(b.byNumber) {
			b.byNumber = append(b.byNumber, make([]int32, number+1-len(b.byNumber))...)
		}
		if b.byNumber[number] == 0 {
			b.names = append(b.names, string(cell))
			b.byNumber[number] = int32(len(b.names))
		}
		return b.byNumber[number] - 1, nil
	}
	if len(b.names) > 0 && b.names[b.last] == string(cell) {
		return b.last, nil
	}
	code, ok := b.byName[string(cell)]
	if !ok {
		if err := checkID(cell, len(b.names)); err != nil {
			return 0, err
		}
		if b.byName == nil {
			b.byName = map[string]int32{}
		}
		code = int32(len(b.names))
		b.names = append(b.names, string(cell))
		b.byName[b.names[code]] = code
	}
	b.last = code
	return code, nil
}

func checkID(cell []byte, known int) error {
	switch {
	case len(cell) > maxIDLength:
		return errLongID
	case known >= maxIDs:
		return errManyIDs
	}
	return table.CheckText(cell)
}

// smallNumber parses a cell that is the one usual spelling of a number under maxDirect.
func smallNumber(cell []byte) (number int, ok bool) {
	if len(cell) == 0 || len(cell) > 7 || cell[0] == '0' && len(cell) > 1 {
		return 0, false
	}
	for _, c := range cell {
		if c-'0' > 9 {
			return 0, false
		}
		number = 10*number + int(c-'0')
	}
	return number, number < maxDirect
}

// compareIDs puts shorter ids first, so that whole numbers come in their order.
func compareIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// inUse returns the codes that some row has, in the order of their ids.
func (b *idBuilder) inUse() []int32 {
	used := make([]bool, len(b.names))
	for _, code := range b.codes {
		used[code] = true
	}
	var codes []int32
	for code := range used {
		if used[code] {
			codes = append(codes, int32(code))
		}
	}
	slices.SortFunc(codes, func(x, y int32) int { return compareIDs(b.names[x], b.names[y]) })
	return codes
}

// cutPoints turns ids such as 3.0 into 3 if all are written so, and reports whether they were.
// Beside 3.1, the id 3.0 stays as it is.
func (b *idBuilder) cutPoints() bool {
	if len(b.names) == 0 || !allHavePoints(b.names) {
		return false
	}
	cut := false
	for code, name := range b.names {
		if whole, found := cutPoint(name); found {
			b.names[code], cut = whole, true
		}
	}
	return cut
}

// column ends the building. It numbers ids in sorted order, so that codes do not depend on the rows' order.
func (b *idBuilder) column() IDColumn {
	order := b.inUse()
	column := IDColumn{Codes: b.codes}
	final := make([]int32, len(b.names))
	for _, code := range order {
		final[code] = column.IDs.Add(b.names[code])
	}
	recode(column.Codes, final)
	return column
}

// setColumn is column for cells that split into several ids.
func (b *idBuilder) setColumn(name string, split func(cell string) []string) (*SetColumn, error) {
	order := b.inUse()
	sets := make([][]string, len(b.names))
	distinct := map[string]bool{}
	for _, code := range order {
		set := split(b.names[code])
		slices.SortFunc(set, compareIDs)
		if sets[code] = slices.Compact(set); len(sets[code]) > maxSetSize {
			return nil, errLargeSet
		}
		for _, id := range sets[code] {
			distinct[id] = true
		}
		if len(distinct) > maxIDs {
			return nil, errManyIDs
		}
	}
	column := &SetColumn{Name: name, Codes: b.codes}
	for _, id := range slices.SortedFunc(maps.Keys(distinct), compareIDs) {
		column.IDs.Add(id)
	}
	slices.SortFunc(order, func(x, y int32) int { return slices.CompareFunc(sets[x], sets[y], compareIDs) })
	final := make([]int32, len(b.names))
	for _, code := range order {
		final[code] = column.Intern(sets[code])
	}
	recode(column.Codes, final)
	return column, nil
}

func recode(codes, final []int32) {
	const part = 1 << 18
	parallel.For(runtime.GOMAXPROCS(0), (len(codes)+part-1)/part, func(_, task int) {
		own := codes[task*part : min((task+1)*part, len(codes))]
		for row, code := range own {
			own[row] = final[code]
		}
	})
}
