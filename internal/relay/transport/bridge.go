package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

const (
	defaultRetry = time.Second // before a stream is resumed, unless the server says
	maxResumes   = 3           // tries in a row that bring nothing
)

const subscribe = "subscriptions/listen"

// FinishGrace is how long requests may go on after the client's input ends.
const FinishGrace = 30 * time.Second

// A Bridge makes a [Remote] look like a server on stdio. It does a Streamable
// HTTP client's part: sessions, the standalone stream and resumption up to
// revision 2025-11-25, and the mirrored headers of 2026-07-28. Every request
// gets a response: if HTTP fails, an error that says how.
type Bridge struct {
	remote *Remote
	ctx    context.Context
	end    context.CancelCauseFunc

	input    *io.PipeWriter
	output   *io.PipeReader
	toClient *io.PipeWriter
	writing  sync.Mutex     // held for a whole line
	requests sync.WaitGroup // those that the end of input waits for

	mu        sync.Mutex
	sessionID string
	version   string
	stateless bool
	cancels   map[string]context.CancelFunc // of requests under way, by ID
	mirrors   map[string][]mirror           // by tool
}

// Dial returns a bridge. It sends nothing until it is written to.
func (r *Remote) Dial(ctx context.Context) *Bridge {
	b := &Bridge{remote: r, cancels: make(map[string]context.CancelFunc), mirrors: make(map[string][]mirror)}
	b.ctx, b.end = context.WithCancelCause(ctx)
	fromClient, input := io.Pipe()
	b.input = input
	b.output, b.toClient = io.Pipe()
	go b.run(fromClient)
	context.AfterFunc(b.ctx, func() {
		fromClient.Close()
		b.endSession()
		b.toClient.CloseWithError(context.Cause(b.ctx))
	})
	return b
}

func (b *Bridge) Read(buf []byte) (int, error)  { return b.output.Read(buf) }
func (b *Bridge) Write(buf []byte) (int, error) { return b.input.Write(buf) }

// Close ends the input. The output ends once all requests have been answered.
func (b *Bridge) Close() error { return b.input.Close() }

func (b *Bridge) run(fromClient io.Reader) {
	lines := jsonrpc.NewLineReader(fromClient, tape.DefaultMaxBytes)
	for err := error(nil); err == nil; {
		var line rawjson.Value
		var whole bool
		if line, whole, err = lines.Next(); !whole {
			b.end(tape.Limits{}.SizeError())
		} else if message := asLine(line); len(message) > len("\n") {
			b.send(message[:len(message)-1])
		}
	}
	defer time.AfterFunc(FinishGrace, func() { b.end(io.EOF) }).Stop()
	b.requests.Wait()
	b.end(io.EOF)
}

// A post is one message or batch on its way to the server.
type post struct {
	*Bridge
	ctx       context.Context
	waiting   map[string]jsonrpc.Message // the requests in it that have no response yet
	lastEvent string
	retry     time.Duration
}

// send returns once a message is on the wire, so that the server gets them in
// order, or once it is answered if the next may depend on that.
func (b *Bridge) send(raw rawjson.Value) {
	messages := jsonrpc.ParseBatch(raw)
	if len(messages) == 0 || b.cancelStream(messages[0]) {
		return
	}
	first := messages[0]
	ctx, cancel := context.WithCancel(b.ctx)
	p := &post{Bridge: b, ctx: ctx, waiting: make(map[string]jsonrpc.Message), retry: defaultRetry}
	for _, m := range messages {
		if m.IsRequest() {
			p.waiting[jsonrpc.Key(m.ID)] = m
		}
	}
	if len(p.waiting) == 0 || first.Method == "initialize" {
		defer cancel()
		if p.run(raw, first, func() {}); first.Method == "notifications/initialized" {
			go b.listen()
		}
		return
	}
	key, sent := jsonrpc.Key(first.ID), make(chan struct{})
	b.locked(func() { b.cancels[key] = cancel })
	work := func() {
		markSent := sync.OnceFunc(func() { close(sent) })
		defer markSent()
		defer cancel()
		defer b.locked(func() { delete(b.cancels, key) })
		p.run(raw, first, markSent)
	}
	if first.Method == subscribe { // which never finishes by itself
		go work()
	} else {
		b.requests.Go(work)
	}
	<-sent
}

func (b *Bridge) locked(fn func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fn()
}

