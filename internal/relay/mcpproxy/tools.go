package mcpproxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// A client may call from a list that it cached, which this proxy never saw. If
// the rule depends on the tool's definition, the proxy first lists the tools
// itself. That can only delay a call, by listPatience at most, and never fail it.
const (
	listPatience = 5 * time.Second
	firstRetry   = 10 * time.Second // a server that failed to list may only have been starting
	maxListPages = 1 << 10

	// knownBytes is half of what the shaper remembers, so that the proxy forgets a
	// list, and asks for it again, before the shaper does.
	knownBytes = 16 << 20
)

// A stock says which definitions the shaper has had for one owner, since the
// server's list last changed.
type stock struct {
	asking sync.Mutex // so that calls side by side ask once

	mu       sync.Mutex
	server   string // the name under which the shaper has them
	tools    map[string]bool
	bytes    int
	complete bool // there are no others

	failedAt time.Time     // when the server last would not list them
	rest     time.Duration // before it is asked again; longer after each failure
}

func (k *stock) resting() bool { return time.Since(k.failedAt) < k.rest }

func (s *session) stock() *stock {
	s.stocking.Lock()
	defer s.stocking.Unlock()
	k, found := s.stocks.Get(s.owner)
	if !found {
		k = &stock{server: s.ServerName(), tools: make(map[string]bool)}
		s.stocks.Put(s.owner, k, 1<<10)
	}
	return k
}

// listTools shapes a page of tools/list, and has its definitions measured. It
// returns nil if the page is unchanged.
func (s *session) listTools(r *request, result rawjson.Value) rawjson.Value {
	s.learnServer(result.Get("_meta", jsonrpc.MetaServerInfo))
	described := r.listing.Call
	described.Server = s.ServerName()
	o := s.shaper.Tools(context.Background(), described, result)
	s.collector.AddTools(o, r.listing.clientName, s.config.Policy)

	k := s.stock()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.server != described.Server {
		k.server, k.tools, k.complete = described.Server, make(map[string]bool), false
	}
	for _, tool := range result.Get("tools").Elements() {
		if name := tool.Get("name").Str(); !k.tools[name] {
			k.tools[name], k.bytes = true, k.bytes+len(tool)
		}
	}
	k.complete = k.complete || o.Err == nil && !rawjson.Value(described.Arguments).Get("cursor").Present() && !result.Get("nextCursor").Present()
	s.stocks.Put(s.owner, k, 1<<10+k.bytes)
	if !o.Changed() {
		return nil
	}
	return o.Output
}

// callNeedingList returns the first call in a message or a batch that cannot be
// handled well until the tools have been listed.
func (s *session) callNeedingList(raw rawjson.Value) (call jsonrpc.Message, found bool) {
	rules := (*policy.File)(s.config.Policy)
	if rules.Default == nil && len(rules.Tools)+len(rules.Servers) == 0 || s.hasWholeList() {
		return call, false
	}
	for _, m := range jsonrpc.ParseBatch(raw) {
		if m.IsRequest() && m.Method == "tools/call" && s.needsList(m) {
			return m, true
		}
	}
	return call, false
}

func (s *session) hasWholeList() bool {
	k := s.stock()
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.complete && k.server == s.ServerName()
}

func (s *session) needsList(m jsonrpc.Message) bool {
	rules, server, tool := (*policy.File)(s.config.Policy), s.ServerName(), m.Params.Get("name").Str()
	arguments := m.Params.Get("arguments")
	k := s.stock()
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case tool == engine.PagingTool, k.complete && k.server == server:
		return false
	case len(rules.Servers) > 0 && s.config.Server == "" && s.announced.Load() == nil && !k.resting():
		return true // the list says which server this is, and so which rules hold
	case tool == definition.DescribeTool: // which has no answer without it, so it asks even after a failure
		return rules.Any(server, policy.Rule.IsBrief) && (k.server != server || !k.tools[arguments.Get("tool").Str()])
	case k.resting(), k.server == server && k.tools[tool]:
		return false
	}
	rule := rules.Rule(server, tool)
	guessesHarm := rule.ShapesResults() && (rule.Verbatim == policy.PerCall || !rule.Named)
	return rule.Definition != policy.Hide && (rule.IsBrief() || guessesHarm || rule.FieldsArgument && arguments.Get(engine.FieldsArgument) != nil)
}

