package quiz

import (
	"maps"
	"slices"

	"mastery/data/internal/build"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// blanks are the answers to one question that have no text.
type blanks struct {
	// zeros are the rows of the log that earned nothing, and isEarning is set if another did earn marks.
	zeros     []int
	isEarning bool
}

func (d *download) noteBlank(question string, row int, m Mark) {
	if !m.Wordless {
		return
	}
	if d.blanks == nil {
		d.blanks = map[string]*blanks{}
	}
	if d.blanks[question] == nil {
		d.blanks[question] = &blanks{}
	}
	if own := d.blanks[question]; m.Skipped {
		own.zeros = append(own.zeros, row)
	} else {
		own.isEarning = own.isEarning || m.Earned > 0
	}
}

// settleBlanks takes no text and no marks for a wrong answer, where no text has also earned marks. The choices of such
// a question are pictures or formulas, which an export leaves out.
func (d *download) settleBlanks(b *build.Builder) {
	for _, question := range slices.Sorted(maps.Keys(d.blanks)) {
		if own := d.blanks[question]; own.isEarning {
			for _, row := range own.zeros {
				b.Log.Outcome[row] = schema.Wrong
			}
			b.Count(len(own.zeros), "kept as wrong: a choice with no text under "+usertext.Quote(question))
		}
	}
}
