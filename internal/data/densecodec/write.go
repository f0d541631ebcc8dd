package densecodec

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A passage is text with gaps where repeated values and the names of types
// stand. Whether a value is worth a reference, and what name is true of every
// use, is known only when all have been written.
type passage struct {
	text []byte
	gaps []gap
}

type gap struct {
	offset int
	value  *declaration
}

// A declaration is a repeated value or a type.
type declaration struct {
	passage        // the value, or the type's pattern
	places  places // of its uses
	name    string
	done    bool // false while its passage is being written

	value tape.Value
	uses  int

	shape      *shape
	hasRecords bool // some record of the type stands outside a table
}

type writer struct {
	*survey
	passage
	used         marks
	declarations []*declaration // each after those that it uses
	repeated     []*declaration
	cells        []tape.Value // of the open records
	bareKeys     []bool       // by ID: known to need no quotes
	inLine       bool         // within a record or a declaration, where lines are not broken freely
}

// write appends the surveyed document, with its legend and declarations.
func write(dst []byte, s *survey) []byte {
	w := writer{survey: s, bareKeys: make([]bool, s.doc.KeyCount())}
	w.text, w.gaps = slices.Grow(s.scratch.text[:0], s.size(s.root)/2), s.scratch.gaps[:0]
	defer func() { s.scratch.text, s.scratch.gaps = w.text, emptied(w.gaps) }()
	w.spellOut(s.root, place{})
	return w.assemble(dst)
}

func (w *writer) byte(c byte) { w.text = append(w.text, c) }

// value writes any value. The key before it, if one is written, has its colon.
func (w *writer) value(v tape.Value, at place) {
	if !w.isRepeated(v) || !w.leaveGap(v, at) {
		w.spellOut(v, at)
	}
}

// leaveGap stands a gap in for a repeated value, writing it aside the first time.
func (w *writer) leaveGap(v tape.Value, at place) bool {
	r := &w.repeats[w.fact(v).repeat]
	if r.written == 0 {
		d := &declaration{value: v, places: places{at}}
		w.repeated = append(w.repeated, d)
		r.written = int32(len(w.repeated))
		w.declare(d, func() { w.spellOut(v, at) })
	}
	d := w.repeated[r.written-1]
	if !d.done || !w.identical(v, d.value) {
		return false
	}
	if at != d.places[0] {
		d.places.add(at)
		w.reuseTypes(v, at)
	}
	w.gap(d)
	return true
}

func (w *writer) gap(d *declaration) { w.gaps = append(w.gaps, gap{len(w.text), d}) }

// reuseTypes notes that a value which has been written stands at another place too.
func (w *writer) reuseTypes(v tape.Value, at place) {
	if sh := w.shapeOf(v); sh != nil && sh.declaration != nil {
		sh.declaration.places.add(at)
	}
	if isCollection(v) {
		for child := range v.Children() {
			w.reuseTypes(child, at.of(child, true))
		}
	}
}

// declare makes what body writes the passage of d.
func (w *writer) declare(d *declaration, body func()) {
	start, gaps := len(w.text), len(w.gaps)
	body()
	d.text, w.text = bytes.Clone(w.text[start:]), w.text[:start]
	d.gaps = slices.Clone(w.gaps[gaps:])
	for i := range d.gaps {
		d.gaps[i].offset -= start
	}
	w.gaps, d.done = slices.Delete(w.gaps, gaps, len(w.gaps)), true
	w.declarations = append(w.declarations, d)
}

func (w *writer) spellOut(v tape.Value, at place) {
	switch n := v.Node(); n.Kind() {
	case tape.String:
		w.string(n)
	case tape.Array, tape.Object:
		if sh := w.tableShape(v); sh != nil {
			w.table(v, sh, at)
		} else if sh := w.shapeOf(v); sh == nil || !sh.standalone || !w.record(v, sh, at) {
			w.list(v, at)
		}
	default:
		w.text = tape.AppendShort(w.text, w.doc.Text(n))
	}
}

func (w *writer) string(n tape.Node) {
	// A colon in a string that follows a key would blur where the key ends.
	afterKey := len(w.text) > 0 && w.text[len(w.text)-1] == ':'
	text := w.doc.Text(n)
	if !n.IsPlain() && !scansAsBare(text, afterKey) || !readsAsString(text) {
		quoted := w.doc.Quoted(n)
		if quoted == nil {
			w.text = tape.AppendQuoted(w.text, text)
			return
		}
		text = quoted
	}
	w.text = tape.AppendShort(w.text, text)
}

// key writes a member's key and its colon.
func (w *writer) key(member tape.Value) {
	id := member.KeyID()
	key := w.doc.KeyName(id)
	if w.bareKeys[id] = w.bareKeys[id] || isBareKey(key); w.bareKeys[id] {
		w.text = append(tape.AppendShort(w.text, key), ':')
	} else {
		w.text = append(tape.AppendQuoted(w.text, key), ':')
	}
}

// brackets returns those that enclose a container.
func brackets(v tape.Value) (opener, closer byte) {
	if v.Kind() == tape.Array {
		return '[', ']'
	}
	return '{', '}'
}

// list writes a container as JSON does, with long children and records on lines of their own.
func (w *writer) list(v tape.Value, at place) {
	opener, closer := brackets(v)
	collection := isCollection(v)
	w.byte(opener)
	for child, n := v.First(), v.Len(); n > 0; child, n = child.Next(), n-1 {
		if opener == '{' {
			w.key(child)
		}
		w.value(child, at.of(child, collection))
		if n == 1 {
			break
		}
		endsRecord := w.text[len(w.text)-1] == ')'
		if w.byte(','); !w.inLine && (endsRecord && !child.IsScalar() || w.isLong(child) || w.isLong(child.Next())) {
			w.byte('\n')
		}
	}
	w.byte(closer)
}

func (w *writer) isLong(v tape.Value) bool {
	const longContainer = 400
	return !v.IsScalar() && w.size(v) >= longContainer
}
