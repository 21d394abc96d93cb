package mastery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mastery"
	"mastery/data"
	"mastery/internal/base/compact"
	"mastery/internal/base/near"
	"mastery/internal/model"
	"mastery/internal/teach/policy"
)

// The folders of storedStudents have the same students as the first release saved them, as later versions did in JSON,
// and in the compact format. Each is named after its model, and is never regenerated.
const storedStudents = "testdata/students"

func modelOf(name string) *mastery.Model {
	if name == "simplekt" {
		return must(mastery.Load(filepath.Join(storedStudents, name+".safetensors")))
	}
	return must(mastery.Load(filepath.Join("internal/training/testdata", name)))
}

// storedHistory gives a student the answers of the stored ones, and returns the items and the last time.
func storedHistory(m *mastery.Model, s *mastery.Student) (items []string, at time.Time) {
	items, at = slices.Concat(m.Items()[:5], []string{"unknown"}), time.Unix(1_700_000_000, 0)
	for turn := range 14 {
		at = at.Add([]time.Duration{20_500 * time.Millisecond, time.Minute, 50 * time.Hour}[turn%3])
		answer := mastery.Answer{Question: mastery.Question{Item: items[turn*turn%7], Time: at}, Correct: turn%4 != 1}
		if turn == 13 {
			answer.Item = "unknown"
		}
		s.ObserveWith([]mastery.Facts{{Duration: float64(900 * (1 + turn)), Grade: []int{3, 1, 2, 4}[turn%4], Note: fmt.Sprint(turn % 2)}}, answer)
	}
	return items, at
}

func TestStoredStudentsGoOnAsIfTheyHadNeverBeenSaved(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(storedStudents, "*", "*")))
	if len(paths) < 17 {
		t.Fatalf("the stored students are %v", paths)
	}
	for _, path := range paths {
		m := modelOf(filepath.Base(path))
		restored, err := m.Restore(must(os.ReadFile(path)))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		unsaved := m.NewStudent("u3")
		items, at := storedHistory(m, unsaved)
		for turn, item := range slices.Concat(items, items) {
			q := mastery.Question{Item: item, Time: at.Add(time.Duration(turn) * 9 * time.Hour)}
			if got, want := restored.Predict(q), unsaved.Predict(q); !near.Equal(got, want, 1e-5) {
				t.Fatalf("%s gives %v in turn %d, want %v", path, got, turn, want)
			}
			restored.Observe(mastery.Answer{Question: q, Correct: turn%3 == 0})
			unsaved.Observe(mastery.Answer{Question: q, Correct: turn%3 == 0})
		}
	}
}

// JSON has the fields by name, so this fails if one moves within its struct. Add new fields at the end.
func TestTheCompactFormatKeepsEachFieldsPlace(t *testing.T) {
	for _, path := range must(filepath.Glob(filepath.Join(storedStudents, "json", "*"))) {
		var named struct{ State policy.Student }
		var placed policy.Student
		stored := must(os.ReadFile(filepath.Join(storedStudents, "compact", filepath.Base(path))))
		must(stored, json.Unmarshal(must(os.ReadFile(path)), &named))
		must(stored, compact.Read(stored[24:len(stored)-4], &placed))
		if got, want := asJSON(placed), asJSON(named.State); got != want {
			t.Errorf("%s is read as\n%s\nand holds\n%s", path, got, want)
		}
	}
}

func asJSON(s policy.Student) string {
	return strings.ReplaceAll(string(must(json.Marshal(s))), "[]", "null")
}

func TestASavedStudentIsAFifthOfItsJSON(t *testing.T) {
	log := must(data.Read(sampleLog, data.Options{}))
	for _, kind := range []string{model.Default, "das3h", "simplekt"} {
		m, _ := trained(t, kind, sampleLog, nil)
		student := m.NewStudent("ada")
		for row := range 150 {
			student.Observe(answerAt(log, row))
		}
		var state policy.Student
		saved := must(student.Save())
		must(saved, compact.Read(saved[24:len(saved)-4], &state))
		if named := must(json.Marshal(state)); 5*len(saved) > len(named) {
			t.Errorf("%s saves %d bytes, and JSON takes %d", kind, len(saved), len(named))
		}
	}
}

func TestRestoreRefuses(t *testing.T) {
	m, other := modelOf("das3h"), modelOf("dkt-dsc")
	for folder, changes := range map[string]map[string][2]string{
		"json":    {"altered": {`"group":0`, `"group":9`}, "format 3": {`"mastery_student":1`, `"mastery_student":3`}},
		"compact": {"altered": {"u3", "u4"}, "format 3": {"MSt\x02", "MSt\x03"}},
	} {
		state := must(os.ReadFile(filepath.Join(storedStudents, folder, "das3h")))
		refuses := func(m *mastery.Model, bad []byte, want string) {
			if _, err := m.Restore(bad); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: the error is %v, want %q", folder, err, want)
			}
		}
		refuses(other, state, "another model")
		refuses(m, []byte("{}"), "not a saved student")
		for size := range state {
			refuses(m, state[:size], "cut short")
		}
		for want, change := range changes {
			refuses(m, bytes.Replace(state, []byte(change[0]), []byte(change[1]), 1), want)
		}
	}
}
