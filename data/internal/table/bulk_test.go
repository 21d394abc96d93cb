package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
)

// randomTable has rows of three cells, among which one in every so many has an odd cell.
func randomTable(draw *rand.Rand, size, every int, separator, newline string, odd []string) string {
	plain := []string{"", "7", "12", " 12", "é", "1234567", "12345678", "a long name", "a long name "}
	var text strings.Builder
	text.WriteString(strings.Join([]string{"user", "item", "correct"}, separator) + newline)
	for text.Len() < size {
		cells := []string{plain[draw.IntN(len(plain))], strconv.Itoa(draw.IntN(5000)), plain[draw.IntN(len(plain))]}
		if draw.IntN(every) == 0 {
			cells[draw.IntN(len(cells))] = odd[draw.IntN(len(odd))]
		}
		text.WriteString(strings.Join(cells, separator) + newline)
	}
	return text.String()
}

// codingBulk takes every other block that its thread gets, and puts its rows together from the distinct cells.
type codingBulk struct {
	got     *[]string
	taken   *int
	columns []Distinct
	refuses bool
}

func (c *codingBulk) Prepare(block *Block) {
	c.columns = slices.Grow(c.columns[:0], block.Width)[:block.Width]
	for column := range c.columns {
		c.columns[column].Find(block, column)
	}
}

func (c *codingBulk) Take(block *Block) bool {
	if c.refuses = !c.refuses; !c.refuses {
		return false
	}
	*c.taken++
	distinct := make([][][]byte, block.Width)
	for column := range distinct {
		_ = c.columns[column].Each(func(cell []byte) error {
			distinct[column] = append(distinct[column], cell)
			return nil
		})
	}
	for row := range block.Rows {
		var cells [][]byte
		for column := range distinct {
			cells = append(cells, distinct[column][c.columns[column].Codes[row]])
		}
		if !isEmpty(cells) {
			*c.got = append(*c.got, spellRow(block.firstLine+row, cells))
		}
	}
	return true
}

func spellRow(line int, cells [][]byte) string {
	return strconv.Itoa(line) + " " + string(bytes.Join(cells, []byte{0}))
}

func TestBlocksGiveTheRowsOfNext(t *testing.T) {
	for seed, c := range []struct {
		name, separator, newline string
		size, every              int
		odd                      []string
	}{
		{"several chunks", ",", "\n", headSize + chunkSize + blockSize, 1 << 30, []string{""}},
		{"quotes", ",", "\r\n", 5 * blockSize, 3, []string{`"a,b"`, `"say ""no"""`, ` "x" `, `5"`, `""`}},
		{"quotes in tabs", "\t", "\n", 5 * blockSize, 50, []string{`"a`, `b"`, `"c"`}},
		{"old Mac", ";", "\r", 5 * blockSize, 50, []string{"a,b"}},
		{"odd rows", ",", "\n", 20 * blockSize, 40_000, []string{"\"two\nlines,,\"", "a,b", "a\n", "\n,,\n"}},
		{"a cell of many lines", ",", "\n", 30 * blockSize, 60_000, []string{`"` + strings.Repeat("a,b,c\n", blockSize/2) + `"`}},
		{"a quote left open", ",", "\n", 10 * blockSize, 50_000, []string{`"open`}},
	} {
		t.Run(c.name, func(t *testing.T) {

			text := randomTable(rand.New(rand.NewPCG(uint64(seed), 1)), c.size, c.every, c.separator, c.newline, c.odd)
			path := filetest.Saved(t, text, nil)
			read := func(each func(*Rows) error) error {
				return Read(path, Options{}, func(file *File) error {
					rows, err := file.Rows(func(string) bool { return false })
					if err != nil {
						return err
					}
					return each(rows)
				})
			}
			var want, got []string
			wantErr := read(func(rows *Rows) error {
				for {
					cells, err := rows.Next()
					if errors.Is(err, io.EOF) {
						return nil
					} else if err != nil {
						return err
					}
					want = append(want, spellRow(rows.Line(), cells))
				}
			})
			taken := 0
			gotErr := read(func(rows *Rows) error {
				return rows.EachOrBulk(func(cells [][]byte) error {
					got = append(got, spellRow(rows.Line(), cells))
					return nil
				}, func() Bulk { return &codingBulk{got: &got, taken: &taken} })
			})
			if !slices.Equal(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || taken == 0 {
				t.Errorf("%d blocks taken give %d rows and %v; want the same %d rows and %v", taken, len(got), gotErr, len(want), wantErr)
			}
			if lines := strings.Count(text, c.newline); c.size > chunkSize && len(want) != lines {
				t.Errorf("%d lines give %d rows", lines, len(want))
			}
		})
	}
}
