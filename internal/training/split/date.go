package split

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mastery/internal/features/timeline"
)

// cutAtDate makes the test all that was answered from Options.At on. Validation is cut at an earlier date, before the
// last tenth of the rest, so that no fit reads an answer that is later than one on which it is judged.
// A continued run gets none, since that tenth would be the very answers that it is to learn.
func (s *Split) cutAtDate() error {
	at, times := *s.options.At, s.log.Time
	switch {
	case times == nil:
		return fmt.Errorf("--split-at needs times, and %s has none; name their column with --time-column, or use --split time", s.log.Source)
	case slices.Contains(s.parts, timeline.Test):
		return errors.New("--test and --split-at each say what to hold out; give one of them")
	}
	hasEarlier := false
	for row, part := range s.parts {
		switch {
		case part == timeline.Validation && times[row] >= at:
			return fmt.Errorf("--valid has an answer at %s, which is not before --split-at; leave it out, and validation is cut by date too", moment(times[row]))
		case part != timeline.Training:
		case times[row] >= at:
			s.parts[row] = timeline.Test
		default:
			hasEarlier = true
		}
	}
	if !hasEarlier || !slices.Contains(s.parts, timeline.Test) {
		return fmt.Errorf("--split-at is %s, and the answers of %s run from %s to %s; choose a time between them",
			moment(at), s.log.Source, moment(slices.Min(times)), moment(slices.Max(times)))
	}
	s.Kind = Time
	note := "the test is the answers from " + moment(at) + " on"
	if s.past == nil && !slices.Contains(s.parts, timeline.Validation) {
		if from, ok := s.cutValidationByDate(); ok {
			note += ", and validation those before it from " + moment(from)
		}
	}
	s.Notes = append(s.Notes, note)
	return nil
}

// cutValidationByDate holds out the latest tenth of the training rows, unless that would leave none.
func (s *Split) cutValidationByDate() (from float64, ok bool) {
	var times []float64
	for row, part := range s.parts {
		if part == timeline.Training {
			times = append(times, s.log.Time[row])
		}
	}
	slices.Sort(times)
	from = times[len(times)-max(len(times)/validationFolds, 1)]
	if from == times[0] {
		return from, false
	}
	for row, part := range s.parts {
		if part == timeline.Training && s.log.Time[row] >= from {
			s.parts[row] = timeline.Validation
		}
	}
	return from, true
}

// moment writes a time as a date, unless it is too small or too large to be one.
func moment(seconds float64) string {
	if seconds < 1e8 || seconds > 1e11 {
		return "second " + strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	return time.Unix(int64(seconds), 0).UTC().Format(time.DateTime + " MST")
}
