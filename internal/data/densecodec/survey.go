package densecodec

import (
	"math"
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
	doc    *tape.Doc
	nodes  []tape.Node // these and the facts go by index from the root
	facts  []fact
	base   int // the root's index
	quotes int // that its JSON has around keys and strings

	keyLayouts   []int32  // by ID: how many layouts have it
	layouts      []layout // the first stands for none
	layoutKeys   []tape.KeyID
	layoutByHash hashIndex

	findRepeats  bool
	repeats      []repeat // the first is unused
	repeatByHash hashIndex

	scratch scratch
}

// scratch is memory that the later passes keep from one document to the next.
type scratch struct {
	sample []tape.Value
	fields []field
	text   []byte
	gaps   []gap
}

type fact struct {
	hash   uint64
	size   int32 // as compact JSON, without the escapes in values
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
	count   int32
	written int32 // 1 + the index of its declaration
	seen    bool  // while finding families
}

var surveys = sync.Pool{New: func() any { return new(survey) }}

// zeroed returns n zeros, in s's memory if they fit.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// emptied returns s's memory, without its pointers into a document.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

func newSurvey(root tape.Value, findRepeats bool) *survey {
	s := surveys.Get().(*survey)
	s.root, s.doc, s.base, s.quotes, s.findRepeats = root, root.Doc(), root.Index(), 0, findRepeats
	s.nodes = s.doc.Nodes()[s.base:][:root.Size()]
	s.facts = slices.Grow(s.facts[:0], root.Size())[:root.Size()]
	s.keyLayouts = zeroed(s.keyLayouts, s.doc.KeyCount())
	s.layouts, s.layoutKeys, s.repeats = zeroed(s.layouts, 1), s.layoutKeys[:0], zeroed(s.repeats, 1)
	s.layoutByHash.reset()
	s.repeatByHash.reset()
	s.visitScalars()
	for i := len(s.nodes) - 1; i >= 0; i-- { // so that children come before their parents
		if !s.nodes[i].IsScalar() {
			s.visitContainer(i)
		}
	}
	return s
}

// release offers s's memory to the next document, unless there is too much to keep.
func (s *survey) release() {
	const mostValues, mostText = 1 << 18, 4 << 20
	if len(s.facts) <= mostValues && cap(s.scratch.text) <= mostText {
		s.root, s.doc, s.nodes = tape.Value{}, nil, nil
		clear(s.layouts)
		surveys.Put(s)
	}
}

func (s *survey) fact(v tape.Value) *fact { return &s.facts[v.Index()-s.base] }
func (s *survey) size(v tape.Value) int   { return int(s.fact(v).size) }

// family returns the family of an object that has one, and nil for any other value.
func (s *survey) family(v tape.Value) *family { return s.layouts[s.fact(v).layout].family }

// isRepeated reports whether v is a long value that the document has more than once.
func (s *survey) isRepeated(v tape.Value) bool { return s.repeats[s.fact(v).repeat].count > 1 }

// isReferable reports whether v is a repeated value that is better as a reference than as cells.
func (s *survey) isReferable(v tape.Value) bool {
	return s.size(v) >= referableRecord && s.isRepeated(v)
}

func (s *survey) visitScalars() {
	for i := s.visitShortScalars(0); i < len(s.nodes); i = s.visitShortScalars(i + 1) {
		n, f := s.nodes[i], &s.facts[i]
		text := s.doc.Text(n)
		quotes := quotesOf(n.Kind())
		*f, s.quotes = fact{hash: hashText(text) + uint64(n.Kind()), size: int32(len(text) + quotes)}, s.quotes+quotes
		if f.size >= shortestReferred {
			s.countRepeat(f)
		}
	}
}

// visitShortScalars goes from an index to the next scalar that needs a call to
// hash it. Without calls, the loop keeps its variables in registers.
func (s *survey) visitShortScalars(i int) int {
	nodes, facts := s.nodes, s.facts[:len(s.nodes)]
	for ; uint(i) < uint(len(nodes)); i++ {
		if n := nodes[i]; n.IsScalar() {
			text, quotes := s.doc.Text(n), quotesOf(n.Kind())
			if len(text) > 16 || cap(text) < 16 {
				break
			}
			facts[i] = fact{hash: hashShort((*[16]byte)(text[:16]), len(text)) + uint64(n.Kind()), size: int32(len(text) + quotes)}
			s.quotes += quotes
		}
	}
	return i
}

func quotesOf(kind tape.Kind) int {
	if kind == tape.String {
		return 2
	}
	return 0
}

func (s *survey) visitContainer(index int) {
	container, nodes, facts := s.nodes[index], s.nodes, s.facts[:len(s.nodes)]
	hash, keysHash, size := uint64(container.Kind()), uint64(0), int64(max(2, container.Len()+1))
	for i, left := index+1, container.Len(); left > 0; left-- {
		n, key := nodes[i], nodes[i].KeyID()
		hash, keysHash = mix(hash, facts[i].hash), mix(keysHash, uint64(key))
		size += int64(facts[i].size) + int64(s.doc.KeySize(key))
		i = n.After(s.base+i) - s.base
	}
	f := &s.facts[index]
	*f = fact{hash: mix(hash, keysHash), size: int32(min(size, math.MaxInt32))}
	if container.Kind() == tape.Object && container.Len() > 0 {
		f.layout, s.quotes = s.layoutOf(index, keysHash), s.quotes+2*container.Len()
	}
	if f.size >= shortestReferred {
		s.countRepeat(f)
	}
}

func (s *survey) countRepeat(f *fact) {
	if !s.findRepeats {
		return
	}
	if f.repeat = s.repeatByHash.findOrAdd(f.hash, len(s.repeats)); int(f.repeat) == len(s.repeats) {
		s.repeats = append(s.repeats, repeat{})
	}
	s.repeats[f.repeat].count++
}

// layoutOf returns the index of the layout of the object at an index, or 0 if another has its hash.
func (s *survey) layoutOf(object int, hash uint64) int32 {
	nodes, member, length := s.doc.Nodes(), s.base+object+1, s.nodes[object].Len()
	index := s.layoutByHash.findOrAdd(hash, len(s.layouts))
	if int(index) == len(s.layouts) {
		for range length {
			s.keyLayouts[nodes[member].KeyID()]++
			s.layoutKeys, member = append(s.layoutKeys, nodes[member].KeyID()), nodes[member].After(member)
		}
		s.layouts = append(s.layouts, layout{keys: slices.Clip(s.layoutKeys[len(s.layoutKeys)-length:])})
		return index
	}
	l := &s.layouts[index]
	if len(l.keys) != length {
		return 0
	}
	for _, key := range l.keys {
		n := nodes[member]
		if n.KeyID() != key {
			return 0
		}
		member = n.After(member)
	}
	l.recurs = true
	return index
}

// identical reports whether two values are the same to the last digit and in key order.
func (s *survey) identical(a, b tape.Value) bool {
	return a == b || s.fact(a).hash == s.fact(b).hash && tape.Identical(a, b)
}
