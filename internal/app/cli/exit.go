package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/data/input"
)

// The exit statuses.
const (
	statusDone   = 0
	statusFailed = 1   // bad input or failed work
	statusUsage  = 2   // wrong usage
	statusGate   = 3   // a gate was not met
	statusSignal = 128 // plus the signal's number, as in a shell
)

// usageError is a mistake on the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// gateError says that the work was done, but its result is over a limit that
// the user set.
type gateError struct{ error }

// exitStatus ends the process with that status and no message. It is how a
// command passes on the status of a child.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// interruptError is the [context.Cause] of a run that a signal stopped.
type interruptError struct{ signal os.Signal }

func (e interruptError) Error() string { return e.signal.String() }

func (e interruptError) Unwrap() error { return context.Canceled }

// inFile places err in a file, in the form that editors jump to:
// FILE:LINE:COLUMN: cause. It returns nil for nil.
func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	if _, named := errors.AsType[*fs.PathError](err); named {
		return err
	}
	if _, named := errors.AsType[*input.Error](err); named {
		return err
	}
	return &input.Error{Name: displayName(name), Err: err}
}

// exit prints err, if it deserves a message, and returns its exit status.
func (a *app) exit(ctx context.Context, cmd *cobra.Command, err error) int {
	if err == nil || isClosedStdout(err) {
		return statusDone
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if interrupt, ok := errors.AsType[interruptError](context.Cause(ctx)); ok {
		if !errors.Is(err, context.Canceled) {
			a.printError(err)
		}
		number, _ := interrupt.signal.(syscall.Signal)
		return statusSignal + int(number)
	}

	a.printError(err)
	if _, ok := errors.AsType[usageError](err); ok {
		a.notef("Run '%s --help' for usage.", cmd.CommandPath())
		return statusUsage
	}
	if _, ok := errors.AsType[gateError](err); ok {
		return statusGate
	}
	return statusFailed
}

// printError prints err, giving each part of an [errors.Join] its own line.
func (a *app) printError(err error) {
	// fmt.Errorf with two %w has the same method, but words of its own.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && err.Error() == errors.Join(joined.Unwrap()...).Error() {
		for _, part := range joined.Unwrap() {
			a.printError(part)
		}
		return
	}
	message := wording.Flags.Word(err).Error()
	if path, ok := errors.AsType[*fs.PathError](err); ok && message == path.Error() {
		message = path.Path + ": " + path.Err.Error() // the system call's name helps nobody
	}
	prefix := "tokpare: "
	for line := range strings.Lines(strings.TrimSpace(message)) {
		a.notef("%s%s", prefix, strings.TrimSuffix(line, "\n"))
		prefix = ""
	}
}

// isClosedStdout reports whether err only says that our reader has seen enough,
// as in "tokpare convert big.json | head".
func isClosedStdout(err error) bool {
	path, ok := errors.AsType[*fs.PathError](err)
	if !ok || path.Path != os.Stdout.Name() {
		return false
	}
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData))
}
