package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/features/timeline"
	"mastery/internal/tutor"
)

func scheduleCommand() *cobra.Command {
	var served classFlags
	var out tableOutput
	var threshold float64
	var by string
	command := &cobra.Command{
		Use:   "schedule RUN --history FILE",
		Short: "Say when each student should review each skill or card",
		Long: "Schedule prints user,skill,recall,due,days,item for each skill that a student has practised: the recall now,\n" +
			"the moment at which it falls to the threshold and the days until then (blank if over a year), and for a skill\n" +
			"that is due, the item to give. Items are chosen to cover the most due skills. A model of flashcards has a row for each\n" +
			"card instead. It needs a model that was trained on a log with times.",
		Example: `  mastery schedule runs/first --history answers.csv --threshold 0.7 --at now`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseZero(cmd.Flags(), "threshold"); err != nil {
				return cli.Usage(err)
			}
			m, err := loadModel(cmd, args[0])
			if err != nil {
				return err
			}
			plan, err := tutor.NewPlan(m, by, threshold)
			if _, ok := errors.AsType[tutor.NoTimeError](err); ok {
				return err
			} else if err != nil {
				return cli.Usage(err)
			}
			c, err := served.read(cmd, m)
			if err != nil {
				return err
			}
			return writeSchedule(cmd, out, c, plan)
		},
	}
	command.Flags().Float64Var(&threshold, "threshold", 0, "`recall` at which a review is due (default: 0.6 for a skill, 0.9 for a card)")
	command.Flags().StringVar(&by, "by", "", "`unit` that has a row: skill, or item for cards (default: by the model)")
	served.register(command)
	out.register(command)
	_ = command.MarkFlagRequired("history")
	return command
}

func writeSchedule(cmd *cobra.Command, out tableOutput, c class, plan tutor.Plan) error {
	scheduled, err := c.Schedule(c.chooser, plan, c.moment)
	if err != nil {
		return err
	}
	columns := []spreadsheet.Column{
		{Name: "user"}, {Name: "skill"}, {Name: "recall", IsNumber: true}, {Name: "due"}, {Name: "days", IsNumber: true}, {Name: "item"},
	}
	if c.curriculum.Narrows() {
		columns = append(columns, spreadsheet.Column{Name: "reason"})
	}
	var absent tally
	rows := func(yield func([]string) bool) {
		for student, reviews := range scheduled {
			if reviews == nil && c.curriculum.Narrows() {
				absent.add(student, "no skill of the curriculum has been practised")
			}
			for _, review := range reviews {
				due, days := dueCells(c.moment, review)
				row := []string{student.Name, review.Skill, spreadsheet.Number(review.Recall), due, days, review.Item, review.Reason}
				if !yield(row[:len(columns)]) {
					return
				}
			}
		}
	}
	err = out.write(cmd, spreadsheet.Table{Name: "schedule", Columns: columns, Rows: rows})
	absent.report(cmd, "have nothing to review")
	return err
}

// dueCells leaves blank what cannot be said.
func dueCells(moment float64, review tutor.Review) (due, days string) {
	if review.Due.IsZero() {
		return "", ""
	}
	if timeline.IsDate(moment) {
		due = review.Due.Format(time.RFC3339)
	}
	return due, strconv.FormatFloat(review.Days(), 'f', 3, 64)
}
