package huggingface

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// toNFC returns text in Unicode's composed form, and copies it only if that differs.
//
// Package norm finds what needs work and supplies the data, but its own output
// will not do: it puts U+034F into a run of more than 30 marks.
func toNFC(text []byte) []byte {
	var out []byte
	copied := 0
	for i := asciiEnd(text, 0); i < len(text); i = asciiEnd(text, i) {
		// A stretch of other characters may combine with the one before it.
		start := max(i-1, 0)
		for i < len(text) && text[i] >= utf8.RuneSelf {
			i++
		}
		if stretch := text[start:i]; norm.NFC.QuickSpan(stretch) < len(stretch) {
			if out == nil {
				out = make([]byte, 0, len(text))
			}
			out = appendComposed(append(out, text[copied:start]...), stretch)
			copied = i
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}

// appendComposed normalises a part at a time, since that takes several times the part's size.
func appendComposed(dst, text []byte) []byte {
	const part = 1024
	for len(text) > 0 {
		end := min(part, len(text))
		for end < len(text) && (!utf8.RuneStart(text[end]) || !norm.NFC.Properties(text[end:]).BoundaryBefore()) {
			end++
		}
		dst, text = append(dst, compose(decompose(text[:end]))...), text[end:]
	}
	return dst
}

// asciiEnd returns the end of the run of ASCII that starts at text[i].
func asciiEnd(text []byte, i int) int {
	for i+8 <= len(text) && binary.LittleEndian.Uint64(text[i:])&0x8080808080808080 == 0 {
		i += 8
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}

type character struct {
	r     rune
	class uint8 // canonical combining class; 0 for a starter
}

// decompose returns the canonical decomposition, with each run of marks in order.
func decompose(text []byte) (chars []character) {
	for _, whole := range string(text) {
		for _, r := range norm.NFD.String(string(whole)) {
			chars = append(chars, character{r, norm.NFD.PropertiesString(string(r)).CCC()})
		}
	}
	for i := 0; i < len(chars); i++ {
		start := i
		for i < len(chars) && chars[i].class != 0 {
			i++
		}
		slices.SortStableFunc(chars[start:i], func(a, b character) int { return cmp.Compare(a.class, b.class) })
	}
	return chars
}

// compose is the canonical composition algorithm of Unicode §3.11.
func compose(chars []character) string {
	out := make([]rune, 0, len(chars))
	starter, lastClass := -1, uint8(0)
	for _, c := range chars {
		if starter >= 0 && (starter == len(out)-1 || lastClass < c.class) {
			if r, ok := composePair(out[starter], c.r); ok {
				out[starter] = r
				continue
			}
		}
		if lastClass = c.class; c.class == 0 {
			starter = len(out)
		}
		out = append(out, c.r)
	}
	return string(out)
}

func composePair(a, b rune) (rune, bool) {
	if norm.NFC.PropertiesString(string(b)).BoundaryBefore() {
		return 0, false
	}
	pair := string(a) + string(b)
	composed := norm.NFC.String(pair)
	r, size := utf8.DecodeRuneInString(composed)
	// Package norm looks pairs up by their low 16 bits, so its answer needs checking.
	return r, size == len(composed) && norm.NFD.String(composed) == norm.NFD.String(pair)
}

// stableAround reports whether normalising leaves alone the characters on both
// sides of offset i, whatever may be added to the text.
func stableAround(text []byte, i int) bool {
	_, size := utf8.DecodeLastRune(text[:i])
	start := i - size
	end := start
	for range 3 { // the third shows that nothing combines with the second
		if end == len(text) || !norm.NFC.Properties(text[end:]).BoundaryBefore() {
			return false
		}
		_, size = utf8.DecodeRune(text[end:])
		end += size
	}
	return norm.NFC.IsNormal(text[start:end])
}
