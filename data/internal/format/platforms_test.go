package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
)

const (
	microsoftHead = "ID,Start time,Completion time,Email,Name,Total points,Quiz feedback,"
	microsoftQuiz = microsoftHead + "Topic,Points - Topic,Feedback - Topic,Like it?,Points - Like it?,Feedback - Like it?," +
		"Why - or not?,Points - Why - or not?,Feedback - Why - or not?\n" +
		"1,1970-01-01 00:00:30,1970-01-01 00:01:00,a@x.org,Ann,3,,x,2,,yes,,,so,1,\n" +
		"2,1970-01-01 00:01:30,1970-01-01 00:02:00,b@x.org,Bo,3,,y,0,,no,,,since,3,Good\n" +
		"3,1970-01-01 00:02:30,1970-01-01 00:03:00,a@x.org,Ann,3,,,0,,no,,,since,3,\n" +
		"4,1970-01-01 00:03:30,1970-01-01 00:04:00,anonymous,,2,,x,2,,no,,,eh,,\n"

	kahootHead = "Question Number,Question,Correct Answers,Time Allotted to Answer (seconds),Player,Answer," +
		"Correct / Incorrect,Correct,Incorrect,Score (points),Answer Time (seconds)\n"
	kahootGame = kahootHead +
		"1 Quiz,Which shape?,x,20,Ann,x,Correct,1,0,800,3\n1 Quiz,Which shape?,x,20,Bo,,Incorrect,0,1,0,20\n" +
		"10 Quiz,Which shape?,,20,Ann,,Incorrect,0,1,0,4\n10 Quiz,Which shape?,,20,Bo,,Correct,2,0,900,2\n" +
		"2 Poll,Fun?,,20,Ann,yes,Correct,1,0,0,1\n2 Poll,Fun?,,20,Bo,no,Correct,1,0,0,1\n" +
		"9 Quiz,Sum?,4,20,Ann,5,Incorrect,0,1,0,7\n9 Quiz,Sum?,4,20,Cy,4,Correct,1,0,700,8\n"

	prairieSubmissions = "UID,Name,Role,Assessment instance,Question,Question instance,Variant,True answer," +
		"Submission date,Score,Correct,Question points,Max points,Question % score\n" +
		"a@x.org,Ann,Student,1,add,1,1,{},1970-01-01T01:01:00+01,0.5,FALSE,4,4,100\n" +
		"a@x.org,Ann,Student,1,add,1,1,{},1970-01-01T01:02:00+01,,,4,4,100\n" +
		"a@x.org,Ann,Student,1,add,1,2,{},1970-01-01T01:03:00+01,1,TRUE,4,4,100\n" +
		"t@x.org,Ty,Staff,1,add,1,1,{},1970-01-01T01:04:00+01,1,TRUE,4,4,100\n"
)

// statement writes one of xAPI, a number of minutes after 1970 began.
func statement(minute int, actor, verb, object, result string) string {
	return fmt.Sprintf(`{"id":"s%d","actor":{%s},"verb":{"id":"http://adlnet.gov/expapi/verbs/%s"},"object":{"id":%s},`+
		`"result":{%s},"timestamp":"1970-01-01T00:%02d:00Z"}`, minute, actor, verb, object, result, minute)
}

const (
	annByMail   = `"mbox":"mailto:a@x.org"`
	boByAccount = `"account":{"homePage":"http://x.org","name":"7"}`
)

