package format

import (
	"fmt"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// writeXML writes an element for each field, and repeats it for each element
// of an array. A <data> root makes the document well-formed; its children are
// not indented, so it adds a constant to the token study's rootless layout.
func writeXML(out *tape.Output, v tape.Value, opts Options) error {
	w := xmlWriter{
		Output: out, step: opts.Indent,
		tags: make([]xmlTag, v.Doc().KeyCount()),
		item: xmlTag{open: []byte("<item"), name: []byte("item")},
	}
	if err := w.prepare(v); err != nil {
		return err
	}
	w.element(&xmlTag{open: []byte("<data"), name: []byte("data")}, v, -w.step)
	return nil
}

type xmlWriter struct {
	*tape.Output
	step int
	tags []xmlTag // by key ID
	item xmlTag   // for the elements of an array that has no name to repeat
}

type xmlTag struct {
	open []byte // the start tag, short of its last bracket
	name []byte
}

// xmlNameLimit bounds what an array repeats, which keeps the output linear.
const xmlNameLimit = 256

// prepare makes the tag of each key, and finds any character that XML forbids.
func (w *xmlWriter) prepare(v tape.Value) error {
	if v.Kind() == tape.String {
		return checkXMLText(v.Text(), v)
	}
	for child := range v.Children() {
		if tag := &w.tags[child.KeyID()]; v.Kind() == tape.Object && tag.open == nil {
			if err := checkXMLText(child.Key(), child); err != nil {
				return err
			}
			*tag = newXMLTag(child.Key())
		}
		if err := w.prepare(child); err != nil {
			return err
		}
	}
	return nil
}

func checkXMLText(text []byte, v tape.Value) error {
	for i, c := range text {
		if c >= ' ' && c != 0xef { // the first byte of U+FFFE and U+FFFF
			continue
		}
		if r, _ := utf8.DecodeRune(text[i:]); r == 0xfffe || r == 0xffff || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return fmt.Errorf("%s has the character %U, which XML forbids", place(v), r)
		}
	}
	return nil
}

func newXMLTag(key []byte) xmlTag {
	if isXMLName(key) {
		return xmlTag{open: append([]byte{'<'}, key...), name: key}
	}
	open := appendXMLText([]byte(`<field name="`), key, true)
	return xmlTag{open: append(open, '"'), name: []byte("field")}
}

// isXMLName accepts only ASCII names without a colon: parsers disagree about
// other letters, and take a colon for a namespace.
func isXMLName(key []byte) bool {
	for i, c := range key {
		if !isLetter(c) && c != '_' && (i == 0 || !isDigit(c) && c != '-' && c != '.') {
			return false
		}
	}
	return len(key) > 0 && len(key) <= xmlNameLimit
}

func (w *xmlWriter) element(tag *xmlTag, v tape.Value, column int) {
	w.Buf = append(w.Buf, tag.open...)
	switch {
	case v.Len() > 0:
		w.Buf = append(w.Buf, '>')
		for child := range v.Children() {
			w.child(child, column+w.step)
		}
		w.Newline(max(column, 0))
	case v.IsScalar() && v.Kind() != tape.Null && len(v.Text()) > 0:
		w.Buf = appendXMLText(append(w.Buf, '>'), v.Text(), false)
	default:
		w.Buf = append(w.Buf, "/>"...)
		return
	}
	w.Buf = append(append(append(w.Buf, "</"...), tag.name...), '>')
}

func (w *xmlWriter) child(v tape.Value, column int) {
	tag := &w.item
	if v.KeyID() != tape.NoKey {
		tag = &w.tags[v.KeyID()]
	}
	if tag != &w.item && v.Kind() == tape.Array && v.Len() > 0 && len(v.Key()) <= xmlNameLimit {
		for element := range v.Children() {
			w.Newline(column)
			w.element(tag, element, column)
		}
		return
	}
	w.Newline(column)
	w.element(tag, v, column)
}

var xmlEscapes = [...]string{
	'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;",
	'"': "&quot;", '\n': "&#10;", '\t': "&#9;", // only in attributes
}

func appendXMLText(dst, text []byte, inAttribute bool) []byte {
	start := 0
	for i, c := range text {
		if int(c) >= len(xmlEscapes) || xmlEscapes[c] == "" {
			continue
		}
		if inAttribute || c != '"' && c != '\n' && c != '\t' {
			dst, start = append(append(dst, text[start:i]...), xmlEscapes[c]...), i+1
		}
	}
	return append(dst, text[start:]...)
}
