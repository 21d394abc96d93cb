package format

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
)

const (
	assistmentsExport = "order_id,user_id,problem_id,original,correct,skill_id,skill_name\n" +
		"30,7,100,1,1,1.0,Fractions\n" +
		"10,7,101,0,0,,\n" +
		"30,7,100,1,1,2.0,D\xe9cimals\n" + // Latin-1, in a column that is not used
		"30,7,100,1,1,2.0,D\xe9cimals\n" +
		"20,8,102,1,0,3_4,Area\n"
	dataShopExport = "Row\tAnon Student Id\tProblem Name\tStep Name\tStep Start Time\tFirst Transaction Time\t" +
		"First Attempt\tKC (Default)\tKC (Coarse)\n" +
		"1\tann\tP1\t\"x\t\t1970-01-01 00:01:00.0\tcorrect\tAdd, then carry~~Read\tSums\n" +
		"2\tann\tP1\ty\t1970-01-01 00:02:00.0\t\thint\t\tSums\n" +
		"3\tann\tP2\tx\t\t1970-01-01 00:03:00.0\tstudy\tRead\tText\n" +
		"4\tbob\tP2\tx\t\t1970-01-01 00:04:00.0\tincorrect\tRead\tText\n"
	slamHead  = "# prompt:The cat\n# user:ab+/ countries:FR|BE days:0.5 client:web session:lesson format:listen time:-3\n"
	slamNext  = "\n# user:cd countries:US days:2 client:ios session:test format:reverse_tap time:12\n"
	slamFirst = "sessionA0101  El    DET   Gender=Masc  det   2"
	slamTwo   = "sessionA0102  gato  NOUN  Gender=Masc  ROOT  0"
	slamThree = "sessionB0301  el    DET   Gender=Masc  det   0"
	slamTrain = slamHead + slamFirst + "  0\n" + slamTwo + "  1\n" + slamNext + slamThree + "  0\n"
	slamTest  = slamHead + slamFirst + "\n" + slamTwo + "\n" + slamNext + slamThree + "\n"
	slamKey   = "sessionB0301 0\nsessionA0101 0\nsessionA0102 1\n"

	edNetQuestions = "question_id,bundle_id,explanation_id,correct_answer,part,tags,deployed_at\n" +
		"q1,b1,e1,b,1,1;2,0\nq2,b2,e2,a,1,2,0\nq3,b2,e2,c,1,-1,-1\n"
	edNetStudentLog = "timestamp,solving_id,question_id,user_answer,elapsed_time\n" +
		"1500000000500,1,q1,b,38000\n1500000060000,2,q2,c,24000\n1500000061000,2,q3,c,24000\n"
	riiidQuestions = "question_id,bundle_id,correct_answer,part,tags\n5,5,0,1,51 131\n6,6,1,1,131\n7,6,0,1,\n"
	riiidHeader    = "row_id,timestamp,user_id,content_id,content_type_id,task_container_id,user_answer,answered_correctly\n"
)

var slamSides = Options{Discrete: []string{"countries", "exercise_index"}, Continuous: []string{"time"}}

type formatCase struct {
	name, format, content string
	beside                filetest.Files
	options               Options
	want                  []string
	changes               []Change
	warning               string
}

// formatCases also seed the fuzz tests.
var formatCases = slices.Concat(generalCases, platformCases, exportCases)

