package training

import (
	"errors"
	"fmt"
	"slices"

	"mastery/data"
	"mastery/internal/features/timeline"
	"mastery/internal/training/guard"
	"mastery/internal/training/split"
)

// Cut joins and splits the logs, and looks for what would make a score false.
func Cut(logs Logs, holdout split.Options, seed uint64) (*Input, error) {
	joined, err := join(logs)
	if err != nil {
		return nil, err
	}
	var messages []string
	count := func(facts data.Facts) int { return len(facts.Sets()) + len(facts.Numbers()) }
	for _, log := range []*data.Log{logs.Data, logs.Valid, logs.Test} {
		if log != nil && count(log.Facts) < count(joined.Log.Facts) && slices.Contains(log.Outcome, data.Correct) {
			messages = append(messages, fmt.Sprintf(
				"warning: %s lacks durations or other facts that another file has, so they are unknown there", log.Source))
		}
	}
	if holdout.DropTwins {
		message, err := dropTwins(joined)
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	in, err := joined.split(holdout, seed)
	if err != nil {
		return nil, err
	}
	in.Messages = slices.Concat(messages, in.Parts.Notes)
	var trained, tested []int32
	if joined.TestRows > 0 {
		trained = slices.Sorted(in.Parts.View(timeline.Training, timeline.Training).Asked())
		tested = slices.Sorted(in.Parts.View(timeline.Test, timeline.Training).Asked())
	}
	for _, warning := range guard.Warnings(in.Log, trained, tested) {
		in.Messages = append(in.Messages, "warning: "+warning)
	}
	return in, nil
}

func dropTwins(j *Joined) (message string, err error) {
	before, students := *j, 0
	j.Log, students = guard.DropTwins(j.Log, &j.DataRows, &j.ValidRows, &j.TestRows)
	if before.ValidRows > 0 && j.ValidRows == 0 || before.TestRows > 0 && j.TestRows == 0 {
		return "", errors.New("--drop-twins leaves no row of --valid or --test, since all its students have twins in another file; " +
			"give a file of other students, or leave it out")
	}
	return fmt.Sprintf("--drop-twins leaves out students with a twin: %d, who have %d rows", students, before.Log.Len()-j.Log.Len()), nil
}
