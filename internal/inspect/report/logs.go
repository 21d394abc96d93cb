package report

import (
	"context"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/training"
	"mastery/internal/training/split"
)

// OfLog makes a teacher's page of a log alone. The item table may be nil. Counts are enough unless the log has skills or
// practice, and then it fits the default model. If that cannot be done, the page says why and does with counts.
func OfLog(ctx context.Context, log *data.Log, items *data.ItemTable) (*Run, error) {
	r := &Run{Moment: math.NaN(), Names: log.Names, log: log, source: fileNames(log.Paths)}
	if items != nil {
		r.Names = r.Names.With(schema.NamesOf(items.Renamed(log.QuestionIDs()).Items))
	}
	if log.Skills != nil || items != nil && items.QMatrix() != nil || hasPractice(log) {
		options := training.Options{
			Holdout: split.Options{Kind: split.None, Fold: split.NoFold}, Reading: data.Options(log.Settled),
		}
		trained, err := training.Fit(ctx, training.Logs{Data: log, ItemTable: items}, options)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			r.Unfitted = err
		default:
			r.Model = trained.Model
		}
	}
	r.takeWholeClass()
	return r, nil
}

// isOfLog reports whether the page is of a log alone, and so has no part on a model.
func (r *Run) isOfLog() bool { return r.path == "" }

// takeWholeClass puts every student of the log on the page, with those whose attempts had no answer.
func (r *Run) takeWholeClass() {
	r.students = distinct(r.log.User.Codes)
	for _, quiz := range r.log.Quizzes {
		for _, id := range slices.Sorted(maps.Keys(quiz.Idle)) {
			if code := r.log.User.IDs.Add(id); !slices.Contains(r.students, code) {
				r.students = append(r.students, code)
			}
			if name := quiz.Idle[id].Name; name != "" && name != id {
				r.Names = r.Names.With(data.Names{Students: map[string]string{id: name}})
			}
		}
	}
}

// isTest reports whether the students of a log had the same questions, about once each, so that their marks compare.
func isTest(log *data.Log) bool {
	density := float64(log.Len()) / float64(log.User.IDs.Len()) / float64(log.Item.IDs.Len())
	return log.Hints.ItemOrder != nil || density >= 0.6 && density <= 1.5
}

// hasPractice reports whether a student answered one item often enough to be judged on it, other than in a quiz.
func hasPractice(log *data.Log) bool {
	if isTest(log) {
		return false
	}
	answers := map[[2]int32]int{}
	for row, student := range log.User.Codes {
		pair := [2]int32{student, log.Item.Codes[row]}
		answers[pair]++
		if answers[pair] >= fewestForHelp {
			return true
		}
	}
	return false
}

// fileNames names some files by as little of their paths as tells them apart.
func fileNames(paths []string) string {
	paths = usertext.PublicPaths(paths)
	if len(paths) > 3 {
		return filepath.Base(paths[0]) + " and " + usertext.Count(len(paths)-1, "other file")
	} else if slices.Equal(paths, []string{"-"}) {
		return "standard input"
	}
	names := shortNames(paths)
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
