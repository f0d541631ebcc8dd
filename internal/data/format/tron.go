package format

import (
	"encoding/binary"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// writeTRON writes JSON in which each list of two or more keys that occurs
// twice or more is declared once, as a class. The reference library gives one
// class to the same keys in any order; here each order has its own, so that
// order survives.
func writeTRON(out *tape.Output, v tape.Value, _ Options) error {
	w := tronWriter{Output: out, byKeys: make(map[string]*tronClass)}
	w.discover(v)
	declared := 0
	for _, class := range w.classes {
		if class.uses > 1 {
			w.declare(class, declared)
			declared++
		}
	}
	if declared > 0 {
		w.Buf = append(w.Buf, '\n')
	}
	w.value(v)
	return nil
}

type tronClass struct {
	name    string // empty unless declared
	example tape.Value
	uses    int
}

type tronWriter struct {
	*tape.Output
	byKeys    map[string]*tronClass
	classes   []*tronClass // in order of first use
	pending   []*tronClass // of each object with two keys or more, in document order
	signature []byte
}

func mayHaveClass(v tape.Value) bool { return v.Kind() == tape.Object && v.Len() > 1 }

func (w *tronWriter) discover(v tape.Value) {
	if mayHaveClass(v) {
		w.signature = w.signature[:0]
		for member := range v.Children() {
			w.signature = binary.AppendUvarint(w.signature, uint64(member.KeyID()))
		}
		class := w.byKeys[string(w.signature)]
		if class == nil {
			class = &tronClass{example: v}
			w.byKeys[string(w.signature)] = class
			w.classes = append(w.classes, class)
		}
		class.uses++
		w.pending = append(w.pending, class)
	}
	for child := range v.Children() {
		if !child.IsScalar() {
			w.discover(child)
		}
	}
}

// declare names the nth class (A to Z, then A1 to Z1, and so on) and writes its line.
func (w *tronWriter) declare(class *tronClass, n int) {
	class.name = string(rune('A' + n%26))
	if n >= 26 {
		class.name += strconv.Itoa(n / 26)
	}
	w.Buf = append(append(append(w.Buf, "class "...), class.name...), ':')
	separator := byte(' ')
	for member := range class.example.Children() {
		w.Buf, separator = append(w.Buf, separator), ','
		if isTRONIdentifier(member.Key()) {
			w.Buf = append(w.Buf, member.Key()...)
		} else {
			w.Buf = tape.AppendQuoted(w.Buf, member.Key())
		}
	}
	w.Newline(0)
}

func isTRONIdentifier(key []byte) bool {
	switch string(key) {
	case "", "class", "true", "false", "null":
		return false
	}
	for i, c := range key {
		if !isLetter(c) && c != '_' && (i == 0 || !isDigit(c)) {
			return false
		}
	}
	return true
}

func (w *tronWriter) value(v tape.Value) {
	if v.Len() == 0 {
		w.Buf = tape.AppendJSON(w.Buf, v)
		return
	}
	brackets := "[]"
	if v.Kind() == tape.Object {
		brackets = "{}"
	}
	if mayHaveClass(v) {
		if name := w.pending[0].name; name != "" {
			w.Buf, brackets = append(w.Buf, name...), "()"
		}
		w.pending = w.pending[1:]
	}
	separator := brackets[0]
	for child := range v.Children() {
		w.Spill()
		w.Buf, separator = append(w.Buf, separator), ','
		if brackets[0] == '{' {
			w.Buf = append(tape.AppendQuoted(w.Buf, child.Key()), ':')
		}
		w.value(child)
	}
	w.Buf = append(w.Buf, brackets[1])
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
