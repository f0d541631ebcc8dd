//go:build !purego

package tape

// run takes steps from the given one on, and returns the first that it cannot.
//
//go:noescape
func run(f *fastParser, next int) int

// unescapeShort decodes the inside of a string for as long as it has only
// [shortEscapes], stopping short of the end of src. Dst is as long as src.
//
//go:noescape
func unescapeShort(dst, src []byte) (written, read int)
