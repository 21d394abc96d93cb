package breakdown

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features/timeline"
	"mastery/internal/training/testcontext"
)

func TestSkillsAndTheMeanOverStudents(t *testing.T) {
	encoder, view, p := example(t)
	answers := Gather(encoder, view.Log(), p, testcontext.Places(view))
	var got []string
	for _, skill := range answers.BySkill(encoder, view.Log()) {
		got = append(got, fmt.Sprintf("%s %d %d %.1f", skill.Name, skill.Rows, skill.Students, *skill.Accuracy))
	}
	if want := []string{"add 2 1 0.5", "carry 2 2 0.5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// Ann has a correct answer at 0.75 and a wrong one at 0.5, and Bob a wrong one at 0.25.
	mean, loss := answers.Evaluate().StudentMean, (-math.Log(0.75*0.5)/2-math.Log(0.75))/2
	if *mean.AUC != 1 || mean.AUCStudents != 1 || mean.Accuracy != 0.75 || !near.Equal(mean.LogLoss, loss, 1e-12) {
		t.Errorf("got %+v", mean)
	}
}

func TestAheadKnowsTheStartAndKeepsGroupsWhole(t *testing.T) {
	// The first row is history. The fourth and the fifth were answered at once.
	log := &data.Log{Outcome: make([]data.Outcome, 7), Joined: []bool{4: true, 6: false}}
	for range log.Len() {
		log.User.Append("ann")
	}
	for text, want := range map[string][]int32{
		"0": {0, 1, 2, 3, 3, 4, 5}, "0.2": {0, 0, 1, 2, 2, 3, 4}, "50%": {0, 0, 0, 1, 1, 2, 3}, "4": {0, 0, 0, 0, 0, 1, 2}, "6": make([]int32, 7),
	} {
		known, err := ParseKnown(text)
		view, steps := Ahead(timeline.Whole(log, 1), known)
		if err != nil || !slices.Equal(steps, want) {
			t.Errorf("%s gives the steps %v (%v), want %v", text, steps, err, want)
		}
		for row, step := range want {
			if view.Asks(int32(row)) != (step > 0) || view.Len() > 0 && view.Observes(int32(row)) != (step == 0) {
				t.Errorf("%s asks or observes row %d wrongly", text, row)
			}
		}
	}
	for _, text := range []string{"", "-1", "1.0", "100%", "NaN", "half"} {
		if _, err := ParseKnown(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
