package split

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features/timeline"
)

// example has 50 students with 20 answers each, in pairs given at once, latest first and interleaved.
func example() *data.Log {
	log := &data.Log{}
	for time := 9; time >= 0; time-- {
		for student := range 50 {
			for token := range 2 {
				log.User.Append(fmt.Sprint(student))
				log.Outcome = append(log.Outcome, data.Outcome((time+token)%2))
				log.Time, log.Joined = append(log.Time, float64(time)), append(log.Joined, token == 1)
			}
		}
	}
	return log
}

func cut(t *testing.T, log *data.Log, testRows int, options Options) *Split {
	t.Helper()
	s, err := New(log, 0, testRows, options, 1)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEachSplitHoldsOutAFifthAndKeepsItsRule(t *testing.T) {
	log := example()
	for _, kind := range []string{Strong, Weak, Time} {
		s := cut(t, log, 0, Options{Kind: kind, Fold: NoFold})
		test, validation := s.View(timeline.Test, timeline.Training), s.View(timeline.Validation, timeline.Training)
		if test.Len() != 200 || !near.Equal(float64(validation.Len()), 80, 20) {
			t.Errorf("%s: %d test and %d validation rows of 1000", kind, test.Len(), validation.Len())
		}
		for history := range s.Students() {
			for i, row := range history[1:] {
				before := history[i]
				parted := s.parts[row] != s.parts[before]
				switch {
				case log.Time[row] < log.Time[before]:
					t.Fatalf("%s: row %d is out of order", kind, row)
				case parted && (kind == Strong || log.Joined[row]), kind == Time && s.parts[row] < s.parts[before]:
					t.Fatalf("%s: rows %d and %d are in the parts %d and %d", kind, before, row, s.parts[before], s.parts[row])
				case test.Observes(row) != (kind != Weak || s.parts[row] == timeline.Training),
					s.View(timeline.Training, timeline.Training).Observes(row) != (s.parts[row] == timeline.Training),
					validation.Observes(row) && s.parts[row] == timeline.Test:
					t.Fatalf("%s: row %d of part %d feeds the wrong histories", kind, row, s.parts[row])
				}
			}
		}
	}
}

func TestFoldsAreAPartition(t *testing.T) {
	log := example()
	for _, kind := range []string{Strong, Weak} {
		held := make([]int, log.Len())
		for fold := range 7 {
			for row := range cut(t, log, 0, Options{Kind: kind, Folds: 7, Fold: fold}).View(timeline.Test, timeline.Training).Asked() {
				held[row]++
			}
		}
		if slices.Min(held) != 1 || slices.Max(held) != 1 {
			t.Errorf("%s: rows are held out from %d to %d times", kind, slices.Min(held), slices.Max(held))
		}
	}
}

func TestWithheldTestOutcomesMakeValidationFeedNoHistory(t *testing.T) {
	log := example()
	slices.Reverse(log.Time)
	log.Withheld = slices.Concat(make([]bool, 800), slices.Repeat([]bool{true}, 200))
	s := cut(t, log, 200, Options{Fold: NoFold})
	validation := s.View(timeline.Validation, timeline.Training)
	if s.Kind != Time || validation.Len() == 0 || slices.ContainsFunc(slices.Collect(validation.Asked()), validation.Observes) {
		t.Errorf("a %s split whose %d validation rows feed history", s.Kind, validation.Len())
	}
}

func TestBurnInAndShards(t *testing.T) {
	view := timeline.Whole(example(), 0)
	view.BurnIn = 3
	scored, asked := 0, 0
	for _, shard := range view.Shards(7) {
		asked += shard.Len()
		for range shard.Scored() {
			scored++
		}
	}
	if asked != 1000 || scored != 50*17 {
		t.Errorf("%d rows are asked and %d scored", asked, scored)
	}
}

func TestOnlyUnseenAnswersOverSomeTimeAreStale(t *testing.T) {
	for name, c := range map[string]struct {
		times   []float64
		outcome data.Outcome
		want    bool
	}{
		"answers":                {[]float64{10, 11, 12}, data.Correct, false},
		"the next question":      {[]float64{10}, data.Unanswered, false},
		"questions at once":      {[]float64{10, 10, 10}, data.Unanswered, false},
		"questions as time goes": {[]float64{10, 11, 12}, data.Unanswered, true},
	} {
		log := example()
		for _, time := range c.times {
			log.User.Append("0")
			log.Outcome, log.Time, log.Joined = append(log.Outcome, c.outcome), append(log.Time, time), append(log.Joined, false)
		}
		if got := cut(t, log, len(c.times), Options{Fold: NoFold}).Stale(); got != c.want {
			t.Errorf("%s: Stale is %v", name, got)
		}
	}
}

func TestABurnInPastEveryHistoryIsRefused(t *testing.T) {
	cut(t, example(), 0, Options{Fold: NoFold, BurnIn: 19})
	if _, err := New(example(), 0, 0, Options{Fold: NoFold, BurnIn: 20}, 1); err == nil || !strings.Contains(err.Error(), "--burn-in") {
		t.Errorf("got the error %v", err)
	}
}
