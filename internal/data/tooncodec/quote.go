package tooncodec

import (
	"bytes"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// byteClass is a set of reasons for which a byte forces quotes (§7.2).
type byteClass uint8

const (
	always byteClass = 1 << iota
	isComma
	isPipe
)

var byteClasses = func() (classes [256]byteClass) {
	for c := range byte(' ') {
		classes[c] = always
	}
	for _, c := range `:"\[]{}` {
		classes[c] = always
	}
	classes[','], classes['|'] = isComma, isPipe
	return classes
}()

func specialClass(delimiter byte) byteClass { return always | byteClasses[delimiter] }

func (e *encoder) appendScalar(dst []byte, v tape.Value) []byte {
	kind, text := v.Scalar()
	switch {
	case kind == tape.String && needsQuotes(text, e.special):
		return AppendQuoted(dst, text)
	case kind == tape.Number && !tape.IsCanonical(text):
		return tape.AppendCanonical(dst, text)
	}
	return tape.AppendShort(dst, text)
}

// NeedsQuotes reports whether a string value must be quoted (§7.2).
func NeedsQuotes(text []byte, delimiter byte) bool { return needsQuotes(text, specialClass(delimiter)) }

func needsQuotes(text []byte, special byteClass) bool {
	if len(text) == 0 || text[len(text)-1] == ' ' {
		return true
	}
	switch first := text[0]; {
	case first > '9':
		if literalKind(text) != tape.String {
			return true
		}
	case first == ' ' || first == '-' || first == '#' || looksNumeric(text):
		return true
	}
	classes := &byteClasses
	for ; len(text) >= 4; text = text[4:] {
		if (classes[text[0]]|classes[text[1]]|classes[text[2]]|classes[text[3]])&special != 0 {
			return true
		}
	}
	for _, c := range text {
		if classes[c]&special != 0 {
			return true
		}
	}
	return false
}

// literalKind returns Bool or Null for their literals, and String for other text.
func literalKind(text []byte) tape.Kind {
	switch string(text) {
	case "true", "false":
		return tape.Bool
	case "null":
		return tape.Null
	}
	return tape.String
}

// looksNumeric is wider than JSON's grammar: it allows a plus and leading zeros.
func looksNumeric(text []byte) bool {
	if text[0] == '+' {
		text = text[1:]
	}
	for len(text) > 1 && text[0] == '0' && text[1]-'0' < 10 {
		text = text[1:]
	}
	return tape.IsNumber(text) && text[0] != '-'
}

const byteOrderMark = "\ufeff"

func hasByteOrderMark(text []byte) bool { return bytes.HasPrefix(text, []byte(byteOrderMark)) }

// AppendQuoted appends a quoted string. It escapes as §7.1 says, which is JSON's way without \b and \f.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		n := tape.PlainEnd(text, 0)
		dst = append(dst, text[:n]...)
		if n == len(text) {
			return append(dst, '"')
		}
		dst, text = tape.AppendEscape(dst, text[n]), text[n+1:]
	}
}

// keySpan says where a key's TOON form is in the encoder's keyText, once it is.
type keySpan struct{ start, end uint32 }

// key returns a member's key as TOON writes it, followed by ": ".
func (e *encoder) key(member tape.Value) []byte {
	span := &e.keySpans[member.KeyID()]
	if span.end == 0 {
		span.start = uint32(len(e.keyText))
		e.keyText = append(AppendKey(e.keyText, member.Key()), ": "...)
		span.end = uint32(len(e.keyText))
	}
	return e.keyText[span.start:span.end]
}

func (e *encoder) appendKey(dst []byte, member tape.Value) []byte {
	key := e.key(member)
	return append(dst, key[:len(key)-len(": ")]...)
}

// AppendKey appends a key or field name, quoted if §7.3 requires it.
func AppendKey(dst, name []byte) []byte {
	if isBareKey(name) {
		return append(dst, name...)
	}
	return AppendQuoted(dst, name)
}

func isBareKey(name []byte) bool {
	for i, c := range name {
		letter := (c|0x20)-'a' < 26 || c == '_'
		if !letter && (i == 0 || c-'0' >= 10 && c != '.') {
			return false
		}
	}
	return len(name) > 0
}
