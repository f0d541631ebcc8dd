// Package dense reads and writes dense, tokpare's own lossless notation for
// nested data that a language model will read. It is not TOON.
//
// Dense is JSON in which records need not repeat their keys, their common
// values or the patterns of their URLs. Its first line is a legend that tells
// the reader what the marks mean:
//
//	# dense JSON: quotes optional; N rows = N objects; a.b = key b inside a
//	[2 rows: name,location.lat,location.lng
//	 Harbour Grill,-33.8592,151.2132
//	 Noodle Yard,-33.8651,151.2104
//	]
//
// Any JSON text is dense, and data that is too small or too irregular to gain
// is written as compact JSON. Key order and digits survive exactly. The same
// input gives the same output, but a later release may find a shorter one;
// every release reads version 1, which docs/cut/dense-spec.md specifies.
//
// The API is that of package toon, and Go values follow the same rules: those
// of encoding/json, with an error wherever that would lose data in silence.
// Every call holds the whole document in memory.
package dense

import (
	"io"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Marshal returns v as a dense document, with no final newline.
func Marshal(v any, opts ...Option) ([]byte, error) {
	c := configure(opts)
	if c.err != nil {
		return nil, c.err
	}
	text, err := bind.Marshal(func(out *tape.Output) error {
		return bind.Encode(v, c.limits, func(root tape.Value) error {
			c.write(out, root)
			return nil
		})
	})
	return text, publicError(err)
}

// Unmarshal stores a dense document in the value that v points to. If the
// document is invalid, v is untouched and the error is a [*SyntaxError]. If a
// value does not fit, the others are stored and the error is a [*TypeError].
func Unmarshal(data []byte, v any, opts ...Option) error {
	c := configure(opts)
	if c.err != nil {
		return c.err
	}
	return publicError(bind.Unmarshal(data, c.parse, v, c.binding))
}

// FromJSON converts one JSON text to dense, with no final newline. It writes
// nothing if the JSON is invalid.
func FromJSON(w io.Writer, r io.Reader, opts ...Option) error {
	c := configure(opts)
	if c.err != nil {
		return c.err
	}
	return publicError(bind.FromJSON(w, r, tape.ParseOptions{Limits: c.limits}, c.write))
}

// ToJSON converts a dense document to compact JSON, with no final newline. It
// writes nothing if the document is invalid or cut off.
func ToJSON(w io.Writer, r io.Reader, opts ...Option) error {
	c := configure(opts)
	if c.err != nil {
		return c.err
	}
	return publicError(bind.ToJSON(w, r, c.parse, c.limits, c.jsonIndent))
}

func (c *config) write(out *tape.Output, root tape.Value) { densecodec.Encode(out, root, c.encoding) }

func (c *config) parse(b *tape.Builder, text []byte, positions bool) (tape.Value, error) {
	return densecodec.ParseInto(b, text, densecodec.DecodeOptions{Limits: c.limits, Positions: positions})
}
