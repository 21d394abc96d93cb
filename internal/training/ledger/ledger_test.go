package ledger

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/features/timeline"
)

// parse reads answers such as "axL": a student, an item, and Learned, Validated, Tested, New, or ? for a blank outcome.
func parse(answers string) (log *schema.Log, parts []timeline.Part) {
	log = &schema.Log{}
	for answer := range strings.FieldsSeq(answers) {
		log.User.Append(answer[:1])
		log.Item.Append(answer[1:2])
		if log.Outcome = append(log.Outcome, schema.Correct); answer[2] == '?' {
			log.Outcome[log.Len()-1] = schema.Unanswered
		}
		parts = append(parts, map[byte]timeline.Part{'L': timeline.Training, 'V': timeline.Validation, 'T': timeline.Test}[answer[2]])
	}
	return log, parts
}

func record(t *testing.T, answers string, earlier *Ledger) *Ledger {
	log, parts := parse(answers)
	path := filepath.Join(t.TempDir(), "ledger")
	if err := New(log, timeline.New(log), func(row int32) timeline.Part { return parts[row] }, earlier).Save(path); err != nil {
		t.Fatal(err)
	}
	l, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestAnAnswerIsKnownByItsTryAtItsItem(t *testing.T) {
	first := record(t, "axL ayL ax? axV axT bxL bxL cyT", nil)
	// The second log has lost the student b, and the student a's answer to y.
	second := record(t, "cyL axL axL axL axT", first)
	for answers, l := range map[string]*Ledger{
		"cyT cxN bxL ayL axL bxL ay? axV axT axN bxN ayN dxN": first,
		"bxL bxL bxN axL ayL axL axL axT axN cyL":             second,
	} {
		if log, want := parse(answers); !slices.Equal(l.Parts(log), want) {
			t.Errorf("%s have the parts %v", answers, l.Parts(log))
		}
	}
	if first.Learned != 4 || second.Learned != 4 {
		t.Errorf("the runs learned from %d and %d answers, want 4 each", first.Learned, second.Learned)
	}
}

func TestKnownTellsLearnedAnswersFromLaterOnesAndFromNamesakes(t *testing.T) {
	for _, timed := range []bool{true, false} {
		sample := func(seed uint64) *data.Log {
			log := data.Sample(3000, seed)
			if !timed {
				log.Time = nil
			}
			return log
		}
		log := sample(1)
		var early, late []int32
		isEarly := make([]bool, log.Len())
		for history := range timeline.New(log).Students() {
			early, late = append(early, history[:len(history)/2]...), append(late, history[len(history)/2:]...)
		}
		for _, row := range early {
			isEarly[row] = true
		}
		trained := log.Select(early)
		l := New(trained, timeline.New(trained), func(int32) timeline.Part { return timeline.Training }, nil)
		if !slices.Equal(l.Known(log), isEarly) {
			t.Errorf("with times %v, the whole log's known rows are not the learned ones", timed)
		}
		if slices.Contains(l.Known(log.Select(late)), true) {
			t.Errorf("with times %v, later answers alone are taken for learned ones", timed)
		}
		namesakes := log.Select(early)
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(early), reflect.Swapper(namesakes.Outcome))
		if slices.Contains(l.Known(namesakes), true) {
			t.Errorf("with times %v, another class with the same ids is taken for the learned one", timed)
		}
	}
}
