package split

import "mastery/internal/features/timeline"

// View returns what one part is asked and may see, when the model is fitted on the parts in fitted.
func (s *Split) View(asked, fitted timeline.Part) *timeline.View {
	observed := fitted
	switch {
	case asked&fitted != 0 || s.Kind == Weak:
	case asked == timeline.Test:
		observed = timeline.Training | timeline.Validation | timeline.Test
	case s.Kind == None || s.testFeedsHistory():
		observed = timeline.Training | timeline.Validation
	}
	view := s.Timeline.View(s.parts, asked, observed)
	view.BurnIn = s.options.BurnIn
	return view
}

// Stale reports whether most test rows come well after the last answer that they see: after other test rows of their
// student, which feed no history. A file of each student's next questions is not stale.
func (s *Split) Stale() bool {
	if s.Kind != Time || s.testFeedsHistory() {
		return false
	}
	test, rows, late := s.View(timeline.Test, timeline.Training), 0, 0
	for history := range test.Histories() {
		first := int32(-1)
		for group := range s.Groups(history) {
			if !test.Asks(group[0]) {
				continue
			}
			if rows += len(group); first < 0 {
				first = group[0]
			} else if s.log.Time == nil || s.log.Time[group[0]] > s.log.Time[first] {
				late += len(group)
			}
		}
	}
	return 2*late > rows
}

func (s *Split) testFeedsHistory() bool {
	test := s.Timeline.View(s.parts, timeline.Test, timeline.Test)
	for row := range test.Asked() {
		if test.Observes(row) {
			return true
		}
	}
	return false
}
