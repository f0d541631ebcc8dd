// Package mcpgo is middleware for the MCP Go SDK that applies a [shape.Shaper] to
// tools and their results, in the program's own process.
//
//	server.AddReceivingMiddleware(mcpgo.Middleware(shaper, nil))
//	client.AddSendingMiddleware(mcpgo.Middleware(shaper, nil))
//
// Add it last, so that other middleware sees results whole. If the policy has a cap,
// call [shape.IsolateQueries] first in main, so that a model's jq runs in a child.
package mcpgo

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/shape"
)

// Options adjust [Middleware]. Nil is ready, as is the zero value.
type Options struct {
	Server string       // chooses among a policy's servers
	Recall shape.Recall // how the model gets what was left out; by default, by the tool that is added

	// Owner returns who alone may redeem a request's handles. By default it is the
	// user of the request's access token, or else its session.
	Owner func(mcp.Request) string

	// Logger is told once of each warning, and of each reason why a result went on as
	// it was. By default it is [slog.Default].
	Logger *slog.Logger
}

// Middleware shapes tools/list and tools/call, on a server or a client. It also
// answers the tools that the policy adds. If shaping fails, the original goes on.
func Middleware(shaper *shape.Shaper, opts *Options) mcp.Middleware {
	m := &middleware{shaper: shaper}
	if opts != nil {
		m.Options = *opts
	}
	if m.Owner == nil {
		m.Owner = userOrSession
	}
	if m.Logger == nil {
		m.Logger = slog.Default()
	}
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			switch method {
			case methodList:
				return m.list(ctx, next, req)
			case methodCall:
				return m.call(ctx, next, req)
			}
			return next(ctx, method, req)
		}
	}
}

const methodList, methodCall = "tools/list", "tools/call"

type middleware struct {
	Options
	shaper         *shape.Shaper
	warned, listed set // of messages, and of owners
}

func userOrSession(req mcp.Request) string {
	if extra := req.GetExtra(); extra != nil && extra.TokenInfo != nil && extra.TokenInfo.UserID != "" {
		return "user " + extra.TokenInfo.UserID
	}
	if session, onServer := req.GetSession().(*mcp.ServerSession); onServer {
		return session.ID()
	}
	return ""
}

func (m *middleware) describe(req mcp.Request) shape.Call {
	call := shape.Call{Server: m.Server, Owner: m.Owner(req), Recall: m.Recall}
	if r, onServer := req.(interface{ ClientInfo() *mcp.Implementation }); onServer && r.ClientInfo() != nil {
		call.Client = r.ClientInfo().Name
	}
	return call
}

func (m *middleware) list(ctx context.Context, next mcp.MethodHandler, req mcp.Request) (mcp.Result, error) {
	result, err := next(ctx, methodList, req)
	list, ok := result.(*mcp.ListToolsResult)
	if err != nil || !ok {
		return result, err
	}
	call := m.describe(req)
	call.Arguments, _ = json.Marshal(req.GetParams()) // for its cursor
	m.listed.add(call.Owner)
	return rewrite(m, list, readList, func(text []byte) shape.Outcome { return m.shaper.Tools(ctx, call, text) }), nil
}

func (m *middleware) call(ctx context.Context, next mcp.MethodHandler, req mcp.Request) (mcp.Result, error) {
	call := m.describe(req)
	var withArguments func(json.RawMessage) mcp.Request
	switch r := req.(type) {
	case *mcp.CallToolRequest:
		call.Tool, call.Arguments = r.Params.Name, r.Params.Arguments
		withArguments = func(arguments json.RawMessage) mcp.Request {
			forward, params := *r, *r.Params
			forward.Params, params.Arguments = &params, arguments
			return &forward
		}
		if !m.listed.has(call.Owner) {
			m.learnTools(ctx, next, r)
		}
	case *mcp.ClientRequest[mcp.Params]:
		sent, ok := r.Params.(*mcp.CallToolParams)
		if !ok {
			return next(ctx, methodCall, req)
		}
		call.Tool = sent.Name
		call.Arguments, _ = json.Marshal(sent.Arguments) // sending them will fail likewise
		withArguments = func(arguments json.RawMessage) mcp.Request {
			forward, params := *r, *sent
			forward.Params, params.Arguments = &params, arguments
			return &forward
		}
	default:
		return next(ctx, methodCall, req)
	}
	call.ID, _ = req.GetParams().GetMeta()["callId"].(string)

	arguments, answer := m.shaper.Intercept(ctx, call)
	if answer != nil && call.Recall == shape.ByShell {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(answer.Output)}}, IsError: answer.Err != nil}, nil
	} else if answer != nil {
		return readResult(answer.Output, new(mcp.CallToolResult))
	} else if !bytes.Equal(arguments, call.Arguments) {
		req = withArguments(arguments)
	}
	result, err := next(ctx, methodCall, req)
	original, ok := result.(*mcp.CallToolResult)
	if err != nil || !ok || original.InputRequests != nil || original.RequestState != "" {
		return result, err
	}
	return rewrite(m, original, readResult, func(text []byte) shape.Outcome { return m.shaper.Result(ctx, call, text) }), nil
}

// learnTools lists a server's tools for a client that had its list from another replica.
func (m *middleware) learnTools(ctx context.Context, next mcp.MethodHandler, r *mcp.CallToolRequest) {
	for cursor, seen := "", make(map[string]bool); !seen[cursor]; {
		seen[cursor] = true
		params := &mcp.ListToolsParams{Meta: r.Params.Meta, Cursor: cursor}
		result, err := m.list(ctx, next, &mcp.ListToolsRequest{Session: r.Session, Params: params, Extra: r.Extra})
		if list, ok := result.(*mcp.ListToolsResult); err == nil && ok {
			cursor = list.NextCursor
		}
	}
}

// rewrite passes a result through its JSON, unless that fails or changes nothing.
func rewrite[T any](m *middleware, original *T, read func([]byte, *T) (*T, error), apply func([]byte) shape.Outcome) *T {
	text, err := json.Marshal(original)
	if err != nil {
		return original // the SDK is about to report that
	}
	o, shaped := apply(text), original
	if o.Changed() {
		if shaped, err = read(o.Output, original); err != nil {
			shaped, o.Err = original, err
		}
	}
	if o.Err != nil {
		m.warn(o.Call.Tool + " went on as it was: " + o.Err.Error())
	}
	for _, warning := range o.Warnings {
		m.warn(warning)
	}
	return shaped
}

func (m *middleware) warn(message string) {
	if m.warned.add(message) {
		m.Logger.Warn("tokpare: " + message)
	}
}

// A set is safe for concurrent use, and starts again when it is full.
type set struct {
	mu      sync.Mutex
	members map[string]bool
}

func (s *set) has(member string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[member]
}

func (s *set) add(member string) (isNew bool) {
	const most = 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members[member] {
		return false
	} else if s.members == nil || len(s.members) == most {
		s.members = make(map[string]bool)
	}
	s.members[member] = true
	return true
}
