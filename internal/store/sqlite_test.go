package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Rows move between pages as a table grows, and leave copies of themselves behind.
func TestAnErasureLeavesNoBytesOfAStudentInTheFile(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "school.db")
	s, err := Open(t.Context(), path, "")
	check(err)
	const students = 30
	name := func(student int) string { return fmt.Sprintf("pupil-%d@school", student*7%students) }
	for turn := range 6 * students {
		answers := make([]Answer, 10)
		for i := range answers {
			answers[i] = Answer{Student: name(turn), ID: fmt.Sprint(turn, "-", i), Item: "7", Time: time.Unix(1.7e9, 0)}
		}
		_, err := s.Append(answers)
		check(err)
	}
	for student := range students / 3 {
		_, _, err := s.Erase(t.Context(), name(student), false)
		check(err)
	}
	check(s.Close())
	file, err := os.ReadFile(path)
	check(err)
	for student := range students {
		if isErased := student < students/3; bytes.Contains(file, []byte(name(student))) == isErased {
			t.Errorf("%s, erased: %t", name(student), isErased)
		}
	}
}
