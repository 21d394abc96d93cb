//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mastery/cmd/internal/cli"
	"mastery/cmd/internal/trainer"
)

func TestMasteryTrainSaysWhatTrainDoes(t *testing.T) {
	s := school{T: t}
	for _, call := range []string{"--help", "--model gru -h", "--version", "--colour", "summary", "--init absent"} {
		var stdout, stderr strings.Builder
		code := cli.ExitCode(&stderr, "train", trainer.Run(t.Context(), strings.Fields(call), &stdout, &stderr))
		gotOut, gotErr, gotCode := s.call("train " + call)
		if gotOut != stdout.String() || gotErr != stderr.String() || gotCode != code {
			t.Errorf("%s: exit %d with %q and %q, want %d with %q and %q",
				call, gotCode, gotOut, gotErr, code, &stdout, &stderr)
		}
	}
	if s.output("help train") != s.output("train --help") {
		t.Error("mastery help train is not train's help")
	}
	if offered := s.output("__complete train --ep"); !strings.Contains(offered, "--epochs") {
		t.Errorf("a shell is offered %q", offered)
	}
}

// The programs lie as in a release, and are reached as a user might: train through a link, and neither on PATH.
func TestAReleaseTrainsThroughTheLauncherAndSweeps(t *testing.T) {
	bin := t.TempDir()
	build := exec.Command("go", "build", "-o", bin+"/train", "mastery/scripts/launcher")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	self, err := os.ReadFile(os.Args[0])
	t.Chdir(t.TempDir())
	err = errors.Join(err, os.WriteFile(filepath.Join(bin, "mastery"), self, 0o700), os.Symlink(bin+"/train", "link"),
		os.WriteFile("grid.toml", []byte("[grid]\nmodel = 'fm'\nepochs = 1"), 0o600))
	if err != nil {
		t.Fatal(err)
	}

	train := exec.CommandContext(t.Context(), "./link", "--model=fm", "--epochs=10000", "--patience=0", "--threads=1")
	stderr, err := train.StderrPipe()
	if err != nil || train.Start() != nil {
		t.Fatal("train does not start", err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "epoch ") {
			break
		}
	}
	_ = train.Process.Signal(syscall.SIGTERM)
	lastWords, _ := io.ReadAll(stderr)
	_ = train.Wait()
	if train.ProcessState.ExitCode() != 143 || !strings.Contains(string(lastWords), "the run is saved") {
		t.Errorf("train ends with %v, after %s", train.ProcessState, lastWords)
	}

	_ = os.Remove(bin + "/train")
	table, err := exec.Command(bin+"/mastery", "sweep", "grid.toml", "--threads=1", "--format=csv").CombinedOutput()
	if err != nil || !strings.Contains(string(table), "\nfm,1,true,") {
		t.Errorf("the sweep ends with %v, after %s", err, table)
	}
}
