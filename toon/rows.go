package toon

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// Rows yields the elements of one array as they arrive, holding one at a time.
// A table's row is yielded as soon as its line ends. The array is the one that
// the keys lead to or, with no keys, the first in the document.
//
// A row that does not fit T comes with a [*TypeError], and the loop may go on.
// Any other error is the last thing yielded. The rest of the document is still
// checked, so a table that was cut off ends in a [*SyntaxError]: rows are
// provisional until the loop ends without one.
func Rows[T any](d *Decoder, keys ...string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := d.rows(keys, func(row tape.Value, path func() string) bool {
			var value T
			err := bind.Decode(row, &value, d.config.binding)
			if misfit, ok := errors.AsType[*bind.Error](err); ok {
				misfit.Path = tape.PrependPath(path(), misfit.Path)
			}
			return yield(value, publicError(err))
		})
		if err != nil {
			var zero T
			yield(zero, publicError(err))
		}
	}
}

var errStopped = errors.New("the loop has ended")

func (d *Decoder) rows(keys []string, yield func(row tape.Value, path func() string) bool) error {
	r, err := d.take()
	if err != nil {
		return err
	}
	opts := d.config.decoding()
	opts.Positions = true
	sink := rowSink{wanted: keys, yield: yield, limits: opts.Limits}
	err = tooncodec.Decode(&sink, tooncodec.UntilError(r, &sink.err), opts)
	switch {
	case errors.Is(sink.err, errStopped):
		return nil
	case sink.err != nil:
		return sink.err
	case err != nil || sink.phase != seeking:
		return err
	case len(keys) == 0:
		return errors.New("toon: the document has no array")
	}
	return fmt.Errorf("toon: the document has no array at %s", strings.Join(keys, "."))
}

// rowSink skips to the wanted array and builds a document of each element.
type rowSink struct {
	wanted []string
	yield  func(row tape.Value, path func() string) bool
	limits tape.Limits

	phase phase
	keys  []string // the latest key of each open container around the array
	kinds []tape.Kind
	row   tape.Builder
	count int
	err   error
}

type phase uint8

const (
	seeking phase = iota
	reading
	finished
)

func (s *rowSink) Mark(line, column int) {
	if s.phase == reading {
		s.row.Mark(line, column)
	}
}

func (s *rowSink) Key(name []byte) {
	switch s.phase {
	case seeking:
		s.keys[len(s.keys)-1] = string(name)
	case reading:
		s.row.Key(name)
	}
}

func (s *rowSink) Scalar(kind tape.Kind, text []byte) {
	if s.phase == reading {
		s.row.Scalar(kind, text)
		s.added()
	}
}

func (s *rowSink) Open(kind tape.Kind) {
	switch {
	case s.phase == reading:
		s.row.Open(kind)
	case s.phase == finished:
	case kind == tape.Array && (len(s.wanted) == 0 || !slices.Contains(s.kinds, tape.Array) && slices.Equal(s.keys, s.wanted)):
		s.phase = reading
	default:
		s.keys, s.kinds = append(s.keys, ""), append(s.kinds, kind)
	}
}

func (s *rowSink) Close() {
	switch {
	case s.phase == seeking:
		s.keys, s.kinds = s.keys[:len(s.keys)-1], s.kinds[:len(s.kinds)-1]
	case s.phase == reading && s.row.Depth() > 0:
		s.row.Close()
		s.added()
	default:
		s.phase = finished
	}
}

// added yields the row if the value just added completes it.
func (s *rowSink) added() {
	switch {
	case s.row.Bytes() > s.limits.Bytes():
		s.phase, s.err = finished, s.limits.SizeError()
	case s.row.Depth() > 0:
	case !s.yield(s.row.Value(), s.path):
		s.phase, s.err = finished, errStopped
	default:
		s.row.Reset()
		s.count++
	}
}

func (s *rowSink) path() (path string) {
	for _, key := range s.keys {
		path += tape.KeyStep([]byte(key))
	}
	return path + tape.IndexStep(s.count)
}
