package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mastery"
	"mastery/data"
	"mastery/internal/base/peertest"
	"mastery/internal/base/synthetic"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/store"
	"mastery/internal/store/postgrestest"
	"mastery/internal/training/trainingtest"
)

// storedRuns has a tiny run of each model.
const storedRuns = "../training/testdata/"

var (
	// run is the default model, trained on a log with every kind of column.
	run string
	// sample has that log's rows.
	sample  []row
	cluster *postgrestest.Cluster
)

// row is an answer, as it is sent and as a log has it.
type row struct {
	Student    string              `json:"-"`
	ID         string              `json:"id,omitempty"`
	Item       string              `json:"item"`
	Correct    bool                `json:"correct"`
	Time       time.Time           `json:"time,omitzero"`
	Skills     []string            `json:"skills,omitempty"`
	Discrete   map[string][]string `json:"discrete,omitempty"`
	Continuous map[string]float64  `json:"continuous,omitempty"`
	Duration   float64             `json:"duration,omitempty"`
	After      map[string]string   `json:"after,omitempty"`
}

// logOf writes the answers, and then the questions with blank outcomes.
func logOf(answers, questions []row) string {
	text := "user,item,correct,timestamp,skill,device,minutes,took,option\n"
	for i, r := range append(answers[:len(answers):len(answers)], questions...) {
		correct, minutes := fmt.Sprint(r.Correct), ""
		if i >= len(answers) {
			correct = ""
		}
		if value, given := r.Continuous["minutes"]; given {
			minutes = fmt.Sprint(value)
		}
		text += fmt.Sprintf("%s,%s,%s,%s,%s,%s,%s,%v,%s\n", r.Student, r.Item, correct, r.Time.Format(time.RFC3339Nano),
			strings.Join(r.Skills, ";"), strings.Join(r.Discrete["device"], "|"), minutes, r.Duration, r.After["option"])
	}
	return text
}

func TestMain(m *testing.M) {
	folder := must(os.MkdirTemp("", "server-test-"))
	for a := range synthetic.Answers(1200, 1) {
		n := len(sample)
		r := row{
			Student: fmt.Sprint("s", n/40), ID: fmt.Sprint("a", n), Item: fmt.Sprint("i", a.Item%30), Correct: a.Correct,
			Time:   time.UnixMilli(1_700_000_000_123 + int64(n*60_007+n/8*86_400_000)).UTC(),
			Skills: []string{fmt.Sprint("k", a.Item%3), fmt.Sprint("k", a.Item%5)}, Duration: float64(1000 + n*7919%9000),
			Discrete: map[string][]string{"device": {a.Device}}, Continuous: map[string]float64{"minutes": float64(a.SessionMinutes) + 0.1},
			After: map[string]string{"option": fmt.Sprint("o", n%3)},
		}
		sample = append(sample, r)
	}
	job := must(trainingtest.NewJob(model.Default, 1))
	job.Data, job.Out, job.Settings.Epochs = filepath.Join(folder, "log.csv"), filepath.Join(folder, "run"), 1
	job.Reading = data.Options{Discrete: []string{"device"}, Continuous: []string{"minutes"}, DurationColumn: "took", After: []string{"option"}}
	err := os.WriteFile(job.Data, []byte(logOf(sample, nil)), 0o600)
	if err == nil {
		_, run, err = trainingtest.Run(context.Background(), job)
	}
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if _ = os.RemoveAll(folder); cluster != nil {
		_ = cluster.Remove()
	}
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "odd ?#% name.db") }

func newPostgres(t *testing.T) string {
	peertest.Program(t, "initdb")
	if peertest.Program(t, "postgres"); cluster == nil {
		cluster = must(postgrestest.New("fsync=off", "shared_buffers=8MB"))
	}
	return must(cluster.NewDatabase())
}

// onBoth gives a test one server on SQLite, twice, and then two replicas that start together on PostgreSQL.
func onBoth(t *testing.T, config Config, test func(t *testing.T, a, b *running)) {
	t.Run("sqlite", func(t *testing.T) {
		s := start(t, newSQLite(t), config)
		test(t, s, s)
	})
	t.Run("postgres", func(t *testing.T) {
		database, other := newPostgres(t), make(chan *running)
		go func() { other <- start(t, database, config) }()
		test(t, start(t, database, config), <-other)
	})
}

