package training_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/engine/cpu"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/training"
	"mastery/internal/training/split"
	"mastery/internal/training/trainingtest"
	"mastery/internal/tutor"
)

// commonTest is a test that every student takes in one order. Item i has the skill i modulo skills.
type commonTest struct {
	random   *rand.Rand
	easiness []float64
	skills   int
	// ofStudents and onSkills are the deviations of a student's ability, in all and on each skill.
	ofStudents, onSkills float64
}

// randomTest often has items, or students, that do not differ at all.
func randomTest(seed uint64) commonTest {
	random := rand.New(rand.NewPCG(seed, 26))
	spread := func() float64 { return []float64{0, 0.4, 1.2}[random.IntN(3)] }
	c := commonTest{random: random, skills: 1 + random.IntN(4), ofStudents: spread(), onSkills: spread() / 2}
	centre, ofItems := 2*random.Float64()-0.5, spread()
	for range 8 + random.IntN(20) {
		c.easiness = append(c.easiness, centre+ofItems*random.NormFloat64())
	}
	return c
}

// sit returns the log of that many new students, and each item's correct answers.
func (c commonTest) sit(t *testing.T, prefix string, students int) (path string, wins []int) {
	var text strings.Builder
	text.WriteString("user,item,skill,correct\n")
	wins = make([]int, len(c.easiness))
	for student := range students {
		abilities, overall := make([]float64, c.skills), c.ofStudents*c.random.NormFloat64()
		for skill := range abilities {
			abilities[skill] = overall + c.onSkills*c.random.NormFloat64()
		}
		for item, easiness := range c.easiness {
			outcome := 0
			if c.random.Float64() < 1/(1+math.Exp(-easiness-abilities[item%c.skills])) {
				outcome = 1
			}
			wins[item] += outcome
			fmt.Fprintf(&text, "%s%d,q%d,k%d,%d\n", prefix, student, item, item%c.skills, outcome)
		}
	}
	return write(t, []byte(text.String())), wins
}

func trainDefault(t *testing.T, path, kind string) (*training.Result, *model.Model) {
	job, err := trainingtest.NewJob(model.Default, 1)
	job.Data, job.Out, job.Split.Kind = must(t, path, err), t.TempDir(), kind
	return train(t, job)
}

func TestTheDefaultIsSoundOnRandomSmallClasses(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := randomTest(seed)
			students := 6 + c.random.IntN(30)
			path, wins := c.sit(t, "s", students)
			_, m := trainDefault(t, path, split.None)
			checkBeatsConstant(t, m, c, wins, students)
			checkItemOrder(t, m, wins)
			checkFailureLowersMastery(t, m, c)
		})
	}
}

func checkBeatsConstant(t *testing.T, m *model.Model, c commonTest, wins []int, students int) {
	var rate float64
	for _, count := range wins {
		rate += float64(count) / float64(students*len(wins))
	}
	path, _ := c.sit(t, "new", 200)
	log, err := data.Read(path, data.Options{})
	view := timeline.Whole(must(t, log, err), 0)
	constant := make([]float32, log.Len())
	for row := range constant {
		constant[row] = float32(rate)
	}
	own, plain := *metrics.Of(view, predict(m, log, 1)).LogLoss, *metrics.Of(view, constant).LogLoss
	if own > plain+0.025 {
		t.Errorf("with %d students the log loss is %.4f, and a constant's %.4f", students, own, plain)
	}
}

func checkItemOrder(t *testing.T, m *model.Model, wins []int) {
	chances := m.ItemChances()
	p := func(item int) float32 { return chances[m.Encoder.Items.ID(fmt.Sprint("q", item))] }
	for a := range wins {
		for b := range wins {
			if wins[a] > wins[b] && p(a) < p(b) {
				t.Fatalf("q%d has %d correct answers and p %v, and q%d has %d and %v", a, wins[a], p(a), b, wins[b], p(b))
			}
		}
	}
}

func checkFailureLowersMastery(t *testing.T, m *model.Model, c commonTest) {
	student := tutor.New(m).NewStudent("strong")
	answer := func(item int, correct bool) {
		student.Observe(&tutor.Answer{Question: tutor.Question{Item: fmt.Sprint("q", item)}, Correct: correct})
	}
	for item := range c.easiness {
		if item%c.skills != 0 {
			answer(item, true)
		}
	}
	mastery := student.Mastery(time.Time{})["k0"]
	for failure := range 5 {
		before := mastery
		answer(failure*c.skills%(len(c.easiness)/c.skills*c.skills), false)
		if mastery = student.Mastery(time.Time{})["k0"]; mastery >= before {
			t.Errorf("failure %d takes mastery from %v to %v", failure+1, before, mastery)
		}
	}
	if mastery >= 0.5 {
		t.Errorf("0 of 5 leaves a mastery of %v", mastery)
	}
}

func TestEveryStudentOfASmallLogValidates(t *testing.T) {
	path, wins := randomTest(1).sit(t, "s", 20)
	result, _ := trainDefault(t, path, split.Strong)
	if want := 16 * len(wins); result.Valid.Rows != want {
		t.Errorf("validation scored %d rows, want %d", result.Valid.Rows, want)
	}
	margins := result.TestMargins
	if margins == nil || margins.Students != 4 || !strings.Contains(result.String(), "only 4 students") {
		t.Fatalf("the test's intervals are %+v, in\n%s", margins, result)
	}
	if loss := *result.Test.LogLoss; loss <= margins.LogLoss[0] || loss >= margins.LogLoss[1] {
		t.Errorf("the log loss %v lies outside %v", loss, margins.LogLoss)
	}
}

func TestABaseGivesTheSameOnEveryPath(t *testing.T) {
	path, _ := randomTest(5).sit(t, "s", 20)
	_, m := trainDefault(t, path, split.None)
	log, err := data.Read(path, data.Options{})
	view, offloaded := timeline.Whole(must(t, log, err), 0), make([]float32, log.Len())
	must(t, m, m.PredictOn(cpu.New(1), 1, offloaded, view))
	columns, err := m.PredictIntervals(view, 1, 0.9)
	must(t, columns, err)
	for row, p := range predict(m, log, 1) {
		low, high := columns[1].Values[row], columns[2].Values[row]
		if !near.Equal(float64(offloaded[row]), float64(p), 1e-5) || low > p-0.01 || high < p+0.01 {
			t.Fatalf("row %d has %v, on a device %v, and the interval %v to %v", row, p, offloaded[row], low, high)
		}
	}
}
