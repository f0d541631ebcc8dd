package vector

import "encoding/binary"

// prefixMask[n] keeps the first n of 16 bytes.
var prefixMask = [17][2]uint64{
	{0, 0}, {1<<8 - 1, 0}, {1<<16 - 1, 0}, {1<<24 - 1, 0},
	{1<<32 - 1, 0}, {1<<40 - 1, 0}, {1<<48 - 1, 0}, {1<<56 - 1, 0},
	{1<<64 - 1, 0}, {1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1},
	{1<<64 - 1, 1<<32 - 1}, {1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1},
	{1<<64 - 1, 1<<64 - 1},
}

// Complement returns the first n bytes of a window as two words, inverted and
// padded with zeros. UTF-8 has no byte 0xFF, so two texts of it give the same
// words only if they are equal, whatever their lengths.
func Complement(window *[16]byte, n uint) (lo, hi uint64) {
	mask := &prefixMask[n]
	return mask[0] &^ binary.LittleEndian.Uint64(window[:8]), mask[1] &^ binary.LittleEndian.Uint64(window[8:])
}

// SameStart reports whether two texts agree in their first n bytes, which are 16 at most. It reads all 16.
func SameStart(a, b Unchecked, n int) bool {
	mask := &prefixMask[n]
	return (a.Word(0)^b.Word(0))&mask[0]|(a.Word(8)^b.Word(8))&mask[1] == 0
}

// Move32 copies 32 bytes. A plain assignment would call memmove, in case they overlap.
func Move32(to, from *[32]byte) {
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
}
