// Train learns to predict students' answers from a log, and writes a run directory. It is the same as mastery train.
package main

import (
	"os"

	"mastery/cmd/internal/cli"
	"mastery/cmd/internal/trainer"
)

func main() {
	err := trainer.Run(cli.UntilSignal(), os.Args[1:], os.Stdout, os.Stderr)
	os.Exit(cli.ExitCode(os.Stderr, "train", err))
}
