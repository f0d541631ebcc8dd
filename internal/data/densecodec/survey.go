package densecodec

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// shortestReferred is the size in bytes below which a value is never replaced
// by a reference: a reader should not have to look up names, dates and IDs.
const shortestReferred = 64

// A survey is what the encoder knows about each value of a document.
type survey struct {
	root   tape.Value
	facts  []fact // by index from the root
	quotes int    // that its JSON has around keys and strings

	layouts      []*layout // the first is nil
	layoutByHash map[uint64]int32

	findRepeats  bool
	repeats      []repeat // the first is unused
	repeatByHash map[uint64]int32
}

type fact struct {
	hash   uint64
	size   int32 // as compact JSON, without escapes
	layout int32 // of an object that has keys
	repeat int32 // of a long value
	hidden bool  // a pattern holds it, so it will not be written as a value
}

// A layout is a sequence of keys that some objects have.
type layout struct {
	keys   []tape.KeyID
	family *family
	recurs bool
}

// A repeat stands for all occurrences of a long value.
type repeat struct {
	count int32
	seen  bool // while finding families
}

var surveys = sync.Pool{New: func() any {
	return &survey{layoutByHash: map[uint64]int32{}, repeatByHash: map[uint64]int32{}}
}}

func newSurvey(root tape.Value, findRepeats bool) *survey {
	s := surveys.Get().(*survey)
	s.root, s.quotes, s.findRepeats = root, 0, findRepeats
	s.facts = slices.Grow(s.facts[:0], root.Size())[:root.Size()]
	s.layouts, s.repeats = append(s.layouts[:0], nil), append(s.repeats[:0], repeat{})
	s.visit(root)
	return s
}

// release offers s's memory to the next document, unless clearing it would cost a small one too much.
func (s *survey) release() {
	const mostKept = 1 << 18
	if len(s.facts) <= mostKept {
		s.root = tape.Value{}
		clear(s.layouts)
		clear(s.layoutByHash)
		clear(s.repeatByHash)
		surveys.Put(s)
	}
}

func (s *survey) fact(v tape.Value) *fact { return &s.facts[v.Index()-s.root.Index()] }
func (s *survey) size(v tape.Value) int   { return int(s.fact(v).size) }

// family returns the family of an object that has one, and nil for any other value.
func (s *survey) family(v tape.Value) *family {
	if l := s.layouts[s.fact(v).layout]; l != nil {
		return l.family
	}
	return nil
}

// isRepeated reports whether v is a long value that the document has more than once.
func (s *survey) isRepeated(v tape.Value) bool { return s.repeats[s.fact(v).repeat].count > 1 }

// isReferable reports whether v is a repeated value that is better as a reference than as cells.
func (s *survey) isReferable(v tape.Value) bool {
	return s.size(v) >= referableRecord && s.isRepeated(v)
}

// The seed differs between runs, but the output depends only on which hashes are equal.
var hashSeed = maphash.MakeSeed()

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	return high ^ low
}

func (s *survey) visit(v tape.Value) *fact {
	f, kind := s.fact(v), v.Kind()
	if kind < tape.Array {
		text := v.Text()
		*f = fact{hash: maphash.Bytes(hashSeed, text) + uint64(kind), size: int32(len(text))}
		if kind == tape.String {
			f.size, s.quotes = f.size+2, s.quotes+2
		}
	} else {
		s.visitChildren(v, f)
	}
	if f.size >= shortestReferred && s.findRepeats {
		index, found := s.repeatByHash[f.hash]
		if !found {
			index = int32(len(s.repeats))
			s.repeats, s.repeatByHash[f.hash] = append(s.repeats, repeat{}), index
		}
		f.repeat = index
		s.repeats[index].count++
	}
	return f
}

func (s *survey) visitChildren(v tape.Value, f *fact) {
	isObject := v.Kind() == tape.Object
	hash, keysHash, size := uint64(v.Kind()), uint64(0), int64(max(2, v.Len()+1))
	for child, n := v.First(), v.Len(); n > 0; child, n = child.Next(), n-1 {
		inner := s.visit(child)
		hash, size = mix(hash, inner.hash), size+int64(inner.size)
		if isObject {
			keysHash = mix(keysHash, uint64(child.KeyID()))
			size += int64(len(child.Key()) + len(`"":`))
		}
	}
	*f = fact{hash: mix(hash, keysHash), size: int32(min(size, math.MaxInt32))}
	if isObject && v.Len() > 0 {
		f.layout, s.quotes = s.layoutOf(v, keysHash), s.quotes+2*v.Len()
	}
}

// layoutOf returns the index of an object's layout, or 0 if another has its hash.
func (s *survey) layoutOf(object tape.Value, hash uint64) int32 {
	index, found := s.layoutByHash[hash]
	if !found {
		l := &layout{keys: make([]tape.KeyID, 0, object.Len())}
		for member := range object.Children() {
			l.keys = append(l.keys, member.KeyID())
		}
		index = int32(len(s.layouts))
		s.layouts, s.layoutByHash[hash] = append(s.layouts, l), index
		return index
	}
	keys, member := s.layouts[index].keys, object.First()
	if len(keys) != object.Len() {
		return 0
	}
	for _, key := range keys {
		if member.KeyID() != key {
			return 0
		}
		member = member.Next()
	}
	s.layouts[index].recurs = true
	return index
}

// identical reports whether two values are the same to the last digit and in key order.
func (s *survey) identical(a, b tape.Value) bool {
	return a == b || s.fact(a).hash == s.fact(b).hash && sameText(a, b)
}

func sameText(a, b tape.Value) bool {
	if a.Kind() != b.Kind() || a.Len() != b.Len() {
		return false
	}
	if a.IsScalar() {
		return bytes.Equal(a.Text(), b.Text())
	}
	for x, y, n := a.First(), b.First(), a.Len(); n > 0; x, y, n = x.Next(), y.Next(), n-1 {
		if x.KeyID() != y.KeyID() || !sameText(x, y) {
			return false
		}
	}
	return true
}
