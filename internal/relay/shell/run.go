package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// drainGrace is how long the output is read after a command that was signalled has
// ended. The pipe stays open only if a process that it left behind holds it.
const drainGrace = 250 * time.Millisecond

// Run runs the filter's command and shapes its output once that ends. It passes on
// the signals that arrive meanwhile, and returns the status as a shell would give it.
func (f Filter) Run(ctx context.Context, streams Streams, signals <-chan os.Signal) (status int, err error) {
	const cannotRun, notFound, signalled = 126, 127, 128
	output, childOutput, err := os.Pipe()
	if err != nil {
		return cannotRun, err
	}
	cmd := exec.Command(f.Command[0], f.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.In, childOutput, streams.Err
	err = cmd.Start()
	if childOutput.Close(); err != nil {
		if output.Close(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return notFound, err
		}
		return cannotRun, err
	}
	var stopped atomic.Bool
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		if close(exited); stopped.Load() {
			_ = output.SetReadDeadline(time.Now().Add(drainGrace))
		}
	}()
	go func() {
		for sig := range signals {
			if stopped.Store(true); errors.Is(cmd.Process.Signal(sig), os.ErrProcessDone) {
				_ = output.SetReadDeadline(time.Now().Add(drainGrace))
			}
		}
	}()
	if err = f.Copy(ctx, streams.Out, output); errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	output.Close() // so that the command learns of it if our own reader has gone
	<-exited
	if state, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && state.Signaled() {
		return signalled + int(state.Signal()), err
	}
	return cmd.ProcessState.ExitCode(), err
}