var (
	statements = []string{
		statement(9, annByMail, "voided", `"s4"`, ""),
		statement(1, annByMail, "answered", `"q1"`, `"success":false,"score":{"scaled":1},"duration":"PT1M2.5S"`),
		statement(2, boByAccount, "answered", `"q1"`, `"score":{"raw":5,"min":1,"max":5}`),
		statement(2, boByAccount, "answered", `"q1"`, `"score":{"raw":5,"min":1,"max":5}`),
		statement(3, `"account":{"homePage":"http://y.org","name":"7"}`, "answered", `"q2"`, `"score":{"scaled":0.5}`),
		statement(4, annByMail, "answered", `"q2"`, `"success":true`),
		statement(5, annByMail, "answered", `"essay"`, `"response":"So"`),
		statement(6, annByMail, "passed", `"quiz"`, `"success":true`),
		statement(7, annByMail, "answered", `"set","definition":{"interactionType":"compound"}`, `"success":true`),
	}
	statementRows    = []string{"a@x.org q1 0 @60", "7 q1 1 @120", "7 (http://y.org) q2 0 @180"}
	statementChanges = dropped("a statement that voids another", "a statement that came before",
		"an answer with neither success nor a score", `no answer to one question, but "passed"`,
		"the result of a set of questions", "an answer that was voided")
)

func dropped(reasons ...string) (changes []Change) {
	for _, reason := range reasons {
		changes = append(changes, Change{Rows: 1, Reason: "dropped: " + reason})
	}
	return changes
}

