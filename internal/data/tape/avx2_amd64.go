//go:build !purego

package tape

import "unsafe"

var _ [40]byte = [unsafe.Sizeof(keyEntry{})]byte{} // as the assembly takes it to be

// run takes steps from the given one on, and returns the first that it cannot.
//
//go:noescape
func run(f *fastParser, next int) int

// unescapeShort decodes the inside of a string for as long as it has only
// [shortEscapes], stopping short of the end of src. Dst is as long as src.
//
//go:noescape
func unescapeShort(dst, src []byte) (written, read int)
