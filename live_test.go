package mastery_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mastery"
	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/base/synthetic"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/training/split"
	"mastery/internal/training/trainingtest"
)

const day = 24 * time.Hour

func saveText(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.csv")
	return must(path, os.WriteFile(path, []byte(text), 0o600))
}

func TestTheDefaultModelInLiveUse(t *testing.T) {
	m, _ := trained(t, model.Default, sampleLog, nil)
	log := must(data.Read(sampleLog, data.Options{}))
	var answers []mastery.Answer
	for row := 0; len(answers) < 150; row++ {
		// The sample's students follow one another here, as one student with many sessions.
		answer := answerAt(log, row)
		answer.Time = time.Unix(1_700_000_000, 0).Add(time.Duration(row/25)*2*day + time.Duration(row)*40*time.Second)
		answers = append(answers, answer)
	}

	t.Run("thinking time says nothing, and a break does", func(t *testing.T) {
		student := m.NewStudent("new")
		student.Observe(answers[0])
		for i, answer := range answers[1:] {
			soon := answer.Question
			soon.Time = answers[i].Time.Add(time.Second)
			if same := student.Predict(soon) == student.Predict(answer.Question); same != ((i+1)%25 != 0) {
				t.Errorf("answer %d gets %v at once, and %v at its own time", i+1, student.Predict(soon), student.Predict(answer.Question))
			}
			student.Observe(answer)
		}
	})

	t.Run("mastery follows answers, and never rises while idle", func(t *testing.T) {
		student := m.NewStudent("new")
		for _, answer := range answers {
			before := student.Mastery(answer.Time)
			student.Observe(answer)
			after := student.Mastery(answer.Time)
			for _, skill := range answer.Skills {
				if after[skill] == before[skill] || after[skill] > before[skill] != answer.Correct {
					t.Fatalf("%+v moves the skill %s from %v to %v", answer, skill, before[skill], after[skill])
				}
			}
			for _, idle := range []time.Duration{time.Hour, day, 7 * day, 365 * day} {
				before, after = after, student.Mastery(answer.Time.Add(idle))
				for skill := range after {
					if after[skill] > before[skill] {
						t.Fatalf("the skill %s rises from %v to %v in %v", skill, before[skill], after[skill], idle)
					}
				}
			}
		}
	})

	for name, shift := range map[string]time.Duration{"in the future": 3650 * day, "late": -3 * day, "in the far past": -19_000 * day} {
		t.Run("one answer dated "+name+" does little harm", func(t *testing.T) {
			// At worst the answer is lost, so a prediction lies between those with and without it.
			right, without, misled, worst := m.NewStudent("new"), m.NewStudent("new"), m.NewStudent("new"), 0.0
			for i, answer := range answers {
				if i > 85 {
					a, b, p := right.Predict(answer.Question), without.Predict(answer.Question), misled.Predict(answer.Question)
					worst = max(worst, min(a, b)-p, p-max(a, b))
				}
				if right.Observe(answer); i == 60 {
					answer.Time = answer.Time.Add(shift)
				} else {
					without.Observe(answer)
				}
				misled.Observe(answer)
			}
			if worst > 0.01 || misled.Misdated() != 1 || right.Misdated() != 0 {
				t.Errorf("later predictions move by up to %v, and %d answers are reported", worst, misled.Misdated())
			}
		})
	}
}

// course returns a log in which an item is hard if its text says so, and the table of its items and of two more.
func course() (log, items string) {
	random := rand.New(rand.NewPCG(1, 2))
	log, items = "user,item,correct,option,seconds\n", "item,skills,text\n"
	for item := range 42 {
		items += fmt.Sprintf("q%d,%s,%s\n", item, []string{"add", "divide"}[item/2%2], []string{"a plain sum", "a tricky proof"}[item%2])
	}
	for student := range 120 {
		ability := random.NormFloat64()
		for _, item := range random.Perm(40)[:25] {
			correct := random.Float64() < 1/(1+math.Exp(float64(2*(item%2)+item/2%2)-1.5-ability))
			log += fmt.Sprintf("pupil-%d-x,q%d,%v,%d,%.1f\n", student, item, correct, min(random.IntN(4), int(ability+3)), math.Exp(3-ability/2+random.NormFloat64()/2))
		}
	}
	return log, items
}

