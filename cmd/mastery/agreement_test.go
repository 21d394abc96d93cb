package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mastery/internal/base/near"
	"mastery/internal/server"
	"mastery/internal/store"
	"mastery/internal/tutor"

	"mastery"
)

// arrival is an answer as it reaches a platform.
type arrival struct {
	Item    string    `json:"item"`
	Correct bool      `json:"correct"`
	Time    time.Time `json:"time,omitzero"`
}

// disorderlyHistory has late answers, simultaneous ones, one that is dated in the future, and blank times if asked.
func disorderlyHistory(draws *rand.Rand, items []string, start time.Time, blanks bool) (history []arrival) {
	gaps := []time.Duration{0, 0, 40 * time.Second, 5 * time.Minute, 3 * time.Hour, 50 * time.Hour}
	future := draws.IntN(60)
	for turn := range 40 {
		start = start.Add(gaps[draws.IntN(len(gaps))])
		answer := arrival{items[draws.IntN(len(items))], draws.IntN(3) > 0, start}
		switch kind := draws.IntN(6); {
		case turn == future:
			answer.Time = start.AddDate(200, 0, 0)
		case kind == 0:
			answer.Time = start.Add(-gaps[draws.IntN(len(gaps))] * 2)
		case (kind == 1 || turn == 0) && blanks:
			answer.Time = time.Time{}
		}
		history = append(history, answer)
	}
	return history
}

// frontEnds holds one student in a file, in the Go API and in a server.
type frontEnds struct {
	school
	// last is the time of the last answer that can be believed.
	last     time.Time
	run, url string
	student  *mastery.Student
}

