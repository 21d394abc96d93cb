package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mastery/data"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/training"
	"mastery/internal/training/testcontext"
)

// Set is one model's predictions of some answers.
type Set struct {
	Name    string
	Answers []metrics.Answer
	// Item follows Answers, and indexes Items. An answer's Student indexes Students.
	Item            []int32
	Students, Items []string

	// Warnings are doubts about how a file was read.
	Warnings []string
	// rows follows Answers with their rows in a file, from 1. It is nil for a set that was made in memory.
	rows []int32
	// burnedIn counts the answers that a run predicted and, by --burn-in, did not score.
	burnedIn int
	// Guards says what a run's guards did, or that none was let act.
	Guards []string
	// discounted has the answers that they left unscored.
	discounted map[try]bool
	// refit is nil but for a run that had validation rows.
	refit *bool
}

// Open reads the test predictions of a run, or a table with the columns user, item, correct and p.
func Open(path string) (*Set, error) {
	directory := path
	if filepath.Base(path) == model.FileName {
		directory = filepath.Dir(path)
	}
	for _, name := range []string{training.MetricsFile, training.StateFile, model.FileName} {
		if _, err := os.Stat(filepath.Join(directory, name)); err == nil {
			return openRun(path, directory)
		}
	}
	log, err := data.Read(path, data.Options{Format: "table", Continuous: []string{"p"}, SkillColumn: data.None, TimeColumn: data.None})
	if err != nil {
		return nil, fmt.Errorf("%s must be a run, or a table with the columns user, item, correct and p: %w", path, err)
	}
	return newSet(path, log, log.Continuous[0].Values, nil)
}

func openRun(name, directory string) (*Set, error) {
	result, err := training.ReadResult(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no finished run, and so no predictions; finish it with train --resume, or give a file that mastery predict wrote", directory)
	} else if err != nil {
		return nil, err
	}
	if result.Rows.Test == 0 && result.Rows.Train > 0 {
		return nil, fmt.Errorf("%s held out no test rows; give a file that mastery predict wrote with it", directory)
	}
	log, p, err := model.ReadPredictions(filepath.Join(directory, training.PredictionsFile))
	if err != nil {
		return nil, err
	}
	// Only the context says which rows a burn-in or the log's format left unscored.
	var places []int32
	if result.Test.Rows != log.Len() {
		if places, err = testcontext.LoadPlaces(filepath.Join(directory, training.ContextFile), log.Len()); err != nil {
			return nil, fmt.Errorf("finding which answers %s scored: %w", directory, err)
		}
	}
	s, err := newSet(name, log, p, places)
	if err != nil {
		return nil, err
	}
	if result.Rows.Valid > 0 {
		s.refit = &result.Refit
	}
	s.Guards = result.GuardLines()
	if len(result.Guards) > 0 && places != nil {
		s.discounted = unscoredTries(log, places)
	}
	return s, nil
}

// Unfairness returns a warning if some of the runs learned from their validation rows and others did not, or else "".
func Unfairness(sets []*Set) string {
	names := map[bool][]string{}
	for _, s := range sets {
		if s.refit != nil {
			names[*s.refit] = append(names[*s.refit], s.Name)
		}
	}
	if len(names) < 2 {
		return ""
	}
	return fmt.Sprintf("%s learned from the validation rows too, and %s did not; to treat them alike, train all with --refit=false",
		strings.Join(names[true], ", "), strings.Join(names[false], ", "))
}

// newSet takes the rows that have an outcome and, if there are places, one of those.
func newSet(name string, log *data.Log, p []float32, places []int32) (*Set, error) {
	s := &Set{Name: name, Students: log.User.IDs.Names(), Items: log.Item.IDs.Names(), Warnings: log.Warnings}
	for row, outcome := range log.Outcome {
		switch {
		case outcome == data.Unanswered:
		case places != nil && places[row] < 0:
			s.burnedIn++
		case !(p[row] >= 0 && p[row] <= 1):
			return nil, fmt.Errorf("%s, row %d under the header: p is %v; give every answer a probability from 0 to 1", log.Source, row+1, p[row])
		default:
			s.Answers = append(s.Answers, metrics.Answer{Student: log.User.Codes[row], P: p[row], Correct: outcome == data.Correct})
			s.Item, s.rows = append(s.Item, log.Item.Codes[row]), append(s.rows, int32(row+1))
		}
	}
	if len(s.Answers) == 0 {
		return nil, fmt.Errorf("%s has no outcomes to score; fill in its column correct", log.Source)
	}
	return s, nil
}
