package format

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
	"mastery/data/schema"
)

func TestAnUnusedColumnThatLooksLikeARoleIsNamed(t *testing.T) {
	for content, warning := range map[string]string{
		"user,item,correct,time_done,time_taken\na,q,1,1403129960836660,9\n":              "--time-column time_done,",
		"user,item,correct,Finished (UTC)\na,q,1,2024-01-02 09:00\n":                      "--time-column finishedutc,",
		"user,item,correct,position\na,q,1,2\nb,q,1,1\na,r,1,1\n":                         "--time-column position,",
		"user,item,correct,knowledgeArea\na,q,1,sums\n":                                   "--skill-column knowledgeArea,",
		"user,skill,correct,question_code\na,sums,1,q7\n":                                 "--item-column question_code,",
		"user,item,correct,timecreated\na,q,1,1710863021\n":                               "--time-column timecreated,",
		"user,item,correct,submittime\na,q,1,1710863021\n":                                "--time-column submittime,",
		"user,item,correct,skilltag\na,q,1,sums\n":                                        "--skill-column skilltag,",
		"user,item,correct,skill,skill2\na,q,1,sums,carry\n":                              `no skills are read from "skill2"`,
		"user,item,correct,kc_1,kc_2\na,q,1,sums,carry\n":                                 `no skills are read from "kc_1", "kc_2"`,
		"user,skill,correct,questiontype,timespent\na,sums,1,open,40\n":                   "",
		"user,item,correct,position\na,q,1,1\nb,q,1,1\na,r,1,2\n":                         "",
		"user,item,correct,phone,birth_date,skill_count\na,q,1,2025550100,1999-01-02,2\n": "",
	} {
		wantWarning(t, mustRead(t, content, Options{}).Warnings, warning)
	}
	_, err := Read(filetest.Saved(t, "user,lexeme_id,correct,seen,delta\na,w,1,1,5\n", nil), Options{})
	filetest.WantError(t, err, "--item-column lexeme_id")
	if strings.Contains(err.Error(), "wide") {
		t.Errorf("the wide format is advised: %v", err)
	}
}

func TestAFlagThatDoesNothingGetsAWarningUnlessAModelCarriesIt(t *testing.T) {
	const long, wide = "user,item,correct\na,q,1\n", "student,a,b\nAnn,1,0\n"
	for _, c := range []struct {
		flag, content string
		options       Options
	}{
		{`--ignore-columns "age"`, long, Options{IgnoreColumns: []string{"age"}}},
		{"--item-columns has", long, Options{ItemColumns: []string{"Q*"}}},
		{`--item-columns "Q*"`, wide, Options{ItemColumns: []string{"?", "Q*"}}},
		{"--time-column", wide, Options{TimeColumn: "when"}},
		{"--time-unit", cleanTable, Options{TimeUnit: "ms"}},
		{"--date-order", cleanTable, Options{DateOrder: "dmy"}},
		{"--time-zone", long, Options{TimeZone: "+01:00"}},
		{"--skill-separator", long, Options{SkillSeparator: ";"}},
		{"--sheet", long, Options{Sheet: "Marks"}},
		{"--pass-mark", slamTrain, Options{PassMark: 2}},
		{"--user-column", slamTrain, Options{UserColumn: "who"}},
	} {
		wantWarning(t, mustRead(t, c.content, c.options).Warnings, c.flag)
		stored := c.options
		c.options.Stored = &stored
		wantWarning(t, mustRead(t, c.content, c.options).Warnings, "")
	}
}

// markBook has 30 students, the items Q1 to Q6, and more columns whose cells a function makes from a row's number and total.
func markBook(names string, cells func(row, total int) string) string {
	random := rand.New(rand.NewPCG(3, 4))
	content := "student,Q1,Q2,Q3,Q4,Q5,Q6," + names + "\n"
	for row := range 30 {
		total := 0
		content += fmt.Sprint("s", row)
		for range 6 {
			mark := random.IntN(2)
			total, content = total+mark, fmt.Sprint(content, ",", mark)
		}
		content += "," + cells(row, total) + "\n"
	}
	return content
}

