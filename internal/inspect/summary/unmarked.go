package summary

import "mastery/data/schema"

// unmarkedItems counts the questions of a quiz that await marking and have no marked answer. They are no items yet,
// though the log keeps their rows for the teacher's page.
func unmarkedItems(log *schema.Log) int {
	waiting := map[int32]bool{}
	for row, mark := range log.Marks {
		if mark.Unmarked {
			waiting[log.Item.Codes[row]] = true
		}
	}
	for row := 0; row < len(log.Marks) && len(waiting) > 0; row++ {
		if log.Outcome[row] != schema.Unanswered {
			delete(waiting, log.Item.Codes[row])
		}
	}
	return len(waiting)
}
