package server

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mastery"
	"mastery/data"
	"mastery/internal/base/near"
)

func TestPredictionsEqualPredictsHoweverAnswersCome(t *testing.T) {
	onBoth(t, Config{Cache: 2}, func(t *testing.T, a, b *running) {
		random := rand.New(rand.NewPCG(1, 2))
		either := func() *running { return []*running{a, b}[random.IntN(2)] }
		waiting, sent := [][]row{slices.Clone(sample[:40]), slices.Clone(sample[40:80]), slices.Clone(sample[80:120])}, []row{}
		for turn := range 40 {
			student := turn / 5 % 3
			rows := waiting[student]
			switch late := random.IntN(6); random.IntN(4) {
			case 0:
				rows[0], rows[late] = rows[late], rows[0]
			case 1:
				rows[1].Time = rows[0].Time
			}
			batch := rows[:1+random.IntN(2)]
			waiting[student], sent = rows[len(batch):], append(sent, batch...)
			if either().post(batch...); turn%3 == 0 {
				either().post(batch[0])
			}
			// These are before every answer, among them, just after, and long after.
			questions := []row{sample[40*student+39], batch[0], sample[40*student+3], rows[len(batch)], batch[0]}
			questions[4].Time = sample[0].Time.Add(-time.Hour)
			if got, want := either().ask(questions...), predicted(t, run, sent, questions); !slices.Equal(got, want) {
				t.Fatalf("turn %d: got %v, want %v", turn, got, want)
			}
		}
		if cached := a.metric("mastery_students_cached"); cached != 2 {
			t.Errorf("%v students are cached", cached)
		}
	})
}

func TestAnswersSentAtOnceAndTwiceCountOnce(t *testing.T) {
	onBoth(t, Config{Cache: 1}, func(t *testing.T, a, b *running) {
		var clients sync.WaitGroup
		var stored atomic.Int64
		for client := range 8 {
			clients.Go(func() {
				s := []*running{a, b}[client%2]
				for batch := range slices.Chunk(sample[client/4*40:][:30], 1+client%3) {
					stored.Add(int64(s.post(batch...).Stored))
					s.ask(batch[0])
				}
			})
		}
		clients.Wait()
		answers := slices.Concat(sample[:30], sample[40:70])
		for _, question := range []row{sample[39], sample[79]} {
			if want := predicted(t, run, answers, []row{question}); stored.Load() != 60 || !slices.Equal(a.ask(question), want) || !slices.Equal(b.ask(question), want) {
				t.Errorf("%d were stored; got %v and %v, want %v", stored.Load(), a.ask(question), b.ask(question), want)
			}
		}
	})
}

func TestTheSameIDWithOtherContentIsAConflict(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, b *running) {
		first, undated, anonymous := sample[0], row{Student: "s0", ID: "undated", Item: "i1"}, row{Student: "s0", Item: "i1"}
		elsewhere := first
		elsewhere.Time = first.Time.In(time.FixedZone("", 3600))
		if got := []receipt{a.post(first, first, undated), b.post(undated), b.post(elsewhere, anonymous, anonymous)}; !slices.Equal(got, []receipt{{2, 1}, {0, 1}, {2, 1}}) {
			t.Errorf("got %v", got)
		}
		for _, change := range []func(*row){
			func(r *row) { r.Correct = !r.Correct },
			func(r *row) { r.Item = "other" },
			func(r *row) { r.Time = r.Time.Add(time.Microsecond) },
			func(r *row) { r.Time = time.Time{} },
			func(r *row) { r.Duration++ },
			func(r *row) { *r = sample[1]; r.Skills = nil },
		} {
			changed := first
			change(&changed)
			b.expect(409, "body.answers[1].id", "POST /v1/students/s0/answers", map[string]any{"answers": []row{sample[1], changed}})
		}
		first.Item = "other"
		b.expect(409, "body.answers[0].id", "POST /v1/students/s0/answers", map[string]any{"answers": []row{first}})
		first.Student = "another student"
		if b.post(first); strings.Count(a.expect(200, "", "GET /v1/answers", nil), "\n") != 1+5 {
			t.Error(a.call("GET /v1/answers", nil))
		}
	})
}

func TestAQuestionSeesTheAnswersThatTheServerDated(t *testing.T) {
	s := start(t, newSQLite(t), Config{})
	slow := row{Student: "ada", Item: "i1", Time: time.Now().Add(-time.Minute)}
	before := s.ask(slow)
	s.post(row{Student: "ada", Item: "i1", Correct: true})
	untimed := decode[predictions](s.expect(200, "", "POST /v1/students/ada/predictions", `{"questions":[{"item":"i1"}]}`)).P
	if after := s.ask(slow); !slices.Equal(after, untimed) || slices.Equal(after, before) {
		t.Errorf("got %v and then %v, want %v", before, after, untimed)
	}
}

