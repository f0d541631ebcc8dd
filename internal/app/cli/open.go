package cli

import (
	"context"
	"io"
	"os"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/data/input"
)

// The file arguments that mean standard input and standard output.
const (
	stdinName  = "-"
	stdoutName = "-"
)

// displayName returns what messages and reports call a file argument.
func displayName(name string) string {
	if name == stdinName {
		return "stdin"
	}
	return name
}

// inputNames returns a command's file arguments, or stdin if there are none.
func inputNames(args []string) []string {
	if len(args) == 0 {
		return []string{stdinName}
	}
	return args
}

// open opens a file argument. Reads fail once ctx ends, even one that is
// waiting on a terminal or a pipe.
func (a *app) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name == stdinName {
		if isTerminal(a.In) {
			a.notef("tokpare: reading from the terminal; end with Ctrl-D, or name a file")
		}
		return newSource(ctx, a.In, func() error { return nil }), nil
	}
	// Opening a FIFO waits for its writer.
	f, err := interruptibly(ctx, func() (*os.File, error) { return os.Open(name) })
	if err != nil {
		return nil, err
	}
	return newSource(ctx, f, f.Close), nil
}

// withInput calls read with a file argument, opened as text. Warnings about
// the file go to stderr.
func (a *app) withInput(ctx context.Context, name string, opts input.Options, read func(*input.File) error) error {
	source, err := a.open(ctx, name)
	if err != nil {
		return err
	}
	defer source.Close()
	opts.Names = wording.Flags
	opts.Warn = func(message string) { a.warnf("%s", message) }
	f, err := input.NewFile(displayName(name), source, opts)
	if err != nil {
		return err
	}
	return wording.Flags.Word(read(f)) // here, since a report may quote it
}

// load reads a file argument as a document.
func (a *app) load(ctx context.Context, name string, opts input.Options) (doc input.Document, err error) {
	err = a.withInput(ctx, name, opts, func(f *input.File) error {
		doc, err = parseInput(ctx, f)
		return err
	})
	return doc, err
}

// parseInput gives up at an interrupt, which a parser does not notice.
func parseInput(ctx context.Context, f *input.File) (input.Document, error) {
	return interruptibly(ctx, f.Parse)
}

// readText reads all of a file argument as valid UTF-8.
func (a *app) readText(ctx context.Context, name string, opts input.Options) (text []byte, err error) {
	err = a.withInput(ctx, name, opts, func(f *input.File) error {
		text, err = f.ReadAll()
		return err
	})
	return text, err
}
