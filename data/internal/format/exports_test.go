package format

import (
	"slices"
	"testing"

	"mastery/data/internal/filetest"
)

const (
	moodleHead = "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/3.00,"
	moodleAnn  = "Lee,Ann,a@x.org,Finished,1 January 1970  12:01 AM,1 January 1970  12:02 AM,1 min,2.00,"
	moodleBo   = "Lee,Bo,b@x.org,In progress,1 January 1970  12:05 AM,-,-,-,"

	moodleGrades = moodleHead + "Q. 1 /1.00,Q. 2 /2.00\n" + moodleAnn + "1.00,1.00\n" + moodleBo + "'-0.33,'-\n" +
		"Lee,Ann,a@x.org,Finished,1 January 1970  12:03 AM,1 January 1970  12:04 AM,1 min,2.00,-,2.00\n" +
		"Yu,Cy,c@x.org,-,-,-,-,-,-,-\nOverall average,,,,,,,2.00,1.00,1.00\n"

	canvasAnalysis = "name,id,section,submitted,attempt,\"11: Pick\none\",2.0,12: Note,0.0,13: Why?,1.0,n correct,n " +
		"incorrect,score\nAnn,5,A,1970-01-01 00:02:00 UTC,2,right,2.0,x,0.0,right,0.0,1,1,2.0\n" +
		"Ann,5,A,1970-01-01 00:01:00 UTC,1,,0.0,,0.0,,,0,1,0.0\n" +
		"Bo,6,A,1970-01-01 00:03:00 UTC,1,,,,0.0,so,1.0,1,0,1.0\n"
	newCanvasHead = "Name,ID,SISID,Submitted,ItemID,ItemType,Pick,EarnedPoints,Status," +
		"ItemID,ItemType,Why?,EarnedPoints,Status,PointsPossible\n"

	formsQuiz = "Timestamp,Total score,Name,Name [Score],Name [Feedback],Topic,Topic [Score],Topic [Feedback]," +
		"Topic,Topic [Score],Topic [Feedback]\n" +
		"1970/01/01 1:01:00 AM GMT+1,2.00 / 3,Ann,-- / 0,,False,2.00 / 2,,True,0.00 / 1,No\n" +
		"1970/01/01 1:02:00 AM GMT+1,1.00 / 3,Bo,-- / 0,,,0.00 / 2,,False,1.00 / 1,\n"

	transactionsHead = "Anon Student Id\tTime\tLevel (Unit)\tProblem Name\tStep Name\tAttempt At Step\tOutcome\t" +
		"KC (Default)\tKC Category (Default)\tKC (Default)\n"
	transactions = transactionsHead +
		"ann\t1970-01-01 00:01:00\tU1\tP\tx\t1\tHINT\tAdd\tc\tCarry\n" +
		"ann\t1970-01-01 00:02:00\tU1\tP\tx\t2\tCORRECT\tAdd\tc\tCarry\n" +
		"ann\t1970-01-01 00:03:00\tU1\tP\t\t\t\t\t\t\n" +
		"ann\t1970-01-01 00:04:00\tU2\tP\tx\t1\tOK\tAdd\tc\t\n"
)

var (
	moodleChanges = []Change{{Rows: 1, Reason: "dropped: an attempt with no marked answer"},
		{Rows: 1, Reason: "dropped: a row of averages"}}
	laterAttempts = []Change{{Rows: 1, Reason: "dropped: a later attempt at a step"},
		{Rows: 1, Reason: "dropped: a transaction that is no attempt at a step"}}
)