var platformCases = []formatCase{
	{name: "signed in", format: "microsoft-forms", content: microsoftQuiz, warning: `for "Why - or not?", marks below`,
		want: []string{"a@x.org Topic 1 @60", "a@x.org Why - or not? 0 @60", "b@x.org Topic 0 @120",
			"b@x.org Why - or not? 1 @120", "a@x.org Topic ? @180", "a@x.org Why - or not? 1 @180",
			"attempt 4 Topic 1 @240", "attempt 4 Why - or not? ? @240"}},
	{name: "Spanish and anonymous", format: "microsoft-forms", options: Options{PassMark: 0.5},
		content: "ID;Hora de inicio;Hora de finalización;Correo electrónico;Nombre;Total de puntos;" +
			"Nombre2;Puntos: Nombre;Apellidos;Puntos: Apellidos;Suma: 2+2;Puntos: Suma: 2+2;Comentarios: Suma: 2+2\n" +
			"1;13/1/1970 0:00;13/1/1970 0:01;anónimo;;4;Ana;0;Paz;0;4;4;\n" +
			"2;13/1/1970 0:00;13/1/1970 0:02;anónimo;;2;Ana;0;Sol;0;5;2,0;\n" +
			"3;13/1/1970 0:00;13/1/1970 0:03;anónimo;;1;Ana;0;Paz;0;6;1;\n",
		want: []string{"Ana Paz Suma: 2+2 1 @1036860", "Ana Sol Suma: 2+2 1 @1036920", "Ana Paz Suma: 2+2 0 @1036980"}},
	{name: "nobody is right", format: "microsoft-forms", warning: "nobody has marks",
		content: microsoftHead + "Sum,Points - Sum\n1,,1970-01-01 00:01:00,a@x.org,Ann,0,,5,0\n",
		want:    []string{"a@x.org Sum 0 @60"}},

	{name: "one text twice", format: "kahoot", content: kahootGame,
		changes: []Change{{Rows: 2, Reason: "dropped: a poll, or another question with no right answer"}},
		want:    []string{"Ann Q. 1 1", "Ann Q. 9 0", "Ann Q. 10 0", "Bo Q. 1 ?", "Bo Q. 10 1", "Cy Q. 9 1"}},
	{name: "the newer layout", format: "kahoot",
		content: strings.Replace(kahootHead, "Correct / Incorrect", "Answer Status", 1) +
			"1,Shape?,x,20,Ann,y,Incorrect,0,1,0,3\n2,Sum?,4,20,Ann,4,Correct,1,0,9,3\n",
		want: []string{"Ann Shape? 0", "Ann Sum? 1"}},

	{name: "submissions", format: "prairielearn", content: prairieSubmissions,
		changes: dropped("an answer that was saved or invalid, and not graded", "an answer by the course's staff"),
		want:    []string{"a@x.org add 0 @60", "a@x.org add 1 @180"}},
	{name: "half marks pass", format: "prairielearn", content: prairieSubmissions, options: Options{PassMark: 0.5},
		changes: dropped("an answer that was saved or invalid, and not graded", "an answer by the course's staff"),
		want:    []string{"a@x.org add 1 @60", "a@x.org add 1 @180"}},
	{name: "a group's questions", format: "prairielearn", warning: "all_submissions.csv",
		content: "Group name,Assessment instance,Question,Question instance,Question % score,Date," +
			"Highest submission score,Number attempts\n" +
			"g,1,add,1,20,1970-01-01T00:01:00Z,1,2\ng,1,cut,2,0,1970-01-01T00:01:00Z,,0\ng,1,why,3,60,1970-01-01T00:01:00Z,,0\n",
		changes: dropped("a question that was not attempted"), want: []string{"g add 1 @60", "g why 0 @60"}},

	{name: "lines", format: "xapi", content: strings.Join(statements, "\n"), want: statementRows, changes: statementChanges},
	{name: "a list", format: "xapi", want: statementRows, changes: statementChanges,
		content: "[\n" + strings.ReplaceAll(strings.Join(statements, ",\n"), `,"`, ",\n  \"") + "\n]\n"},
	{name: "two pages", format: "xapi", want: statementRows, changes: statementChanges,
		content: `{"statements":[` + strings.Join(statements[:3], ",") + `],"more":"/2"}{"statements":[` +
			strings.Join(statements[3:], ",") + `],"more":""}`},
	{name: "wrapped", format: "xapi", want: statementRows, changes: statementChanges,
		content: `{"_id":1,"statement":` + strings.Join(statements, "}\n"+`{"_id":1,"statement":`) + "}\n"},

	{name: "French names", format: "google-forms",
		content: "Horodateur,Nom,Nom [Score],Prénom,Prénom [Score],Nom de la capitale,Nom de la capitale [Score]\n" +
			"1970/01/01 1:01:00 AM UTC+1,Roy,-- / 0,Léa,-- / 0,x,1.00 / 1\n" +
			"1970/01/01 1:02:00 AM UTC+1,Roy,-- / 0,Luc,-- / 0,y,0.00 / 1\n",
		want: []string{"Léa Roy Nom de la capitale 1 @60", "Luc Roy Nom de la capitale 0 @120"}},
	{name: "namesakes in two classes", format: "google-forms", warning: `two answers under "Curso"`,
		content: "Marca temporal,Nombre,Nombre [Puntuación],Curso,Curso [Puntuación],Suma,Suma [Puntuación]\n" +
			"1970/01/01 1:01:00 a. m. GMT+1,Ana,-- / 0,7a,-- / 0,4,1.00 / 1\n" +
			"1970/01/01 1:02:00 a. m. GMT+1,Ana,-- / 0,7b,-- / 0,5,0.00 / 1\n",
		want: []string{"Ana Suma 1 @60", "Ana Suma 0 @120"}},
	{name: "German names", format: "google-forms",
		content: "Zeitstempel,Vorname,Vorname [Punktzahl],Name,Name [Punktzahl],Wo?,Wo? [Punktzahl]\n" +
			"1970/01/01 1:01:00 AM MEZ,Uta,-- / 0,Alt,-- / 0,x,\"1,00 / 1\"\n",
		want: []string{"Uta Alt Wo? 1 @60"}},
	{name: "Japanese", format: "google-forms",
		content: "タイムスタンプ,氏名,氏名 [スコア],和は,和は [スコア]\n1970/01/01 9:01:00 午前 GMT+9,山田,-- / 0,x,1.00 / 1\n",
		want:    []string{"山田 和は 1 @60"}},
	{name: "German namesakes", format: "moodle",
		content: "Nachname,Vorname,Anmeldename,Status,Begonnen am,Beendet,Verbrauchte Zeit,\"Bewertung/1,00\",\"F 1 /1,00\"\n" +
			"Alt,Uta,ua1,Beendet,1. Januar 1970 00:00,1. Januar 1970 00:01,1 Minute,\"1,00\",\"1,00\"\n" +
			"Alt,Uta,ua2,Beendet,1. Januar 1970 00:00,1. Januar 1970 00:02,2 Minuten,\"0,00\",\"0,00\"\n",
		want: []string{"ua1 F 1 1 @60", "ua2 F 1 0 @120"}},
	{name: "Catalan responses", format: "moodle",
		content: "Cognoms,Nom,Estat,Començat el,Completat,Temps emprat,Qualificació/1,Resposta 1,Resposta correcta 1\n" +
			"Pla,Pau,Acabat,1 de gener 1970 00:00,1 d’abril 1970 00:00,1 minut,1,Vic,Vic\n",
		want: []string{"Pla Pau Q. 1 1 @7776000"}},
}

