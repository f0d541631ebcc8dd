package query

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// executable is set once this program has shown, by calling [Isolate], that it
// can be started as a child. That is a fact about the process, hence a global.
var executable atomic.Pointer[string]

// children bounds the memory of all queries together.
var children = make(chan struct{}, 4)

const (
	childVariable = "TOKPARE_QUERY_CHILD"
	statusRefused = 3 // stdout has the reason
)

// Isolate makes every later query run in a child process of this same program,
// which a runaway expression ends alone. It must be the first thing that main
// does: in such a child, it does not return.
func Isolate() {
	if os.Getenv(childVariable) != "" {
		os.Exit(serve())
	}
	if path, err := os.Executable(); err == nil {
		executable.Store(&path)
	}
}

func serve() (status int) {
	j, err := readJob(os.Stdin)
	var output []byte
	if err == nil {
		bounds := limitsFor(j.texts)
		debug.SetMaxStack(64 << 20)
		debug.SetMemoryLimit(int64(bounds.memory) * 3 / 4) // so that garbage does not count against it
		limitMemory(2 * bounds.memory)
		output, err = evaluate(context.Background(), j, bounds)
	}
	if err != nil {
		output, status = []byte(err.Error()), statusRefused
	}
	if _, err := os.Stdout.Write(output); err != nil {
		return 1
	}
	return status
}

func evaluateInChild(ctx context.Context, j job, bounds limits) ([]byte, error) {
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	const grace = 5 * time.Second // the child keeps its own time, unless one step is stuck
	ctx, cancel := context.WithTimeoutCause(ctx, bounds.time+grace, errTime)
	defer cancel()
	child := exec.CommandContext(ctx, *executable.Load())
	child.Stdin, child.Env = j.reader(), []string{childVariable + "=1", "TZ=UTC", "GOMAXPROCS=2"}
	output, err := child.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !exited:
		return nil, fmt.Errorf("jq could not be started: %w", err)
	case exit.ExitCode() == statusRefused:
		return nil, errors.New(string(output))
	}
	return nil, errMemory // the runtime ended it, for its heap or its stack
}

// reader returns a job as the child reads it: the expression and the texts, each behind its length.
func (j job) reader() io.Reader {
	var fields []io.Reader
	for _, field := range append([][]byte{[]byte(j.expression)}, j.texts...) {
		fields = append(fields, bytes.NewReader(binary.BigEndian.AppendUint64(nil, uint64(len(field)))), bytes.NewReader(field))
	}
	return io.MultiReader(fields...)
}

func readJob(r io.Reader) (job, error) {
	var fields [][]byte
	for {
		var size uint64
		if err := binary.Read(r, binary.BigEndian, &size); errors.Is(err, io.EOF) && len(fields) > 0 {
			return job{string(fields[0]), fields[1:]}, nil
		} else if err != nil {
			return job{}, err
		}
		fields = append(fields, make([]byte, size))
		if _, err := io.ReadFull(r, fields[len(fields)-1]); err != nil {
			return job{}, err
		}
	}
}