func TestTheExportIsALogOfTheSameAnswers(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, b *running) {
		plain := sample[30]
		plain.Skills = nil
		answers := append(slices.Clone(sample[:20]), plain)
		a.post(answers[10:]...)
		b.post(answers[:10]...)
		exported := a.expect(200, "user,item,correct,timestamp,answer_id,skills,device,minutes,took,option,mastery?", "GET /v1/answers", nil)
		got, want := predictLog(t, run, exported), predictLog(t, run, logOf(slices.Concat(answers[10:], answers[:10]), nil))
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		a.expect(200, "", "DELETE /v1/students/s0", nil)

		odd := []string{`'); DROP TABLE answers; --`, `a/b?c#d%2F`, `"quoted", too`, `=1+1`, `李 é`, `$1 {x="y"} \n`, `NULL`, `007`}
		for _, id := range odd {
			a.post(row{Student: id, ID: id, Item: id, Skills: []string{id + "!", "a;b|c"}, After: map[string]string{"hints": "2"}})
		}
		log := readLog(t, b.expect(200, "", "GET /v1/answers?columns=hints", nil), data.Options{After: []string{"hints"}})
		for i := range log.Len() {
			id, skills := log.User.At(i), log.Skills.Names(log.Skills.At(i))
			if !slices.Contains(odd, id) || log.Item.At(i) != id || len(skills) != 2 || !slices.Contains(skills, id+"!") || !slices.Contains(skills, "a;b|c") {
				t.Errorf("the student %q has the item %q and the skills %q", id, log.Item.At(i), skills)
			}
		}
		if log.Len() != len(odd) || !slices.Equal(log.Facts.After[0].IDs.Names(), []string{"2"}) || strings.Contains(a.expect(200, "", "GET /metrics", nil), "DROP") {
			t.Errorf("%d rows, with the hints %v; or an id is in the metrics", log.Len(), log.Facts.After[0].IDs.Names())
		}
	})
}

func TestAnImportedLogIsServedAndExportedWhole(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, b *running) {
		options := data.Options{Discrete: []string{"device"}, Continuous: []string{"minutes"}, DurationColumn: "took", After: []string{"option"}}
		long := "user,item,correct\n" + strings.Repeat("long,i1,1\n", pageRows)
		for _, step := range []struct {
			log              *data.Log
			stored, repeated int
		}{
			{readLog(t, logOf(sample[:20], nil), options), 20, 0},
			{readLog(t, logOf(sample[:100], sample[100:101]), options), 80, 20},
			{readLog(t, long, data.Options{}), pageRows, 0},
		} {
			if got, err := (&Import{Log: step.log}).Into(t.Context(), a.Store); got.Stored != step.stored || got.Repeated != step.repeated || err != nil {
				t.Fatalf("got %+v: %v", got, err)
			}
		}
		if _, err := (&Import{Log: readLog(t, "user,item,correct\nlong,i2,1\n", data.Options{})}).Into(t.Context(), a.Store); err == nil {
			t.Error("other answers in the same places were taken")
		}
		if got, want := b.ask(sample[110]), predicted(t, run, sample[:100], sample[110:111]); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if rows := readLog(t, b.expect(200, "", "GET /v1/answers", nil), options).Len(); rows != pageRows+100 {
			t.Errorf("the export has %d rows", rows)
		}
	})
}

