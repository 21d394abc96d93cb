package tutor_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"mastery"
	"mastery/internal/tutor"
)

// lesson returns all that a student is told in a short course.
func lesson(t *testing.T, m *mastery.Model) (told []float64) {
	student, now := m.NewStudent("ada"), time.Unix(1_700_000_000, 0)
	for turn, name := range tutor.PolicyNames() {
		choices, err := student.Next(mastery.Request{Policy: name, Time: now})
		if err != nil {
			t.Error(err)
			return nil
		}
		question := mastery.Question{Item: choices[0].Item, Time: now}
		told = append(told, student.Predict(question))
		student.Observe(mastery.Answer{Question: question, Correct: turn%3 > 0})
		now = now.Add(9 * time.Hour)
	}
	state, err := student.Save()
	if err == nil {
		student, err = m.Restore(state)
	}
	if err != nil {
		t.Error(err)
		return nil
	}
	return append(told, slices.Sorted(maps.Values(student.Mastery(now)))...)
}

func TestStudentsServedAtOnceAreToldWhatOneAloneIs(t *testing.T) {
	files, err := filepath.Glob("../training/testdata/*/model.safetensors")
	if err != nil || len(files) < 20 {
		t.Fatalf("found the models %v: %v", files, err)
	}
	for _, file := range files {
		m, err := mastery.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		var students sync.WaitGroup
		told := make([][]float64, 4)
		for i := range told {
			students.Go(func() {
				if _, _, err := m.WithItems(mastery.Item{ID: fmt.Sprint("new", i)}); err != nil {
					t.Error(err)
				}
				told[i] = lesson(t, m)
			})
		}
		students.Wait()
		alone := lesson(t, m)
		if slices.ContainsFunc(told, func(own []float64) bool { return !slices.Equal(own, alone) }) {
			t.Errorf("%s tells students served at once %v, and one alone %v", file, told, alone)
		}
	}
}
