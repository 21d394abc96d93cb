package summary

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"mastery/data"
)

func TestSummary(t *testing.T) {
	log := &data.Log{
		Source: "log.csv", Format: "table", Skills: &data.SetColumn{},
		Outcome: []data.Outcome{data.Correct, data.Correct, data.Wrong, data.Correct, data.Unanswered},
		Time:    []float64{1704067200, 1704067201, 1704067202, 1704067203, 1704240000}, Fold: []int8{2, 2, 2, 0, -1},
		Roles: []data.Role{{Name: "student", Column: "who\x1b[2J"}}, Changes: []data.Change{{Rows: 1200, Reason: "dropped: padding"}},
	}
	for row, user := range []string{"a", "a", "a", "b", "b"} {
		log.User.Append(user)
		log.Item.Append(strconv.Itoa(row % 3))
		log.Skills.Append("add", user)
	}
	got := Summarise(log)
	want := Summary{
		File: "log.csv", Format: "table", Roles: log.Roles, Answers: 4, Unanswered: 1, Users: 2, Items: 3, Skills: 3,
		SuccessRate: 0.75, History: Lengths{Min: 1, Median: 2, Mean: 2, Max: 3}, Time: &Span{1704067200, 1704240000},
		Folds: []int{0, 2}, Changes: log.Changes, Warnings: []string{},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var long strings.Builder
	if err := got.Print(&long); err != nil {
		t.Fatal(err)
	}
	for text, parts := range map[string][]string{
		long.String(): {"2.0 days, from 2024-01-01 00:00:00", "1 to 3 answers a student", "1,200 rows dropped: padding", `\x1b`},
		Short(log):    {"4 answers, 2 students, 3 items, 3 skills, 75.0% correct, 1 unanswered", "1,200 rows dropped", `\x1b`},
	} {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in\n%s", part, text)
			}
		}
	}
}
