package tape

import (
	"io"
	"slices"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// Output is the buffer that an encoder appends to. With a writer, it is
// emptied whenever it fills, so memory does not grow with the output.
type Output struct {
	Buf []byte
	W   io.Writer // nil to keep everything in Buf
	Err error     // the writer's first error
}

const outputChunk = 64 << 10

// Spill writes the buffer out if it is full. Encoders call it between values.
func (o *Output) Spill() {
	if len(o.Buf) >= outputChunk {
		o.makeRoom()
	}
}

func (o *Output) makeRoom() {
	if o.W != nil {
		_ = o.Flush() // Err keeps it
	} else if isNearlyFull(o.Buf) {
		o.Buf = slices.Grow(o.Buf, len(o.Buf))
	}
}

// isNearlyFull says when to double a slice. Left to append, a large one grows
// by a quarter at a time and is copied five times over.
func isNearlyFull[T any](s []T) bool { return cap(s)-len(s) < len(s)>>4 }

// Flush writes the buffer out, and returns the writer's first error.
func (o *Output) Flush() error {
	if o.W != nil && len(o.Buf) > 0 {
		if o.Err == nil {
			_, o.Err = o.W.Write(o.Buf)
		}
		o.Buf = o.Buf[:0]
	}
	return o.Err
}

// Newline starts a line that is indented by n spaces.
func (o *Output) Newline(n int) {
	o.Spill()
	if start := len(o.Buf); n < 32 && cap(o.Buf)-start >= 32 {
		vector.Move32((*[32]byte)(o.Buf[start:start+32]), (*[32]byte)(blankLine))
		o.Buf = o.Buf[:start+1+n]
		return
	}
	buf := append(o.Buf, blankLine[:min(1+n, len(blankLine))]...)
	for n -= len(blankLine) - 1; n > 0; n -= len(blankLine) - 1 {
		buf = append(buf, blankLine[1:min(1+n, len(blankLine))]...)
	}
	o.Buf = buf
}

var blankLine = []byte("\n                                                                ")
