package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// aligned splits lines at runs of spaces, as in a table printed for the eye.
type aligned struct {
	lines *Lines
	// gap is the shortest run that parts two cells.
	gap []byte
	// joinsTimes keeps a date and the time of day after it in one cell.
	joinsTimes bool
	// width, unless it is 0, is that of every row from the first that has it. A blank cell leaves no
	// trace here, and would move those after it.
	width   int
	started bool
	cells   [][]byte
}

var (
	dateAndTimeNames = regexp.MustCompile(`(?i)date"? +"?time\b`)
	timeAfterDate    = regexp.MustCompile(`^\d{1,4}[-/.]\d\d?[-/.]\d{1,4} \d\d?:\d\d\S*(?: [AP]M\b)?`)
	quotedCell       = regexp.MustCompile(`^"((?:[^"\\]|\\.|"")*)"(?: |$)`)
	escapedQuote     = regexp.MustCompile(`[\\"]"`)
)

// spaceSeparated returns a reader for a table with spaces between its cells. Each space parts two cells,
// so that two stand for a blank, unless the rows are more regular with runs of spaces taken as one.
func spaceSeparated(lines *Lines) func(*Lines) records {
	open := separatedBy(' ')
	exact, _ := takeSample(open(lines.Preview()))
	width, best := commonestWidth(exact)
	if hasFixedBlanks(exact, width) {
		best--
	}
	joinsTimes := !dateAndTimeNames.Match(lines.unread[:min(len(lines.unread), 4096)])
	for _, gap := range []string{" ", "  "} {
		candidate := aligned{lines: lines.Preview(), gap: []byte(gap), joinsTimes: joinsTimes}
		sample, _ := takeSample(&candidate)
		alignedWidth, rows := commonestWidth(sample)
		if bytes.HasPrefix(lines.unread, []byte(" ")) && hasIndex(sample, alignedWidth) {
			rows++
		}
		if rows > best || rows == best && gap == " " && alignedWidth < width && joinsTimes && hasTimes(sample) {
			best = rows
			open = func(lines *Lines) records {
				return &aligned{lines: lines, gap: []byte(gap), joinsTimes: joinsTimes, width: alignedWidth}
			}
		}
	}
	return open
}

// hasFixedBlanks reports whether the rows of a width have blank cells, all in the same places, as padding is.
func hasFixedBlanks(sample []Row, width int) bool {
	var first []string
	for _, row := range sample {
		if len(row.Cells) != width {
			continue
		}
		if first == nil {
			first = row.Cells
		}
		if !slices.EqualFunc(first, row.Cells, func(a, b string) bool { return (a == "") == (b == "") }) {
			return false
		}
	}
	return slices.Contains(first, "")
}

// hasIndex reports whether the first row is one cell short and the others are numbered, as pandas and R print them.
func hasIndex(sample []Row, width int) bool {
	return len(sample) > 1 && len(sample[0].Cells) == width-1 &&
		!slices.ContainsFunc(sample[1:], func(row Row) bool { return strings.Trim(row.Cells[0], "0123456789") != "" })
}

func hasTimes(sample []Row) bool {
	return slices.ContainsFunc(sample, func(row Row) bool { return slices.ContainsFunc(row.Cells, timeAfterDate.MatchString) })
}

func (a *aligned) line() int { return a.lines.number }

func (a *aligned) next() ([][]byte, error) {
	line, err := a.lines.Next()
	if err != nil {
		return nil, err
	}
	a.cells = a.cells[:0]
	if line = trim(line); len(line) == 0 || IsRule(string(line)) {
		return a.cells, nil
	}
	whole := line
	for ; len(line) > 0; line = trim(line) {
		if len(a.cells) == maxCells {
			return nil, ErrorAt(a.lines.name, a.line(), errManyCells)
		}
		var cell []byte
		cell, line = a.cut(line)
		a.cells = append(a.cells, cell)
	}
	if (len(a.cells) != a.width || whole[len(whole)-1] == '.' || whole[0] == '(') && RemarkOf(string(whole)) != "" {
		return append(a.cells[:0], whole), nil
	}
	if a.started = a.started || len(a.cells) == a.width; a.started && len(a.cells) != a.width {
		return nil, ErrorAt(a.lines.name, a.line(), fmt.Errorf("the row has %d cells between its spaces and others have %d; "+
			"write NA for a blank cell, and put quotes around one that holds a space", len(a.cells), a.width))
	}
	return a.cells, nil
}

// cut returns the cell that the text starts with, and what follows it.
func (a *aligned) cut(text []byte) (cell, rest []byte) {
	if text[0] == '"' {
		if match := quotedCell.FindSubmatch(text); match != nil {
			return trim(escapedQuote.ReplaceAll(match[1], []byte{'"'})), text[len(match[0]):]
		}
	}
	cell, rest, _ = bytes.Cut(text, a.gap)
	if a.joinsTimes && len(a.gap) == 1 && len(cell) >= len("1/1/24") && bytes.IndexByte(rest[:min(len(rest), 3)], ':') > 0 {
		if moment := timeAfterDate.Find(text); moment != nil {
			return moment, text[len(moment):]
		}
	}
	return cell, rest
}
