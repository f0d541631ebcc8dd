package densecodec

import "github.com/tokpare/tokpare/internal/data/tape"

// A layout is a sequence of keys that some objects have.
type layout struct {
	keys   []tape.KeyID
	size   int64 // of the keys as JSON, with their colons
	family *family
	count  int // of its objects
}

// findLayout returns the index of an object's layout, or 0 if another has its
// hash, and the size of its keys.
func (s *survey) findLayout(object ref, length int) (index int32, size int64) {
	hash, end := uint64(0), s.next(object)
	for member := object + 1; member < end; member = s.next(member) {
		key := s.facts[member].key
		hash, size = mix(hash, uint64(key)), size+int64(s.doc.KeySize(key))
	}
	index = s.layoutByHash.findOrAdd(hash, len(s.layouts))
	if int(index) == len(s.layouts) {
		keys := s.keyLists.take(length)
		for i, member := 0, object+1; member < end; i, member = i+1, s.next(member) {
			keys[i] = s.facts[member].key
			s.keys[keys[i]].layouts++
		}
		s.layouts = append(s.layouts, layout{keys: keys, size: size, count: 1})
	} else if l := &s.layouts[index]; len(l.keys) == length && s.hasKeys(object, l.keys) {
		l.count++
	} else {
		return 0, size
	}
	s.keys[s.facts[object+1].key].starts = index
	return index, size
}

func (s *survey) hasKeys(object ref, keys []tape.KeyID) bool {
	member := object + 1
	for _, key := range keys {
		if s.facts[member].key != key {
			return false
		}
		member = s.next(member)
	}
	return true
}
