package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"mastery/internal/base/usertext"
)

// everyCourse stands in the place of a course's name for what holds in all of them.
const everyCourse = "*"

// CheckCourse returns an error if a course cannot have that name, which becomes part of a file's.
func CheckCourse(name string) error {
	if isPlain, _ := regexp.MatchString(`^[\pL\pM\pN._ -]{0,60}$`, name); !isPlain {
		return fmt.Errorf("--course %s is no name; give up to 60 letters, digits, spaces, '.', '_' and '-'",
			usertext.Quote(name))
	}
	return nil
}

// enrol adds the course and the key of the database's hashes, unless they are there, and reads that key.
// Where they are there it writes nothing, and so waits for no import.
func (s *Store) enrol(ctx context.Context) error {
	const read = "SELECT value FROM settings, courses WHERE course = $1 AND settings.name = 'key' AND courses.name = $2"
	if err := s.reading.QueryRowContext(ctx, read, everyCourse, s.course).Scan(&s.key); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return s.change(ctx, func(tx *sql.Tx) error {
		const addCourse = "INSERT INTO courses (name) VALUES ($1) ON CONFLICT DO NOTHING"
		if _, err := tx.ExecContext(ctx, addCourse, s.course); err != nil {
			return err
		}
		const addKey = "INSERT INTO settings VALUES ($1, 'key', $2) ON CONFLICT DO NOTHING"
		fresh := rand.Text()
		if _, err := tx.ExecContext(ctx, addKey, everyCourse, fresh); err != nil {
			return err
		}
		if err := tx.QueryRowContext(ctx, read, everyCourse, s.course).Scan(&s.key); err != nil || s.key != fresh {
			return err
		}
		return s.keyStudents(ctx, tx) // once, by whoever made the key
	})
}

// Revisions count the changes to a course that are no posted answers.
type Revisions struct {
	// Catalogue rises with each change to the items or the settings, and with each import.
	Catalogue int64
	// Changes counts the mends, the erasures and the imports, of which the last two also have counts of their own.
	Changes, Erasures, Imports int64
	// HasOwnClock is set if some of the course's times count from its start, and so are no dates.
	HasOwnClock bool
}

// Revisions also shows that the database answers.
func (s *Store) Revisions(ctx context.Context) (r Revisions, err error) {
	const query = "SELECT catalogue, changes, erasures, imports, own_clock FROM courses WHERE name = $1"
	row := s.reading.QueryRowContext(ctx, query, s.course)
	err = row.Scan(&r.Catalogue, &r.Changes, &r.Erasures, &r.Imports, &r.HasOwnClock)
	return r, err
}

// Latest returns the serial of a student's newest answer, or 0, and Revisions.Catalogue, in one round trip.
func (s *Store) Latest(ctx context.Context, student string) (serial, catalogue int64, err error) {
	const query = "SELECT " + lastSerial + ", catalogue FROM courses WHERE name = $1"
	err = s.reading.QueryRowContext(ctx, query, s.course, student).Scan(&serial, &catalogue)
	return serial, catalogue, err
}

// Setting reads a value that the course keeps under a name. If there is none, it leaves the value as it is.
func (s *Store) Setting(ctx context.Context, name string, value any) error {
	const query = "SELECT value FROM settings WHERE course = $1 AND name = $2"
	var text []byte
	if err := s.reading.QueryRowContext(ctx, query, s.course, name).Scan(&text); errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// PutSetting keeps a value as JSON, and returns the new Revisions.Catalogue.
func (s *Store) PutSetting(ctx context.Context, name string, value any) (revision int64, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	err = s.change(ctx, func(tx *sql.Tx) error {
		const count = "UPDATE courses SET catalogue = catalogue + 1 WHERE name = $1 RETURNING catalogue"
		if err := tx.QueryRowContext(ctx, count, s.course).Scan(&revision); err != nil {
			return err
		}
		const put = "INSERT INTO settings VALUES ($1, $2, $3) ON CONFLICT (course, name) DO UPDATE SET value = $3"
		_, err := tx.ExecContext(ctx, put, s.course, name, string(text))
		return err
	})
	return revision, err
}
