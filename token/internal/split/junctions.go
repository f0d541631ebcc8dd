package split

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// Junctions is a set of pairs of neighbouring bytes.
//
// A tokenizer like Gemma's has no splitting rule: the whole text is one piece.
// But it can be cut, with the same result, between any two characters that no
// merge joins, and that gives pieces short enough to cache.
type Junctions struct{ joined [1 << 16]uint8 }

// Join adds a pair to the set.
func (j *Junctions) Join(left, right byte) { j.joined[uint16(left)|uint16(right)<<8] = 1 }

// Joins reports whether a pair is in the set.
func (j *Junctions) Joins(left, right byte) bool { return j.joined[uint16(left)|uint16(right)<<8] != 0 }

// Splitter returns a splitter that cuts between characters wherever the bytes are not joined.
func (j *Junctions) Splitter() Splitter {
	whole := *j
	for pair := range whole.joined {
		if !utf8.RuneStart(byte(pair >> 8)) {
			whole.joined[pair] = 1
		}
	}
	return &whole
}

// IsSeam implements [Splitter], for the result of [Junctions.Splitter].
func (j *Junctions) IsSeam(text []byte, i int) bool { return !j.Joins(text[i-1], text[i]) }

// Split implements [Splitter], for the result of [Junctions.Splitter].
func (j *Junctions) Split(ends []int, text []byte, start int) []int {
	if start == len(text) {
		return ends
	}
	i := start + 1
	for full := len(ends) + batch; i+vector.BlockSize <= len(text); i += vector.BlockSize {
		if len(ends) >= full {
			return ends
		}
		ends = appendBits(ends, i, ^j.joins((*[1 + vector.BlockSize]byte)(text[i-1:])))
	}
	for ; i < len(text); i++ {
		if !j.Joins(text[i-1], text[i]) {
			ends = append(ends, i)
		}
	}
	return append(ends, len(text))
}

// joins has bit i set if bytes i and i+1 are joined.
func (j *Junctions) joins(block *[1 + vector.BlockSize]byte) (mask uint64) {
	for i := 0; i < vector.BlockSize; i += 8 {
		b := (*[9]byte)(block[i&56:])
		at := func(k int) uint8 { return j.joined[binary.LittleEndian.Uint16(b[k:])] }
		low, high := at(0)+2*at(1)+4*(at(2)+2*at(3)), at(4)+2*at(5)+4*(at(6)+2*at(7))
		mask = mask>>8 | uint64(low+16*high)<<56
	}
	return mask
}
