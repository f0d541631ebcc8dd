// Package query runs a jq expression, which a model wrote, over a result.
//
// An expression sees nothing but its input: no environment, files or modules. Its
// time, memory and output are bounded. In this process those bounds are checked
// between steps, and one step, such as repeating a string, can overshoot them;
// [Isolate] makes them absolute.
package query

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"time"

	"github.com/itchyny/gojq"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// maxExpression is the length of the longest expression.
const maxExpression = 8 << 10

// limits grow with the input, so that a large result can still be queried.
type limits struct {
	time           time.Duration
	memory, output int
}

func limitsFor(texts [][]byte) limits {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	return limits{
		time:   3*time.Second + time.Duration(size>>20)*200*time.Millisecond,
		memory: 192<<20 + 40*size,
		output: 4<<20 + 2*size,
	}
}

var (
	errTime   = errors.New("jq: the expression took too long, and was stopped")
	errMemory = errors.New("jq: the expression took too much memory, and was stopped")
	errOutput = errors.New("jq: the output is too large; select or count instead")
)

// Run evaluates an expression over a result's texts: their data if they hold
// some, or else an array of their lines. Strings come out as lines of text, one
// other value as JSON, and several as a JSON array. Errors are worded for a model.
func Run(ctx context.Context, expression string, texts [][]byte) ([]byte, error) {
	if len(expression) > maxExpression {
		return nil, fmt.Errorf("jq: the expression is over %d bytes long", maxExpression)
	}
	run := evaluate
	if executable.Load() != nil {
		run = evaluateInChild
	}
	return run(ctx, job{expression, texts}, limitsFor(texts))
}

type job struct {
	expression string
	texts      [][]byte
}

func evaluate(ctx context.Context, j job, bounds limits) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, bounds.time, errTime)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	type answer struct {
		text []byte
		err  error
	}
	done := make(chan answer, 1)
	ceiling := heapBytes() + bounds.memory
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- answer{err: fmt.Errorf("jq: %v", cause)}
			}
		}()
		text, err := outputs(ctx, j, bounds.output)
		done <- answer{text, err}
	}()
	for watch := time.NewTicker(2 * time.Millisecond); ; {
		select {
		case a := <-done:
			return a.text, a.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-watch.C:
			if heapBytes() > ceiling {
				stop(errMemory)
			}
		}
	}
}

func heapBytes() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func outputs(ctx context.Context, j job, room int) ([]byte, error) {
	parsed, err := gojq.Parse(j.expression)
	if at, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, fmt.Errorf("jq: %w at byte %d of the expression", err, at.Offset)
	} else if err != nil {
		return nil, fmt.Errorf("jq: %w", err)
	}
	code, err := gojq.Compile(parsed)
	if err != nil {
		return nil, fmt.Errorf("jq: %w", err)
	}
	in := newInput(j.texts)
	w := writer{input: in, room: room}
	var lines []byte // the outputs, for as long as all are strings
	count, allText := 0, true
	for results := code.RunWithContext(ctx, in.value); ; count++ {
		v, more := results.Next()
		if halt, ok := v.(*gojq.HaltError); !more || ok && halt.Value() == nil {
			break
		} else if err, failed := v.(error); failed {
			return nil, explain(ctx, err, in)
		}
		if w.out = append(w.out, ','); !w.value(v, tape.DefaultMaxDepth-1) {
			return nil, errOutput
		}
		text, isText := v.(string)
		if allText = allText && isText; allText {
			lines = append(append(lines, text...), '\n')
		}
	}
	switch {
	case count == 0:
		return []byte("[]"), nil
	case allText && len(lines) > 1:
		return lines[:len(lines)-1], nil
	case count == 1:
		return w.out[1:], nil
	}
	w.out[0] = '['
	return append(w.out, ']'), nil
}

// explain adds what the input is, since most mistakes are a wrong guess at that.
func explain(ctx context.Context, err error, in *input) error {
	const longest = 200
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("jq: %.*s; the input is %s", longest, err.Error(), in.description)
}
