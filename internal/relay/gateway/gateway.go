// Package gateway stands between any client and the API of a language model. It
// shapes the tool results and definitions in each request, and relays every other
// byte as it came, both ways.
//
// A client sends its whole history on every turn, and the provider's prompt cache
// holds only while that history keeps its bytes. So what a result becomes depends on
// the configuration and on the history up to it, and on nothing else: not on the list
// of tools, on earlier requests, or on whether a cache could be written. What is
// remembered between requests only saves time.
//
// The reader for an API finds calls, results and definitions in a request's text
// without decoding it. Package shape rewrites them, and the edits are spliced in.
package gateway

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// DefaultMaxBytes is the size of the largest request, unless a [Config] names another.
const DefaultMaxBytes = 64 << 20

// DefaultServer is the server, in policies and reports, of a tool whose name shows none.
const DefaultServer = "gateway"

// The bounds on what clients can make a gateway remember. The oldest goes first.
const (
	memoBytes   = 128 << 20
	maxWarnings = 1 << 10
)

// Config sets up a gateway. Upstream and Tokenizer are required.
type Config struct {
	Upstream  Upstream
	Policy    *shape.Policy // nil is [shape.Auto]
	Tokenizer cost.Tokenizer
	Recall    Recall
	Shared    shape.Cache // where [InShell] keeps results for "tokpare more"
	MaxBytes  int         // of a request that is read, after any decompression

	Recorders []meter.Recorder // with none, nothing is measured
	Labels    meter.Labels
	Capture   bool

	// Warn is told once of each thing that the gateway worked around. It must be
	// safe for concurrent use.
	Warn  func(message string)
	Names remedy.Names // of the settings that a refusal advises
}

// Gateway is an [http.Handler] for any number of clients of one upstream. It does
// not check who is asking: see package httpguard.
type Gateway struct {
	config       Config
	policyDigest string
	omits        bool // some rule can leave something out
	transport    *http.Transport
	collector    *meter.Collector

	// A Shaper remembers the definitions that it has seen, and they sway how it
	// shapes results. So the one for results is never shown any.
	resultShaper, toolShaper *shape.Shaper

	memo   *lru.Map[digest, *rewrite]
	warned *lru.Map[string, struct{}]
}

// New returns a gateway, which must be closed.
func New(config Config) *Gateway {
	config.MaxBytes = cmp.Or(config.MaxBytes, DefaultMaxBytes)
	g := &Gateway{
		config: config, transport: newTransport(),
		memo: lru.New[digest, *rewrite](memoBytes), warned: lru.New[string, struct{}](maxWarnings),
	}
	g.adopt(cmp.Or(config.Policy, shape.Auto()))
	g.resultShaper = shape.New(g.config.Policy, config.Tokenizer, shape.Options{Cache: historyCache{g}})
	g.toolShaper = shape.New(g.config.Policy, config.Tokenizer, shape.Options{})
	g.collector = meter.NewCollector(meter.Config{
		Tokenizer: config.Tokenizer, Recorders: config.Recorders, Labels: config.Labels, Capture: config.Capture,
		Warn: func(message string) { g.warnf("%s", message) },
	})
	return g
}

// Close returns once the recorders have been told of all that was relayed.
func (g *Gateway) Close() {
	g.transport.CloseIdleConnections()
	g.collector.Close()
}

// report tells the user of what a shaper worked around.
func (g *Gateway) report(o shape.Outcome) {
	if o.Err != nil && o.Input != nil {
		g.warnf("%s went through unshaped: %v", cmp.Or(o.Call.Tool, "a list of tools"), o.Err)
	}
	for _, warning := range o.Warnings {
		g.warnf("%s", warning)
	}
}

// warnf reports a fault, unless the same one was reported lately.
func (g *Gateway) warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if _, repeated := g.warned.Get(message); !repeated && g.config.Warn != nil {
		g.warned.Put(message, struct{}{}, 1)
		g.config.Warn(message)
	}
}
