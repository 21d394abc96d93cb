package items

import (
	"slices"
	"testing"

	"mastery/data/internal/filetest"
)

func TestRowsThatAreNoItems(t *testing.T) {
	for name, content := range map[string]string{
		"a total":     "item,add,carry\nsum,1,0\ntotal,0,1\nmean,1,1\narea,1,0\nTotal,2,2\n",
		"a sum":       "item,add,carry\nsum,1,0\ntotal,0,1\nmean,1,1\narea,1,0\nSum,2,2\n",
		"a fence":     "```csv\nitem,skills\nsum,add\ntotal,carry\nmean,add\n```\n",
		"Markdown":    "| item | skills |\n|---|---|\n| sum | add |\n| total | carry |\n| mean | add |\n",
		"a count":     "item,skills,name\nsum,add,a\ntotal,carry,b\nmean,add,c\n(3 rows)\n",
		"with names":  "item,name,difficulty\nsum,a,1\ntotal,b,2\nmean,c,3\nTotal,,6\n",
		"with units":  "item,name,difficulty\n(id),(text),(1 to 5)\nsum,a,1\ntotal,b,2\nmean,c,3\n",
		"after skill": "skills,item\ntotal,sum\nmean,total\nsum,mean\n---,---\n",
	} {
		table, err := ReadTable(filetest.Saved(t, content, nil), "")
		filetest.Must(t, err)
		var got []string
		for _, item := range table.Items {
			if item.ID != "area" {
				got = append(got, item.ID)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, []string{"mean", "sum", "total"}) || len(table.Changes) != 1 {
			t.Errorf("%s: got the items %q, and the changes %v", name, got, table.Changes)
		}
	}
}

func TestLinesThatAreNoItems(t *testing.T) {
	for _, content := range []string{
		"```\nQ1\nQ2\n```\n", "item\n----\nQ1\nQ2\n(2 rows)\n", "```csv\nitem,name\nQ1,a\nQ2,b\nTotal,2\n```\n",
	} {
		got, err := ReadList(filetest.Saved(t, content, nil), "", func(string) bool { return false })
		filetest.Must(t, err)
		if !slices.Equal(got, []string{"Q1", "Q2"}) {
			t.Errorf("%q lists %q", content, got)
		}
	}
}
