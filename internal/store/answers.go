package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// Answer is a stored answer.
type Answer struct {
	Student string
	// Serial orders a student's answers by arrival. It is above 0, and not used again after an erasure.
	Serial int64
	// ID is the client's, and unique among the student's answers unless it is empty.
	ID      string
	Item    string
	Correct bool
	// Time is kept to the microsecond. Stamped says that it is the time of arrival, since the client gave none.
	Time    time.Time
	Stamped bool
	// Details is nil where there are none.
	Details *Details
}

// Details are the optional parts of an answer, as in mastery.Question and mastery.Facts. They are stored as JSON.
type Details struct {
	Skills     []string            `json:"skills,omitempty"`
	Discrete   map[string][]string `json:"discrete,omitempty"`
	Continuous map[string]float64  `json:"continuous,omitempty"`
	Duration   float64             `json:"duration,omitempty"`
	Grade      int                 `json:"grade,omitempty"`
	Note       string              `json:"note,omitempty"`
	After      map[string]string   `json:"after,omitempty"`
	// Joined says that the answer was given at once with the one that arrived before it.
	Joined bool `json:"joined,omitempty"`
}

// column returns the text to store, or nil.
func (d *Details) column() any {
	if d == nil {
		return nil
	}
	text, _ := json.Marshal(d) // only NaN could fail, which neither JSON nor an import brings
	return string(text)
}

// columns returns the values of insertedColumns.
func (a *Answer) columns() []any {
	var id any
	if a.ID != "" {
		id = a.ID
	}
	return append(make([]any, 0, 8), a.Student, id, a.Item, a.Correct, a.Time.UnixMicro(), a.Stamped, a.Details.column())
}

// repeats reports whether the two have the same content.
func (a *Answer) repeats(other *Answer) bool {
	return a.Item == other.Item && a.Correct == other.Correct && a.Details.column() == other.Details.column() &&
		a.Stamped == other.Stamped && (a.Stamped || a.Time.UnixMicro() == other.Time.UnixMicro())
}

const (
	insertedColumns = "student, id, item, correct, time, stamped, details"
	selectAnswers   = "SELECT serial, " + insertedColumns + " FROM answers "
	selectHistory   = selectAnswers + "WHERE student = $1 AND serial >= $2 ORDER BY serial LIMIT $3"
	lastSerial      = "coalesce((SELECT serial FROM answers WHERE student = $1 ORDER BY serial DESC LIMIT 1), 0)"
)

func scanAnswer(rows *sql.Rows, a *Answer) error {
	var id, details sql.NullString
	var microseconds int64
	if err := rows.Scan(&a.Serial, &a.Student, &id, &a.Item, &a.Correct, &microseconds, &a.Stamped, &details); err != nil {
		return err
	}
	if a.ID, a.Time = id.String, time.UnixMicro(microseconds).UTC(); details.Valid {
		return json.Unmarshal([]byte(details.String), &a.Details)
	}
	return nil
}

// History returns a student's answers from a serial on, in order of arrival, up to a limit.
func (s *Store) History(ctx context.Context, student string, from int64, limit int) ([]Answer, error) {
	rows, err := s.history.QueryContext(ctx, student, from, limit)
	return collect(rows, err, scanAnswer)
}

// Recent is History for a write, and waits behind no read.
func (s *Store) Recent(ctx context.Context, student string, from int64, limit int) ([]Answer, error) {
	rows, err := s.checking.QueryContext(ctx, selectHistory, student, from, limit)
	return collect(rows, err, scanAnswer)
}

// Page returns the answers that follow one, by student and then by arrival. The zero Answer comes before all.
// Reading in pages holds no transaction open while a slow client downloads.
func (s *Store) Page(ctx context.Context, after Answer, size int) ([]Answer, error) {
	rows, err := s.reading.QueryContext(ctx, selectAnswers+"WHERE (student, serial) > ($1, $2) ORDER BY student, serial LIMIT $3",
		after.Student, after.Serial, size)
	return collect(rows, err, scanAnswer)
}

// Erase deletes a student's answers, and returns how many there were.
func (s *Store) Erase(ctx context.Context, student string) (erased int64, err error) {
	err = s.change(ctx, func(tx *sql.Tx) error {
		if err := s.engine.exclude(ctx, tx, student); err != nil {
			return err
		}
		result, err := tx.ExecContext(ctx, "DELETE FROM answers WHERE student = $1", student)
		if err != nil {
			return err
		}
		if erased, err = result.RowsAffected(); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "UPDATE revisions SET erasures = erasures + 1 WHERE id = 1")
		return err
	})
	if err != nil {
		return 0, err
	}
	return erased, s.engine.scrub(ctx)
}

// FirstSerials returns the serial of the oldest answer of each of these students, or 0 if they have none.
func (s *Store) FirstSerials(ctx context.Context, students []string) (map[string]int64, error) {
	list, _ := json.Marshal(students)
	rows, err := s.reading.QueryContext(ctx, `
		SELECT value, coalesce((SELECT serial FROM answers WHERE student = value ORDER BY serial LIMIT 1), 0)
		FROM (`+s.engine.members("$1")+") AS listed", string(list))
	firsts, err := collect(rows, err, func(rows *sql.Rows, a *Answer) error { return rows.Scan(&a.Student, &a.Serial) })
	serials := make(map[string]int64, len(firsts))
	for _, first := range firsts {
		serials[first.Student] = first.Serial
	}
	return serials, err
}
