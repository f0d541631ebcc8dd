package densecodec

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file holds the words of the grammar, for both encoder and decoder.

const (
	absentMark    = '~'
	referenceMark = '*'
	templateMark  = '`'

	typeKeyword = "type "
	rowsKeyword = "rows: "
)

// endsBare is set for the bytes at which a bare string may stop.
var endsBare = [256]bool{
	0: true, 1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true,
	8: true, 9: true, 10: true, 11: true, 12: true, 13: true, 14: true, 15: true,
	16: true, 17: true, 18: true, 19: true, 20: true, 21: true, 22: true, 23: true,
	24: true, 25: true, 26: true, 27: true, 28: true, 29: true, 30: true, 31: true,
	',': true, ':': true, '"': true, '\\': true,
	'[': true, ']': true, '{': true, '}': true, '(': true, ')': true,
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c >= utf8.RuneSelf }

func startsName(c byte) bool { return isLetter(c) || c == '_' || c == '$' || c == '@' }

// nameEnd returns the offset after the name at src[i], or i if none is there.
// Keys without quotes, types and references all have such names.
func nameEnd(src []byte, i int) int {
	if i >= len(src) || !startsName(src[i]) {
		return i
	}
	for i++; i < len(src) && (startsName(src[i]) || isDigit(src[i]) || src[i] == '-'); i++ {
	}
	return i
}

// bareEnd returns the offset after the unquoted text at src[start].
func bareEnd(src []byte, start int) int {
	i, aside, sawColon := start, 0, false // aside is the offset of an open parenthesis
scan:
	for ; i < len(src); i++ {
		switch c := src[i]; {
		case !endsBare[c]:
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

// canBeBare reports whether a string reads the same without quotes, to a
// decoder and to a person.
func canBeBare(text []byte) bool {
	if len(text) == 0 || bareEnd(text, 0) != len(text) || hasBlankEdge(text) {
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
			letters++
		case !isDigit(c):
			return false
		}
	}
	return dots < 2 && letters < 2 && !isLetter(text[len(text)-1])
}

// appendKey appends a key, in quotes unless it is a name.
func appendKey(dst, key []byte) []byte {
	if len(key) > 0 && nameEnd(key, 0) == len(key) && !hasBlankEdge(key) {
		return append(dst, key...)
	}
	return tape.AppendQuoted(dst, key)
}
