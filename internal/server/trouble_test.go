package server

import (
	"bufio"
	"crypto/sha256"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mastery/internal/base/checkpoint"
	"mastery/internal/base/near"
	"mastery/internal/model"
	"mastery/internal/store"
	"mastery/internal/training"
)

func TestANewModelIsTakenUpAndABrokenOneIsNot(t *testing.T) {
	live, other := t.TempDir(), storedRuns+"mastery-2"
	first, second := must(os.ReadFile(filepath.Join(run, model.FileName))), must(os.ReadFile(filepath.Join(other, model.FileName)))
	write := func(name string, content []byte) {
		if err := checkpoint.Replace(filepath.Join(live, name), content); err != nil {
			t.Fatal(err)
		}
	}
	write(model.FileName, first)
	onBoth(t, Config{Run: live, Poll: 20 * time.Millisecond}, func(t *testing.T, a, b *running) {
		defer write(model.FileName, first)
		answers, question := slices.Clone(sample[:10]), sample[10]
		for i := range answers {
			answers[i].Continuous = nil
		}
		question.Continuous = nil
		a.post(answers...)
		old := predicted(t, run, answers, []row{question})
		fresh := predictLog(t, other, strings.Replace(logOf(answers, []row{question}), "minutes", "session_minutes", 1))[10:]
		var done atomic.Bool
		var asking sync.WaitGroup
		defer asking.Wait()
		defer done.Store(true)
		asking.Go(func() {
			for ; !done.Load(); time.Sleep(time.Millisecond) {
				if got := b.ask(question); !slices.Equal(got, old) && !slices.Equal(got, fresh) {
					t.Errorf("got %v, want %v or %v", got, old, fresh)
				}
			}
		})

		write(model.FileName, second[:len(second)/2])
		eventually(t, "the broken file was noticed", func() bool { return a.log.has("the old one goes on serving") })
		a.expect(200, fmt.Sprintf(`"model":"%x","model_error":"`, sha256.Sum256(first)), "GET /healthz", nil)
		if got := a.ask(question); !slices.Equal(got, old) || a.metric("mastery_model_error") != 1 {
			t.Errorf("got %v, want %v and the metric", got, old)
		}

		write(training.StateFile, nil)
		write(model.FileName, second)
		time.Sleep(5 * a.Poll)
		if got := a.ask(question); !slices.Equal(got, old) {
			t.Errorf("a run that is still training was taken up: %v", got)
		}
		_ = os.Remove(filepath.Join(live, training.StateFile))
		eventually(t, "the new model was taken up", func() bool { return a.log.has("serving a new model") })
		a.expect(200, fmt.Sprintf(`"model":"%x"}`, sha256.Sum256(second)), "GET /healthz", nil)
		if got := a.ask(question); !slices.Equal(got, fresh) || slices.Equal(old, fresh) {
			t.Errorf("got %v, want %v", got, fresh)
		}
	})
}

func TestPostgresMayGoAndComeBack(t *testing.T) {
	s := start(t, newPostgres(t), Config{Poll: 20 * time.Millisecond})
	s.post(sample[0])
	cluster.Stop()
	for route, body := range map[string]any{
		"POST /v1/students/s0/answers": map[string]any{"answers": sample[1:2]}, "POST /v1/students/s0/next": nil,
		"DELETE /v1/students/s0": nil, "PUT /v1/items/new": "{}", "GET /v1/answers": nil,
	} {
		s.expect(503, "send the request again", route, body)
	}
	healthIs := func(want int) func() bool {
		return func() bool { status, _ := s.call("GET /healthz", nil); return status == want }
	}
	defer func() {
		eventually(t, "the server recovered", healthIs(200))
		s.post(sample[1])
		if got, want := s.ask(sample[2]), predicted(t, run, sample[:2], sample[2:3]); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}()
	defer func() { must(0, cluster.Start()) }()
	eventually(t, "the server said so", healthIs(503))
}

func openSQLite(t *testing.T, path string) *sql.DB {
	db := must(sql.Open("sqlite", "file:"+url.PathEscape(path)))
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	return db
}

func TestALockedSQLiteFileGives503UntilItIsFree(t *testing.T) {
	t.Parallel()
	s := start(t, newSQLite(t), Config{})
	intruder := openSQLite(t, s.database)
	must(intruder.Exec("BEGIN IMMEDIATE"))
	s.expect(503, "", "POST /v1/students/s0/answers", map[string]any{"answers": sample[:1]})
	must(intruder.Exec("ROLLBACK"))
	if got := s.post(sample[0]); got.Stored != 1 {
		t.Errorf("got %v", got)
	}
}

