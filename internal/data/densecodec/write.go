package densecodec

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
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

	value ref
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
	inLine       bool // within a record or a declaration, where lines are not broken freely
}

// write appends the surveyed document, with its legend and declarations.
func write(dst []byte, s *survey) []byte {
	w := writer{survey: s, declarations: make([]*declaration, 0, 64), repeated: make([]*declaration, 0, 64)}
	w.text, w.gaps = slices.Grow(s.body[:0], s.size(root)/2), s.open[:0]
	defer func() { s.body, s.open = w.text, emptied(w.gaps) }()
	w.spellOut(root, place{})
	return w.assemble(dst)
}

func (w *writer) byte(c byte) { w.text = append(w.text, c) }

// value writes any value. The key before it, if one is written, has its colon.
func (w *writer) value(v ref, at place) {
	switch f := &w.facts[v]; {
	case f.repeat != 0 && w.isRepeated(f) && w.leaveGap(v, at):
	case f.isScalar():
		w.scalar(w.node(v))
	default:
		w.container(v, at)
	}
}

// leaveGap stands a gap in for a repeated value, writing it aside the first time.
func (w *writer) leaveGap(v ref, at place) bool {
	r := &w.repeats[w.facts[v].repeat]
	if r.written == 0 {
		d := w.newDeclaration()
		d.value, d.places = v, append(d.places, at)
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
func (w *writer) reuseTypes(v ref, at place) {
	if sh := w.shapeOf(v); sh != nil && sh.declaration != nil {
		sh.declaration.places.add(at)
	}
	if f := &w.facts[v]; f.isCollection && f.holdsContainers {
		for child := v + 1; child < f.next; child = w.next(child) {
			w.reuseTypes(child, place{at.key, true})
		}
	}
}

func (w *writer) newDeclaration() *declaration {
	d := w.memory.declarations.one()
	d.places = w.places.take(2)[:0]
	return d
}

// declare makes what body writes the passage of d.
func (w *writer) declare(d *declaration, body func()) {
	start, gaps := len(w.text), len(w.gaps)
	body()
	d.text, w.text = w.texts.clone(w.text[start:]), w.text[:start]
	d.gaps = w.memory.gaps.clone(w.gaps[gaps:])
	for i := range d.gaps {
		d.gaps[i].offset -= start
	}
	w.gaps, d.done = slices.Delete(w.gaps, gaps, len(w.gaps)), true
	w.declarations = append(w.declarations, d)
}

func (w *writer) spellOut(v ref, at place) {
	if w.facts[v].isScalar() {
		w.scalar(w.node(v))
	} else {
		w.container(v, at)
	}
}

func (w *writer) container(v ref, at place) {
	if sh := w.tableShape(v); sh != nil {
		w.table(v, sh, at)
	} else if sh := w.shapeOf(v); sh == nil || !sh.standalone || !w.record(v, sh, at) {
		w.list(v, at)
	}
}

// scalar copies the usual ones without a call.
func (w *writer) scalar(n tape.Node) {
	source, end := w.doc.Source(), len(w.text)
	start, size, ok := n.Copyable(source)
	if !ok || size > cap(w.text)-end-32 {
		w.anyScalar(n)
		return
	}
	if n.HasOnlyColons() && !w.isAfterKey() {
		start, size = start+len(`"`), size-len(`""`)
		if string(source[start:start+8]) != "https://" || source[start+size-1]-'!' > '~'-'!' {
			w.anyScalar(n)
			return
		}
	}
	vector.Uncheck(w.text).From(end).Copy(vector.Uncheck(source).From(start), size)
	w.text = w.text[:end+size]
}

// isAfterKey matters since a colon in a string would blur where the key ends.
func (w *writer) isAfterKey() bool { return len(w.text) > 0 && w.text[len(w.text)-1] == ':' }

func (w *writer) anyScalar(n tape.Node) {
	text := w.doc.Text(n)
	if n.Kind() == tape.String && !w.mayBeBare(n, text) {
		quoted := w.doc.Quoted(n)
		if quoted == nil {
			w.text = tape.AppendQuoted(w.text, text)
			return
		}
		text = quoted
	}
	w.text = tape.AppendShort(w.text, text)
}

func (w *writer) mayBeBare(n tape.Node, text []byte) bool {
	switch {
	case n.IsPlain():
		return readsAsString(text)
	case n.HasOnlyColons():
		return !w.isAfterKey() && isInnerColon(text, 0, bytes.IndexByte(text, ':')) && readsAsString(text)
	}
	return scansAsBare(text, w.isAfterKey()) && readsAsString(text)
}

// key writes a key and its colon.
func (w *writer) key(id tape.KeyID) { w.text = append(tape.AppendShort(w.text, w.spelledKey(id)), ':') }

// brackets returns those that enclose a container.
func (f *fact) brackets() (opener, closer byte) {
	if f.kind == tape.Array {
		return '[', ']'
	}
	return '{', '}'
}

// list writes a container as JSON does, with long children and records on lines of their own.
func (w *writer) list(v ref, at place) {
	f := &w.facts[v]
	opener, closer := f.brackets()
	w.byte(opener)
	for child := v + 1; child < f.next; {
		c := &w.facts[child]
		if opener == '{' {
			w.key(c.key)
		}
		w.value(child, at.of(c, f))
		if child = c.next; child == f.next {
			break
		}
		endsRecord := w.text[len(w.text)-1] == ')'
		if w.byte(','); f.holdsContainers && !w.inLine && (endsRecord && !c.isScalar() || c.isLong() || w.facts[child].isLong()) {
			w.byte('\n')
		}
	}
	w.byte(closer)
}

func (f *fact) isLong() bool {
	const longContainer = 400
	return !f.isScalar() && f.size >= longContainer
}
