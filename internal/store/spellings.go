package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"mastery/internal/base/spelling"
)

// A student is stored under the key of their id, so that every spelling finds their answers and their erasure.
// Spellings that came as students of their own are stored as they are, and the settings have a hash of each.

const apartValue = "apart"

// StudentID returns the id under which the student of that spelling is stored.
func (s *Store) StudentID(spelled string) string {
	key := spelling.Key(spelled)
	if apart := *s.apart.Load(); key != spelled && len(apart) > 0 && apart[s.hash(spelled)] {
		return spelled
	}
	return key
}

// Spelled returns the student's id as it came with the answer.
func (a *Answer) Spelled() string { return cmp.Or(a.Spelling, a.Student) }

// spelledDetails is the stored form of an answer's Details and Spelling.
type spelledDetails struct {
	Spelling string `json:"student,omitempty"`
	*Details
}

// detailsColumn returns the text to store, or nil.
func (a *Answer) detailsColumn() any {
	if a.Spelled() == a.Student {
		return a.Details.column()
	}
	text, _ := json.Marshal(spelledDetails{a.Spelling, a.Details}) // as in Details.column
	return string(text)
}

// content is column with the skills spelled as they are compared.
func (d *Details) content() any {
	if d == nil {
		return nil
	}
	keyed := *d
	keyed.Skills = nil
	for _, skill := range d.Skills {
		keyed.Skills = append(keyed.Skills, spelling.SkillKey(skill))
	}
	slices.Sort(keyed.Skills)
	keyed.Skills = slices.Compact(keyed.Skills)
	return keyed.column()
}

// ReadApart takes up the students whom an import has kept apart since the store was opened.
func (s *Store) ReadApart(ctx context.Context) error {
	const query = "SELECT name FROM settings WHERE course = $1 AND value = $2"
	rows, err := s.reading.QueryContext(ctx, query, everyCourse, apartValue)
	hashes, err := collect(rows, err, scanText)
	if err != nil {
		return err
	}
	apart := map[string]bool{}
	for _, hash := range hashes {
		apart[hash] = true
	}
	s.apart.Store(&apart)
	return nil
}

// KeepApart takes distinct students, and keeps apart those who share a key, unless that key is a student already.
// One who has been erased is, or a spelling would bring them back.
func (s *Store) KeepApart(ctx context.Context, students []string) error {
	groups := spelling.Rule(spelling.Key).Groups(students)
	if groups == nil {
		return nil
	}
	err := s.change(ctx, func(tx *sql.Tx) (err error) {
		const query = `SELECT EXISTS (SELECT 1 FROM answers WHERE course IN (SELECT name FROM courses) AND student = $1)
			OR EXISTS (SELECT 1 FROM removals WHERE student = $2)`
		for _, group := range groups {
			var isTaken bool
			key := spelling.Key(group[0])
			if err = tx.QueryRowContext(ctx, query, key, s.hash(key)).Scan(&isTaken); err == nil && !isTaken {
				err = s.markApart(ctx, tx, group)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, s.ReadApart(ctx))
}

func (s *Store) markApart(ctx context.Context, tx *sql.Tx, students []string) error {
	for _, student := range students {
		const add = "INSERT INTO settings VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
		if _, err := tx.ExecContext(ctx, add, everyCourse, s.hash(student), apartValue); err != nil {
			return err
		}
	}
	return nil
}

// keyStudents converts a database of schema 1, which stored each student under their spelling. It is Go, and no SQL
// file, since neither database has the rule for keys.
func (s *Store) keyStudents(ctx context.Context, tx *sql.Tx) error {
	rows, err := tx.QueryContext(ctx, "SELECT DISTINCT student FROM answers WHERE course = ''")
	students, err := collect(rows, err, scanText)
	if err != nil {
		return err
	}
	apart := slices.Concat(spelling.Rule(spelling.Key).Groups(students)...)
	slices.Sort(apart)
	for _, student := range students {
		key := spelling.Key(student)
		if _, isApart := slices.BinarySearch(apart, student); isApart || key == student {
			continue
		}
		object, _ := json.Marshal(spelledDetails{Spelling: student})
		const rename = `UPDATE answers SET student = $1, details = $2 || coalesce(',' || substr(details, 2), '}')
			WHERE course = '' AND student = $3`
		if _, err := tx.ExecContext(ctx, rename, key, string(object[:len(object)-1]), student); err != nil {
			return err
		}
	}
	return s.markApart(ctx, tx, apart)
}
