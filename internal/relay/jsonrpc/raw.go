package jsonrpc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Raw is the text of a JSON value, as a slice of the message that it is in.
// Nil stands for an absent value, and every method accepts it.
//
// Methods find where values end without checking or decoding what is inside, so
// a message costs one quick pass, and one that a strict parser would refuse can
// still be routed. In text that is not JSON they find nothing, or nonsense.
type Raw []byte

// Quote returns a string as JSON.
func Quote(s string) Raw { return tape.AppendQuoted(nil, []byte(s)) }

// Str returns r's content if it is a string, and "" otherwise.
func (r Raw) Str() string {
	if len(r) < 2 || r[0] != '"' {
		return ""
	}
	if bytes.IndexByte(r, '\\') < 0 {
		return string(r[1 : len(r)-1])
	}
	var s string
	_ = json.Unmarshal(r, &s) // leaves s empty if it fails
	return s
}

// Present reports whether r is neither absent nor null.
func (r Raw) Present() bool { return len(r) > 0 && string(r) != "null" }

// IsArray reports whether r is an array.
func (r Raw) IsArray() bool { return r.opens('[') }

func (r Raw) opens(bracket byte) bool {
	i := skipSpace(r, 0)
	return i < len(r) && r[i] == bracket
}

// Get follows keys down through objects. It stops at the first match.
func (r Raw) Get(keys ...string) Raw {
	for _, key := range keys {
		m, _ := r.find(key)
		r = r[m.value:m.end:m.end]
	}
	if len(r) == 0 {
		return nil
	}
	return r
}

// Members yields an object's keys and values.
func (r Raw) Members() iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		for m := range r.spans('{') {
			if !yield(r[m.start:m.keyEnd].Str(), r[m.value:m.end:m.end]) {
				return
			}
		}
	}
}

// Elements returns an array's elements.
func (r Raw) Elements() []Raw {
	var elements []Raw
	for m := range r.spans('[') {
		elements = append(elements, r[m.value:m.end:m.end])
	}
	return elements
}

// With returns a copy of an object in which the value at the end of some keys
// is set. All other bytes stay. It returns r if a key but the last is missing.
func (r Raw) With(value Raw, keys ...string) Raw {
	m, found := r.find(keys[0])
	switch {
	case found && len(keys) > 1:
		value = r[m.value:m.end].With(value, keys[1:]...)
	case !found && (len(keys) > 1 || !r.opens('{')):
		return r
	case !found:
		m.value = skipSpace(r, 0) + 1
		m.end, value = m.value, slices.Concat(Quote(keys[0]), Raw(":"), value)
		if !r[m.end:].opens('}') {
			value = append(value, ',')
		}
	}
	return slices.Concat(r[:m.value], value, r[m.end:])
}

// Without returns a copy of an object that lacks a key.
func (r Raw) Without(key string) Raw {
	var kept [][]byte
	for m := range r.spans('{') {
		if r[m.start:m.keyEnd].Str() != key {
			kept = append(kept, r[m.start:m.end])
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}"))
}

// Array returns the array of some elements.
func Array(elements []Raw) Raw {
	array := Raw("[")
	for i, element := range elements {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, element...)
	}
	return append(array, ']')
}

// A span locates a member or an element.
type span struct{ start, keyEnd, value, end int }

func (r Raw) find(key string) (span, bool) {
	for m := range r.spans('{') {
		if r[m.start:m.keyEnd].Str() == key {
			return m, true
		}
	}
	return span{}, false
}

func (r Raw) spans(bracket byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		separator := bracket
		for i := skipSpace(r, 0); i < len(r) && r[i] == separator; separator = ',' {
			i = skipSpace(r, i+1)
			m := span{start: i, value: i}
			if bracket == '{' {
				m.keyEnd = valueEnd(r, i)
				if i = skipSpace(r, m.keyEnd); i == len(r) || r[i] != ':' {
					return
				}
				m.value = skipSpace(r, i+1)
			}
			m.end = valueEnd(r, m.value)
			// Something must follow a value, if only a closing bracket.
			if i = skipSpace(r, m.end); m.end == m.value || i == len(r) || !yield(m) {
				return
			}
		}
	}
}

func skipSpace(text []byte, i int) int {
	for i < len(text) && (text[i] == ' ' || text[i] == '\n' || text[i] == '\r' || text[i] == '\t') {
		i++
	}
	return i
}

// valueEnd returns the offset after the value that starts at i.
func valueEnd(text []byte, i int) int {
	for depth := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			if i = closingQuote(text, i); depth == 0 {
				return min(i+1, len(text))
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 {
				return i + 1 + depth // a scalar ends before its container's bracket
			}
		case ',', ' ', '\n', '\r', '\t':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// closingQuote returns the offset of the quote that closes the one at i.
//
// Most of a tool's result is JSON inside a string, with an escape every few
// bytes, so it passes over escaped quotes eight bytes at a time. Only a word
// with a bare quote or an escaped backslash is read byte by byte.
func closingQuote(text []byte, i int) int {
	for i++; i < len(text); {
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
	return len(text)
}

// bytesEqual returns the top bit of each byte of a word that is c.
func bytesEqual(word uint64, c byte) uint64 {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	x := word ^ ones*uint64(c)
	return ^((x&low7 + low7) | x | low7)
}
