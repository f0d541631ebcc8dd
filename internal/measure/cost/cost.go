// Package cost prices one document: in a format, and field by field.
package cost

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Tokenizer is a counter with a name. It must be safe for concurrent use.
type Tokenizer interface {
	policy.Counter
	Name() string
}

// streamCounter is a counter that need not have a whole text in memory.
type streamCounter interface {
	CountReader(r io.Reader) (int, error)
}

// streamAbove is the number of values from which a document's text is counted
// as it is written, so that memory does not grow with the number of cores.
const streamAbove = 100_000

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// InFormat returns what v costs in one format, or why the format cannot hold it.
func InFormat(v tape.Value, f *format.Format, counter policy.Counter) (tokens, size int, err error) {
	if stream, ok := counter.(streamCounter); ok && v.Size() > streamAbove {
		return measureStream(v, f, stream)
	}
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	if *buf, err = f.Append((*buf)[:0], v); err != nil {
		return 0, 0, err
	}
	return counter.Count(*buf), len(*buf), nil
}

func measureStream(v tape.Value, f *format.Format, counter streamCounter) (tokens, size int, err error) {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		defer func() { // no caller could recover on this goroutine
			if cause := recover(); cause != nil {
				w.CloseWithError(fmt.Errorf("internal error: %v", cause))
			}
		}()
		out := tape.Output{W: w}
		err := f.Write(&out, v, format.Options{})
		w.CloseWithError(errors.Join(err, out.Flush()))
	}()
	text := sizingReader{Reader: r}
	tokens, err = counter.CountReader(&text)
	return tokens, text.size, err
}

type sizingReader struct {
	io.Reader
	size int
}

func (r *sizingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.size += n
	return n, err
}
