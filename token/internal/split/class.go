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
	additions []span // to package unicode
	once      sync.Once
	classes   []class // by code point; zero stands for control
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
	for _, s := range a.additions {
		a.assign(s.lo, s.hi, 1, s.class)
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
	lead := rune(text[i])
	if lead < utf8.RuneSelf {
		return asciiClass[lead], i + 1
	}
	a.once.Do(a.fill)
	var r rune
	var size int
	switch { // The text is known to be valid, which makes this quicker than utf8.DecodeRune.
	case lead < 0xe0:
		r, size = lead&0x1f<<6|rune(text[i+1]&0x3f), 2
	case lead < 0xf0:
		r, size = lead&0x0f<<12|rune(text[i+1]&0x3f)<<6|rune(text[i+2]&0x3f), 3
	default:
		r, size = utf8.DecodeRune(text[i:])
	}
	if c := a.classes[r]; c != 0 {
		return c, i + size
	}
	return control, i + size
}

// skip returns the end of the run of characters in set that starts at text[i].
func (a *alphabet) skip(text []byte, i int, set class) int {
	for {
		for i < len(text) && asciiClass[text[i]]&set != 0 {
			i++
		}
		if i == len(text) || text[i] < utf8.RuneSelf {
			return i
		}
		c, next := a.at(text, i)
		if c&set == 0 {
			return i
		}
		i = next
	}
}

// asciiClass is empty for the bytes of other characters.
var asciiClass = [256]class{
	control, control, control, control, control, control, control, control, control, space, space, space, space, space, control, control, // 0x00
	control, control, control, control, control, control, control, control, control, control, control, control, control, control, control, control, // 0x10
	space, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, symbol, // 0x20
	number, number, number, number, number, number, number, number, number, number, symbol, symbol, symbol, symbol, symbol, symbol, // 0x30
	symbol, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, // 0x40
	upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, symbol, symbol, symbol, symbol, symbol, // 0x50
	symbol, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, // 0x60
	lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, symbol, symbol, symbol, symbol, control, // 0x70
}

func isNewline(b byte) bool { return b == '\n' || b == '\r' }
