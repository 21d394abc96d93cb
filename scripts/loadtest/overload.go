package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	floodClients = 900
	floodMemory  = 400_000_000
	largeBody    = 824_000
	// The cold students together have far more answers than a flood has time to read.
	coldStudents, coldAnswers = 15, 20_000
	catalogueItems            = 20_000
)

// flood is a request that every client sends again and again.
type flood struct {
	name, route string
	body        []byte
	// prepare fills the server's database, and returns further flags. It may be nil.
	prepare func(database string) (flags []string, err error)
}

func (r *rig) listFloods() []flood {
	now := time.Now()
	return []flood{
		{"bodies", "next", largeOffer(), nil},
		{"batches", "answers", r.largeBatch(now), nil},
		{"cold", "predictions", []byte(questionsAt(now, r.items[0])), func(database string) ([]string, error) {
			// With so small a cache, the students are cold again in each round.
			return []string{"--cache", "1"}, r.fill(database, coldStudents, coldAnswers)
		}},
		{"next", "next", []byte(`{"policy":"information"}`), func(string) ([]string, error) { return r.writeCatalogue() }},
	}
}

// largeOffer asks for a choice among as many items as a request may name.
func largeOffer() []byte {
	var items []string
	for i := range largeBody / len(`"item-000000000",`) {
		items = append(items, fmt.Sprintf("item-%09d", i))
	}
	body, _ := json.Marshal(map[string]any{"items": items})
	return body
}

// largeBatch has as many answers as a request may. They have no ids, so each sending stores them.
func (r *rig) largeBatch(now time.Time) []byte {
	const count = 1000
	var batch []map[string]any
	for i := range count {
		filler := strings.Repeat("x", (largeBody/count-104)/3)
		batch = append(batch, map[string]any{
			"item": r.items[i%len(r.items)], "correct": i%3 > 0, "time": now.UTC().Truncate(time.Second),
			"after": map[string]string{"first": filler, "second": filler, "third": filler},
		})
	}
	body, _ := json.Marshal(map[string]any{"answers": batch})
	return body
}

func (r *rig) writeCatalogue() (flags []string, err error) {
	table := []byte("item,skills\n")
	for i := range catalogueItems {
		table = fmt.Appendf(table, "new-%d,skill-%d\n", i, i%200)
	}
	path := filepath.Join(r.folder, "items.csv")
	return []string{"--item-table", path}, os.WriteFile(path, table, 0o600)
}

func (r *rig) testOverload(kind string) error {
	for _, f := range r.listFloods() {
		if r.floods != "" && !strings.Contains(r.floods, f.name) {
			continue
		}
		if err := r.testFlood(kind, f); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

// testFlood times one client's small writes on a new server, first alone and then beside a flood.
func (r *rig) testFlood(kind string, f flood) error {
	database, err := r.newDatabase(kind)
	var flags []string
	if err == nil && f.prepare != nil {
		flags, err = f.prepare(database)
	}
	if err != nil {
		return err
	}
	s, err := r.serve(database, append(flags, "--memory", fmt.Sprint(floodMemory))...)
	if err != nil {
		return err
	}
	defer s.kill()
	random := rand.New(rand.NewPCG(1, 0))
	idle, err := r.writeFor(s, r.duration/8, random)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	var replies replyCounts
	var clients sync.WaitGroup
	for client := range floodClients {
		clients.Go(func() { f.send(ctx, s, fmt.Sprint(firstStudent+client%coldStudents), &replies) })
	}
	// This outlasts the server's longest wait, after which it refuses.
	flooded, writeErr := r.writeFor(s, max(r.duration, 5*time.Second), random)
	peak, err := s.peakMemory()
	stop()
	clients.Wait()
	if err != nil {
		return err
	}
	median, tail := idle.quantile(0.5), flooded.quantile(0.99)
	isSound := writeErr == nil && replies.failed.Load() == 0 && replies.served.Load() > 0
	r.report(isSound && peak <= floodMemory && tail < 10*median,
		"flood of %s, %s: %.0f MB of %.0f; 99%% of %d small writes within %v, %.1f times the idle %v; "+
			"%d served, %d refused with 429, %d failed",
		f.name, kind, peak/1e6, floodMemory/1e6, len(flooded), tail, float64(tail)/float64(median), median,
		replies.served.Load(), replies.refused.Load(), replies.failed.Load())
	return writeErr
}

// writeFor posts one answer at a time, until a while has passed or one fails. A tenth go to the students of the flood.
func (r *rig) writeFor(s *process, while time.Duration, random *rand.Rand) (took timings, err error) {
	for end := time.Now().Add(while); err == nil && time.Now().Before(end); {
		student := fmt.Sprint(firstStudent + random.IntN(10*coldStudents))
		a := r.newAnswer(random, time.Now())
		err = took.measure(func() error { _, err := s.post(student, a); return err })
	}
	return took, err
}

type replyCounts struct{ served, refused, failed atomic.Int64 }

// send is one client of a flood. After a 429 it waits for a second, as Retry-After asks.
func (f *flood) send(ctx context.Context, s *process, student string, replies *replyCounts) {
	for ctx.Err() == nil {
		status, _ := f.sendOnce(ctx, s, student)
		switch {
		case ctx.Err() != nil:
		case status == http.StatusOK:
			replies.served.Add(1)
		case status == http.StatusTooManyRequests:
			replies.refused.Add(1)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		default:
			replies.failed.Add(1)
		}
	}
}

// sendOnce reads no reply until it has sent everything, as many clients do. Its small buffer is that of a real network:
// on loopback the kernel would copy every body at once, on the processors that are being measured.
func (f *flood) sendOnce(ctx context.Context, s *process, student string) (status int, err error) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
	header := fmt.Appendf(nil, "POST /v1/students/%s/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n",
		student, f.route, len(f.body))
	if _, err := (&net.Buffers{header, f.body}).WriteTo(conn); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

var peakKibibytes = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakMemory returns the most bytes that the server has ever held, which Linux keeps.
func (p *process) peakMemory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	match := peakKibibytes.FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(errors.New("the system does not give the server's peak memory"), err)
	}
	peak, err := strconv.ParseFloat(string(match[1]), 64)
	return 1024 * peak, err
}
