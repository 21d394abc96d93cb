package format

import (
	"fmt"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
	"mastery/data/schema"
)

func spellFacts(log *Log) string {
	var parts []string
	for _, column := range log.Facts.Numbers() {
		parts = append(parts, fmt.Sprint(column.Name, column.Values))
	}
	for _, column := range log.Facts.Sets() {
		var values [][]string
		for row := range log.Len() {
			values = append(values, column.Names(column.At(row)))
		}
		parts = append(parts, fmt.Sprint(column.Name, values))
	}
	return strings.Join(parts, " ")
}

func TestFacts(t *testing.T) {
	const plain = "user,item,skill,correct,time,option\na,x,s,1,1:30,3.0\na,y,,0,,b|c\na,z,s,1,2.5,\n"
	const assistments = "order_id,user_id,problem_id,skill_id,correct,ms_first_response,hint_count\n1,a,x,4,1,900,0\n1,a,x,5,1,900,0\n2,a,y,4,0,oops,2\n"
	named := Options{DurationColumn: "time", After: []string{"option"}}
	for _, c := range []struct {
		content string
		options Options
		want    string
	}{
		{plain, named, "time[90 NaN 2.5] option[[3] [b|c] []]"},
		{plain, Options{DurationColumn: "time", After: []string{"option"}, DropNoSkill: true}, "time[90 2.5] option[[3] []]"},
		{"user,item\na,x\n", Options{DurationColumn: "time", OutcomeOptional: true}, ""},
		{assistments, Options{}, "ms_first_response[900 NaN] hint_count[[0] [2]]"},
		{assistments, Options{DurationColumn: parse.None, After: []string{parse.None}}, ""},
		{"id,cid,ease,time\n1700000000000,5,1,900\n1700000001000,5,easy,700\n", Options{After: []string{"ease"}}, "duration[900 700] rating[1 4]"},
		{"card_id,day_offset,rating,note_id,deck_id\n0,0,2,7,1\n", Options{}, "rating[2] note_id[[7]]"},
	} {
		if got := spellFacts(mustRead(t, c.content, c.options)); got != c.want {
			t.Errorf("%q with %+v has the facts %s, want %s", c.content, c.options, got, c.want)
		}
	}
	for message, options := range map[string]Options{
		"check --after":        {After: []string{"hints"}, TimeColumn: parse.None},
		"is no duration":       {DurationColumn: "option", TimeColumn: parse.None},
		"is the outcome":       {After: []string{"correct"}, TimeColumn: parse.None},
		"and as a side column": {After: []string{"option"}, Discrete: []string{"option"}, TimeColumn: parse.None},
	} {
		_, err := Read(filetest.Saved(t, plain, nil), options)
		filetest.WantError(t, err, message)
	}
	joined, err := schema.Concat(mustRead(t, "user,item,correct\nb,x,1\n", Options{}), mustRead(t, plain, named))
	filetest.Must(t, err)
	if got := spellFacts(joined); got != "time[NaN 90 NaN 2.5] option[[] [3] [b|c] []]" {
		t.Errorf("joined to a log without them, the facts are %s", got)
	}
}
