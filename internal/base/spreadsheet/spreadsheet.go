// Package spreadsheet writes tables, and keeps users' text from being run as a formula when one is opened.
package spreadsheet

import (
	"fmt"
	"regexp"
	"strings"

	"mastery/internal/base/usertext"
)

// mark goes before a cell to make it text.
const mark = '\''

var plainNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// Mark returns the cell of a CSV file for some text: with ' before it if it could be run as a formula, or if Unmark
// would take it for one that has been marked. So =1+1 and '=1+1 each gain one, while 's and -1 stay as they are.
func Mark(text string) string {
	if !startsFormula(text) || text == "-" || plainNumber.MatchString(text) {
		return text
	}
	return string(mark) + text
}

// Unmark is the reverse of Mark. It leaves any other leading apostrophe.
func Unmark[T string | []byte](cell T) T {
	if len(cell) > 0 && cell[0] == mark && startsFormula(cell) {
		return cell[1:]
	}
	return cell
}

// startsFormula looks past any marks, and then past spaces, which an import may trim before it looks for a formula.
func startsFormula[T string | []byte](text T) bool {
	at := 0
	for at < len(text) && text[at] == mark {
		at++
	}
	for at < len(text) && text[at] == ' ' {
		at++
	}
	return at < len(text) && strings.IndexByte("=+-@\t\r\n", text[at]) >= 0
}

// Marks counts the cells that have been marked.
type Marks struct {
	Count int
	First string
}

// Add is Mark that counts.
func (m *Marks) Add(text string) string {
	cell := Mark(text)
	if len(cell) > len(text) {
		if m.Count == 0 {
			m.First = text
		}
		m.Count++
	}
	return cell
}

// Note tells the user of the marks in a file, and how to do without them.
func (m Marks) Note(file, remedy string) string {
	return fmt.Sprintf("in %s, a ' keeps a spreadsheet from running %s, such as %s; Mastery's readers take it off, and %s leaves it out",
		file, usertext.Count(m.Count, "cell"), usertext.Quote(m.First), remedy)
}
