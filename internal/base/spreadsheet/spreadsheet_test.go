package spreadsheet

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatCouldRunOrPassForMarkedIsMarked(t *testing.T) {
	for _, text := range []string{"=1+1", "+H9QWAV4", "-x", "-1-1", "-Inf", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "  =1", "'=1", "'-1"} {
		if got := Mark(text); got != "'"+text {
			t.Errorf("Mark(%q) = %q, want a ' before it", text, got)
		}
	}
	for _, text := range []string{"", " ", "-", "item", "a=1", "12", "-1", "+33", "-2e-3", "-.5", "été", "'", "'s", "''s", "'007"} {
		if Mark(text) != text || Unmark(text) != text {
			t.Errorf("%q is marked as %q, and unmarked as %q", text, Mark(text), Unmark(text))
		}
	}
}

func TestEveryShortTextSurvivesTheMark(t *testing.T) {
	texts := []string{""}
	for i := 0; len(texts[i]) < 6; i++ {
		for _, character := range "'=- \t1a" {
			texts = append(texts, texts[i]+string(character))
		}
	}
	for _, text := range texts {
		if cell := Mark(text); Unmark(cell) != text || strings.HasPrefix(strings.TrimLeft(cell, " "), "=") {
			t.Fatalf("%q is written as %q, and read as %q", text, cell, Unmark(cell))
		}
	}
}

func TestCSVMarksTextUnlessItIsRaw(t *testing.T) {
	rows := [][]string{{"-1", "-Inf"}, {"=1+1", ""}, {"007", "1"}, {"-1-1", "1"}, {"'a", "1"}}
	table := Table{Columns: append(Texts("id"), Numbers("@x")...), Rows: slices.Values(rows)}
	for isRaw, want := range map[bool]struct {
		text  string
		marks Marks
	}{
		true:  {"id,@x\n-1,-Inf\n=1+1,\n007,1\n-1-1,1\n'a,1\n", Marks{}},
		false: {"id,'@x\n-1,-Inf\n'=1+1,\n007,1\n'-1-1,1\n'a,1\n", Marks{3, "@x"}},
	} {
		var text strings.Builder
		if marks, err := table.Raw(isRaw).WriteCSV(&text); err != nil || text.String() != want.text || marks != want.marks {
			t.Errorf("got %q, %v and %v; want %v", &text, marks, err, want)
		}
	}
}
