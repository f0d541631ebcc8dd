// Package cli is the tokpare command line. It reads flags, calls the packages
// that do the work, and turns their results into output and an exit status.
//
// Each command has a file of its own, with a constructor that root.go lists.
// Data goes to stdout; messages and progress go to stderr. A command returns
// its error and never prints it. The scripts in testdata/script test the
// commands as a user meets them.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/shape"
)

// Streams are a process's standard input, output and error.
type Streams struct {
	In  io.Reader
	Out io.Writer
	Err io.Writer
}

// Main runs the process's command line and returns its exit status. The first
// interrupt asks the command to stop, and a second one kills it.
func Main() int {
	shape.IsolateQueries()
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		sig := <-signals
		signal.Stop(signals)
		cancel(interruptError{sig})
	}()
	// A closed pipe becomes an error from Write, so that commands can tidy up.
	// Unlike signal.Ignore, this is not inherited by a child process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := &app{Streams: Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, isProcess: true}
	return a.execute(ctx, os.Args[1:])
}

// Run runs the command that args name and returns its exit status.
func Run(ctx context.Context, args []string, streams Streams) int {
	return (&app{Streams: streams}).execute(ctx, args)
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := newRootCommand(a)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		err = usageError{err}
	}
	return a.exit(ctx, cmd, err)
}

// app is what the commands of one run share.
type app struct {
	Streams
	isProcess bool // the running program is tokpare itself, and so can be started again
	started   bool // the command line was accepted, and a command began its work

	stderrMu    sync.Mutex // keeps messages and the progress line apart
	progressing bool       // a progress line is on the screen
}

// notef prints one line on stderr. It is safe for concurrent use, also while
// progress is shown, and for text that came from a user's data.
func (a *app) notef(format string, args ...any) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	a.eraseProgress()
	_, _ = fmt.Fprintln(a.Err, render.Printable(withoutPasswords(fmt.Sprintf(format, args...))))
}

// warnf reports something that the user should know but that stops nothing.
func (a *app) warnf(format string, args ...any) {
	a.notef("tokpare: warning: "+format, args...)
}

// warn is warnf for an error, whose advice it puts in terms of flags.
func (a *app) warn(err error) { a.warnf("%v", wording.Flags.Word(err)) }
