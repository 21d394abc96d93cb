package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/inspect/report"
	"mastery/internal/training/logflags"
)

type reportFlags struct {
	asked      askedFlags
	out, at    string
	logs       []string
	students   []string
	noStudents bool
}

func reportCommand() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report RUN... --out FILE.html",
		Short: "Explain a model, or compare several, in one web page",
		Long: "Report writes a page that works offline: who in a class needs help on what, which items may have a wrong key,\n" +
			"how good the predictions are, hard items and skills, learning and forgetting. Of several runs it names the best.\n" +
			"The page holds students' ids and results, unless --no-students is given.",
		Example: `  mastery report runs/first --out first.html
  mastery report runs/pfa runs/deepfm --out compared.html
  mastery report runs/first --data class.csv --at now --out class.html
  mastery report runs/first --student 1042 --out student.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: flags.run,
	}
	command.Flags().StringVar(&flags.out, "out", "report.html", "`file` to write")
	flags.asked.data.register(command.Flags(), "data", "`file` of answers to use in place of the run's test set")
	flags.asked.history.register(command.Flags(), "history", "`file` of earlier answers by the students of --data")
	command.Flags().StringArrayVar(&flags.logs, "log", nil, "`file` that the run was trained, validated or tested on, if it has moved; may be repeated")
	command.Flags().StringArrayVar(&flags.students, "student", nil, "`id` of a student to show in full, in place of the class; may be repeated")
	command.Flags().BoolVar(&flags.noStudents, "no-students", false, "leave out every student's id, name and results")
	command.Flags().StringVar(&flags.at, "at", "", "`time` at which to show mastery: as in a log, now, or days after the last answer as in +7d")
	flags.asked.registerScored(command)
	flags.asked.guards.registerTrust(command)
	logflags.Register(command.Flags(), &data.Options{})
	return command
}

func (f *reportFlags) run(cmd *cobra.Command, paths []string) error {
	switch {
	case !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(f.out))):
		return cli.Usagef("--out is %q, and must name a file that ends in .html", f.out)
	case f.asked.data == nil && (f.asked.history != nil || f.asked.guards.dropTwins):
		return cli.Usagef("--drop-twins and --history need --data")
	case f.noStudents && f.students != nil:
		return cli.Usagef("--student shows a student and --no-students shows none; give one of them")
	case len(paths) > 1 && slices.Contains(slices.Concat(f.asked.data, f.asked.history), "-"):
		return cli.Usagef("each run reads the log anew, so with several runs it must be a file, not standard input")
	}
	runs := make([]*report.Run, len(paths))
	for i, path := range paths {
		var err error
		if runs[i], err = f.open(cmd, path); err != nil {
			return err
		}
	}
	page, err := report.Render(runs...)
	if err != nil {
		return err
	}
	if err = os.MkdirAll(filepath.Dir(f.out), 0o777); err == nil {
		err = maybe.WriteFile(f.out, page, 0o644)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w; choose another --out", f.out, err)
	}
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "wrote", f.out)
	return nil
}

func (f *reportFlags) open(cmd *cobra.Command, path string) (*report.Run, error) {
	run, err := report.Open(path, slices.Concat(f.logs, f.asked.data)...)
	if err != nil {
		return nil, err
	}
	var items []data.Item
	if run.Model, items, err = withItemTable(cmd, run.Model); err != nil {
		return nil, err
	}
	isPlain := f.asked.history == nil && f.asked.guards == guardFlags{} && f.logs == nil
	if f.asked.data != nil && (!isPlain || !run.TakeOwnLog(f.asked.data.String())) {
		f.asked.scoredRun = path
		view, err := f.asked.read(cmd, run.Model)
		if err != nil {
			return nil, err
		}
		run.Ask(view, f.asked.data.String())
		run.Guards, run.Trusted, run.IsUntold = f.asked.guarded.Findings, f.asked.guards.trust, f.asked.isUntold
	}
	if cause := run.Lost(); cause != nil {
		_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "the log of %s is not at hand (%v), so the page uses the test rows alone; "+
			"give it with --log for all the answers\n", path, cause)
	}
	run.Names, run.HideStudents = run.Names.With(schema.NamesOf(items)), f.noStudents
	if f.at != "" {
		if math.IsNaN(run.LastTime()) {
			return nil, cli.Usagef("--at needs answers with times, and those of %s have none", cmp.Or(f.asked.data.String(), path))
		}
		if run.Moment, err = parseAt(cmd, run.Model, f.at, run.LastTime()); err != nil {
			return nil, cli.Usagef("--at: %w", err)
		}
	}
	if f.students != nil {
		err = run.Show(f.students)
	}
	return run, err
}
