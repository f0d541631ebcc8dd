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
	"io"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/data/toonstruct"
)

// Marshal returns v as a TOON document, with no final newline.
func Marshal(v any, opts ...Option) (text []byte, err error) {
	c := configure(opts)
	if c.err != nil {
		return nil, c.err
	}
	text, err = bind.Marshal(func(out *tape.Output) error {
		if toonstruct.Encode(out, v, c.encoding(), c.limits) {
			return nil
		}
		return bind.Encode(v, c.limits, func(root tape.Value) error {
			tooncodec.Encode(out, root, c.encoding())
			return nil
		})
	})
	return text, publicError(err)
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
	parse := func(b *tape.Builder, text []byte, positions bool) (tape.Value, error) {
		opts := c.decoding()
		opts.Positions = positions
		return tooncodec.ParseInto(b, text, opts)
	}
	return publicError(bind.Unmarshal(data, parse, v, c.binding))
}

// FromJSON converts one JSON text to TOON, with no final newline. It holds the
// whole document in memory, since a TOON header counts what follows it, and
// writes nothing if the JSON is invalid.
func FromJSON(w io.Writer, r io.Reader, opts ...Option) error {
	c := configure(opts)
	if c.err != nil {
		return c.err
	}
	write := func(out *tape.Output, root tape.Value) { tooncodec.Encode(out, root, c.encoding()) }
	return publicError(bind.FromJSON(w, r, tape.ParseOptions{Limits: c.limits, LastKeyWins: c.lenient}, write))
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
