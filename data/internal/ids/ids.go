// Package ids numbers the ids of a column, and splits the cells that list several, such as skills.
package ids

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/parallel"
)

// The limits on ids are far above real use. Those on a file's bytes are in package table.
const (
	MaxDistinct = 20_000_000
	MaxLength   = 64 << 10
	MaxSetSize  = 1000
)

// The errors for blank ids, and for passing those limits.
var (
	ErrNoStudent = errors.New("the student is blank; fill it in or remove the row")
	ErrNoItem    = errors.New("the item is blank; fill it in or remove the row")
	errMany      = fmt.Errorf("a column has more than the limit of %d distinct ids; check that it is the right one",
		MaxDistinct)
	errLong     = fmt.Errorf("an id is longer than the limit of %d KiB; check the row's quotes", MaxLength>>10)
	ErrLargeSet = fmt.Errorf("an item has more than the limit of %d skills, or a cell that many values; "+
		"check the column and --skill-separator", MaxSetSize)
)

// maxDirect bounds the whole-number ids that are found by index, without hashing.
const maxDirect = 1 << 22

// Builder numbers the distinct cells of a column as they are read.
type Builder struct {
	// Codes has each row's place in Names, which has the distinct cells in the order in which they came.
	Codes []int32
	Names []string

	byName   map[string]int32
	byNumber []int32 // 1 + the code
	last     int32
}

// Add appends a row.
func (b *Builder) Add(cell []byte) error {
	code, err := b.Code(cell)
	b.Codes = append(b.Codes, code)
	return err
}

// Code returns the number of a cell, giving it the next one if it is new. It appends no row.
func (b *Builder) Code(cell []byte) (int32, error) {
	if number, ok := smallNumber(cell); ok {
		if number >= len(b.byNumber) {
			b.byNumber = append(b.byNumber, make([]int32, number+1-len(b.byNumber))...)
		}
		if b.byNumber[number] == 0 {
			b.Names = append(b.Names, string(cell))
			b.byNumber[number] = int32(len(b.Names))
		}
		return b.byNumber[number] - 1, nil
	}
	if len(b.Names) > 0 && b.Names[b.last] == string(cell) {
		return b.last, nil
	}
	code, ok := b.byName[string(cell)]
	if !ok {
		if err := Check(cell, len(b.Names)); err != nil {
			return 0, err
		}
		if b.byName == nil {
			b.byName = map[string]int32{}
		}
		code = int32(len(b.Names))
		b.Names = append(b.Names, string(cell))
		b.byName[b.Names[code]] = code
	}
	b.last = code
	return code, nil
}

// Check returns an error if a cell cannot be a new id beside that many known ones.
func Check(cell []byte, known int) error {
	switch {
	case len(cell) > MaxLength:
		return errLong
	case known >= MaxDistinct:
		return errMany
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

// compare puts shorter ids first, so that whole numbers come in their order.
func compare(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// InUse returns the codes that some row has, in the order of their ids.
func (b *Builder) InUse() []int32 {
	used := make([]bool, len(b.Names))
	for _, code := range b.Codes {
		used[code] = true
	}
	var codes []int32
	for code := range used {
		if used[code] {
			codes = append(codes, int32(code))
		}
	}
	slices.SortFunc(codes, func(x, y int32) int { return compare(b.Names[x], b.Names[y]) })
	return codes
}

// CutPoints turns ids such as 3.0 into 3 if all are written so, and reports whether they were.
// Beside 3.1, the id 3.0 stays as it is.
func (b *Builder) CutPoints() bool {
	if len(b.Names) == 0 || !allHavePoints(b.Names) {
		return false
	}
	cut := false
	for code, name := range b.Names {
		if whole, found := parse.CutPoint(name); found {
			b.Names[code], cut = whole, true
		}
	}
	return cut
}

// Column ends the building. It numbers ids in sorted order, so that codes do not depend on the rows' order.
func (b *Builder) Column() schema.IDColumn {
	order := b.InUse()
	column := schema.IDColumn{Codes: b.Codes}
	final := make([]int32, len(b.Names))
	for _, code := range order {
		final[code] = column.IDs.Add(b.Names[code])
	}
	recode(column.Codes, final)
	return column
}

// SetColumn ends the building of a column whose cells split into several ids, in sorted order too.
func (b *Builder) SetColumn(name string, split func(cell string) []string) (*schema.SetColumn, error) {
	order := b.InUse()
	sets := make([][]string, len(b.Names))
	distinct := map[string]bool{}
	for _, code := range order {
		set := split(b.Names[code])
		slices.SortFunc(set, compare)
		sets[code] = slices.Compact(set)
		if len(sets[code]) > MaxSetSize {
			return nil, ErrLargeSet
		}
		for _, id := range sets[code] {
			distinct[id] = true
		}
		if len(distinct) > MaxDistinct {
			return nil, errMany
		}
	}
	column := &schema.SetColumn{Name: name, Codes: b.Codes}
	for _, id := range slices.SortedFunc(maps.Keys(distinct), compare) {
		column.IDs.Add(id)
	}
	slices.SortFunc(order, func(x, y int32) int { return slices.CompareFunc(sets[x], sets[y], compare) })
	final := make([]int32, len(b.Names))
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

// Distinct numbers the distinct names in the order in which they come.
func Distinct(names []string) (distinct schema.Vocabulary) {
	for _, name := range names {
		distinct.Add(name)
	}
	return distinct
}

// allHavePoints reports whether the cells that are filled are all whole numbers written as 3.0.
func allHavePoints(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		_, found := parse.CutPoint(cell)
		return !found && !parse.IsMissing([]byte(cell))
	})
}
