package mcpproxy

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// A session follows one client's conversation with the server. It is safe for
// concurrent use. Only the client's requests are tracked: the server numbers its
// own independently, and they pass untouched, as do the answers to them.
type session struct {
	*Proxy
	owner    string // whose handles and tasks it may use
	requests *lru.Map[string, *request]
	replays  bool // a response may come again, on a resumed stream
	client   atomic.Pointer[string]
}

// A request awaits a response that the proxy wants to see.
type request struct {
	method  string
	call    *call         // for tools/call, and for questions about its task
	listing *call         // for tools/list
	answer  rawjson.Value // for a ping that stands in for a call that the proxy answers

	reply chan<- jsonrpc.Message // for a request of the proxy's own
}

func (p *Proxy) newSession(owner string, replays bool) *session {
	capacity := maxPending
	if replays {
		capacity = maxRecent
	}
	return &session{Proxy: p, owner: owner, replays: replays, requests: lru.New[string, *request](capacity)}
}

// fromClient takes a message or a batch, and returns either what to send on to
// the server or the proxy's own response.
func (s *session) fromClient(raw rawjson.Value) (forward, response rawjson.Value) {
	if !raw.IsArray() {
		m := jsonrpc.Parse(raw)
		forward, result := s.clientMessage(m)
		if result != nil {
			return nil, jsonrpc.Response(m.ID, result)
		}
		return forward, nil
	}
	return editBatch(raw, func(m jsonrpc.Message) rawjson.Value {
		forward, result := s.clientMessage(m)
		if result == nil {
			return forward
		}
		// A batch gets one response, so the proxy's answer takes the place of a ping's.
		s.await(m, &request{method: "ping", answer: result})
		return rawjson.Value(`{"jsonrpc":"2.0","method":"ping"}`).With(m.ID, "id")
	}), nil
}

// fromServer takes a message or a batch, and returns what to send to the client, if anything.
func (s *session) fromServer(raw rawjson.Value) rawjson.Value {
	if raw.IsArray() {
		return editBatch(raw, s.serverMessage)
	}
	return s.serverMessage(jsonrpc.Parse(raw))
}

func editBatch(batch rawjson.Value, edit func(jsonrpc.Message) rawjson.Value) rawjson.Value {
	elements, changed := batch.Elements(), false
	for i, element := range elements {
		elements[i] = edit(jsonrpc.Parse(element))
		changed = changed || !bytes.Equal(elements[i], element)
	}
	if !changed {
		return batch
	}
	if elements = slices.DeleteFunc(elements, func(element rawjson.Value) bool { return element == nil }); len(elements) == 0 {
		return nil
	}
	return slices.Concat(rawjson.Array(elements), batch[bytes.LastIndexByte(batch, ']')+1:])
}

// clientMessage returns the message to forward, or else the result to answer with.
func (s *session) clientMessage(m jsonrpc.Message) (forward, result rawjson.Value) {
	if m.Method == "notifications/cancelled" {
		if r, ok := s.requests.Take(jsonrpc.Key(m.Params.Get("requestId"))); ok {
			s.drop(meter.Cancelled, r)
		}
	}
	if !m.IsRequest() {
		return m.Raw, nil
	}
	switch m.Method {
	case "tools/call":
		return s.startCall(m)
	case "initialize":
		name := m.Params.Get("clientInfo", "name").Str()
		s.client.Store(&name)
		s.await(m, &request{method: m.Method})
	case "server/discover":
		s.await(m, &request{method: m.Method})
	case "tools/list":
		s.await(m, s.listing(m, m.Params))
	case "tasks/get", "tasks/result", "tasks/cancel":
		s.await(m, &request{method: m.Method, call: s.task(m.Params)})
	default:
		s.requests.Take(jsonrpc.Key(m.ID)) // the ID of an answered request may be used again
	}
	return m.Raw, nil
}

func (s *session) await(m jsonrpc.Message, r *request) {
	s.drop(meter.Unanswered, s.requests.Put(jsonrpc.Key(m.ID), r, 1)...)
}

func (s *session) clientName(m jsonrpc.Message) string {
	if name := m.Params.Get("_meta", jsonrpc.MetaClientInfo, "name").Str(); name != "" {
		return name
	} else if name := s.client.Load(); name != nil {
		return *name
	}
	return ""
}

func (s *session) serverMessage(m jsonrpc.Message) rawjson.Value {
	if m.Method == "notifications/tasks" || m.Method == "notifications/tasks/status" {
		if params := s.taskStatus(s.task(m.Params), m.Params); params != nil {
			return m.Raw.With(params, "params")
		}
	}
	if m.Method == "notifications/tools/list_changed" {
		s.stocks.Take(s.owner)
	}
	if !m.IsResponse() {
		return m.Raw
	}
	find := s.requests.Take
	if s.replays {
		find = s.requests.Get
	}
	r, ok := find(jsonrpc.Key(m.ID))
	switch {
	case s.isOwn(m):
		if ok && r.reply != nil {
			r.reply <- m
		}
		return nil
	case !ok:
	case r.answer != nil:
		return jsonrpc.Response(m.ID, r.answer)
	case m.Result.Present():
		if result := s.result(r, m.Result); result != nil {
			return m.WithResult(result)
		}
	case r.method == "tools/call", r.method == "tasks/result" && r.call != nil:
		s.abandon(errorCode(m.Error), r.call)
	}
	return m.Raw
}

// result returns what replaces the result of a request, or nil if nothing does.
func (s *session) result(r *request, result rawjson.Value) rawjson.Value {
	switch r.method {
	case "initialize", "server/discover":
		s.learnServer(result.Get("serverInfo"), result.Get("_meta", jsonrpc.MetaServerInfo))
	case "tools/list":
		return s.listTools(r, result)
	case "tools/call", "tasks/result":
		if r.call != nil {
			return s.callResult(r.call, result)
		}
	case "tasks/get", "tasks/cancel":
		return s.taskStatus(r.call, result)
	}
	return nil
}

func (p *Proxy) learnServer(infos ...rawjson.Value) {
	for _, info := range infos {
		if name := info.Get("name").Str(); name != "" {
			p.announced.Store(&name)
		}
	}
}

// end records the calls that will now never be answered.
func (s *session) end(reason string) { s.drop(reason, s.requests.TakeAll()...) }

func (s *session) drop(reason string, requests ...*request) {
	for _, r := range requests {
		if r.method == "tools/call" && !r.call.deferred.Load() {
			s.abandon(reason, r.call)
		}
	}
}
