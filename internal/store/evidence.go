package store

import (
	"context"
	"database/sql"
	"math"
	"time"
)

// Evidence is what a student's answers tell a model of the items. It is a cache, and goes when the answers do.
type Evidence struct {
	Student string
	// Serial is that of their newest answer, and Model names all else that the Sums were worked out from.
	Serial int64
	Model  string
	Sums   []byte
}

// PutEvidence stores the evidence of those students who still have the answer that it ends with.
func (s *Store) PutEvidence(ctx context.Context, all []Evidence) error {
	return s.change(ctx, func(tx *sql.Tx) error {
		put, err := tx.PrepareContext(ctx, `INSERT INTO evidence (course, student, serial, model, sums)
			SELECT course, student, serial, $4, $5 FROM answers WHERE course = $1 AND student = $2 AND serial = $3
			ON CONFLICT (course, student) DO UPDATE SET serial = $3, model = $4, sums = $5`)
		for i := 0; err == nil && i < len(all); i++ {
			_, err = put.ExecContext(ctx, s.course, all[i].Student, all[i].Serial, all[i].Model, all[i].Sums)
		}
		return err
	})
}

// EvidenceOf returns what is stored of some students for a model.
func (s *Store) EvidenceOf(ctx context.Context, model string, students []string) ([]Evidence, error) {
	rows, err := s.reading.QueryContext(ctx, `SELECT student, serial, model, sums FROM evidence
		WHERE course = $1 AND model = $2 AND student IN (`+s.engine.members("$3")+")", s.course, model, listOf(students))
	return collect(rows, err, func(rows *sql.Rows, e *Evidence) error {
		return rows.Scan(&e.Student, &e.Serial, &e.Model, &e.Sums)
	})
}

// StudentsBetween lists the students who have an answer from one time to another, in microseconds.
func (s *Store) StudentsBetween(ctx context.Context, from, to int64) ([]string, error) {
	const query = "SELECT DISTINCT student FROM answers WHERE course = $1 AND time >= $2 AND time <= $3"
	rows, err := s.reading.QueryContext(ctx, query, s.course, from, to)
	return collect(rows, err, scanText)
}

// WhoAnswered returns those of some students who have answered any of some items.
func (s *Store) WhoAnswered(ctx context.Context, students, items []string) ([]string, error) {
	rows, err := s.reading.QueryContext(ctx, "SELECT DISTINCT student FROM answers WHERE course = $1 AND student IN ("+
		s.engine.members("$2")+") AND item IN ("+s.engine.members("$3")+")", s.course, listOf(students), listOf(items))
	return collect(rows, err, scanText)
}

func scanText(rows *sql.Rows, text *string) error { return rows.Scan(text) }

// commitWithin is the longest that a posted or mended answer has its serial before it can be seen.
const commitWithin = Timeout + time.Second

// Feed tells a replica whose answers are new, in a Shared store. Serials are not committed in their order, so it reads
// each again until no lower one can still come.
type Feed struct {
	// marks are the highest serials that were seen at some moments, the oldest first.
	marks []feedMark
	// told has the students' serials at the last reading.
	told map[string]int64
}

type feedMark struct {
	at     time.Time
	serial int64
}

// Posted is a student who has new answers, and the latest time among those.
type Posted struct {
	Student string
	Time    time.Time
	serial  int64
}

// Read returns the students who have been given answers since the last reading. The first reading starts a while back.
func (f *Feed) Read(ctx context.Context, s *Store) (news []Posted, err error) {
	// The condition on time is that of the index, and holds for every answer.
	started := time.Now()
	var highest int64
	const top = "SELECT coalesce(max(serial), 0) FROM answers WHERE time >= 0"
	if err := s.reading.QueryRowContext(ctx, top).Scan(&highest); err != nil {
		return nil, err
	}
	if f.marks == nil {
		const inFlight = 100_000 // more answers than are ever on their way at once
		f.marks = []feedMark{{started, highest - inFlight}}
	}
	rows, err := s.reading.QueryContext(ctx, `SELECT student, max(serial), max(time) FROM (
			SELECT course, student, serial, time FROM answers WHERE serial > $2 AND time >= 0 ORDER BY serial LIMIT $3
		) AS latest WHERE course = $1 GROUP BY student`, s.course, f.marks[0].serial, math.MaxInt64)
	all, err := collect(rows, err, func(rows *sql.Rows, p *Posted) error {
		var microseconds int64
		err := rows.Scan(&p.Student, &p.serial, &microseconds)
		p.Time = time.UnixMicro(microseconds)
		return err
	})
	if err != nil {
		return nil, err
	}
	told := make(map[string]int64, len(all))
	for _, posted := range all {
		if told[posted.Student] = posted.serial; f.told[posted.Student] != posted.serial {
			news = append(news, posted)
		}
	}
	f.told, f.marks = told, append(f.marks, feedMark{time.Now(), highest})
	for started.Sub(f.marks[1].at) > commitWithin {
		f.marks = f.marks[1:]
	}
	return news, nil
}
