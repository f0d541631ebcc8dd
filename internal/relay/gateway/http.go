package gateway

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// ServeHTTP relays a request. A WebSocket lasts until the request's context ends.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := r.WithContext(r.Context())
	out.URL = g.config.Upstream.locate(r.URL)
	route := routeOf(r.Method, out.URL.Path)
	if route.api == nil {
		if r.Header.Get("Upgrade") != "" {
			g.warnf("what goes over a WebSocket is neither shaped nor measured")
		}
		g.relay(w, out, nil)
		return
	}
	out.Header = r.Header.Clone()
	body, exchange, err := g.prepare(out, route)
	if errors.Is(err, errTooLarge) {
		Refuse(w, fmt.Sprintf("the request is over %s; see %s", words.Bytes(g.config.MaxBytes), g.config.Names.Of(remedy.MaxSize)), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		Refuse(w, "the request was cut short", http.StatusBadRequest)
		return
	}
	body.attachTo(out)
	measures := !route.counts && len(g.config.Recorders) > 0
	if measures {
		out.Header.Del("Accept-Encoding") // the transport then asks for gzip, and undoes it
	}
	var tap *usageTap
	defer func() { g.record(exchange, tap) }() // also when a stream breaks off, which panics
	g.relay(w, out, func(response *http.Response) error {
		if body.release(); measures && response.StatusCode == http.StatusOK {
			tap = &usageTap{ReadCloser: response.Body, isStream: sse.IsStream(response.Header)}
			response.Body = tap
		}
		return nil
	})
}

// prepare reads a request and rewrites it. Nothing that it returns holds on to the original.
func (g *Gateway) prepare(r *http.Request, route route) (*outbound, meter.Exchange, error) {
	t := &turn{Gateway: g, route: route, client: productOf(r.UserAgent()), start: time.Now()}
	sent, err := readAll(r.Body, r.ContentLength, g.config.MaxBytes)
	if err != nil {
		return nil, meter.Exchange{}, err
	}
	body := &outbound{text: sent}
	if text, err := decompress(sent, r.Header.Get("Content-Encoding"), g.config.MaxBytes); errors.Is(err, errTooLarge) {
		return nil, meter.Exchange{}, err
	} else if err != nil {
		g.warnf("a request went through unshaped: %v", err)
	} else if shaped := t.rewrite(r.Context(), text); shaped != nil {
		body.text = shaped
		r.Header.Del("Content-Encoding") // every server takes plain text
	}
	return body, meter.Exchange{
		Time: t.start, Session: t.session.id(), API: route.name, Model: label(t.request.model), Policy: g.policyDigest,
		Usage: meter.Usage{Removed: t.removed},
	}, nil
}

func (g *Gateway) relay(w http.ResponseWriter, r *http.Request, onResponse func(*http.Response) error) {
	relay := httputil.ReverseProxy{
		Rewrite:        func(p *httputil.ProxyRequest) { p.Out.Host, p.Out.URL.RawQuery = "", r.URL.RawQuery },
		Transport:      g.transport,
		ModifyResponse: onResponse,
		ErrorLog:       log.New(io.Discard, "", 0), // it would report each client that hangs up
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			message := fmt.Sprintf("no answer from %s: %v", g.config.Upstream.Host(), err)
			if r.Context().Err() == nil {
				g.warnf("%s", message)
			}
			Refuse(w, message, http.StatusBadGateway)
		},
	}
	relay.ServeHTTP(w, r)
}

// record stores what a request was billed for, if its answer said.
func (g *Gateway) record(e meter.Exchange, tap *usageTap) {
	switch {
	case tap == nil:
	case tap.found:
		e.Add(tap.usage.normal())
		g.collector.AddExchange(e)
	case tap.ended && tap.isStream && e.API == openAIChat.name:
		g.warnf("a stream gave no usage, so reports lack its bill; have the client set stream_options.include_usage")
	}
}

// Refuse answers with an error of ours, in a form that the SDKs of all the APIs read.
func Refuse(w http.ResponseWriter, message string, status int) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"%s","code":%d,"message":%s}}`, // fails only if the client has gone
		kind, status, rawjson.Quote(strings.ToValidUTF8("tokpare gateway: "+message, "?")))
}

// productOf returns the first name in a User-Agent, without its version.
func productOf(userAgent string) string {
	product, _, _ := strings.Cut(userAgent, "/")
	return label(product)
}

// label bounds a name that a client chose, since it is stored.
func label(name string) string {
	const longest = 128
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}