func TestAWideTablesItemsAreToldFromItsOtherColumns(t *testing.T) {
	bit := func(row, _ int) string { return fmt.Sprint(row % 2) }
	for _, c := range []struct {
		names   string
		cells   func(row, total int) string
		options Options
		items   int
		warning string
	}{
		{"gender", bit, Options{}, 6, `"gender"`},
		{"free_lunch", bit, Options{}, 6, `"free_lunch"`},
		{"bonus", bit, Options{}, 7, `unlike the rest: "bonus"`},
		{"Remarks", func(int, int) string { return "late" }, Options{CorrectValues: []string{"0"}}, 6, `"Remarks"`},
		{"Q7", bit, Options{}, 7, ""},
		{"Q7", func(row, _ int) string { return fmt.Sprint(row % 4) }, Options{PassMark: 1}, 7, ""},
		{"bonus,Total", func(row, total int) string { return fmt.Sprint(row%2, ",", total) }, Options{}, 7,
			"or name the items"},
		{"cov1", bit, Options{}, 7, `unlike the rest: "cov1"`},
		{"R1,R2,R3", func(row, _ int) string { return fmt.Sprint(row%2, ",1,0") }, Options{}, 9, ""},
		{"Q1_chosen", func(row, _ int) string { return fmt.Sprint(1 + row%4) }, Options{PassMark: 1}, 7,
			`unlike the rest: "Q1_chosen"`},
		{"Punkte", func(_, total int) string { return fmt.Sprint(total) }, Options{}, 6, `"Punkte"`},
		{"T1", func(_, total int) string { return fmt.Sprint(total) }, Options{PassMark: 1}, 6, `"T1"`},
		{"Q1_rt,Q1 feedback", func(row, _ int) string { return fmt.Sprint(row, ",") }, Options{}, 6, `"Q1_rt", "Q1 feedback"`},
		{"W1,W2,W3,W4,W5,W6,W7,ISEI", func(row, _ int) string { return fmt.Sprint(strings.Repeat("50.0997,", 7), 20+row%5) },
			Options{PassMark: 1, IgnoreColumns: []string{"*7"}}, 6, `"W6", "ISEI"`},
		{"gender", bit, Options{ItemColumns: []string{"q[1-3]", "Gender"}}, 4, ""},
		{"a/b [Score]", bit, Options{ItemColumns: []string{"* [Score]"}}, 1, ""},
	} {
		t.Run(c.names, func(t *testing.T) {
			log := mustRead(t, markBook(c.names, c.cells), c.options)
			wantWarning(t, log.Warnings, c.warning)
			if log.Item.IDs.Len() != c.items || log.User.IDs.Len() != 30 {
				t.Errorf("%d students answer %v, want %d items", log.User.IDs.Len(), log.Item.IDs.Names(), c.items)
			}
		})
	}
}

func TestStraySpacesMakeNoNewSkill(t *testing.T) {
	for _, other := range []string{"long\u00a0division", "long  division", "\u200blong division\u200b", "long\tdivision"} {
		log := mustRead(t, "user,item,correct,skill\na,q,1,long division\na,r,0,"+other+"\n", Options{})
		wantRows(t, log, []string{"a q 1 [long division]", "a r 0 [long division]"})
		wantWarning(t, log.Warnings, "")
	}
}

func TestAWideTablesStudentsAreUnique(t *testing.T) {
	for _, content := range []string{
		"Student,Email,a,b\nAnn,x@a.org,1,0\nAnn,y@a.org,0,1\n", "idstud,name,a,b\n501,Ann,1,0\n502,Ann,0,1\n",
	} {
		if log := mustRead(t, content, Options{}); log.User.IDs.Len() != 2 || log.Item.IDs.Len() != 2 {
			t.Errorf("got %v", spell(log))
		}
	}
	wantWarning(t, mustRead(t, "Name,a,b\nAnn,1,0\nAnn,0,1\n", Options{}).Warnings, "--user-column")
}

