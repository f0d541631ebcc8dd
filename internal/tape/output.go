package tape

import "io"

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
	if len(o.Buf) >= outputChunk && o.W != nil {
		_ = o.Flush() // Err keeps it
	}
}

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
	buf := AppendShort(o.Buf, blankLine[:min(1+n, len(blankLine))])
	for n -= len(blankLine) - 1; n > 0; n -= len(blankLine) - 1 {
		buf = append(buf, blankLine[1:min(1+n, len(blankLine))]...)
	}
	o.Buf = buf
}

var blankLine = []byte("\n                                                                ")
