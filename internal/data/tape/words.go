package tape

import (
	"encoding/binary"
	"math/bits"
)

// Keys and values are mostly a few bytes long, and a call to copy or compare
// them costs more than the work. The helpers here are small enough to inline
// and handle a machine word at a time. To do so they read, and may overwrite,
// a slice's spare capacity, which is why sources are clipped on the way in.

// Constants for testing the eight bytes of a word at once.
const (
	Ones  = 0x0101010101010101
	Highs = 0x8080808080808080
)

// Escapes sets the high bit of the first byte in w that a JSON string cannot
// hold as it is. It may set that of later bytes too.
func Escapes(w uint64) uint64 {
	// Flipping bit 1 moves the quote to just above the control bytes.
	return (((w ^ Ones*2) - Ones*0x21) | ((w ^ Ones*'\\') - Ones)) &^ w & Highs
}

// PlainEnd returns the offset of the first byte from i on that a JSON string
// cannot hold as it is, or len(text).
func PlainEnd(text []byte, i int) int {
	for room := text[:cap(text)]; i < len(text) && i+8 <= len(room); i += 8 {
		if found := Escapes(binary.LittleEndian.Uint64(room[i : i+8])); found != 0 {
			return min(i+bits.TrailingZeros64(found)/8, len(text))
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return min(i, len(text))
}

// AppendShort is append(dst, text...) for text that is usually short.
func AppendShort(dst, text []byte) []byte {
	n := len(dst)
	if len(text) > 16 || cap(text) < 16 || cap(dst)-n < 16 {
		return append(dst, text...)
	}
	*(*[16]byte)(dst[n : n+16]) = [16]byte(text[:16])
	return dst[:n+len(text)]
}

// move32 copies the 32 bytes at the start of src, whatever its length.
func move32(dst, src []byte) {
	to, from := (*[32]byte)(dst), (*[32]byte)(src[:32])
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
}
