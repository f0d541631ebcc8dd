package tooncodec

import "github.com/tokpare/tokpare/internal/data/tape"

// A keyStack follows the keys of the open objects. It finds duplicates, and
// guesses the next key as the JSON parser does. Keys of closed objects are
// forgotten once they are many, so its memory does not grow with the stream.
type keyStack struct {
	names, spare tape.Interner
	known        []knownKey   // by ID
	objects      []openObject // the first stands for the document
	shadows      []shadow

	// Where a guess is wrong, the assembly tries the key that last had the same
	// hash. It may be from another document, since it is only another guess.
	recent *[1 << recentBits]tape.KeyID
}

const recentBits = 12

type knownKey struct {
	owner uint32     // the depth of the innermost open object with this key
	built tape.KeyID // its ID in the sink, if that is a builder

	first       tape.KeyID // the first key of the object that was last under this key
	next, under tape.KeyID // what last followed this key, and in an object under which
	otherwise   tape.KeyID // what followed it before that

	quoted *byte // as JSON writes it, for the assembly
	size   uint8 // of that, or 0 if it is over 32 bytes or has an escape
	bare   uint8 // 1 if it last had no quotes
}

type openObject struct {
	under, previous, guess tape.KeyID
	claims                 uint32 // the shadows before it
}

// A shadow is the owner to give back to a key when an inner object closes.
type shadow struct {
	id    tape.KeyID
	owner uint32
}

// A spelling is how a key stood in the text.
type spelling uint8

const (
	inQuotes spelling = iota
	bare
	unguessable // it could not start a line
)

func (s *keyStack) reset() {
	if s.names.Reset(); s.recent == nil {
		s.recent = new([1 << recentBits]tape.KeyID)
	}
	s.known, s.objects, s.shadows = append(s.known[:0], knownKey{}), append(s.objects[:0], openObject{}), s.shadows[:0]
}

func (s *keyStack) top() *openObject { return &s.objects[len(s.objects)-1] }

func (s *keyStack) open() {
	under := s.top().previous
	s.objects = append(s.objects, openObject{under: under, guess: s.known[under].first, claims: uint32(len(s.shadows))})
}

func (s *keyStack) close() {
	claims := s.top().claims
	for _, old := range s.shadows[claims:] {
		s.known[old.id].owner = old.owner
	}
	s.objects, s.shadows = s.objects[:len(s.objects)-1], s.shadows[:claims]
}

// depth returns the number of open objects.
func (s *keyStack) depth() int { return len(s.objects) - 1 }

// latest returns the last key claimed by the open object at a depth.
func (s *keyStack) latest(depth int) []byte {
	name, _ := s.names.Key(s.objects[depth].previous)
	return name
}

// guess returns the key that is likely to come next as it last stood in the text, which is empty if there is none.
func (s *keyStack) guess() (id tape.KeyID, spelled []byte) {
	id = s.top().guess
	name, quoted := s.names.Key(id)
	if id == tape.NoKey || s.known[id].bare == 1 {
		return id, name
	}
	return id, quoted[:len(quoted)-len(":")]
}

// intern returns a key's ID, and invalidates earlier ones. The key is the guess
// now, and when this place in a record comes round again.
func (s *keyStack) intern(name []byte, how spelling) tape.KeyID {
	const remembered = 8192
	if len(s.known) > remembered+2*len(s.shadows) {
		s.forgetClosed()
	}
	id := s.find(name)
	_, quoted := s.names.Key(id)
	if how == unguessable || len(quoted) != len(name)+len(`"":`) {
		return id
	}
	k, top := &s.known[id], s.top()
	if k.bare, top.guess = uint8(how), id; len(quoted) <= 32 {
		k.quoted, k.size = &quoted[0], uint8(len(quoted))
	}
	switch previous := &s.known[top.previous]; {
	case top.previous == tape.NoKey:
		s.known[top.under].first = id
	case previous.under == top.under:
		previous.next = id
	default:
		previous.next, previous.under, previous.otherwise = id, top.under, previous.next
	}
	return id
}

func (s *keyStack) find(name []byte) tape.KeyID {
	id := s.names.Intern(name)
	if int(id) == len(s.known) {
		s.known = append(s.known, knownKey{})
	}
	return id
}

// claim adds a key to the innermost object, and reports false if it was there.
func (s *keyStack) claim(id tape.KeyID) bool {
	k, top, depth := &s.known[id], s.top(), uint32(s.depth())
	if top.previous, top.guess = id, k.otherwise; k.under == top.under {
		top.guess = k.next
	}
	if k.owner == depth {
		return false
	}
	s.shadows, k.owner = append(s.shadows, shadow{id, k.owner}), depth
	return true
}

func (s *keyStack) forgetClosed() {
	old := s.known
	s.names, s.spare, s.known = s.spare, s.names, make([]knownKey, 1, len(old))
	s.names.Reset()
	keep := func(id tape.KeyID) tape.KeyID {
		if id == tape.NoKey {
			return id
		}
		name, _ := s.spare.Key(id)
		kept := s.find(name)
		s.known[kept].owner = old[id].owner
		return kept
	}
	for i := range s.shadows {
		s.shadows[i].id = keep(s.shadows[i].id)
	}
	for i, object := range s.objects {
		s.objects[i] = openObject{previous: keep(object.previous), claims: object.claims}
	}
}
