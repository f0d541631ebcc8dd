package tape

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// AppendQuoted appends text as a JSON string, escaped as JavaScript does it.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		n := PlainEnd(text, 0)
		dst = append(dst, text[:n]...)
		if n == len(text) {
			return append(dst, '"')
		}
		dst, text = AppendJSONEscape(dst, text[n]), text[n+1:]
	}
}

// AppendJSONEscape is [AppendEscape] with the two forms that only JSON has.
func AppendJSONEscape(dst []byte, c byte) []byte {
	switch c {
	case '\b':
		return append(dst, `\b`...)
	case '\f':
		return append(dst, `\f`...)
	}
	return AppendEscape(dst, c)
}

// AppendEscape appends the escape for a quote, a backslash or a control byte,
// using only the forms that JSON and TOON share.
func AppendEscape(dst []byte, c byte) []byte {
	const digits = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
}

// AppendUnquoted appends the content of the JSON string that opens at src[i],
// and returns the offset after it. With an error, the offset is the fault's.
func AppendUnquoted(dst, src []byte, i int) (text []byte, end int, err error) {
	return appendUnquoted(dst, src, i, vector.Accelerated())
}

func appendUnquoted(dst, src []byte, i int, fast bool) (text []byte, end int, err error) {
	for start := i; ; {
		if size := min(cap(dst)-len(dst), len(src)-i-1, vector.Stretch); fast {
			written, read := unescapeShort(dst[len(dst):][:size], src[i+1:][:size])
			dst, i = dst[:len(dst)+written], i+read
		}
		end := PlainEnd(src, i+1)
		if need := end - i + utf8.UTFMax; need > cap(dst)-len(dst) {
			// A tool's result is one long string, which append would copy a score of times.
			dst = slices.Grow(dst, max(need, min(3*len(dst), len(src)-i)))
		}
		dst = AppendShort(dst, src[i+1:end])
		switch {
		case end+1 < len(src) && src[end] == '\\' && src[end+1] == '"': // by far the commonest escape
			dst, i = append(dst, '"'), end+1
			continue
		case end < len(src) && src[end] == '"':
			return dst, end + 1, nil
		case end+1 >= len(src):
			return nil, start, errors.New("the string is never closed")
		case src[end] == '\n' || src[end] == '\r':
			return nil, start, errors.New(`the string is not closed on its line; write a line break as \n`)
		case src[end] != '\\':
			return nil, end, fmt.Errorf("a control character in a string must be written %s", AppendEscape(nil, src[end]))
		}
		r, size, err := unescape(src[end:])
		if err != nil {
			return nil, end, err
		}
		dst = utf8.AppendRune(dst, r)
		i = end + size - 1
	}
}

// shortEscapes has the byte that a backslash and one other stand for.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Unescape decodes the JSON escape that starts text. The size is 0 if it is none.
// Half of a surrogate pair is returned as it is.
func Unescape(text []byte) (r rune, size int) {
	if len(text) >= 2 && shortEscapes[text[1]] != 0 {
		return rune(shortEscapes[text[1]]), 2
	}
	if r = hexEscape(text); r < 0 {
		return 0, 0
	} else if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, hexEscape(text[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// hexEscape decodes the \uXXXX that starts text, or returns -1.
func hexEscape(text []byte) rune {
	var code [2]byte
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	} else if _, err := hex.Decode(code[:], text[2:6]); err != nil {
		return -1
	}
	return rune(code[0])<<8 | rune(code[1])
}

// unescape is [Unescape] for a character, or else says why it is none.
func unescape(text []byte) (r rune, size int, err error) {
	switch r, size = Unescape(text); {
	case size == 0:
		_, err = UnicodeEscape(text)
	case utf16.IsSurrogate(r):
		err = fmt.Errorf("%s is half of a surrogate pair, which is not a character", text[:6])
	}
	return r, size, err
}

// UnicodeEscape decodes the \uXXXX that starts text. For any other escape it
// returns the error that calls it unknown.
func UnicodeEscape(text []byte) (rune, error) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, errors.New("the escape is incomplete")
	}
	if text[1] != 'u' {
		r, _ := utf8.DecodeRune(text[1:])
		return 0, fmt.Errorf(`a backslash before %q is not an escape; write a backslash as \\`, r)
	}
	if r := hexEscape(text); r >= 0 {
		return r, nil
	}
	return 0, errors.New(`\u needs four hexadecimal digits`)
}
