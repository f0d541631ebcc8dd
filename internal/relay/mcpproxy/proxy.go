// Package mcpproxy stands between an MCP client and one server, measures each
// tool's results, and shapes them by a policy.
//
// Messages are relayed as the bytes that they are. A session watches them go by
// and pairs responses with requests; only the results and definitions of tools
// that a rule names are rewritten. Whatever goes wrong in shaping or measuring,
// the original goes through. Measuring happens behind a queue, off the path of
// the call.
//
// [Proxy.Relay] serves a client on a stream and [Proxy.Handler] serves clients
// over HTTP. Package transport supplies the server's end of either.
package mcpproxy

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// defaultCacheBytes is the default of [Config.CacheBytes].
const defaultCacheBytes = 64 << 20

// The bounds on what peers can make a proxy remember. The oldest goes first.
const (
	maxPending  = 1 << 16 // requests of one stream
	maxRecent   = 1 << 10 // requests of one HTTP session, answered or not
	maxTasks    = 1 << 14
	maxSessions = 1 << 12
	maxWarnings = 1 << 10
)

// A Recorder is told of each measurement, by one goroutine at a time. While it
// is busy the queue fills, and a full queue holds up the relay.
type Recorder interface {
	RecordCall(engine.Call)
	RecordDefinition(engine.Definition)
}

// Config sets up a proxy. Only the Tokenizer is required.
type Config struct {
	Rules     policy.Rules
	Tokenizer cost.Tokenizer
	Recorders []Recorder // with none, nothing is measured
	Capture   bool       // add each call's arguments and result to its measurement

	Server        string // the name to record; by default the one that the server announces
	UnnamedServer string // the name to record until it announces one
	Profile       string // the client's profile; by default it is recognised by name

	MaxMessageBytes int // a larger message passes unexamined; 0 is tape.DefaultMaxBytes
	CacheBytes      int // of payloads held for the paging tool; 0 is defaultCacheBytes

	// Warn is told once of each failure that the proxy worked around. It must
	// be safe for concurrent use.
	Warn func(message string)
}

// Proxy serves any number of clients of one server.
type Proxy struct {
	config Config
	queue  *queue

	held   *lru.Map[owned, heldPayload] // by handle
	tasks  *lru.Map[owned, *call]       // by task ID
	warned *lru.Map[string, struct{}]

	announced atomic.Pointer[string] // the server's name for itself
	ownFields sync.Map               // names of tools whose "fields" argument is their own
	onClose   []func()
}

// owned is a name that means something to one client only.
type owned struct{ owner, name string }

// New returns a proxy, which must be closed.
func New(config Config) *Proxy {
	config.MaxMessageBytes = cmp.Or(config.MaxMessageBytes, tape.DefaultMaxBytes)
	config.CacheBytes = cmp.Or(config.CacheBytes, defaultCacheBytes)
	return &Proxy{
		config: config,
		queue:  newQueue(queueBytes),
		held:   lru.New[owned, heldPayload](config.CacheBytes),
		tasks:  lru.New[owned, *call](maxTasks),
		warned: lru.New[string, struct{}](maxWarnings),
	}
}

// Close returns once the recorders have been told of all that was relayed.
func (p *Proxy) Close() {
	for _, end := range p.onClose {
		end()
	}
	p.abandon(engine.Unanswered, p.tasks.TakeAll()...)
	p.queue.close()
}

func (p *Proxy) serverName() string {
	if announced := p.announced.Load(); p.config.Server == "" && announced != nil {
		return *announced
	}
	return cmp.Or(p.config.Server, p.config.UnnamedServer)
}

// warnf reports a fault, unless the same one was reported lately.
func (p *Proxy) warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if _, repeated := p.warned.Get(message); !repeated && p.config.Warn != nil {
		p.warned.Put(message, struct{}{}, 1)
		p.config.Warn(message)
	}
}

// guarded runs work that must not take the connection down with it, whatever
// bug some unforeseen payload finds in a codec.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}