var generalCases = []formatCase{
	{name: "ids are any text", format: "table",
		content: "user,item,correct\n007,1.0,1\n7,1.1,0\n\"a,\"\"b\"\"\",=1+1,\nNA,+é,1\n",
		want:    []string{"007 1.0 1", "7 1.1 0", `a,"b" =1+1 ?`, "NA +é 1"}},
	{name: "named columns", format: "table", content: "who,what,about,ok,when,item\nann,q,a/b,1,5,x\n",
		options: Options{UserColumn: "Who", ItemColumn: "what", SkillColumn: "about", CorrectColumn: "OK",
			TimeColumn: "when", SkillSeparator: "/"},
		want: []string{"ann q 1 [a|b] @5"}},
	{name: "skills as items", format: "table", content: "user,skill,correct\n1,b;a,1\n1,a,0\n",
		want: []string{"1 a~~b 1 [a|b]", "1 a 0 [a]"}},
	{name: "skills as a Python list", format: "table",
		content: "user,item,skill,correct\n1,1,\"['a b', 'c']\",1\n1,2,[],0\n1,3,['c'],0\n",
		want:    []string{"1 1 1 [c|a b]", "1 2 0 []", "1 3 0 [c]"}},
	{name: "underscores part numbers", format: "table", content: "user,item,skill,correct\n1,1,3_4,1\n",
		want: []string{"1 1 1 [3|4]"}},
	{name: "underscores stay in names", format: "table", content: "user,item,skill,correct\n1,1,long_division,1\n",
		want: []string{"1 1 1 [long_division]"}},
	{name: "times of 0 are none", format: "table", content: "user_id\titem_id\ttimestamp\tcorrect\n1\t2\t0\t1\n",
		want: []string{"1 2 1"}},
	{name: "a blank time", format: "table", content: "user,item,timestamp,correct\n1,1,9,1\n1,2,,0\n1,3,20,0\n1,4,,\n",
		want: []string{"1 1 1 @9", "1 2 0 @9", "1 3 0 @20", "1 4 ? @20"}, warning: "1 answers have no time"},
	{name: "a time that may be a duration", format: "table", content: "user,item,time,correct\n1,1,9,1\n1,2,4,0\n",
		want: []string{"1 1 1 @9", "1 2 0 @4"}, warning: "--time-column none"},
	{name: "a spreadsheet's dates", format: "table", content: "user,item,date,correct\n1,1,45292.5,1\n",
		want: []string{"1 1 1 @1704110400"}, warning: "--time-unit"},
	{name: "side columns", format: "table",
		content: "user,item,correct,Tools,load\n1,1,1,pen|ruler,\"1,234.5\"\n1,2,0,,NA\n1,3,0,pen,\"2 000,25\"\n",
		options: Options{Discrete: []string{"tools"}, Continuous: []string{"load"}},
		want:    []string{"1 1 1 tools=pen|ruler load=1234.5", "1 2 0 tools= load=NaN", "1 3 0 tools=pen load=2000.25"}},
	{name: "questions alone", format: "table", content: "user,item\n1,2\n", options: Options{OutcomeOptional: true},
		want: []string{"1 2 ?"}},
	{name: "files joined end to end", format: "table", content: "user,item,correct\n1,1,1\nuser,item,correct\n2,1,0\n",
		want: []string{"1 1 1", "2 1 0"}, changes: []Change{{Rows: 1, Reason: "dropped: the header again"}}},
	{name: "an option of another format", format: "table", content: "user,item,correct\n1,1,1\n",
		options: Options{KC: "x"}, want: []string{"1 1 1"}, warning: "--kc has no effect"},

	{name: "export", format: "assistments", content: assistmentsExport,
		want: []string{"7 100 1 [1|2] #30", "7 101 0 [] #10", "8 102 0 [3|4] #20"},
		changes: []Change{
			{Rows: 1, Reason: "merged: another skill of an earlier row's order_id"},
			{Rows: 1, Reason: "dropped: a duplicate of an earlier row"}}},
	{name: "names in Latin-1, without scaffolding", format: "assistments", content: assistmentsExport,
		options: Options{SkillColumn: "skill_name", Encoding: "latin1", DropScaffolding: true},
		want:    []string{"7 100 1 [Décimals|Fractions] #30", "8 102 0 [Area] #20"},
		changes: []Change{{Rows: 1, Reason: "dropped: scaffolding (--drop-scaffolding)"},
			{Rows: 1, Reason: "merged: another skill of an earlier row's order_id"},
			{Rows: 1, Reason: "dropped: a duplicate of an earlier row"}}},
	{name: "decimal commas, without rows that have no skill", format: "assistments",
		content: "order_id;user_id;problem_id;correct;skill_id\n1;7;1;1;\n2;7;2;0;5,0\n", options: Options{DropNoSkill: true},
		want: []string{"7 2 0 [5] #2"}, changes: []Change{{Rows: 1, Reason: "dropped: no skill (--drop-no-skill)"}}},

	{name: "the default model", format: "datashop", content: dataShopExport,
		want:    []string{`ann P1 / "x 1 [Read|Add, then carry] @60`, "ann P1 / y 0 [] @120", "bob P2 / x 0 [Read] @240"},
		changes: []Change{{Rows: 1, Reason: "dropped: the first attempt is study or unknown"}}, warning: "--kc"},
	{name: "a chosen model", format: "datashop", content: dataShopExport, options: Options{KC: "coarse"},
		want:    []string{`ann P1 / "x 1 [Sums] @60`, "ann P1 / y 0 [Sums] @120", "bob P2 / x 0 [Text] @240"},
		changes: []Change{{Rows: 1, Reason: "dropped: the first attempt is study or unknown"}}},
	{name: "KDD Cup, with a test row", format: "datashop",
		content: "Anon Student Id\tProblem Name\tStep Name\tCorrect First Attempt\tKC(SubSkills)\ns\tp\t1\t1\ta\n" +
			"s\tp\t2\t\tb\n",
		want: []string{"s p / 1 1 [a]", "s p / 2 ? [b]"}},
	{name: "no steps", format: "datashop",
		content: "Anon Student Id,Problem Name,Correct First Attempt,KC（Default）\ns,p,1,a\n", want: []string{"s p 1 [a]"}},

	{name: "three lines, with trailing commas", format: "sequences", content: "2\n4,5,\n0,1,\n0\n\n\n1\n4\n1\n",
		want:    []string{"0 4 0 [4]", "0 5 1 [5]", "2 4 1 [4]"},
		changes: []Change{{Rows: 1, Reason: "dropped: a student with no answers"}}},
	{name: "three lines of floats under a title", format: "sequences",
		content: "Autumn term\n2.0\n4.0,5.0\n0.0,1.0\n1.0\n4.0\n1.0\n",
		want:    []string{"0 4 0 [4]", "0 5 1 [5]", "1 4 1 [4]"},
		changes: []Change{{Rows: 1, Reason: "dropped: above the first student"}}},
	{name: "four lines", format: "sequences", content: "0,501\n11,12,13\n2,2,5\n0,1,1\n1,502\n11\n2\n1\n",
		want: []string{"501 11 0 [2]", "501 12 1 [2]", "501 13 1 [5]", "502 11 1 [2]"}},
	{name: "six lines", format: "sequences", content: "ann,2\n11,12\n2_3,2\n0,1\n1000,2500\nNA\n",
		want: []string{"ann 11 0 [2|3] @1", "ann 12 1 [2] @2.5"}},

	{name: "folds", format: "pykt", content: "fold,uid,concepts,responses\n4,9,\"5,6\",\"1,0\"\n-1,8,5,1\n",
		want: []string{"9 5 1 [5] fold4", "9 6 0 [6] fold4", "8 5 1 [5] fold-1"}},
	{name: "windows", format: "pykt",
		content: "fold,uid,questions,concepts,responses,timestamps,selectmasks,is_repeat\n" +
			`0,9,"1,1,2,-1","5,6,7_8,-1","1,1,0,-1","1000,1000,2000,-1","1,1,1,-1","0,1,0,-1"` + "\n" +
			`0,9,"2,3","7_8,5","0,1","2000,3000","-1,1","0,0"` + "\n",
		want: []string{"9 1 1 [5|6] @1 fold0", "9 2 0 [7|8] @2 fold0", "9 3 1 [5] @3 fold0"},
		changes: []Change{{Rows: 1, Reason: "merged: another skill of the answer before (is_repeat)"},
			{Rows: 1, Reason: "dropped: padding"},
			{Rows: 1, Reason: "dropped: repeated from an earlier window"}}},

	{name: "training", format: "slam", content: slamTrain, options: slamSides,
		want: []string{"ab+/ el 1 @43200 exercise_index=01 countries=BE|FR time=NaN",
			"ab+/ gato 0 @43200 + exercise_index=01 countries=BE|FR time=NaN",
			"cd el 1 @172800 exercise_index=03 countries=US time=12"}},
	{name: "test with its key", format: "slam", content: slamTest, beside: filetest.Files{"log.csv.key": slamKey},
		options: slamSides,
		want: []string{"ab+/ el 1 @43200 ! exercise_index=01 countries=BE|FR time=NaN",
			"ab+/ gato 0 @43200 + ! exercise_index=01 countries=BE|FR time=NaN",
			"cd el 1 @172800 ! exercise_index=03 countries=US time=12"}},

	{name: "a mark book", format: "wide", content: "Name,Class,Q1,Q2,Q3,Total,Remarks\nAnn,7b,1,,0,1,late\nBob,7b,0,1,1,2,\n",
		want: []string{"Ann Q1 1", "Ann Q2 ?", "Ann Q3 0", "Bob Q1 0", "Bob Q2 1", "Bob Q3 1"}, warning: `"Remarks"`},
	{name: "as R writes it", format: "wide", content: "\"\",\"V1\",\"V2\"\n\"1\",1,NA\n\"2\",0,1\n",
		want: []string{"1 V1 1", "1 V2 ?", "2 V1 0", "2 V2 1"}},
	{name: "a bare matrix", format: "wide", content: "1 0 1\n0 0 1\n",
		want: []string{"0 0 1", "0 1 0", "0 2 1", "1 0 0", "1 1 0", "1 2 1"}},
	{name: "marks", format: "wide", content: "student,a,b,c\nAnn,3,1,2\n", options: Options{PassMark: 2},
		want: []string{"Ann a 1", "Ann b 0", "Ann c 1"}},

	{name: "the FSRS export", format: "anki",
		content: "card_id,review_time,review_rating,review_state,review_duration\n" +
			"5,1700000000500,1,0,900\n5,1700000001000,2,1,900\n6,1700000002000,4,2,900\n",
		want: []string{"1 5 0 @1700000000.5", "1 5 1 @1700000001", "1 6 1 @1700000002"}},
	{name: "revlog, with Hard as wrong", format: "anki", options: Options{PassMark: 3},
		content: "id,cid,usn,ease,ivl,lastIvl,factor,time,type\n" +
			"1700000000000,5,0,2,1,0,0,900,0\n1700000001000,5,0,0,9,1,2500,0,4\n1700000002000,5,0,3,9,1,0,800,1\n",
		want:    []string{"1 5 0 @1700000000", "1 5 1 @1700000002"},
		changes: []Change{{Rows: 1, Reason: "dropped: rescheduled, not reviewed"}}},

	{name: "one student", format: "ednet", content: edNetStudentLog, beside: filetest.Files{"questions.csv": edNetQuestions},
		want: []string{"1 q1 1 [1|2] @1500000000.5", "1 q2 0 [2] @1500000060", "1 q3 1 [] @1500000060 +"}},
	{name: "answers given at once", format: "export",
		content: "user,item,correct,timestamp,answer_id,joined,mastery?joined=joined\n" +
			"a,1,1,5,x,1,\na,2,0,6,y,1,\nb,2,0,7,,1,\n",
		want: []string{"a 1 1 @5", "a 2 0 @5 +", "b 2 0 @7"}},
	{name: "a stored model's columns and pass mark", format: "export",
		content: "user,item,correct,timestamp,answer_id\na,1,1,5,x\n",
		options: Options{ItemColumn: "qid", PassMark: 60, Stored: &Options{ItemColumn: "qid", PassMark: 60}},
		want:    []string{"a 1 1 @5"}},
	{name: "bundles and lectures", format: "riiid", beside: filetest.Files{"questions.csv": riiidQuestions},
		content: riiidHeader + "0,0,1,5,0,0,3,1\n1,1500,1,6,0,1,2,1\n2,1500,1,7,0,1,0,0\n3,9000,1,5,1,2,-1,-1\n" +
			"4,0,2,6,0,1,0,0\n",
		want:    []string{"1 5 1 [51|131] @0", "1 6 1 [131] @1.5", "1 7 0 [] @1.5 +", "2 6 0 [131] @0"},
		changes: []Change{{Rows: 1, Reason: "dropped: a lecture"}}},
	{name: "floats", format: "riiid", beside: filetest.Files{"questions.csv": riiidQuestions},
		content: riiidHeader + "0.0,2000.0,1.0,6.0,0.0,0.0,3.0,1.0\n", want: []string{"1 6 1 [131] @2"}},
}

