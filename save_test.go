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
	"mastery/internal/base/near"
	"mastery/internal/model"
)

// The folders of storedStudents have the same students in format 1 as it was first written, in format 1 with all its
// later keys, and in format 2. Each is named after its model, and is never regenerated.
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

func TestBothFormatsGiveTheSameStudent(t *testing.T) {
	for _, path := range must(filepath.Glob(filepath.Join(storedStudents, "json", "*"))) {
		m := modelOf(filepath.Base(path))
		saveAgain := func(path string) []byte { return must(must(m.Restore(must(os.ReadFile(path)))).Save()) }
		if !bytes.Equal(saveAgain(path), saveAgain(filepath.Join(storedStudents, "compact", filepath.Base(path)))) {
			t.Errorf("%s is saved again as other bytes", path)
		}
	}
}

func TestAStoredStudentsMasteryIsNearThatFromTheirAnswers(t *testing.T) {
	for _, path := range must(filepath.Glob(filepath.Join(storedStudents, "*", "*"))) {
		m := modelOf(filepath.Base(path))
		restored, unsaved := must(m.Restore(must(os.ReadFile(path)))), m.NewStudent("u3")
		_, at := storedHistory(m, unsaved)
		const tolerance = 0.1 // the answers' items were not saved, nor in most models their times
		got := restored.Mastery(at)
		for skill, want := range unsaved.Mastery(at) {
			if !near.Equal(got[skill], want, tolerance) {
				t.Errorf("%s has a mastery of %s of %.3f, and %.3f from the answers", path, skill, got[skill], want)
			}
		}
	}
}

func TestStudentsOfVersion2PredictAsTheyDid(t *testing.T) {
	const stored = "internal/migrate/testdata/version2"
	for _, name := range []string{"mastery", "cards", "deepfm", "custom", "bayesian-fm", "das3h", "simplekt", "bkt", "fsrs"} {
		m := must(mastery.Load(filepath.Join(stored, "runs", name)))
		student := must(m.Restore(must(os.ReadFile(filepath.Join(stored, "students", name)))))
		var steps []struct {
			mastery.Answer
			P float64
		}
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(stored, "students", name+".json"))), &steps))
		for _, step := range steps[:6] {
			if got := student.Predict(step.Question); !near.Equal(got, step.P, 1e-5) {
				t.Errorf("%s gives %v for %+v", name, got, step)
			}
			student.Observe(step.Answer)
		}
	}
}

func TestASavedStudentTakesFewBytesAnAnswer(t *testing.T) {
	const answers = 150
	log := must(data.Read(sampleLog, data.Options{}))
	for kind, most := range map[string]int{model.Default: 90, "das3h": 40, "simplekt": 40} {
		m, _ := trained(t, kind, sampleLog, nil)
		student := m.NewStudent("ada")
		for row := range answers {
			student.Observe(answerAt(log, row))
		}
		if size := len(must(student.Save())); size > most*answers {
			t.Errorf("%s saves %d bytes", kind, size)
		}
	}
}

func TestRestoreRefuses(t *testing.T) {
	m, other := modelOf("das3h"), modelOf("dkt-dsc")
	for folder, changes := range map[string]map[string][2]string{
		"json":    {"altered": {`"group":0`, `"group":9`}},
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
