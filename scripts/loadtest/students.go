package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"time"

	"mastery/internal/store"
)

// population is a server with a number of students, and what was measured of it.
type population struct {
	*process
	students int
	took     timings
	// resident is the most bytes that the server was seen to hold.
	resident float64
}

// testStudents visits students at random, in enough rounds to fill the default cache and turn it over. A visit is a
// prediction and then an answer. Memory counts as the same if it is within a tenth.
func (r *rig) testStudents(kind string, students int) error {
	const rounds, clients = 10, 4
	few, many := &population{students: students / 10}, &population{students: students}
	for _, p := range []*population{few, many} {
		database, err := r.newDatabase(kind)
		if err == nil {
			err = r.fill(database, p.students, 3)
		}
		if err == nil {
			p.process, err = r.serve(database)
		}
		if err != nil {
			return err
		}
		defer p.kill()
	}
	visits := max(min(students/50, 14_000)/rounds/clients, 1)
	for round := range 2 * rounds {
		p, took := []*population{few, many}[round%2], make([]timings, clients)
		if err := together(clients, uint64(round), func(client int, random *rand.Rand) (err error) {
			for i := 0; i < visits && err == nil; i++ {
				student, a := fmt.Sprint(firstStudent+random.IntN(p.students)), r.newAnswer(random, time.Now())
				err = took[client].measure(func() error {
					_, first := p.predict(student, questionsAt(a.Time, a.Item))
					_, second := p.post(student, a)
					return cmp.Or(first, second)
				})
			}
			return err
		}); err != nil {
			return err
		}
		p.took = append(p.took, slices.Concat(took...)...)
		if err := p.weigh(); err != nil {
			return err
		}
	}
	median, atMedian := many.took.over(few.took, 0.5)
	tail, atTail := many.took.over(few.took, 0.99)
	r.report(many.resident <= 1.1*few.resident && median <= 1.5 && tail <= 1.5,
		"%d students beside %d, %s: %.0f MB against %.0f; a visit at the median %s, at 99%% %s",
		many.students, few.students, kind, many.resident/1e6, few.resident/1e6, atMedian, atTail)
	return nil
}

var residentBytes = regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)`)

func (p *population) weigh() error {
	metrics, err := p.call("GET", "/metrics", "")
	match := residentBytes.FindSubmatch(metrics)
	if match == nil {
		return errors.Join(errors.New("the server's metrics do not give its memory"), err)
	}
	resident, err := strconv.ParseFloat(string(match[1]), 64)
	p.resident = max(p.resident, resident)
	return err
}

// firstStudent gives all ids one length, so that they are inserted in order.
const firstStudent = 100_000_000

// fill gives each student that many answers, in one statement: a million requests would take too long.
func (r *rig) fill(database string, students, each int) error {
	opened, err := store.Open(context.Background(), database, "")
	if err != nil {
		return err
	}
	column, value := ", serial", ", turn"
	if opened.Shared() {
		column, value = "", ""
	}
	_, err = opened.DB().Exec(fmt.Sprintf(`
		WITH RECURSIVE counted (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n + 1 < %[1]d)
		INSERT INTO answers (student, id, item, correct, time, stamped%[2]s)
		SELECT CAST(%[3]d + n / %[5]d AS TEXT), CAST(turn AS TEXT), CASE turn %% 3 WHEN 1 THEN $1 WHEN 2 THEN $2 ELSE $3 END, n %% 5 > 1,
			1700000000000000 + turn * CAST(60000000 AS BIGINT), false%[4]s
		FROM (SELECT n, 1 + n %% %[5]d AS turn FROM counted) AS turns`, each*students, column, firstStudent, value, each),
		r.items[0], r.items[1%len(r.items)], r.items[2%len(r.items)])
	if err == nil && opened.Shared() {
		// Otherwise these would run beside the visits.
		if _, err = opened.DB().Exec("VACUUM ANALYZE answers"); err == nil {
			_, err = opened.DB().Exec("CHECKPOINT")
		}
	}
	return errors.Join(err, opened.Close())
}
