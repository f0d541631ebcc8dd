// Package vector searches text for sets of bytes, many bytes at a time.
//
// Each operation is defined by portable Go, in portable.go. Where the processor
// has AVX2, assembly does the same work, and a fuzz test holds the two equal.
// The build tag purego leaves the assembly out.
package vector

//go:generate go run -C generate . -out ../avx2_amd64.s

// A Set is a set of ASCII bytes. Byte c is in it if bit c>>4 of nibbles[c&15]
// is set, which a vector unit tests with two table lookups.
type Set struct {
	nibbles [16]byte
	has     [256]bool
}

// NewSet returns the set of the ASCII bytes that has accepts.
func NewSet(has func(c byte) bool) *Set {
	s := new(Set)
	for c := range byte(0x80) {
		if s.has[c] = has(c); s.has[c] {
			s.nibbles[c&15] |= 1 << (c >> 4)
		}
	}
	return s
}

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
			if has {
				c.spread[b] |= 1 << (8 * k)
			}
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
