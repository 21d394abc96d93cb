package build

import (
	"fmt"
	"slices"
	"strings"

	"mastery/data/internal/header"
	"mastery/internal/base/usertext"
)

// findStudentColumns sets up a sheet that has a row for each item, a column with its key or its maximum, and then
// a column for each student. It reports whether the table is one.
func (t *Table) findStudentColumns(item int) bool {
	student, _ := t.Find(header.Student, t.Options.UserColumn)
	scheme := t.First(header.KeyKeys + " answer")
	isKeyed := scheme != header.Absent
	if !isKeyed {
		scheme = slices.IndexFunc(t.Keys, header.IsMaximumKey)
	}
	hasRoles := student != header.Absent || t.Options.UserColumn+t.Options.CorrectColumn != "" || t.findEarned() != header.Absent
	if hasRoles || item == header.Absent || scheme == header.Absent || !t.Distinct(item) {
		return false
	}
	var students []int
	for column := scheme + 1; column < len(t.Names); column++ {
		isOther := header.KnownKeys[t.Keys[column]] || header.AmongStudents([]byte(t.Names[column])) != "" ||
			slices.Contains(strings.Fields(header.ChosenKeys+" points marks text"), t.Keys[column])
		if !isOther && !t.Ignored[column] && t.Keys[column] != "" {
			students = append(students, column)
		}
	}
	if len(students) < 2 {
		return false
	}
	t.LastSource = scheme
	t.Columns.Student = t.Derive(fmt.Sprintf("%d columns, %s to %s", len(students), t.Names[students[0]],
		t.Names[slices.Max(students)]), "")
	t.Columns.Outcome = t.Derive("each cell", "")
	if isKeyed {
		t.markByKey(t.Columns.Outcome, t.keyIn(scheme))
	} else {
		t.MarkOutOf(t.Columns.Outcome, scheme)
		t.Rewrite = t.Add
	}
	add := t.Rewrite
	t.Rewrite = func(cells [][]byte) error {
		for _, column := range students {
			if err := add(t.WithDerived(cells, []byte(t.Names[column]), cells[column])); err != nil {
				return fmt.Errorf("under %s, %w", usertext.Quote(t.Names[column]), err)
			}
		}
		return nil
	}
	return true
}
