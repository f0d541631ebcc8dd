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
	doc        *tape.Doc
	nodes      []tape.Node // from the root on
	facts      []fact      // by ref
	base       int         // the root's index in the document
	containers []ref       // the last first
	quotes     int         // that its JSON has around keys and strings

	keys         []keyFact // by ID
	layouts      []layout  // the first stands for none
	layoutByHash hashIndex

	findRepeats  bool
	repeats      []repeat // the first is unused
	repeatByHash hashIndex

	memory
}

// A ref is a value's place in document order, counted from 1 at the root. The
// encoder keeps very many, and a [tape.Value] is four times the size.
type ref int32

const (
	noValue ref = iota // its fact is all zeros
	root
)

type fact struct {
	hash   uint64
	size   int32 // as compact JSON, without the escapes in values
	next   ref   // after it and its descendants
	key    tape.KeyID
	layout int32 // of an object that has keys
	repeat int32 // of a long value
	kind   tape.Kind

	holdsContainers bool
	isCollection    bool // it is an array, or an object that seems to map names to like objects
	hidden          bool // a pattern holds it, so it will not be written as a value
}

func (f *fact) isScalar() bool { return f.kind < tape.Array }

type keyFact struct {
	layouts     int32 // how many have it
	firstLayout int32 // to have it
	starts      int32 // the layout that last started with it
	isBare      bool  // known to need no quotes

	// For finding families.
	rank         int32 // 1 + its index in the layout at hand
	under, first int32 // the lists of those that stand under it, and that start with it
}

// A repeat stands for all occurrences of a long value.
type repeat struct {
	count   int32
	written int32 // 1 + the index of its declaration
	seen    bool  // while finding families
}

var surveys = sync.Pool{New: func() any { return new(survey) }}

func newSurvey(v tape.Value, findRepeats bool) *survey {
	s := surveys.Get().(*survey)
	s.doc, s.base, s.quotes, s.findRepeats = v.Doc(), v.Index(), 0, findRepeats
	s.nodes = s.doc.Nodes()[s.base:][:v.Size()]
	s.facts = slices.Grow(zeroed(s.facts, 1), len(s.nodes))[:1+len(s.nodes)]
	s.keys, s.layouts, s.repeats = zeroed(s.keys, s.doc.KeyCount()), zeroed(s.layouts, 1), zeroed(s.repeats, 1)
	s.containers = s.containers[:0]
	s.layoutByHash.reset(32)
	s.repeatByHash.reset(len(s.nodes) / 8)
	// Backwards, so that children come before their parents.
	for v := s.visitShortScalars(ref(len(s.nodes))); v != noValue; v = s.visitShortScalars(v - 1) {
		f := &s.facts[v]
		if n := s.node(v); n.IsScalar() {
			s.visitScalar(f, v, n, hashText(s.doc.Text(n)))
		} else {
			s.visitContainer(f, v, n)
			s.containers = append(s.containers, v)
		}
		if f.size >= shortestReferred && findRepeats {
			s.countRepeat(f)
		}
	}
	return s
}

// release offers s's memory to the next document, unless there is too much to keep.
func (s *survey) release() {
	const mostValues, mostText = 1 << 18, 4 << 20
	if len(s.facts) <= mostValues && cap(s.head)+cap(s.body)+cap(s.texts.chunk) <= mostText {
		s.doc, s.nodes = nil, nil
		clear(s.layouts)
		s.reset()
		surveys.Put(s)
	}
}

func (s *survey) node(v ref) tape.Node       { return s.nodes[v-root] }
func (s *survey) tapeValue(v ref) tape.Value { return s.doc.Value(s.base + int(v-root)) }
func (s *survey) textOf(v ref) []byte        { return s.doc.Text(s.node(v)) }
func (s *survey) size(v ref) int             { return int(s.facts[v].size) }
func (s *survey) next(v ref) ref             { return s.facts[v].next }

// is reports whether there is a value, of a kind other than null.
func (s *survey) is(v ref, kind tape.Kind) bool { return s.facts[v].kind == kind }

// family returns the family of an object that has one, and nil for any other value.
func (s *survey) family(v ref) *family { return s.layouts[s.facts[v].layout].family }

// isRepeated reports whether a value is long and the document has it more than once.
func (s *survey) isRepeated(f *fact) bool { return s.repeats[f.repeat].count > 1 }

