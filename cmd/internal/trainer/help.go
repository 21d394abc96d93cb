package trainer

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"mastery/cmd/internal/cli"
	"mastery/internal/model"
)

const introduction = `Train learns to predict students' next answers from a log, and writes a run directory.

Usage:
  train [--data FILE] [--model NAME] [flags]

Examples:
  train                                        # the default model on the built-in sample
  train --data answers.csv --out runs/first
  train --model deepfm --features last --gpu --data es_en.slam.train --test es_en.slam.test
  train --model dkt --data train.tsv --test test.tsv --qmatrix q_mat.npz
  train --model irt --data answers.csv --split weak --folds 5 --fold 0 --json
  train --model gru --help                     # that model's settings and defaults
`

const helpWidth = 120

// printHelp starts with the models, or with the settings of the one that was named.
func (c *call) printHelp(w io.Writer) error {
	var text, models strings.Builder
	models.WriteString("\nModels:\n")
	for _, kind := range model.Kinds() {
		fmt.Fprintf(&models, "  %-12s %s\n", kind.Name, kind.Summary)
	}
	own, others := newFlagSet(), newFlagSet()
	c.settings.VisitAll(func(flag *pflag.Flag) {
		if flag.Name == "model" || c.kind.Takes(flag.Name) {
			own.AddFlag(flag)
		} else {
			others.AddFlag(flag)
		}
	})
	section := func(heading string, flags *pflag.FlagSet) {
		fmt.Fprintf(&text, "\n%s:\n%s", heading, flags.FlagUsagesWrapped(helpWidth))
	}
	named := c.settings.Changed("model")
	if named {
		fmt.Fprintf(&text, "%s: %s\n\nUsage:\n  train --model %[1]s [--data FILE] [flags]\n", c.kind.Name, c.kind.Summary)
	} else {
		text.WriteString(introduction + models.String())
		section("Data", c.files)
	}
	section("Settings of "+c.kind.Name, own)
	if named {
		section("Data", c.files)
	}
	section("Running", c.running)
	section("Reading a log, where its content does not say", c.reading)
	section("Settings of other models", others)
	if named {
		text.WriteString(models.String())
	}
	text.WriteString("\nExit codes: 0 success, 1 failure, 2 a wrong call, 128 + n saved and stopped on signal n.\n")
	_, err := io.WriteString(w, cli.WithPlainSwitches(text.String()))
	return err
}
