package densecodec

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A layout is a sequence of keys that some objects have.
type layout struct {
	keys   []tape.KeyID
	size   int64 // of the keys as JSON, with their colons
	family *family
	count  int32 // of its objects
}

// findLayout returns the index of an object's layout, or 0 if another has its
// hash, and the size of its keys. A layout that brings a new key is found again
// through that key and is not hashed, since records that each have keys of their
// own make very many.
func (s *survey) findLayout(object ref, length int) (index int32, size int64) {
	s.someKeys = slices.Grow(s.someKeys[:0], length)
	keys, next := s.someKeys[:length], int32(len(s.layouts))
	for i, member := 0, object+1; i < length; i, member = i+1, s.next(member) {
		keys[i] = s.facts[member].key
		k := &s.keys[keys[i]]
		k.firstLayout = cmp.Or(k.firstLayout, next)
		index, size = max(index, k.firstLayout), size+int64(s.doc.KeySize(keys[i]))
	}
	if index != next && !slices.Equal(keys, s.layouts[index].keys) {
		if index = s.layoutByHash.findOrAdd(hashKeys(keys), int(next)); index != next && !slices.Equal(keys, s.layouts[index].keys) {
			return 0, size
		}
	}
	if index == next {
		for _, key := range keys {
			s.keys[key].layouts++
		}
		if len(s.layouts) == cap(s.layouts) {
			s.layouts = slices.Grow(s.layouts, len(s.layouts)) // append would copy a long one five times over
		}
		s.layouts = append(s.layouts, layout{keys: s.keyLists.clone(keys), size: size})
	}
	s.layouts[index].count++
	s.keys[keys[0]].starts = index
	return index, size
}

func hashKeys(keys []tape.KeyID) (hash uint64) {
	for _, key := range keys {
		hash = mix(hash, uint64(key))
	}
	return hash
}
