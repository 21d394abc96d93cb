package format

import (
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/schema"
)

func TestConcatMergesVocabularies(t *testing.T) {
	first := mustRead(t, "user,item,correct,skill\nann,x,1,b\n", Options{})
	second := mustRead(t, "user,item,correct\nbob,y,0\nann,x,0\n", Options{})
	third := mustRead(t, "fold,uid,concepts,responses\n2,bob,a,1\n", Options{})
	all, err := schema.Concat(first, second, third)
	filetest.Must(t, err)
	wantRows(t, all, []string{"ann x 1 [b] fold-1", "bob y 0 [] fold-1", "ann x 0 [] fold-1", "bob a 1 [a] fold2"})
	if all.User.IDs.Len() != 2 || all.Item.IDs.Len() != 3 {
		t.Errorf("there are the students %v and the items %v", all.User.IDs.Names(), all.Item.IDs.Names())
	}
}

func TestConcatKeepsAnonymousStudentsApart(t *testing.T) {
	log := mustRead(t, "2\n4,5\n0,1\n", Options{})
	all, err := schema.Concat(log, log)
	filetest.Must(t, err)
	if all.User.Codes[0] == all.User.Codes[2] {
		t.Error("the first students of two files are taken for one")
	}
}

func TestConcatRanksALogWithoutRanksAfterTheOneBefore(t *testing.T) {
	ranked := mustRead(t, "order_id,user_id,problem_id,correct\n50,1,1,1\n40,1,2,1\n", Options{})
	all, err := schema.Concat(ranked, mustRead(t, shortHeader+"1,3,0\n", Options{}))
	filetest.Must(t, err)
	if all.Rank[1] >= all.Rank[0] || all.Rank[0] >= all.Rank[2] {
		t.Errorf("the ranks are %v", all.Rank)
	}
}

func TestConcatRefusesLogsThatDiffer(t *testing.T) {
	const content = "user,item,correct,mode\n1,1,1,quiz\n"
	plain := mustRead(t, content, Options{})
	_, err := schema.Concat(plain, mustRead(t, cleanTable, Options{}))
	filetest.WantError(t, err, "has times", "--time-column none")
	_, err = schema.Concat(plain, mustRead(t, content, Options{Discrete: []string{"mode"}}))
	filetest.WantError(t, err, "side columns", `"mode"`)
}
