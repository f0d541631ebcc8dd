// Package tape holds one parsed document: the representation that every
// format is read into and written from.
//
// A document is a flat array of small nodes in document order, pointing into
// the source bytes. Keys keep their order and numbers keep their digits. Keys
// are interned, so comparing the shapes of two records compares integers.
//
// Documents come from [ParseJSON] or a [Builder]. Once made they are immutable
// and safe to share between goroutines.
package tape

import (
	"iter"
)

// Kind is one of JSON's six types.
type Kind uint8

// The scalar kinds come before the containers.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String returns the kind's name in JSON Schema's words.
func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// Doc is a parsed document. The zero Doc is ready for [Doc.ParseJSON].
type Doc struct {
	nodes []Node
	// text[0] is the JSON source, and text[1] holds what is not in the source
	// as it stands: unescaped strings, and all that a Builder was given.
	text      [2][]byte
	keys      keyTable
	positions []position // parallel to nodes, if a Builder was told them
	marked    bool
}

type position struct{ line, column int32 }

// Root returns the document's top-level value.
func (d *Doc) Root() Value { return Value{d, 0} }

// Value returns the value whose [Value.Index] is index.
func (d *Doc) Value(index int) Value { return Value{d, uint32(index)} }

// KeyCount bounds the document's key IDs: all are below it.
func (d *Doc) KeyCount() int { return len(d.keys.entries) }

// KeyName returns the key that has the given ID.
func (d *Doc) KeyName(id KeyID) []byte { return d.keys.name(id) }

// QuotedKey returns a key as JSON writes it, with its colon.
func (d *Doc) QuotedKey(id KeyID) []byte { return d.keys.quoted(id) }

// KeySize returns the length of a key as JSON, with its colon, and 0 for NoKey.
func (d *Doc) KeySize(id KeyID) int {
	quoted := d.keys.entries[id].quoted
	return int(quoted.end - quoted.start)
}

// Lookup returns the ID of a key, if any object in the document has that key.
func (d *Doc) Lookup(name string) (KeyID, bool) {
	id := d.keys.find([]byte(name))
	return id, id != NoKey
}

func (d *Doc) reset() {
	d.nodes = d.nodes[:0]
	d.text = [2][]byte{nil, d.text[1][:0]}
	d.positions, d.marked = d.positions[:0], false
	d.keys.reset()
}

// Value is a handle on one value in a document. It is small and comparable.
//
// The zero Value stands for an absent one. [Value.Exists], [Value.Is],
// [Value.Get], [Value.At], [Value.Children] and [Value.Str] accept it, so
// look-ups can be chained.
type Value struct {
	doc   *Doc
	index uint32
}

// Exists reports whether v is a value rather than the zero Value.
func (v Value) Exists() bool { return v.doc != nil }

// Is reports whether v exists and has the given kind.
func (v Value) Is(k Kind) bool { return v.doc != nil && v.Kind() == k }

// Doc returns the document that v is in.
func (v Value) Doc() *Doc { return v.doc }

// Index returns v's place in document order. The root is 0, and v's
// descendants are the next Size()-1 values, so it suits side tables.
func (v Value) Index() int { return int(v.index) }

// Size returns the number of values in v, itself included.
func (v Value) Size() int { return int(v.Next().index - v.index) }

// Kind returns v's type.
func (v Value) Kind() Kind { return Kind(v.doc.nodes[v.index].meta & kindMask) }

// IsScalar reports whether v is neither an array nor an object.
func (v Value) IsScalar() bool { return v.Kind() < Array }

// Text returns a scalar's text: a string unescaped, a number as written, or
// true, false or null. It must not be modified or called on a container.
func (v Value) Text() []byte { return v.doc.Text(v.doc.nodes[v.index]) }

// Scalar returns Kind and Text at once.
func (v Value) Scalar() (Kind, []byte) {
	n := v.doc.nodes[v.index]
	return n.Kind(), v.doc.Text(n)
}

// Str returns v's text if it is a string, and "" otherwise.
func (v Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return string(v.Text())
}

// Len returns the number of a container's children, and 0 for a scalar.
func (v Value) Len() int {
	if n := &v.doc.nodes[v.index]; Kind(n.meta&kindMask) >= Array {
		return int(n.a)
	}
	return 0
}

// KeyID identifies the key of an object's member, and is NoKey for other values.
func (v Value) KeyID() KeyID { return KeyID(v.doc.nodes[v.index].meta >> keyShift) }

// Key returns the key of an object's member. It must not be modified.
func (v Value) Key() []byte { return v.doc.keys.name(v.KeyID()) }

// First returns the first child of a container that is not empty.
func (v Value) First() Value { return Value{v.doc, v.index + 1} }

// Next returns the value after v and its descendants. That is v's next
// sibling only if it has one, so callers count with the parent's Len.
func (v Value) Next() Value {
	if n := &v.doc.nodes[v.index]; Kind(n.meta&kindMask) >= Array {
		return Value{v.doc, n.b}
	}
	return Value{v.doc, v.index + 1}
}

// Children yields an array's elements or an object's members, in order.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		for child, n := v.First(), v.Len(); n > 0 && yield(child); n-- {
			child = child.Next()
		}
	}
}

// Descendants yields every value inside v, in document order.
func (v Value) Descendants() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i, end := v.index+1, v.Next().index; i < end && yield(Value{v.doc, i}); i++ {
		}
	}
}

// Get returns an object's member, or the zero Value. It takes linear time.
func (v Value) Get(key string) Value {
	if v.Is(Object) {
		for member := range v.Children() {
			if string(member.Key()) == key {
				return member
			}
		}
	}
	return Value{}
}

// At returns a container's i-th child, or the zero Value. It takes linear time.
func (v Value) At(i int) Value {
	for child := range v.Children() {
		if i == 0 {
			return child
		}
		i--
	}
	return Value{}
}

// Position returns where v stood in its source, if the [Builder] was told,
// and zeros otherwise.
func (v Value) Position() (line, column int) {
	if int(v.index) >= len(v.doc.positions) {
		return 0, 0
	}
	p := v.doc.positions[v.index]
	return int(p.line), int(p.column)
}

// String returns v as compact JSON.
func (v Value) String() string {
	if v.doc == nil {
		return ""
	}
	return string(AppendJSON(nil, v))
}
