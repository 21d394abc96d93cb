package features

import (
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features/timeline"
)

// A response that everyone gives says nothing. If it did in training, it would be of the student's own later answers.
func TestAResponseThatAllGiveHasNoEffectInAnyFold(t *testing.T) {
	log := data.Sample(6000, 1)
	hints := &data.SetColumn{Name: "hints"}
	for range log.Len() {
		hints.Append("0")
	}
	log.Facts.After = []*data.SetColumn{hints}
	responses := mustFit(t, Config{Set: masterySet}, timeline.Whole(log, 0)).Facts.After[0].Responses
	if len(responses) < 100 {
		t.Fatalf("there are %d responses", len(responses))
	}
	for _, response := range responses {
		for _, effect := range append(response.WithoutFold[:], response.Effect) {
			if !near.Equal(effect, 0, 1e-5) {
				t.Fatalf("%+v has the effect %v", response.ResponseKey, effect)
			}
		}
	}
}
