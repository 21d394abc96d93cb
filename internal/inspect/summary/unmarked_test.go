package summary

import (
	"strings"
	"testing"

	"mastery/data/schema"
)

func TestAQuestionThatOnlyAwaitsMarkingIsNoItem(t *testing.T) {
	log := &schema.Log{
		User:    schema.IDColumn{IDs: schema.VocabularyOf([]string{"ann", "bo"}), Codes: []int32{0, 0, 1, 1}},
		Item:    schema.IDColumn{IDs: schema.VocabularyOf([]string{"half marked", "essay"}), Codes: []int32{0, 1, 0, 1}},
		Outcome: []schema.Outcome{schema.Correct, schema.Unanswered, schema.Unanswered, schema.Unanswered},
		Marks:   []schema.Mark{{}, {Unmarked: true}, {Unmarked: true}, {}},
	}
	if got := Short(log); !strings.Contains(got, "1 answer, 2 students, 1 item,") {
		t.Errorf("the summary is %q", got)
	}
}