func TestExportsWithoutMarksAreRefused(t *testing.T) {
	const (
		frenchHead = "Nom,Prénom,État,Commencé le,Terminé,Temps utilisé,Note/20"
		frenchRow  = "\nRoy,Léa,Terminé,14 mars 2024 09:00,14 mars 2024 09:20,20 min,7"
	)
	for _, content := range []string{
		frenchHead + frenchRow, frenchHead + ",Réponse 1" + frenchRow + ",a",
		frenchHead + ",Question 1,Réponse 1" + frenchRow + ",Où ?,a",
		"Marca temporal,Puntuación,Nombre,Suma\n14/3/2024 9:00:00,3 / 4,Ana,4\n",
		"UID,Assessment,Instance,Started,Remaining,Score (%),Highest score\na@x.org,HW1,1,2024-03-14,Closed,80,TRUE\n",
	} {
		wantRefusal(t, content, Options{}, "no marks for each question")
	}
	wantRefusal(t, kahootGame+strings.TrimPrefix(kahootGame, kahootHead), Options{}, "line 10", "each game as a file")
	wantRefusal(t, "["+strings.Join(statements, ","), Options{}, "cut short")
}

func TestAnswersKeepTheirOwnDurations(t *testing.T) {
	if took := mustRead(t, kahootGame, Options{}).Facts.Duration.Values; !slices.Equal(took, []float32{3, 7, 4, 20, 2, 8}) {
		t.Errorf("the durations of Kahoot are %v", took)
	}
	if took := mustRead(t, strings.Join(statements, "\n"), Options{}).Facts.Duration.Values; took[0] != 62.5 {
		t.Errorf("the durations of xAPI are %v", took)
	}
}

func TestNumberedQuestionsOfAnotherQuizAreOtherItems(t *testing.T) {
	form := microsoftHead + "Question 1,Points - Question 1\n1,,2024-03-04 09:00:00,a@x.org,Ann,1,,x,1\n"
	for _, pair := range [][2]string{
		{kahootGame, strings.ReplaceAll(kahootGame, "Ann,x,Correct", "Ann,y,Incorrect")},
		{form, strings.Replace(form, "03-04", "03-11", 1)},
	} {
		first, next := mustRead(t, pair[0], Options{}), mustRead(t, pair[1], Options{})
		if first.Item.At(0) == next.Item.At(0) {
			t.Errorf("two quizzes of %s share the item %q", first.Format, first.Item.At(0))
		}
	}
}

func TestAKeyOfAStatementMayComeLate(t *testing.T) {
	early := strings.Repeat(statement(1, annByMail, "experienced", `"page"`, "")+",", 40_000)
	last := statement(2, boByAccount, "answered", `"q1"`, `"score":{"raw":2,"max":2}`)
	log := mustReadPath(t, filetest.Saved(t, "["+early+last+"]", nil), Options{})
	wantRows(t, log, []string{"7 q1 1 @120"})
}
