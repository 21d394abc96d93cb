package format

import (
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/internal/parse"
)

func scoresTable(cells string) string {
	return shortHeader + "a,q," + strings.ReplaceAll(cells, " ", "\na,q,") + "\n"
}

func spellOutcomes(log *Log) string {
	var text []byte
	for _, outcome := range log.Outcome {
		text = append(text, "?01"[outcome+1])
	}
	return string(text)
}

func TestTheAdvisedFlagGivesTheRightOutcomes(t *testing.T) {
	for _, c := range []struct {
		cells, advice string
		options       Options
		want          string
	}{
		{"1 0 -1", "--no-response=-1", Options{NoResponse: []string{"-1"}}, "10?"},
		{"9 1.0 0.0 8.0", "--no-response=9,8", Options{NoResponse: []string{"9", "8"}}, "?10?"},
		{"2 1 0 99", "--no-response=99", Options{NoResponse: []string{"99"}, PassMark: 2}, "100?"},
		{"2 1 9", "--no-response=9", Options{NoResponse: []string{"9"}, CorrectValues: []string{"1"}}, "01?"},
		{"1 2 2", "--correct-values", Options{CorrectValues: []string{"1"}}, "100"},
		{"1 -1", "--correct-values", Options{CorrectValues: []string{"1"}}, "10"},
		{"0 -1", "--correct-values", Options{CorrectValues: []string{"-1"}}, "01"},
		{"C I c NA", "--correct-values", Options{CorrectValues: []string{"C"}}, "101?"},
		{"yes skipped no", "--no-response", Options{NoResponse: []string{"skipped"}}, "1?0"},
		{"0 0.5 1", "--pass-mark", Options{PassMark: 0.5}, "011"},
		{"0 4 9 10", "--pass-mark", Options{PassMark: 5}, "0011"},
		{"1 0 -0.25", "--pass-mark", Options{PassMark: 1}, "100"},
		{"50% 100%", "--pass-mark", Options{PassMark: 60}, "01"},
		{"50% 70%", "--pass-mark", Options{PassMark: 0.6}, "01"},
	} {
		t.Run(c.cells, func(t *testing.T) {
			_, err := Read(filetest.Saved(t, scoresTable(c.cells), nil), Options{})
			filetest.WantError(t, err, c.advice, "log.csv, line")
			if c.advice != "--pass-mark" && strings.Contains(err.Error(), "--pass-mark") {
				t.Errorf("a pass mark is advised: %v", err)
			}
			log := mustRead(t, scoresTable(c.cells), c.options)
			wantWarning(t, log.Warnings, "")
			if spellOutcomes(log) != c.want {
				t.Errorf("got %s, want %s", spellOutcomes(log), c.want)
			}
		})
	}
}

func TestAPassMarkDoesNotGradeCodes(t *testing.T) {
	content := scoresTable("1 0 -1")
	for _, stored := range []*Options{nil, {PassMark: 1}} {
		_, err := Read(filetest.Saved(t, content, nil), Options{PassMark: 1, Stored: stored})
		filetest.WantError(t, err, "line 4", "--no-response=-1")
	}
	log := mustRead(t, content, Options{PassMark: 1, NoResponse: []string{parse.None}})
	wantRows(t, log, []string{"a q 1", "a q 0", "a q 0"})
	wantWarning(t, log.Warnings, "")
	wantWarning(t, mustRead(t, scoresTable("1 2"), Options{PassMark: 1}).Warnings, "the same way")
	wantWarning(t, mustRead(t, scoresTable("C I skip"), Options{CorrectValues: []string{"C"}}).Warnings, `"I", "skip"`)
}

func TestOutcomesOfOtherLocales(t *testing.T) {
	if got := spellOutcomes(mustRead(t, scoresTable("WAHR FALSCH VRAI FAUX ИСТИНА ЛОЖЬ 100% 0%"), Options{})); got != "10101010" {
		t.Errorf("got %s", got)
	}
}
