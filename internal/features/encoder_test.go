package features

import (
	"math"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features/timeline"
)

// named encodes a whole log, and returns each row's features by "field/name".
func named(t *testing.T, config Config, log *data.Log) (*Encoder, []map[string]float32) {
	t.Helper()
	view := timeline.Whole(log, 0)
	fitted, _, err := Fit(config, view, nil)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := fitted.Marshal()
	e, err := Unmarshal(text)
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
	_, letters := named(t, Config{Set: "uiswfa", RawCounts: true}, log)
	_, logged := named(t, Config{Set: "w"}, log)
	_, windows := named(t, Config{Set: "das3h", RawCounts: true}, log)
	_, best := named(t, Config{Set: "best-lr", RawCounts: true}, log)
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
	e, rows := named(t, Config{Set: "last", NewStudents: true}, log)
	var sum, squares float64
	for _, row := range rows {
		x := float64(row["session_minutes/value"])
		sum, squares = sum+x, squares+x*x
	}
	if !near.Equal(sum/1999, 0, 0.01) || !near.Equal(squares/1999, 1, 0.05) || rows[5]["session_minutes/missing"] != 1 || e.Has(User) {
		t.Errorf("mean %v, mean square %v, row 5 %v, fields %v", sum/1999, squares/1999, rows[5], e.Fields)
	}
}

func TestLastFallsBackOnTimesAndThenOnFirst(t *testing.T) {
	log := data.Sample(200, 3)
	log.Continuous = nil
	if e, _ := named(t, Config{Set: "last"}, log); !e.Has(Days) || !e.Has(Gap) {
		t.Errorf("with times, the fields are %v", e.Fields)
	}
	log.Time = nil
	if e, notes, _ := Fit(Config{Set: "last"}, timeline.Whole(log, 0), nil); e.Has(Days, Gap) || len(notes) != 1 {
		t.Errorf("without times, the fields are %v and the notes %q", e.Fields, notes)
	}
}

func TestANewItemLosesOnlyItsOwnWeight(t *testing.T) {
	e, _ := named(t, Config{Set: "iswf", RawCounts: true}, data.Sample(600, 3))
	var student Student
	known, unknown := Question{Item: 0, Skills: []ID{1}, Time: math.NaN()}, Question{Item: e.Items.ID("new"), Skills: []ID{1}, Time: math.NaN()}
	e.Observe(&student, []Answer{{Question: &unknown, Correct: true}, {Question: &known}})
	if whole, without := e.Encode(nil, &student, &known), e.Encode(nil, &student, &unknown); len(whole) != 4 || !slices.Equal(whole[1:], without) {
		t.Errorf("a known item gives %v, and a new one %v", whole, without)
	}
}

func TestANewStudentsFirstQuestionNeedsNoTime(t *testing.T) {
	log := data.Sample(600, 3)
	log.Continuous = nil
	e, _ := named(t, Config{Set: "last"}, log)
	timed, untimed := e.Encode(nil, &Student{}, &Question{Time: 100}), e.Encode(nil, &Student{}, &Question{Time: math.NaN()})
	if !e.Has(Days) || !slices.Equal(timed, untimed) {
		t.Errorf("the row is %v with a time, and %v without", timed, untimed)
	}
}
