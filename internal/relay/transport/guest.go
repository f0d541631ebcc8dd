package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// maxUnsent bounds the messages that wait for a client to open a stream.
const maxUnsent = 64

var errServerExited = errors.New("the server exited")

// A guest is one process of a [Host]. It sorts the process's single output into
// the HTTP streams that are open.
type guest struct {
	process *Process
	// shared is set if several clients use it. They choose their IDs and
	// progress tokens independently, so the process is shown numbers of ours.
	shared  bool
	idle    *time.Timer
	gone    chan struct{}
	writing sync.Mutex

	version atomic.Pointer[string]     // that the session agreed on
	mirrors *lru.Map[string, []mirror] // by tool

	mu      sync.Mutex
	routes  map[string]route // by the key of the ID that the process knows
	streams []*stream
	unsent  []rawjson.Value
	lastID  int
}

// A route leads back to where a request came from.
type route struct {
	stream    *stream
	method    string
	id, token rawjson.Value // as the client gave them
}

// A stream is one HTTP response. It ends when its requests have been answered;
// the standalone stream has none, and ends when the client leaves.
type stream struct {
	guest      *guest
	ctx        context.Context
	cancel     context.CancelFunc
	standalone bool
	waiting    int // guarded by guest.mu
	messages   chan delivery
}

type delivery struct {
	message rawjson.Value // nil if the stream only ends
	last    bool
}

func (g *guest) write(message rawjson.Value) error {
	g.writing.Lock()
	defer g.writing.Unlock()
	if _, err := g.process.Write(asLine(message)); err != nil {
		return errServerExited
	}
	return nil
}

func (g *guest) post(ctx context.Context, body rawjson.Value, messages []jsonrpc.Message) (*http.Response, error) {
	if m := messages[0]; m.Method == "notifications/cancelled" {
		g.settle(jsonrpc.Key(m.Params.Get("requestId")), func(route) rawjson.Value { return nil })
	}
	requests := slices.DeleteFunc(messages, func(m jsonrpc.Message) bool { return !m.IsRequest() })
	if len(requests) == 0 {
		return newResponse(http.StatusAccepted, "", http.NoBody), g.write(body)
	}
	s := g.open(ctx, requests)
	if g.shared {
		body = requests[0].Raw
	}
	if err := g.write(body); err != nil {
		s.cancel()
		return nil, err
	}
	first, err := s.next()
	if err == nil && (!first.last || !jsonrpc.Parse(first.message).IsResponse()) {
		return s.events(&first), nil
	}
	s.cancel()
	return jsonResponse(g.statusOf(first.message), first.message), err
}

