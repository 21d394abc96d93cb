package split

import (
	"slices"

	"mastery/internal/base/random"
	"mastery/internal/features/timeline"
)

// Fold is one turn of cross-validation.
type Fold struct{ Training, Validation *timeline.View }

// Folds deals the students of the training and validation rows into that many folds, or fewer if there are fewer
// students. It returns nil unless there are two, and the validation rows are whole students that the split has chosen.
func (s *Split) Folds(count int) (folds []Fold) {
	const fitted = timeline.Training | timeline.Validation
	students := slices.Collect(s.View(fitted, fitted).Histories())
	if s.cuts != Strong || s.validationGiven || len(students) < 2 {
		return nil
	}
	count = min(count, len(students))
	order := random.Stream(s.seed, "cross-validation", 0).Perm(len(students))
	for fold := range count {
		turn := *s
		turn.parts = slices.Clone(s.parts)
		for student, rows := range students {
			part := timeline.Training
			if order[student]%count == fold {
				part = timeline.Validation
			}
			for _, row := range rows {
				if s.parts[row]&fitted != 0 {
					turn.parts[row] = part
				}
			}
		}
		folds = append(folds, Fold{turn.View(timeline.Training, timeline.Training), turn.View(timeline.Validation, timeline.Training)})
	}
	return folds
}
