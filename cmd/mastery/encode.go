package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/features"
	"mastery/internal/features/fitting"
	"mastery/internal/inspect/export/matrix"
	"mastery/internal/model/learn"
	"mastery/internal/training/guard"
	"mastery/internal/training/logflags"
)

// fieldSwitches each stand for their first letter in a feature set.
var fieldSwitches = [...]string{"users", "items", "skills", "wins", "fails", "attempts"}

type encodeFlags struct {
	data, test                logFiles
	qmatrix, out, set, counts string
	guards                    guardFlags
	switches                  [len(fieldSwitches)]bool
	libFM                     bool
	reading                   data.Options
}

func encodeCommand() *cobra.Command {
	var e encodeFlags
	command := &cobra.Command{
		Use:   "encode --data FILE --features SET --out DIR",
		Short: "Write a log's features as a sparse matrix for SciPy or libFM",
		Long: "Encode writes X-SET.npz, with a row for each answer in the file's order, the outcomes as y-SET.npy and\n" +
			"the columns' names as columns-SET.json. A row's counters count the student's earlier answers only.\n" +
			"The item effects of --features surprise are fitted out of fold or, with --test, on --data alone.",
		Example: `  mastery encode --data answers.csv --skills --wins --fails --out encoded
  mastery encode --data answers.csv --features best-lr --counts log --libfm --out encoded`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return e.run(cmd) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	e.data.register(flags, "data", "`file` of answers, or - for standard input")
	e.test.register(flags, "test", "`file` of held-out answers, whose rows come last and to which nothing is fitted")
	flags.StringVar(&e.qmatrix, "qmatrix", "", "`file` that gives each item its skills: .npz or a table")
	flags.StringVar(&e.out, "out", ".", "`directory` to write in")
	flags.StringVar(&e.set, "features", "", "`set` of features: "+strings.Join(fitting.Sets(), ", ")+", or letters of uiswfa")
	for i, name := range fieldSwitches {
		flags.BoolVar(&e.switches[i], name, false, "include the "+name+", as the letter "+name[:1]+" of --features does")
	}
	flags.StringVar(&e.counts, "counts", "raw", "`form` of the counters: raw or log")
	flags.BoolVar(&e.libFM, "libfm", false, "also write X-SET.libfm and groups-SET.txt, for libFM")
	e.guards.registerTwins(command)
	e.guards.registerTrust(command)
	logflags.Register(flags, &e.reading)
	_ = command.MarkFlagRequired("data")
	return command
}

func (e *encodeFlags) config() (features.Config, error) {
	var letters string
	for i, name := range fieldSwitches {
		if e.switches[i] {
			letters += name[:1]
		}
	}
	if (letters == "") == (e.set == "") {
		return features.Config{}, errors.New("choose the features in one way: as --features SET, or with switches such as --skills --wins --fails")
	}
	settings := learn.Settings{Features: cmp.Or(e.set, letters), Counts: e.counts}
	return features.Config{Set: settings.Features, RawCounts: e.counts == "raw"},
		cmp.Or(settings.Validate([]string{"features", "counts"}), e.reading.Validate())
}

// read returns the rows of --data, followed by those of --test.
func (e *encodeFlags) read(cmd *cobra.Command) (log *data.Log, testRows int, err error) {
	if log, err = cli.ReadLog(e.data, e.reading, cmd.ErrOrStderr()); err != nil || e.test == nil {
		return log, 0, err
	}
	reading := data.Options(log.Settled)
	reading.OutcomeOptional = true
	test, err := cli.ReadLog(e.test, reading, cmd.ErrOrStderr())
	if err != nil {
		return nil, 0, err
	}
	log, err = data.Concat(log, test)
	return log, test.Len(), err
}

func (e *encodeFlags) run(cmd *cobra.Command) error {
	config, err := e.config()
	if err != nil {
		return cli.Usage(err)
	}
	whole, testRows, err := e.read(cmd)
	if err != nil {
		return err
	}
	log, sourceRows, err := e.guards.counted(cmd, whole, guard.Options{TestRows: testRows, Features: config.Set})
	if err != nil {
		return err
	}
	firstTest, _ := slices.BinarySearch(sourceRows, int32(whole.Len()-testRows))
	if testRows > 0 && firstTest == log.Len() {
		return errors.New("the guards leave no row of --test; give a file of other answers, or add --trust-log")
	}
	testRows = log.Len() - firstTest
	var qmatrix *data.QMatrix
	if e.qmatrix != "" {
		if qmatrix, err = data.ReadQMatrix(e.qmatrix); err != nil {
			return err
		}
	}
	encoded, notes, err := matrix.New(log, testRows, qmatrix, config)
	if err != nil {
		return err
	}
	if e.guards.dropTwins || log.Len() < whole.Len() {
		encoded.SourceRows = sourceRows
	}
	rows, columns := encoded.Shape()
	cmd.PrintErrln(strings.Join(append(notes, fmt.Sprintf("%d rows, %d columns", rows, columns)), "\n"))
	paths, err := encoded.Write(e.out, e.libFM)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
	return err
}
