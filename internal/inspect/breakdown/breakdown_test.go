package breakdown

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
	"mastery/internal/model/metrics"
	"mastery/internal/training/testcontext"
)

// example has two rows of history, on which the encoder is fitted, and then rows that are out of order.
func example(t *testing.T) (*features.Encoder, *timeline.View, []float32) {
	t.Helper()
	rows := []struct {
		user, item, skills string
		time               float64
		outcome            data.Outcome
		p                  float32
	}{
		{"ann", "q1", "add", 0, data.Wrong, 0},
		{"ann", "q2", "add carry", 60, data.Correct, 0},
		{"ann", "q1", "add", 200_000, data.Correct, 0.75},
		{"bob", "new", "carry", 5, data.Wrong, 0.25},
		{"ann", "q2", "add carry", 100, data.Wrong, 0.5},
		{"ann", "q1", "add", 150, data.Unanswered, 0.125},
	}
	logOf := func(n int) (log *data.Log, p []float32) {
		log = &data.Log{Skills: &data.SetColumn{}}
		for _, row := range rows[:n] {
			log.User.Append(row.user)
			log.Item.Append(row.item)
			log.Skills.Append(strings.Fields(row.skills)...)
			log.Time, log.Outcome, p = append(log.Time, row.time), append(log.Outcome, row.outcome), append(p, row.p)
		}
		return log, p
	}
	training, _ := logOf(2)
	encoder, _, err := fitting.Fit(features.Config{Set: "is"}, timeline.Whole(training, 0), nil)
	if err != nil {
		t.Fatal(err)
	}
	log, p := logOf(len(rows))
	return encoder, timeline.Whole(log, 2), p
}

func TestGroupsFollowTimeAndTraining(t *testing.T) {
	encoder, view, p := example(t)
	if got, want := testcontext.Places(view), []int32{-1, -1, 3, 0, 2, -1}; !slices.Equal(got, want) {
		t.Fatalf("places are %v, want %v", got, want)
	}
	want := []struct {
		name           string
		rows, students int
		likelihood     float64
	}{
		{"all answers", 3, 2, 0.75 * 0.75 * 0.5},
		{"a student's first answer", 1, 1, 0.75},
		{"after 1-4 answers", 2, 1, 0.75 * 0.5},
		{"items seen in training", 2, 1, 0.75 * 0.5},
		{"items not seen in training", 1, 1, 0.75},
	}
	groups := Gather(encoder, view.Log(), p, testcontext.Places(view)).Evaluate().Groups()
	if len(groups) != len(want) {
		t.Fatalf("the groups are %+v", groups)
	}
	for i, w := range want {
		g := groups[i]
		if g.Name != w.name || g.Rows != w.rows || g.Students != w.students || !near.Equal(*g.LogLoss*float64(g.Rows), -math.Log(w.likelihood), 1e-12) {
			t.Errorf("got %+v, want %+v", g, w)
		}
	}
}

func TestBandsHoldTheirEnds(t *testing.T) {
	a := &Answers{Students: []string{"ann"}, Items: []string{"q"}, Seen: []bool{true}}
	for earlier := range int32(250) {
		a.Scored, a.Earlier, a.Item = append(a.Scored, metrics.Answer{P: 0.5}), append(a.Earlier, earlier), append(a.Item, 0)
	}
	got := map[string]int{}
	for _, band := range a.Evaluate().ByHistory {
		got[band.Name()] = band.Rows
	}
	want := map[string]int{"0": 1, "1-4": 4, "5-9": 5, "10-19": 10, "20-49": 30, "50-99": 50, "100-199": 100, "200+": 50}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the bands are %v", got)
	}
}

func TestPracticeCountsEarlierAnswers(t *testing.T) {
	encoder, view, p := example(t)
	tally := func(answers, correct int, expected float64) metrics.Tally {
		return metrics.Tally{Answers: answers, Correct: correct, Expected: expected}
	}
	want := testcontext.Practice{Skills: []testcontext.SkillPractice{
		{Skill: encoder.Skills.ID("add"), Tally: tally(2, 1, 1.25), ByTry: []metrics.Tally{2: tally(1, 0, 0.5), tally(1, 1, 0.75)}},
		{Skill: encoder.Skills.ID("carry"), Tally: tally(2, 0, 0.75), ByTry: []metrics.Tally{tally(1, 0, 0.25), tally(1, 0, 0.5)}},
	}}
	copy(want.ByTry[:], []metrics.Tally{tally(1, 0, 0.25), tally(1, 0, 0.5), tally(1, 0, 0.5), tally(1, 1, 0.75)})
	want.ByGap[0], want.ByGap[3] = tally(2, 0, 1), tally(1, 1, 0.75)
	if got := testcontext.New(encoder, view, p).Practice; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestHistoryIsInOrderOfTime(t *testing.T) {
	encoder, view, p := example(t)
	examples := testcontext.New(encoder, view, p).Examples
	history := examples[slices.IndexFunc(examples, func(h testcontext.History) bool { return h.Name == "ann" })]
	var times []float64
	for _, step := range history.Steps {
		times = append(times, *step.Time)
	}
	if !slices.Equal(times, []float64{0, 60, 100, 200_000}) {
		t.Errorf("the times are %v", times)
	}
}

func TestContextFileFollowsThePredictions(t *testing.T) {
	encoder, view, p := example(t)
	path := filepath.Join(t.TempDir(), "context")
	if err := testcontext.Save(path, encoder, view, p); err != nil {
		t.Fatal(err)
	}
	want := testcontext.New(encoder, view, p)
	want.Places = want.Places[2:]
	if got, err := testcontext.Load(path, encoder, 4); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if _, err := testcontext.Load(path, encoder, 5); err == nil {
		t.Error("the context was accepted for other predictions")
	}
	testcontext.TryEnds[0]++
	if _, err := testcontext.Load(path, encoder, 4); err == nil {
		t.Error("the context was accepted for other groups of tries")
	}
	testcontext.TryEnds[0]--
	encoder.Skills.Names = encoder.Skills.Names[:1]
	if _, err := testcontext.Load(path, encoder, 4); err == nil {
		t.Error("the context was accepted for another model")
	}
}
