package retrain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/learn"
	"mastery/internal/training"
	"mastery/internal/training/split"
)

const (
	students, items = 40, 30
	// firstDay is 2024-01-01.
	firstDay = 1_704_067_200
)

type answer struct {
	student, item string
	correct       bool
	time          float64
}

// school is a simulated course, with a link to its live run.
type school struct {
	*testing.T
	directory string
	random    *rand.Rand
	answers   []answer
	days      int
	// ease is added to the logit of every answer.
	ease     float64
	items    []schema.Item
	erasures int64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newSchool has had some days of answers.
func newSchool(t *testing.T, days int) *school {
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege there")
	}
	s := &school{T: t, directory: t.TempDir(), random: rand.New(rand.NewPCG(1, 2)), ease: 0.7}
	for range days {
		s.passDay()
	}
	return s
}

// passDay has each student give ten answers by the Rasch model, and returns where those begin.
func (s *school) passDay() (first int) {
	first = len(s.answers)
	for student := range students {
		for i := range 10 {
			item := s.random.IntN(items)
			logit := s.ease + 1.2*math.Sin(float64(student)) + 1.5*math.Cos(float64(item))
			s.answers = append(s.answers, answer{
				fmt.Sprint("pupil-", student), fmt.Sprint("item-", item), s.random.Float64() < 1/(1+math.Exp(-logit)),
				float64(firstDay + s.days*timeline.Day + 60*(10*student+i)),
			})
		}
	}
	s.days++
	return first
}

func (s *school) invert(first, end int) {
	for i := first; i < end; i++ {
		s.answers[i].correct = !s.answers[i].correct
	}
}

func (s *school) erase(student string) {
	s.answers = slices.DeleteFunc(s.answers, func(a answer) bool { return a.student == student })
	s.erasures++
}

func (s *school) log() *schema.Log {
	log := &schema.Log{Source: "the school"}
	for _, a := range s.answers {
		outcome := schema.Wrong
		if a.correct {
			outcome = schema.Correct
		}
		log.User.Append(a.student)
		log.Item.Append(a.item)
		log.Outcome, log.Time = append(log.Outcome, outcome), append(log.Time, a.time)
	}
	return log
}

func (s *school) path(name string) string { return filepath.Join(s.directory, name) }

func (s *school) fit(name, out string, settings learn.Values, logs training.Logs) *model.Model {
	options := training.Options{Model: name, Settings: settings, Threads: 1, Directory: s.path(out)}
	options.Holdout = split.Options{Kind: split.None, Fold: split.NoFold}
	return must(training.Fit(s.Context(), logs, options)).Model
}

// start trains the run "first" on the answers so far, and links to it.
func (s *school) start(name string, settings learn.Values) *school {
	logs := training.Logs{}
	if len(s.answers) > 0 {
		logs.Data = s.log()
	}
	if s.items != nil {
		logs.ItemTable = &schema.ItemTable{Items: s.items}
	}
	s.fit(name, "first", settings, logs)
	must(0, os.Symlink("first", s.path("live")))
	return s
}

func (s *school) options() Options {
	read := func(_ context.Context, e *features.Encoder) (Course, error) {
		course := Course{Log: s.log(), Items: slices.Clone(s.items), Erasures: s.erasures}
		for _, name := range e.ItemNames() { // as the store's catalogue does
			if !slices.ContainsFunc(s.items, func(item schema.Item) bool { return item.ID == name }) {
				course.Items = append(course.Items, schema.Item{ID: name})
			}
		}
		return course, nil
	}
	return Options{Link: s.path("live"), Read: read, Keep: 3, Threads: 1, Say: func(string) {}}
}

// night retrains, and checks the outcome against the link.
func (s *school) night(wantSwap bool, wantReason string) *Outcome {
	s.Helper()
	before := must(os.Readlink(s.path("live")))
	outcome, err := Run(s.Context(), s.options())
	if err != nil {
		s.Fatal(err)
	}
	hasMoved := must(os.Readlink(s.path("live"))) != before
	if outcome.Swapped != wantSwap || hasMoved != wantSwap || !strings.Contains(outcome.Reason, wantReason) {
		s.Fatalf("the link has moved: %t; %swant swapped: %t, and %q", hasMoved, outcome, wantSwap, wantReason)
	}
	return outcome
}

func (s *school) live() *model.Model { return must(model.Load(s.path("live"))) }

// checkLearned compares the number of rows that the live model was trained on.
func (s *school) checkLearned(want int) {
	s.Helper()
	rows := must(training.ReadResult(s.path("live"))).Rows
	if rows.Train+rows.Valid != want || rows.Test != 0 {
		s.Errorf("the live run has the rows %+v, want %d to learn from", rows, want)
	}
}

func (s *school) checkRuns(want ...string) {
	s.Helper()
	var names []string
	for _, entry := range must(os.ReadDir(s.directory)) {
		if entry.IsDir() && entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	if !slices.Equal(names, want) {
		s.Errorf("the runs are %q, want %q", names, want)
	}
}
