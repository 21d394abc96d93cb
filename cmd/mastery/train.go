package main

import (
	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/cmd/internal/trainer"
)

// trainCommand leaves its arguments to the trainer, whose flags have defaults that depend on the model.
func trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:                "train [--data FILE] [--model NAME]",
		Short:              "Learn to predict students' answers from a log, and write a run directory",
		Args:               cobra.ArbitraryArgs,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return trainer.Run(cli.UntilSignal(), args, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	command.Flags().AddFlagSet(trainer.Flags()) // for the shell's completions
	command.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = cmd.RunE(cmd, []string{"--help"}) })
	return command
}
