package split

import (
	"slices"
	"unicode/utf8"
)

// Junctions is a set of pairs of neighbouring bytes.
//
// A tokenizer like Gemma's has no splitting rule: the whole text is one piece.
// But it can be cut, with the same result, between any two characters that no
// merge joins, and that gives pieces short enough to cache.
type Junctions struct{ joined [1 << 16]uint8 }

// Join adds a pair to the set.
func (j *Junctions) Join(left, right byte) { j.joined[uint16(left)<<8|uint16(right)] = 1 }

// Joins reports whether a pair is in the set.
func (j *Junctions) Joins(left, right byte) bool { return j.joined[uint16(left)<<8|uint16(right)] != 0 }

// Splitter returns a splitter that cuts between characters wherever the bytes are not joined.
func (j *Junctions) Splitter() Splitter {
	whole := *j
	for pair := range whole.joined {
		if !utf8.RuneStart(byte(pair)) {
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
	n := len(ends)
	ends = slices.Grow(ends, batch+1)[:n+batch]
	pair := uint16(text[start])
	for i := start + 1; i < len(text); i++ {
		if n == len(ends) {
			return ends
		}
		pair = pair<<8 | uint16(text[i])
		ends[n] = i
		n += int(j.joined[pair] ^ 1)
	}
	return append(ends[:n], len(text))
}
