package vector

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

// Validity depends only on which of these ranges each byte is in.
var edges = []byte{0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec, 0xed, 0xee, 0xef, 0xf0, 0xf1, 0xf3, 0xf4, 0xf5, 0xff}

func checkUTF8(t *testing.T, text []byte) {
	if got := ValidUTF8(text); got != utf8.Valid(text) {
		t.Fatalf("%.300q: got %t", text, got)
	}
}

func TestValidUTF8OnEveryKindOfSequence(t *testing.T) {
	n := len(edges)
	for _, at := range []int{0, 1, 2, 3, 20, 33, 64, 65, 66, 128, 129, 130, 131, 136} {
		text := bytes.Repeat([]byte("a"), 140)
		for i := range n * n * n * n {
			copy(text[at:], []byte{edges[i%n], edges[i/n%n], edges[i/n/n%n], edges[i/n/n/n]})
			checkUTF8(t, text)
		}
	}
}

func TestValidUTF8AcrossStretches(t *testing.T) {
	text := []byte(strings.Repeat("é中🦔", Stretch/8))
	checkUTF8(t, text)
	for i := Stretch - 8; i < Stretch+16; i++ {
		text[i] ^= 0x40
		checkUTF8(t, text)
		text[i] ^= 0x40
	}
}

func FuzzValidUTF8(f *testing.F) {
	for n := range 12 {
		f.Add([]byte(strings.Repeat("é中🦔a", 20))[n/4 : 131+n])
	}
	f.Fuzz(checkUTF8)
}
