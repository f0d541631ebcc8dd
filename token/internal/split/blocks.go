package split

import (
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// A blockSplitter is a pattern's fast path. Matching a piece at a time
// mispredicts a branch or two in every piece, and in JSON a piece has three or
// four bytes. This takes 64 bytes at once, with a mask for each kind of
// character, and works out where all their pieces start by shifts and additions.
//
// Each block starts at the start of a piece, so nothing carries over from the
// last. It knows only ASCII without contractions, and at anything else hands
// over to the general code, which stays the definition of what is right.
type blockSplitter struct {
	*pattern
	classifier *vector.Classifier
	general    func(ends []int, text []byte, i int) []int // appends one piece or more
}

// The masks of a block, in which bit i stands for byte i. So m<<1 marks the
// bytes that follow those of m, and m>>1 those that come before them.
const (
	capitalMask = iota // empty unless words are in camel case
	letterMask
	digitMask
	spaceMask
	blankMask // white space other than line breaks
	tailMask  // the pattern's symbolTail: line breaks, and perhaps a symbol
	symbolMask
	apostropheMask // empty unless there are contractions
)

func newBlockSplitter(p *pattern) *blockSplitter {
	s := &blockSplitter{pattern: p, classifier: vector.NewClassifier(
		vector.NewSet(func(c byte) bool { return asciiClass[c] == upper && p.camelCase }),
		vector.NewSet(func(c byte) bool { return asciiClass[c]&letter != 0 }),
		vector.NewSet(func(c byte) bool { return asciiClass[c] == number }),
		vector.SetOf(" "),
		vector.NewSet(func(c byte) bool { return asciiClass[c] == space && !isNewline(c) }),
		vector.SetOf(p.symbolTail),
		vector.NewSet(func(c byte) bool { return asciiClass[c]&p.symbols != 0 }),
		vector.NewSet(func(c byte) bool { return c == '\'' && !p.noContractions }),
	)}
	s.general = func(ends []int, text []byte, i int) []int { return append(ends, p.match(text, i)) }
	return s
}

func (s *blockSplitter) IsSeam(text []byte, i int) bool { return s.endsWord(text, i) }

func (s *blockSplitter) Split(ends []int, text []byte, i int) []int {
	var masks vector.Masks
	for full := len(ends) + batch; i < len(text) && len(ends) < full; {
		var cuts uint64
		if len(text)-i >= vector.BlockSize && text[i]|text[i+1] < utf8.RuneSelf {
			s.classifier.Classify(&masks, (*[vector.BlockSize]byte)(text[i:]))
			cuts = s.cuts(&masks)
		}
		if cuts == 0 {
			ends = s.general(ends, text, i)
			i = ends[len(ends)-1]
			continue
		}
		ends = appendBits(ends, i, cuts)
		i += bits.Len64(cuts) - 1
	}
	return ends
}

// cuts returns the mask of the bytes after the first that surely start a piece.
func (s *blockSplitter) cuts(m *vector.Masks) uint64 {
	letters, digits, blanks, symbols := m[letterMask], m[digitMask], m[blankMask], m[symbolMask]
	newlines := m[tailMask] &^ symbols
	unknown := ^(letters | digits | blanks | newlines | symbols)

	starts := digits
	if s.maxDigits > 1 {
		starts = vector.EveryNth(digits, 3)
	}
	if newlines != 0 {
		tails := spread(newlines&(symbols<<1), m[tailMask])
		symbols, newlines = symbols&^tails, newlines&^tails
		starts |= indentations(blanks, newlines, unknown)
	}
	white := blanks | newlines
	lastBlanks := blanks &^ (white >> 1)
	if s.digitsIsolated {
		lastBlanks &^= digits >> 1
	}
	firstSymbols := symbols &^ ((symbols | m[spaceMask]) << 1)
	words := letters&^((letters|firstSymbols|blanks)<<1) | m[capitalMask]&((letters&^m[capitalMask])<<1)
	starts |= white&^(white<<1) | lastBlanks | firstSymbols | words

	// Whether a byte starts a piece may depend on the next.
	unknown |= m[apostropheMask] & starts & (letters >> 1)
	return starts & ((unknown&-unknown - 1) >> 1) &^ 1
}

// spread returns the bits of runs from each seed to the end of its run.
func spread(seeds, runs uint64) uint64 { return ((runs+seeds)^runs)&runs | seeds }

// indentations returns the first blank after the last line break of each run of
// white space. A run whose end is not in sight may hold another.
func indentations(blanks, newlines, unknown uint64) uint64 {
	first := blanks & (newlines << 1)
	open := spread(first, blanks) & ((newlines|unknown)>>1 | 1<<63)
	if open == 0 {
		return first
	}
	return first &^ bits.Reverse64(spread(bits.Reverse64(open), bits.Reverse64(blanks)))
}

// appendBits appends base plus the index of each bit. It writes eight at a
// time, wanted or not, since their number is what a processor cannot predict.
func appendBits(ends []int, base int, mask uint64) []int {
	n, total := len(ends), len(ends)+bits.OnesCount64(mask)
	ends = slices.Grow(ends, vector.BlockSize)
	next := func() int {
		index := bits.TrailingZeros64(mask | 1<<63)
		mask &= mask - 1
		return base + index
	}
	for ; n < total; n += 8 {
		e := ends[n : n+8]
		e[0], e[1], e[2], e[3] = next(), next(), next(), next()
		e[4], e[5], e[6], e[7] = next(), next(), next(), next()
	}
	return ends[:total]
}
