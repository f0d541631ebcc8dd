package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

const (
	// maxHosted bounds the processes that clients can have running at once.
	maxHosted = 64
	// maxTools bounds what is remembered of one process's lists.
	maxTools = 1 << 14
	// idleSession is how long a process outlives a client that never said goodbye.
	idleSession = 30 * time.Minute
)

// A Host serves a [Command] over Streamable HTTP. A stdio server expects one
// client, so each session gets a process of its own. Requests of the stateless
// revision, which have no session, share one. Streams cannot be resumed.
type Host struct {
	command Command
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	guests map[string]*guest // by session ID; the shared one has none
}

// NewHost returns a host, which must be closed.
func NewHost(command Command) *Host {
	h := &Host{command: command, guests: make(map[string]*guest)}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	return h
}

// Close terminates the processes and waits for them.
func (h *Host) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.running.Wait()
}

// RoundTrip implements [http.RoundTripper].
func (h *Host) RoundTrip(r *http.Request) (*http.Response, error) {
	id := r.Header.Get(SessionHeader)
	h.mu.Lock()
	g := h.guests[id]
	h.mu.Unlock()
	switch {
	case id != "" && g == nil:
		return refusal(http.StatusNotFound, nil, jsonrpc.CodeInvalidRequest, "the session has ended"), nil
	case id != "" && !g.speaks(r.Header.Get(versionHeader)):
		return refusal(http.StatusBadRequest, nil, jsonrpc.CodeInvalidRequest, "the session does not have this protocol version"), nil
	case r.Method == http.MethodPost:
		return h.post(r, id, g)
	case r.Method == http.MethodGet && id != "":
		return g.open(r.Context(), nil).events(nil), nil
	case r.Method == http.MethodDelete && id != "":
		h.dismiss(id, g)
		return newResponse(http.StatusOK, "", http.NoBody), nil
	}
	response := newResponse(http.StatusMethodNotAllowed, "", http.NoBody)
	response.Header.Set("Allow", http.MethodPost)
	return response, nil
}

func (h *Host) post(r *http.Request, id string, g *guest) (*http.Response, error) {
	var body rawjson.Value
	var err error
	if r.Body != nil {
		if body, err = (tape.Limits{}).ReadAll(nil, r.Body); err != nil {
			return nil, err
		}
	}
	messages := jsonrpc.ParseBatch(body)
	if len(messages) == 0 || messages[0].Method == "" && messages[0].ID == nil {
		return refusal(http.StatusBadRequest, nil, jsonrpc.CodeInvalidRequest, "the body is not a JSON-RPC message"), nil
	}
	switch first := messages[0]; {
	case id != "":
	case first.Method == "initialize":
		id = rand.Text()
		g, err = h.admit(id)
	case first.StatelessVersion() == "" && r.Header.Get(methodHeader) == "" || body.IsArray():
		return refusal(http.StatusBadRequest, first.ID, jsonrpc.CodeInvalidRequest, "no session; send initialize first"), nil
	case !first.IsRequest(): // with no session, there is nothing that it could refer to
		return newResponse(http.StatusAccepted, "", http.NoBody), nil
	default:
		fault := HeaderFault(r.Header, first)
		if fault == nil {
			if g, err = h.admit(""); err == nil {
				fault = g.mirrorFault(r.Context(), r.Header, first)
			}
		}
		if fault != nil {
			return jsonResponse(http.StatusBadRequest, fault), nil
		}
	}
	if err != nil {
		return nil, err
	}
	response, err := g.post(r.Context(), body, messages)
	if err == nil && id != "" {
		response.Header.Set(SessionHeader, id)
	}
	return response, err
}

// admit returns the process for a session, starting it if need be.
func (h *Host) admit(id string) (*guest, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if g := h.guests[id]; g != nil {
		return g, nil
	} else if h.ctx.Err() != nil {
		return nil, errors.New("the proxy is stopping")
	} else if len(h.guests) >= maxHosted {
		return nil, errors.New("too many sessions are open; clients must end theirs with DELETE")
	}
	process, err := h.command.Start(h.ctx)
	if err != nil {
		return nil, err
	}
	g := &guest{process: process, shared: id == "", routes: make(map[string]route), gone: make(chan struct{})}
	g.mirrors = lru.New[string, []mirror](maxTools)
	g.idle = time.AfterFunc(idleSession, func() { h.dismiss(id, g) })
	h.guests[id] = g
	h.running.Go(func() {
		g.distribute()
		h.dismiss(id, g)
		close(g.gone)
		process.Wait()
	})
	return g, nil
}

func (h *Host) dismiss(id string, g *guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.guests[id] == g {
		delete(h.guests, id)
	}
	g.idle.Stop()
	g.process.Close()
}

func newResponse(status int, mediaType string, body io.ReadCloser) *http.Response {
	response := &http.Response{StatusCode: status, Header: make(http.Header), Body: body, ContentLength: -1}
	if mediaType != "" {
		response.Header.Set("Content-Type", mediaType)
	}
	if mediaType == sse.MediaType {
		response.Header.Set("Cache-Control", "no-cache")
	}
	return response
}

func jsonResponse(status int, message rawjson.Value) *http.Response {
	return newResponse(status, "application/json", io.NopCloser(bytes.NewReader(message)))
}

func refusal(status int, id rawjson.Value, code int, message string) *http.Response {
	return jsonResponse(status, jsonrpc.ErrorResponse(id, code, ErrorPrefix+message))
}
