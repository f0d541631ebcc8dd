package densecodec

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A layout is a sequence of keys that some objects have.
type layout struct {
	keys      []tape.KeyID
	size      int64 // of the keys as JSON, with their colons
	family    *family
	count     int32 // of its objects
	isIndexed bool
}

// findLayout returns the index of an object's layout, or 0 if another has its
// hash, and the size of its keys. Only layouts that share their first key need
// be looked up, which spares the work where each record has keys of its own.
func (s *survey) findLayout(object ref, length int) (index int32, size int64) {
	s.someKeys = slices.Grow(s.someKeys[:0], length)
	keys := s.someKeys[:length]
	for i, member := 0, object+1; i < length; i, member = i+1, s.next(member) {
		keys[i] = s.facts[member].key
		size += int64(s.doc.KeySize(keys[i]))
	}
	index = int32(len(s.layouts))
	first := &s.keys[keys[0]]
	if first.starts != 0 {
		if other := &s.layouts[first.starts]; !other.isIndexed {
			other.isIndexed = true
			s.layoutByHash.findOrAdd(hashKeys(other.keys), int(first.starts))
		}
		index = s.layoutByHash.findOrAdd(hashKeys(keys), len(s.layouts))
	}
	if int(index) == len(s.layouts) {
		for _, key := range keys {
			s.keys[key].layouts++
		}
		s.layouts = append(s.layouts, layout{keys: s.keyLists.clone(keys), size: size, isIndexed: first.starts != 0})
	} else if !slices.Equal(keys, s.layouts[index].keys) {
		return 0, size
	}
	s.layouts[index].count++
	first.starts = index
	return index, size
}

func hashKeys(keys []tape.KeyID) (hash uint64) {
	for _, key := range keys {
		hash = mix(hash, uint64(key))
	}
	return hash
}
