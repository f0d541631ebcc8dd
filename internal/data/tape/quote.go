package tape

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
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
		switch c := text[n]; c {
		case '\b':
			dst = append(dst, `\b`...)
		case '\f':
			dst = append(dst, `\f`...)
		default:
			dst = AppendEscape(dst, c)
		}
		text = text[n+1:]
	}
}

// AppendEscape appends the escape for a quote, a backslash or a control byte,
// using only the forms that JSON and TOON share.
func AppendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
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
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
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

// unescape decodes the escape that starts text, which has two bytes or more.
func unescape(text []byte) (r rune, size int, err error) {
	if c := shortEscapes[text[1]]; c != 0 {
		return rune(c), 2, nil
	}
	r, err = UnicodeEscape(text)
	if err != nil || !utf16.IsSurrogate(r) {
		return r, 6, err
	}
	low, _ := UnicodeEscape(text[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0, fmt.Errorf("%s is half of a surrogate pair, which is not a character", text[:6])
	}
	return r, 12, nil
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
	n, err := strconv.ParseUint(string(text[2:min(6, len(text))]), 16, 16)
	if err != nil || len(text) < 6 {
		return 0, errors.New(`\u needs four hexadecimal digits`)
	}
	return rune(n), nil
}
