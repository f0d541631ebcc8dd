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
	if opts.Indent == 0 {
		opts.Indent = firstIndent(text)
	}
	return tooncodec.Parse(text, opts.TOON())
}

// firstIndent returns the spaces before the first line that has any, which in
// TOON is one level deep.
func firstIndent(text []byte) int {
	for line := range bytes.Lines(text) {
		if line[0] == ' ' && firstLine(line) != nil {
			return len(line) - len(bytes.TrimLeft(line, " "))
		}
	}
	return 0
}

// IsStreamableTOON reports whether f is TOON that can be decoded as it is
// read: it is strict, and needs none of [File.Parse]'s tidying. It consumes nothing.
func (f *File) IsStreamableTOON() bool {
	if f.Format() != "toon" || f.opts.Lenient {
		return false
	}
	buffered := bufio.NewReader(f.text)
	f.text = buffered
	head, _ := buffered.Peek(buffered.Size()) // the source repeats its error to the next read
	return !bytes.HasPrefix(bytes.TrimSpace(head), []byte(fence)) && !endsLinesInCR(head)
}
