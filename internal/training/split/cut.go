package split

import (
	"slices"

	"mastery/internal/base/random"
	"mastery/internal/features/timeline"
)

// cut moves one fold of the training rows to a part, in units that are students, groups or items.
func (s *Split) cut(part timeline.Part, folds, fold int) {
	if s.cuts == Item {
		s.cutItems(part, folds, fold)
		return
	}
	isTraining := func(row int32) bool { return s.parts[row] == timeline.Training }
	eachUnit := func(history []int32, visit func(rows []int32)) {
		if s.cuts == Strong {
			if slices.ContainsFunc(history, isTraining) {
				visit(history)
			}
			return
		}
		for group := range s.Groups(history) {
			if slices.ContainsFunc(group, isTraining) {
				visit(group)
			}
		}
	}

	var held []bool
	var pasts []timeline.Part
	for history := range s.Students() {
		first := len(held)
		eachUnit(history, func(rows []int32) { held, pasts = append(held, false), append(pasts, s.pastOf(rows...)) })
		if s.cuts == Time {
			for i := range lastAfter(pasts[first:], part, folds) {
				held[len(held)-1-i] = true
			}
		}
	}
	if s.cuts != Time {
		held = s.drawAfter(pasts, part, folds, fold)
	}

	for history := range s.Students() {
		eachUnit(history, func(rows []int32) {
			for _, row := range rows {
				if held[0] && isTraining(row) {
					s.parts[row] = part
				}
			}
			held = held[1:]
		})
	}
}

// draw marks the units of one fold, or none if there is only one unit.
func (s *Split) draw(units int, part timeline.Part, folds, fold int) []bool {
	held := make([]bool, units)
	for i := fold; i < units && units > 1; i += folds {
		held[i] = true
	}
	// Every fold is shuffled alike, so the folds of one seed are a partition.
	random.Stream(s.seed, "split", int(part)).Shuffle(units, func(i, j int) { held[i], held[j] = held[j], held[i] })
	return held
}

// KeepTogether moves each twin to the side of the one who stands for them, where whole students were cut from one file.
func (s *Split) KeepTogether(twins map[int32]int32) {
	if s.cuts != Strong || len(twins) == 0 || s.wasCut == nil {
		return
	}
	sides := make([]timeline.Part, s.log.User.IDs.Len())
	for row, student := range s.log.User.Codes {
		if s.wasCut[row] {
			sides[student] = s.parts[row]
		}
	}
	for row, student := range s.log.User.Codes {
		if first, isTwin := twins[student]; isTwin && s.wasCut[row] && sides[first] != 0 {
			s.parts[row] = sides[first]
		}
	}
}