func TestCardsKeepTheirGradesAndNotes(t *testing.T) {
	const cards = storedRuns + "mastery-2-cards"
	s, text := start(t, newSQLite(t), Config{Run: cards}), string(must(os.ReadFile(storedRuns+"cards.csv")))
	log := readLog(t, text, data.Options{})
	if _, err := (&Import{Log: log}).Into(t.Context(), s.Store); err != nil {
		t.Fatal(err)
	}
	last := slices.Index(log.Time, slices.Max(log.Time))
	question := row{Student: log.User.At(last), Item: log.Item.At(last), Time: time.UnixMilli(int64(math.Round(log.Time[last] * 1e3)))}
	question.Time = question.Time.Add(-time.Millisecond)
	if got, want := s.ask(question)[0], predictLog(t, cards, text)[last]; !near.Equal(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
	s.post(row{Student: question.Student, Item: "new card", Time: question.Time})
	s.expect(200, `"skill":"new card"`, route("GET", question.Student, "/schedule"), nil)
}

func TestANewItemIsKnownAtOnceAndToEarlierAnswers(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, b *running) {
		answers := []row{sample[0], {Student: "s0", Item: "new", Correct: true, Time: sample[1].Time}}
		questions := []row{{Student: "s0", Item: "new", Time: sample[2].Time}, sample[2]}
		b.post(answers...)
		seen := map[float32]bool{b.ask(questions...)[0]: true}
		for _, skills := range [][]string{{"k1"}, {"k0", "k2"}} {
			a.expect(200, `"warnings":[]`, "PUT /v1/items/new", map[string]any{"skills": skills, "year": 3})
			got, want := b.ask(questions...), predicted(t, run, answers, questions, mastery.Item{ID: "new", Skills: skills})
			if seen[got[0]] = true; !slices.Equal(got, want) {
				t.Errorf("with %v: got %v, want %v", skills, got, want)
			}
		}
		if len(seen) != 3 {
			t.Errorf("the skills made no difference: %v", seen)
		}
		b.expect(200, `"item":"new"`, "POST /v1/students/s0/next", `{"top":1000}`)
		b.expect(200, `"[""k0"",""k2""]"`, "GET /v1/answers", nil)
		a.expect(200, "was trained on", "PUT /v1/items/i1", `{"text":"What is half of 6?"}`)
		a.expect(200, "call it skills", "PUT /v1/items/other", `{"topic":"k1"}`)
		want := a.ask(questions...)
		if err := a.stop(); err != nil {
			t.Fatal(err)
		}
		if got := start(t, a.database, Config{}).ask(questions...); !slices.Equal(got, want) {
			t.Errorf("after a restart: got %v, want %v", got, want)
		}
	})
}

func TestAnErasedStudentIsGoneEverywhere(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, b *running) {
		rows := slices.Clone(sample[:6])
		for i := range rows {
			rows[i].Student = "to be forgotten"
			if i >= 2 { // they start afresh
				rows[i].Time = time.Now().Add(time.Duration(i) * time.Minute).Truncate(time.Millisecond)
			}
		}
		erase := route("DELETE", rows[0].Student, "")
		b.post(sample[40])
		b.post(rows[:2]...)
		a.expect(200, `"erased":2`, erase, nil)
		a.post(rows[2:4]...) // as many again, which a count would take for no change
		if got, want := b.ask(rows[5]), predicted(t, run, rows[2:4], rows[5:]); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		a.expect(200, `"erased":2`, erase, nil)
		a.expect(200, `"erased":0`, erase, nil)
		if b.pollStore(); !slices.Equal(b.students.Keys(), []string{"s1"}) {
			t.Errorf("the cache has %q", b.students.Keys())
		}
		kept := a.expect(200, "s1,", "GET /v1/answers", nil)
		if !a.Store.Shared() {
			for _, file := range must(filepath.Glob(filepath.Join(filepath.Dir(a.database), "*"))) {
				kept += string(must(os.ReadFile(file)))
			}
		}
		if strings.Contains(kept, rows[0].Student) {
			t.Error("the student's id is in the export or on the disk")
		}
		if got, want := b.ask(rows[5]), predicted(t, run, nil, rows[5:]); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestMetricsScoreWhatWasPredicted(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, b *running) {
		answers := sample[:30]
		b.ask(answers[0])
		for i, answer := range answers {
			[]*running{a, b}[i%2].post(answer)
		}
		a.post(answers[0])
		var loss, own, correct float64
		var excess [10]float64
		for i, p32 := range predictLog(t, run, logOf(answers, nil)) {
			if p, y := float64(p32), indicator(answers[i].Correct); a == b || i%2 == 0 {
				loss, own, correct = loss-math.Log(y*p+(1-y)*(1-p)), own+1, correct+y
				excess[int(p*10)] += p - y
			}
		}
		miss, rate := 0.0, correct/own
		for _, sum := range excess {
			miss += math.Abs(sum)
		}
		for name, want := range map[string]float64{
			"live_log_loss": loss / own, "scored_log_loss_total": loss, "live_calibration_error": miss / own,
			"live_baseline_log_loss": -rate*math.Log(rate) - (1-rate)*math.Log(1-rate),
			"scored_answers_total":   own, "scored_correct_total": correct, "answers_stored_total": own, "answers_repeated_total": 1,
			fmt.Sprintf(`requests_total{code="200",route=%q}`, "POST /v1/students/{id}/answers"): own + 1,
		} {
			if got := a.metric("mastery_" + name); !near.Equal(got, want, 1e-9) {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
		}
	})
}
