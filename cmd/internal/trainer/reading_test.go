package trainer

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"mastery/internal/model"
)

// trainOn trains pfa into the folder "run", and returns how many rows each part has.
func trainOn(t *testing.T, content string, args ...string) map[string]int {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("log.csv", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	code, stdout, stderr := callTrain(t, append([]string{"--model", "pfa", "--data", "log.csv", "--out", "run", "--json"}, args...)...)
	var result struct{ Rows map[string]int }
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || code != 0 {
		t.Fatalf("exit %d, %v\n%s", code, err, stderr)
	}
	return result.Rows
}

// fortyStudents gives each a row of the template, filled with the student's number and fold.
func fortyStudents(header, template string) string {
	var content strings.Builder
	content.WriteString(header)
	for student := range 40 {
		fmt.Fprintf(&content, template, student, min(student/5, 3)-1)
	}
	return content.String()
}

func TestATablesFoldsAreFollowedOnlyWithFoldAlone(t *testing.T) {
	content := fortyStudents("user,fold,item,correct\n", "%[1]d,%[2]d,a,0\n%[1]d,%[2]d,b,1\n")
	if rows := trainOn(t, content, "--fold", "2"); rows["test"] != 10 || rows["valid"] != 50 {
		t.Errorf("with --fold 2 the rows are %v", rows)
	}
	if rows := trainOn(t, content); rows["test"] != 16 {
		t.Errorf("without --fold the rows are %v", rows)
	}
}

func TestMaskedAnswersAreNotScored(t *testing.T) {
	content := fortyStudents("uid,fold,concepts,responses,selectmasks\n", `%d,%d,"1,1,2","1,0,1","-1,1,1"`+"\n")
	if rows := trainOn(t, content); rows["test"] != 10 {
		t.Errorf("the rows are %v", rows)
	}
}

func TestTheModelKeepsTheSeparatorOfSkills(t *testing.T) {
	trainOn(t, fortyStudents("user,fold,item,skill,correct\n", "%[1]d,%[2]d,a,x;y,0\n%[1]d,%[2]d,b,y,1\n"))
	m, err := model.Load("run")
	if err != nil {
		t.Fatal(err)
	}
	if m.Reading.SkillSeparator != ";" {
		t.Errorf("the stored separator is %q", m.Reading.SkillSeparator)
	}
}
