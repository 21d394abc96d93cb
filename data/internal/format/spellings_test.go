package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/schema"
)

func TestOneIDSpelledTwoWays(t *testing.T) {
	const datashop = "Sample Name\tAnon Student Id\tProblem Name\tProblem View\tStep Name\tFirst Attempt\tKC (Default)\n"
	for name, file := range map[string]struct {
		content string
		want    []string
		said    string
	}{
		"addresses": {"user,item,correct\nAnn@x.org,1,1\nann@X.org,2,0\nann@X.org,3,0\n",
			[]string{"Ann@x.org 1 1", "Ann@x.org 2 0", "Ann@x.org 3 0"},
			`2 merged: 1 other spelling of the same student; "ann@X.org" is "Ann@x.org" (but for capitals)`},
		"accents": {"user,item,correct\nZoë,1,1\nZoe\u0308,2,0\nZoe,2,0\n",
			[]string{"Zoë 1 1", "Zoë 2 0", "Zoe 2 0"}, "how an accent is stored"},
		"spaces": {"user,item,correct\na,Q 1,1\nb,Q\u00a01,0\nc,Q  1,0\n",
			[]string{"a Q 1 1", "b Q 1 0", "c Q 1 0"}, `"Q\u00a01" is "Q 1" (but for spaces`},
		"opaque ids and powers": {"user,item,skill,correct\naB,x²,aB3x,1\nAb,x2,Ab3X,0\n",
			[]string{"aB x² 1 [aB3x]", "Ab x2 0 [Ab3X]"}, ""},
		"skills in lists": {"user,item,skill,correct\na,1,Ratio;area,1\na,2,AREA;ratio;Ratio,0\n",
			[]string{"a 1 1 [area|Ratio]", "a 2 0 [area|Ratio]"}, "1 merged: 2 other spellings of the same skill"},
		"skills alone": {"user,skill,correct\na,Ratio,1\na,ratio,0\n",
			[]string{"a Ratio 1 [Ratio]", "a Ratio 0 [Ratio]"}, "same skill"},
		"JSON Lines": {`{"user":"a b","item":1,"correct":1}` + "\n" + `{"user":"a\u00a0b","item":2,"correct":0}` + "\n",
			[]string{"a b 1 1", "a b 2 0"}, "same student"},
		"a wide table": {"email,Q1,Q2\nAnn@x.org,1,0\nann@x.org,0,1\n",
			[]string{"Ann@x.org Q1 1", "Ann@x.org Q2 0", "Ann@x.org Q1 0", "Ann@x.org Q2 1"}, "another attempt"},
		"namesakes": {"name,class,Q1,Q2\nZoë,7a,1,0\nA,7a,1,1\nB,7a,0,0\nZoe\u0308,7b,0,1\n", []string{
			"Zoë Q1 1", "Zoë Q2 0", "A Q1 1", "A Q2 1", "B Q1 0", "B Q2 0", "Zoe\u0308 (7b) Q1 0", "Zoe\u0308 (7b) Q2 1",
		}, "another student"},
		"DataShop's samples": {datashop + "All\ts\tP 1\t1\tx = 2\tcorrect\tk\nSome\ts\tP\u00a01\t1\tx =\u00a02\tcorrect\tk\n",
			[]string{"s P 1 / x = 2 1 [k]"}, "1 dropped: the same answer in another sample"},
		"ASSISTments' rows of one answer": {"order_id,user_id,problem_id,skill_id,correct\n1,1,P 7,1,1\n1,1,P\u00a07,2,1\n",
			[]string{"1 P 7 1 [1|2] #1"}, "another skill"},
	} {
		t.Run(name, func(t *testing.T) {
			log := mustRead(t, file.content, Options{})
			wantRows(t, log, file.want)
			if said := fmt.Sprint(log.Changes); !strings.Contains(said, file.said) || file.said == "" && log.Changes != nil {
				t.Errorf("the changes are %s, want %q", said, file.said)
			}
		})
	}
	wantRefusal(t, "id,Q 1,Q\u00a01,Q2\na,1,0,1\nb,0,0,1\n", Options{}, "named alike")
}

func TestLogsThatAreJoinedShareTheirIDs(t *testing.T) {
	const header = "user,item,skill,correct\n"
	first, second := header+"Ann@x.org,Café,Ratio,1\n", header+"ANN@x.org,Cafe\u0301,ratio,0\nann@x.org,2,area,1\n"
	joined, err := schema.Concat(mustRead(t, first, Options{}), mustRead(t, second, Options{}))
	filetest.Must(t, err)
	wantRows(t, joined, []string{"Ann@x.org Café 1 [Ratio]", "Ann@x.org Café 0 [Ratio]", "Ann@x.org 2 1 [area]"})
	part := joined.Select([]int32{2, 1})
	written := []string{part.User.AsWritten(0), part.User.AsWritten(1), part.Item.AsWritten(1)}
	if want := []string{"ann@x.org", "ANN@x.org", "Cafe\u0301"}; !slices.Equal(written, want) {
		t.Errorf("the rows were written %q, want %q", written, want)
	}

	stored := Options{IsStored: func(kind schema.IDKind, id string) bool { return kind == schema.StudentID && id != "ANN@x.org" }}
	joined, err = schema.Concat(mustRead(t, first, stored), mustRead(t, second, stored))
	filetest.Must(t, err)
	wantRows(t, joined, []string{"Ann@x.org Café 1 [Ratio]", "ann@x.org Café 0 [Ratio]", "ann@x.org 2 1 [area]"})
}

func TestTextThatIsNotUTF8IsRefusedWhereverItIs(t *testing.T) {
	const header, row = "user,item,correct,remark\n", "a,1,1,très bien €€€ 😀\n"
	const rows = 6 << 20 / len(row) // past the head and a chunk, with letters across their ends
	for want, content := range map[int]string{
		1:          "user,item,correct,\xe9l\xe8ve\na,1,1,x\n",
		2:          header + "a,1,1,tr\xe8s\n",
		3:          "user,item,correct,time\na,1,1,1 mars 2024\na,2,1,1 ao\xfbt 2024\n",
		4:          "name,Q1,Q2,note\na,1,0,\nb,0,1,\nc,1,1,\x93ok\x94\n",
		5:          header + row + row + row + "a,1,1,\xe2\x82",
		rows/4 + 2: header + strings.Repeat(row, rows/4) + "a,1,1,\xa0\n" + strings.Repeat(row, rows),
		rows + 2:   header + strings.Repeat(row, rows) + "a,1,1,\x82\xa0\n",
	} {
		for _, encoding := range []string{"", "utf-8"} {
			wantRefusal(t, content, Options{Encoding: encoding}, fmt.Sprintf("line %d: the text is not UTF-8", want), "--encoding")
		}
	}
	for shift := range 4 {
		mustRead(t, header+"a,1,1,"+strings.Repeat("x", shift)+"\n"+strings.Repeat("a,1,1,"+strings.Repeat("😀", 999)+"\n", 1400), Options{})
	}
	log := mustRead(t, "user,student_name,item,correct\n1,Zo\xeb \x8aimek,1,1\n", Options{Encoding: "latin1"})
	if name := log.Names.Students["1"]; name != "Zoë Šimek" {
		t.Errorf("the name is %q", name)
	}
}
