package server

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mastery/internal/base/near"
	"mastery/internal/model"
	"mastery/internal/training/trainingtest"
)

func TestAnAnswerThatIsCopiedForEachSkillCountsOnce(t *testing.T) {
	var once, copied []row
	for _, r := range sample {
		r.Skills = []string{r.Skills[0], "other-" + r.Skills[1]}
		once = append(once, r)
		for i, skill := range r.Skills {
			part := r
			part.ID, part.Skills = fmt.Sprint(r.ID, "-", i), []string{skill}
			copied = append(copied, part)
		}
	}
	job := must(trainingtest.NewJob("pfa", 1))
	job.Data, job.Out = filepath.Join(t.TempDir(), "log.csv"), filepath.Join(t.TempDir(), "run")
	must(0, os.WriteFile(job.Data, []byte(logOf(copied[:1600], nil)), 0o600))
	_, run, err := trainingtest.Run(t.Context(), job)
	if must(run, err); must(model.Load(run)).Copies == nil {
		t.Fatal("training found no copies")
	}
	// One student gives the answers, and the other only feels them through the items.
	var questions []row
	for _, r := range once[1160:] {
		r.Time = sample[len(sample)-1].Time.Add(time.Hour)
		questions = append(questions, r)
	}
	others := slices.Clone(questions)
	for i := range others {
		others[i].Student = "other"
	}
	plain := start(t, newSQLite(t), Config{Run: run})
	plain.post(once[1160:]...)
	want := slices.Concat(plain.ask(questions...), plain.ask(others...))
	onBoth(t, Config{Run: run}, func(t *testing.T, a, b *running) {
		a.post(copied[2320:2361]...)
		b.ask(questions...)
		a.post(copied[2361:]...)
		got := slices.Concat(b.ask(questions...), a.ask(others...))
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return near.Equal(a, b, 1e-6) }) {
			t.Errorf("got %v, want %v", got, want)
		}
		a.expect(200, `"answers":40,`, "GET /v1/class", nil)
	})
}