func TestNewItemsArePredictedFromTheirSkillsAndText(t *testing.T) {
	log, items := course()
	m, _ := trained(t, model.Default, saveText(t, log), func(job *trainingtest.Job) { job.ItemTable, job.Settings.Epochs = saveText(t, items), 10 })
	wider, warnings, err := m.WithItems(
		mastery.Item{ID: "plain", Skills: []string{"add"}, Text: "A plain sum."}, mastery.Item{ID: "tricky", Skills: []string{"add"}, Text: "Tricky proof"})
	if err != nil || warnings != nil || !slices.Contains(wider.Items(), "tricky") || slices.Contains(m.Items(), "tricky") {
		t.Fatalf("WithItems gives %v, %v", warnings, err)
	}
	student := must(wider.Restore(must(m.NewStudent("new").Save())))
	p := func(item string, skills ...string) float64 {
		return student.Predict(mastery.Question{Item: item, Skills: skills})
	}
	for _, pair := range [][2]float64{{p("q40"), p("q41")}, {p("plain"), p("tricky")}, {p("unlisted", "add"), p("unlisted", "divide")}} {
		if pair[0] < pair[1]+0.05 {
			t.Errorf("an easy new item gets %v, and a hard one %v", pair[0], pair[1])
		}
	}
	if best := must(student.Next(mastery.Request{Policy: "success", Items: []string{"tricky", "plain"}}))[0]; best.Item != "plain" || best.P != p("plain") {
		t.Errorf("the likelier item is %+v", best)
	}
}

func TestTheModelFileNamesNoStudent(t *testing.T) {
	log, _ := course()
	for _, kind := range []string{split.Strong, split.Time} {
		_, run := trained(t, model.Default, saveText(t, log+"pupil-0-x,lonely,true,secret,9\n"), func(job *trainingtest.Job) {
			job.Split.Kind, job.Reading.After, job.Test = kind, []string{"option"}, saveText(t, log)
			job.Split.TrustLog = true
		})
		file, e := must(os.ReadFile(filepath.Join(run, model.FileName))), must(model.Load(run)).Encoder
		if bytes.Contains(file, []byte("pupil-")) || bytes.Contains(file, []byte("secret")) || len(e.Easiness.Items) != 1 {
			t.Errorf("under the %s split the file names a student or their response, or has a table for each fold", kind)
		}
		if lonely := e.Items.ID("lonely"); e.Items.IsTrained(lonely) && e.Easiness.Items[0][lonely] != 0 {
			t.Errorf("under the %s split the effect of an item tells its one answer", kind)
		}
	}
}

func factsAt(log *data.Log, row int) (facts mastery.Facts) {
	if facts.Duration = float64(log.Facts.Duration.Values[row]); log.Facts.Grade != nil {
		facts.Grade, facts.Note = int(log.Facts.Grade.Values[row]), strings.Join(log.Facts.Note.Names(log.Facts.Note.At(row)), "")
	}
	facts.After = map[string]string{}
	for _, column := range log.Facts.After {
		facts.After[column.Name] = strings.Join(column.Names(column.At(row)), "")
	}
	return facts
}

func TestFactsTellOfEarlierAnswersAloneAndAlikeInTheAPI(t *testing.T) {
	answers, _ := course()
	for i, c := range []struct {
		model, text string
		reading     data.Options
	}{
		{model.Default, answers, data.Options{DurationColumn: "seconds", After: []string{"option"}}},
		{model.Default, synthetic.Reviews(40, 1), data.Options{}},
		{"fsrs", synthetic.Reviews(40, 1), data.Options{}},
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			path := saveText(t, c.text)
			m, run := trained(t, c.model, path, func(job *trainingtest.Job) { job.Reading = c.reading })
			batch, log := must(model.Load(run)), must(data.Read(path, c.reading))
			predict := func() []float32 {
				p := make([]float32, log.Len())
				batch.PredictView(timeline.Whole(log, 0), 1, p)
				return p
			}
			want, student := predict(), m.NewStudent("new")
			for row := 0; row < 200 && log.User.Codes[row] == log.User.Codes[0]; row++ {
				question := mastery.Question{Item: log.Item.At(row)}
				if log.Time != nil {
					question.Time = time.UnixMilli(int64(math.Round(1000 * log.Time[row])))
				}
				if got := student.Predict(question); !near.Equal(got, float64(want[row]), 1e-5) {
					t.Fatalf("row %d: the API gives %v and predict %v", row, got, want[row])
				}
				student.ObserveWith([]mastery.Facts{factsAt(log, row)}, mastery.Answer{Question: question, Correct: log.Outcome[row] == data.Correct})
				student = must(m.Restore(must(student.Save())))
			}

			row := slices.Index(log.Outcome[3:], data.Correct) + 3
			changes := []func(){}
			if c.model == model.Default {
				changes = append(changes, func() { log.Facts.Duration.Values[row] *= 9 })
			}
			if grades := log.Facts.Grade; grades != nil {
				changes = append(changes, func() { grades.Values[row] = 2 + float32(int(grades.Values[row]-1)%3) })
			}
			for _, column := range log.Facts.After {
				changes = append(changes, func() { column.Codes[row] = (column.Codes[row] + 1) % int32(len(column.Sets)) })
			}
			for i, change := range changes {
				change()
				got := predict()
				if !slices.Equal(got[:row+1], want[:row+1]) || slices.Equal(got, want) {
					t.Errorf("change %d to the facts of row %d moves its own prediction or an earlier one, or no later one", i, row)
				}
				want = got
			}
		})
	}
}
