package sweep

import (
	"fmt"
	"slices"

	"mastery/internal/training"
)

// Mark says how a figure stands among those of its log.
type Mark string

// The marks. A figure that is worse beyond noise has none.
const (
	Best Mark = "best"
	Tied Mark = "tied"
)

// Judge compares models, given the run directory of each in every trial. It returns their marks by metric.
type Judge func(trials [][]string) (map[string][]Mark, error)

// Rank marks the best of each log's complete cells, and those that are not told apart from it.
func (s *Summary) Rank(judge Judge) {
	var logs []*source
	rivals := map[*source][]*cell{}
	for _, c := range s.cells {
		if c.partial {
			continue
		}
		if rivals[c.log] == nil {
			logs = append(logs, c.log)
		}
		rivals[c.log] = append(rivals[c.log], c)
	}
	for _, log := range logs {
		if err := rank(rivals[log], judge); err != nil {
			s.unranked = append(s.unranked, fmt.Sprintf("Nothing is marked for %s: %v.", log.name, err))
		}
	}
}

func rank(cells []*cell, judge Judge) error {
	if len(cells) < 2 {
		return nil
	}
	trials := make([][]string, len(cells[0].directories))
	for _, c := range cells {
		for i, directory := range c.directories {
			trials[i] = append(trials[i], directory)
		}
	}
	marks, err := judge(trials)
	for metric, ofCells := range marks {
		for i, mark := range ofCells {
			cells[i].marks[metric] = mark
		}
	}
	return err
}

// refitMark follows the figures of runs that learned from the validation rows too, beside others that did not.
const refitMark = "†"

func (c *cell) hasRefit(refit bool) bool {
	return slices.ContainsFunc(c.results, func(r *training.Result) bool { return r.Refit == refit })
}

// refits is true, false or mixed, or blank without results.
func (c *cell) refits() string {
	if len(c.results) == 0 {
		return ""
	} else if c.hasRefit(true) && c.hasRefit(false) {
		return "mixed"
	}
	return fmt.Sprint(c.hasRefit(true))
}

// isFavoured reports whether the cell's runs learned from more rows than some others of its log.
func (s *Summary) isFavoured(c *cell) bool {
	return c.hasRefit(true) && slices.ContainsFunc(s.cells, func(other *cell) bool { return other.log == c.log && other.hasRefit(false) })
}

// repeatsItself reports whether folds chose the validation rows alone, so that refitting undoes them.
func (c *cell) repeatsItself() bool {
	return len(c.log.folds) > 1 && slices.ContainsFunc(c.results, func(r *training.Result) bool { return r.Refit && r.Fingerprints["test"] != "" })
}

func (s *Summary) fairnessNotes() (notes []string) {
	if slices.ContainsFunc(s.cells, s.isFavoured) {
		notes = append(notes, refitMark+" Fitted again on the validation rows too, and so on more rows than the others. refit = false under [[log]] treats all alike.")
	}
	if slices.ContainsFunc(s.cells, (*cell).repeatsItself) {
		notes = append(notes, "The folds only choose the validation rows, so a model that is fitted again learns from the same rows in each, and its spread is too small.")
	}
	for _, c := range s.cells {
		for _, line := range c.guardLines() {
			if note := c.log.name + ": " + line + "."; !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return append(notes, s.unranked...)
}

// guardLines says what the guards did in the cell's first run. They see the same log in all.
func (c *cell) guardLines() []string {
	if len(c.results) == 0 {
		return nil
	}
	return c.results[0].GuardLines()
}
