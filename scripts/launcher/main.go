// Launcher is the train of an archive or a wheel. It runs mastery train from its own folder, so that a release carries
// the trainer's code once. A link would not do, since a wheel cannot hold one, and nor can a zip file for Windows.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
)

func main() {
	err := launch()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "train: cannot start mastery, which must be in the same folder: %v\n", err)
		os.Exit(1)
	}
}

// launch turns this process into mastery train. Windows cannot do that, so there it waits for a child.
func launch() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	self, err = filepath.EvalSymlinks(self)
	if err != nil {
		return err
	}
	command := exec.Command(filepath.Join(filepath.Dir(self), "mastery"), "train")
	command.Args = append(command.Args, os.Args[1:]...)
	if runtime.GOOS != "windows" {
		return syscall.Exec(command.Path, command.Args, os.Environ())
	}
	// The console gives these to the child too, and this process must last until the child has saved.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}