// isReferable reports whether v is a repeated value that is better as a reference than as cells.
func (s *survey) isReferable(v ref) bool {
	f := &s.facts[v]
	return f.size >= referableRecord && s.isRepeated(f)
}

// visitShortScalars goes back from a value to the next that needs a call. Without
// calls, the loop keeps its variables in registers.
func (s *survey) visitShortScalars(v ref) ref {
	for ; v != noValue; v-- {
		n := s.node(v)
		if !n.IsScalar() || n.TextSize() > shortText || !s.doc.HasMargin(n) {
			break
		}
		s.visitScalar(&s.facts[v], v, n, hashShort(s.doc.TextStart(n), n.TextSize()))
	}
	return v
}

func (s *survey) visitScalar(f *fact, v ref, n tape.Node, hash uint64) {
	kind, quotes := n.Kind(), 0
	if kind == tape.String {
		quotes = 2
	}
	*f = fact{}
	f.hash, f.size, f.next, f.key, f.kind = hash+uint64(kind), int32(n.TextSize()+quotes), v+1, n.KeyID(), kind
	s.quotes += quotes
}

func (s *survey) visitContainer(f *fact, v ref, n tape.Node) {
	facts, length := s.facts, n.Len()
	*f = fact{}
	f.next, f.key, f.kind = root+ref(n.After(0)-s.base), n.KeyID(), n.Kind()
	hasKeys := f.kind == tape.Object && length > 0
	var guess []tape.KeyID
	if hasKeys {
		f.layout = s.keys[facts[v+1].key].starts
		guess = s.layouts[f.layout].keys
	}
	hash, size, differs := uint64(f.kind), int64(max(2, length+1)), tape.KeyID(len(guess)^length)
	var kinds tape.Kind // a container's has a bit that no scalar's does
	for i, child := 0, v+1; i < length; i++ {
		c := &facts[child]
		if i < len(guess) {
			differs |= guess[i] ^ c.key
		}
		hash, size, kinds, child = mix(hash, c.hash), size+int64(c.size), kinds|c.kind, c.next
	}
	f.holdsContainers = kinds >= tape.Array
	if hasKeys {
		keysSize := s.layouts[f.layout].size
		if differs == 0 {
			s.layouts[f.layout].count++
		} else {
			f.layout, keysSize = s.findLayout(v, length)
		}
		size, s.quotes = size+keysSize, s.quotes+2*length
	}
	f.hash, f.size = mix(hash, uint64(f.layout)), int32(min(size, math.MaxInt32))
	f.isCollection = f.kind == tape.Array || f.holdsContainers && s.mapsToLikeObjects(v, length)
}

func (s *survey) mapsToLikeObjects(object ref, length int) bool {
	const fewestEntries = 3
	if length < fewestEntries {
		return false
	}
	alike, previous := 0, tape.NoKey
	for child, end := object+1, s.next(object); child < end; child = s.next(child) {
		if !s.is(child, tape.Object) {
			return false
		}
		if first := child + 1; first < s.next(child) {
			if s.facts[first].key == previous {
				alike++
			}
			previous = s.facts[first].key
		}
	}
	return 2*alike >= length-1
}

func (s *survey) countRepeat(f *fact) {
	if f.repeat = s.repeatByHash.findOrAdd(f.hash, len(s.repeats)); int(f.repeat) == len(s.repeats) {
		s.repeats = append(s.repeats, repeat{})
	}
	s.repeats[f.repeat].count++
}

// identical reports whether two values are the same to the last digit and in key order.
func (s *survey) identical(a, b ref) bool {
	x, y := &s.facts[a], &s.facts[b]
	switch {
	case x.hash != y.hash || x.kind != y.kind || x.size != y.size:
		return false
	case x.kind < tape.Number: // true and false differ in size
		return true
	case x.isScalar():
		return startsWith(s.textOf(a), s.textOf(b))
	}
	return a == b || tape.Identical(s.tapeValue(a), s.tapeValue(b))
}

// spelledKey returns a key as it is written.
func (s *survey) spelledKey(id tape.KeyID) []byte {
	k, name := &s.keys[id], s.doc.KeyName(id)
	if k.isBare || isBareKey(name) {
		k.isBare = true
		return name
	}
	quoted := s.doc.QuotedKey(id)
	return quoted[:len(quoted)-len(":")]
}
