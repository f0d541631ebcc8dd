package tooncodec

import (
	"bytes"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// quotedFor returns the bytes that force quotes (§7.2).
func quotedFor(delimiter byte) *vector.Set {
	switch delimiter {
	case ',':
		return quotedForComma
	case '|':
		return quotedForPipe
	}
	return quotedForTab
}

var quotedForComma, quotedForPipe, quotedForTab = quotedWith(','), quotedWith('|'), quotedWith('\t')

func quotedWith(delimiter byte) *vector.Set {
	return vector.NewSet(func(c byte) bool {
		return c == delimiter || tape.NeedsEscape(c) || strings.IndexByte(":[]{}", c) >= 0
	})
}

func (e *encoder) appendScalar(dst []byte, n tape.Node) []byte {
	text := e.doc.Text(n)
	switch kind := n.Kind(); {
	case kind == tape.String && (!n.IsPlain() && e.special.Index(text) < len(text) || isAmbiguous(text)):
		quoted := e.doc.Quoted(n)
		if quoted == nil {
			return AppendQuoted(dst, text)
		}
		text = quoted
	case kind == tape.Number && !tape.IsCanonical(text):
		return tape.AppendCanonical(dst, text)
	}
	return tape.AppendShort(dst, text)
}

// NeedsQuotes reports whether a string value must be quoted (§7.2).
func NeedsQuotes(text []byte, delimiter byte) bool {
	return quotedFor(delimiter).Index(text) < len(text) || isAmbiguous(text)
}

// isAmbiguous reports whether a string without special bytes would read as something else.
func isAmbiguous(text []byte) bool {
	if len(text) == 0 || text[len(text)-1] == ' ' {
		return true
	}
	if first := text[0]; first <= '9' {
		return first == ' ' || first == '-' || first == '#' || looksNumeric(text)
	}
	return literalKind(text) != tape.String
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

// key returns a key as TOON writes it, followed by ": ". It lasts until the next call.
func (e *encoder) key(id tape.KeyID) []byte {
	short := &e.shortKeys[id]
	if short[sizeByte] > 0 {
		return short[:short[sizeByte]]
	}
	e.longKey = append(AppendKey(e.longKey[:0], e.doc.KeyName(id)), ": "...)
	if len(e.longKey) <= sizeByte {
		short[sizeByte] = uint8(copy(short[:], e.longKey))
	}
	return e.longKey
}

func (e *encoder) appendKey(dst []byte, member tape.Value) []byte {
	key := e.key(member.KeyID())
	return append(dst, key[:len(key)-len(": ")]...)
}

// AppendKey appends a key or field name, quoted if §7.3 requires it.
func AppendKey(dst, name []byte) []byte {
	if isBareKey(name) {
		return tape.AppendShort(dst, name)
	}
	return AppendQuoted(dst, name)
}

func isBareKey(name []byte) bool {
	all := len(name) > 0 && name[0] > '9'
	for _, c := range name {
		all = all && inBareKey.Has(c)
	}
	return all
}

var inBareKey = vector.NewSet(func(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '.' })
