package finder

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// What a tape cannot hold is carried through it as one character of Unicode's
// last plane, which is for private use, and is put back in the text that is
// written. A source that has such characters of its own gets no stand-ins.
const (
	firstStandIn   = 0x100000             // for halves of surrogate pairs, in their order
	firstNonFinite = firstStandIn + 0x800 // a string of just this is a number that JSON lacks
	firstRepeat    = firstStandIn + 0x900 // at the end of a key, it tells that from its namesakes
	mostRepeats    = 0x1000

	firstSurrogate = 0xD800
	standInLead    = 0xF4 // the first byte of each in UTF-8, and of no other character
)

var nonFinite = [...]string{"NaN", "Infinity", "-Infinity", "nan", "inf", "-inf"}

// Restore puts back what the stand-ins in an encoded text stand for, spelled as
// in the source.
func Restore(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for {
		i := bytes.IndexByte(text, standInLead)
		if i < 0 {
			return append(out, text...)
		}
		c, size := utf8.DecodeRune(text[i:])
		out, text = append(out, text[:i]...), text[i+size:]
		if c >= firstStandIn && c < firstNonFinite {
			out = fmt.Appendf(out, `\u%04x`, c-firstStandIn+firstSurrogate)
		} else if spelling, ok := NonFinite(string(c)); ok {
			if bytes.HasSuffix(out, []byte(`"`)) && bytes.HasPrefix(text, []byte(`"`)) {
				out, text = out[:len(out)-1], text[1:]
			}
			out = append(out, spelling...)
		}
	}
}

// NonFinite returns the spelling of the number that a string stands in for, if it does.
func NonFinite(text string) (spelling string, ok bool) {
	c, size := utf8.DecodeRuneInString(text)
	if n := int(c - firstNonFinite); size == len(text) && n >= 0 && n < len(nonFinite) {
		return nonFinite[n], true
	}
	return "", false
}

// Plain returns a key or a string as a lenient parser would read it: without a
// key's mark, and with U+FFFD for half of a surrogate pair.
func Plain(text []byte) []byte {
	if bytes.IndexByte(text, standInLead) < 0 {
		return text
	}
	return bytes.Map(func(c rune) rune {
		switch {
		case c >= firstRepeat:
			return -1
		case c >= firstStandIn:
			return utf8.RuneError
		}
		return c
	}, text)
}
