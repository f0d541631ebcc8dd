package tooncodec

import (
	"bytes"
	"io"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// lineReader prepares lines as §12 says and holds one at a time.
//
// Every piece of a line that the decoder handles is a subslice of raw, so its
// column follows from its capacity and no offsets are passed around.
type lineReader struct {
	raw         []byte // the current line; valid until the next
	text        []byte // raw without indentation and trailing spaces
	plain       bool   // raw has no quote, backslash or control character
	depth       int    // atEnd after the last line
	number      int
	blankBefore int  // the number of a blank line just before this one, or 0
	spans       int  // open header spans, in which a blank line is an error (§12)
	ordinary    bool // nothing rules out the fast path in advance

	opts    DecodeOptions
	source  io.Reader // nil once all of the input is in buf
	buf     []byte
	lines   []byte // the complete lines in buf that are still unread
	partial []byte // the start of a line, after them
	suspect bool   // lines has invalid UTF-8 somewhere
	size    int    // bytes of input so far
}

const (
	atEnd     = -1
	readChunk = 64 << 10
)

func (r *lineReader) setLines(lines []byte) {
	r.lines, r.suspect = lines, !vector.ValidUTF8(lines)
	r.size += len(lines)
}

// fill reads until there is a complete line. It asks for no more than that, so
// a row is delivered as soon as its line ends.
func (r *lineReader) fill() error {
	r.buf = append(r.buf[:0], r.partial...)
	for {
		if len(r.buf) > r.opts.Bytes() {
			return &tape.SyntaxError{Line: r.number + 1, Column: 1, Err: r.opts.SizeError()}
		}
		if len(r.buf) == cap(r.buf) {
			r.buf = slices.Grow(r.buf, max(readChunk, len(r.buf)))
		}
		start := len(r.buf)
		n, err := r.source.Read(r.buf[start:min(cap(r.buf), r.opts.Bytes()+1)])
		r.buf = r.buf[:start+n]
		if err == io.EOF {
			r.source = nil
			r.setLines(r.buf)
			return nil
		} else if err != nil {
			return err
		}
		if last := bytes.LastIndexByte(r.buf[start:], '\n'); last >= 0 {
			r.setLines(r.buf[:start+last+1])
			r.partial = r.buf[start+last+1:]
			return nil
		}
	}
}

// advance moves to the next line that is neither blank nor a comment. It takes
// a line as an encoder writes it by default, and leaves any other to prepare.
func (r *lineReader) advance() error {
	if !r.ordinary {
		return r.prepare()
	}
	lines := r.lines
	spaces := tape.Indentation(lines)
	end := tape.PlainEnd(lines, spaces)
	if r.plain = end < len(lines) && lines[end] == '\n'; !r.plain {
		end += bytes.IndexByte(lines[end:], '\n')
	}
	if end <= spaces || lines[end] != '\n' || lines[end-1] <= ' ' || lines[spaces] <= ' ' || lines[spaces] == '#' || spaces%DefaultIndent != 0 {
		return r.prepare()
	}
	r.raw, r.text, r.lines = lines[:end], lines[spaces:end], lines[end+1:]
	r.depth = spaces / DefaultIndent
	r.number++
	return nil
}

func (r *lineReader) prepare() error {
	if r.blankBefore != 0 && r.spans > 0 && !r.opts.Lenient {
		return r.blankLineError()
	}
	r.plain, r.ordinary, r.blankBefore = false, false, 0
	for {
		if len(r.lines) == 0 {
			if r.source == nil {
				r.raw, r.text, r.depth = nil, nil, atEnd
				return nil
			}
			if err := r.fill(); err != nil {
				return err
			}
			continue
		}
		raw := r.lines
		if end := bytes.IndexByte(raw, '\n'); end >= 0 {
			raw, r.lines = raw[:end], raw[end+1:]
		} else {
			r.lines = nil
		}
		if r.number++; r.number == 1 {
			raw = bytes.TrimPrefix(raw, []byte(byteOrderMark))
		}
		if n := len(raw); n > 0 && raw[n-1] == '\r' {
			raw = raw[:n-1]
		}
		r.raw = raw
		if r.suspect {
			if offset, cause := tape.CheckUTF8(raw); cause != nil {
				return r.errorAt(raw[offset:], cause)
			}
		}
		spaces := leadingSpaces(raw)
		r.text = trimTrailingSpaces(raw[spaces:])
		switch {
		case len(r.text) == 0:
			r.blankBefore = r.number
		case r.text[0] == '#':
		case r.text[0] != '\t':
			r.ordinary = !r.suspect && r.blankBefore == 0 && r.opts.Indent == DefaultIndent
			return r.setDepth(spaces)
		case !r.opts.Lenient:
			return r.errorf(r.text, "a tab in the indentation; indent with spaces")
		default:
			if r.text = bytes.TrimLeft(r.text, " \t"); len(r.text) > 0 {
				indentation := raw[:cap(raw)-cap(r.text)]
				tabs := bytes.Count(indentation, []byte{'\t'})
				r.depth = tabs + (len(indentation)-tabs)/r.opts.Indent
				return nil
			}
		}
	}
}

func (r *lineReader) setDepth(spaces int) error {
	if r.depth = spaces / r.opts.Indent; r.depth*r.opts.Indent != spaces && !r.opts.Lenient {
		return r.errorf(r.text, "%w %s, which is not a multiple of %d", ErrIndent, plural(spaces, "space"), r.opts.Indent)
	}
	return nil
}

func leadingSpaces(text []byte) int {
	n := 0
	for n < len(text) && text[n] == ' ' {
		n++
	}
	return n
}

func trimTrailingSpaces(text []byte) []byte {
	for len(text) > 0 && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	return text
}

func trimSpaces(text []byte) []byte { return trimTrailingSpaces(text[leadingSpaces(text):]) }
