package dense

import (
	"io"

	"github.com/tokpare/tokpare/internal/data/bind"
)

// An Encoder writes dense to a stream.
type Encoder struct {
	w    io.Writer
	opts []Option
}

// NewEncoder returns an encoder that writes to w.
func NewEncoder(w io.Writer, opts ...Option) *Encoder { return &Encoder{w, opts} }

// Encode writes v and a newline, or nothing if v cannot be encoded. A stream
// that is to be read back holds one document.
func (e *Encoder) Encode(v any) error {
	text, err := Marshal(v, e.opts...)
	if err == nil {
		_, err = e.w.Write(append(text, '\n'))
	}
	return err
}

// A Decoder reads one dense document from a stream.
type Decoder struct {
	r      io.Reader // nil once it has been read
	config *config
}

// NewDecoder returns a decoder that reads from r.
func NewDecoder(r io.Reader, opts ...Option) *Decoder { return &Decoder{r, configure(opts)} }

// UseNumber has the effect of the option [UseNumber].
func (d *Decoder) UseNumber() { UseNumber()(d.config) }

// DisallowUnknownFields has the effect of the option [DisallowUnknownFields].
func (d *Decoder) DisallowUnknownFields() { DisallowUnknownFields()(d.config) }

// Decode reads the stream to its end and stores the document as [Unmarshal]
// does. Later calls return io.EOF.
func (d *Decoder) Decode(v any) error {
	r, c := d.r, d.config
	if d.r = nil; r == nil {
		return io.EOF
	}
	if c.err != nil {
		return c.err
	}
	data, err := c.limits.ReadAll(nil, r)
	if err == nil {
		err = bind.Unmarshal(data, c.parse, v, c.binding)
	}
	return publicError(err)
}