// statusOf returns the HTTP status that revision 2026-07-28 gives some errors.
func (g *guest) statusOf(response rawjson.Value) int {
	if g.shared {
		switch string(response.Get("error", "code")) {
		case "-32601":
			return http.StatusNotFound
		case "-32020", "-32021", "-32022":
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

// open returns the stream for some requests, which it renumbers if need be.
func (g *guest) open(ctx context.Context, requests []jsonrpc.Message) *stream {
	s := &stream{guest: g, standalone: requests == nil, waiting: len(requests), messages: make(chan delivery, 2*maxUnsent)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, m := range requests {
		r := route{s, m.Method, m.ID, m.Params.Get("_meta", "progressToken")}
		if g.shared {
			g.lastID++
			m.ID = strconv.AppendInt(nil, int64(g.lastID), 10)
			if requests[i].Raw = m.Raw.With(m.ID, "id"); r.token != nil {
				requests[i].Raw = requests[i].Raw.With(m.ID, "params", "_meta", "progressToken")
			}
		}
		g.routes[jsonrpc.Key(m.ID)] = r
	}
	for _, message := range g.unsent {
		s.messages <- delivery{message: message}
	}
	g.streams, g.unsent = append(g.streams, s), nil
	g.idle.Stop()
	context.AfterFunc(s.ctx, func() { g.close(s) })
	return s
}

// close forgets a stream. In the stateless revision, that cancels its request.
func (g *guest) close(s *stream) {
	g.mu.Lock()
	var unanswered []string
	for key, r := range g.routes {
		if r.stream == s {
			delete(g.routes, key)
			unanswered = append(unanswered, key)
		}
	}
	if g.streams = slices.DeleteFunc(g.streams, func(other *stream) bool { return other == s }); len(g.streams) == 0 {
		g.idle.Reset(idleSession)
	}
	g.mu.Unlock()
	if g.shared && len(unanswered) > 0 { // the key of one of our numbers is the number
		_ = g.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, unanswered[0]))
	}
}

// distribute routes the process's output until it ends.
func (g *guest) distribute() {
	lines := jsonrpc.NewLineReader(g.process, tape.DefaultMaxBytes)
	for {
		line, whole, err := lines.Next()
		for _, m := range jsonrpc.ParseBatch(bytes.TrimSpace(line)) {
			if whole && m.IsResponse() {
				g.settle(jsonrpc.Key(m.ID), func(r route) rawjson.Value {
					g.learn(r.method, m.Result)
					return m.Raw.With(r.id, "id")
				})
			} else if whole && g.shared && m.Method == "notifications/cancelled" { // which is how a server ends a subscription
				g.settle(jsonrpc.Key(m.Params.Get("requestId")), func(r route) rawjson.Value {
					if m.Params.Get("_meta", jsonrpc.MetaSubscription) != nil {
						m.Raw = m.Raw.With(r.id, "params", "_meta", jsonrpc.MetaSubscription)
					}
					return m.Raw.With(r.id, "params", "requestId")
				})
			} else if whole && m.Method != "" {
				if s, message := g.destination(m); s != nil {
					s.deliver(delivery{message: message})
				}
			}
		}
		if err != nil {
			return
		}
	}
}

// settle ends a request, with a response or with none.
func (g *guest) settle(key string, response func(route) rawjson.Value) {
	g.mu.Lock()
	r, ok := g.routes[key]
	last := false
	if ok {
		delete(g.routes, key)
		r.stream.waiting--
		last = r.stream.waiting == 0
	}
	g.mu.Unlock()
	if ok {
		r.stream.deliver(delivery{response(r), last})
	}
}

// destination chooses the stream for a request or notification of the server's.
func (g *guest) destination(m jsonrpc.Message) (*stream, rawjson.Value) {
	g.mu.Lock()
	defer g.mu.Unlock()
	token := m.Params.Get("progressToken")
	if g.shared {
		if r, ok := g.routes[jsonrpc.Key(token)]; ok && r.token != nil {
			return r.stream, m.Raw.With(r.token, "params", "progressToken")
		} else if r, ok := g.routes[jsonrpc.Key(m.Params.Get("_meta", jsonrpc.MetaSubscription))]; ok {
			return r.stream, m.Raw.With(r.id, "params", "_meta", jsonrpc.MetaSubscription)
		}
		return nil, nil // nothing says whose it is, and it must not reach another client
	}
	for _, r := range g.routes {
		if token != nil && r.token != nil && jsonrpc.Key(r.token) == jsonrpc.Key(token) {
			return r.stream, m.Raw
		}
	}
	for _, wanted := range []func(*stream) bool{
		func(s *stream) bool { return s.standalone },
		func(s *stream) bool { return s.waiting > 0 },
	} {
		if i := slices.IndexFunc(g.streams, wanted); i >= 0 {
			return g.streams[i], m.Raw
		}
	}
	if len(g.unsent) < maxUnsent {
		g.unsent = append(g.unsent, m.Raw)
	}
	return nil, nil
}

func (s *stream) deliver(d delivery) {
	select {
	case s.messages <- d:
	case <-s.ctx.Done():
	}
}

func (s *stream) next() (delivery, error) {
	select {
	case d := <-s.messages:
		return d, nil
	case <-s.ctx.Done():
		return delivery{}, s.ctx.Err()
	case <-s.guest.gone:
		if len(s.messages) > 0 {
			return <-s.messages, nil
		}
		return delivery{}, errServerExited
	}
}

// events returns the stream as a response, starting with a delivery if given one.
func (s *stream) events(first *delivery) *http.Response {
	body, w := io.Pipe()
	go func() {
		defer s.cancel()
		defer w.Close()
		var d delivery
		if first != nil {
			d = *first
		}
		for err := error(nil); err == nil; d, err = s.next() {
			if d.message != nil {
				_, err = w.Write(sse.Message(d.message))
			}
			if err != nil || d.last {
				return
			}
		}
	}()
	return newResponse(http.StatusOK, sse.MediaType, body)
}