// cancelStream closes the stream of a cancelled request, and reports whether
// that is all it takes, as it is in the stateless revision.
func (b *Bridge) cancelStream(m jsonrpc.Message) bool {
	if m.Method != "notifications/cancelled" {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.cancels[jsonrpc.Key(m.Params.Get("requestId"))]; cancel != nil {
		cancel()
	}
	return b.stateless
}

func (b *Bridge) newRequest(ctx context.Context, method string, m jsonrpc.Message) *http.Request {
	r := (&http.Request{Method: method, URL: new(url.URL), Header: make(http.Header)}).WithContext(ctx)
	r.Header.Set("Accept", "application/json, "+sse.MediaType)
	b.mu.Lock()
	defer b.mu.Unlock()
	if version := m.StatelessVersion(); version != "" || m.Method == "initialize" {
		b.stateless, b.version, b.sessionID = version != "", version, ""
	}
	headers := map[string]string{versionHeader: b.version, SessionHeader: b.sessionID}
	if b.stateless {
		headers[methodHeader], headers[nameHeader] = m.Method, encodeHeader(subject(m))
		if m.Method == "tools/call" {
			for _, mirror := range b.mirrors[subject(m)] {
				mirror.set(r.Header, m.Params.Get("arguments"))
			}
		}
	}
	for name, value := range headers {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	return r
}

var (
	errSessionEnded = errors.New("the server has ended the session; start the client's connection again")
	errNoMCP        = errors.New("with no MCP response; check that the URL is its Streamable HTTP endpoint")
)

func (p *post) run(raw rawjson.Value, first jsonrpc.Message, sent func()) {
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { sent() }}
	r := p.newRequest(httptrace.WithClientTrace(p.ctx, trace), http.MethodPost, first)
	r.Header.Set("Content-Type", "application/json")
	SetBody(r, raw)
	_, err := p.exchange(r)
	if p.lastEvent != "" {
		err = p.resume(func() bool { return len(p.waiting) > 0 })
	}
	if p.ctx.Err() == nil {
		cause := cmp.Or(err, errors.New("the server closed the stream without a response"))
		for _, request := range p.waiting {
			p.deliver(jsonrpc.ErrorResponse(request.ID, jsonrpc.CodeInternal, ErrorPrefix+cause.Error()))
		}
	}
	if errors.Is(err, errSessionEnded) {
		p.end(err)
	}
}

// listen holds the standalone stream open, if the server offers one.
func (b *Bridge) listen() {
	p := &post{Bridge: b, ctx: b.ctx}
	_ = p.resume(func() bool { return true }) // the next request will meet the same fault, and report it
}

// resume reads a stream by GET, from the last event on, for as long as it is wanted.
func (p *post) resume(wanted func() bool) (err error) {
	for failures := 0; wanted() && failures < maxResumes; p.retry = cmp.Or(p.retry, defaultRetry) {
		select {
		case <-p.ctx.Done():
			return nil
		case <-time.After(p.retry):
		}
		r := p.newRequest(p.ctx, http.MethodGet, jsonrpc.Message{})
		if p.lastEvent != "" {
			r.Header.Set("Last-Event-ID", p.lastEvent)
		}
		var status int
		switch status, err = p.exchange(r); {
		case status == http.StatusOK && !errors.Is(err, errNoMCP):
			failures = 0
		case status > 0 && status < http.StatusInternalServerError:
			return err
		default:
			failures++
		}
	}
	return err
}

// exchange makes a request and passes on the messages in its response.
func (p *post) exchange(r *http.Request) (status int, err error) {
	response, err := p.remote.RoundTrip(r)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	status = response.StatusCode
	if id := response.Header.Get(SessionHeader); id != "" && status == http.StatusOK {
		p.locked(func() { p.sessionID = id })
	}
	if status == http.StatusNotFound && r.Header.Get(SessionHeader) != "" {
		return status, errSessionEnded
	} else if r.Method == http.MethodPost && len(p.waiting) == 0 {
		return status, nil // no answer is owed, and a body left open would hold up all later messages
	} else if status == http.StatusOK && sse.IsStream(response.Header) {
		return status, p.readEvents(response.Body)
	}
	if err := p.readMessages(response); err != nil {
		return status, err
	}
	return status, p.statusError(response)
}

func (p *post) readMessages(response *http.Response) error {
	status, expectsResponse := response.StatusCode, len(p.waiting) > 0
	for messages := jsonrpc.NewBodyReader(response.Body, tape.DefaultMaxBytes); !expectsResponse || len(p.waiting) > 0; {
		text, whole, err := messages.Next()
		if errors.Is(err, io.EOF) || err == nil && !whole && len(bytes.TrimSpace(text)) > 0 {
			return nil
		} else if err != nil {
			return err
		}
		if m := jsonrpc.Parse(text); m.Error.Get("code") != nil && (status >= 300 || !m.IsResponse()) {
			p.refuseAll(response, m.Error)
		} else if status < 300 && (m.IsResponse() || m.Method != "" || m.Raw.IsArray()) {
			p.deliver(text)
		}
	}
	return nil
}

// refuseAll answers each request with an error from the HTTP layer. That has no ID, or a
// made-up one, and may not be JSON-RPC at all, in which case a client would wait on.
func (p *post) refuseAll(response *http.Response, fault rawjson.Value) {
	code, err := strconv.Atoi(string(fault.Get("code")))
	message := fault.Get("message").Str()
	if err != nil || message == "" || refusesCredential(response) {
		ours := ErrorPrefix + p.statusError(response).Error()
		if message != "" {
			ours += ". It said: " + message
		}
		fault = fault.With(rawjson.Quote(ours), "message").With(rawjson.Value(strconv.Itoa(cmp.Or(code, jsonrpc.CodeInternal))), "code")
	}
	for _, request := range p.waiting {
		p.deliver(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, request.ID, fault))
	}
}

