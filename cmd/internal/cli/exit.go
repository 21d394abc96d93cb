// Package cli has what the commands share: reading a log with a progress bar, exit codes and signals.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"mastery/internal/base/usertext"
)

// wrongCall is an error in the command line itself.
type wrongCall struct{ error }

func (w wrongCall) Unwrap() error { return w.error }

// Usage marks an error as a wrong call. It returns nil for nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return wrongCall{err}
}

// Usagef returns an error that is a wrong call.
func Usagef(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

// Unmet is the error of a command that worked, and found that what it was told to require does not hold.
type Unmet struct{ Requirement string }

func (u Unmet) Error() string { return u.Requirement }

// Stopped is the cause with which a signal ends a context.
type Stopped struct{ Signal syscall.Signal }

func (s Stopped) Error() string {
	return fmt.Sprintf("stopped by signal %d (%v)", int(s.Signal), s.Signal)
}

// UntilSignal returns a context that SIGINT or SIGTERM ends. Later signals are ignored, since a scheduler
// may send one to each process of a job as well as to the whole.
func UntilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() { cancel(Stopped{(<-signals).(syscall.Signal)}) }()
	return ctx
}

// ExitCode prints an error, and returns 0 without one, 2 for a wrong call, 3 for Unmet, 128 + n for signal n, and else 1.
func ExitCode(stderr io.Writer, program string, err error) int {
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintf(stderr, "%s: %s\n", program, usertext.HidePasswords(err.Error())) // it may quote any argument
	if stopped, ok := errors.AsType[Stopped](err); ok {
		return 128 + int(stopped.Signal)
	}
	if _, ok := errors.AsType[wrongCall](err); ok {
		return 2
	}
	if _, ok := errors.AsType[Unmet](err); ok {
		return 3
	}
	return 1
}
