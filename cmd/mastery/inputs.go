package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/model"
	"mastery/internal/training"
	"mastery/internal/training/logflags"
)

func warn(cmd *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "warning: "+format+"\n", args...)
}

const itemTableFlag = "item-table"

// registerItemTable adds the flag that loadModel follows.
func registerItemTable(command *cobra.Command) {
	command.Flags().String(itemTableFlag, "", "`file` that describes items which training never saw: skills, text, embedding or side columns")
}

// withItemTable returns the model with the items of the command's --item-table, if it has one, and those items.
func withItemTable(cmd *cobra.Command, m *model.Model) (*model.Model, []data.Item, error) {
	path := cmd.Flags().Lookup(itemTableFlag).Value.String()
	if path == "" {
		return m, nil, nil
	}
	table, err := data.ReadItemTable(path)
	if err != nil {
		return nil, nil, err
	}
	m, err = withItems(cmd, m, table)
	return m, table.Items, err
}

func withItems(cmd *cobra.Command, m *model.Model, table *data.ItemTable) (*model.Model, error) {
	if table.Positional {
		warn(cmd, "%s has no column of items, so its rows are taken for the items %s to %s", table.Source, table.Items[0].ID, table.Items[len(table.Items)-1].ID)
	}
	m, notes, err := m.WithItems(table.Items)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", table.Source, err)
	}
	for _, note := range notes {
		warn(cmd, "%s: %s", table.Source, note)
	}
	return m, nil
}

// loadModel reads a command's RUN, and its --item-table.
func loadModel(cmd *cobra.Command, run string) (*model.Model, error) {
	m, _, err := loadModelAndItems(cmd, run)
	return m, err
}

// loadModelAndItems is loadModel that also returns the table's items.
func loadModelAndItems(cmd *cobra.Command, run string) (*model.Model, []data.Item, error) {
	m, err := model.Load(run)
	if err != nil {
		return nil, nil, err
	}
	m.Reading.IsStored = training.StoredIDs(run)
	if training.IsUnfinished(run) {
		warn(cmd, "the run in %s has not finished, so this is its best model so far; train --resume goes on with it", run)
	}
	return withItemTable(cmd, m)
}

// readingFor returns how the model's log was read, but for the command's logflags.Register.
func readingFor(cmd *cobra.Command, m *model.Model) (data.Options, error) {
	options, err := logflags.Overlay(cmd.Flags(), data.Options(m.Reading))
	if err != nil {
		return options, err
	}
	return options, options.Validate()
}

// readFor reads a log as readingFor says.
func readFor(cmd *cobra.Command, m *model.Model, paths []string, outcomeOptional bool) (*data.Log, error) {
	options, err := readingFor(cmd, m)
	if err != nil {
		return nil, cli.Usage(err)
	}
	options.OutcomeOptional = outcomeOptional
	return cli.ReadLog(paths, options, cmd.ErrOrStderr())
}
