package calllog

import (
	"bytes"
	"slices"
)

// withoutNonFinite returns a copy of JSON with null for each NaN and Infinity, or
// nil if there is none. Python's json module writes them.
func withoutNonFinite(text []byte) (mended []byte) {
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					mended, copied = append(append(mended, text[copied:i]...), "null"...), i+len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if mended == nil {
		return nil
	}
	return append(mended, text[copied:]...)
}

// withoutLoneSurrogates returns a copy of JSON in which each half of a surrogate
// pair that stands alone is U+FFFD, or nil if there is none. JavaScript writes
// them when it has cut a string in the middle of an emoji.
func withoutLoneSurrogates(text []byte) (mended []byte) {
	const escapeLength = len(`\ud800`)
	isHalf := func(i int, digits string) bool {
		return i+escapeLength <= len(text) && text[i] == '\\' && text[i+1] == 'u' && text[i+2]|0x20 == 'd' &&
			bytes.IndexByte([]byte(digits), text[i+3]|0x20) >= 0
	}
	const high, low = "89ab", "cdef"
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] != '\\':
		case isHalf(i, high) && isHalf(i+escapeLength, low):
			i += 2*escapeLength - 1
		case isHalf(i, high+low):
			if mended == nil {
				mended = slices.Clone(text)
			}
			copy(mended[i:], `\ufffd`)
		default:
			i++
		}
	}
	return mended
}
