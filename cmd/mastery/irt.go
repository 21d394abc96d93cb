package main

import (
	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/inspect/irt"
	"mastery/internal/training/guard"
	"mastery/internal/training/logflags"
)

type irtCall struct {
	data       logFiles
	reading    data.Options
	guards     guardFlags
	model      string
	minAnswers int
	abilities  bool
	out        tableOutput
}

func irtCommand() *cobra.Command {
	var call irtCall
	command := &cobra.Command{
		Use:   "irt --data FILE",
		Short: "Print items' IRT parameters, or students' abilities, with standard errors",
		Long: "Irt fits logit p = discrimination × (ability − difficulty) to each student's first answer to each item, by marginal\n" +
			"maximum likelihood. It prints a row for each item, or with --abilities a row for each answer.",
		Example: `  mastery irt --data exam.csv --out items.xlsx
  mastery irt --data exam.csv --model rasch --abilities`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return call.run(cmd) },
	}
	f := command.Flags()
	f.SortFlags = false
	call.data.register(f, "data", "`file` of answers")
	f.StringVar(&call.model, "model", string(irt.TwoPL), "`name` of the model: 2pl, or rasch, in which every discrimination is 1")
	f.IntVar(&call.minAnswers, "min-answers", 20, "`number` of students that an item needs to be fitted")
	f.BoolVar(&call.abilities, "abilities", false, "print each student's ability after each answer, in place of the items")
	call.out.register(command)
	call.guards.registerTwins(command)
	call.guards.registerTrust(command)
	logflags.Register(f, &call.reading)
	_ = command.MarkFlagRequired("data")
	return command
}

func (c *irtCall) run(cmd *cobra.Command) error {
	model := irt.Model(c.model)
	if model != irt.TwoPL && model != irt.Rasch {
		return cli.Usagef("--model %q is not known; choose from 2pl, rasch", c.model)
	} else if err := c.reading.Validate(); err != nil {
		return cli.Usage(err)
	}
	log, err := cli.ReadLog(c.data, c.reading, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if log, _, err = c.guards.counted(cmd, log, guard.Options{IgnoresOrder: true}); err != nil {
		return err
	}
	calibration, err := irt.Fit(log, model, c.minAnswers)
	if err != nil {
		return err
	}
	for _, note := range calibration.Notes {
		warn(cmd, "%s", note)
	}
	if cmd.PrintErrln(calibration); c.abilities {
		return c.out.write(cmd, calibration.AbilityTable())
	}
	return c.out.write(cmd, calibration.ItemTable())
}
