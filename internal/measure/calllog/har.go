package calllog

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/url"
	"time"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// An exchange is the HTTP request that carried some messages. The zero exchange
// is a plain transcript of them.
type exchange struct {
	address string // the host and path, without credentials or query
	host    string
	started string
	latency time.Duration
}

// peers are the names that the two sides of a connection have given.
type peers struct{ server, client string }

// harEntry reads one request with its response. Either may hold messages for a
// model or for an MCP server.
func (r *Reader) harEntry(v tape.Value) bool {
	request, content := v.Get("request"), v.Get("response").Get("content")
	if !request.Get("url").Exists() && !request.Get("postData").Exists() {
		return false
	}
	r.time = timeOf(v.Get("startedDateTime"))
	x := exchange{started: v.Get("startedDateTime").Str(), latency: durationOf(v.Get("time"), time.Millisecond)}
	if u, err := url.Parse(request.Get("url").Str()); err == nil {
		x.address, x.host = u.Host+u.Path, u.Host
	}
	for _, body := range []tape.Value{request.Get("postData"), content} {
		for _, message := range r.messagesIn(body) {
			_ = r.rpc(message, x) || r.streamEvent(message) || r.visit(message)
		}
	}
	return true
}

// messagesIn returns the JSON in a body, which may be a stream of events.
func (r *Reader) messagesIn(body tape.Value) []tape.Value {
	text := textOf(body.Get("text"))
	if body.Get("encoding").Str() == "base64" {
		var err error
		if text, err = base64.StdEncoding.AppendDecode(nil, text); err != nil {
			r.skip("a body that is not valid base64")
			return nil
		}
	}
	if v := parse(text); v.Exists() {
		return []tape.Value{v}
	}
	var messages []tape.Value
	var data []byte
	for line := range bytes.Lines(append(text, "\n\n"...)) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, rest...)
		} else if len(bytes.TrimSpace(line)) == 0 {
			if v := parse(data); v.Exists() {
				messages = append(messages, v)
			}
			data = nil
		}
	}
	return messages
}

// streamEvent reads the events of a model's reply that can hold a hosted call.
// The rest of the reply comes again in the next request.
func (r *Reader) streamEvent(v tape.Value) bool {
	switch v.Get("type").Str() {
	case "content_block_start":
		r.item(v.Get("content_block"))
	case "response.completed":
		r.visit(v.Get("response"))
	default:
		return false
	}
	return true
}

// rpc reads an MCP message, or a batch of them.
func (r *Reader) rpc(v tape.Value, x exchange) (known bool) {
	if v.Is(tape.Array) {
		for message := range v.Children() {
			known = r.rpc(message, x) || known
		}
		return known
	}
	if !v.Get("jsonrpc").Exists() {
		return false
	}
	params, result := v.Get("params"), v.Get("result")
	names, _ := r.servers.get(x.address)
	client := cmp.Or(params.Get("clientInfo"), params.Get("_meta").Get("io.modelcontextprotocol/clientInfo"))
	server := cmp.Or(result.Get("serverInfo"), result.Get("_meta").Get("io.modelcontextprotocol/serverInfo"))
	names = peers{cmp.Or(server.Get("name").Str(), names.server), cmp.Or(client.Get("name").Str(), names.client)}
	r.servers.put(x.address, names)

	id := "rpc " + x.address + " " + label(v.Get("id"))
	if v.Get("method").Str() == "tools/call" {
		r.request(id, cmp.Or(names.server, x.host), params.Get("name").Str(), tape.Value{})
		req, _ := r.requests.get(id)
		req.kind = kindOf(req.tool, params.Get("arguments"))
	} else if req, ok := r.requests.get(id); ok && !req.shown && !v.Get("method").Exists() {
		req.answered, req.shown, req.server = true, true, cmp.Or(server.Get("name").Str(), req.server)
		r.rpcResponse(v, req, x, names.client)
	}
	return true
}

func (r *Reader) rpcResponse(v tape.Value, req *request, x exchange, client string) {
	var e Entry
	switch result := v.Get("result"); {
	case result.Get("resultType").Str() == "input_required":
		return // the call is made again, and counted then
	case !result.Is(tape.Object):
		e = Entry{Failed: true, text: textOf(v.Get("error").Get("message"))}
	case !result.Get("task").Exists() && result.Get("resultType").Str() != "task":
		e = sent(result)
	}
	e.Server, e.Tool, e.Client, e.Time, e.Latency = req.server, req.tool, client, req.time, x.latency
	if e.Kind = req.kind; x.started != "" { // the ID alone starts again with each connection
		e.id = x.started + " " + x.address + " " + label(v.Get("id"))
	}
	r.add(e)
}
