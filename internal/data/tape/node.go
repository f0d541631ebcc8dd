package tape

import "math"

// A Node is one value as the tape holds it. Each method of a [Value] looks its
// node up again, so the innermost loops of the encoders read nodes instead.
type Node struct {
	meta uint32 // kind, text buffer and key

	// A scalar's text is text[a:a+b]. A container has a children, which follow
	// it, and b is the index after its last descendant.
	a, b uint32
}

const (
	kindMask = 1<<3 - 1
	ownText  = 1 << 3 // the text is in Doc.text[1]
	keyShift = 4

	// This bit of a string's a says that it is known to be plain; see [Node.IsPlain].
	plainText = 1 << 31

	maxText = math.MaxInt32 // what an offset can address on every platform
)

// Nodes returns the document's nodes by [Value.Index]. They must not be modified.
func (d *Doc) Nodes() []Node { return d.nodes }

// Node returns v's node.
func (v Value) Node() Node { return v.doc.nodes[v.index] }

// Inside returns the nodes of v's descendants. They must not be modified.
func (v Value) Inside() []Node { return v.doc.nodes[v.index+1 : v.Next().index] }

// Text is [Value.Text] for a node.
func (d *Doc) Text(n Node) []byte {
	start := n.a &^ plainText
	return d.text[n.meta>>3&1][start : start+n.b]
}

// Short returns 32 bytes that start with a scalar's text, for a move of fixed
// size, or nil if the text is longer or there are not so many.
func (d *Doc) Short(n Node) (window *[32]byte, size int) {
	text, start := d.text[n.meta>>3&1], int(n.a&^plainText)
	if n.b > 32 || start > cap(text)-32 {
		return nil, 0
	}
	return (*[32]byte)(text[start : start+32]), int(n.b)
}

// Quoted returns a string's node as JSON if it stands so in the source, with no
// escape, and otherwise nil.
func (d *Doc) Quoted(n Node) []byte {
	if n.meta&ownText != 0 {
		return nil
	}
	start := n.a &^ plainText
	return d.text[0][start-1 : start+n.b+1]
}

// Kind is [Value.Kind] for a node.
func (n Node) Kind() Kind { return Kind(n.meta & kindMask) }

// IsScalar is [Value.IsScalar] for a node.
func (n Node) IsScalar() bool { return n.Kind() < Array }

// IsPlain reports whether a scalar is a string that is known to hold no
// [Punctuation] and to need no escape. It may say no where it could say yes.
func (n Node) IsPlain() bool { return n.a&plainText != 0 }

// Punctuation has the bytes that some notation must quote a string for.
const Punctuation = ",:|[]{}()"

// KeyID is [Value.KeyID] for a node.
func (n Node) KeyID() KeyID { return KeyID(n.meta >> keyShift) }

// Len returns the number of a container's children.
func (n Node) Len() int { return int(n.a) }

// After returns the index after a node and its descendants, given its own.
func (n Node) After(index int) int {
	if n.IsScalar() {
		return index + 1
	}
	return int(n.b)
}
