package tooncodec

import "hash/maphash"

// keySet finds duplicate keys while holding only those of the open objects.
//
// It is a stack with a chained hash table over it. Chains run from the newest
// key to the oldest, so a search stops where the innermost object's keys do.
type keySet struct {
	keys    []stackedKey
	text    []byte
	buckets []int32 // 1 + the index of the newest key in each
}

type stackedKey struct {
	start int // in text; the key ends where the next starts
	hash  uint32
	older int32
}

var keySeed = maphash.MakeSeed()

// mark returns the base for the keys of an object that is about to open.
func (s *keySet) mark() int { return len(s.keys) }

// add reports false if the object whose keys start at base already has name.
func (s *keySet) add(base int, name []byte) bool {
	if len(s.keys) >= len(s.buckets)/2 {
		s.grow()
	}
	hash := uint32(maphash.Bytes(keySeed, name))
	bucket := s.bucket(hash)
	for i := int(*bucket) - 1; i >= base; i = int(s.keys[i].older) - 1 {
		if s.keys[i].hash == hash && string(s.name(i)) == string(name) {
			return false
		}
	}
	s.keys = append(s.keys, stackedKey{len(s.text), hash, *bucket})
	s.text = append(s.text, name...)
	*bucket = int32(len(s.keys))
	return true
}

// release forgets the keys from base on.
func (s *keySet) release(base int) {
	for i := len(s.keys) - 1; i >= base; i-- {
		key := s.keys[i]
		*s.bucket(key.hash), s.text = key.older, s.text[:key.start]
	}
	s.keys = s.keys[:base]
}

func (s *keySet) bucket(hash uint32) *int32 { return &s.buckets[hash&uint32(len(s.buckets)-1)] }

func (s *keySet) name(i int) []byte {
	if i+1 == len(s.keys) {
		return s.text[s.keys[i].start:]
	}
	return s.text[s.keys[i].start:s.keys[i+1].start]
}

func (s *keySet) grow() {
	s.buckets = make([]int32, max(256, 2*len(s.buckets)))
	for i := range s.keys {
		bucket := s.bucket(s.keys[i].hash)
		s.keys[i].older, *bucket = *bucket, int32(i+1)
	}
}
