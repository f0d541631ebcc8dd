package densecodec

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// memory is what the passes keep from one document to the next. A document of
// 100 KB needs thousands of small slices, and to allocate each took a tenth of the time.
type memory struct {
	keyText []byte
	drafted []field
	body    []byte
	open    []gap
	cells   []ref // of the open records

	layoutKeys   arena[tape.KeyID]
	samples      arena[ref]
	fields       arena[field]
	texts        arena[byte]
	gaps         arena[gap]
	declarations arena[declaration]
}

// reset also drops every pointer into the document.
func (m *memory) reset() {
	m.keyText = m.keyText[:0]
	m.layoutKeys.reset()
	m.samples.reset()
	m.fields.reset()
	m.texts.reset()
	m.gaps.reset()
	m.declarations.reset()
}

// An arena hands out slices of zeros, which last until it is reset.
type arena[T any] struct{ chunk []T }

func (a *arena[T]) take(n int) []T {
	const leastChunk = 16
	if cap(a.chunk)-len(a.chunk) < n {
		a.chunk = make([]T, 0, max(2*cap(a.chunk), n, leastChunk))
	}
	start := len(a.chunk)
	a.chunk = a.chunk[:start+n]
	return a.chunk[start : start+n : start+n]
}

func (a *arena[T]) clone(s []T) []T { return append(a.take(len(s))[:0], s...) }

func (a *arena[T]) reset() { a.chunk = emptied(a.chunk) }

// zeroed returns n zeros, in s's memory if they fit.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// emptied returns s's memory, without its pointers into a document.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
