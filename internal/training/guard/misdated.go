package guard

import (
	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
)

// DateWarnings reports the answers that LastTime does not believe.
func DateWarnings(log *schema.Log) []string {
	last, misdated := timeline.LastTime(log)
	if misdated == 0 {
		return nil
	}
	for row, t := range log.Time {
		if t > last && log.Outcome[row] != schema.Unanswered {
			return []string{usertext.Sprintf("answers are dated in the future, or over %d days after all the others: %d, such as that of %s to %s; "+
				"they count as their students' last, so mend their times if they are wrong",
				timeline.StrayDays, misdated, usertext.Quote(log.User.At(row)), usertext.Quote(log.Item.At(row)))}
		}
	}
	return nil
}