var exportCases = []formatCase{
	{name: "grades", format: "moodle", content: moodleGrades, changes: moodleChanges, warning: "--pass-mark 0.5",
		want: []string{"a@x.org Q. 1 1 @120", "a@x.org Q. 2 0 @120", "b@x.org Q. 1 0 @300", "b@x.org Q. 2 ? @300",
			"a@x.org Q. 1 ? @240", "a@x.org Q. 2 1 @240"}},
	{name: "no column of totals", format: "moodle", changes: moodleChanges[1:],
		content: "Last name,First name,Email address,Status,Started,Completed,Duration,Q. 1 /2.00,Q. 2 /1.00\n" +
			"Lee,Ann,a@x.org,Finished,1 January 1970 12:01 AM,1 January 1970 12:02 AM,1 min,2.00,0.00\n" +
			"Overall average,,,,,,,2.00,0.00\n",
		want: []string{"a@x.org Q. 1 1 @120", "a@x.org Q. 2 0 @120"}},
	{name: "an assignment", format: "gradescope", changes: moodleChanges[:1],
		content: "Name,SID,Email,Total Score,Max Points,Status,Submission ID,Submission Time,View Count," +
			"1: Pledge (0.0 pts),2.1: Sums (a/b) (2.5 pts),3 (1.0 pts)\n" +
			"Ann,7,a@x.org,2.5,3.5,Graded,55,1970-01-01 01:02:00 +0100,1,0.0,2.5,0.0\nBo,8,b@x.org,,3.5,Missing,,,,,,\n",
		want: []string{"a@x.org 2.1: Sums (a/b) 1 @120", "a@x.org 3 0 @120"}},
	{name: "half marks pass", format: "moodle", content: moodleHead + "Q. 1 /1.00,Q. 2 /4.00\n" + moodleAnn + "0.50,1.00\n",
		options: Options{PassMark: 0.5}, want: []string{"a@x.org Q. 1 1 @120", "a@x.org Q. 2 0 @120"}},
	{name: "an essay to mark", format: "moodle",
		content: moodleHead + "Q. 1 /1.00,Q. 2 /4.00\n" + moodleAnn + "1,Requires grading\n" + moodleBo + "0,4\nTotal,,,,,,,5,1,4\n",
		changes: []Change{{Rows: 1, Reason: "dropped: a row of totals"}}, warning: "no marks yet",
		want: []string{"a@x.org Q. 1 1 @120", "a@x.org Q. 2 ? @120", "b@x.org Q. 1 0 @300", "b@x.org Q. 2 1 @300"}},
	{name: "in German, with no addresses", format: "moodle",
		content: "Nachname;Vorname;Status;Begonnen am;Beendet;Verbrauchte Zeit;Bewertung/2,000;F 1 /1,000;F 2 /1,000\n" +
			"Lee;Ann;Beendet;1. Januar 1970 00:01;1. Januar 1970 00:02;1 Minute;1,000;1,000;0,000\n" +
			"Gesamtdurchschnitt;;;;;;1,000;1,000;0,000\n",
		want: []string{"Lee Ann F 1 1 @120", "Lee Ann F 2 0 @120"}, changes: moodleChanges[1:]},
	{name: "responses", format: "moodle", warning: "word for word",
		content: moodleHead + "Response 1,Right answer 1,Response 2,Right answer 2,Response 3,Right answer 3\n" +
			moodleAnn + "none,None,2.50,2.5,red,blue\n" + moodleBo + "-,None,3,2.5,blue,blue\n",
		want: []string{"a@x.org Q. 1 1 @120", "a@x.org Q. 2 1 @120", "a@x.org Q. 3 0 @120",
			"b@x.org Q. 1 ? @300", "b@x.org Q. 2 0 @300", "b@x.org Q. 3 1 @300"}},

	{name: "student analysis", format: "canvas", content: canvasAnalysis, options: Options{Discrete: []string{"section"}},
		want:    []string{"5 11 1 @120 section=A", "5 13 0 @120 section=A", "6 13 1 @180 section=A"},
		changes: moodleChanges[:1]},
	{name: "anonymous, through pandas", format: "canvas",
		content: "section,submitted,1: a,1.0,2: b,1.0.1,n correct,n incorrect,score\n" +
			"A,1970-01-01 00:01:00 UTC,x,1.0,,0.0,1,1,1\n",
		want: []string{"0 1 1 @60", "0 2 ? @60"}},
	{name: "New Quizzes", format: "canvas",
		content: newCanvasHead + "Ann,5,s5,1970-01-01 00:01:00 UTC,71,choice,a,2,Graded,72,choice,b,0,Graded,4\n",
		want:    []string{"5 71 1 @60", "5 72 0 @60"}},

	{name: "a quiz", format: "google-forms", content: formsQuiz,
		want: []string{"Ann Topic 1 @60", "Ann Topic (2) 0 @60", "Bo Topic ? @120", "Bo Topic (2) 1 @120"}},
	{name: "without the answers", format: "google-forms",
		content: "Username,A [Score],A [Feedback],B [Score]\nann,0.00 / 1,,0.00 / 1\n",
		want:    []string{"ann A 0", "ann B 0"}},
	{name: "in Spanish, with no names", format: "google-forms", warning: "--user-column",
		content: "Marca temporal,Puntuación total,Une [a],Une [a] [Puntuación],Une [a] [Comentarios]\n" +
			"1970/01/01 12:01:00 AM GMT,1.00 / 1,1 / 2,1.00 / 1,\n",
		want: []string{"0 Une [a] 1 @60"}},

	{name: "transactions", format: "datashop", content: transactions, changes: laterAttempts,
		want: []string{"ann P / x 0 [Add|Carry] @60", "ann P / x 1 [Add] @240"}},
	{name: "problems told apart", format: "datashop", content: transactions, changes: laterAttempts,
		options: Options{ItemColumn: "step_path"},
		want:    []string{"ann U1 / P / x 0 [Add|Carry] @60", "ann U2 / P / x 1 [Add] @240"}},
	{name: "a hierarchy", format: "datashop", warning: `"P / x" is in "U1" and in "U2"`,
		content: "Anon Student Id,Problem Hierarchy,Problem Name,Step Name,First Attempt\ns,U1,P,x,correct\ns,U2,P,x,hint\n",
		want:    []string{"s P / x 1", "s P / x 0"}},
	{name: "from R", format: "datashop", warning: "no column Attempt At Step or Problem View",
		content: "Anon.Student.Id,Problem.Name,Step.Name,Outcome,KC..Default.,KC.Category..Default.,KC..Default..1\n" +
			"s,P,x,INCORRECT,a,c,b\ns,P,x,CORRECT,a,c,NA\n",
		want: []string{"s P / x 0 [a|b]", "s P / x 1 [a]"}},
	{name: "KDD Cup from R", format: "datashop", options: Options{KC: "Sub Skills"},
		content: "Anon.Student.Id,Problem.Name,Step.Name,Correct.First.Attempt,KC.Rules.,KC.SubSkills.\ns,P,x,1,a,b\n",
		want:    []string{"s P / x 1 [b]"}},
	{name: "from janitor", format: "datashop",
		content: "anon_student_id,problem_name,step_name,outcome,kc_default,kc_category_default,kc_default_2\n" +
			"s,P,x,BUG,a,c,b\n",
		want: []string{"s P / x 0 [a|b]"}},
	{name: "samples that overlap", format: "datashop",
		content: "Sample,Anon Student Id,Problem Name,Problem View,Step Name,First Attempt\n" +
			"All,s,P,1,x,hint\nAll,s,P,2,x,correct\nSome,s,P,2,x,correct\nSome,s,P,3,x,hint\nSome,t,P,1,x,correct\n",
		want:    []string{"s P / x 0", "s P / x 1", "s P / x 0", "t P / x 1"},
		changes: []Change{{Rows: 1, Reason: "dropped: the same answer in another sample"}}},
	{name: "samples that are apart", format: "datashop",
		content: "Sample,Anon Student Id,Problem Name,Step Name,First Attempt\nA,s,P,x,correct\nB,t,P,x,correct\n",
		want:    []string{"s P / x 1", "t P / x 1"}},
	{name: "attempts told by their views", format: "datashop", changes: laterAttempts[:1],
		content: "Anon Student Id,Time,Problem Name,Problem View,Step Name,Outcome\n" +
			"s,1970-01-01 00:02:00,P,1,x,CORRECT\ns,1970-01-01 00:01:00,P,1,x,HINT\ns,1970-01-01 00:03:00,P,2,x,CORRECT\n",
		want: []string{"s P / x 0 @60", "s P / x 1 @180"}},
	{name: "two samples", format: "datashop", warning: "so each counts",
		content: "Sample,Anon Student Id,Problem Name,Step Name,First Attempt\nAll,s,P,x,correct\nSome,s,P,x,correct\n",
		want:    []string{"s P / x 1", "s P / x 1"}},

	{name: "2012", format: "assistments", options: Options{DropScaffolding: true}, warning: "partial credit, as on line 4",
		content: "problem_log_id,skill,problem_id,user_id,start_time,original,correct,actions,skill_id,problemlogid\n" +
			"9,Area,1,7,1970-01-01 00:01:00.5,1,1.0,\"- a\n- b\",4.0,9\n8,,2,7,1970-01-01 00:00:30,1,0.75,,,8\n" +
			"10,Area,3,7,1970-01-01 00:02:00,0,0,,4.0,10\n",
		want:    []string{"7 1 1 [4] @60.5 #9", "7 2 0 [] @30 #8"},
		changes: []Change{{Rows: 1, Reason: "dropped: scaffolding (--drop-scaffolding)"}}},
	{name: "2015", format: "assistments", options: Options{PassMark: 0.5},
		content: "user_id,log_id,sequence_id,correct\n5,30,70,1\n5,10,60,0.8\n5,20,70,0.2\n",
		want:    []string{"5 70 1 [70] #30", "5 60 1 [60] #10", "5 70 0 [70] #20"}},
	{name: "2017", format: "assistments", warning: "a row for each action",
		content: "ITEST_id,actionId,skill,problemId,startTime,endTime,correct,hint\n" +
			"8,1,area,104,1096470301,1096470350,0,1\n8,2,area,104,1096470350,1096470354,1,0\n",
		want: []string{"8 104 0 [area] @1096470301", "8 104 1 [area] @1096470350"}},

	{name: "previews", format: "anki", content: "id,cid,ease,factor,type\n1700000000000,5,3,0,0\n1700000001000,5,3,0,3\n" +
		"1700000002000,5,1,2500,3\n",
		want:    []string{"1 5 1 @1700000000", "1 5 0 @1700000002"},
		changes: []Change{{Rows: 1, Reason: "dropped: a preview in a filtered deck"}}},
	{name: "days and decks", format: "anki", content: "card_id,day_offset,rating,note_id,deck_id\n0,0,1,0,4\n0,2,3,0,4\n",
		want: []string{"1 0 0 [4] @0", "1 0 1 [4] @172800"}},

	{name: "the contents zip", format: "ednet", content: edNetStudentLog,
		beside: filetest.Files{"EdNet-Contents.zip": filetest.Zipped("contents/lectures.csv", "lecture_id\nl1\n",
			"contents/questions.csv", edNetQuestions)},
		want: []string{"1 q1 1 [1|2] @1500000000.5", "1 q2 0 [2] @1500000060", "1 q3 1 [] @1500000060 +"}},

	{name: "JSON Lines", format: "table", content: `{"user":{"id":7},"item":"a","skills":["x","y"],"correct":true}` + "\n" +
		`{"item":"b","user":{"id":7},"correct":null}` + "\n", want: []string{"7 a 1 [x|y]", "7 b ? []"}},
	{name: "R's row numbers", format: "table", content: "user item correct\n1 ann a TRUE\n2 ann b FALSE\n",
		want: []string{"ann a 1", "ann b 0"}},
	{name: "R's row names", format: "wide", content: "a b c\nann 1 0 1\nbo 0 0 1\n", warning: "one name short",
		want: []string{"ann a 1", "ann b 0", "ann c 1", "bo a 0", "bo b 0", "bo c 1"}},
	{name: "an aligned matrix", format: "wide", content: " 1  0  1\n 0  0  1\n",
		want: []string{"0 0 1", "0 1 0", "0 2 1", "1 0 0", "1 1 0", "1 2 1"}},
}

func TestQuestionsKeepTheirOrderForAQMatrix(t *testing.T) {
	if got := mustRead(t, canvasAnalysis, Options{}).Hints.ItemOrder; !slices.Equal(got, []string{"11", "13"}) {
		t.Errorf("the order is %q", got)
	}
}
