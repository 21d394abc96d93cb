package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReportOnLogsAlone(t *testing.T) {
	r, out := newScoredRun(t), filepath.Join(t.TempDir(), "page.html")
	r.call(t, 0, "report", r.earlier, r.later, "--out", out)
	page, err := os.ReadFile(out)
	if err != nil || !strings.Contains(string(page), "of earlier.csv and later.csv") || strings.Contains(string(page), "AUC") {
		t.Errorf("the page is not that of both files, or has a score (%v)", err)
	}
	for want, arguments := range map[string][]string{
		"give logs alone": {r.directory, r.later}, "is no run": {r.earlier, "--data", r.later},
	} {
		if message := r.call(t, 2, append([]string{"report", "--out", out}, arguments...)...); !strings.Contains(message, want) {
			t.Errorf("%q says %q, want %q", arguments, message, want)
		}
	}
}

func TestReportOnARunAndOnAnotherLog(t *testing.T) {
	r, out := newScoredRun(t), filepath.Join(t.TempDir(), "new", "page.html")
	items := filepath.Join(t.TempDir(), "items.csv")
	if err := os.WriteFile(items, []byte("item,name\nunasked,Halves\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, flags := range map[string][]string{
		"Scored on the test set":      nil,
		"they are no test of it":      {"--data", r.earlier},
		"Scored on later.csv":         {"--data", r.later, "--history", r.earlier},
		"<bdi>Student 7</bdi>":        {"--data", r.earlier, "--student", "7"},
		"The 1 student named":         {"--student", "7"},
		"identifies no student":       {"--no-students"},
		"as they stand on 2040-01-02": {"--at", "2040-01-02"},
		"Halves (id unasked)":         {"--item-table", items},
	} {
		r.call(t, 0, append([]string{"report", r.directory, "--out", out}, flags...)...)
		if page, err := os.ReadFile(out); err != nil || !strings.Contains(string(page), want) {
			t.Errorf("with %q the page lacks %q (%v)", flags, want, err)
		}
	}
	for _, wrong := range []struct {
		code  int
		want  string
		flags []string
	}{
		{2, "ends in .html", []string{"--out", r.later}},
		{2, "need --data", []string{"--history", r.earlier}},
		{2, "give one of them", []string{"--student", "7", "--no-students"}},
		{2, "--at: ", []string{"--at", "soon"}},
		{2, "not standard input", []string{r.directory, "--data", "-"}},
		{1, `no answer by the student "nobody"`, []string{"--data", r.later, "--student", "nobody"}},
		{1, "there is no model", []string{t.TempDir()}},
	} {
		if message := r.call(t, wrong.code, append([]string{"report", r.directory, "--out", out}, wrong.flags...)...); !strings.Contains(message, wrong.want) {
			t.Errorf("%q says %q, want %q", wrong.flags, message, wrong.want)
		}
	}
}
