package tooncodec

import (
	"cmp"
	"io"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// DecodeOptions adjusts decoding. The zero value is the specification's strict mode.
type DecodeOptions struct {
	tape.Limits
	Indent    int  // spaces per level; 0 means DefaultIndent
	Lenient   bool // apply the five recoveries of §14.4
	Positions bool // tell a sink that is a [Marker] where each value stands
}

// Marker is a sink that can be told where the next value stands, as a [tape.Builder] can.
type Marker interface{ Mark(line, column int) }

// Parse decodes a TOON document. A fault in it is a [*tape.SyntaxError].
func Parse(src []byte, opts DecodeOptions) (tape.Value, error) {
	return ParseInto(new(tape.Builder), src, opts)
}

// ParseInto is like [Parse] but reuses a builder's memory.
func ParseInto(b *tape.Builder, src []byte, opts DecodeOptions) (tape.Value, error) {
	if len(src) > opts.Bytes() {
		return tape.Value{}, opts.SizeError()
	}
	b.Reset()
	d := newDecoder(b, opts)
	defer d.free()
	d.setLines(slices.Clip(src))
	if err := d.document(); err != nil {
		return tape.Value{}, err
	}
	return b.Value(), nil
}

// Decode streams a TOON document to a sink, holding only the current line and
// the keys of the open objects. A lenient one may send an object the same key twice.
func Decode(sink tape.Sink, r io.Reader, opts DecodeOptions) error {
	d := newDecoder(sink, opts)
	defer d.free()
	d.source = r
	return d.document()
}

// ToJSON converts a TOON document to JSON with no final newline; an indent of
// 0 is compact. It streams, so an error can follow some output. Lenient
// decoding reads the whole document first, since a later key can replace an earlier.
func ToJSON(w io.Writer, r io.Reader, indent int, opts DecodeOptions) error {
	out := jsonWriters.Get().(*tape.JSONWriter)
	out.Reset(tape.Output{Buf: out.Buf[:0], W: w}, indent)
	defer func() {
		out.W = nil
		jsonWriters.Put(out)
	}()
	if opts.Lenient {
		src, err := opts.ReadAll(nil, r)
		if err != nil {
			return err
		}
		v, err := Parse(src, opts)
		if err != nil {
			return err
		}
		tape.Emit(out, v)
	} else if err := Decode(out, UntilError(r, &out.Err), opts); err != nil {
		return err
	}
	return out.Flush()
}

// UntilError returns a reader that fails with *err once that is set. It is how
// a sink, which returns nothing, stops the decoder.
func UntilError(r io.Reader, err *error) io.Reader { return stoppableReader{r, err} }

type stoppableReader struct {
	r   io.Reader
	err *error
}

func (s stoppableReader) Read(p []byte) (int, error) {
	if *s.err != nil {
		return 0, *s.err
	}
	return s.r.Read(p)
}

var (
	decoders    = sync.Pool{New: func() any { return &decoder{recent: new(recentTables)} }}
	jsonWriters = sync.Pool{New: func() any { return new(tape.JSONWriter) }}
)

func newDecoder(sink tape.Sink, opts DecodeOptions) *decoder {
	d := decoders.Get().(*decoder)
	opts.Indent = cmp.Or(opts.Indent, DefaultIndent)
	d.sink, d.opts, d.depthLeft = sink, opts, opts.Depth()
	d.json, _ = sink.(*tape.JSONWriter)
	if !opts.Lenient {
		d.builder, _ = sink.(*tape.Builder)
		if d.json != nil && d.json.Indent == 0 && !opts.Positions {
			d.compact = d.json
		}
	}
	d.keys.reset()
	if opts.Positions {
		d.marker, _ = sink.(Marker)
	}
	return d
}

// free returns d to the pool with its buffers and nothing else.
func (d *decoder) free() {
	for i := range d.recent.tables {
		d.recent.tables[i].delimiter = 0
	}
	*d = decoder{
		lineReader: lineReader{buf: d.buf[:0]}, output: output{keys: d.keys},
		recent: d.recent, scratch: d.scratch,
	}
	decoders.Put(d)
}
