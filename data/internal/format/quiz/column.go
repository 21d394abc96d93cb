package quiz

import "mastery/data/internal/parse"

// Column returns a question that has only a column of marks. A blank there is a question skipped.
func Column(name string, column int, possible float64) Question {
	read := func(cells [][]byte) (Mark, error) {
		if parse.IsMissing(cells[column]) {
			return Mark{Possible: possible, Skipped: true}, nil
		}
		return MarkOf(cells[column], cells[column], possible)
	}
	return Question{Name: name, First: column, Last: column, Mark: read}
}
