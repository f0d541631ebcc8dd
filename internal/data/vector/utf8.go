package vector

import "unicode/utf8"

// Stretch is the most text for one call of assembly. That cannot be preempted,
// so the garbage collector waits for it.
const Stretch = 1 << 20

// ValidUTF8 is [utf8.Valid].
func ValidUTF8(text []byte) bool {
	if !hasAVX2 || len(text) < 2*BlockSize {
		return utf8.Valid(text)
	}
	// The assembly judges each byte by the three before it, which leaves both ends.
	i := utf8.UTFMax - 1
	for i < 2*utf8.UTFMax && !utf8.RuneStart(text[i]) {
		i++
	}
	if !utf8.Valid(text[:i]) {
		return false
	}
	for len(text)-i >= BlockSize {
		blocks := min(len(text)-i, Stretch) / BlockSize
		if !fitsAVX2(&text[i], blocks) {
			return false
		}
		i += blocks * BlockSize
	}
	for i--; !utf8.RuneStart(text[i]); i-- {
	}
	return utf8.Valid(text[i:])
}
