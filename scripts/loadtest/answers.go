package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"mastery/internal/store"
)

// testAnswers takes the two servers in turn, several times, so that both meet the same noise. Each request has one answer.
// The students start here, so every answer is scored and observed by the model.
func (r *rig) testAnswers(kind string) error {
	const rounds, studentsEach = 4, 100
	ours, err := r.serveNew(kind)
	if err != nil {
		return err
	}
	defer ours.kill()
	database, err := r.newDatabase(kind)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	baseline, err := start(self, "--only-insert", database)
	if err != nil {
		return err
	}
	defer baseline.kill()

	for _, clients := range []int{1, 16} {
		var counts [2]atomic.Int64
		for round := range 2 * rounds {
			server, end := []*process{ours, baseline}[round%2], time.Now().Add(r.duration/rounds)
			if err := together(clients, uint64(100*clients+round), func(client int, random *rand.Rand) error {
				for time.Now().Before(end) {
					student := fmt.Sprint("s", client*studentsEach+random.IntN(studentsEach))
					if _, err := server.post(student, r.newAnswer(random, time.Now())); err != nil {
						return err
					}
					counts[round%2].Add(1)
				}
				return nil
			}); err != nil {
				return err
			}
		}
		rate, base := float64(counts[0].Load())/r.duration.Seconds(), float64(counts[1].Load())/r.duration.Seconds()
		r.report(rate >= 0.8*base, "answers, %s, %d at once: %.0f a second, against %.0f that are only inserted (%.0f%%)", kind, clients, rate, base, 100*rate/base)
	}
	return nil
}

// serveBaseline has the server's table and connections, and so its durability. It checks nothing, and has no model.
func serveBaseline(database string) error {
	opened, err := store.Open(context.Background(), database, "")
	if err != nil {
		return err
	}
	query := "INSERT INTO answers (student, id, item, correct, time, stamped, serial) VALUES (?, ?, ?, ?, ?, false, ?5)"
	if opened.Shared() {
		query = "INSERT INTO answers (student, id, item, correct, time, stamped) VALUES ($1, $2, $3, $4, $5, false)"
	}
	insert, err := opened.DB().Prepare(query)
	if err != nil {
		return err
	}
	http.HandleFunc("POST /v1/students/{id}/answers", func(w http.ResponseWriter, r *http.Request) {
		var body answers
		err := json.NewDecoder(r.Body).Decode(&body)
		if err == nil {
			a := body.Answers[0]
			_, err = insert.Exec(r.PathValue("id"), a.ID, a.Item, a.Correct, a.Time.UnixMicro())
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write([]byte("{}"))
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "url=http://%s\n", listener.Addr())
	return http.Serve(listener, nil)
}
