package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"mastery/internal/base/spelling"
)

// Answer is a stored answer.
type Answer struct {
	// Student is a Store.StudentID. Spelling is how that came with the answer, and may be empty if it is the same.
	Student, Spelling string
	// Serial orders a student's answers by arrival. It is above 0, and never used again: mending a student's answers
	// gives them all new serials, by which a cache can tell that it is out of date.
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
	if string(text) == "{}" {
		return nil
	}
	return string(text)
}

// columns returns the values of insertedColumns.
func (a *Answer) columns(course string) []any {
	var id any
	if a.ID != "" {
		id = a.ID
	}
	return append(make([]any, 0, 10),
		course, a.Student, id, a.Item, a.Correct, a.Time.UnixMicro(), a.Stamped, a.detailsColumn())
}

// repeats reports whether the two have the same content.
func (a *Answer) repeats(other *Answer) bool {
	return spelling.Key(a.Item) == spelling.Key(other.Item) && a.Correct == other.Correct &&
		a.Details.content() == other.Details.content() &&
		a.Stamped == other.Stamped && (a.Stamped || a.Time.UnixMicro() == other.Time.UnixMicro())
}

// Named returns one student's answers, in order of arrival, with an id for each that has none. That id follows from
// the answer's content and its place among those that are alike, so an export's rows get the same.
func Named(answers []Answer) []Answer {
	named, taken := slices.Clone(answers), make(map[string]bool, len(answers))
	for i := range answers {
		taken[answers[i].ID] = true
	}
	alike := map[uint64]int{}
	for i := range named {
		a := &named[i]
		if a.ID != "" {
			continue
		}
		hash := fnv.New64a()
		_, _ = fmt.Fprintln(hash, a.Time.UnixMicro(), a.Correct, spelling.Key(a.Item))
		for content := hash.Sum64(); taken[a.ID]; {
			alike[content]++
			a.ID = fmt.Sprintf("auto-%x-%d", content, alike[content])
		}
	}
	return named
}

// In each query, $1 is the course and $2 the student.
const (
	answerColumns   = "student, id, item, correct, time, stamped, details"
	insertedColumns = "course, " + answerColumns
	selectAnswers   = "SELECT serial, " + answerColumns + " FROM answers WHERE course = $1 "
	selectHistory   = selectAnswers + "AND student = $2 AND serial >= $3 ORDER BY serial LIMIT $4"
	lastSerial      = `coalesce((
		SELECT serial FROM answers WHERE course = $1 AND student = $2 ORDER BY serial DESC LIMIT 1), 0)`
)

func scanAnswer(rows *sql.Rows, a *Answer) error {
	var id, details sql.NullString
	var microseconds int64
	if err := rows.Scan(&a.Serial, &a.Student, &id, &a.Item, &a.Correct, &microseconds, &a.Stamped, &details); err != nil {
		return err
	}
	if a.ID, a.Time = id.String, time.UnixMicro(microseconds).UTC(); details.Valid {
		var stored spelledDetails
		err := json.Unmarshal([]byte(details.String), &stored)
		a.Spelling, a.Details = stored.Spelling, stored.Details
		return err
	}
	return nil
}

// All is the limit of a whole history.
const All = math.MaxInt32

// History returns a student's answers from a serial on, in order of arrival, up to a limit.
func (s *Store) History(ctx context.Context, student string, from int64, limit int) ([]Answer, error) {
	rows, err := s.history.QueryContext(ctx, s.course, student, from, limit)
	return collect(rows, err, scanAnswer)
}

// Recent is History for a write, and waits behind no read.
func (s *Store) Recent(ctx context.Context, student string, from int64, limit int) ([]Answer, error) {
	rows, err := s.checking.QueryContext(ctx, selectHistory, s.course, student, from, limit)
	return collect(rows, err, scanAnswer)
}

// LastTime returns the latest time of a student's answers that is not over a day ahead, or zero.
func (s *Store) LastTime(ctx context.Context, student string) (time.Time, error) {
	const query = "SELECT max(time) FROM answers WHERE course = $1 AND student = $2 AND time <= $3"
	var last sql.NullInt64
	if err := s.checking.QueryRowContext(ctx, query, s.course, student, tomorrow().UnixMicro()).Scan(&last); !last.Valid {
		return time.Time{}, err
	}
	return time.UnixMicro(last.Int64).UTC(), nil
}

// pageRows is the number of answers that are read at once.
const pageRows = 2000

// EachStudent visits the history of each student in the order of their ids. It reads in
// pages, and so holds no transaction open while a slow client downloads. Each history is that of one moment.
func (s *Store) EachStudent(ctx context.Context, visit func(history []Answer) error) error {
	for after := ""; ; {
		page, err := s.page(ctx, after)
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].Student
		for len(page) > 0 {
			end := 1
			for end < len(page) && page[end].Student == page[0].Student {
				end++
			}
			if err := visit(page[:end:end]); err != nil {
				return err
			}
			page = page[end:]
		}
	}
}

// page returns about pageRows answers: all those of the students who follow one.
func (s *Store) page(ctx context.Context, after string) ([]Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*Timeout)
	defer cancel()
	rows, err := s.reading.QueryContext(ctx, selectAnswers+`AND student > $2 AND student <= (
		SELECT max(student) FROM (
			SELECT student FROM answers WHERE course = $1 AND student > $2 ORDER BY student LIMIT $3) AS page)
		ORDER BY student, serial`, s.course, after, pageRows)
	return collect(rows, err, scanAnswer)
}

// LastSerials returns the serial of the newest answer of each of these students, or 0 if they have none.
func (s *Store) LastSerials(ctx context.Context, students []string) (map[string]int64, error) {
	return s.serials(ctx, `SELECT value, coalesce((
			SELECT serial FROM answers WHERE course = $1 AND student = value ORDER BY serial DESC LIMIT 1), 0)
		FROM (`+s.engine.members("$2")+") AS listed", listOf(students))
}

// serials runs a query of the course that gives students and their serials.
func (s *Store) serials(ctx context.Context, query string, args ...any) (map[string]int64, error) {
	rows, err := s.reading.QueryContext(ctx, query, append([]any{s.course}, args...)...)
	serials := map[string]int64{}
	_, err = collect(rows, err, func(rows *sql.Rows, _ *struct{}) error {
		var student string
		var serial int64
		err := rows.Scan(&student, &serial)
		serials[student] = serial
		return err
	})
	return serials, err
}
