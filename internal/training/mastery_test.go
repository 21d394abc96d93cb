package training_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mastery/internal/base/near"
	"mastery/internal/model"
	"mastery/internal/training/split"
	"mastery/internal/training/trainingtest"
	"mastery/internal/tutor"
)

// checkMastery holds a model to the three guarantees, on histories that are drawn at random.
func checkMastery(t *testing.T, m *model.Model) {
	e := m.Encoder
	if e.OwnCards {
		return // FSRS keeps its recall
	}
	pauses := rapid.SampledFrom([]time.Duration{time.Second, 20 * time.Minute, time.Hour, 50 * time.Hour, 2000 * time.Hour})
	rapid.Check(t, func(t *rapid.T) {
		student, now := tutor.New(m).NewStudent("u3"), time.Unix(1_700_000_000, 0)
		for range rapid.IntRange(1, 12).Draw(t, "answers") {
			earlier := student.Mastery(now)
			now = now.Add(pauses.Draw(t, "pause"))
			before := student.Mastery(now)
			for skill := range before {
				if before[skill] > earlier[skill] {
					t.Fatalf("idle time takes %s from %v to %v", skill, earlier[skill], before[skill])
				}
			}
			item, correct := rapid.SampledFrom(e.Items.Names).Draw(t, "item"), rapid.Bool().Draw(t, "correct")
			student.Observe(&tutor.Answer{Question: tutor.Question{Item: item, Time: now}, Correct: correct})
			after := student.Mastery(now)
			for _, id := range e.SkillsOf(e.Items.ID(item)) {
				if skill := e.SkillName(id); after[skill] == before[skill] || correct != (after[skill] > before[skill]) {
					t.Fatalf("the answer takes %s from %v to %v", skill, before[skill], after[skill])
				}
			}
		}
	})
}

func TestMasteryFollowsAnswersInEveryModel(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		_, m := train(t, v.job(t, storedLog))
		checkMastery(t, m)
	})
}

func TestMasteryFollowsAnswersInStoredRuns(t *testing.T) {
	for _, directory := range slices.Concat(storedRuns(t, "testdata/*", 28), storedRuns(t, version2+"/runs/*", 9)) {
		t.Run(directory, func(t *testing.T) {
			t.Parallel()
			m, err := model.Load(directory)
			checkMastery(t, must(t, m, err))
		})
	}
}

// taught returns an item's chance in teaching and its prediction, after some answers to it that all went one way.
func taught(t *testing.T, m *model.Model, user string, answers int, correct bool) (chance, p float64) {
	student, question := tutor.New(m).NewStudent(user), tutor.Question{Item: m.Encoder.Items.Names[0]}
	for range answers {
		student.Observe(&tutor.Answer{Question: question, Correct: correct})
	}
	advice, err := student.Next(tutor.Query{Items: []string{question.Item}})
	return float64(must(t, advice, err).Choices[0].P), float64(student.Predict(&question))
}

func TestAModelThatIgnoresOutcomesTeachesByThem(t *testing.T) {
	path := write(t, simulated(t, 3000, 1))
	on := func(name, set string) variant {
		return variant{name + "-" + set, name, func(j *trainingtest.Job) { j.Settings.Features = set }}
	}
	for _, v := range []variant{named("afm"), named("irt"), on("lr", "isw"), on("lr", "isf"), on("fm", "last"), on("bayesian-fm", "is")} {
		_, m := train(t, v.job(t, path))
		fresh, _ := taught(t, m, "new", 0, false)
		failing, _ := taught(t, m, "new", 10, false)
		thriving, _ := taught(t, m, "new", 10, true)
		if failing > fresh-0.15 || thriving < fresh+0.05 {
			t.Errorf("%s teaches by %.2f at first, %.2f after failures and %.2f after successes", v.name, fresh, failing, thriving)
		}
	}
	for _, v := range []variant{named("pfa"), named("bkt"), named("online-irt"), named("dkt"), on("lr", "sfa")} {
		_, m := train(t, v.job(t, path))
		if chance, p := taught(t, m, "new", 10, false); !near.Equal(chance, p, 1e-6) {
			t.Errorf("%s teaches by %v, and predicts %v", v.name, chance, p)
		}
	}
}

func TestIRTTeachesAKnownStudentFromTheirAbility(t *testing.T) {
	job := named("irt").job(t, write(t, simulated(t, 3000, 1)))
	job.Split.Kind = split.Time
	_, m := train(t, job)
	average, _ := taught(t, m, "new", 0, false)
	spread := 0.0
	for _, user := range m.Encoder.Users.Names {
		fresh, p := taught(t, m, user, 0, false)
		wrong, _ := taught(t, m, user, 1, false)
		right, _ := taught(t, m, user, 1, true)
		if spread = max(spread, math.Abs(p-average)); fresh != p || wrong >= p || right <= p {
			t.Errorf("%s has a p of %.3f, and is taught by %.3f, and then %.3f or %.3f", user, p, fresh, wrong, right)
		}
	}
	if spread < 0.1 {
		t.Errorf("no known student is further than %.3f from a new one", spread)
	}
}
