package server

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mastery/internal/model"
	"mastery/internal/store"
	"mastery/internal/tutor"
)

// occupy takes all the turns of a lane, until the returned function is called.
func occupy(t *testing.T, l lane) (free func()) {
	for range cap(l) {
		l <- struct{}{}
	}
	free = sync.OnceFunc(func() {
		for range cap(l) {
			l.leave()
		}
	})
	t.Cleanup(free)
	return free
}

// longHistory stores that many answers of one student behind the cache's back, and returns them.
func (r *running) longHistory(student string, count int) (rows []row) {
	var answers []store.Answer
	for i := range count {
		given := row{Student: student, Item: sample[i%len(sample)].Item, Correct: sample[i%len(sample)].Correct}
		given.Time = sample[0].Time.Add(time.Duration(i) * time.Minute)
		rows = append(rows, given)
		answers = append(answers, store.Answer{Student: student, Item: given.Item, Correct: given.Correct, Time: given.Time})
	}
	must(r.Store.Append(answers))
	return rows
}

var paddedAnswer = `{"answers":[{"item":"i1","correct":true}]` + strings.Repeat(" ", 800_000) + "}"

func TestHeavyWorkIsRefusedWhileLightWorkGoesOn(t *testing.T) {
	t.Parallel()
	s := start(t, newSQLite(t), Config{})
	s.longHistory("cold", 2*quickWork)
	free := occupy(t, s.admission.heavy)
	heavy := map[string]string{
		"POST /v1/students/ada/next": "{}", "GET /v1/students/ada/mastery": "", "GET /v1/answers": "",
		"POST /v1/students/ada/answers":      paddedAnswer,
		"POST /v1/students/cold/predictions": `{"questions":[{"item":"i1"}]}`,
	}
	var waiting sync.WaitGroup
	for route, body := range heavy {
		waiting.Go(func() { s.expect(429, "again", route, body) })
	}
	waiting.Go(func() { s.expect(429, "again", "GET /v1/a-route-to-come", nil) })
	s.post(sample[0])
	s.ask(sample[1])
	s.expect(200, `"stored":1`, "POST /v1/students/cold/answers", `{"answers":[{"item":"i1","correct":true}]}`)
	s.expect(200, "", "DELETE /v1/students/s0", nil)
	s.expect(200, "", "GET /metrics", nil)
	waiting.Wait()
	free()
	for route, body := range heavy {
		s.expect(200, "", route, body)
	}
}

func TestALargeBodyNeedsRoomAndASmallOneDoesNot(t *testing.T) {
	t.Parallel()
	s := start(t, newSQLite(t), Config{Memory: 1})
	// A reader of unknown length is sent in chunks.
	postChunked := func(body string) *http.Response {
		url := "http://" + s.address + "/v1/students/ada/answers"
		response := must(client.Post(url, "application/json", io.MultiReader(strings.NewReader(body))))
		_ = response.Body.Close()
		return response
	}
	for body, want := range map[string]int{paddedAnswer: 200, paddedAnswer + strings.Repeat(" ", 300_000): 413} {
		if got := postChunked(body).StatusCode; got != want {
			t.Errorf("%d bytes in chunks give %d, want %d", len(body), got, want)
		}
	}
	conn, status := s.begin(paddedAnswer)
	var waiting sync.WaitGroup
	waiting.Go(func() { s.expect(429, "large bodies", "POST /v1/students/ada/answers", paddedAnswer) })
	waiting.Go(func() {
		if got := postChunked(paddedAnswer); got.StatusCode != 429 || got.Header.Get("Retry-After") != "1" {
			t.Errorf("got %v", got)
		}
	})
	if got := postChunked(`{"answers":[{"item":"i1","correct":true}]}`).StatusCode; got != 200 {
		t.Errorf("a small body in chunks gives %d", got)
	}
	s.expect(200, "", "POST /v1/students/ada/next", "{}") // the slow client holds no turn
	waiting.Wait()
	must(conn.Write([]byte(paddedAnswer)))
	if got := status(); got != 200 || s.metric("mastery_answers_stored_total") != 3 {
		t.Errorf("got %d, and %v answers", got, s.metric("mastery_answers_stored_total"))
	}
}

