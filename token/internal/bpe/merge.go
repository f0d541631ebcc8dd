package bpe

import (
	"iter"
	"slices"
	"unicode/utf8"
)

// A Merger turns pieces into tokens. It holds scratch space, so each goroutine
// needs its own.
//
// Merging joins the neighbouring pair of lowest rank, leftmost on a tie, until
// no pair has a rank. The pairs are the leaves of a tournament tree whose root
// is the next to merge. That makes a piece of n bytes cost n log n, and unlike
// a heap it has no stale entries and no branches to mispredict.
type Merger struct {
	vocabulary *Vocabulary
	parts      []part
	tree       []uint64 // rank<<32 | index of the pair's left part; the root is tree[1]

	// The pairs in use are few, but each has a cache line of the vocabulary to
	// itself. Here they lie close together, and take one load instead of two.
	recent [1 << recentBits]uint64 // the complement of a slot of Vocabulary.pairs
}

const recentBits = 13

// rank is [Vocabulary.rank], remembered. An empty entry reads as two Nones,
// which do not merge.
func (m *Merger) rank(left, right ID) uint32 {
	key := pairKey(left, right)
	entry := &m.recent[key*spreadA>>(64-recentBits)]
	if ^*entry<<1>>(idBits+1) != key {
		*entry = ^(key<<idBits | uint64(m.vocabulary.rank(left, right)))
	}
	return uint32(^*entry) & None
}

// A part is a token in the making, linked to its neighbours by index.
type part struct {
	id         ID
	start      uint32 // offset in the piece
	prev, next uint32
}

const noPair = uint64(None) << 32

// NewMerger returns a Merger for the vocabulary.
func NewMerger(v *Vocabulary) Merger { return Merger{vocabulary: v} }

// Count returns the number of tokens that merging makes of a text, which must
// not be empty. For a whole piece, [Vocabulary.IsWord] comes first.
func (m *Merger) Count(text []byte) int {
	if len(text) <= shortPiece && m.vocabulary.characters == nil && !startsWide(text[0]) {
		if n, ok := m.countShort(text); ok {
			return n
		}
	}
	if len(text) > window {
		return m.mergeLong(text, window).count()
	}
	return m.merge(text)
}

const shortPiece = 8

// countShort merges in two small arrays, which for a few bytes is quicker than
// setting up the tree. It declines a byte that the vocabulary leaves out.
func (m *Merger) countShort(piece []byte) (n int, ok bool) {
	var ids [shortPiece]ID
	var ranks [shortPiece]uint32 // of ids[i] with ids[i+1]
	for i, b := range piece {
		if ids[i] = m.vocabulary.bytes[b]; ids[i] == None {
			return 0, false
		}
		if i > 0 {
			ranks[i-1] = m.rank(ids[i-1], ids[i])
		}
	}
	return m.reduce(ids[:len(piece)], ranks[:len(piece)]), true
}

// reduce merges a few tokens in place, given the rank of each with the next, and returns how many are left.
func (m *Merger) reduce(ids []ID, ranks []uint32) (n int) {
	for n = len(ids); n > 1; {
		best := noPair
		for i, rank := range ranks[:n-1] {
			best = min(best, uint64(rank)<<32|uint64(i))
		}
		if best >= noPair {
			break
		}
		at := int(uint32(best))
		ids[at], n = m.vocabulary.result(uint32(best>>32)), n-1
		for i := at + 1; i < n; i++ {
			ids[i], ranks[i] = ids[i+1], ranks[i+1]
		}
		if at > 0 {
			ranks[at-1] = m.rank(ids[at-1], ids[at])
		}
		if at < n-1 {
			ranks[at] = m.rank(ids[at], ids[at+1])
		}
	}
	return n
}

// Tokens yields the text of each token in a piece, which must not be empty.
// A byte that the vocabulary leaves out goes with a neighbouring token.
func (m *Merger) Tokens(piece []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if m.vocabulary.IsWord(piece) {
			yield(slices.Clip(piece))
			return
		}
		start := 0
		for end := range m.mergeLong(piece, window).all() {
			if !yield(piece[start:end:end]) {
				return
			}
			start = end
		}
	}
}

// merge leaves the tokens of piece linked from parts[0] and returns how many there are.
func (m *Merger) merge(piece []byte) int {
	m.seed(piece)
	v, parts := m.vocabulary, m.parts
	n := uint32(len(parts) - 1)
	if n < 2 {
		return int(n)
	}
	m.tree = slices.Grow(m.tree[:0], 2*int(n))[:2*n]
	tree := m.tree
	for i := range n {
		tree[n+i] = uint64(m.rank(parts[i].id, parts[i+1].id))<<32 | uint64(i)
	}
	for i := n - 1; i > 0; i-- {
		tree[i] = min(tree[2*i], tree[2*i+1])
	}
	count := int(n)
	for ; tree[1] < noPair; count-- {
		i := uint32(tree[1])
		p := &parts[i]
		absorbed := p.next
		p.id, p.next = v.result(uint32(tree[1]>>32)), parts[absorbed].next
		parts[p.next].prev = i
		before, after := m.rank(parts[p.prev].id, p.id), m.rank(p.id, parts[p.next].id)
		replay(tree, n+absorbed, noPair)
		replay(tree, n+i, uint64(after)<<32|uint64(i))
		if i > 0 {
			replay(tree, n+p.prev, uint64(before)<<32|uint64(p.prev))
		}
	}
	return count
}

// replay sets a leaf and decides again each match between it and the root.
func replay(tree []uint64, node uint32, pair uint64) {
	for ; node > 1; node /= 2 {
		tree[node] = pair
		pair = min(pair, tree[node^1])
	}
	tree[1] = pair
}

// seed makes a part of each byte or character, and ends the list with one that never merges.
func (m *Merger) seed(piece []byte) {
	v, parts := m.vocabulary, m.parts[:0]
	for start := 0; start < len(piece); {
		id, size := v.bytes[piece[start]], 1
		if v.characters != nil && piece[start] >= 0xc0 {
			r, width := utf8.DecodeRune(piece[start:])
			if whole, ok := v.characters[r]; ok {
				id, size = whole, width
			}
		} else if startsWide(piece[start]) {
			if whole, ok := v.wideToken(piece, start); ok {
				id, size = whole, wideSize
			}
		}
		if id != None {
			i := uint32(len(parts))
			parts = append(parts, part{id: id, start: uint32(start), prev: max(i, 1) - 1, next: i + 1})
		}
		start += size
	}
	m.parts = append(parts, part{id: None, start: uint32(len(piece))})
}
