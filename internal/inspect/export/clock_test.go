package export_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"mastery/data"
	"mastery/internal/base/peertest"
	"mastery/internal/base/synthetic"
	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/training/trainingtest"
)

// turn is some answers that were given at once, with what Go predicted for them and its clock afterwards.
type turn struct {
	Items   []string
	Time    *float64 // nil if they are undated
	Correct []bool
	P       []float32
	Clock   features.Clock
}

// troubledTimes returns the times of a history in which about a third of the turns are misdated or undated.
func troubledTimes(random *rand.Rand) (times []float64) {
	const session, day = features.SessionSeconds, 86400
	gaps := []float64{0, 20, session, session + 1, 3600, day, 9 * day} // with both sides of a session's edge
	for now := 1.7e9; len(times) < 50; {
		gap := gaps[random.IntN(len(gaps))]
		switch random.IntN(12) {
		case 0: // far in the future
			times = append(times, now+1e8)
		case 1, 2: // late
			times = append(times, now-gap)
		case 3: // up to five in a row behind the clock
			for i := range 1 + random.IntN(5) {
				times = append(times, now-40*day+float64(i)*gap)
			}
		case 4:
			times = append(times, math.NaN())
		default:
			now += gap
			times = append(times, now)
		}
	}
	return times
}

// troubledHistory has a new student give one to three answers at each of those times.
func troubledHistory(m *model.Model, random *rand.Rand) (turns []turn) {
	student, names := m.NewUnknownUser(), m.Encoder.ItemNames()
	for _, time := range troubledTimes(random) {
		size := max(1, random.IntN(6)-2)
		next, questions := turn{P: make([]float32, size)}, make([]features.Question, size)
		if !math.IsNaN(time) {
			next.Time = &time
		}
		var answers []features.Answer
		for i, item := range random.Perm(8)[:size] {
			questions[i] = m.Encoder.Question(model.UnknownUser, m.Encoder.Items.ID(names[item]), time)
			answers = append(answers, features.Answer{Question: &questions[i], Correct: random.IntN(3) > 0})
			next.Items, next.Correct = append(next.Items, names[item]), append(next.Correct, answers[i].Correct)
		}
		m.Predictor.Predict(student, questions, next.P)
		m.Observe(student, answers)
		next.Clock = student.Clock
		turns = append(turns, next)
	}
	return turns
}

func TestTheExampleKeepsTimeAsTheModelDoes(t *testing.T) {
	cards := filepath.Join(t.TempDir(), "cards.csv")
	must(cards, os.WriteFile(cards, []byte(synthetic.Reviews(40, 1)), 0o600))
	onCards := func(j *trainingtest.Job) { j.Data, j.Reading = cards, data.Options{} }
	withGaps := func(j *trainingtest.Job) { j.Settings.Features, j.Reading.Continuous = "last", nil }
	var directories []string
	for _, v := range []variant{
		{name: "surprises", model: model.Default},
		{name: "no-gap", model: model.Default, change: func(j *trainingtest.Job) { j.Settings.NoGap = true }},
		{name: "cards", model: model.Default, change: onCards},
		{name: "time-windows", model: "das3h"},
		{name: "gaps", model: "fm", change: withGaps},
	} {
		m, _ := v.train(t)
		directory := filepath.Join(t.TempDir(), v.name)
		write(t, m, "onnx", directory)
		var histories [][]turn
		for seed := range uint64(25) {
			histories = append(histories, troubledHistory(m, rand.New(rand.NewPCG(seed, 0))))
		}
		must(v, os.WriteFile(filepath.Join(directory, "histories.json"), must(json.Marshal(histories)), 0o600))
		directories = append(directories, directory)
	}
	peertest.Python(t, `
import json, pathlib, sys
sys.path.insert(0, sys.argv[1])
from example import Model, Question
for path in map(pathlib.Path, sys.argv[1:]):
    model = Model(path)
    for seed, turns in enumerate(json.loads((path / "histories.json").read_bytes())):
        student = model.start("new")
        for number, turn in enumerate(turns):
            questions = [Question(item, time=turn["Time"]) for item in turn["Items"]]
            p = model.predict(student, questions)
            assert all(abs(a - b) < 1e-5 for a, b in zip(p, turn["P"], strict=True)), (path.name, seed, number, turn, p)
            model.observe(student, list(zip(questions, turn["Correct"])))
            for key in ["timed", "first_time", "last_time", "behind", "misdated"]:
                assert getattr(student, key) == turn["Clock"][key.title().replace("_", "")], (path.name, seed, number, turn, key)
`, directories...)
}
