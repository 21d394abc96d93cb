package training_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mastery/data"
	"mastery/internal/base/near"
	"mastery/internal/base/synthetic"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/split"
	"mastery/internal/training/trainingtest"
	"mastery/internal/tutor"
)

const reviewsHeader = "user,card_id,review_time,review_rating\n"

// habits returns a learner's reviews from December to April, past a change to daylight saving. On the zone's clock,
// sessions are in turn at 23:30 and 00:30. Times are written in a layout, or else as seconds.
func habits(t *testing.T, learner string, seed uint64, zoneName, layout string) string {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	must(t, zone, err)
	var text strings.Builder
	for _, line := range strings.Fields(synthetic.Reviews(125, seed))[1:] {
		cells := strings.Split(line, ",")
		milliseconds, _ := strconv.ParseInt(cells[1], 10, 64)
		at := time.UnixMilli(milliseconds).UTC() // soon after 09:00
		hour := []int{0, 23}[at.YearDay()%2]
		moment := time.Date(at.Year(), at.Month(), at.Day(), hour, 30+at.Minute(), at.Second(), 0, zone)
		written := strconv.FormatInt(moment.Unix(), 10)
		if layout != "" {
			written = moment.Format(layout)
		}
		fmt.Fprintf(&text, "%s,%s,%s,%s\n", learner, cells[0], written, cells[2])
	}
	return text.String()
}

func trainCards(t *testing.T, name, rows string, change func(*trainingtest.Job)) (*training.Result, *model.Model, *data.Log) {
	t.Helper()
	job := named(name).job(t, write(t, []byte(reviewsHeader+rows)))
	job.Reading, job.Split.Kind, job.Settings.Epochs = data.Options{}, split.Time, 1
	if change != nil {
		change(&job)
	}
	result, m := train(t, job)
	log, err := data.Read(job.Data, job.Reading)
	return result, m, must(t, log, err)
}

func areNear[T float32 | float64](a, b []T, tolerance float64) bool {
	return len(a) > 0 && slices.EqualFunc(a, b, func(x, y T) bool { return near.Equal(float64(x), float64(y), tolerance) })
}

func TestTheSameHabitsInAnotherZoneGiveTheSameResult(t *testing.T) {
	const zone = "America/Los_Angeles"
	var ofOtherHour []float64
	for _, hour := range []string{"", "8"} {
		reading := func(zone string) func(*trainingtest.Job) {
			return func(j *trainingtest.Job) { j.Reading = data.Options{TimeZone: zone, DayStarts: hour} }
		}
		want, m, log := trainCards(t, "fsrs", habits(t, "a", 1, "UTC", ""), reading(""))
		if slices.Equal(want.Parameters, ofOtherHour) {
			t.Error("the hour makes no difference")
		}
		ofOtherHour = want.Parameters
		wantP := predict(m, log, 1)
		for _, c := range []struct {
			layout, flag string
			isSame       bool
		}{{"", zone, true}, {time.DateTime, zone, true}, {time.RFC3339, "", true}, {"", "", false}} {
			got, m, log := trainCards(t, "fsrs", habits(t, "a", 1, zone, c.layout), reading(c.flag))
			fitsAlike := areNear(got.Parameters, want.Parameters, 1e-9)
			if fitsAlike != c.isSame || areNear(predict(m, log, 1), wantP, 1e-6) != c.isSame {
				t.Errorf("%+v from the hour %q gives %v, and UTC %v", c, hour, got.Parameters, want.Parameters)
			}
			if c.isSame && got.Spaced.Rows != want.Spaced.Rows {
				t.Errorf("%+v has %d spaced reviews, want %d", c, got.Spaced.Rows, want.Spaced.Rows)
			}
		}
	}
}

func TestAServedStudentHasTheModelsDays(t *testing.T) {
	var schedules [2][]float64
	for i, zone := range []string{"UTC", "Asia/Tokyo"} {
		_, m, log := trainCards(t, "fsrs", habits(t, "a", 1, zone, time.RFC3339), nil)
		student := tutor.New(m).NewStudent("a")
		for row := range 300 {
			answer := tutor.Answer{Correct: log.Outcome[row] == data.Correct}
			answer.Item, answer.Time = log.Item.At(row), time.Unix(int64(log.Time[row]), 0)
			student.Observe(&answer)
		}
		plan, err := tutor.NewPlan(m, "item", 0)
		now := slices.Max(log.Time[:300]) + 3600
		reviews, err := tutor.NewChooser(m).Schedule(student, must(t, plan, err), now)
		for _, review := range must(t, reviews, err) {
			mastery := student.MasteryOf(m.Encoder.Skills.ID(review.Skill), now)
			schedules[i] = append(schedules[i], float64(review.Recall), review.Days(), float64(mastery))
		}
	}
	if !areNear(schedules[0], schedules[1], 1e-6) {
		t.Errorf("the schedules differ:\n%v\n%v", schedules[0], schedules[1])
	}
}

