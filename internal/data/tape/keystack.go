package tape

import (
	"bytes"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// KeyStack follows the keys of the open objects for a decoder that streams. It
// finds duplicates, guesses the next key, and has each key ready as JSON.
// Keys of closed objects are forgotten once they are many, so its memory does
// not grow with the stream. Call Reset first.
type KeyStack struct {
	table, spare keyTable
	top          openObject
	outer        []openObject
	recent       [1 << 10]KeyID // by a quick hash; only a guess, like fastParser.recent
}

type openObject struct {
	under, previous, guess KeyID
	claims                 uint32
}

// Reset empties s and keeps its memory.
func (s *KeyStack) Reset() {
	s.table.reset()
	s.top, s.outer = openObject{}, s.outer[:0]
}

// Open starts an object.
func (s *KeyStack) Open() {
	s.outer = append(s.outer, s.top)
	s.top = openObject{under: s.top.previous, guess: s.table.entries[s.top.previous].first, claims: uint32(len(s.table.shadows))}
}

// Close ends the innermost object.
func (s *KeyStack) Close() {
	s.table.release(int(s.top.claims))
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
func (s *KeyStack) Guess() KeyID { return s.top.guess }

// A Spelling is how a key stood in the text.
type Spelling uint8

// A key is guessed only if it was spelled in a way that [KeyStack.Spellings] can give.
const (
	InQuotes Spelling = iota
	Bare
	Unguessable
)

// Intern returns a key's ID, and invalidates earlier ones. The key is the guess
// when this place in a record comes round again.
func (s *KeyStack) Intern(name []byte, spelling Spelling) KeyID {
	const remembered = 8192
	if len(s.table.entries) > remembered+2*len(s.table.shadows) {
		s.forgetClosed()
	}
	id := s.find(name)
	if entry := &s.table.entries[id]; spelling != Unguessable && entry.name.start == entry.quoted.start+1 { // no escapes
		entry.unquoted = uint8(spelling)
		s.table.learn(s.top.under, s.top.previous, id)
		s.top.guess = id
	}
	return id
}

// find is keyTable.intern. Most keys that were not guessed have been seen, and are found without hashing them whole.
func (s *KeyStack) find(name []byte) KeyID {
	n := len(name)
	if n == 0 {
		return s.table.intern(name)
	}
	sample := uint32(name[0]) | uint32(name[n/2])<<8 | uint32(name[n-1])<<16 | uint32(n)<<24
	recent := &s.recent[sample*0x9e3779b1>>22]
	if int(*recent) >= len(s.table.entries) || !bytes.Equal(s.table.name(*recent), name) {
		*recent = s.table.intern(name)
	}
	return *recent
}

// Spellings returns a key that was guessed as it last stood in the text, and as
// [KeyStack.Key] quotes it. Each has 32 bytes of capacity or more.
func (s *KeyStack) Spellings(id KeyID) (spelled, quoted []byte) {
	entry, text := &s.table.entries[id], s.table.text
	start, end, trim := entry.quoted.start, entry.quoted.end, uint32(entry.unquoted)
	return text[start+trim : max(end, 1)-1-trim], text[start:end]
}

// CopyGuess looks for the guess at the start of a line, as it was last spelled.
// If it is there, CopyGuess writes it as [KeyStack.Key] quotes it, and returns
// both lengths. Otherwise it returns NoKey. It reads and writes 32 bytes.
func (s *KeyStack) CopyGuess(out, line vector.Unchecked) (id KeyID, written, read int) {
	id = s.Guess()
	entry := &s.table.entries[id]
	quoted, trim := vector.Uncheck(s.table.text).From(int(entry.quoted.start)), int(entry.unquoted)
	written = int(entry.quoted.end - entry.quoted.start)
	read = written - len(":") - 2*trim
	switch spelled := quoted.From(trim); {
	case uint(read) <= 16:
		if !vector.SameStart(line, spelled, read) {
			return NoKey, 0, 0
		}
	case uint(written-1) >= 32 || !vector.SameStart(line, spelled, 16) || !vector.SameStart(line.From(16), spelled.From(16), read-16):
		return NoKey, 0, 0
	}
	out.Set32(0, quoted)
	return id, written, read
}

// Claim adds a key to the innermost object, and reports false if it was there.
func (s *KeyStack) Claim(id KeyID) bool {
	s.top.previous, s.top.guess = id, s.table.entries[id].after(s.top.under)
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
	object.under, object.guess = NoKey, NoKey
	return object
}
