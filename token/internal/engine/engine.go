// Package engine is the one path that every encoding takes from text to tokens:
//
//	text -> segments (a Preparer) -> pieces (package split) -> tokens (package bpe)
//
// Pieces repeat, so counting looks each one up in a cache before it merges it.
// Package token gives the engine its public face.
package engine

import (
	"iter"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"github.com/tokpare/tokpare/internal/data/vector"
	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/split"
)

// A Kind says what a segment of text is.
type Kind uint8

// The kinds of segment.
const (
	Start      Kind = iota // none: what comes before the first
	Ordinary               // text to be split and merged
	AddedToken             // one token as it stands
)

// A Preparer does what a tokenizer does before it splits: it picks out added
// tokens and normalises the text between them. Its input is valid UTF-8.
type Preparer interface {
	// Segments yields the segments of a text that follows one of the given kind.
	// Two that it yields in a row are never both Ordinary.
	Segments(text []byte, after Kind) iter.Seq2[[]byte, Kind]
	// Settled returns the length of a prefix of text whose segments do not
	// depend on what follows it.
	Settled(text []byte) int
}

// verbatim is the Preparer that changes nothing.
type verbatim struct{}

func (verbatim) Segments(text []byte, _ Kind) iter.Seq2[[]byte, Kind] {
	return func(yield func([]byte, Kind) bool) { yield(text, Ordinary) }
}

func (verbatim) Settled(text []byte) int { return len(text) }

// An Engine implements token.Encoding, whose methods say what these do.
type Engine struct {
	name       string
	preparer   Preparer
	split      split.Splitter
	vocabulary *bpe.Vocabulary

	// Each goroutine takes a worker, and so has caches without locks. A pool is
	// emptied by garbage collection, so one worker is kept warm outside it.
	kept    atomic.Pointer[worker]
	workers sync.Pool
}

// New returns an engine. The preparer may be nil.
func New(name string, preparer Preparer, splitter split.Splitter, vocabulary *bpe.Vocabulary) *Engine {
	if preparer == nil {
		preparer = verbatim{}
	}
	e := &Engine{name: name, preparer: preparer, split: splitter, vocabulary: vocabulary}
	e.workers.New = func() any { return newWorker(e) }
	return e
}

func (e *Engine) takeWorker() *worker {
	if w := e.kept.Swap(nil); w != nil {
		return w
	}
	return e.workers.Get().(*worker)
}

func (e *Engine) release(w *worker) {
	if !e.kept.CompareAndSwap(nil, w) {
		e.workers.Put(w)
	}
}

// Fresh returns an equal engine with empty caches, for measuring.
func (e *Engine) Fresh() *Engine { return New(e.name, e.preparer, e.split, e.vocabulary) }

// Name returns the name given to New.
func (e *Engine) Name() string { return e.name }

// Count returns the number of tokens in text.
func (e *Engine) Count(text []byte) int {
	w := e.takeWorker()
	defer e.release(w)
	text = repairUTF8(text)
	if e.preparer == (verbatim{}) {
		return w.count(text) // spares short texts the iterator's allocations
	}
	return w.countSegments(e.preparer.Segments(text, Start))
}

// Tokens yields the text of each token.
func (e *Engine) Tokens(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		w := e.takeWorker()
		defer e.release(w)
		for segment, kind := range e.preparer.Segments(repairUTF8(text), Start) {
			if kind == AddedToken && !yield(segment) || kind == Ordinary && !w.tokens(segment, yield) {
				return
			}
		}
	}
}

// repairUTF8 returns text with U+FFFD for each invalid byte. It differs from
// bytes.ToValidUTF8, which has one for each run of them.
func repairUTF8(text []byte) []byte {
	if vector.ValidUTF8(text) {
		return text
	}
	size, chars := 0, unsafe.String(&text[0], len(text)) // a conversion would copy
	for _, r := range chars {
		size += utf8.RuneLen(r)
	}
	repaired := make([]byte, 0, size)
	for _, r := range chars {
		repaired = utf8.AppendRune(repaired, r)
	}
	return repaired
}
