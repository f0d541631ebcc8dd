// Package vector searches text for sets of bytes, many bytes at a time.
//
// Each operation is defined by portable Go, in portable.go. Where the processor
// has AVX2, assembly does the same work, and a fuzz test holds the two equal.
// The build tag purego leaves the assembly out.
package vector

import "strings"

//go:generate go run -C generate . -out ../avx2_amd64.s vector

// A Set is a set of ASCII bytes. Byte c is in it if bit c>>4 of nibbles[c&15]
// is set, which a vector unit tests with two table lookups.
type Set struct {
	nibbles [16]byte // first, for the assembly
	has     [256]uint8
}

// NewSet returns the set of the ASCII bytes that has accepts.
func NewSet(has func(c byte) bool) *Set {
	s := new(Set)
	for c := range byte(0x80) {
		if has(c) {
			s.has[c] = 1
			s.nibbles[c&15] |= 1 << (c >> 4)
		}
	}
	return s
}

// SetOf returns the set of the ASCII bytes in a string.
func SetOf(members string) *Set {
	return NewSet(func(c byte) bool { return strings.IndexByte(members, c) >= 0 })
}

// Has reports whether c is in the set.
func (s *Set) Has(c byte) bool { return s.has[c] != 0 }

// Index returns the offset of the first byte of text that is in the set, or len(text).
func (s *Set) Index(text []byte) int { return index(s, text) }

// Accelerated reports whether the assembly is in use.
func Accelerated() bool { return hasAVX2 }

// BlockSize is how many bytes are classified at once: one for each bit of a mask.
const BlockSize = 64

// Masks has, for each set of a [Classifier], bit i set if byte i of a block is in that set.
type Masks [8]uint64

// A Classifier tests a block against up to eight sets at once.
type Classifier struct {
	nibbles [len(Masks{})][16]byte
	spread  [256]uint64 // byte k is 1 if the index is in set k
}

// NewClassifier returns a classifier for the sets, in their order.
func NewClassifier(sets ...*Set) *Classifier {
	c := new(Classifier)
	for k, set := range sets {
		c.nibbles[k] = set.nibbles
		for b, has := range set.has {
			c.spread[b] |= uint64(has) << (8 * k)
		}
	}
	return c
}

// Classify fills in the masks of a block.
func (c *Classifier) Classify(masks *Masks, block *[BlockSize]byte) {
	if hasAVX2 {
		classifyAVX2(masks, block, &c.nibbles)
	} else {
		c.classify(masks, block)
	}
}

// EveryNth returns the first bit of each run in a mask, and every nth after it. N is 3 or 4.
func EveryNth(runs uint64, n uint) uint64 {
	chosen := runs &^ (runs << 1)
	within := runs & (runs << 1) & (runs << 2) & (runs << 3) & (runs << n) // of a run that also holds the bit n back
	for ; within != 0; n *= 2 {
		chosen |= chosen << (n & 63) & within
		within &= within << (n & 63)
	}
	return chosen
}
