package split

import (
	"sync"
	"unicode"
	"unicode/utf8"
)

// A class is a set of the kinds of character that the patterns tell apart.
// The end of the text has the empty class.
type class uint8

const (
	upper    class = 1 << iota // Lu and Lt
	lower                      // Ll
	caseless                   // Lm and Lo
	mark                       // M
	number                     // N
	space                      // White_Space
	symbol                     // P and S
	control                    // all the rest, with what is unassigned

	letter = upper | lower | caseless
	other  = mark | symbol | control // [^\s\p{L}\p{N}]
)

// An alphabet has the class of every character, in one version of Unicode.
// It is filled on first need, since most data is ASCII.
type alphabet struct {
	once    sync.Once
	classes []class // by code point; zero stands for control
}

// standard follows package unicode.
var standard alphabet

func (a *alphabet) fill() {
	a.classes = make([]class, unicode.MaxRune+1)
	for table, c := range map[*unicode.RangeTable]class{
		unicode.Lu: upper, unicode.Lt: upper, unicode.Ll: lower, unicode.Lm: caseless, unicode.Lo: caseless,
		unicode.M: mark, unicode.N: number, unicode.White_Space: space, unicode.P: symbol, unicode.S: symbol,
	} {
		for _, r := range table.R16 {
			a.assign(rune(r.Lo), rune(r.Hi), rune(r.Stride), c)
		}
		for _, r := range table.R32 {
			a.assign(rune(r.Lo), rune(r.Hi), rune(r.Stride), c)
		}
	}
}

func (a *alphabet) assign(lo, hi, stride rune, c class) {
	for r := lo; r <= hi; r += stride {
		a.classes[r] = c
	}
}

// at returns the class of the character at text[i], and where that character ends.
func (a *alphabet) at(text []byte, i int) (class, int) {
	if i >= len(text) {
		return 0, i
	}
	if text[i] < utf8.RuneSelf {
		return asciiClass(text[i]), i + 1
	}
	a.once.Do(a.fill)
	r, size := utf8.DecodeRune(text[i:])
	if c := a.classes[r]; c != 0 {
		return c, i + size
	}
	return control, i + size
}

// skip returns the end of the run of characters in set that starts at text[i].
func (a *alphabet) skip(text []byte, i int, set class) int {
	for {
		c, next := a.at(text, i)
		if c&set == 0 {
			return i
		}
		i = next
	}
}

func asciiClass(b byte) class {
	switch {
	case 'a' <= b && b <= 'z':
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return number
	case '!' <= b && b <= '~':
		return symbol
	case b == ' ' || '\t' <= b && b <= '\r':
		return space
	}
	return control
}

func isNewline(b byte) bool { return b == '\n' || b == '\r' }
