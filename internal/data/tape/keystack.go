package tape

// KeyStack follows the keys of the open objects for a decoder that streams. It
// finds duplicates, guesses the next key, and has each key ready as JSON.
// Keys of closed objects are forgotten once they are many, so its memory does
// not grow with the stream. Call Reset first.
type KeyStack struct {
	table, spare keyTable
	top          openObject
	outer        []openObject
}

type openObject struct {
	under, previous KeyID
	claims          int
}

// Reset empties s and keeps its memory.
func (s *KeyStack) Reset() {
	s.table.reset()
	s.top, s.outer = openObject{}, s.outer[:0]
}

// Open starts an object.
func (s *KeyStack) Open() {
	s.outer = append(s.outer, s.top)
	s.top = openObject{under: s.top.previous, claims: len(s.table.shadows)}
}

// Close ends the innermost object.
func (s *KeyStack) Close() {
	s.table.release(s.top.claims)
	last := len(s.outer) - 1
	s.top, s.outer = s.outer[last], s.outer[:last]
}

// Depth returns the number of open objects.
func (s *KeyStack) Depth() int { return len(s.outer) }

// Latest returns the last key claimed by the open object at a depth.
func (s *KeyStack) Latest(depth int) []byte {
	if depth == len(s.outer) {
		return s.table.name(s.top.previous)
	}
	return s.table.name(s.outer[depth].previous)
}

// Guess returns the key that is likely to come next, or NoKey, whose name is empty.
func (s *KeyStack) Guess() KeyID { return s.table.guess(s.top.under, s.top.previous) }

// Intern returns a key's ID, and invalidates earlier ones. If guessable, it is
// the guess when this place in a record comes round again.
func (s *KeyStack) Intern(name []byte, guessable bool) KeyID {
	const remembered = 8192
	if len(s.table.entries) > remembered+2*len(s.table.shadows) {
		s.forgetClosed()
	}
	id := s.table.intern(name)
	if guessable {
		s.table.learn(s.top.under, s.top.previous, id)
	}
	return id
}

// Claim adds a key to the innermost object, and reports false if it was there.
func (s *KeyStack) Claim(id KeyID) bool {
	s.top.previous = id
	return s.table.claim(id, len(s.outer))
}

// Key returns a key unescaped, and as JSON writes it with its colon. Both are
// valid until the next Intern.
func (s *KeyStack) Key(id KeyID) (name, quoted []byte) {
	entry, text := &s.table.entries[id], s.table.text
	return text[entry.name.start:entry.name.end], text[entry.quoted.start:entry.quoted.end]
}

func (s *KeyStack) forgetClosed() {
	s.table, s.spare = s.spare, s.table
	s.table.reset()
	for _, claim := range s.spare.shadows {
		id := s.table.intern(s.spare.name(claim.id))
		s.table.entries[id].owner = s.spare.entries[claim.id].owner
		s.table.shadows = append(s.table.shadows, shadow{id, claim.owner})
	}
	s.top = s.renumbered(s.top)
	for i, object := range s.outer {
		s.outer[i] = s.renumbered(object)
	}
}

func (s *KeyStack) renumbered(object openObject) openObject {
	if object.previous != NoKey {
		object.previous = s.table.find(s.spare.name(object.previous))
	}
	object.under = NoKey
	return object
}
