// Package rawjson finds and replaces values in JSON text without parsing it, for
// whoever must pass on every other byte as it came.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Value is the text of a JSON value, as a slice of the message that it is in.
// Nil stands for an absent value, and every method accepts it.
//
// Methods find where values end without checking or decoding what is inside, so
// a message costs one quick pass, and one that a strict parser would refuse can
// still be routed. In text that is not JSON they find nothing, or nonsense.
type Value []byte

// Quote returns a string as JSON.
func Quote(s string) Value { return tape.AppendQuoted(nil, []byte(s)) }

// Str returns r's content if it is a string, and "" otherwise.
func (v Value) Str() string {
	if len(v) < 2 || v[0] != '"' {
		return ""
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	var s string
	_ = json.Unmarshal(v, &s) // leaves s empty if it fails
	return s
}

// Present reports whether v is neither absent nor null.
func (v Value) Present() bool { return len(v) > 0 && string(v) != "null" }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return v.opens('[') }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v.opens('{') }

func (v Value) opens(bracket byte) bool {
	i := skipSpace(v, 0)
	return i < len(v) && v[i] == bracket
}

// Get follows keys down through objects. It stops at the first match.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		m, _ := v.find(key)
		v = v[m.value:m.end:m.end]
	}
	if len(v) == 0 {
		return nil
	}
	return v
}

// Members yields an object's keys and values.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for m := range v.spans('{') {
			if !yield(v[m.start:m.keyEnd].Str(), v[m.value:m.end:m.end]) {
				return
			}
		}
	}
}

// Elements returns an array's elements.
func (v Value) Elements() []Value {
	var elements []Value
	for m := range v.spans('[') {
		elements = append(elements, v[m.value:m.end:m.end])
	}
	return elements
}

// With returns a copy of an object in which the value at the end of some keys
// is set. All other bytes stay. It returns v if a key but the last is missing.
func (v Value) With(value Value, keys ...string) Value {
	m, found := v.find(keys[0])
	switch {
	case found && len(keys) > 1:
		value = v[m.value:m.end].With(value, keys[1:]...)
	case !found && (len(keys) > 1 || !v.opens('{')):
		return v
	case !found:
		m.value = skipSpace(v, 0) + 1
		m.end, value = m.value, slices.Concat(Quote(keys[0]), Value(":"), value)
		if !v[m.end:].opens('}') {
			value = append(value, ',')
		}
	}
	return slices.Concat(v[:m.value], value, v[m.end:])
}

// Without returns a copy of an object that lacks a key.
func (v Value) Without(key string) Value {
	var kept [][]byte
	for m := range v.spans('{') {
		if v[m.start:m.keyEnd].Str() != key {
			kept = append(kept, v[m.start:m.end])
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}"))
}

// Array returns the array of some elements.
func Array(elements []Value) Value {
	array := Value("[")
	for i, element := range elements {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, element...)
	}
	return append(array, ']')
}

// A Child is a member or an element, with its place in the text.
type Child struct {
	Key    string // empty for an element
	Value  Value
	Offset int // of Value
}

// Children yields an object's members or an array's elements.
func (v Value) Children() iter.Seq[Child] {
	bracket := byte('{')
	if v.IsArray() {
		bracket = '['
	}
	return func(yield func(Child) bool) {
		for m := range v.spans(bracket) {
			if !yield(Child{v[m.start:max(m.start, m.keyEnd)].Str(), v[m.value:m.end:m.end], m.value}) {
				return
			}
		}
	}
}

// A span locates a member or an element.
type span struct{ start, keyEnd, value, end int }

func (v Value) find(key string) (span, bool) {
	for m := range v.spans('{') {
		if v[m.start:m.keyEnd].spells(key) {
			return m, true
		}
	}
	return span{}, false
}

// spells reports whether [Value.Str] would return s, and usually makes no string to tell.
func (v Value) spells(s string) bool {
	if len(v) < 2 || v[0] != '"' || bytes.IndexByte(v, '\\') >= 0 {
		return v.Str() == s
	}
	return string(v[1:len(v)-1]) == s
}

func (v Value) spans(bracket byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		separator := bracket
		for i := skipSpace(v, 0); i < len(v) && v[i] == separator; separator = ',' {
			i = skipSpace(v, i+1)
			m := span{start: i, value: i}
			if bracket == '{' {
				m.keyEnd = valueEnd(v, i)
				if i = skipSpace(v, m.keyEnd); i == len(v) || v[i] != ':' {
					return
				}
				m.value = skipSpace(v, i+1)
			}
			m.end = valueEnd(v, m.value)
			// Something must follow a value, if only a closing bracket.
			if i = skipSpace(v, m.end); m.end == m.value || i == len(v) || !yield(m) {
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
