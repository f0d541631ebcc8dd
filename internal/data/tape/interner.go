package tape

// An Interner numbers the keys of a stream, as a document numbers its own. Call Reset first.
type Interner struct{ table keyTable }

// Reset forgets all keys and keeps the memory.
func (in *Interner) Reset() { in.table.reset() }

// Intern returns a key's ID. A new key gets the next, counting from 1.
func (in *Interner) Intern(name []byte) KeyID { return in.table.intern(name) }

// Key returns a key unescaped, and as JSON writes it with its colon. Each has 32 bytes of spare capacity.
func (in *Interner) Key(id KeyID) (name, quoted []byte) {
	return in.table.name(id), in.table.quoted(id)
}
