// Package shape cuts what tools cost a language model. It applies a [Policy] to
// results and to tool definitions: bytes in, bytes out. The proxy, the hooks, the
// gateway and the libraries for other languages are all built on it.
//
// A program that runs tools calls a [Shaper] in three places:
//
//	Shaper.Tools      on the list of tools, before the model sees it
//	Shaper.Intercept  on each call, before the tool runs
//	Shaper.Result     on each MCP result; or Shaper.Text, on a plain one
//
// What a policy leaves out is counted in a notice, and kept in a [Cache] under a
// handle. The model gets it back by calling a tool that Tools adds to the list and
// that Intercept answers.
//
// No method fails: if something goes wrong, the original goes through, and the
// [Outcome] says why. The same call and result always give the same bytes.
package shape

import (
	"bytes"
	"context"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policy"
)

// A Counter counts tokens, as the encodings of package token do. It must be safe
// for concurrent use.
type Counter interface {
	Count(text []byte) int
}

// A Cache keeps the results that handles stand for. It may forget any at any
// time, and must be safe for concurrent use. Shapers that share a cache and a
// key answer for each other's handles.
type Cache interface {
	// Put stores an entry, which it may keep. A handle is letters and digits.
	Put(ctx context.Context, handle string, entry []byte) error
	// Get returns an entry, or nil and no error if there is none.
	Get(ctx context.Context, handle string) ([]byte, error)
}

// NewMemoryCache returns a cache of at most size bytes, which forgets what was
// used least recently.
func NewMemoryCache(size int) Cache { return hold.NewMemory(size) }

// Options adjust a [Shaper]. The zero value is ready.
type Options struct {
	Cache Cache // by default, 64 MiB of memory

	// Key is a secret that goes into each handle, along with the owner and the
	// content. A handle is only ever answered for its owner, so a key is needed
	// just where strangers share one owner: it stops them testing guesses at each
	// other's results.
	Key []byte

	// Observer, if set, is told of each outcome before it is returned. It must be
	// safe for concurrent use.
	Observer func(context.Context, Outcome)
}

// A Shaper applies one policy. It is safe for concurrent use.
type Shaper struct {
	policy   *policy.File
	counter  Counter
	vault    hold.Vault
	observer func(context.Context, Outcome)

	listed       *catalog
	emptyCursors *lru.Map[string, bool] // the servers that give "" as a cursor
}

// New returns a Shaper. A nil policy is [Auto]. The counter must not be nil.
func New(p *Policy, counter Counter, opts Options) *Shaper {
	if p == nil {
		p = Auto()
	}
	if opts.Cache == nil {
		opts.Cache = NewMemoryCache(hold.DefaultBytes)
	}
	return &Shaper{
		policy: (*policy.File)(p), counter: counter, observer: opts.Observer,
		vault:  hold.Vault{Cache: opts.Cache, Key: bytes.Clone(opts.Key)},
		listed: newCatalog(), emptyCursors: lru.New[string, bool](maxServers),
	}
}

// A Call is one use of a tool. Every member may be left empty.
type Call struct {
	Server string // chooses among a policy's servers
	Tool   string
	// Arguments is the JSON object that the model wrote. It shows, among other
	// things, that a call reads a file, whose text must not be respelled.
	Arguments []byte
	// Description is the tool's own. It is needed only for a tool that was not in
	// a list given to [Shaper.Tools].
	Description string
	// ID is the one that the client gave the call. It shows where the caller is
	// a script, which needs the result as it is.
	ID string

	Owner  string // the user or session that may use the call's handles
	Client string // the MCP client's name for itself, or a profile's ID such as "claude-code"
	Recall Recall
}

// Recall is how a model can get back what was left out.
type Recall int

// The kinds of [Recall].
const (
	ByTool  Recall = iota // by calling tokpare_more, which [Shaper.Intercept] answers
	ByShell               // by running "tokpare more", which needs that command's own cache
	Never                 // it cannot: a notice gives counts but no handle, and no tool is added
)

// An Outcome is what a [Shaper] did. Its bytes must not be modified.
type Outcome struct {
	Call Call   // for a page, with the tool whose result it continues
	Rule string // the one in force, as a JSON object; empty if there is none

	Input  []byte // as given; nil for an answer of the Shaper's own
	Output []byte // what to pass on: Input itself if nothing changed

	// Records counts the records or lines of a result from which some may have
	// been left out, and Kept those in Output.
	Records, Kept int

	// Err says why Input went through as it was or, for an answer of the Shaper's
	// own, why Output reports a failure.
	Err error
	// Warnings are for whoever wrote the policy, such as a field that names nothing.
	Warnings []string
}

// Changed reports whether Output differs from Input.
func (o Outcome) Changed() bool { return !bytes.Equal(o.Input, o.Output) }

func (s *Shaper) observe(ctx context.Context, o Outcome) Outcome {
	if s.observer != nil {
		s.observer(ctx, o)
	}
	return o
}
