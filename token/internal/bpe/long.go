package bpe

import (
	"bytes"
	"iter"
	"math/bits"
	"unicode/utf8"
)

// Merging takes 32 bytes of scratch space for each byte of text, so a long piece
// is merged a window at a time. That is exact, for this reason: a sequence of
// tokens is the one that merging makes if, and only if, each two neighbours are
// what merging makes of their own text. (The first merge to cross between two
// would cross between them alone as well.)
//
// So each window starts with the last token that was kept. If merging gives that
// token again, all neighbours agree. If not, the windows start further back.
const (
	window = 4096

	// The last tokens of a window are dropped, since what follows will probably change them.
	doubtfulTokens = 4
)

// An offsetSet has a bit for each offset in a piece.
type offsetSet []uint64

func (s offsetSet) add(offset int) { s[offset/64] |= 1 << (offset % 64) }

// dropLast removes the greatest offset, and returns the one before it or zero.
func (s offsetSet) dropLast(last int) int {
	s[last/64] &^= 1 << (last % 64)
	for i := last / 64; i >= 0; i-- {
		if s[i] != 0 {
			return 64*i + bits.Len64(s[i]) - 1
		}
	}
	return 0
}

func (s offsetSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s offsetSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// mergeLong returns the offsets at which the tokens of a piece end.
func (m *Merger) mergeLong(piece []byte, window int) offsetSet {
	ends := make(offsetSet, len(piece)/64+1)
	var merged []byte // the latest window; in a run of one character, the next is the same
	var tokens []int  // where its tokens end
	for kept, reached, size := 0, 0, window; kept < len(piece); {
		start := ends.dropLast(kept)
		limit := reached + min(size, len(piece)-reached)
		for limit < len(piece) && !utf8.RuneStart(piece[limit]) {
			limit++
		}
		if !bytes.Equal(merged, piece[start:limit]) {
			merged = piece[start:limit]
			tokens = m.appendEnds(tokens[:0], merged)
		}
		sure := tokens
		if limit < len(piece) {
			sure = tokens[:max(len(tokens)-doubtfulTokens, 0)]
		}
		switch {
		case kept > 0 && start+tokens[0] != kept:
			// Going back twice as far each time keeps the work in proportion.
			for kept = start; kept > 0 && kept > start-(reached-start); {
				kept = ends.dropLast(kept)
			}
		case limit == len(piece) || len(sure) > 0 && start+sure[len(sure)-1] > reached:
			for _, end := range sure {
				ends.add(start + end)
			}
			if limit == len(piece) {
				return ends
			}
			kept = start + sure[len(sure)-1]
			reached, size = kept, window
		default: // too few tokens to get any further
			if size *= 2; kept > 0 {
				ends.add(kept)
			}
		}
	}
	return ends
}

// appendEnds merges a text, and appends the offset at which each token ends.
func (m *Merger) appendEnds(ends []int, text []byte) []int {
	var i uint32
	for range m.merge(text) {
		i = m.parts[i].next
		ends = append(ends, int(m.parts[i].start))
	}
	return ends
}
