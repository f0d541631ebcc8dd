package tape

import (
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/data/vector"
)

//go:generate go run -C ../vector/generate . -out ../../tape/avx2_amd64.s tape

// A fastParser is the parser's shortcut where there is AVX2, in less than half
// the instructions. It decides nothing: at any fault it gives up, and the parser
// starts again. A fuzz test holds the two equal.
//
// The function run, in assembly, reads brackets, commas, white space, keys that
// were guessed, strings without escapes and numbers without exponents. It stops
// at anything else, or when a slice is full, and the parser takes that one step.
type fastParser struct {
	window []byte // the source from base on, with readAhead bytes past the limit
	base   int
	i      int // in the source
	limit  int // the last offset at which run may take a step
	tail   [2 * readAhead]byte

	frames []frame // the first stands for the document, and the rest for open containers
	depth  int
	nodes  []Node
	keys   *keyTable

	// Where a guess is wrong, run tries the key that last had the same hash. It
	// may be from another document, since it is only another guess.
	recent *[1 << recentBits]KeyID
	missed int // the hash of the key at which run stopped
}

const (
	readAhead  = 128 // more than run loads in one step
	recentBits = 12
)

//nolint:unused // the assembly uses the rest
type frame struct {
	owner, count, claims uint32 // 1 + its node's index, its commas, and the shadows before it
	key, under           KeyID  // the latest in it, and the nearest above it
	closer               byte
}

// What comes next in the source.
const (
	atValue = iota
	atKey
	atSeparator
	atFault
)

var fastParsers = sync.Pool{New: func() any { return &fastParser{recent: new([1 << recentBits]KeyID)} }}

//nolint:unused // the assembly uses them
var punctuation, digits = vector.SetOf(otherPunctuation), vector.NewSet(isDigit)

// tryFast reads a whole document, or else leaves p as it found it.
func (p *parser) tryFast() bool {
	f := fastParsers.Get().(*fastParser)
	*f = fastParser{frames: append(f.frames[:0], frame{}), keys: &p.keys, recent: f.recent}
	ok := f.document(p)
	p.marked = ok
	f.window, f.nodes, f.keys = nil, nil, nil
	if fastParsers.Put(f); !ok {
		p.reset()
		p.text[0], p.err, p.sawDuplicate = p.src, nil, false
	}
	return ok
}

func (f *fastParser) document(p *parser) bool {
	for next := atValue; f.i != failed; {
		f.slide(p.src)
		f.nodes = p.nodes
		next = run(f, next)
		p.nodes = f.nodes
		switch top := &f.frames[f.depth]; {
		case next == atSeparator && f.depth == 0:
			return p.skipSpace(f.i) == len(p.src) && !p.sawDuplicate
		case next == atFault || f.i >= len(p.src):
			return false
		case f.i > f.limit:
		case next == atSeparator:
			return false
		case next == atKey:
			top.key, f.i = p.claimKey(f.i, int(top.owner-1), top.under, top.key)
			f.recent[f.missed] = top.key
			p.keys.shadows, next = slices.Grow(p.keys.shadows, 1), atValue
		case len(p.nodes) == cap(p.nodes):
			p.nodes = append(reserve[Node](nil, len(p.nodes)+estimateNodes(p.src[f.i:])), p.nodes...)
		case p.src[f.i] == '/': // a comment, after which anything might come
			return false
		case p.src[f.i] != '{' && p.src[f.i] != '[':
			f.i, next = p.value(f.i, top.key, NoKey), atSeparator
		case f.depth == p.depthLeft:
			return false
		default:
			f.frames = append(f.frames, make([]frame, min(f.depth+16, p.depthLeft-f.depth))...)
		}
	}
	return false
}

// slide sets the limit for the next run. The end of the source is copied, so that zeros follow it.
func (f *fastParser) slide(src []byte) {
	if f.i <= len(src)-readAhead {
		f.window, f.limit = src, f.i+min(vector.Stretch, len(src)-readAhead-f.i)
	} else if len(f.window) == 0 || f.limit != len(src) {
		copy(f.tail[:], src[f.i:])
		f.window, f.base, f.limit = f.tail[:], f.i, len(src)
	}
}
