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

// discountMisdated keeps those answers from counting, since what came before them is not known.
func (g *Guarded) discountMisdated() {
	if warnings := DateWarnings(g.Log); warnings != nil {
		last, _ := timeline.LastTime(g.Log)
		action := escaped(warnings[0]) + ". Until then they are neither scored nor learned from (%s)"
		g.Discount("misdated", action, func(row int) bool { return g.Log.Time[row] > last })
	}
}
