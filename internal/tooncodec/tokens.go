package tooncodec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/tape"
)

// indexUnquoted returns the offset of the first a or b outside quotes (§5.2), or len(text).
func indexUnquoted(text []byte, a, b byte) int {
	for i := 0; ; i = quoteEnd(text, i) {
		if i = indexAny3(text, i, a, b, '"'); i == len(text) || text[i] != '"' {
			return i
		}
	}
}

// quoteEnd returns the offset after the quoted span that opens at i, or len(text).
func quoteEnd(text []byte, i int) int {
	for i++; i < len(text); i++ {
		switch i = tape.PlainEnd(text, i); {
		case i == len(text):
			return i
		case text[i] == '"':
			return i + 1
		case text[i] == '\\':
			i++
		}
	}
	return len(text)
}

// indexAny3 finds one of three ASCII bytes, eight bytes at a time. It looks
// past the end of text into the lines that follow, so that short tokens take
// the fast path too.
func indexAny3(text []byte, i int, a, b, c byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for room := text[:cap(text)]; i < len(text) && i+8 <= len(room); i += 8 {
		w := binary.LittleEndian.Uint64(room[i:])
		found := (((w ^ ones*uint64(a)) - ones) | ((w ^ ones*uint64(b)) - ones) | ((w ^ ones*uint64(c)) - ones)) &^ w & highs
		if found != 0 {
			return min(i+bits.TrailingZeros64(found)/8, len(text))
		}
	}
	for ; i < len(text); i++ {
		if x := text[i]; x == a || x == b || x == c {
			return i
		}
	}
	return len(text)
}

// scalar decodes a trimmed value token (§4) and sends it on.
func (d *decoder) scalar(token []byte) (err error) {
	d.mark(token)
	kind := tape.String
	if len(token) > 0 {
		switch first := token[0]; {
		case first > '9':
			kind = literalKind(token)
		case first == '"':
			if token, err = d.unquote(token); err != nil {
				return err
			}
		case tape.IsCanonical(token):
			kind = tape.Number
		case tape.IsNumber(token):
			d.scratch = tape.AppendCanonical(d.scratch[:0], token)
			kind, token = tape.Number, d.scratch
		}
	}
	d.sink.Scalar(kind, token)
	return nil
}

// name decodes a trimmed key token (§7.4). The result is valid until the next token.
func (d *decoder) name(token []byte) ([]byte, error) {
	if len(token) > 0 && token[0] == '"' {
		return d.unquote(token)
	}
	return token, nil
}

// unquote decodes a token that starts with a quote, which must be all one string (§7.1).
func (d *decoder) unquote(token []byte) ([]byte, error) {
	if end := tape.PlainEnd(token, 1); end == len(token)-1 && token[end] == '"' {
		return token[1:end], nil
	}
	text, rest := d.scratch[:0], token[1:]
	for {
		n := indexAny3(rest, 0, '"', '"', '\\')
		text, rest = append(text, rest[:n]...), rest[n:]
		switch {
		case len(rest) == 0 || string(rest) == `\`:
			return nil, d.errorf(token, "the string is never closed")
		case rest[0] == '"' && len(rest) > 1:
			return nil, d.errorf(rest[1:], `found %s after the closing quote; write a quote inside a string as \"`, tape.Excerpt(rest[1:]))
		case rest[0] == '"':
			d.scratch = text
			return text, nil
		}
		if i := bytes.IndexByte([]byte(`\"nrt`), rest[1]); i >= 0 {
			text, rest = append(text, "\\\"\n\r\t"[i]), rest[2:]
			continue
		}
		r, err := tape.UnicodeEscape(rest)
		if err != nil {
			return nil, d.errorAt(rest, err)
		}
		if utf16.IsSurrogate(r) {
			return nil, d.errorf(rest, "TOON has no surrogate escapes such as %s; write the character itself", rest[:6])
		}
		text, rest = utf8.AppendRune(text, r), rest[6:]
	}
}
