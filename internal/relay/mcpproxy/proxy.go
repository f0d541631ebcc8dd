// Package mcpproxy stands between an MCP client and one server, measures each
// tool's results, and shapes them by a policy.
//
// Messages are relayed as the bytes that they are. A session watches them go by
// and pairs responses with requests; results and definitions are rewritten by
// package shape alone. Whatever goes wrong in shaping or measuring,
// the original goes through. Measuring happens behind a queue, off the path of
// the call.
//
// [Proxy.Relay] serves a client on a stream and [Proxy.Handler] serves clients
// over HTTP. Package transport supplies the server's end of either.
package mcpproxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// The bounds on what peers can make a proxy remember. The oldest goes first.
const (
	maxPending  = 1 << 16 // requests of one stream
	maxRecent   = 1 << 10 // requests of one HTTP session, answered or not
	maxTasks    = 1 << 14
	maxSessions = 1 << 12
	maxWarnings = 1 << 10
)

// Config sets up a proxy. Only the Tokenizer is required.
type Config struct {
	Policy    *shape.Policy // nil changes nothing
	Tokenizer cost.Tokenizer
	Cache     shape.Cache      // of what was left out; by default in memory
	HandleKey []byte           // as in [shape.Options]; needed to serve over HTTP
	Recorders []meter.Recorder // with none, nothing is measured
	Labels    meter.Labels     // of every measurement
	Capture   bool             // add each call's arguments and result to its measurement

	Server        string // the name to record; by default the one that the server announces
	UnnamedServer string // the name to record until it announces one
	Profile       string // the client's profile; by default it is recognised by name

	MaxMessageBytes int // a larger message passes unexamined; 0 is tape.DefaultMaxBytes

	// Warn is told once of each failure that the proxy worked around. It must
	// be safe for concurrent use.
	Warn  func(message string)
	Names remedy.Names // of the settings that a warning advises
}

// Proxy serves any number of clients of one server.
type Proxy struct {
	config    Config
	shaper    *shape.Shaper
	collector *meter.Collector

	tasks  *lru.Map[owned, *call] // by task ID
	warned *lru.Map[string, struct{}]

	stocks   *lru.Map[string, *stock] // by owner
	stocking sync.Mutex
	ownID    string // starts the ID of each request that the proxy makes itself

	announced atomic.Pointer[string] // the server's name for itself
	onClose   []func()
}

// owned is a name that means something to one client only.
type owned struct{ owner, name string }

// New returns a proxy, which must be closed.
func New(config Config) *Proxy {
	config.MaxMessageBytes = cmp.Or(config.MaxMessageBytes, tape.DefaultMaxBytes)
	config.Policy = cmp.Or(config.Policy, new(shape.Policy))
	p := &Proxy{config: config, tasks: lru.New[owned, *call](maxTasks), warned: lru.New[string, struct{}](maxWarnings)}
	p.stocks, p.ownID = lru.New[string, *stock](knownBytes), "tokpare-"+rand.Text()[:8]
	p.shaper = shape.New(config.Policy, config.Tokenizer, shape.Options{Cache: config.Cache, Key: config.HandleKey, Observer: p.report})
	p.collector = meter.NewCollector(meter.Config{
		Tokenizer: config.Tokenizer, Recorders: config.Recorders, Labels: config.Labels, Capture: config.Capture,
		Warn: func(message string) { p.warnf("%s", message) },
	})
	return p
}

// Close returns once the recorders have been told of all that was relayed.
func (p *Proxy) Close() {
	for _, end := range p.onClose {
		end()
	}
	p.abandon(meter.Unanswered, p.tasks.TakeAll()...)
	p.collector.Close()
}

// report tells the user of what the shaper worked around. What it refused is
// the agent's to hear.
func (p *Proxy) report(_ context.Context, o shape.Outcome) {
	if o.Err != nil && o.Input != nil {
		p.warnf("%s: a result went through unshaped: %v", cmp.Or(o.Call.Tool, "tools/list"), o.Err)
	}
	for _, warning := range o.Warnings {
		p.warnf("%s", warning)
	}
}

// ServerName returns the name under which the server is recorded, and found in a policy.
func (p *Proxy) ServerName() string {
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
