package format

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mastery/data/internal/filetest"
	"mastery/data/schema"
)

func mustRead(t testing.TB, content string, options Options) *Log {
	t.Helper()
	return mustReadPath(t, filetest.Saved(t, content, nil), options)
}

// spell writes each row as "student item outcome", then what it has of [skills], @time, #rank,
// fold, + for joined, ! for withheld, and side columns.
func spell(log *Log) []string {
	var rows []string
	for row, outcome := range log.Outcome {
		item := quizIdentity.ReplaceAllString(log.Item.At(row), "")
		text := fmt.Sprintf("%s %s %c", log.User.At(row), item, "?01"[outcome+1])
		if log.Skills != nil {
			text += " [" + strings.Join(log.Skills.Names(log.Skills.At(row)), "|") + "]"
		}
		if log.Time != nil {
			text += " @" + strconv.FormatFloat(log.Time[row], 'f', -1, 64)
		}
		if log.Rank != nil {
			text += fmt.Sprint(" #", log.Rank[row])
		}
		if log.Fold != nil {
			text += fmt.Sprint(" fold", log.Fold[row])
		}
		if log.Joined != nil && log.Joined[row] {
			text += " +"
		}
		if log.Withheld != nil && log.Withheld[row] {
			text += " !"
		}
		for _, side := range log.Discrete {
			text += " " + side.Name + "=" + strings.Join(side.Names(side.At(row)), "|")
		}
		for _, side := range log.Continuous {
			text += fmt.Sprint(" ", side.Name, "=", side.Values[row])
		}
		rows = append(rows, text)
	}
	return rows
}

func wantRows(t testing.TB, log *Log, want []string) {
	t.Helper()
	checkShape(t, log)
	if got := spell(log); !slices.Equal(got, want) {
		t.Errorf("got the rows\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// checkShape checks what the users of a Log rely on.
func checkShape(t testing.TB, log *Log) {
	t.Helper()
	lengths := []int{len(log.User.Codes), len(log.Item.Codes)}
	for _, optional := range []int{len(log.Time), len(log.Rank), len(log.Fold), len(log.Joined), len(log.Withheld)} {
		if optional > 0 {
			lengths = append(lengths, optional)
		}
	}
	for _, side := range append([]*schema.SetColumn{log.Skills}, log.Discrete...) {
		if side != nil {
			lengths = append(lengths, len(side.Codes))
		}
	}
	for _, side := range log.Continuous {
		lengths = append(lengths, len(side.Values))
	}
	if log.Len() == 0 || slices.Min(lengths) != log.Len() || slices.Max(lengths) != log.Len() {
		t.Fatalf("%d outcomes have columns of lengths %v", log.Len(), lengths)
	}
	for row, time := range log.Time {
		if time-time != 0 {
			t.Fatalf("row %d has the time %v", row, time)
		}
	}
	for row, joined := range log.Joined {
		if joined && (row == 0 || log.User.Codes[row] != log.User.Codes[row-1] ||
			log.Time != nil && log.Time[row] != log.Time[row-1]) {
			t.Fatalf("row %d is joined to one of another student or time", row)
		}
	}
}

// Read reads the log at one path.
func Read(path string, options Options) (*Log, error) { return ReadAll([]string{path}, options) }

// These are short names for the types that most tests spell.
type (
	Log     = schema.Log
	Options = schema.Options
	Change  = schema.Change
)

// wantRefusal wants a file to be refused, with an error that holds all the parts.
func wantRefusal(t testing.TB, content string, options Options, parts ...string) {
	t.Helper()
	_, err := Read(filetest.Saved(t, content, nil), options)
	filetest.WantError(t, err, parts...)
}

// mustReadPath reads the log of a file or a folder.
func mustReadPath(t testing.TB, path string, options Options) *Log {
	t.Helper()
	log, err := Read(path, options)
	filetest.Must(t, err)
	return log
}

// quizIdentity is what spell leaves out of an item, since it has tests of its own.
var quizIdentity = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|quiz)-[0-9a-f]{4}: `)
