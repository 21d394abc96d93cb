package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mastery/internal/base/peertest"
)

func (s school) fails(line string, wantCode int, want string) {
	s.Helper()
	if _, stderr, code := s.call(line); code != wantCode || !strings.Contains(stderr, want) {
		s.Errorf("%s exits with %d and says %q, want %d and %q", line, code, stderr, wantCode, want)
	}
}

func TestAWorkbookHasWhatTheCSVHasWithIDsAsText(t *testing.T) {
	s := school{t, t.TempDir()}
	log := s.output("sample --rows 1500")
	for number, id := range map[string]string{"0": "=1+1", "1": "007", "2": "1e5"} {
		log = regexp.MustCompile("(?m)^"+number+",").ReplaceAllLiteralString(log, id+",")
	}
	s.file("log.csv", regexp.MustCompile(`(?m)^([^,]+),(\d+),`).ReplaceAllString(log, "$1,@$2,"))
	s.train("das3h", "log.csv", "run")
	for name, line := range map[string]string{
		"predict": "predict @run --data @log.csv", "recommend": "recommend @run --history @log.csv", "schedule": "schedule @run --history @log.csv",
	} {
		s.fails(line, 0, "a ' keeps a spreadsheet from running")
		s.fails(line+" --out @"+name+".csv", 0, "--raw-ids")
		if raw, stderr, _ := s.call(line + " --raw-ids"); raw != strings.ReplaceAll(s.output(line), "'", "") || strings.Contains(stderr, "spreadsheet") {
			t.Errorf("%s --raw-ids prints %.80q and says %q", name, raw, stderr)
		}
		if saved, _ := os.ReadFile(filepath.Join(s.directory, name+".csv")); string(saved) != s.output(line) {
			t.Errorf("%s saves other CSV than it prints", name)
		}
		if stdout, stderr, code := s.call(line + " --out @" + name + ".xlsx"); code != 0 || stdout != "" || strings.Contains(stderr, "spreadsheet") {
			t.Errorf("%s exits with %d, prints %.50q and says %q", line, code, stdout, stderr)
		}
	}
	s.file("sample.csv", s.output("sample --rows 50"))
	s.output("sample --rows 50 --out @sample.xlsx")
	for _, extension := range []string{".csv", ".xlsx"} {
		s.output("eval @run --data @log.csv --out @eval" + extension)
		s.output("simulate @run --policy random --students 3 --length 4 --out @simulate" + extension)
	}
	s.output("export @run --out @tables.xlsx")
	s.output("export @run --format csv --out @")
	peertest.Python(t, `
import csv, os, sys, openpyxl
os.chdir(sys.argv[1])
texts = {"user", "item", "skill", "reason", "due", "device", "mode", "group", "measure", "policy", "axis"}
sheets = {name: openpyxl.load_workbook(name + ".xlsx").active for name in "predict recommend schedule sample eval simulate".split()}
for name, sheet in (sheets | {sheet.title: sheet for sheet in openpyxl.load_workbook("tables.xlsx")}).items():
    header, *rows = csv.reader(open(name + ".csv", encoding="utf-8"))
    want = [tuple(None if not cell else cell.removeprefix("'") if column in texts else float(cell)
                  for column, cell in zip(header, row)) for row in rows]
    assert list(sheet.values) == [tuple(header)] + want and (rows or name == "students"), name
    assert all(cell.data_type != "f" for row in sheet for cell in row), name
assert {"=1+1", "007", "1e5"} <= {row[0] for row in sheets["predict"].values}
`, s.directory)

	s.fails("predict @run --data @log.csv --out @log.csv", 2, "would replace")
	s.fails("predict @run --data @log.csv --out @p.xls", 2, ".csv or .xlsx")
	s.fails("sample --rows 1048576 --out @long.xlsx", 2, "1048575 rows")
	s.fails("export @run --format onnx --out @tables.xlsx", 2, "needs a directory")
	s.file("wide.csv", "user,item\n"+strings.Repeat("a", 40_000)+",1\n")
	s.fails("predict @run --data @wide.csv --out @wide.xlsx", 1, "32767 characters")
	if left, _ := filepath.Glob(filepath.Join(s.directory, "*wide.xlsx*")); left != nil {
		t.Errorf("a refusal leaves %v", left)
	}
}

// A run whose result counts no marks has its ids verbatim, as under --raw-ids and in every run of format 2.
func TestARunsPredictionsHaveTheSameIDsMarkedOrRaw(t *testing.T) {
	s := school{t, t.TempDir()}
	log := regexp.MustCompile(`(?m)^(\d+),(\d+),`).ReplaceAllString(s.output("sample --rows 1500"), "''=$1,+x$2,")
	s.file("log.csv", log)
	for run, want := range map[string]string{"marked": "\n''=", "raw --raw-ids": "\n'="} {
		s.output("train --model pfa --data @log.csv --out @" + run)
		text, _ := os.ReadFile(filepath.Join(s.directory, strings.Fields(run)[0], "predictions.csv"))
		if !strings.Contains(string(text), want) {
			t.Errorf("the predictions of %s begin %.60q", run, text)
		}
	}
	s.fails("split --data @log.csv --out @parts", 0, "--raw-ids")
	s.file("parts.csv", s.output("predict @raw --data @parts/test.csv"))
	s.output("compare @marked @raw @marked/predictions.csv @parts.csv") // which refuses other ids
}
