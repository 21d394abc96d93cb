package guard

import (
	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
)

// DateWarnings reports the answers that timeline.LastTime does not believe.
func DateWarnings(log *schema.Log) []string {
	last, misdated := timeline.LastTime(log)
	for row := 0; misdated > 0; row++ {
		if log.Time[row] > last && log.Outcome[row] != schema.Unanswered {
			return []string{usertext.Sprintf("answers are dated in the future, or over %d days after all the others: %d, such as that of %s to %s; "+
				"they count as their students' last, so mend their times if they are wrong",
				timeline.StrayDays, misdated, usertext.Quote(log.User.At(row)), usertext.Quote(log.Item.At(row)))}
		}
	}
	return nil
}

// discountMisdated keeps the answers that are dated in the future from counting, since what came before them is not
// known. One that only comes long after the others may be rightly dated.
func (g *Guarded) discountMisdated() {
	warnings := DateWarnings(g.Log)
	if warnings == nil {
		return
	}
	const action = "%s are dated in the future; they are neither scored nor learned from until their times are mended"
	tomorrow := timeline.Tomorrow()
	if g.Discount("misdated", action, func(row int) bool { return g.Log.Time[row] > tomorrow }) == 0 {
		g.doubt("%s", warnings[0])
	}
}
