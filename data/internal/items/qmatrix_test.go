package items

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/schema"
	"mastery/internal/base/peertest"
)

func spellQMatrix(q *schema.QMatrix) string {
	var items []string
	for code, item := range q.Items.Names() {
		items = append(items, item+":"+strings.Join(slices.Sorted(slices.Values(q.Skills.Names(q.Skills.At(code)))), "|"))
	}
	return strings.Join(items, " ")
}

var qMatrixCases = []struct{ name, content, want string }{
	{"flags", "item,add,carry\nq1,1,0\nq2,1,1\nq3,0,0\n", "q1:add q2:add|carry q3:"},
	{"crosses and notes", "Sums\nQuestion;Text;add;carry\nq1;One and one;x;\nq2;Nine and nine;X;x\n", "q1:add q2:add|carry"},
	{"a pandas index", ",add,carry\n0,1.0,0.0\n1,0.0,1.0\n2,0.0,1.0\n", "0:add 1:carry 2:carry"},
	{"no items", "add,carry\n1,0\n0,1\n", "0:add 1:carry"},
	{"bare", "1,0,1\n0,1,0\n", "0:0|2 1:1"},
	{"lists", "item,skills\nq1,add;carry\nq2,\n", "q1:add|carry q2:"},
	{"pairs", "item_id,skill_id\n5,1\n6,1\n5,2\n", "5:1|2 6:1"},
	{"floats", "item_id,skill_id\n5.0,1.0\n6.0,2.0\n", "5:1 6:2"},
	{"lists under another name", "item_id,knowledge_code\n1,\"[4, 5]\"\n2,[4]\n", "1:4|5 2:4"},
	{"PostgreSQL's arrays", "id,title,needs\n1,Sums,\"{a,b}\"\n2,Rest,{}\n", "1:a|b 2:"},
	{"lists alone", "skills\n\"a,b\"\nb\n", "0:a|b 1:b"},
	{"NumPy's savetxt", "1.000e+00 0.000e+00\n0.000e+00 1.000e+00\n", "0:0 1:1"},
	{"R's logicals", "\"\",\"A1\",\"A2\"\n\"1\",TRUE,FALSE\n\"2\",TRUE,TRUE\n", "1:A1 2:A1|A2"},
	{"vectors", "item,skills\nq1,[0 1 1]\nq2,[1 0 0]\nq3,[0 0 0]\n", "q1:1|2 q2:0 q3:"},
	{"a melted matrix", "item,skill,value\nq1,a,1\nq1,b,0\nq2,a,1\nq2,b,1\n", "q1:a q2:a|b"},
	{"pairs with a note", "item,skill,is_main\nq1,a,1\nq1,b,0\nq2,a,1\n", "q1:a|b q2:a"},
	{"a first and a second skill", "item,skill1,skill2\nq1,4,5\nq2,5,\n", "q1:4|5 q2:5"},
	{"a skill and a second", "item,skill,skill_2\nq1,a,b\nq2,b,\n", "q1:a|b q2:b"},
	{"gzipped", filetest.Gzipped("item,add\nq1,1\n"), "q1:add"},
}

func TestQMatrixTables(t *testing.T) {
	for _, c := range qMatrixCases {
		t.Run(c.name, func(t *testing.T) {
			q, err := ReadQMatrix(filetest.Saved(t, c.content, nil))
			filetest.Must(t, err)
			if spellQMatrix(q) != c.want {
				t.Errorf("got %s, want %s", spellQMatrix(q), c.want)
			}
		})
	}
}

// npyFile is a NumPy file whose values are a byte each.
func npyFile(dtype, shape, values string) string {
	header := "{'descr': '" + dtype + "', 'fortran_order': False, 'shape': (" + shape + "), }\n"
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + values
}

// sparseFile is a csr matrix with two values.
func sparseFile(shape, starts, columns string) string {
	return filetest.Zipped("format.npy", npyFile("|S3", "", "csr"), "shape.npy", shape, "data.npy",
		npyFile("|u1", "2,", "\x01\x01"),
		"indptr.npy", starts, "indices.npy", columns)
}

var (
	soundShape   = npyFile("|u1", "2,", "\x02\x03")
	soundStarts  = npyFile("|u1", "3,", "\x00\x00\x02")
	soundColumns = npyFile("|u1", "2,", "\x00\x02")
)

