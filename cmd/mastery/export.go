package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/internal/base/spreadsheet/workbook"
	"mastery/internal/inspect/export"
)

func exportCommand() *cobra.Command {
	var format, out string
	var overwrite, rawIDs bool
	command := &cobra.Command{
		Use:   "export RUN (--format onnx|npz|csv --out DIR | --out FILE.xlsx)",
		Short: "Write a model for ONNX Runtime, NumPy or a spreadsheet",
		Long: "Export writes a model in DIR, and prints the files' paths. RUN is a run directory or its model file.\n\n" +
			"  onnx  model.onnx, its features' recipe and vocabularies, and example.py, which predicts from raw answers\n" +
			"  npz   model.npz: the tables of items, skills and students, and every weight\n" +
			"  csv   items.csv, skills.csv and students.csv: each id's parameters and embedding\n\n" +
			"With --out FILE.xlsx, the tables of csv are the sheets of one workbook, in which ids stay text.",
		Example: `  mastery export runs/first --format onnx --out served
  mastery export runs/irt --format csv --out tables
  mastery export runs/irt --out tables.xlsx`,
		Args: cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !workbook.IsPath(out):
				return nil
			case format == "onnx" || format == "npz":
				return fmt.Errorf("--format %s needs a directory as --out, not a workbook", format)
			}
			return cmd.Flags().Set("format", cmp.Or(format, "csv"))
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := export.ValidateFormat(format); err != nil {
				return cli.Usage(err)
			}
			if out == "" {
				return cli.Usagef("--out is empty; name the directory to write in")
			}
			m, err := loadModel(cmd, args[0])
			if err != nil {
				return err
			}
			var exported *export.Export
			directory := out
			if workbook.IsPath(out) {
				directory, exported = filepath.Dir(out), export.Workbook(m, filepath.Base(out))
			} else if exported, err = export.New(m, format); err != nil {
				return cli.Usage(err)
			}
			exported.RawIDs = rawIDs
			paths, err := exported.Write(directory, overwrite)
			if err != nil {
				return err
			}
			for _, note := range exported.Notes {
				cmd.PrintErrln(note)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(paths, "\n"))
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "", "`format` to write: onnx, npz or csv")
	flags.StringVar(&out, "out", "", "`directory` to write in, or a file that ends in .xlsx")
	flags.BoolVar(&overwrite, "overwrite", false, "replace files that have the export's names")
	cli.RegisterRawIDs(flags, &rawIDs)
	_ = command.MarkFlagRequired("format")
	_ = command.MarkFlagRequired("out")
	return command
}
