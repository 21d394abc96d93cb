package fitting

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
	"mastery/internal/features"
)

// priorLogit gives a new student about two chances in three on an average item.
const priorLogit = 0.6

// Prior returns the encoder of a course that has no answers. The strings say how its table was understood.
func Prior(table *schema.ItemTable) (*features.Encoder, []string, error) {
	authored, reading, err := readDifficulties(table)
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(table.Items))
	for i, item := range table.Items {
		names[i] = item.ID
	}
	e := &features.Encoder{Users: features.NewVocabulary(nil, 0), Items: features.NewVocabulary(names, 0), Authored: authored}
	e.Tracker = features.DefaultTracker()
	e.Tracker.Timed, e.Tracker.Baseline = true, &features.Baseline{Intercept: priorLogit}
	notes := []string{reading}
	if q := table.QMatrix(); q != nil {
		e.SkillSource, e.Skills = features.FromQMatrix, features.NewVocabulary(q.Skills.IDs.Names(), q.Skills.IDs.Len())
		sets := e.Skills.LookUpSets(&q.Skills)
		for _, set := range q.Skills.Codes {
			e.ItemSkills = append(e.ItemSkills, sets[set])
		}
	} else {
		e.SkillSource, e.Skills = features.FromItems, e.Items
		for item := range features.ID(len(names)) {
			e.ItemSkills = append(e.ItemSkills, []features.ID{item})
		}
		notes = append(notes, "the table has no skills, so each item is its own")
	}
	if err := e.AdoptItems(table.Items); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", table.Source, err)
	}
	e.AverageSkills()
	e.LayOut()
	return e, notes, nil
}

// readDifficulties finds the scale of a table's difficulties, and says what it is.
func readDifficulties(table *schema.ItemTable) (a *features.Authored, reading string, err error) {
	var numbers []float64
	words, blanks := map[string]float64{}, 0
	for _, item := range table.Items {
		switch value, isWord, ok := features.ParseDifficulty(item.Difficulty()); {
		case !ok:
			blanks++ // or unreadable, which the encoder refuses
		case isWord:
			words[item.Difficulty()] = value
		default:
			numbers = append(numbers, value)
		}
	}
	a = &features.Authored{}
	switch {
	case len(words) > 0 && len(numbers) > 0:
		return nil, "", fmt.Errorf("%s has both numbers and words as difficulties, which cannot be compared; write them all in one way",
			table.Source)
	case len(words) > 0:
		sorted := slices.Sorted(maps.Keys(words))
		slices.SortStableFunc(sorted, func(a, b string) int { return int(words[a] - words[b]) })
		reading = "difficulty is read as words, from the easiest to the hardest: " + usertext.List(sorted)
	case len(numbers) == 0 || slices.Min(numbers) == slices.Max(numbers):
		return a, "no difficulty tells the items apart, so they start out equally hard", nil
	default:
		a.Mean, a.Deviation = stat.PopMeanStdDev(numbers, nil)
		low, high := float32(slices.Min(numbers)), float32(slices.Max(numbers))
		reading = fmt.Sprintf("difficulty is read as numbers, from %v for the easiest item to %v for the hardest", low, high)
		if low >= 0 && high <= 1 {
			reading += " (if it is the share of correct answers, give 1 minus it)"
		}
	}
	if blanks > 0 {
		reading += "; it is taken as average for " + usertext.Count(blanks, "item") + " with none"
	}
	return a, reading, nil
}
