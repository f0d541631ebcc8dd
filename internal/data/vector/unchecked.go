package vector

import (
	"encoding/binary"
	"unsafe"
)

// Unchecked points into bytes that an innermost loop reads or writes without
// bounds checks, which can be half of its instructions. Such a loop stays a
// margin short of the end, and tests that once for each step. The race
// detector's build checks that every access stays within its allocation.
type Unchecked struct{ at unsafe.Pointer }

// Uncheck points to the start of b, which must have some capacity.
func Uncheck(b []byte) Unchecked { return Unchecked{unsafe.Pointer(unsafe.SliceData(b))} }

// From points i bytes further on.
func (u Unchecked) From(i int) Unchecked { return Unchecked{unsafe.Add(u.at, i)} }

// After returns how far u is past an earlier place in the same bytes.
func (u Unchecked) After(start Unchecked) int { return int(uintptr(u.at) - uintptr(start.at)) }

// Byte returns the byte at an offset.
func (u Unchecked) Byte(i int) byte { return *(*byte)(unsafe.Add(u.at, i)) }

// SetByte sets the byte at an offset.
func (u Unchecked) SetByte(i int, c byte) { *(*byte)(unsafe.Add(u.at, i)) = c }

// Word returns eight bytes, the first as the lowest.
func (u Unchecked) Word(i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(u.at, i))[:])
}

// SetWord is the opposite of Word.
func (u Unchecked) SetWord(i int, word uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(u.at, i))[:], word)
}

// Window returns the first 16 bytes.
func (u Unchecked) Window() *[16]byte { return (*[16]byte)(u.at) }

// Set32 copies 32 bytes to an offset.
func (u Unchecked) Set32(i int, from Unchecked) {
	Move32((*[32]byte)(unsafe.Add(u.at, i)), (*[32]byte)(from.at))
}

// Copy copies n bytes, and up to 32 after them.
func (u Unchecked) Copy(from Unchecked, n int) {
	for i := 0; i <= n; i += 32 {
		Move32((*[32]byte)(unsafe.Add(u.at, i)), (*[32]byte)(unsafe.Add(from.at, i)))
	}
}

// Slice returns the first n bytes.
func (u Unchecked) Slice(n int) []byte { return (*[1<<31 - 1]byte)(u.at)[:n:n] }
