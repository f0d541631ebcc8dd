package densecodec

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// This file holds the words of the grammar, for both encoder and decoder.

const (
	absentMark    = '~'
	referenceMark = '*'
	templateMark  = '`'

	typeKeyword = "type "
	rowsKeyword = "rows: "
)

// endsBare has the bytes at which a bare string may stop.
var endsBare = vector.NewSet(func(c byte) bool { return tape.NeedsEscape(c) || strings.IndexByte(",:[]{}()", c) >= 0 })

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c >= utf8.RuneSelf }

func startsName(c byte) bool { return isLetter(c) || c == '_' || c == '$' || c == '@' }

// nameEnd returns the offset after the name at src[i], or i if none is there.
// Keys without quotes, types and references all have such names.
func nameEnd(src []byte, i int) int {
	if i >= len(src) || !startsName(src[i]) {
		return i
	}
	return i + endsName.Index(src[i:])
}

var endsName = vector.NewSet(func(c byte) bool { return !startsName(c) && !isDigit(c) && c != '-' })

// bareEnd returns the offset after the unquoted text at src[start].
func bareEnd(src []byte, start int) int {
	i, aside, sawColon := start, 0, false // aside is the offset of an open parenthesis
scan:
	for ; i < len(src); i++ {
		if i += endsBare.Index(src[i:]); i == len(src) {
			break
		}
		switch c := src[i]; {
		case c == '(' && aside == 0 && i > start && src[i-1] == ' ':
			aside = i
		case c == ')' && aside > 0:
			aside = 0
		case c == ':' && (sawColon || isInnerColon(src, start, i)):
			sawColon = true
		default:
			break scan
		}
	}
	if aside > 0 {
		return aside
	}
	return i
}

// isInnerColon reports whether the colon at src[i] is that of a URL or a time,
// which nobody takes for the end of a key.
func isInnerColon(src []byte, start, i int) bool {
	rest := src[i+1:]
	return len(rest) > 0 && isDigit(rest[0]) && isDigit(src[start]) || bytes.HasPrefix(rest, []byte("//"))
}

// bareKind returns the type of the value that unquoted text stands for.
func bareKind(text []byte) tape.Kind {
	switch c := text[0]; {
	case isDigit(c) || c == '-':
		if tape.IsNumber(text) {
			return tape.Number
		}
	case string(text) == "null":
		return tape.Null
	case string(text) == "true" || string(text) == "false":
		return tape.Bool
	}
	return tape.String
}

// scansAsBare reports whether a decoder would take all of text as one bare value.
func scansAsBare(text []byte, withoutColons bool) bool {
	i := endsBare.Index(text)
	return i == len(text) || (!withoutColons || bytes.IndexByte(text[i:], ':') < 0) && bareEnd(text, 0) == len(text)
}

// readsAsString reports whether a string that scans as a bare value reads the
// same without quotes, to a decoder and to a person.
func readsAsString(text []byte) bool {
	if len(text) == 0 || hasBlankEdge(text) {
		return false
	}
	switch c := text[0]; {
	case c == absentMark || c == referenceMark || c == templateMark:
		return false
	case (isDigit(c) || c == '-' || c == '+' || c == '.') && resemblesNumber(text):
		return false
	}
	return bareKind(text) == tape.String
}

func hasBlankEdge(text []byte) bool {
	if first, last := text[0], text[len(text)-1]; first|last < utf8.RuneSelf {
		return first == ' ' || last == ' '
	}
	return len(bytes.TrimFunc(text, isInvisible)) != len(text)
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

// resemblesNumber is true of 007, 0x10 and 0366d6, but not of a date, a
// version, a quantity with its unit or a hash with several letters.
func resemblesNumber(text []byte) bool {
	dots, letters := 0, 0
	for _, c := range text[1:] {
		switch {
		case c == '.':
			dots++
		case isLetter(c):
			if letters++; letters == 2 {
				return false
			}
		case !isDigit(c):
			return false
		}
	}
	return dots < 2 && !isLetter(text[len(text)-1])
}

func isBareKey(key []byte) bool {
	return len(key) > 0 && nameEnd(key, 0) == len(key) && !hasBlankEdge(key)
}