func TestBadQMatrices(t *testing.T) {
	q, err := ReadQMatrix(filetest.Saved(t, sparseFile(soundShape, soundStarts, soundColumns), nil))
	filetest.Must(t, err)
	if spellQMatrix(q) != "0: 1:0|2" {
		t.Fatalf("the sound matrix is read as %s", spellQMatrix(q))
	}
	for _, c := range []struct{ content, message string }{
		{"", "is empty"},
		{"item,add\n", "empty q-matrix"},
		{"item,add,carry\nq1,1,2\n", `line 2: "2" under "carry"`},
		{"item,add\nq1,1\nq1,0\n", "line 3: the item \"q1\" came earlier"},
		{"add,carry\n1,0\n?,1\n0,1\n1,1\n0,1\n", `line 3: "?" under "add"`},
		{"item,add,add\nq1,1,0\n", "two skills"},
		{"item,skills\nq1,add\n,add\n", "line 3: the item is blank"},
		{"item,skills\nq1,add\nstray\n", "line 3: the row has 1 cells"},
		{"item,caf\xe9\nq1,1\n", "not UTF-8"},
		{filetest.Zipped("arr_0.npy", soundShape), "save_npz"},
		{sparseFile(soundShape, soundStarts, npyFile("|u1", "2,", "\x00\x03")), "damaged"},
		{sparseFile(soundShape, npyFile("|u1", "3,", "\x00\x03\x02"), soundColumns), "damaged"},
		{sparseFile(soundShape, soundStarts, npyFile("<i8", "99999999999,", "")), "damaged"},
		{sparseFile(npyFile("<i4", "2,", "\x00\x00\x00\x70\x01\x00\x00\x00"), soundStarts, soundColumns), "limit"},
		{sparseFile(npyFile("<i4", "2,", "\x02\x00\x00\x00\x00\x00\x00\x01"), soundStarts, soundColumns), "empty rows"},
	} {
		_, err := ReadQMatrix(filetest.Saved(t, c.content, nil))
		filetest.WantError(t, err, "log.csv", c.message)
	}
}

func TestQMatricesThatSciPyWrites(t *testing.T) {
	folder := t.TempDir()
	peertest.Python(t, `
import os, sys
import numpy as np, scipy.sparse as sparse
os.chdir(sys.argv[1])
dense = np.array([[0, 1, 1], [0, 0, 0], [1, 0, 0], [0, 1, 0]])
for kind in ["csr_matrix", "csc_matrix", "coo_matrix", "csr_array", "coo_array"]:
    for dtype in ["bool", "int64", "float32"]:
        sparse.save_npz(f"{kind}-{dtype}", getattr(sparse, kind)(dense.astype(dtype)), compressed=dtype != "bool")
`, folder)
	paths, err := filepath.Glob(filepath.Join(folder, "*.npz"))
	filetest.Must(t, err)
	if len(paths) != 15 {
		t.Fatalf("SciPy wrote %v", paths)
	}
	for _, path := range paths {
		q, err := ReadQMatrix(path)
		filetest.Must(t, err)
		if spellQMatrix(q) != "0:1|2 1: 2:0 3:1" {
			t.Errorf("%s is read as %s", filepath.Base(path), spellQMatrix(q))
		}
	}
}

func checkQMatrix(t *testing.T, path, content string) {
	filetest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	q, err := ReadQMatrix(path)
	if err != nil {
		filetest.WantError(t, err, "log.csv")
	} else if len(q.Skills.Codes) != q.Items.Len() {
		t.Errorf("%d sets of skills belong to the items of %s", len(q.Skills.Codes), spellQMatrix(q))
	}
}

func FuzzQMatrixTable(f *testing.F) {
	for _, c := range qMatrixCases {
		f.Add(c.content)
	}
	path := filetest.Saved(f, "", nil)
	f.Fuzz(func(t *testing.T, content string) { checkQMatrix(t, path, content) })
}

func FuzzSparseQMatrix(f *testing.F) {
	f.Add(soundShape, soundStarts, soundColumns)
	f.Add(soundShape, npyFile("<f8", "-1,", ""), npyFile("|O", "", ""))
	path := filetest.Saved(f, "", nil)
	f.Fuzz(func(t *testing.T, shape, starts, columns string) {
		checkQMatrix(t, path, sparseFile(shape, starts, columns))
	})
}
