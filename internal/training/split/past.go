package split

import (
	"fmt"
	"slices"

	"mastery/internal/features/timeline"
)

// barredFrom returns the parts after which a row cannot be held out in this one: it has shaped the earlier model.
func barredFrom(part timeline.Part) timeline.Part {
	if part == timeline.Test {
		return timeline.Training | timeline.Validation
	}
	return timeline.Training
}

// pastOf joins the parts that some rows played for the earlier model.
func (s *Split) pastOf(rows ...int32) (parts timeline.Part) {
	if s.past != nil {
		for _, row := range rows {
			parts |= s.past[row]
		}
	}
	return parts
}

// reclaim takes the rows that have shaped the earlier model out of the parts that files or a date put them in.
func (s *Split) reclaim() error {
	tested, left := 0, 0
	for row, past := range s.past {
		if part := s.parts[row]; part > timeline.Training && past&barredFrom(part) != 0 {
			if s.parts[row] = past; part == timeline.Test {
				tested++
			}
		} else if part == timeline.Test {
			left++
		}
	}
	switch {
	case tested > 0 && left == 0:
		return fmt.Errorf("the model of --init has learned from all the %d test rows, which would flatter this one; "+
			"hold out answers that came after its training, or use --split none", tested)
	case tested > 0:
		s.Notes = append(s.Notes, fmt.Sprintf("the model of --init has learned from %d of the %d test rows, "+
			"so those are not held out and not scored", tested, tested+left))
	}
	return nil
}

// RecutValidation cuts the validation rows as for a fresh model, to which every row is new. The test rows stay.
func (s *Split) RecutValidation() error {
	s.past = nil
	for row, part := range s.parts {
		if part == timeline.Validation {
			s.parts[row] = timeline.Training
		}
	}
	if s.options.At != nil {
		s.cutValidationByDate()
	} else {
		s.cut(timeline.Validation, validationFolds, 0)
	}
	return s.check()
}

// heldOutStudents reports whether the earlier model was tested on whole students.
func (s *Split) heldOutStudents() bool {
	tested, ofNewStudents := 0, 0
	for rows := range s.Students() {
		past := s.pastOf(rows...)
		for _, row := range rows {
			if s.past[row] == timeline.Test {
				if tested++; past == timeline.Test {
					ofNewStudents++
				}
			}
		}
	}
	return 2*ofNewStudents > tested
}

// drawAfter marks the units to hold out, given the past of each: those that were in that part, and a fold of the new ones.
func (s *Split) drawAfter(pasts []timeline.Part, part timeline.Part, folds, fold int) []bool {
	isFresh := func(past timeline.Part) bool { return past&(part|barredFrom(part)) == 0 }
	held, fresh := make([]bool, len(pasts)), 0
	for _, past := range pasts {
		if isFresh(past) {
			fresh++
		}
	}
	drawn := s.draw(fresh, part, folds, fold)
	for unit, past := range pasts {
		if held[unit] = past&barredFrom(part) == 0; isFresh(past) {
			held[unit], drawn = drawn[0], drawn[1:]
		}
	}
	return held
}

// lastAfter is drawAfter for one student's groups in time. It returns how many of the last to hold out.
func lastAfter(pasts []timeline.Part, part timeline.Part, folds int) int {
	kept, fresh := 0, 0
	for _, past := range slices.Backward(pasts) {
		if past&barredFrom(part) != 0 {
			break
		}
		if past&part != 0 {
			kept++
		} else {
			fresh++
		}
	}
	return kept + (fresh+folds/2)/folds
}