func refusesCredential(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
}

func (p *post) statusError(response *http.Response) error {
	answer := p.remote.Host() + " answered " + response.Status
	if refusesCredential(response) {
		return fmt.Errorf("%s; give a credential with %s, or sign in with %s", answer, p.remote.names.Of(remedy.Header), p.remote.names.Of(remedy.Login))
	}
	return fmt.Errorf("%s, %w", answer, errNoMCP)
}

func (p *post) readEvents(body io.Reader) error {
	expectsResponse := len(p.waiting) > 0
	for events := sse.NewReader(body, tape.DefaultMaxBytes); !expectsResponse || len(p.waiting) > 0; {
		event, whole, err := events.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if !whole {
			return tape.Limits{}.SizeError()
		}
		if id := event.Field("id"); id != nil {
			p.lastEvent = string(id)
		}
		if millis, err := strconv.Atoi(string(event.Field("retry"))); err == nil && millis >= 0 {
			p.retry = time.Duration(millis) * time.Millisecond
		}
		if kind, data := string(event.Field("event")), event.Field("data"); len(data) > 0 && (kind == "" || kind == "message") {
			p.deliver(data)
		}
	}
	return nil
}

func (p *post) deliver(raw rawjson.Value) {
	for _, m := range jsonrpc.ParseBatch(raw) {
		if request, ok := p.waiting[jsonrpc.Key(m.ID)]; ok && m.IsResponse() {
			delete(p.waiting, jsonrpc.Key(m.ID))
			if result := p.learn(request, m.Result); result != nil && !raw.IsArray() {
				raw = m.WithResult(result)
			}
		} else if key := jsonrpc.Key(m.Params.Get("requestId")); m.Method == "notifications/cancelled" && p.waiting[key].Method == subscribe {
			delete(p.waiting, key) // the server has ended it, and owes no response
		}
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = writeLine(p.toClient, raw) // fails only once the bridge has ended
}

// learn notes what later requests must put in their headers. It returns what
// replaces a list of tools from which some must be excluded, and otherwise nil.
func (b *Bridge) learn(request jsonrpc.Message, result rawjson.Value) rawjson.Value {
	b.mu.Lock()
	defer b.mu.Unlock()
	if request.Method == "initialize" {
		b.version = result.Get("protocolVersion").Str()
	}
	if request.Method != "tools/list" || request.StatelessVersion() == "" {
		return nil
	}
	tools := result.Get("tools").Elements()
	valid := slices.DeleteFunc(slices.Clone(tools), func(tool rawjson.Value) bool {
		name := tool.Get("name").Str()
		mirrors, err := findMirrors(tool.Get("inputSchema"))
		if b.mirrors[name] = mirrors; err != nil && b.remote.Warn != nil {
			b.remote.Warn(fmt.Sprintf("%s is left out of the list, since its %s is invalid: %v", name, mirrorKeyword, err))
		}
		return err != nil
	})
	if len(valid) == len(tools) {
		return nil
	}
	return result.With(rawjson.Array(valid), "tools")
}

// endSession lets the server free the session. It will expire if this fails.
func (b *Bridge) endSession() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), signalGrace)
	defer cancel()
	if r := b.newRequest(ctx, http.MethodDelete, jsonrpc.Message{}); r.Header.Get(SessionHeader) != "" {
		if response, err := b.remote.RoundTrip(r); err == nil {
			response.Body.Close()
		}
	}
}
