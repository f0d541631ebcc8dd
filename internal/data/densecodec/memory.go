package densecodec

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// memory is what the passes keep from one document to the next. A document of
// 100 KB needs thousands of small slices, and to allocate each took a tenth of the time.
type memory struct {
	head, body []byte
	someKeys   []tape.KeyID
	drafted    []field
	pairs      [templateAttempts]recordPair
	open       []gap
	cells      []ref // of the open records

	families         arena[family]
	recents          []recentFamilies
	keyLists         arena[tape.KeyID]
	layoutLists      arena[*layout]
	members, samples arena[ref]
	shapes           arena[shape]
	fields           arena[field]
	indexes          arena[int]
	templates        arena[template]
	texts            arena[byte]
	gaps             arena[gap]
	places           arena[place]
	declarations     arena[declaration]
}

// reset also drops every pointer into the document.
func (m *memory) reset() {
	m.recents = emptied(m.recents)
	for i := range m.pairs {
		clear(m.pairs[i].all[:cap(m.pairs[i].all)])
	}
	for _, a := range [...]interface{ reset() }{
		&m.families, &m.keyLists, &m.layoutLists, &m.members, &m.samples, &m.shapes, &m.fields,
		&m.indexes, &m.templates, &m.texts, &m.gaps, &m.places, &m.declarations,
	} {
		a.reset()
	}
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

func (a *arena[T]) one() *T { return &a.take(1)[0] }

// reserve returns s with a capacity of n or more.
func (a *arena[T]) reserve(s []T, n int) []T {
	if cap(s) >= n {
		return s
	}
	return append(a.take(max(n, 2*cap(s)))[:0], s...)
}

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