// begin sends a request's header, and returns once its handler is waiting for the body.
func (r *running) begin(body string) (conn net.Conn, status func() int) {
	conn = must(net.Dial("tcp", r.address))
	r.t.Cleanup(func() { _ = conn.Close() })
	must(fmt.Fprintf(conn, "POST /v1/students/ada/answers HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body)))
	replies := bufio.NewReader(conn)
	status = func() int { return must(http.ReadResponse(replies, nil)).StatusCode }
	if got := status(); got != http.StatusContinue {
		r.t.Fatalf("got %d", got)
	}
	return conn, status
}

func TestABodyThatNeverComesIsGivenUp(t *testing.T) {
	t.Parallel()
	if _, status := start(t, newSQLite(t), Config{}).begin("{}"); status() != http.StatusRequestTimeout {
		t.Error("the status is not 408")
	}
}

func TestStoppingFinishesTheRequestsInFlight(t *testing.T) {
	const body = `{"answers":[{"item":"i1","correct":true}]}`
	s := start(t, newSQLite(t), Config{})
	conn, status := s.begin(body)
	go func() { _ = s.stop() }()
	eventually(t, "the server began to stop", func() bool { return s.log.has("in flight") })
	must(conn.Write([]byte(body)))
	if got, err := status(), s.stop(); got != 200 || err != nil {
		t.Fatalf("got %d, and %v", got, err)
	}
	start(t, s.database, Config{}).expect(200, "ada,i1,1,", "GET /v1/answers", nil)
}

// withoutLast drops an export's last columns.
func withoutLast(columns int, export string) string {
	rows, text := must(csv.NewReader(strings.NewReader(export)).ReadAll()), &strings.Builder{}
	for i, row := range rows {
		rows[i] = row[:len(row)-columns]
	}
	must(0, csv.NewWriter(text).WriteAll(rows))
	return text.String()
}

// The file was written by the release that brought schema version 1. It is never made again.
func TestADatabaseOfSchema1IsServed(t *testing.T) {
	path := newSQLite(t)
	must(0, os.WriteFile(path, must(os.ReadFile("testdata/schema-1.db")), 0o600))
	s := start(t, path, Config{Run: storedRuns + "mastery-2"})
	want := string(must(os.ReadFile("testdata/schema-1.csv")))
	if got := withoutLast(1, s.expect(200, "", "GET /v1/answers", nil)); got != want {
		t.Errorf("got\n%s", got)
	}
	const again = `{"answers":[{"id":"1","item":"i1","correct":true,"time":"2025-03-19T16:43:41.25Z"},{"id":"3","item":"new","correct":true}]}`
	s.expect(200, `"repeated":2`, "POST /v1/students/ada/answers", again)
	s.expect(200, `"item":"new"`, "POST /v1/students/ada/next", `{"top":100}`)
	items := must(s.Store.ItemsAfter(t.Context(), 0))
	if got := fmt.Sprint(items); got != "[{{new Halves What is half of 6? [a c] [0.5 -1] map[year:3] <nil> <nil>} true}]" {
		t.Errorf("got %s", got)
	}
}

func TestADatabaseThatCannotBeUsedIsRefused(t *testing.T) {
	taken, future, text := start(t, newSQLite(t), Config{}).database, newSQLite(t), newSQLite(t)
	must(0, must(store.Open(t.Context(), future, "")).Close())
	must(openSQLite(t, future).Exec("INSERT INTO mastery_schema (version_id, is_applied) VALUES (99, true)"))
	must(0, os.WriteFile(text, []byte(logOf(sample[:20], nil)), 0o600))
	second := must(store.Open(t.Context(), taken, ""))
	if err := errors.Join(second.Claim(), second.Close()); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("a second server gets %v", err)
	}
	for source, want := range map[string]string{
		future: "version 99", text: "not a database", filepath.Join(text, "below"): "below",
		"mysql://ada:secret@/school": "postgres://", "postgres://ada:secret%@/school": "cannot be read",
	} {
		if _, err := store.Open(t.Context(), source, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v, want %q", source, err, want)
		}
	}
}

func TestADatabaseAndARunOfTheSameReleasePredictAsTheyDid(t *testing.T) {
	const stored = "../migrate/testdata/version2/"
	path := newSQLite(t)
	must(0, os.WriteFile(path, must(os.ReadFile(stored+"database.db")), 0o600))
	s := start(t, path, Config{Run: stored + "runs/mastery"})
	// That release's export left out the duration, which its model did not read.
	if got := withoutLast(2, s.expect(200, "phone,6,12,", "GET /v1/answers", nil)); got != string(must(os.ReadFile(stored+"database.csv"))) {
		t.Errorf("the export is\n%s", got)
	}
	// That release asked a question with no time at the last answer.
	const questions = `{"questions":[{"item":"i1","time":"2027-01-02T08:47:26.173785Z"},{"item":"fresh","time":"2027-02-01T00:00:00Z"},{"item":"i4","time":"2025-03-21T00:00:00Z"}]}`
	var got, want predictions
	must(0, json.Unmarshal([]byte(s.expect(200, "", "POST /v1/students/ada/predictions", questions)), &got))
	must(0, json.Unmarshal(must(os.ReadFile(stored+"database.predictions.json")), &want))
	if !slices.EqualFunc(got.P, want.P, func(a, b float32) bool { return near.Equal(a, b, 1e-5) }) {
		t.Errorf("the predictions are %v, and were %v", got.P, want.P)
	}
}
