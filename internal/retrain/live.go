package retrain

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/guard"
	"mastery/internal/training/ledger"
)

// liveRun is a model that is or was served, with what its run says of it.
type liveRun struct {
	*model.Model
	// served also knows the items of the course's catalogue.
	served *model.Model
	// trustsLog is set where it was trained with no guards.
	trustsLog bool
	// ledger is nil where it is not known what the model has learned from.
	ledger *ledger.Ledger
	// names are those of its answers, if a retraining made it.
	names []int64
}

// openLive reads a run's directory, or a model's file.
func openLive(path string) (*liveRun, error) {
	m, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	run := &liveRun{Model: m, served: m}
	directory := directoryOf(path)
	if result, err := training.ReadResult(directory); err == nil {
		run.trustsLog = result.Holdout.TrustLog
	}
	fingerprint, err := m.Fingerprint()
	if err != nil {
		return nil, err
	}
	run.names = readNames(directory, fingerprint)
	if run.ledger, err = training.LoadLedger(directory, m); err != nil {
		return nil, err
	}
	return run, nil
}

// directoryOf returns the run that a model's file belongs to. Any other path comes back as it is.
func directoryOf(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() && filepath.Base(path) == model.FileName {
		return filepath.Dir(path)
	}
	return path
}

// knowsItsPast reports whether the answers that the model has learned from can be told from others.
func (r *liveRun) knowsItsPast() bool { return r.ledger != nil || r.Untrained || r.TrainedUntil != nil }

// unmet lists the rows of a log that were not in the model's own, in time. It lists all if that is not known.
func (r *liveRun) unmet(log *schema.Log) (rows []int32) {
	isMet := func(row int) bool { return r.TrainedUntil != nil && log.Time[row] <= *r.TrainedUntil }
	if r.names != nil {
		isNamed := named(log, r.names)
		isMet = func(row int) bool { return isNamed[row] }
	} else if r.ledger != nil {
		parts := r.ledger.Parts(log)
		isMet = func(row int) bool { return parts[row] != 0 }
	}
	for row := range log.Len() {
		if !isMet(row) {
			rows = append(rows, int32(row))
		}
	}
	sortInTime(log, rows)
	return rows
}

// hasOtherSkills reports whether an item that the model was trained on has lost the skills that it had then.
func (r *liveRun) hasOtherSkills(log *schema.Log, items []schema.Item) bool {
	e := r.Encoder
	log = guard.MarkCopies(log, r.Copies) // which joins their skills, as training did
	isSame := map[features.ID]bool{}
	compare := func(item string, names []string) {
		id := e.Items.ID(item)
		if len(names) == 0 || !e.Items.IsTrained(id) || isSame[id] {
			return
		}
		var skills []features.ID
		for _, name := range names {
			skills = append(skills, e.Skills.ID(name))
		}
		slices.Sort(skills)
		isSame[id] = slices.Equal(slices.Compact(skills), slices.Sorted(slices.Values(e.SkillsOf(id))))
	}
	for _, item := range items {
		compare(item.ID, item.Skills)
	}
	if e.SkillSource != features.FromQMatrix && log.Skills != nil {
		for row := range log.Len() {
			compare(log.Item.At(row), log.Skills.Names(log.Skills.At(row)))
		}
	}
	return slices.Contains(slices.Collect(maps.Values(isSame)), false)
}