func TestListsAsProgramsWriteThem(t *testing.T) {
	for want, columns := range map[string][][]string{
		"[1|2] [2] []": {
			{"{1,2}", "{2}", "{}"}, {"[1, 2]", "[2]", "[]"}, {"[1 2]", "[2]", "[]"}, {"[1. 2.]", "[2.]", "[]"},
			{"(1, 2)", "(2,)", "()"},
			{"{2, 1}", "{2}", "set()"}, {"array([1, 2])", "array([2])", "array([], dtype=int64)"}, {"[1;2]", "[2]", ""},
			{"[np.int64(1), np.int64(2)]", "[np.int64(2)]", "[]"}, {"c(1, 2)", "2", "integer(0)"},
			{"1:2", "c(2L)", "NULL"}, {"{1,2}", "{2,NULL}", ""},
			{"c(1L, 2L)", "2L", "integer(0)"}, {"frozenset({1, 2})", "frozenset({2})", "frozenset()"},
			{"[0, 1, 1]", "[0, 0, 1]", "[0, 0, 0]"},
		},
		"[b|x, y] [x, y] []": {
			{`{b,"x, y"}`, `{"x, y"}`, "{}"}, {"['x, y', 'b']", "['x, y']", "[]"}, {`["x, y","b"]`, `["x,\u0020y"]`, "[]"},
			{"['x, y' 'b']", "['x, y']", "[]"}, {`c("b", "x, y")`, "x, y", "character(0)"}, {"x, y;b", "x, y", ""},
		},
		"[it's] [(a) b (c)] [f(x)]": {{`["it's"]`, "(a) b (c)", "f(x)"}},
	} {
		for _, cells := range columns {
			content := "user,item,correct,skill\n"
			for _, cell := range cells {
				content += `a,q,1,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n"
			}
			if got := strings.ReplaceAll(strings.Join(spell(mustRead(t, content, Options{})), " "), "a q 1 ", ""); got != want {
				t.Errorf("%q gives %s, want %s", cells, got, want)
			}
		}
	}
}

func TestTheSeparatorOfOneFileServesTheNext(t *testing.T) {
	const header, next = "user\titem\tcorrect\tskill\n", "a\tq\t1\tMean, median\n"
	wantWarning(t, mustRead(t, header+next, Options{}).Warnings, "--skill-separator none")
	for _, first := range []string{"Mean, median;Sums", "['Mean, median', 'Sums']"} {
		settled := mustRead(t, header+"a\tq\t1\t"+first+"\n", Options{}).Settled
		wantRows(t, mustRead(t, header+next, settled), []string{"a q 1 [Mean, median]"})
	}
}

func TestMaskedAnswersSeenNowhereElseAreHistory(t *testing.T) {
	log := mustRead(t, `uid,questions,responses,selectmasks
7,"1,2,3,-1","1,0,1,-1","-1,1,1,-1"
8,"2,3","0,1","-1,1"
7,"2,3,4,5","0,1,1,0","-1,-1,-1,1"
7,"3,4,5,6","1,1,0,0","-1,-1,-1,1"
`, Options{})
	wantRows(t, log, []string{"7 1 1", "7 2 0", "7 3 1", "8 2 0", "8 3 1", "7 4 1", "7 5 0", "7 6 0"})
	if want := []bool{true, false, false, true, false, true, false, false}; !slices.Equal(log.Unscored, want) {
		t.Errorf("the unscored rows are %v, want %v", log.Unscored, want)
	}
}

func TestNamesBesideIDs(t *testing.T) {
	type names = map[string]string
	for name, c := range map[string]struct {
		content string
		want    schema.Names
	}{
		"of each role": {"user_id,Student Name,item_id,item_name,skill_id,skill_name,correct\n" +
			"1,Pupil A,7,Halves,3.0,\"Parts, wholes\",1\n2,,7,Halves,,,0\n",
			schema.Names{Students: names{"1": "Pupil A"}, Items: names{"7": "Halves"}, Skills: names{"3": "Parts, wholes"}}},
		"in two columns": {"user,first name,surname,item,correct\n1,Pupil,A,7,1\n",
			schema.Names{Students: names{"1": "Pupil A"}}},
		"of several skills": {"user,item,skill_id,skill_name,correct\n1,7,2~~1,Area~~Angles,1\n1,8,3~~4,Both,1\n",
			schema.Names{Skills: names{"1": "Angles", "2": "Area"}}},
		"of merged rows, in Latin-1": {"order_id,user_id,problem_id,skill_id,skill_name,correct\n1,1,7,1,Area,1\n" +
			"1,1,7,2,Caf\xe9,1\n",
			schema.Names{Skills: names{"1": "Area", "2": "Café"}}},
		"one in dispute": {"user,item,item_name,correct\n1,7,A,1\n1,7,B,1\n1,8,C,1\n1,9,D,1\n",
			schema.Names{Items: names{"8": "C", "9": "D"}}},
		"most in dispute":  {"user,item,item_name,correct\n1,7,A,1\n1,7,B,1\n1,8,C,1\n", schema.Names{}},
		"that are the ids": {"user,item,skill_name,correct\n1,7,Area,1\n", schema.Names{}},
	} {
		log := mustRead(t, c.content, Options{})
		if !reflect.DeepEqual(log.Names, c.want) {
			t.Errorf("%s: got %v, want %v", name, log.Names, c.want)
		}
		if twice, err := schema.Concat(log, log); err != nil || !reflect.DeepEqual(twice.Names, c.want) {
			t.Errorf("%s: two such logs have %v (%v)", name, twice.Names, err)
		}
	}
}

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
	const assistments = "order_id,user_id,problem_id,skill_id,correct,ms_first_response,hint_count\n" +
		"1,a,x,4,1,900,0\n1,a,x,5,1,900,0\n2,a,y,4,0,oops,2\n"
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
		{"id,cid,ease,time\n1700000000000,5,1,900\n1700000001000,5,easy,700\n", Options{After: []string{"ease"}},
			"duration[900 700] rating[1 4]"},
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
		wantRefusal(t, plain, options, message)
	}
	joined, err := schema.Concat(mustRead(t, "user,item,correct\nb,x,1\n", Options{}), mustRead(t, plain, named))
	filetest.Must(t, err)
	if got := spellFacts(joined); got != "time[NaN 90 NaN 2.5] option[[] [3] [b|c] []]" {
		t.Errorf("joined to a log without them, the facts are %s", got)
	}
}