func TestFormats(t *testing.T) {
	for _, c := range formatCases {
		t.Run(c.format+"/"+c.name, func(t *testing.T) {
			forced := c.options
			forced.Format = c.format
			for _, way := range []struct {
				content string
				options Options
			}{
				{c.content, c.options}, {c.content, forced}, {filetest.Gzipped(c.content), c.options},
				{filetest.Zipped("README.txt", "Hello", "inner/answers", c.content, "__MACOSX/._answers", "x"), c.options},
				{strings.ReplaceAll(c.content, "\n", "\r\n"), c.options},
			} {
				log := mustReadPath(t, filetest.Saved(t, way.content, c.beside), way.options)
				wantRows(t, log, c.want)
				if log.Format != c.format || !slices.Equal(log.Changes, c.changes) {
					t.Errorf("read as %s with the changes %v, want %v", log.Format, log.Changes, c.changes)
				}
				if got := strings.Join(log.Warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
					t.Errorf("the warnings are %q, want %q", got, c.warning)
				}
			}
		})
	}
}

func TestEveryFormatHasACase(t *testing.T) {
	for _, format := range Names() {
		if !slices.ContainsFunc(formatCases, func(c formatCase) bool { return c.format == format }) {
			t.Errorf("%s has no case", format)
		}
	}
}