// An asker sends a request of the proxy's own, and returns the server's response.
type asker func(ctx context.Context, request jsonrpc.Message) (jsonrpc.Message, error)

// learnTools lists the tools on behalf of a call that needs them.
func (s *session) learnTools(ctx context.Context, call jsonrpc.Message, ask asker) {
	patient, cancel := context.WithTimeoutCause(ctx, listPatience, fmt.Errorf("it gave no answer in %v", listPatience))
	defer cancel()
	k := s.stock()
	k.asking.Lock()
	defer k.asking.Unlock()
	if !s.needsList(call) {
		return
	}
	err := s.listAll(patient, call, ask)
	if err != nil && ctx.Err() != nil {
		return // the client has gone, and the server is not at fault
	}
	k.mu.Lock()
	if k.complete = err == nil; err != nil {
		k.failedAt, k.rest = time.Now(), min(max(firstRetry, 4*k.rest), time.Hour)
	}
	outOfDate := len(k.tools) == 0
	k.mu.Unlock()
	if err != nil {
		if outOfDate && (*policy.File)(s.config.Policy).Any(s.ServerName(), policy.Rule.IsBrief) {
			s.shaper.Tools(ctx, s.describe(call).Call, []byte(`{"tools":[]}`)) // so that no old schema refuses a call
		}
		s.warnf("the server's tools could not be listed, so calls go on without their definitions: %v", err)
	}
}

func (s *session) listAll(ctx context.Context, call jsonrpc.Message, ask asker) error {
	params := listParams(call)
	for range maxListPages {
		request := rawjson.Value(`{"jsonrpc":"2.0","id":0,"method":"tools/list","params":0}`)
		request = request.With(rawjson.Quote(s.ownID+rand.Text()), "id").With(params, "params")
		response, err := ask(ctx, jsonrpc.Parse(request))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		} else if response.Error.Present() {
			return fmt.Errorf("it answered with error %s", errorCode(response.Error))
		} else if !response.Result.Get("tools").IsArray() {
			return errors.New("its answer has no tools")
		}
		s.listTools(s.listing(call, params), response.Result)
		next := response.Result.Get("nextCursor")
		if next.Str() == params.Get("cursor").Str() && params.Get("cursor") != nil || !next.Present() {
			return nil
		}
		params = params.With(next, "cursor")
	}
	return fmt.Errorf("its list has over %d pages", maxListPages)
}

// listing returns what is noted of a request for a page, made by or for a client.
func (s *session) listing(from jsonrpc.Message, params rawjson.Value) *request {
	listing := s.describe(from)
	listing.Arguments = s.toRemember(params)
	return &request{method: "tools/list", listing: listing}
}

// listParams repeats what a stateless client says of itself in each request.
func listParams(call jsonrpc.Message) rawjson.Value {
	params := rawjson.Value("{}")
	if call.StatelessVersion() == "" {
		return params
	}
	meta := params
	for _, key := range []string{jsonrpc.MetaClientInfo, "io.modelcontextprotocol/clientCapabilities", jsonrpc.MetaVersion} {
		if value := call.Params.Get("_meta", key); value != nil {
			meta = meta.With(value, key)
		}
	}
	return params.With(meta, "_meta")
}

// isOwn reports whether a message answers a request of the proxy's, however late.
func (p *Proxy) isOwn(m jsonrpc.Message) bool {
	return m.IsResponse() && strings.HasPrefix(m.ID.Str(), p.ownID)
}