// Tokyo has no daylight saving, so the seconds between reviews, which the default model also reads, stay the same.
func TestTheDefaultModelCountsTheLearnersDays(t *testing.T) {
	_, m, log := trainCards(t, model.Default, habits(t, "a", 1, "UTC", ""), nil)
	_, other, otherLog := trainCards(t, model.Default, habits(t, "a", 1, "Asia/Tokyo", time.RFC3339), nil)
	if m.Encoder.Memory == nil || !areNear(predict(m, log, 1), predict(other, otherLog, 1), 1e-5) {
		t.Error("the predictions differ")
	}
}

func TestEachLearnerGetsTheParametersOfAllTheirOwnReviews(t *testing.T) {
	rows := habits(t, "a", 1, "Asia/Tokyo", time.RFC3339) + habits(t, "b", 2, "America/New_York", time.RFC3339)
	both, _, _ := trainCards(t, "fsrs", rows, nil)
	for seed, learner := range []string{"a", "b"} {
		_, alone, _ := trainCards(t, "fsrs", habits(t, learner, uint64(seed+1), "UTC", ""), func(j *trainingtest.Job) {
			j.Split.Kind, j.Settings.Epochs = split.None, 40
		})
		if want := alone.Memory().Parameters[:]; !areNear(both.LearnerParameters[learner], want, 1e-6) {
			t.Errorf("%s has %v, want %v", learner, both.LearnerParameters[learner], want)
		}
	}
}

func TestSpacedReviewsAreScoredFirst(t *testing.T) {
	// Each card is met on two days, twice on each, so a quarter of the reviews are spaced. Only those fail.
	var rows strings.Builder
	for card := range 100 {
		for i, rating := range []int{3, 3, 1, 3} {
			fmt.Fprintf(&rows, "a,%d,%d,%d\n", card, 1_700_000_000+(2*card+i/2)*86_400+i, rating)
		}
	}
	for _, name := range []string{"fsrs", "irt"} {
		result, _, _ := trainCards(t, name, rows.String(), nil)
		if result.Spaced.Rows != result.Test.Rows/4 || !strings.Contains(result.Spaced.Undefined, "all are wrong") ||
			!strings.HasPrefix(strings.Split(result.String(), "\n")[2], "spaced test") {
			t.Errorf("the result is\n%s", result)
		}
	}
}

func TestAnInactiveCardIsNeitherDueNorFitted(t *testing.T) {
	rows := habits(t, "a", 1, "UTC", "")
	_, m, log := trainCards(t, "fsrs", rows, nil)
	log.Hints.Inactive = map[string]bool{"3": true}
	m, _, err := m.WithItems(log.Hints.Retired())
	must(t, m, err)
	chooser := tutor.NewChooser(m)
	chooser.Exposure = tutor.NewExposure(1)
	chooser.Offer(nil)
	chooser.Name(log)
	for _, by := range []string{"item", "skill"} {
		plan, err := tutor.NewPlan(m, by, 0.99)
		class := tutor.Class{Tutor: tutor.New(m), Log: log, Threads: 1}
		scheduled, err := class.Schedule(chooser, must(t, plan, err), 2e9)
		for _, reviews := range must(t, scheduled, err) {
			isGiven := func(card string) bool {
				return slices.ContainsFunc(reviews, func(r tutor.Review) bool {
					return r.Item == card || by == "item" && r.Skill == card
				})
			}
			if isGiven("3") || !isGiven("4") {
				t.Errorf("by %s, card 3 is given: %v, and card 4: %v", by, isGiven("3"), isGiven("4"))
			}
		}
	}
	options := training.Options{Model: "fsrs", Holdout: split.Options{Fold: split.NoFold}}
	trained, err := training.Fit(t.Context(), training.Logs{Data: log}, options)
	others := slices.DeleteFunc(strings.Fields(rows), func(row string) bool { return strings.HasPrefix(row, "a,3,") })
	want, _, _ := trainCards(t, "fsrs", strings.Join(others, "\n"), nil)
	if got := must(t, trained, err).Result.Parameters; !areNear(got, want.Parameters, 1e-6) {
		t.Errorf("the parameters are %v, want %v", got, want.Parameters)
	}
}
