package ledger

import (
	"testing"

	"mastery/data/schema"
	"mastery/internal/features/timeline"
)

func TestAnotherSpellingIsNoChange(t *testing.T) {
	logOf := func(student, item string) *schema.Log {
		log := &schema.Log{Outcome: []schema.Outcome{schema.Correct}}
		log.User.Append(student)
		log.Item.Append(item)
		return log
	}
	first := logOf("Ann@x.org", "Cafe\u0301")
	l := New(first, timeline.New(first), func(int32) timeline.Part { return timeline.Training }, nil)
	for _, later := range []*schema.Log{first, logOf("ANN@x.org", "Café")} {
		if got := l.Changes(later); got != (Changes{Remaining: 1}) {
			t.Errorf("for %s, got %+v", later.User.At(0), got)
		}
	}
}
