package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mastery/cmd/internal/cli"
	"mastery/internal/base/checkpoint"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/base/spreadsheet/workbook"
)

// printResult prints a result for people, or as JSON.
func printResult(cmd *cobra.Command, result fmt.Stringer, asJSON bool) error {
	if !asJSON {
		_, err := fmt.Fprint(cmd.OutOrStdout(), result)
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// tableOutput is the flags of a command whose result is a table.
type tableOutput struct {
	path   string
	rawIDs bool
}

func (o *tableOutput) register(command *cobra.Command) {
	command.Flags().StringVar(&o.path, "out", "", "`file` to write the table in: .csv, or .xlsx for a spreadsheet, where ids stay text")
	cli.RegisterRawIDs(command.Flags(), &o.rawIDs)
	command.PreRunE = func(cmd *cobra.Command, _ []string) error { return o.validate(cmd.Flags()) }
}

func (o *tableOutput) validate(flags *pflag.FlagSet) (err error) {
	if o.path == "" {
		return nil
	}
	if !workbook.IsPath(o.path) && !strings.EqualFold(filepath.Ext(o.path), ".csv") {
		return fmt.Errorf("--out is %q, and must name a file that ends in .csv or .xlsx", o.path)
	}
	present, _ := os.Stat(o.path) // nil is the same as no file
	flags.Visit(func(flag *pflag.Flag) {
		for _, path := range pathsOf(flag) {
			if input, _ := os.Stat(path); os.SameFile(present, input) {
				err = fmt.Errorf("--out would replace %s, the file of --%s; name another", path, flag.Name)
			}
		}
	})
	return err
}

// checkRoom refuses a table that is too long, before the work of making it.
func (o *tableOutput) checkRoom(rows int) error {
	if workbook.IsPath(o.path) && rows > workbook.MaxRows {
		return cli.Usagef("--out %s: %w", o.path, workbook.ErrTooLong)
	}
	return nil
}

// write prints the table as CSV unless --out names a file, which appears only once it is whole.
func (o *tableOutput) write(cmd *cobra.Command, table spreadsheet.Table) (err error) {
	var marks spreadsheet.Marks
	write := func(w io.Writer) (err error) {
		if workbook.IsPath(o.path) {
			return workbook.Write(w, table)
		}
		marks, err = table.Raw(o.rawIDs).WriteCSV(w)
		return err
	}
	if o.path == "" {
		err = write(cmd.OutOrStdout())
	} else if err = os.MkdirAll(filepath.Dir(o.path), 0o777); err == nil {
		err = checkpoint.WriteWhole(o.path, write)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", cmp.Or(o.path, "the table"), err)
	}
	noteMarks(cmd, marks, cmp.Or(o.path, "this CSV"))
	return nil
}

// noteMarks says so if any cell of a file has been marked.
func noteMarks(cmd *cobra.Command, marks spreadsheet.Marks, file string) {
	if marks.Count > 0 {
		cmd.PrintErrln(marks.Note(file, "--raw-ids"))
	}
}

// save is write for a command that prints something else, and so does nothing without --out.
func (o *tableOutput) save(cmd *cobra.Command, table spreadsheet.Table) error {
	if o.path == "" {
		return nil
	}
	return o.write(cmd, table)
}
