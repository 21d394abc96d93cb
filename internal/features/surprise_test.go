package features_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/features"
	"mastery/internal/features/measure"
)

func TestSurprisesFollowTheirFormulas(t *testing.T) {
	log := data.Sample(1500, 3)
	e, rows := named(t, features.Config{Set: "surprise"}, log)
	logEncoder := e.Bind(log)
	forecasts := make([]float64, log.Len())
	var q features.Question
	for row := range forecasts {
		logEncoder.Question(&q, int32(row))
		forecasts[row] = float64(measure.Sigmoid(e.Forecast(&q)))
	}
	for row, values := range rows {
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
			for knot := range 17 {
				got["time_since"] += float64(knot) * float64(values[fmt.Sprintf("surprises/%s_time_since_%d", scope, knot)])
			}
			for name, want := range map[string]float64{"ability": sum / (variance + 1), "last": last, "fast": 3 * fast, "time_since": min(since, 16)} {
				if got := got[name] + float64(values["surprises/"+scope+"_"+name]); !near.Equal(got, want, 1e-3) {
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
	e, _ := named(t, features.Config{Set: "surprise"}, log)
	ownEffect, ownAnswers := features.ItemForecast(e, log.User.At(0), "rare")
	otherEffect, otherAnswers := features.ItemForecast(e, "new", "rare")
	if ownAnswers != 2 || otherEffect < ownEffect+0.1 || otherAnswers != 7 {
		t.Errorf("the student meets %v from %d answers, and a new one %v from %d",
			ownEffect, ownAnswers, otherEffect, otherAnswers)
	}
}

func TestNoGapHidesAQuestionsOwnTime(t *testing.T) {
	for _, noGap := range []bool{false, true} {
		e, _ := named(t, features.Config{Set: "surprise", NoGap: noGap}, data.Sample(600, 3))
		var student features.Student
		e.Observe(&student, []features.Answer{{Question: &features.Question{Skills: []features.ID{1}, Time: 100}, Correct: true}})
		soon, late := e.Encode(nil, &student, &features.Question{Time: 110}), e.Encode(nil, &student, &features.Question{Time: 9000})
		if slices.Equal(soon, late) != noGap || e.UsesTime() == noGap {
			t.Errorf("with NoGap %v the rows are %v and %v", noGap, soon, late)
		}
	}
}
