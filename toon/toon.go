// Package toon reads and writes TOON 4.4 (Token-Oriented Object Notation) with
// the habits of encoding/json.
//
// [Marshal], [Unmarshal], [Encoder] and [Decoder] work on Go values, [FromJSON]
// and [ToJSON] convert text, and [Rows] yields a table's rows as they arrive.
//
// # Go values
//
// Types behave as in encoding/json: the same json tags, embedding, marshalers
// and case-insensitive fields. Marshal(v) is FromJSON of json.Marshal(v). The
// differences are where encoding/json would lose data in silence:
//
//   - A string that is not valid UTF-8 is an error.
//   - More elements than a Go array holds are an error.
//   - In an interface, an integer that a float64 would change is a json.Number.
//
// As in encoding/json, NaN and the infinities are errors; TOON has no form for
// them, and the null that its specification suggests would hide the loss.
//
// # Numbers and order
//
// Numbers never pass through a float on their way between texts, so every digit
// survives. TOON respells them (1.50 becomes 1.5), and gives all rows of a
// table the first row's key order. Any other key order is kept.
package toon

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/tokpare/tokpare/internal/bind"
	"github.com/tokpare/tokpare/internal/tape"
	"github.com/tokpare/tokpare/internal/tooncodec"
	"github.com/tokpare/tokpare/internal/toonstruct"
)

// Marshal returns v as a TOON document, with no final newline.
func Marshal(v any, opts ...Option) (text []byte, err error) {
	c := configure(opts)
	if c.err != nil {
		return nil, c.err
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	out := tape.Output{Buf: s.output[:0]}
	if !toonstruct.Encode(&out, v, c.encoding(), c.limits) {
		err = bind.Encode(v, c.limits, func(root tape.Value) error {
			tooncodec.Encode(&out, root, c.encoding())
			return nil
		})
	}
	if s.output = out.Buf; err != nil {
		return nil, publicError(err)
	}
	return append([]byte{}, out.Buf...), nil
}

// Unmarshal stores a TOON document in the value that v points to. If the
// document is invalid, v is untouched and the error is a [*SyntaxError]. If a
// value does not fit, the others are stored and the error is a [*TypeError].
func Unmarshal(data []byte, v any, opts ...Option) error {
	return unmarshal(data, v, configure(opts))
}

func unmarshal(data []byte, v any, c config) error {
	if c.err != nil {
		return c.err
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	root, err := tooncodec.ParseInto(&s.builder, data, c.decoding())
	if err != nil {
		return publicError(err)
	}
	err = bind.Decode(root, v, c.binding)
	if misfit, ok := errors.AsType[*bind.Error](err); ok {
		// Positions are costly to keep, so they are found only when wanted.
		opts := c.decoding()
		opts.Positions = true
		if root, err := tooncodec.ParseInto(&s.builder, data, opts); err == nil {
			misfit.Locate(root.Doc())
		}
	}
	return publicError(err)
}

// FromJSON converts one JSON text to TOON, with no final newline. It holds the
// whole document in memory, since a TOON header counts what follows it, and
// writes nothing if the JSON is invalid.
func FromJSON(w io.Writer, r io.Reader, opts ...Option) (err error) {
	c := configure(opts)
	if c.err != nil {
		return c.err
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if s.input, err = c.limits.ReadAll(s.input, r); err != nil {
		return publicError(err)
	}
	src := bytes.TrimPrefix(s.input, []byte("\ufeff"))
	root, err := s.doc.ParseJSON(src, tape.ParseOptions{Limits: c.limits, LastKeyWins: c.lenient})
	if err != nil {
		return publicError(err)
	}
	out := tape.Output{Buf: s.output[:0], W: w}
	tooncodec.Encode(&out, root, c.encoding())
	s.output = out.Buf
	return out.Flush()
}

// ToJSON converts a TOON document to compact JSON, with no final newline. It
// streams, holding one line and the keys of the open objects, so an error can
// follow some output. With Strict(false) it holds the whole document, because
// a later key may replace an earlier one.
func ToJSON(w io.Writer, r io.Reader, opts ...Option) error {
	c := configure(opts)
	if c.err != nil {
		return c.err
	}
	return publicError(tooncodec.ToJSON(w, r, c.jsonIndent, c.decoding()))
}

// scratch is the memory that calls reuse, so that they allocate no more for a
// large document than for a small one.
type scratch struct {
	input, output []byte
	doc           tape.Doc
	builder       tape.Builder
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}
