package bind

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file is the plumbing of the public packages, which supply the syntax.

// scratch is the memory that calls reuse, so that they allocate no more for a
// large document than for a small one.
type scratch struct {
	input   []byte
	doc     tape.Doc
	builder tape.Builder
	out     tape.Output
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// release keeps the output's buffer, and lets go of its writer.
func (s *scratch) release() {
	s.out = tape.Output{Buf: s.out.Buf[:0]}
	scratches.Put(s)
}

// A Parser reads a text into b's memory, with positions if they are asked for.
type Parser func(b *tape.Builder, text []byte, positions bool) (tape.Value, error)

// Marshal returns a copy of what write adds to an output.
func Marshal(write func(out *tape.Output) error) ([]byte, error) {
	s := scratches.Get().(*scratch)
	defer s.release()
	if err := write(&s.out); err != nil {
		return nil, err
	}
	return append([]byte{}, s.out.Buf...), nil
}

// Unmarshal parses a text and stores it as [Decode] does. An [*Error] has its position.
func Unmarshal(text []byte, parse Parser, target any, opts DecodeOptions) error {
	s := scratches.Get().(*scratch)
	defer s.release()
	root, err := parse(&s.builder, text, false)
	if err != nil {
		return err
	}
	err = Decode(root, target, opts)
	if misfit, ok := errors.AsType[*Error](err); ok {
		// Positions are costly to keep, so they are found only when wanted.
		if root, err := parse(&s.builder, text, true); err == nil {
			misfit.Locate(root.Doc())
		}
	}
	return err
}

// FromJSON reads all of r as JSON, and then has write send it to w.
func FromJSON(w io.Writer, r io.Reader, opts tape.ParseOptions, write func(*tape.Output, tape.Value)) (err error) {
	s := scratches.Get().(*scratch)
	defer s.release()
	if s.input, err = opts.ReadAll(s.input, r); err != nil {
		return err
	}
	root, err := s.doc.ParseJSON(bytes.TrimPrefix(s.input, []byte("\ufeff")), opts)
	if err != nil {
		return err
	}
	s.out.W = w
	write(&s.out, root)
	return s.out.Flush()
}

// ToJSON parses all of r, and then writes it to w as JSON. An indent of 0 is compact.
func ToJSON(w io.Writer, r io.Reader, parse Parser, limits tape.Limits, indent int) (err error) {
	s := scratches.Get().(*scratch)
	defer s.release()
	if s.input, err = limits.ReadAll(s.input, r); err != nil {
		return err
	}
	root, err := parse(&s.builder, s.input, false)
	if err != nil {
		return err
	}
	if s.out.W = w; indent <= 0 {
		s.out.Buf = tape.AppendJSON(s.out.Buf, root)
		return s.out.Flush()
	}
	indented := tape.JSONWriter{Output: s.out, Indent: indent}
	tape.Emit(&indented, root)
	return indented.Flush()
}
