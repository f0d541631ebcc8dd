package toon

import "io"

// An Encoder writes TOON to a stream.
type Encoder struct {
	w    io.Writer
	opts []Option
}

// NewEncoder returns an encoder that writes to w.
func NewEncoder(w io.Writer, opts ...Option) *Encoder { return &Encoder{w, opts} }

// Encode writes v and a newline, or nothing if v cannot be encoded. TOON has no
// separator between documents, so a stream that is to be read back holds one.
func (e *Encoder) Encode(v any) error {
	text, err := Marshal(v, e.opts...)
	if err == nil {
		_, err = e.w.Write(append(text, '\n'))
	}
	return err
}

// A Decoder reads one TOON document from a stream: whole with [Decoder.Decode],
// or a row at a time with [Rows].
type Decoder struct {
	r      io.Reader // nil once it has been read
	config config
}

// NewDecoder returns a decoder that reads from r.
func NewDecoder(r io.Reader, opts ...Option) *Decoder { return &Decoder{r, configure(opts)} }

// UseNumber has the effect of the option [UseNumber].
func (d *Decoder) UseNumber() { UseNumber()(&d.config) }

// DisallowUnknownFields has the effect of the option [DisallowUnknownFields].
func (d *Decoder) DisallowUnknownFields() { DisallowUnknownFields()(&d.config) }

// Decode reads the stream to its end and stores the document as [Unmarshal]
// does. Later calls return io.EOF.
func (d *Decoder) Decode(v any) error {
	r, err := d.take()
	if err != nil {
		return err
	}
	data, err := d.config.limits.ReadAll(nil, r)
	if err != nil {
		return publicError(err)
	}
	return unmarshal(data, v, d.config)
}

func (d *Decoder) take() (r io.Reader, err error) {
	if r, d.r = d.r, nil; r == nil {
		return nil, io.EOF
	}
	return r, d.config.err
}
