package input

import (
	"bufio"
	"bytes"

	"github.com/tokpare/tokpare/internal/tape"
	"github.com/tokpare/tokpare/internal/tooncodec"
)

// TOON returns the options with which to decode TOON.
func (o Options) TOON() tooncodec.DecodeOptions {
	return tooncodec.DecodeOptions{Limits: o.Limits, Indent: o.Indent, Lenient: o.Lenient, Positions: o.Positions}
}

func parseTOON(text []byte, opts Options) (tape.Value, error) {
	return tooncodec.Parse(text, opts.TOON())
}

// IsStreamableTOON reports whether f is TOON that can be decoded as it is
// read, with the same result that [File.Parse] would give. It consumes nothing.
func (f *File) IsStreamableTOON() bool {
	if f.Format() != "toon" || f.opts.Lenient {
		return false
	}
	buffered := bufio.NewReader(f.text)
	f.text = buffered
	head, _ := buffered.Peek(buffered.Size()) // the source repeats its error to the next read
	return !bytes.HasPrefix(bytes.TrimSpace(head), []byte(fence)) && !endsLinesInCR(head)
}