func TestEdNetAsItIsDistributed(t *testing.T) {
	header, _, _ := strings.Cut(edNetStudentLog, "\n")
	second := header + "\n1500000099000,2,q2,a,1000\n"
	folder := filetest.Files{
		"KT1/u1.csv": edNetStudentLog, "KT1/u20.csv": second, "contents/questions.csv": edNetQuestions,
		"KT1.zip": filetest.Zipped("KT1/u1.csv", edNetStudentLog, "KT1/u20.csv", second),
	}.Save(t)
	for _, name := range []string{"KT1", "KT1.zip"} {
		var read, size int64
		log := mustReadPath(t, filepath.Join(folder, name), Options{Progress: func(r, s int64) { read, size = r, s }})
		wantRows(t, log, []string{"u1 q1 1 [1|2] @1500000000.5", "u1 q2 0 [2] @1500000060", "u1 q3 1 [] @1500000060 +",
			"u20 q2 1 [2] @1500000099"})
		if read == 0 || read != size {
			t.Errorf("%s: progress ended at %d of %d", name, read, size)
		}
	}
}

func TestStandardInput(t *testing.T) {
	for _, content := range []string{cleanTable, filetest.Gzipped(cleanTable), filetest.Zipped("log.csv", cleanTable)} {
		reader, writer, err := os.Pipe()
		filetest.Must(t, err)
		go func() { _, _ = writer.WriteString(content); _ = writer.Close() }()
		stdin := os.Stdin
		os.Stdin = reader
		log, err := Read("-", Options{})
		os.Stdin, _ = stdin, reader.Close()
		filetest.Must(t, err)
		wantRows(t, log, cleanRows)
	}
}
