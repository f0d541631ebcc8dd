package tape

// Bytes returns roughly v's size as compact JSON, its own key included. It
// reads no text, so it is far quicker than writing v out.
func (v Value) Bytes() int {
	size := 0
	for _, n := range v.doc.nodes[v.index:v.Next().index] {
		size += len(v.doc.keys.quoted(KeyID(n.meta>>keyShift))) + len(",")
		switch kind := Kind(n.meta & kindMask); {
		case kind >= Array:
			size++
		case kind == String:
			size += n.TextSize() + len(`""`)
		default:
			size += n.TextSize()
		}
	}
	return size
}
