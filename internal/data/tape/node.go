package tape

import (
	"math"

	"github.com/tokpare/tokpare/internal/data/vector"
)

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

	// In a scalar's a, this says [Node.IsPlain]. In its b, it says [Node.IsVerbatim] or [Node.HasOnlyColons].
	topBit = 1 << 31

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
	start := n.a &^ topBit
	return d.text[n.meta>>3&1][start : start+n.b&^topBit]
}

// HasMargin reports whether 32 bytes may be read past the end of a scalar's text.
func (d *Doc) HasMargin(n Node) bool { return int((n.a+n.b)&^topBit) <= cap(d.text[n.meta>>3&1])-32 }

// TextStart is Text without bounds checks, for a scalar that has a margin.
func (d *Doc) TextStart(n Node) vector.Unchecked {
	return vector.Uncheck(d.text[n.meta>>3&1]).From(int(n.a &^ topBit))
}

// Copyable returns where the source has the text of a scalar that [Node.IsVerbatim], or with its quotes
// if it [Node.HasOnlyColons]. It is not ok for any other, or without a margin.
func (n Node) Copyable(source []byte) (start, size int, ok bool) {
	quote := int(^n.a >> 31)
	start, size = int(n.a&^topBit)-quote, int(n.b&^topBit)+2*quote
	return start, size, n.b&topBit != 0 && start+size <= len(source)-32
}

// Source returns the JSON that a document was parsed from, if any.
func (d *Doc) Source() []byte { return d.text[0] }

// TextSize returns the length of a scalar's text.
func (n Node) TextSize() int { return int(n.b &^ topBit) }

// Quoted returns a string's node as JSON if it stands so in the source, with no
// escape, and otherwise nil.
func (d *Doc) Quoted(n Node) []byte {
	if n.meta&ownText != 0 {
		return nil
	}
	start := n.a &^ topBit
	return d.text[0][start-1 : start+n.b&^topBit+1]
}

// Kind is [Value.Kind] for a node.
func (n Node) Kind() Kind { return Kind(n.meta & kindMask) }

// IsScalar is [Value.IsScalar] for a node.
func (n Node) IsScalar() bool { return n.Kind() < Array }

// IsMarked reports whether the parser noted what the next three methods say, as only
// its assembly does. Each of them may say no where it could say yes.
func (d *Doc) IsMarked() bool { return d.marked }

// IsPlain reports whether a scalar holds no [Punctuation] and needs no escape.
func (n Node) IsPlain() bool { return n.a&topBit != 0 }

// IsVerbatim reports whether a scalar's text can stand in any notation as it is:
// it is a literal, a number that [IsCanonical], or a plain string that starts
// with an ASCII letter but not as a literal does, and ends with visible ASCII.
func (n Node) IsVerbatim() bool { return n.a&n.b&topBit != 0 }

// HasOnlyColons reports whether a scalar is a string that is plain but for colons, of which it has some.
func (n Node) HasOnlyColons() bool { return n.b&^n.a&topBit != 0 }

// Punctuation has the bytes that some notation must quote a string for.
const Punctuation = ":" + otherPunctuation

const otherPunctuation = ",|[]{}()"

// KeyID is [Value.KeyID] for a node.
func (n Node) KeyID() KeyID { return KeyID(n.meta >> keyShift) }

// Len returns the number of a container's children.
func (n Node) Len() int { return int(n.a) }

// HasSameWidth reports whether two nodes are objects with as many keys, and some.
func (n Node) HasSameWidth(other Node) bool {
	return n.meta&other.meta&kindMask == uint32(Object) && n.a == other.a && n.a != 0
}

// After returns the index after a node and its descendants, given its own.
func (n Node) After(index int) int {
	if n.IsScalar() {
		return index + 1
	}
	return int(n.b)
}