func TestABodyOfTooManyObjectsIsNotDecoded(t *testing.T) {
	s := start(t, newSQLite(t), Config{})
	s.expect(400, "objects", "POST /v1/students/ada/answers", `{"answers":[`+strings.Repeat("{},", maxObjects)+"{}]}")
	s.expect(200, "", "PUT /v1/items/braces", `{"text":"`+strings.Repeat("{", 2*maxObjects)+`"}`)
}

func TestOnlyAFewExportsRunAtOnce(t *testing.T) {
	t.Parallel()
	s := start(t, newSQLite(t), Config{})
	occupy(t, s.admission.exports)
	s.expect(429, "exports", "GET /v1/answers", nil)
}

func TestAStudentIsRebuiltOnceHoweverManyAsk(t *testing.T) {
	onBoth(t, Config{Cache: 1}, func(t *testing.T, a, b *running) {
		const askers = 20
		answers := a.longHistory("cold", quickWork+pageRows+100)
		question := answers[len(answers)-1]
		question.Time = question.Time.Add(time.Hour)
		want := predicted(t, run, answers, []row{question})
		body := map[string]any{"questions": []any{map[string]any{"item": question.Item, "time": question.Time}}}
		free := occupy(t, b.admission.heavy)
		var asking sync.WaitGroup
		for range askers {
			asking.Go(func() {
				status, reply := 429, ""
				for status == 429 { // on a slow machine, the rebuilding outlasts a wait
					status, reply = b.call("POST /v1/students/cold/predictions", body)
				}
				if got := decode[struct{ P []float32 }](reply).P; !slices.Equal(got, want) {
					t.Errorf("got %d %s, want %v", status, reply, want)
				}
			})
		}
		eventually(t, "all were asking", func() bool { return b.admission.others.Load() == askers })
		b.post(sample[0]) // which would evict a student who was not in use
		free()
		asking.Wait()
		if rebuilt := b.metric("mastery_students_rebuilt_total"); rebuilt != 1 {
			t.Errorf("the student was rebuilt %v times", rebuilt)
		}
	})
}

func TestAWriteWaitsForNoReaderAndIsSeenByTheNext(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, _ *running) {
		a.post(sample[:5]...)
		st, _ := a.students.Peek("s0")
		free := occupy(t, st.lane)
		a.post(sample[5])
		free()
		if got, want := a.ask(sample[6]), predicted(t, run, sample[:6], sample[6:7]); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestTheCacheStaysWithinItsShareOfTheMemory(t *testing.T) {
	const memory = 300_000
	s := start(t, newSQLite(t), Config{Memory: memory})
	for student := range slices.Chunk(sample, 40) {
		s.post(student...)
		s.ask(student[0])
	}
	students, bytes := s.metric("mastery_students_cached"), s.metric("mastery_cache_bytes")
	if students >= 30 || bytes > cacheShare*memory || bytes < cacheShare*memory/2 {
		t.Errorf("%v students hold %v bytes", students, bytes)
	}
}

func liveBytes() int {
	var heap runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two
	runtime.ReadMemStats(&heap)
	return int(heap.HeapAlloc)
}

func TestAStudentsBytesAreThoseOfTheHeap(t *testing.T) {
	for _, run := range must(filepath.Glob(storedRuns + "*/" + model.FileName)) {
		teacher := tutor.New(must(model.Load(run)))
		before, estimate := liveBytes(), 0
		students := make([]*tutor.Student, 30)
		for i := range students {
			student := teacher.NewStudent(fmt.Sprint(i))
			for _, r := range sample[:10*(i+1)] {
				student.Observe(&tutor.Answer{Question: tutor.Question{Item: r.Item, Time: r.Time}, Correct: r.Correct})
				student.Expected()
				student.Bytes()
			}
			students[i], estimate = student, estimate+student.Bytes()
		}
		if ratio := float64(estimate) / float64(liveBytes()-before); ratio < 0.8 || ratio > 1.5 {
			t.Errorf("%s: the estimate is %.2f times the heap's growth", run, ratio)
		}
		runtime.KeepAlive(students)
	}
}
