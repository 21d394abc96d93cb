package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: time.Minute}

// process is a server that this program has started.
type process struct {
	command *exec.Cmd
	url     string
}

// start returns once the server has logged its address.
func start(program string, args ...string) (*process, error) {
	p := &process{command: exec.Command(program, args...)}
	p.command.Env = append(os.Environ(), "MASTERY_TOKEN=")
	pipe, err := p.command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	var said string
	for lines := bufio.NewReader(pipe); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if _, url, found := strings.Cut(line, "url="); found {
			go func() { _, _ = io.Copy(os.Stderr, lines) }()
			p.url = strings.TrimSpace(url)
			return p, nil
		}
		said += line
	}
	p.kill()
	return nil, fmt.Errorf("the server did not start: %s", said)
}

func (r *rig) serve(database string, flags ...string) (*process, error) {
	args := append([]string{"serve", r.run, "--listen", "127.0.0.1:0", "--db", database}, flags...)
	return start(filepath.Join(r.bin, "mastery"), args...)
}

func (r *rig) serveNew(kind string) (*process, error) {
	database, err := r.newDatabase(kind)
	if err != nil {
		return nil, err
	}
	return r.serve(database)
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

// errRefused is a reply that sending the request again would not change.
var errRefused = errors.New("refused")

// call returns an error for any status but 200.
func (p *process) call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, p.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch response.StatusCode {
	case http.StatusOK:
		return reply, err
	case http.StatusServiceUnavailable:
		return nil, fmt.Errorf("%s %s: %s", method, path, reply)
	}
	return nil, fmt.Errorf("%s %s was %w: %s", method, path, errRefused, reply)
}

func (p *process) decode(method, path, body string, into any) error {
	reply, err := p.call(method, path, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, into)
}

type answer struct {
	ID      string    `json:"id"`
	Item    string    `json:"item"`
	Correct bool      `json:"correct"`
	Time    time.Time `json:"time"`
}

type answers struct {
	Answers []answer `json:"answers"`
}

func (r *rig) newAnswer(random *rand.Rand, at time.Time) answer {
	id := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	return answer{id, r.items[random.IntN(len(r.items))], random.IntN(3) > 0, at.UTC()}
}

// post returns how many of the answers had been stored before.
func (p *process) post(student string, given ...answer) (repeated int, err error) {
	body, _ := json.Marshal(answers{given})
	var reply struct{ Repeated int }
	err = p.decode("POST", "/v1/students/"+student+"/answers", string(body), &reply)
	return reply.Repeated, err
}

func questionsAt(at time.Time, items ...string) string {
	var questions []map[string]any
	for _, item := range items {
		questions = append(questions, map[string]any{"item": item, "time": at.UTC()})
	}
	body, _ := json.Marshal(map[string]any{"questions": questions})
	return string(body)
}

func (p *process) predict(student, questions string) ([]byte, error) {
	return p.call("POST", "/v1/students/"+student+"/predictions", questions)
}

// together runs clients at once, each with a generator of its own.
func together(clients int, seed uint64, work func(client int, random *rand.Rand) error) error {
	var group sync.WaitGroup
	failures := make([]error, clients)
	for i := range clients {
		group.Go(func() { failures[i] = work(i, rand.New(rand.NewPCG(seed, uint64(i)))) })
	}
	group.Wait()
	return errors.Join(failures...)
}

// timings are how long requests took.
type timings []time.Duration

func (t *timings) measure(call func() error) error {
	started := time.Now()
	err := call()
	*t = append(*t, time.Since(started))
	return err
}

func (t timings) quantile(share float64) time.Duration {
	slices.Sort(t)
	return t[int(share*float64(len(t)))].Round(time.Microsecond)
}

// over returns the ratio of two sets' quantiles, and says what they were.
func (t timings) over(base timings, share float64) (ratio float64, said string) {
	ours, theirs := t.quantile(share), base.quantile(share)
	ratio = float64(ours) / float64(theirs)
	return ratio, fmt.Sprintf("%v against %v (%.2f times)", ours, theirs, ratio)
}
