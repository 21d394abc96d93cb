package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
	"mastery/internal/server"
	"mastery/internal/store"
)

// importLog stores the answers of --import, and the rows of --item-table.
func (f *serveFlags) importLog(cmd *cobra.Command, run string) (err error) {
	imported, err := f.readImport(cmd, run)
	if err != nil {
		return err
	}
	into, err := store.Open(cmd.Context(), f.database, f.course)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, into.Close()) }()
	counts, err := imported.Into(cmd.Context(), into)
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	if into.IsClaimed() {
		time.Sleep(2 * server.DefaultPoll) // by when the server has heard
	}
	text := fmt.Sprintf("Stored %d answers; %d were there already.", counts.Stored, counts.Repeated)
	if counts.Erased > 0 {
		text += fmt.Sprintf(" Skipped %s of erased students.", usertext.Count(counts.Erased, "answer"))
	}
	if counts.Mended > 0 {
		text += fmt.Sprintf(" Skipped %s since retracted or replaced.", usertext.Count(counts.Mended, "answer"))
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

func (f *serveFlags) readImport(cmd *cobra.Command, run string) (*server.Import, error) {
	m, items, err := loadModelAndItems(cmd, run)
	if err != nil {
		return nil, err
	}
	options, err := readingFor(cmd, m)
	if err != nil {
		return nil, cli.Usage(err)
	}
	imported := &server.Import{Table: items, Encoder: m.Encoder}
	if f.start != "" {
		start, err := data.Options{TimeZone: options.TimeZone, DateOrder: options.DateOrder}.ParseTime(f.start)
		if err != nil || !timeline.IsDate(start) {
			return nil, cli.Usagef("--start %s is no date; write one such as 2025-09-01", usertext.Quote(f.start))
		}
		imported.Start = time.UnixMicro(int64(start * 1e6))
	}
	options.OnExported = imported.Take
	imported.Log, err = cli.ReadLog(f.imported, options, cmd.ErrOrStderr())
	switch {
	case errors.Is(err, data.ErrHeaderOnly) && imported.Answers != nil && f.start != "":
		return nil, cli.Usagef("an export keeps its times; leave out --start")
	case errors.Is(err, data.ErrHeaderOnly) && imported.Answers != nil: // all its rows were an export's
	case err != nil:
		return nil, err
	case imported.Log.Time == nil:
		warn(cmd, "%s has no times, so its answers keep their order and are dated now", imported.Log.Source)
	case slices.Max(imported.Log.Time) > timeline.Tomorrow():
		warn(cmd, "%s has answers that are dated over a day ahead; they are stored, and count from their dates on",
			imported.Log.Source)
	}
	return imported, nil
}
