package tooncodec

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// indexUnquoted returns the offset of the first a or b outside quotes (§5.2),
// or len(text). Both are ASCII. It tests a word at a time, looking past the end
// of text into the lines that follow so that short tokens gain too.
func indexUnquoted(text []byte, a, b byte) int {
	const ones = tape.Ones
	for room, i := text[:cap(text)], 0; i < len(text); {
		if i+8 <= len(room) {
			w := binary.LittleEndian.Uint64(room[i : i+8])
			found := (((w ^ ones*uint64(a)) - ones) | ((w ^ ones*uint64(b)) - ones) | ((w ^ ones*'"') - ones)) &^ w & tape.Highs
			if i += bits.TrailingZeros64(found) / 8; found == 0 || i >= len(text) {
				continue
			}
		}
		switch text[i] {
		case a, b:
			return i
		case '"':
			i = quoteEnd(text, i)
		default:
			i++
		}
	}
	return len(text)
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

// cutCell splits off the first cell, trimmed, and reports whether another follows.
func cutCell(text []byte, delimiter byte) (cell, rest []byte, more bool) {
	// Most cells end within a word or two and have no quotes or padding.
	const ones = tape.Ones
	for room, end := text[:cap(text)], 0; end+8 <= len(room); end += 8 {
		w := binary.LittleEndian.Uint64(room[end : end+8])
		found := (((w ^ ones*uint64(delimiter)) - ones) | ((w ^ ones*'"') - ones) | ((w ^ ones*'\n') - ones)) &^ w & tape.Highs
		if found == 0 {
			continue
		}
		if end += bits.TrailingZeros64(found) / 8; end >= len(text) {
			return text[leadingSpaces(text):], text[len(text):], false
		}
		if end > 0 && text[end] == delimiter && text[0] != ' ' && text[end-1] != ' ' {
			return text[:end], text[end+1:], true
		}
		break
	}
	end := indexUnquoted(text, delimiter, delimiter)
	return trimSpaces(text[:end]), text[min(end+1, len(text)):], end < len(text)
}

// member decodes a trimmed value token (§4) and sends it on, after its key if it has one.
func (d *decoder) member(k *key, token []byte) (err error) {
	d.mark(token)
	kind, plain := tape.String, d.plain
	if len(token) > 0 {
		switch first := token[0]; {
		case first > '9':
			kind = literalKind(token)
		case first == '"':
			if last := len(token) - 1; tape.PlainEnd(token, 1) == last && token[last] == '"' {
				token, plain = token[1:last], true
			} else if token, err = d.unquote(token); err != nil {
				return err
			}
		case tape.IsCanonical(token):
			kind = tape.Number
		case tape.IsNumber(token):
			d.scratch = tape.AppendCanonical(d.scratch[:0], token)
			kind, token = tape.Number, d.scratch
		}
	}
	switch {
	case k == nil && d.json != nil && plain:
		d.json.PlainScalar(kind, token)
	case k == nil:
		d.sink.Scalar(kind, token)
	case d.json != nil && (plain || kind != tape.String || tape.PlainEnd(token, 0) == len(token)):
		d.json.PlainMember(k.quoted, kind, token)
	default:
		d.otherMember(k, kind, token)
	}
	return nil
}

// A field list may have these in a bare name, but on a line they would end it.
var endsKey = vector.SetOf(`:["`)

// intern decodes a trimmed key token (§7.4). A guess is checked by comparing
// its spelling with the line, so only one that can start a line will do.
func (d *decoder) intern(token []byte) (tape.KeyID, error) {
	switch {
	case len(token) > 0 && token[0] == '"':
		name, err := d.unquote(token)
		return d.internName(name, inQuotes), err
	case len(token) > 0 && token[0] > '#' && endsKey.Index(token) == len(token):
		return d.internName(token, bare), nil
	}
	return d.internName(token, unguessable), nil
}

// claim decodes a trimmed key token and adds it to the innermost object.
func (d *decoder) claim(token []byte) (tape.KeyID, error) {
	key, err := d.intern(token)
	if err == nil && !d.keys.claim(key) && !d.opts.Lenient {
		err = d.duplicateKey(token, key)
	}
	return key, err
}

const shortEscapes = `\"nrt`

// unquote decodes a token that starts with a quote, which must be all one string (§7.1).
func (d *decoder) unquote(token []byte) ([]byte, error) {
	text, rest := d.scratch[:0], token[1:]
	for {
		n := tape.PlainEnd(rest, 0)
		for n < len(rest) && rest[n] < ' ' { // TOON allows these as they are
			n = tape.PlainEnd(rest, n+1)
		}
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
		if i := strings.IndexByte(shortEscapes, rest[1]); i >= 0 {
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
