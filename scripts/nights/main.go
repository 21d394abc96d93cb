// Nights replays a log with times as a course that grows, and retrains it each night. It scores the served model on
// each next day beside one that is trained afresh, and counts the nights that are held back when they are inverted.
//
//	go run ./scripts/nights [--nights N] [--first SHARE] [--model NAME] [reading flags] FILE...
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"mastery/data"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/retrain"
	"mastery/internal/training"
	"mastery/internal/training/logflags"
	"mastery/internal/training/split"
	"mastery/internal/tutor"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// course is a log with its rows in the order of time.
type course struct {
	log  *data.Log
	rows []int32
}

// upTo returns the first answers, each student's together, and which rows of that are past the first known.
func (c course) upTo(known, end int) (part *data.Log, isNew []bool) {
	rows := slices.Sorted(slices.Values(c.rows[:end]))
	isNew = make([]bool, end)
	for _, row := range c.rows[known:end] {
		place, _ := slices.BinarySearch(rows, row)
		isNew[place] = true
	}
	return c.log.Select(rows), isNew
}

func (c course) train(name string, end int, directory string) *model.Model {
	part, _ := c.upTo(end, end)
	options := training.Options{Model: name, Threads: 1, Directory: directory}
	options.Holdout = split.Options{Kind: split.None, Fold: split.NoFold}
	return must(training.Fit(context.Background(), training.Logs{Data: part}, options)).Model
}

// loss sums a model's log loss on the answers from known to end, with items learning live.
func (c course) loss(m *model.Model, known, end int) (sum float64) {
	part, isNew := c.upTo(known, end)
	view, p := timeline.Whole(part, 0), make([]float32, end)
	m.PredictView(view, 1, p)
	shifts, _ := tutor.New(m).Shifts(view, p, 1)
	for row, outcome := range part.Outcome {
		if isNew[row] {
			sum += metrics.LogLoss(tutor.Shifted(p[row], shifts[row]), outcome == data.Correct)
		}
	}
	return sum
}

// retrain inverts the answers from sound to end.
func (c course) retrain(link string, sound, end int) *retrain.Outcome {
	part, isInverted := c.upTo(sound, end)
	for row := range part.Outcome {
		if isInverted[row] {
			part.Outcome[row] = data.Correct - part.Outcome[row]
		}
	}
	read := func(context.Context, *features.Encoder) (retrain.Course, error) {
		return retrain.Course{Log: part}, nil
	}
	options := retrain.Options{Link: link, Read: read, Keep: 2, Threads: 1, Say: func(string) {}}
	return must(retrain.Run(context.Background(), options))
}

func newLink(directory, name, run string) string {
	link := filepath.Join(directory, name)
	if err := os.Symlink(run, link); err != nil {
		log.Fatal(err)
	}
	return link
}

func main() {
	var reading data.Options
	logflags.Register(pflag.CommandLine, &reading)
	nights := pflag.Int("nights", 25, "`number` of nights")
	share := pflag.Float64("first", 0.1, "`share` of the answers that the first model learns from")
	name := pflag.String("model", model.Default, "`name` of the model")
	pflag.Parse()
	c := course{log: must(data.ReadAll(pflag.Args(), reading))}
	if c.log.Time == nil {
		log.Fatal("the log has no times")
	}
	for row, outcome := range c.log.Outcome {
		if outcome != data.Unanswered {
			c.rows = append(c.rows, int32(row))
		}
	}
	slices.SortStableFunc(c.rows, func(a, b int32) int { return cmp.Compare(c.log.Time[a], c.log.Time[b]) })
	first := int(*share * float64(len(c.rows)))
	endOf := func(day int) int { return first + (len(c.rows)-first)*day/(*nights+1) }

	directory := must(os.MkdirTemp("", "nights"))
	defer os.RemoveAll(directory)
	frozen := c.train(*name, first, filepath.Join(directory, "first"))
	link := newLink(directory, "live", "first")
	var served, afresh, never float64
	var swaps, alarms, caught int
	for night := 1; night <= *nights; night++ {
		end, next := endOf(night), endOf(night+1)
		probe := newLink(directory, fmt.Sprint("probe", night), must(os.Readlink(link)))
		inverted := c.retrain(probe, endOf(night-1), end)
		outcome := c.retrain(link, end, end)
		if outcome.Swapped {
			swaps++
		}
		isCaught := inverted.Held != nil && inverted.Answers <= endOf(night-1)
		if isCaught {
			caught++
		}
		alarms += min(len(outcome.Held), 1)
		served += c.loss(must(model.Load(link)), end, next)
		afresh += c.loss(c.train(*name, end, ""), end, next)
		never += c.loss(frozen, end, next)
		log.Printf("night %d, afresh %t, held if inverted %t: %s", night, outcome.Afresh, isCaught, outcome.Reason)
	}
	scored := float64(len(c.rows) - endOf(1))
	fmt.Printf("%d answers, %d nights: %d deployed, %d with sound answers held, %d held when inverted\n",
		len(c.rows), *nights, swaps, alarms, caught)
	fmt.Printf("log loss of the next day: served %.4f, trained afresh %.4f, never retrained %.4f\n",
		served/scored, afresh/scored, never/scored)
}
