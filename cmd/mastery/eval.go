package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/internal/inspect/breakdown"
	"mastery/internal/model"
	"mastery/internal/training/testcontext"
)

type evalCall struct {
	asked           askedFlags
	gpu             cli.GPU
	out             tableOutput
	known           string
	asJSON, bySkill bool
}

func evalCommand() *cobra.Command {
	var call evalCall
	command := &cobra.Command{
		Use:   "eval RUN --data FILE",
		Short: "Score a model on a log",
		Long: "Eval predicts each answer of the file as predict does, and prints AUC with its interval, accuracy, log loss,\n" +
			"RMSE and calibration error: overall, by how many answers the student had given, for seen and unseen items,\n" +
			"and as the mean over students.",
		Example: `  mastery eval runs/first --data test.csv --by-skill
  mastery eval runs/first --data test.csv --known 50%
  mastery eval runs/first --history autumn.csv --data spring.csv --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return call.run(cmd, args[0]) },
	}
	call.asked.register(command)
	call.asked.registerScored(command)
	call.asked.registerLive(command)
	call.out.register(command)
	f := command.Flags()
	call.gpu.Register(f)
	f.StringVar(&call.known, "known", "", "`number` or share, such as 10 or 50%, of each student's first answers to know; the rest are predicted with no feedback")
	f.BoolVar(&call.bySkill, "by-skill", false, "add the figures of each skill")
	f.BoolVar(&call.asJSON, "json", false, "print the figures as JSON")
	return command
}

func (c *evalCall) run(cmd *cobra.Command, run string) error {
	isAhead := cmd.Flags().Changed("known")
	known, err := breakdown.ParseKnown(c.known)
	if isAhead && err != nil {
		return cli.Usage(err)
	}
	m, err := loadModel(cmd, run)
	if err != nil {
		return err
	}
	c.asked.scoredRun = run
	device, view, err := c.asked.readAndOpen(cmd, m, c.gpu)
	if err != nil {
		return err
	}
	var steps []int32
	if isAhead {
		if view, steps = breakdown.Ahead(view, known); view.Len() == 0 {
			return fmt.Errorf("--known %s leaves no answer of %s to predict; lower it", c.known, &c.asked.data)
		}
	}
	p := make([]float32, view.Log().Len())
	if err := m.PredictOn(device, runtime.GOMAXPROCS(0), p, view); err != nil {
		return err
	}
	c.asked.enliven(cmd, m, view, model.Column{Values: p})
	answers := breakdown.Gather(m.Encoder, view.Log(), p, testcontext.Places(view))
	result := answers.Evaluate()
	result.Guards, result.Trusted = c.asked.guarded.Findings, c.asked.guards.trust
	switch {
	case result.Rows == 0 && view.Log().Discounted != nil:
		return fmt.Errorf("the guards leave no answer of %s to score; give answers that the model has not met, "+
			"or add --trust-log to score these all the same", &c.asked.data)
	case result.Rows == 0 && m.BurnIn > 0:
		return fmt.Errorf("%s has no outcomes to score after the model's --burn-in of %d answers a student", &c.asked.data, m.BurnIn)
	case result.Rows == 0:
		return fmt.Errorf("%s has no outcomes to score; name their column with --correct-column, or use mastery predict", &c.asked.data)
	}
	if c.asked.isUntold {
		warn(cmd, "%s has no record of the answers that it has learned from; if any are in %s, the scores flatter it", run, &c.asked.data)
	}
	if isAhead {
		result.BySteps = answers.BySteps(steps)
	}
	if c.bySkill {
		result.BySkill = answers.BySkill(m.Encoder, view.Log())
	}
	if err := c.out.save(cmd, result.Table()); err != nil {
		return err
	}
	return printResult(cmd, result, c.asJSON)
}
