package tape

import (
	"encoding/binary"
	"math/bits"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// Keys and values are mostly a few bytes long, and a call to copy or compare
// them costs more than the work. The helpers here are small enough to inline
// and handle many bytes at a time. To do so they read, and may overwrite,
// a slice's spare capacity, which is why sources are clipped on the way in.

// Constants for testing the eight bytes of a word at once.
const (
	Ones  = 0x0101010101010101
	Highs = 0x8080808080808080
)

// NeedsEscape reports whether a JSON string cannot hold c as it is.
func NeedsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// EscapesIn returns zero if no byte of a word needs an escape. Otherwise its
// lowest bit is the top one of the first byte that does.
func EscapesIn(word uint64) uint64 {
	// Flipping one bit puts the quote right above the control characters.
	return (((word ^ Ones*2) - Ones*0x21) | ((word ^ Ones*'\\') - Ones)) &^ word & Highs
}

var escapes = vector.NewSet(NeedsEscape)

// PlainEnd returns the offset of the first byte from i on that needs an escape, or len(text).
func PlainEnd(text []byte, i int) int { return i + escapes.Index(text[i:]) }

// Indentation counts leading spaces, stopping short in the last word of text.
func Indentation(text []byte) (spaces int) {
	for ; spaces <= len(text)-8; spaces += 8 {
		if other := binary.LittleEndian.Uint64(text[spaces:spaces+8]) ^ Ones*' '; other != 0 {
			return spaces + bits.TrailingZeros64(other)>>3
		}
	}
	return spaces
}

// AppendShort is append(dst, text...) for text that is usually short.
func AppendShort(dst, text []byte) []byte {
	n := len(dst)
	if len(text) > 32 || cap(text) < 32 || cap(dst)-n < 32 {
		return append(dst, text...)
	}
	to, from := (*[32]byte)(dst[n:n+32]), (*[32]byte)(text[:32]) // with vector.Move32 this would not be inlined
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	return dst[:n+len(text)]
}
