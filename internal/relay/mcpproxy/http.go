package mcpproxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strconv"
	"sync"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// Handler returns a Streamable HTTP endpoint that relays every request to a
// server, with its method, headers and status intact. It does not check who is
// asking: see package httpguard.
func (p *Proxy) Handler(server http.RoundTripper) http.Handler {
	g := &gateway{Proxy: p, server: server, sessions: lru.New[string, *session](maxSessions)}
	p.onClose = append(p.onClose, func() { endAll(g.sessions.TakeAll()) })
	return g
}

type gateway struct {
	*Proxy
	server   http.RoundTripper
	sessions *lru.Map[string, *session] // by the server's session ID
	adopting sync.Mutex
}

func endAll(sessions []*session) {
	for _, s := range sessions {
		s.end(meter.Unanswered)
	}
}

// An exchange is one HTTP request and its response.
type exchange struct {
	*gateway
	session *session
	// sessionID is empty in the stateless revision, and with servers that keep
	// no sessions. The session then lasts as long as the exchange.
	sessionID string
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := g.newExchange(r)
	defer func() {
		if x.sessionID != "" {
			return // a disconnect is no cancellation: the result may come on another stream
		} else if r.Context().Err() != nil {
			x.session.end(meter.Cancelled)
		} else {
			x.session.end(meter.Unanswered)
		}
	}()
	body, whole, err := g.readBody(&r.Body)
	if err != nil {
		transport.WriteError(w, http.StatusBadRequest, nil, "the request was cut short")
		return
	}
	if call, needsList := x.session.callNeedingList(body); needsList {
		early := &earlyStream{ResponseWriter: w}
		defer early.finish()
		w = early
		x.session.learnTools(r.Context(), call, x.asker(r, early))
	}
	if whole {
		forward, response := x.session.fromClient(body)
		if response != nil {
			w.Header().Set("Content-Type", "application/json")
			if m := jsonrpc.Parse(body); m.StatelessVersion() != "" { // no server will see this one, to check it
				if fault := transport.HeaderFault(r.Header, m); fault != nil {
					w.WriteHeader(http.StatusBadRequest)
					response = fault
				}
			}
			_, _ = w.Write(response) // fails only if the client has gone
			return
		}
		transport.SetBody(r, forward)
	}
	relay := httputil.ReverseProxy{
		// Left to itself, the transport asks for gzip and undoes it, so that bodies can be read.
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out.Header.Del("Accept-Encoding") },
		Transport:      g.server,
		ModifyResponse: func(response *http.Response) error { return x.response(r, response) },
		ErrorLog:       log.New(io.Discard, "", 0), // it would report each client that hangs up
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if context.Cause(r.Context()) == nil {
				g.warnf("%v", err)
			}
			transport.WriteError(w, http.StatusBadGateway, jsonrpc.Parse(body).ID, err.Error())
		},
	}
	relay.ServeHTTP(w, r)
}

func (g *gateway) newExchange(r *http.Request) *exchange {
	x := &exchange{gateway: g, sessionID: r.Header.Get(transport.SessionHeader)}
	if x.sessionID == "" {
		credential := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		x.session = g.newSession(string(credential[:]), false)
	} else {
		x.session = g.sessionByID(x.sessionID)
	}
	return x
}

// sessionByID also adopts a session that began before this proxy did.
func (g *gateway) sessionByID(id string) *session {
	g.adopting.Lock()
	defer g.adopting.Unlock()
	s, known := g.sessions.Get(id)
	if !known {
		s = g.newSession("session "+id, true)
		endAll(g.sessions.Put(id, s, 1))
	}
	return s
}

// readBody reads a body whole, or else leaves it as it was if it is too large.
func (p *Proxy) readBody(body *io.ReadCloser) (text rawjson.Value, whole bool, err error) {
	text, err = io.ReadAll(io.LimitReader(*body, int64(p.config.MaxMessageBytes)+1))
	if err != nil || len(text) <= p.config.MaxMessageBytes {
		return text, err == nil, err
	}
	p.warnTooLarge()
	*body = readCloser{io.MultiReader(bytes.NewReader(text), *body), *body}
	return nil, false, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (x *exchange) response(r *http.Request, response *http.Response) error {
	id := response.Header.Get(transport.SessionHeader)
	switch {
	case x.sessionID == "" && id != "":
		x.sessionByID(id).client.Store(x.session.client.Load())
	case response.StatusCode == http.StatusNotFound, r.Method == http.MethodDelete && response.StatusCode < 300:
		if s, known := x.sessions.Take(x.sessionID); known {
			s.end(meter.Unanswered)
		}
	}
	if isEvents := sse.IsStream(response.Header); isEvents || response.ContentLength < 0 {
		relay := &streamRelay{next: x.session.nextMessage(response.Body)}
		if isEvents {
			relay.next = x.session.nextEvent(response.Body)
		}
		response.Body, response.ContentLength = readCloser{relay, response.Body}, -1
		response.Header.Del("Content-Length")
		return nil
	}
	body, whole, err := x.readBody(&response.Body)
	if whole && len(body) > 0 {
		body = x.session.fromServer(body)
		response.Body, response.ContentLength = readCloser{bytes.NewReader(body), response.Body}, int64(len(body))
		response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	return err
}
