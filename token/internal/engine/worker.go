package engine

import (
	"iter"

	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/split"
)

// Text is split a window at a time, so that it stays in the first-level cache.
const window = 8192

// A worker is what one goroutine needs to count.
type worker struct {
	engine *Engine
	merger bpe.Merger
	ends   []int

	// A piece may be one token for being a word, and a fragment of one may not.
	pieces, fragments *cache
}

func newWorker(e *Engine) *worker {
	w := &worker{engine: e, merger: bpe.NewMerger(e.vocabulary)}
	w.pieces = newCache(w.countPiece)
	return w
}

// nextPieces returns the ends of the first pieces of text, as [split.Next] does.
func (w *worker) nextPieces(text []byte, final bool) []int {
	w.ends = split.Next(w.engine.split, w.ends[:0], text, 0, window, final)
	return w.ends
}

func (w *worker) tokens(text []byte, yield func([]byte) bool) bool {
	for len(text) > 0 {
		start := 0
		for _, end := range w.nextPieces(text, true) {
			for token := range w.merger.Tokens(text[start:end]) {
				if !yield(token) {
					return false
				}
			}
			start = end
		}
		text = text[start:]
	}
	return true
}

func (w *worker) countSegments(segments iter.Seq2[[]byte, Kind]) (n int) {
	for segment, kind := range segments {
		if kind == AddedToken {
			n++
		} else {
			n += w.count(segment)
		}
	}
	return n
}

func (w *worker) count(text []byte) int {
	n, _ := w.countPrefix(text, true)
	return n
}

// countPrefix counts as much of text as is settled, and returns the rest.
func (w *worker) countPrefix(text []byte, final bool) (n int, rest []byte) {
	if len(text) >= 2*leastShare {
		return w.countShared(text, final)
	}
	return w.countAlone(text, final)
}

func (w *worker) countAlone(text []byte, final bool) (n int, rest []byte) {
	for len(text) > 0 {
		ends := w.nextPieces(text, final)
		if len(ends) == 0 {
			break
		}
		n += w.pieces.sum(text, ends)
		text = text[ends[len(ends)-1]:]
	}
	return n, text
}

// countPiece counts a piece that is not in the cache.
func (w *worker) countPiece(piece []byte) (n int) {
	vocabulary := w.engine.vocabulary
	if vocabulary.FragmentEnd(piece) == len(piece) { // as it is for any word
		if vocabulary.IsWord(piece) {
			return 1
		}
		return w.merger.Count(piece)
	}
	if w.fragments == nil {
		w.fragments = newCache(w.merger.Count)
	}
	for len(piece) > 0 {
		tokens, size := w.merger.CountWide(piece)
		if size == 0 {
			size = vocabulary.FragmentEnd(piece)
			tokens = w.fragments.get(piece, size)
		}
		n, piece = n+tokens, piece[size:]
	}
	return n
}