func checked[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startServer(t *testing.T, run, database string) (url string) {
	config := server.Config{Run: run, Cache: 10, Poll: time.Hour, Log: slog.New(slog.DiscardHandler)}
	config.Store = checked(store.Open(t.Context(), database, ""))
	listener, s := checked(net.Listen("tcp", "127.0.0.1:0")), checked(server.New(t.Context(), config))
	ended := make(chan error)
	go func() { ended <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() { checked(0, errors.Join(<-ended, config.Store.Close())) })
	return "http://" + listener.Addr().String() + "/v1/students/ada"
}

// call posts the body, or gets if it is nil, and decodes the reply.
func (f frontEnds) call(path string, body, reply any) {
	request := checked(http.NewRequest(http.MethodGet, f.url+path, nil))
	if body != nil {
		request = checked(http.NewRequest(http.MethodPost, f.url+path, bytes.NewReader(checked(json.Marshal(body)))))
	}
	request.Close = true
	response := checked(http.DefaultClient.Do(request))
	defer response.Body.Close()
	if text := checked(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK || json.Unmarshal(text, reply) != nil {
		f.Fatalf("%s gives %s", path, text)
	}
}

// command returns the rows that a command prints for the run and the history.
func (f frontEnds) command(name string, args ...string) [][]string {
	var stdout, stderr bytes.Buffer
	args = append([]string{name, f.run, "--history", filepath.Join(f.directory, "history.csv")}, args...)
	if run(args, &stdout, &stderr) != 0 {
		f.Fatalf("%v: %s", args, &stderr)
	}
	return checked(csv.NewReader(&stdout).ReadAll())[1:]
}

// agree takes what each front end gave, as rows of a name and a number.
func (f frontEnds) agree(what string, api, command, server map[string]float64) {
	f.Helper()
	same := func(a, b float64) bool { return near.Equal(a, b, 1e-5) }
	if len(api) == 0 || !maps.EqualFunc(api, command, same) || !maps.EqualFunc(api, server, same) {
		f.Errorf("%s:\nthe API gives     %v\nthe command gives %v\nthe server gives  %v", what, api, command, server)
	}
}

// served names a moment for the server, to which no time would mean now.
func (f frontEnds) served(moment time.Time) string { return cellOf(cmp.Or(moment, f.last)) }

func cellOf(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.Format(time.RFC3339)
}

func (f frontEnds) comparePredictionsAndMastery(items []string, moment time.Time) {
	header, when := "user,item,correct,device,session_minutes", ""
	if !moment.IsZero() {
		header, when = header+",timestamp", ","+cellOf(moment)
	}
	var questions []map[string]any
	for _, item := range items {
		header += "\nada," + item + ",,," + when
		questions = append(questions, map[string]any{"item": item, "time": f.served(moment)})
	}
	f.file("questions.csv", header+"\n")
	asked := []string{"--data", filepath.Join(f.directory, "questions.csv")}
	var reply struct {
		P       []float64
		Mastery map[string]float64
	}
	f.call("/predictions", map[string]any{"questions": questions}, &reply)
	api, command, served := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for i, row := range f.command("predict", asked...) {
		item := items[i]
		api[item], command[item], served[item] = f.student.Predict(mastery.Question{Item: item, Time: moment}), f.number(row[3]), reply.P[i]
	}
	f.agree("predictions at "+cellOf(moment), api, command, served)

	api, command = f.student.Mastery(moment), map[string]float64{}
	for _, row := range f.command("trace", asked...) {
		if _, known := api[row[3]]; known {
			command[row[3]] = f.number(row[4])
		}
	}
	f.call("/mastery?time="+f.served(moment), nil, &reply)
	f.agree("mastery at "+cellOf(moment), api, command, reply.Mastery)
}

func (f frontEnds) compareChoices(policy string, moment time.Time) {
	api, command, served := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for place, choice := range checked(f.student.Next(mastery.Request{Policy: policy, Top: 3, Time: moment})) {
		api[fmt.Sprint(place, choice.Item, choice.Reason)] = choice.P
	}
	for place, row := range f.command("recommend", "--policy", policy, "--top", "3", "--at", cellOf(moment)) {
		command[fmt.Sprint(place, row[1], row[3])] = f.number(row[2])
	}
	var reply struct{ Choices []mastery.Choice }
	f.call("/next", map[string]any{"policy": policy, "top": 3, "time": f.served(moment)}, &reply)
	for place, choice := range reply.Choices {
		served[fmt.Sprint(place, choice.Item, choice.Reason)] = choice.P
	}
	f.agree(policy+" at "+cellOf(moment), api, command, served)
}

func (f frontEnds) compareSchedules(moment time.Time) {
	api, command, served := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, review := range checked(f.student.Schedule(mastery.Request{Time: moment})) {
		api[review.Skill+cellOf(review.Due)+review.Item] = review.Recall
	}
	for _, row := range f.command("schedule", "--at", cellOf(moment)) {
		command[row[1]+row[3]+row[5]] = f.number(row[2])
	}
	var reply struct{ Reviews []mastery.Review }
	f.call("/schedule?time="+f.served(moment), nil, &reply)
	for _, review := range reply.Reviews {
		served[review.Skill+cellOf(review.Due)+review.Item] = review.Recall
	}
	f.agree("the schedule at "+cellOf(moment), api, command, served)
}

// These models hold no end of training, so their items stay frozen in recommend as in the server.
// A server dates an answer that is posted with no time, so a history with blank times reaches it by an import.
func TestTheCommandsTheAPIAndTheServerAgree(t *testing.T) {
	const stored = "../../internal/migrate/testdata/version2/runs/"
	start := time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)
	for seed, name := range slices.Repeat([]string{"mastery", "das3h", "fsrs"}, 4) {
		t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
			m, blanks := checked(mastery.Load(stored+name)), seed%2 == 0
			f := frontEnds{school: school{t, t.TempDir()}, run: stored + name, student: m.NewStudent("ada")}
			items := append(m.Items(), "new")
			history := disorderlyHistory(rand.New(rand.NewPCG(uint64(seed), 1)), items, start, blanks)
			text := "user,item,correct,timestamp,device,session_minutes\n"
			for _, a := range history {
				text += fmt.Sprintf("ada,%s,%v,%s,,\n", a.Item, a.Correct, cellOf(a.Time))
			}
			f.file("history.csv", text)
			database := filepath.Join(f.directory, "answers.db")
			imported := []string{"serve", f.run, "--db", database, "--import", filepath.Join(f.directory, "history.csv")}
			if blanks && run(imported, io.Discard, t.Output()) != 0 {
				t.Fatal("the import failed")
			}
			isAhead := func(a arrival) bool { return a.Time.After(time.Now()) }
			into := checked(store.Open(t.Context(), database, ""))
			for i, a := range history {
				if !isAhead(a) && a.Time.After(f.last) {
					f.last = a.Time
				} else if isAhead(a) && !blanks { // the server would refuse it, but may have it already
					ahead := store.Answer{Student: "ada", ID: fmt.Sprint(i), Item: a.Item, Correct: a.Correct, Time: a.Time}
					checked(into.Import(t.Context(), [][]store.Answer{{ahead}}, nil))
				}
			}
			checked(0, into.Close())
			f.url = startServer(t, f.run, database)
			for _, a := range history { // with calls in between, so that the states must be mended
				f.student.Observe(mastery.Answer{Question: mastery.Question{Item: a.Item, Time: a.Time}, Correct: a.Correct})
				f.student.Mastery(time.Time{})
				if !blanks && !isAhead(a) {
					f.call("/answers", map[string]any{"answers": []arrival{a}}, new(any))
					f.call("/mastery", nil, new(any))
				}
			}
			for _, moment := range []time.Time{{}, start.AddDate(0, 2, 0), start.AddDate(0, 0, 5), history[len(history)-1].Time} {
				f.comparePredictionsAndMastery(items, moment)
				f.compareSchedules(moment)
				for _, policy := range tutor.PolicyNames() {
					f.compareChoices(policy, moment)
				}
			}
		})
	}
}
