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
