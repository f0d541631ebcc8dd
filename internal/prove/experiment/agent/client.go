package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// The revisions of MCP that the client asks for.
const (
	statefulRevision  = "2025-11-25"
	statelessRevision = "2026-07-28"
)

const clientInfo = `{"name":"tokpare-bench","version":"1"}`

// A client speaks as much MCP as an agent needs, one request at a time. It keeps
// messages as text, where an SDK's would round large numbers and sort keys.
type client struct {
	out       io.WriteCloser
	responses chan jsonrpc.Message // closed when the server's output ends
	timeout   time.Duration        // of one request
	names     remedy.Names
	lastID    int
	stateless bool
}

var (
	errClosed = errors.New("the server closed the connection")
	errSilent = errors.New("the server did not answer")
)

// An rpcError is a server's refusal of a request.
type rpcError struct{ code, message string }

func (e *rpcError) Error() string { return "MCP error " + e.code + ": " + e.message }

// errorOf tells the server's refusal from a failure to reach it, which the
// bridge to a remote server reports in the same form.
func errorOf(failure rawjson.Value) error {
	message := llm.RedactKeys(failure.Get("message").Str())
	if cause, ours := strings.CutPrefix(message, transport.ErrorPrefix); ours {
		return errors.New(cause)
	}
	return &rpcError{string(failure.Get("code")), message}
}

func newClient(in io.Reader, out io.WriteCloser, timeout time.Duration, names remedy.Names) *client {
	c := &client{out: out, responses: make(chan jsonrpc.Message), timeout: timeout, names: names}
	go c.read(in)
	return c
}

// read passes over notifications, and over lines that are no message at all.
func (c *client) read(in io.Reader) {
	defer close(c.responses)
	for lines := jsonrpc.NewLineReader(in, tape.DefaultMaxBytes); ; {
		line, _, err := lines.Next()
		for _, m := range jsonrpc.ParseBatch(line) {
			if m.IsResponse() {
				c.responses <- m
			} else if m.IsRequest() {
				go c.answer(m) // the relay may be waiting for us to read
			}
		}
		if err != nil {
			return
		}
	}
}

func (c *client) answer(request jsonrpc.Message) {
	const methodNotFound = -32601
	response := jsonrpc.ErrorResponse(request.ID, methodNotFound, "this client offers no capabilities")
	if request.Method == "ping" {
		response = jsonrpc.Response(request.ID, rawjson.Value("{}"))
	}
	c.send(response)
}

// send ignores a failure, since the end of the server's output reports it.
func (c *client) send(message rawjson.Value) { _, _ = c.out.Write(append(message, '\n')) }

// hangUp returns once the server's output has ended.
func (c *client) hangUp() {
	c.out.Close()
	for range c.responses {
	}
}

func (c *client) request(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
	if c.stateless {
		params = params.With(fmt.Appendf(nil, `{%q:%q,%q:%s,"io.modelcontextprotocol/clientCapabilities":{}}`,
			jsonrpc.MetaVersion, statelessRevision, jsonrpc.MetaClientInfo, clientInfo), "_meta")
	}
	c.lastID++
	id := rawjson.Value(strconv.Itoa(c.lastID))
	late := fmt.Errorf("%w in %v; %s allows longer", errSilent, c.timeout, c.names.Of(remedy.ToolTimeout))
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, late)
	defer cancel()
	// The write blocks on a server that has stopped reading.
	go c.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params))
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case m, open := <-c.responses:
			switch {
			case !open:
				return nil, errClosed
			case jsonrpc.Key(m.ID) != jsonrpc.Key(id):
			case m.Error.Present():
				return nil, errorOf(m.Error)
			default:
				return m.Result, nil
			}
		}
	}
}

// handshake returns the server's instructions for its use. It tries the older
// way first: a stateless server refuses that cleanly, whereas some stateful
// servers exit, or say nothing, at a method that they do not know.
func (c *client) handshake(ctx context.Context) (instructions string, err error) {
	result, err := c.request(ctx, "initialize", fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{},"clientInfo":%s}`, statefulRevision, clientInfo))
	if err == nil {
		c.send(rawjson.Value(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	} else if !errors.Is(err, errClosed) && !errors.Is(err, errSilent) {
		c.stateless = true
		if discovered, discoverErr := c.request(ctx, "server/discover", rawjson.Value("{}")); discoverErr == nil {
			result, err = discovered, nil
		}
	}
	return result.Get("instructions").Str(), err
}

// listTools returns the definitions on every page.
func (c *client) listTools(ctx context.Context) (definitions []rawjson.Value, err error) {
	seen, listed := map[string]bool{}, map[string]bool{}
	for params := rawjson.Value("{}"); ; {
		result, err := c.request(ctx, "tools/list", params)
		if err != nil {
			return nil, err
		}
		for _, definition := range result.Get("tools").Elements() {
			if name := definition.Get("name").Str(); !listed[name] {
				definitions, listed[name] = append(definitions, definition), true
			}
		}
		// The empty cursor is one like any other. But a server that puts it on its
		// last page takes it for none, and starts again.
		next := result.Get("nextCursor")
		cursor := next.Str()
		if !next.Present() || seen[""] && (cursor == "" || seen[cursor]) {
			return definitions, nil
		}
		if seen[cursor] {
			return nil, fmt.Errorf("the list of tools never ends: the cursor %q comes again", cursor)
		}
		seen[cursor], params = true, params.With(rawjson.Quote(cursor), "cursor")
	}
}

// callTool returns a tool's complete result. The arguments are one line of JSON.
func (c *client) callTool(ctx context.Context, name string, arguments []byte) (rawjson.Value, error) {
	const maxRoundTrips = 16
	params := rawjson.Value(fmt.Appendf(nil, `{"name":%s,"arguments":%s}`, rawjson.Quote(name), arguments))
	for range maxRoundTrips {
		result, err := c.request(ctx, "tools/call", params)
		if kind := result.Get("resultType").Str(); err != nil || kind == "" || kind == "complete" {
			return result, err
		}
		state := result.Get("requestState")
		if !state.Present() || result.Get("inputRequests").Present() {
			break
		}
		params = params.With(state, "requestState")
	}
	return nil, errors.New("the tool wants further input, which a benchmark cannot give")
}
