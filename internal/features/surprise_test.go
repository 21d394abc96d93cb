package features

import (
	"math"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
)

func TestSurprisesFollowTheirFormulas(t *testing.T) {
	log := data.Sample(1500, 3)
	e, rows := named(t, Config{Set: "surprise"}, log)
	logEncoder := e.Bind(log)
	forecasts := make([]float64, log.Len())
	var q Question
	for row := range forecasts {
		logEncoder.Question(&q, int32(row))
		forecasts[row] = float64(sigmoid(e.forecast(&q).logit()))
	}
	for row, features := range rows {
		asked := log.Time[row]
		if row > 0 && log.User.Codes[row-1] == log.User.Codes[row] && asked-log.Time[row-1] <= 1800 {
			asked = log.Time[row-1]
		}
		for scope, matches := range map[string]func(int) bool{
			"overall": func(int) bool { return true },
			"item":    func(i int) bool { return log.Item.Codes[i] == log.Item.Codes[row] },
		} {
			var sum, variance, last, fast, since float64
			for i := range row {
				if log.User.Codes[i] == log.User.Codes[row] && matches(i) {
					last, since = float64(log.Outcome[i])-forecasts[i], math.Log1p(asked-log.Time[i])
					sum, variance = sum+last, variance+forecasts[i]*(1-forecasts[i])
					fast = last + (fast-last)*math.Pow(0.5, 1.0/3)
				}
			}
			got := map[string]float64{}
			for knot, name := range newMeasureSet(overall, "surprises/"+scope+"_", []measure{{Name: "time_since", Formula: "0", Knots: 17}}).features {
				got["time_since"] += float64(knot) * float64(features[name])
			}
			for name, want := range map[string]float64{"ability": sum / (variance + 1), "last": last, "fast": 3 * fast, "time_since": min(since, 16)} {
				if got := got[name] + float64(features["surprises/"+scope+"_"+name]); !near.Equal(got, want, 1e-3) {
					t.Fatalf("row %d has %s %s = %v, want %v", row, scope, name, got, want)
				}
			}
		}
	}
}

func TestAStudentMeetsItemEffectsThatTheirOwnAnswersDidNotShape(t *testing.T) {
	log := data.Sample(3000, 3)
	// The first student answers an item five times, always correctly, and two others once each.
	rare := log.Item.IDs.Add("rare")
	for row := range 5 {
		log.Item.Codes[row], log.Outcome[row] = rare, data.Correct
	}
	for i, outcome := range []data.Outcome{data.Wrong, data.Correct} {
		row := slices.Index(log.User.Codes, log.User.Codes[0]+int32(1+i))
		log.Item.Codes[row], log.Outcome[row] = rare, outcome
	}
	e, _ := named(t, Config{Set: "surprise"}, log)
	own := e.forecast(&Question{User: e.Users.ID(log.User.At(0)), Item: e.Items.ID("rare")})
	other := e.forecast(&Question{User: e.Users.ID("new"), Item: e.Items.ID("rare")})
	if own.answers != 2 || other.ofItem < own.ofItem+0.1 || other.answers != 7 {
		t.Errorf("the student meets %+v, and a new one %+v", own, other)
	}
}

func TestNoGapHidesAQuestionsOwnTime(t *testing.T) {
	for _, noGap := range []bool{false, true} {
		e, _ := named(t, Config{Set: "surprise", NoGap: noGap}, data.Sample(600, 3))
		var student Student
		e.Observe(&student, []Answer{{Question: &Question{Skills: []ID{1}, Time: 100}, Correct: true}})
		soon, late := e.Encode(nil, &student, &Question{Time: 110}), e.Encode(nil, &student, &Question{Time: 9000})
		if slices.Equal(soon, late) != noGap || e.UsesTime() == noGap {
			t.Errorf("with NoGap %v the rows are %v and %v", noGap, soon, late)
		}
	}
}
