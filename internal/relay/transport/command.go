// Package transport connects the proxy to a server, and adapts one MCP
// transport to the other. It reads messages only as far as routing needs.
//
// For a client on stdio, a server is a stream of lines: a [Process], or a
// [Bridge] to a URL. For clients over HTTP it is an [http.RoundTripper]: a
// [Remote], or a [Host] that runs processes.
package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// How long a server has to finish after its input ends, and after a signal.
const (
	inputGrace  = 5 * time.Second
	signalGrace = 2 * time.Second
	// drainGrace is how long a silent pipe is read after the server's exit. It
	// stays open only if a process that the server left behind holds it.
	drainGrace = 250 * time.Millisecond
)

// Command says how to start a server.
type Command struct {
	Args   []string // the program and its arguments
	Env    []string // nil inherits ours
	Dir    string   // empty is ours
	Stderr io.Writer
}

// Process is a running server: reads are its output and writes its input.
type Process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File

	exited   chan struct{}
	closing  sync.Once
	overstay atomic.Bool // it ignored the end of its input, and was stopped for that
}

// Start starts a server in a process group of its own, so that signals reach
// the real server behind a launcher such as npx. If ctx ends, it is terminated.
func (c Command) Start(ctx context.Context) (*Process, error) {
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Env, childStdout, c.Stderr, drainGrace
	cmd.Dir = c.Dir
	isolate(cmd)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	p := &Process{cmd: cmd, stdin: stdin, stdout: stdout, exited: make(chan struct{})}
	stop := context.AfterFunc(ctx, p.terminate)
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		stop()
		_ = stdout.SetReadDeadline(time.Now().Add(drainGrace))
		close(p.exited)
	}()
	return p, nil
}

func (p *Process) Read(buf []byte) (int, error) {
	for {
		drained := p.hasExited()
		if drained {
			_ = p.stdout.SetReadDeadline(time.Now().Add(drainGrace))
		}
		n, err := p.stdout.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			if !drained {
				continue
			}
			err = io.EOF
		}
		if err != nil {
			p.stdout.Close()
		}
		return n, err
	}
}

func (p *Process) Write(buf []byte) (int, error) { return p.stdin.Write(buf) }

// CloseWrite ends the server's input, and leaves it to finish in its own time.
func (p *Process) CloseWrite() error { return p.stdin.Close() }

// Close ends the server's input. One that does not then exit is terminated,
// and at last killed, as the specification's stdio shutdown lays down.
func (p *Process) Close() error {
	p.closing.Do(func() {
		p.stdin.Close()
		p.unlessExited(inputGrace, func() {
			p.overstay.Store(true)
			p.terminate()
		})
	})
	return nil
}

func (p *Process) terminate() {
	p.Signal(syscall.SIGTERM)
	p.KillSoon()
}

// KillSoon kills the server unless it exits within a moment.
func (p *Process) KillSoon() {
	p.unlessExited(signalGrace, func() { p.Signal(os.Kill) })
}

// Signal passes a signal on.
func (p *Process) Signal(signal os.Signal) {
	if !p.hasExited() {
		signalGroup(p.cmd.Process, signal)
	}
}

// Kill ends the server at once, and whatever it started and left behind.
func (p *Process) Kill() { signalGroup(p.cmd.Process, os.Kill) }

func (p *Process) unlessExited(grace time.Duration, then func()) {
	go func() {
		select {
		case <-p.exited:
		case <-time.After(grace):
			then()
		}
	}()
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Overstayed reports whether the server had to be stopped after the end of its input.
func (p *Process) Overstayed() bool { return p.overstay.Load() }

// Wait returns the server's exit status as a shell would give it. A server that
// had to be stopped after the end of its input has not failed.
func (p *Process) Wait() int {
	<-p.exited
	state := p.cmd.ProcessState
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		if p.Overstayed() {
			return 0
		}
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