// messages is a server's log.
type messages struct {
	sync.Mutex
	text bytes.Buffer
}

func (m *messages) Write(line []byte) (int, error) {
	m.Lock()
	defer m.Unlock()
	return m.text.Write(line)
}

func (m *messages) has(text string) bool {
	m.Lock()
	defer m.Unlock()
	return strings.Contains(m.text.String(), text)
}

// running is a server on loopback.
type running struct {
	*Server
	t                 *testing.T
	address, database string
	log               messages
	// stop is what SIGTERM does.
	stop func() error
}

// start polls only if the config says so, so that no test passes by a poll's luck.
func start(t *testing.T, database string, config Config) *running {
	return startCourse(t, database, "", config)
}

func startCourse(t *testing.T, database, course string, config Config) *running {
	r := &running{t: t, database: database}
	config.Run, config.Cache, config.Poll = cmp.Or(config.Run, run), cmp.Or(config.Cache, 100), cmp.Or(config.Poll, time.Hour)
	config.Store, config.Log = must(store.Open(t.Context(), database, course)), slog.New(slog.NewTextHandler(&r.log, nil))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.Server, r.address = must(New(t.Context(), config)), listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- r.Serve(ctx, listener) }()
	r.stop = sync.OnceValue(func() error {
		client.CloseIdleConnections()
		cancel()
		return cmp.Or(<-ended, r.Store.Close())
	})
	t.Cleanup(func() {
		if err := r.stop(); err != nil || r.log.has("panic") {
			t.Errorf("the server ended with %v, and said %s", err, &r.log.text)
		}
	})
	return r
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

// call takes a route such as "GET /healthz", a body as text or as a value for JSON, and headers' names and values.
func (r *running) call(route string, body any, headers ...string) (status int, reply string) {
	text, isText := body.(string)
	if !isText && body != nil {
		text = string(must(json.Marshal(body)))
	}
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequest(method, "http://"+r.address+path, strings.NewReader(text)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// expect returns the reply, which must have that status and hold that text.
func (r *running) expect(status int, holds, route string, body any, headers ...string) string {
	r.t.Helper()
	got, reply := r.call(route, body, headers...)
	if got != status || !strings.Contains(reply, holds) {
		r.t.Errorf("%.80s gives %d %.400s, want %d with %q", route, got, reply, status, holds)
	}
	return reply
}

func decode[T any](text string) (value T) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

func route(method, student, rest string) string {
	return method + " /v1/students/" + url.PathEscape(student) + rest
}

func (r *running) post(rows ...row) receipt {
	r.t.Helper()
	return decode[receipt](r.expect(200, "", route("POST", rows[0].Student, "/answers"), map[string]any{"answers": rows}))
}

func (r *running) ask(rows ...row) []float32 {
	r.t.Helper()
	var questions []Question
	for _, q := range rows {
		questions = append(questions, Question{q.Item, new(q.Time.Format(time.RFC3339Nano)), q.Skills, q.Discrete, q.Continuous})
	}
	return decode[predictions](r.expect(200, "", route("POST", rows[0].Student, "/predictions"), map[string]any{"questions": questions})).P
}

// metric sums the series whose lines begin so.
func (r *running) metric(prefix string) (sum float64) {
	for line := range strings.Lines(r.expect(200, prefix, "GET /metrics", nil)) {
		if strings.HasPrefix(line, prefix) {
			sum += decode[float64](line[strings.LastIndex(line, " "):])
		}
	}
	return sum
}

func readLog(t *testing.T, text string, options data.Options) *data.Log {
	path := filepath.Join(t.TempDir(), "log.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(data.Read(path, options))
}

var loaded = map[string]*model.Model{}

// predictLog does as mastery predict does, which shares neither the server's cache nor the serving API.
func predictLog(t *testing.T, run, text string, items ...mastery.Item) []float32 {
	if loaded[run] == nil {
		loaded[run] = must(model.Load(run))
	}
	m := loaded[run]
	if items != nil {
		wider, _, err := m.WithItems(items)
		m = must(wider, err)
	}
	log := readLog(t, text, data.Options(m.Reading))
	p := make([]float32, log.Len())
	m.PredictView(timeline.Whole(log, 0), 1, p)
	return p
}

func predicted(t *testing.T, run string, answers, questions []row, items ...mastery.Item) []float32 {
	return predictLog(t, run, logOf(answers, questions), items...)[len(answers):]
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
