package trainer

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"mastery/internal/training"
)

const answersEach = 60

// writeStudents writes a log in which students with the same seed have the same answers.
func writeStudents(t *testing.T, name string, seeds ...uint64) {
	t.Helper()
	var text strings.Builder
	text.WriteString("user,item,correct\n")
	for student, seed := range seeds {
		draws := rand.New(rand.NewPCG(seed, 0))
		for _, item := range draws.Perm(500)[:answersEach] {
			fmt.Fprintf(&text, "%s%d,%d,%d\n", name, student, item, draws.IntN(2))
		}
	}
	if err := os.WriteFile(name, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAreJoinedAndTwinsAreDroppedAcrossThem(t *testing.T) {
	t.Chdir(t.TempDir())
	writeStudents(t, "a", 1, 2, 3, 4, 5)
	writeStudents(t, "b", 6, 7, 8, 9)
	writeStudents(t, "c", 10, 11)
	writeStudents(t, "d", 2)
	for _, c := range []struct {
		flags, message    string
		trainers, testers int
	}{
		{"--test c --test d", "guard twins", 9, 3},
		{"--test c --test d --drop-twins", "with a twin: 1,", 9, 2},
	} {
		code, stdout, stderr := callTrain(t, strings.Fields("--model irt --json --data a --data b "+c.flags)...)
		var r training.Result
		if err := json.Unmarshal([]byte(stdout), &r); err != nil || code != 0 || !strings.Contains(stderr, c.message) {
			t.Fatalf("%s: exit %d, %v\n%s", c.flags, code, err, stderr)
		}
		if r.Rows.Train+r.Rows.Valid != c.trainers*answersEach || r.Rows.Test != c.testers*answersEach || r.Holdout.DropTwins != (c.testers == 2) {
			t.Errorf("%s: %+v, %+v", c.flags, r.Rows, r.Holdout)
		}
	}
	if code, _, stderr := callTrain(t, strings.Fields("--model irt --data a --test d --drop-twins")...); code != 1 || !strings.Contains(stderr, "no row of") {
		t.Errorf("with only twins to test: exit %d and %s", code, stderr)
	}
}
