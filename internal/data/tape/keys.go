package tape

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// KeyID identifies a key within one document: equal keys have equal IDs.
type KeyID uint32

// NoKey is the KeyID of the root and of array elements.
const NoKey KeyID = 0

// keyTable interns a document's keys.
//
// Records repeat their keys in order, so each key remembers the one that
// followed it last time. The parser compares that guess with the source and,
// when it is right, neither scans nor hashes the key.
type keyTable struct {
	entries []keyEntry
	text    []byte
	slots   []keySlot // open addressing; a power of two, at most half full
	shadows []shadow
}

type keyEntry struct {
	name   span   // unescaped
	quoted span   // as JSON writes it, with the colon
	owner  uint32 // 1 + the number of the innermost open object with this key
	first  KeyID  // the first key of the object that was last under this key

	// A key such as "id" is followed by different keys in different records.
	next, under KeyID // what last followed this key, and in an object under which
	otherwise   KeyID // what followed it before that
}

// A keySlot has an ID above a few bits of its hash, which spare most looks at other keys.
type keySlot uint32

const slotTag = 1<<keyShift - 1

type span struct{ start, end uint32 }

// A shadow is the owner to give back to a key when an inner object closes.
type shadow struct {
	id    KeyID
	owner uint32
}

var keySeed = maphash.MakeSeed()

func (t *keyTable) reset() {
	const initialSlots = 64
	if cap(t.slots) < initialSlots {
		t.slots = make([]keySlot, initialSlots)
		t.entries = make([]keyEntry, 0, initialSlots/2)
		t.text = make([]byte, 0, 8*initialSlots)
	}
	t.slots = t.slots[:initialSlots]
	clear(t.slots)
	t.entries = append(t.entries[:0], keyEntry{})
	t.text = t.text[:0]
	t.shadows = t.shadows[:0]
}

func (t *keyTable) name(id KeyID) []byte {
	s := t.entries[id].name
	return t.text[s.start:s.end]
}

func (t *keyTable) quoted(id KeyID) []byte {
	s := t.entries[id].quoted
	return t.text[s.start:s.end]
}

// slot returns where name's ID is, or where it would go, and its tag.
func (t *keyTable) slot(name []byte) (*keySlot, keySlot) {
	hash, mask := maphash.Bytes(keySeed, name), uint64(len(t.slots)-1)
	for i, tag := hash, keySlot(hash>>32)&slotTag; ; i++ {
		if slot := &t.slots[i&mask]; *slot == 0 || *slot&slotTag == tag && bytes.Equal(t.name(KeyID(*slot>>keyShift)), name) {
			return slot, tag
		}
	}
}

func (t *keyTable) find(name []byte) KeyID {
	slot, _ := t.slot(name)
	return KeyID(*slot >> keyShift)
}

func (t *keyTable) intern(name []byte) KeyID {
	slot, tag := t.slot(name)
	if *slot != 0 {
		return KeyID(*slot >> keyShift)
	}
	id, start := KeyID(len(t.entries)), uint32(len(t.text))
	*slot = keySlot(id)<<keyShift | tag
	if isNearlyFull(t.entries) {
		t.entries, t.text = slices.Grow(t.entries, len(t.entries)), slices.Grow(t.text, len(t.text))
	}
	t.entries, t.text = append(t.entries, keyEntry{}), append(AppendQuoted(t.text, name), ':')
	entry, end := &t.entries[id], uint32(len(t.text))
	entry.quoted, entry.name = span{start, end}, span{start + 1, end - 2}
	if int(end-start) != len(name)+len(`"":`) {
		t.text = append(t.text, name...)
		entry.name = span{end, uint32(len(t.text))}
	}
	t.text = slices.Grow(t.text, 32) // so that any key can be loaded as a vector
	if 2*len(t.entries) > len(t.slots) {
		t.grow()
	}
	return id
}

func (t *keyTable) grow() {
	t.slots = append(t.slots[:0], make([]keySlot, 4*len(t.slots))...)
	for id := KeyID(1); int(id) < len(t.entries); id++ {
		slot, tag := t.slot(t.name(id))
		*slot = keySlot(id)<<keyShift | tag
	}
}

// guess returns the likely key after previous in an object under a key.
func (t *keyTable) guess(under, previous KeyID) KeyID {
	if previous == NoKey {
		return t.entries[under].first
	}
	return t.entries[previous].after(under)
}

// after returns the likely key after this one, in an object under a key.
func (e *keyEntry) after(under KeyID) KeyID {
	if e.under == under {
		return e.next
	}
	return e.otherwise
}

// starts reports whether text agrees with a key and its colon, up to 16 bytes. None agrees with NoKey.
func (t *keyTable) starts(e *keyEntry, text *[16]byte) bool {
	quoted := vector.Uncheck(t.text).From(int(e.quoted.start))
	return e.quoted.end != 0 && vector.SameStart(quoted, vector.Uncheck(text[:]), int(min(e.quoted.end-e.quoted.start, 16)))
}

// learn corrects a wrong guess.
func (t *keyTable) learn(under, previous, actual KeyID) {
	if previous == NoKey {
		t.entries[under].first = actual
		return
	}
	entry := &t.entries[previous]
	if entry.under != under {
		entry.under, entry.otherwise = under, entry.next
	}
	entry.next = actual
}

// claim records that the innermost open object has a key, and reports false if
// it had it already. Any number that tells the open objects apart will do for
// object. Closing it calls release.
func (t *keyTable) claim(id KeyID, object int) bool {
	entry := &t.entries[id]
	if entry.owner == uint32(object)+1 {
		return false
	}
	t.shadows = append(t.shadows, shadow{id, entry.owner})
	entry.owner = uint32(object) + 1
	return true
}

// release undoes the claims made since len(t.shadows) was mark.
func (t *keyTable) release(mark int) {
	for _, s := range t.shadows[mark:] {
		t.entries[s.id].owner = s.owner
	}
	t.shadows = t.shadows[:mark]
}
