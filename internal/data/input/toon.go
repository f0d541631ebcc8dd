package input

import (
	"bufio"
	"bytes"
	"regexp"
	"sync"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// TOON returns the options with which to decode TOON.
func (o Options) TOON() tooncodec.DecodeOptions {
	return tooncodec.DecodeOptions{Limits: o.Limits, Indent: o.Indent, Lenient: o.Lenient, Positions: o.Positions}
}

func parseTOON(text []byte, opts Options) (tape.Value, error) {
	if opts.Indent == 0 {
		opts.Indent = firstIndent(text)
	}
	root, err := tooncodec.Parse(text, opts.TOON())
	if err == nil && looksLikeJSON(text) {
		opts.warn(remedy.Errorf("this looks like JSON, but was read as TOON, in which all after the first colon is one text; if it is JSON, use %s json", remedy.Format))
	}
	return root, err
}

var jsonMembers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^["'][^"']*["'] ?: *(("(\\.|[^"\\])*"|[^" ][^"]*)(,\s*(["']|$)|\}$)|[{\[]["{])`)
})

// looksLikeJSON is true of no TOON that an encoder writes. Yet a JSON object on
// one line is valid TOON, with its opening brace or without: one key, and the rest as its text.
func looksLikeJSON(text []byte) bool {
	return bytes.HasPrefix(text, []byte("{")) || jsonMembers().Match(firstLine(text))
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
// read: it is strict, and needs none of [File.Parse]'s tidying or warnings. It
// consumes nothing.
func (f *File) IsStreamableTOON() bool {
	if f.Format() != "toon" || f.opts.Lenient {
		return false
	}
	buffered := bufio.NewReader(f.text)
	f.text = buffered
	head, _ := buffered.Peek(buffered.Size()) // the source repeats its error to the next read
	return !bytes.HasPrefix(bytes.TrimSpace(head), []byte(fence)) && !endsLinesInCR(head) && !looksLikeJSON(head)
}
