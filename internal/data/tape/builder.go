package tape

import (
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// Sink receives a document piece by piece, in document order. A decoder that
// writes to one can build a tape or stream JSON with the same code.
//
// Inside an object, each value comes after its Key. Text is valid UTF-8, as
// [Value.Text] returns it, and is not kept after the call.
type Sink interface {
	Key(name []byte)
	Scalar(kind Kind, text []byte)
	Open(kind Kind) // Array or Object
	Close()
}

// Emit sends v to a sink, without its key.
func Emit(sink Sink, v Value) {
	kind := v.Kind()
	if kind < Array {
		sink.Scalar(kind, v.Text())
		return
	}
	sink.Open(kind)
	for child := range v.Children() {
		if kind == Object {
			sink.Key(child.Key())
		}
		Emit(sink, child)
	}
	sink.Close()
}

// Builder is the [Sink] that makes a document. The zero Builder is ready.
//
// A repeated key takes its last value and its first position; callers that
// refuse duplicates ask [Builder.Has] first. Callers also enforce [Limits],
// with [Builder.Depth] and [Builder.Bytes], since they know the position.
type Builder struct {
	doc          *Doc
	open         []openContainer
	key          KeyID // of the next value
	sawDuplicate bool
	brokenStart  bool // some string starts with a continuation byte
}

type openContainer struct {
	at       int // node index
	count    uint32
	claims   int
	under    KeyID
	previous KeyID
}

// Reset starts a new document in the old one's memory, which invalidates its values.
func (b *Builder) Reset() {
	if b.doc == nil {
		b.doc = new(Doc)
	}
	b.doc.reset()
	*b = Builder{doc: b.doc, open: b.open[:0]}
}

func (b *Builder) document() *Doc {
	if b.doc == nil {
		b.Reset()
	}
	return b.doc
}

// Grow makes room for more values and bytes of text, for a caller that knows
// the size: growing step by step takes several times the memory.
func (b *Builder) Grow(values, text int) {
	d := b.document()
	d.nodes, d.text[1] = slices.Grow(d.nodes, values), slices.Grow(d.text[1], text)
}

// Value returns the finished document's root.
func (b *Builder) Value() Value {
	if b.sawDuplicate {
		return keepLastKeys(b.doc.Root())
	}
	return b.doc.Root()
}

// Depth returns the number of open containers.
func (b *Builder) Depth() int { return len(b.open) }

// Bytes estimates the document's size so far, erring below its size as JSON.
func (b *Builder) Bytes() int {
	d := b.document()
	return len(d.text[1]) + len(d.keys.text) + len(d.nodes)
}

// Has reports whether the open object already has a key.
func (b *Builder) Has(name []byte) bool {
	keys := &b.doc.keys
	return keys.entries[keys.find(name)].owner == uint32(b.open[len(b.open)-1].at)+1
}

// Key names the next value.
func (b *Builder) Key(name []byte) {
	keys, top := &b.doc.keys, &b.open[len(b.open)-1]
	id := keys.guess(top.under, top.previous)
	if id == NoKey || string(keys.name(id)) != string(name) {
		id = keys.intern(name)
		keys.learn(top.under, top.previous, id)
	}
	if !keys.claim(id, top.at) {
		b.sawDuplicate = true
	}
	b.key, top.previous = id, id
}

// Intern returns a key's ID in this document, for [Builder.UniqueKey].
func (b *Builder) Intern(name []byte) KeyID { return b.document().keys.intern(name) }

// UniqueKey is the fast form of Key, for a caller that repeats no key in an object.
func (b *Builder) UniqueKey(id KeyID) { b.key = id }

// Mark records where in the source the next value stands.
func (b *Builder) Mark(line, column int) {
	d := b.document()
	for len(d.positions) <= len(d.nodes) {
		d.positions = append(d.positions, position{})
	}
	d.positions[len(d.nodes)] = position{int32(line), int32(column)}
}

// Scalar adds a null, boolean, number or string.
func (b *Builder) Scalar(kind Kind, text []byte) {
	d := b.document()
	b.add(uint32(kind)|ownText, uint32(len(d.text[1])), uint32(len(text)))
	d.text[1] = AppendShort(d.text[1], text)
}

// Member is UniqueKey and Scalar in one step.
func (b *Builder) Member(id KeyID, kind Kind, text []byte) {
	d := b.doc
	d.nodes = append(d.nodes, Node{uint32(id)<<keyShift | ownText | uint32(kind), uint32(len(d.text[1])), uint32(len(text))})
	d.text[1] = AppendShort(d.text[1], text)
	b.open[len(b.open)-1].count++
}

// String adds a Go string without checking it; see [Builder.InvalidString].
func (b *Builder) String(s string) {
	d := b.document()
	b.add(uint32(String)|ownText, uint32(len(d.text[1])), uint32(len(s)))
	d.text[1] = append(d.text[1], s...)
	b.brokenStart = b.brokenStart || len(s) > 0 && !utf8.RuneStart(s[0])
}

// InvalidString returns the first string that is not valid UTF-8, or the zero
// Value. One check of all the text costs far less than one for each string,
// and is as good unless a string starts in the middle of a character.
func (b *Builder) InvalidString() Value {
	if b.brokenStart || !vector.ValidUTF8(b.doc.text[1]) {
		for i := range b.doc.nodes {
			if v := b.doc.Value(i); v.Kind() == String && !utf8.Valid(v.Text()) {
				return v
			}
		}
	}
	return Value{}
}

// Size returns the number of values so far, and the bytes of their text.
func (b *Builder) Size() (values, text int) { return len(b.doc.nodes), len(b.doc.text[1]) }

// Open starts an array or an object.
func (b *Builder) Open(kind Kind) {
	d, under := b.document(), b.key
	if under == NoKey && len(b.open) > 0 {
		under = b.open[len(b.open)-1].under
	}
	if isNearlyFull(d.nodes) {
		d.nodes = slices.Grow(d.nodes, len(d.nodes))
	}
	if isNearlyFull(d.text[1]) {
		d.text[1] = slices.Grow(d.text[1], len(d.text[1]))
	}
	b.add(uint32(kind), 0, 0)
	b.open = append(b.open, openContainer{})
	top := &b.open[len(b.open)-1]
	top.at, top.claims, top.under = len(d.nodes)-1, len(d.keys.shadows), under
}

// Close ends the innermost open container.
func (b *Builder) Close() {
	top := &b.open[len(b.open)-1]
	n := &b.doc.nodes[top.at]
	n.a, n.b = top.count, uint32(len(b.doc.nodes))
	b.doc.keys.release(top.claims)
	b.open = b.open[:len(b.open)-1]
}

func (b *Builder) add(meta, x, y uint32) {
	b.doc.nodes = append(b.doc.nodes, Node{meta | uint32(b.key)<<keyShift, x, y})
	b.key = NoKey
	if n := len(b.open); n > 0 {
		b.open[n-1].count++
	}
}

// keepLastKeys copies a document whose objects repeat keys, giving each key
// its last value at its first position.
func keepLastKeys(root Value) Value {
	var b Builder
	b.copyLastKeys(root)
	return b.Value()
}

func (b *Builder) copyLastKeys(v Value) {
	if line, column := v.Position(); line > 0 {
		b.Mark(line, column)
	}
	if v.IsScalar() {
		b.Scalar(v.Kind(), v.Text())
		return
	}
	b.Open(v.Kind())
	defer b.Close()
	if v.Kind() == Array {
		for element := range v.Children() {
			b.copyLastKeys(element)
		}
		return
	}
	last := make(map[KeyID]Value)
	for member := range v.Children() {
		last[member.KeyID()] = member
	}
	for member := range v.Children() {
		if !b.Has(member.Key()) {
			b.Key(member.Key())
			b.copyLastKeys(last[member.KeyID()])
		}
	}
}
