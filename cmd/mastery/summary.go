package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/inspect/summary"
	"mastery/internal/training/logflags"
)

func summaryCommand() *cobra.Command {
	var options data.Options
	var asJSON bool
	var guards guardFlags
	command := &cobra.Command{
		Use:   "summary FILE...",
		Short: "Show how a log is understood",
		Long: "Summary reads a log as train does, and shows its format, the roles of its columns, its counts, " +
			"and every row that was merged or dropped.\nFILE may be gzipped or zipped, or - for standard input. Several are joined.",
		Example: `  mastery summary answers.csv
  mastery summary skill_builder_data.csv --encoding latin1 --drop-scaffolding
  mastery sample --rows 5000 | mastery summary - --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := cli.ReadLog(args, options, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if log, err = guards.withoutTwins(cmd, log, new(0)); err != nil {
				return err
			}
			understood := summary.Summarise(log)
			for _, warning := range understood.Warnings[len(log.Warnings):] {
				warn(cmd, "%s", warning)
			}
			if !asJSON {
				return understood.Print(cmd.OutOrStdout())
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(understood)
		},
	}
	logflags.Register(command.Flags(), &options)
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	guards.registerTwins(command)
	return command
}
