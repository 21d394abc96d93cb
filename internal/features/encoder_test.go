package features_test

import (
	"math"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/features/timeline"
)

// named encodes a whole log, and returns each row's features by "field/name".
func named(t *testing.T, config features.Config, log *data.Log) (*features.Encoder, []map[string]float32) {
	t.Helper()
	view := timeline.Whole(log, 0)
	text, _ := mustFit(t, config, view).Marshal()
	e, err := features.Unmarshal(text)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, field := range e.Fields {
		for _, name := range e.FeatureNames(field) {
			names = append(names, e.FieldName(field)+"/"+name)
		}
	}
	encoded, rows := e.Bind(log).Encode(view), make([]map[string]float32, log.Len())
	for i, row := range encoded.Rows {
		rows[row] = map[string]float32{}
		for _, entry := range encoded.Inputs[0].Row(i) {
			rows[row][names[entry.ID]] = entry.Value
		}
	}
	return e, rows
}

// count is the plain twin of the counters: the wins and attempts among a student's earlier rows that match.
func count(log *data.Log, row int, matches func(earlier int) bool) (wins, attempts float32) {
	for earlier := range row {
		if log.User.Codes[earlier] == log.User.Codes[row] && matches(earlier) {
			wins, attempts = wins+float32(log.Outcome[earlier]), attempts+1
		}
	}
	return wins, attempts
}

func TestCountersAreThoseOfEarlierRows(t *testing.T) {
	log := data.Sample(600, 3)
	_, letters := named(t, features.Config{Set: "uiswfa", RawCounts: true}, log)
	_, logged := named(t, features.Config{Set: "w"}, log)
	_, windows := named(t, features.Config{Set: "das3h", RawCounts: true}, log)
	_, best := named(t, features.Config{Set: "best-lr", RawCounts: true}, log)
	for row := range log.Len() {
		want := func(rows []map[string]float32, name string, value float32) {
			if !near.Equal(rows[row][name], value, 1e-6) {
				t.Fatalf("row %d has %s = %v, want %v", row, name, rows[row][name], value)
			}
		}
		want(letters, "user/"+log.User.At(row), 1)
		want(letters, "item/"+log.Item.At(row), 1)
		for _, code := range log.Skills.At(row) {
			skill := log.Skills.IDs.Names()[code]
			onSkill := func(earlier int) bool { return slices.Contains(log.Skills.At(earlier), code) }
			wins, attempts := count(log, row, onSkill)
			want(letters, "skill/"+skill, 1)
			want(letters, "wins/"+skill, wins)
			want(letters, "fails/"+skill, attempts-wins)
			want(letters, "attempts/"+skill, attempts)
			want(logged, "wins/"+skill, float32(math.Log1p(float64(wins))))
			for suffix, seconds := range map[string]float64{"1h": 3600, "1d": 86400, "7d": 7 * 86400, "30d": 30 * 86400} {
				wins, attempts := count(log, row, func(i int) bool { return onSkill(i) && log.Time[row]-log.Time[i] < seconds })
				want(windows, "wins_"+suffix+"/"+skill, wins)
				want(windows, "attempts_"+suffix+"/"+skill, attempts)
			}
		}
		wins, attempts := count(log, row, func(int) bool { return true })
		want(best, "totals/wins", wins)
		want(best, "totals/attempts", attempts)
		wins, attempts = count(log, row, func(i int) bool { return log.Item.Codes[i] == log.Item.Codes[row] })
		want(best, "item_counts/wins", wins)
		want(best, "item_counts/attempts", attempts)
	}
}

func TestAContinuousFieldIsStandardisedAndMayBeMissing(t *testing.T) {
	log := data.Sample(2000, 3)
	log.Continuous[0].Values[5] = float32(math.NaN())
	e, rows := named(t, features.Config{Set: "last", NewStudents: true}, log)
	var sum, squares float64
	for _, row := range rows {
		x := float64(row["session_minutes/value"])
		sum, squares = sum+x, squares+x*x
	}
	if !near.Equal(sum/1999, 0, 0.01) || !near.Equal(squares/1999, 1, 0.05) || rows[5]["session_minutes/missing"] != 1 || e.Has(features.User) {
		t.Errorf("mean %v, mean square %v, row 5 %v, fields %v", sum/1999, squares/1999, rows[5], e.Fields)
	}
}

func TestLastFallsBackOnTimesAndThenOnFirst(t *testing.T) {
	log := data.Sample(200, 3)
	log.Continuous = nil
	if e, _ := named(t, features.Config{Set: "last"}, log); !e.Has(features.Days) || !e.Has(features.Gap) {
		t.Errorf("with times, the fields are %v", e.Fields)
	}
	log.Time = nil
	e, notes, _ := fitting.Fit(features.Config{Set: "last"}, timeline.Whole(log, 0), nil)
	if e.Has(features.Days, features.Gap) || len(notes) != 1 {
		t.Errorf("without times, the fields are %v and the notes %q", e.Fields, notes)
	}
}

func TestANewItemLosesOnlyItsOwnWeight(t *testing.T) {
	e, _ := named(t, features.Config{Set: "iswf", RawCounts: true}, data.Sample(600, 3))
	var student features.Student
	known := features.Question{Item: 0, Skills: []features.ID{1}, Time: math.NaN()}
	unknown := features.Question{Item: e.Items.ID("new"), Skills: []features.ID{1}, Time: math.NaN()}
	e.Observe(&student, []features.Answer{{Question: &unknown, Correct: true}, {Question: &known}})
	whole, without := e.Encode(nil, &student, &known), e.Encode(nil, &student, &unknown)
	if len(whole) != 4 || !slices.Equal(whole[1:], without) {
		t.Errorf("a known item gives %v, and a new one %v", whole, without)
	}
}

func TestANewStudentsFirstQuestionNeedsNoTime(t *testing.T) {
	log := data.Sample(600, 3)
	log.Continuous = nil
	e, _ := named(t, features.Config{Set: "last"}, log)
	timed := e.Encode(nil, &features.Student{}, &features.Question{Time: 100})
	untimed := e.Encode(nil, &features.Student{}, &features.Question{Time: math.NaN()})
	if !e.Has(features.Days) || !slices.Equal(timed, untimed) {
		t.Errorf("the row is %v with a time, and %v without", timed, untimed)
	}
}

func mustFit(t *testing.T, config features.Config, view *timeline.View) *features.Encoder {
	t.Helper()
	e, _, err := fitting.Fit(config, view, nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}
