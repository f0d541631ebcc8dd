package tape

import "bytes"

// Equal reports whether two values mean the same in JSON's data model: 1.50
// equals 1.5, and key order does not matter. To compare exactly, compare
// their [Value.String].
func Equal(a, b Value) bool {
	if a.Kind() != b.Kind() || a.Len() != b.Len() {
		return false
	}
	if a.IsScalar() {
		return bytes.Equal(a.Text(), b.Text()) || a.Kind() == Number && SameNumber(a.Text(), b.Text())
	}
	var members map[string]Value // of b, made once the two orders differ
	next := b.First()
	for child := range a.Children() {
		other := next
		if next = next.Next(); !bytes.Equal(child.Key(), other.Key()) {
			if members == nil {
				members = make(map[string]Value, b.Len())
				for member := range b.Children() {
					members[string(member.Key())] = member
				}
			}
			other = members[string(child.Key())]
		}
		if !other.Exists() || !Equal(child, other) {
			return false
		}
	}
	return true
}

// SameLayout reports whether two values of one document differ at most in
// their scalars: they have the same containers and keys, in the same order.
func SameLayout(a, b Value) bool {
	nodes := a.doc.nodes
	x, y := nodes[a.index:a.Next().index], nodes[b.index:b.Next().index]
	if len(x) != len(y) || !x[0].sameShape(y[0]) {
		return false
	}
	for i := 1; i < len(x); i++ {
		if (x[i].meta^y[i].meta)>>keyShift != 0 || !x[i].sameShape(y[i]) {
			return false
		}
	}
	return true
}

// sameShape is true of any two scalars, and of containers of one kind and length.
func (n Node) sameShape(other Node) bool {
	return Kind((n.meta|other.meta)&kindMask) < Array || (n.meta^other.meta)&kindMask == 0 && n.a == other.a
}

// Identical reports whether two values of one document are the same to the last
// digit and in key order.
func Identical(a, b Value) bool {
	d := a.doc
	x, y := d.nodes[a.index:a.Next().index], d.nodes[b.index:b.Next().index]
	if len(x) != len(y) || x[0].Kind() != y[0].Kind() {
		return false
	}
	for i, mayLeap := 0, true; i < len(x); i++ {
		m, n := x[i], y[i]
		switch {
		case i > 0 && (m.meta^n.meta)&^ownText != 0:
			return false
		case !m.IsScalar():
			if m.a != n.a {
				return false
			}
		case mayLeap && d.sameSource(m, x[len(x)-1], n, y[len(y)-1]):
			return true
		case !bytes.Equal(d.Text(m), d.Text(n)):
			return false
		default:
			mayLeap = false
		}
	}
	return true
}

// sameSource reports whether the JSON from one scalar through another is the
// same as that from a third through a fourth.
func (d *Doc) sameSource(a, b, x, y Node) bool {
	if (a.meta|b.meta|x.meta|y.meta)&ownText != 0 || !b.IsScalar() || b.Kind() != y.Kind() {
		return false
	}
	return bytes.Equal(d.text[0][a.a&^topBit:(b.a+b.b)&^topBit], d.text[0][x.a&^topBit:(y.a+y.b)&^topBit])
}
