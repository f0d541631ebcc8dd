package compare

import (
	"errors"
	"io"
	"sync"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// streamCounter is a counter that need not have a whole text in memory.
type streamCounter interface {
	CountReader(r io.Reader) (int, error)
}

// streamAbove is the number of values from which a document's text is counted
// as it is written, so that memory does not grow with the number of cores.
const streamAbove = 100_000

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Measure returns what v costs in one format.
func Measure(v tape.Value, f *format.Format, counter policy.Counter) Cost {
	cost := Cost{Format: f}
	var err error
	if stream, ok := counter.(streamCounter); ok && v.Size() > streamAbove {
		cost.Tokens, cost.Bytes, err = measureStream(v, f, stream)
	} else {
		buf := buffers.Get().(*[]byte)
		defer buffers.Put(buf)
		if *buf, err = f.Append((*buf)[:0], v); err == nil {
			cost.Tokens, cost.Bytes = counter.Count(*buf), len(*buf)
		}
	}
	if unfit, ok := errors.AsType[*format.UnfitError](err); ok {
		cost.Skipped = unfit.Reason
	} else if err != nil {
		cost.Skipped = err.Error()
	}
	return cost
}

func measureStream(v tape.Value, f *format.Format, counter streamCounter) (tokens, size int, err error) {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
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
