package fitting

import (
	"bytes"
	"runtime"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

func mustFit(t *testing.T, config features.Config, view *timeline.View) *features.Encoder {
	t.Helper()
	e, _, err := Fit(config, view, nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestThreadsDoNotChangeTheEncoder(t *testing.T) {
	view := timeline.Whole(data.Sample(6*shardRows, 1), 0)
	one, _ := mustFit(t, features.Config{Set: "surprise"}, view).Marshal()
	many, _ := mustFit(t, features.Config{Set: "surprise", Threads: 5}, view).Marshal()
	if !bytes.Equal(one, many) {
		t.Error("five threads give another encoder than one")
	}
}

func TestFitHoldsNothingForEachRow(t *testing.T) {
	allocated := func(copies int) int {
		// Copies of a log with the students renamed, so that only rows and students grow.
		var logs []*data.Log
		for range copies {
			logs = append(logs, data.Sample(10_000, 1))
			logs[len(logs)-1].Anonymous = true
		}
		log, _ := data.Concat(logs...)
		view := timeline.Whole(log, 0)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustFit(t, features.Config{Set: "surprise"}, view)
		runtime.ReadMemStats(&after)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	if small, large := allocated(4), allocated(12); large-small > 3*80_000 {
		t.Errorf("40,000 rows take %d bytes, and 120,000 take %d", small, large)
	}
}

func TestAnItemGetsItsCommonestSkills(t *testing.T) {
	log := &data.Log{Skills: &data.SetColumn{}}
	for _, skill := range "abbaacbb" {
		log.User.Append("ann")
		log.Item.Append("sum")
		log.Skills.Append(string(skill))
		log.Outcome = append(log.Outcome, data.Correct)
	}
	e := mustFit(t, features.Config{Set: "s"}, timeline.Whole(log, 0))
	if got := e.Skills.Names[e.SkillsOf(0)[0]]; got != "b" {
		t.Errorf("the item's skill is %s", got)
	}
}

// A response that everyone gives says nothing. If it did in training, it would be of the student's own later answers.
func TestAResponseThatAllGiveHasNoEffectInAnyFold(t *testing.T) {
	log := data.Sample(6000, 1)
	hints := &data.SetColumn{Name: "hints"}
	for range log.Len() {
		hints.Append("0")
	}
	log.Facts.After = []*data.SetColumn{hints}
	responses := mustFit(t, features.Config{Set: masterySet}, timeline.Whole(log, 0)).Facts.After[0].Responses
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

// The fields of facts are added after the others are laid out, which must not cost those their scalings.
func TestAContinuousFieldIsScaledBesideFacts(t *testing.T) {
	log := data.Sample(3000, 1)
	log.Facts.Duration, log.Facts.Grade = log.Continuous[0], &data.NumberColumn{Values: make([]float32, log.Len())}
	e := mustFit(t, features.Config{Set: masterySet}, timeline.Whole(log, 0))
	unscaled := func(f features.Field) bool { return f.Kind.IsScaled() && f.Scaling == nil }
	if !e.Has(features.Continuous) || !e.Has(features.Speeds) || slices.ContainsFunc(e.Fields, unscaled) {
		t.Errorf("the fields are %+v", e.Fields)
	}
}
