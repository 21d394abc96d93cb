package report

import (
	"slices"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/features/timeline"
	"mastery/internal/migrate/logcopy"
	"mastery/internal/training/guard"
)

// learned is what a run can tell of whether it was trained on some answers.
type learned int

const (
	cannotTell learned = iota
	noSign
	wasTrained
)

// leastOverlap is the share of shared answers from which a score is not to be trusted.
const leastOverlap = 0.01

// learnedOf compares the rows that a view asks with those that the run was trained on.
func (r *Run) learnedOf(view *timeline.View) learned {
	if r.result != nil && view.Len() > 0 && r.result.LearnedFrom(view.Log()) {
		return wasTrained
	} else if !r.keepsLog() {
		return cannotTell
	}
	var fitted []int32
	for row := range int32(r.kept.Log.Len()) {
		if _, isTest := slices.BinarySearch(r.kept.TestRows, row); !isTest {
			fitted = append(fitted, row)
		}
	}
	trained, asked := r.kept.Log.Select(fitted), view.Log().Select(slices.Sorted(view.Asked()))
	asked.User.IDs = asKept(asked, trained)
	if guard.Overlap(trained, asked) >= leastOverlap {
		return wasTrained
	}
	return noSign
}

// asKept returns a log's students under the ids that a run's copy of its log would give them.
func asKept(log, kept *data.Log) data.Vocabulary {
	isShown := map[string]bool{}
	for _, id := range kept.User.IDs.Names() {
		isShown[id] = true
	}
	ids := slices.Clone(log.User.IDs.Names())
	for i, id := range ids {
		if !isShown[id] {
			ids[i] = logcopy.Pseudonym(id)
		}
	}
	return schema.VocabularyOf(ids)
}
