// Package tooncodec converts between TOON 4.4 and the tape. Section numbers in
// comments are those of the TOON specification.
//
// Encoding needs the whole document, because a header states the count and the
// columns of what follows. Decoding streams, a line at a time, to a [tape.Sink].
// Package toon is its public face.
package tooncodec

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// DefaultIndent is the number of spaces per level unless an option says otherwise.
const DefaultIndent = 2

// EncodeOptions adjusts [Encode]. Zero fields mean the specification's defaults.
type EncodeOptions struct {
	Indent    int  // spaces per level
	Delimiter byte // ',', '\t' or '|'
}

// Encode writes v as a TOON document, with no final newline. Every tape can be
// encoded, so the only possible error is the one that out keeps.
func Encode(out *tape.Output, v tape.Value, opts EncodeOptions) {
	e := encoders.Get().(*encoder)
	e.Output, e.indent, e.delimiter = *out, cmp.Or(opts.Indent, DefaultIndent), cmp.Or(opts.Delimiter, ',')
	e.doc, e.special = v.Doc(), quotedFor(e.delimiter)
	e.shortKeys = slices.Grow(e.shortKeys[:0], v.Doc().KeyCount())[:v.Doc().KeyCount()]
	clear(e.shortKeys)
	e.root(v)
	*out, e.Output, e.lastModel, e.doc = e.Output, tape.Output{}, tape.Value{}, nil
	e.tables.forget()
	encoders.Put(e)
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

type encoder struct {
	tape.Output
	indent    int
	delimiter byte
	doc       *tape.Doc
	special   *vector.Set // the bytes that force quotes, with this delimiter
	shortKeys []shortKey  // by KeyID
	longKey   []byte
	tables    tableFinder

	lastModel  tape.Value // the first row of the last table
	lastFields []byte
}

func (e *encoder) root(v tape.Value) {
	switch {
	case v.Kind() == tape.String && hasByteOrderMark(v.Text()):
		e.Buf = AppendQuoted(e.Buf, v.Text())
	case v.IsScalar():
		e.Buf = e.appendScalar(e.Buf, v.Node())
	case v.Kind() == tape.Array && v.Len() == 0:
		e.Buf = append(e.Buf, "[]"...)
	case v.Kind() == tape.Array:
		e.array(v, 0)
	case !e.tryTable(v, 0):
		e.fields(v, 0)
	}
}

// fields writes an object's members at a depth, the first on the current line.
func (e *encoder) fields(object tape.Value, depth int) {
	nodes := e.doc.Nodes()
	var open objectStack // usualFields needs no recursion
	open.ends[0] = int32(object.Next().Index())
	for i, first := object.Index()+1, true; ; first = false {
		for open.top > 0 && i == int(open.ends[open.top]) {
			open.top--
		}
		if i < int(open.ends[0]) && e.doc.IsMarked() {
			i, first = e.usualFields(i, &open, (depth+open.top)*e.indent, first)
		}
		if i == int(open.ends[0]) {
			return
		}
		member, level := nodes[i], depth+open.top
		if !first {
			e.Newline(level * e.indent)
		}
		if e.Buf = tape.AppendShort(e.Buf, e.key(member.KeyID())); member.IsScalar() {
			e.Buf = e.appendScalar(e.Buf, member)
		} else {
			e.Buf = e.Buf[:len(e.Buf)-len(": ")]
			e.containerField(e.doc.Value(i), level)
		}
		i = member.After(i)
	}
}

func (e *encoder) containerField(v tape.Value, depth int) {
	switch {
	case v.Kind() == tape.Array && v.Len() == 0:
		e.Buf = append(e.Buf, ": []"...)
	case v.Kind() == tape.Array:
		e.array(v, depth)
	case v.Len() == 0:
		e.Buf = append(e.Buf, ':')
	case v.First().IsScalar() || !e.tryTable(v, depth):
		e.Buf = append(e.Buf, ':')
		e.Newline((depth + 1) * e.indent)
		e.fields(v, depth+1)
	}
}

func (e *encoder) array(array tape.Value, depth int) {
	if !e.tryTable(array, depth) {
		e.inlineOrList(array, depth)
	}
}

func (e *encoder) inlineOrList(array tape.Value, depth int) {
	e.brackets(array)
	e.Buf = append(e.Buf, ':')
	if allScalars(array) {
		separator := byte(' ')
		for rest := array.Inside(); len(rest) > 0; e.Spill() {
			some := rest[:min(len(rest), 1024)]
			e.Buf = append(e.Buf, separator)
			e.cells(some)
			e.Buf, rest, separator = e.Buf[:len(e.Buf)-1], rest[len(some):], e.delimiter
		}
		return
	}
	for item := range array.Children() {
		e.Newline((depth + 1) * e.indent)
		e.listItem(item, depth+1)
	}
}

func allScalars(array tape.Value) bool {
	for _, element := range array.Inside() {
		if !element.IsScalar() {
			return false
		}
	}
	return true
}

// listItem writes one element in list form. An item is never a table itself (§9.4, §9.5).
func (e *encoder) listItem(item tape.Value, depth int) {
	if item.Kind() == tape.Object && item.Len() == 0 {
		e.Buf = append(e.Buf, '-')
		return
	}
	e.Buf = append(e.Buf, '-', ' ')
	switch item.Kind() {
	case tape.Object:
		e.fields(item, depth+1)
	case tape.Array:
		e.inlineOrList(item, depth)
	default:
		e.Buf = e.appendScalar(e.Buf, item.Node())
	}
}

// brackets writes a header's bracket segment, which for an object is keyed (§6).
func (e *encoder) brackets(v tape.Value) {
	e.Buf = strconv.AppendInt(append(e.Buf, '['), int64(v.Len()), 10)
	if v.Kind() == tape.Object {
		e.Buf = append(e.Buf, ':')
	}
	if e.delimiter != ',' {
		e.Buf = append(e.Buf, e.delimiter)
	}
	e.Buf = append(e.Buf, ']')
}

// tryTable writes v in tabular or keyed tabular form, if it qualifies.
func (e *encoder) tryTable(v tape.Value, depth int) bool {
	fit := e.tables.fit(v)
	if fit == noTable {
		return false
	}
	e.brackets(v)
	e.cachedFieldList(v.First())
	e.Buf = append(e.Buf, ':')
	for row := range v.Children() {
		e.Newline((depth + 1) * e.indent)
		if v.Kind() == tape.Object {
			e.Buf = append(e.Buf, e.key(row.KeyID())...)
		}
		if fit == sameOrder {
			e.cells(row.Inside())
		} else {
			e.reorderedCells(v.First(), row)
		}
		e.Buf = e.Buf[:len(e.Buf)-1] // the last cell's delimiter
	}
	return true
}

// cachedFieldList spares the work when each of many records holds a small table.
func (e *encoder) cachedFieldList(model tape.Value) {
	if e.lastModel.Exists() && tape.SameLayout(e.lastModel, model) {
		e.Buf = append(e.Buf, e.lastFields...)
		return
	}
	start := len(e.Buf)
	e.fieldList(model)
	e.lastModel, e.lastFields = model, append(e.lastFields[:0], e.Buf[start:]...)
}

func (e *encoder) fieldList(record tape.Value) {
	separator := byte('{')
	for member := range record.Children() {
		e.Buf, separator = e.appendKey(append(e.Buf, separator), member), e.delimiter
		if !member.IsScalar() {
			e.fieldList(member)
		}
	}
	e.Buf = append(e.Buf, '}')
}

// cells writes the scalars among some nodes, each with a delimiter after it. For
// a row whose keys are in the header's order, that is the tape's order.
func (e *encoder) cells(nodes []tape.Node) {
	for isMarked := e.doc.IsMarked(); len(nodes) > 0; nodes = nodes[1:] {
		if isMarked {
			if nodes = e.usualCells(nodes); len(nodes) == 0 {
				return
			}
		}
		if nodes[0].IsScalar() {
			e.Buf = append(e.appendScalar(e.Buf, nodes[0]), e.delimiter)
		}
	}
}

func (e *encoder) reorderedCells(model, row tape.Value) {
	for modelMember, member := range e.tables.pairs(model, row) {
		if member.IsScalar() {
			e.Buf = append(e.appendScalar(e.Buf, member.Node()), e.delimiter)
		} else {
			e.reorderedCells(modelMember, member)
		}
	}
}
