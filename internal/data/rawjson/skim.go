package rawjson

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// The faults that a [Skimmer] finds, besides [tape.ErrDepth].
var (
	ErrTorn    = errors.New("the value is cut short")
	ErrNoValue = errors.New("a value is missing")
)

// A Skimmer finds the end of one value in text that arrives in pieces. It
// follows only strings and brackets, and leaves the rest of the grammar to a
// parser. It does notice where a value breaks off and another starts, so that
// a torn line of a log does not swallow the lines after it.
type Skimmer struct {
	MaxDepth int

	trusting  bool // the text is all there, so look for no faults
	at, depth int
	inString  bool
	inValue   bool // the last byte outside space was none that a bracket may follow
}

// valueEnd returns the offset after the value that starts at i.
func valueEnd(text []byte, i int) int {
	s := Skimmer{trusting: true, at: i}
	if end, found, _ := s.End(text); found {
		return end
	}
	return len(text)
}

// End returns the length of the value that text starts with. If that is not
// found yet, call it again with more of the same text; it goes on where it stopped.
func (s *Skimmer) End(text []byte) (end int, found bool, err error) {
	i, depth, inValue := s.at, s.depth, s.inValue
	for ; i < len(text); i++ {
		c := text[i]
		if s.inString { // go on as if it had just opened
			c, i, s.inString = '"', i-1, false
		}
		switch c {
		case '"':
			if s.trusting {
				i = closingQuote(text, i+1)
			} else if i = tape.PlainEnd(text, i+1); i < len(text) && text[i] != '"' {
				start := i
				if i = closingQuote(text, i); bytes.IndexByte(text[start:min(i, len(text))], '\n') >= 0 {
					return 0, false, ErrTorn
				}
			}
			if i >= len(text) {
				s.at, s.depth, s.inString = i, depth, true
				return 0, false, nil
			}
			if inValue = true; depth == 0 {
				return i + 1, true, nil
			}
		case '{', '[':
			if depth++; !s.trusting && inValue {
				return 0, false, ErrTorn
			} else if !s.trusting && depth > s.MaxDepth {
				return 0, false, tape.ErrDepth
			}
			inValue = c == '{'
		case '}', ']':
			if depth == 0 {
				return s.scalarEnd(i)
			}
			if depth, inValue = depth-1, true; depth == 0 {
				return i + 1, true, nil
			}
		case ',':
			if inValue = false; depth == 0 {
				return s.scalarEnd(i)
			}
		case ' ', '\n', '\r', '\t':
			if depth == 0 && s.trusting { // otherwise, stray words are one faulty value
				return i, true, nil
			}
		default:
			if c > ' ' {
				inValue = c != ':'
			}
		}
	}
	s.at, s.depth, s.inValue = i, depth, inValue
	return 0, false, nil
}

func (s *Skimmer) scalarEnd(i int) (end int, found bool, err error) {
	if i == 0 && !s.trusting {
		return 0, false, ErrNoValue
	}
	return i, true, nil
}

// closingQuote returns the offset of the quote that closes the string that i is
// in. If text ends first, it returns the offset from which to go on.
//
// Most of a tool's result is JSON inside a string, with an escape every few
// bytes, so it passes over escaped quotes eight bytes at a time. Only a word
// with a bare quote or an escaped backslash is read byte by byte.
func closingQuote(text []byte, i int) int {
	for i < len(text) {
		if i+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			quotes, backslashes := bytesEqual(word, '"'), bytesEqual(word, '\\')
			if escaped := backslashes << 8; quotes&^escaped|backslashes&escaped == 0 {
				i += 8 + int(backslashes>>63) // a final backslash escapes the next word's first byte
				continue
			}
		}
		for end := min(i+8, len(text)); i < end; i++ {
			switch text[i] {
			case '"':
				return i
			case '\\':
				i++
			}
		}
	}
	return i
}

// bytesEqual returns the top bit of each byte of a word that is c.
func bytesEqual(word uint64, c byte) uint64 {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	x := word ^ ones*uint64(c)
	return ^((x&low7 + low7) | x | low7)
}
