package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const stateful, stateless = "2025-11-25", "2026-07-28"

const shopPolicy = `version: 1
tools:
  orders: {format: toon, fields: [id], limit: 2}
`

type order struct {
	ID     int    `json:"id"`
	Region string `json:"region"`
}

type orderList struct {
	Orders []order `json:"orders"`
}

// newShop returns a server that speaks every revision, which npm's do not.
func newShop() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	var cancelled atomic.Int32
	mcp.AddTool(server, &mcp.Tool{
		Name:        "orders",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}},"additionalProperties":false}`),
	}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, orderList, error) {
		return nil, orderList{[]order{{1, in["region"]}, {2, in["region"]}, {3, in["region"]}}}, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "wait"}, func(ctx context.Context, r *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1})
		<-ctx.Done()
		cancelled.Add(1)
		return nil, nil, ctx.Err()
	})
	mcp.AddTool(server, &mcp.Tool{Name: "fail"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		return nil, nil, fmt.Errorf("%d cancelled", cancelled.Load())
	})
	return server
}

func runShop() int {
	if newShop().Run(context.Background(), &mcp.StdioTransport{}) != nil {
		return 1
	}
	return 0
}

func shopURL(t *testing.T, revision string) string {
	shop := newShop()
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop },
		&mcp.StreamableHTTPOptions{Stateless: revision == stateless, PropagateRequestCancellation: true}))
	t.Cleanup(server.Close)
	return server.URL
}

// A route is how a client reaches a proxy: a command to start, or a URL.
type route struct {
	command  []string
	url, db  string
	listener *process
}

// eachRoute runs a test with each transport on each side of the proxy.
func eachRoute(t *testing.T, policy string, server []string, serverURL func(*testing.T) string, test func(*testing.T, route)) {
	for _, name := range []string{"stdio-stdio", "stdio-http", "http-stdio", "http-http"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, server := route{db: tempDB(t)}, server
			flags := []string{"--db", r.db, "--policy", tempFile(t, policy)}
			if strings.HasSuffix(name, "http") {
				server, flags = nil, append(flags, "--url", serverURL(t))
			}
			if strings.HasPrefix(name, "http") {
				r.listener = start(t, proxied(server, append(flags, "--listen", "0")...))
				r.url = r.listener.url()
			} else {
				r.command = proxied(server, flags...)
			}
			test(t, r)
		})
	}
}

// expectRecorded stops the proxy, and checks the counts of some kinds of call.
func (r route) expectRecorded(t *testing.T, want map[string]int) {
	t.Helper()
	if r.listener != nil {
		r.listener.stop()
	}
	all := recorded(t, r.db)
	got := maps.Clone(all)
	maps.DeleteFunc(got, func(kind string, _ int) bool { return want[kind] == 0 })
	if !maps.Equal(got, want) {
		t.Errorf("recorded %v, want %v", all, want)
	}
}

func (r route) connect(t *testing.T, revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	session := r.connectWithoutListing(t, revision, options)
	if _, err := session.ListTools(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return session
}

func (r route) connectWithoutListing(t *testing.T, revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: r.url}
	if r.url == "" {
		transport = &mcp.CommandTransport{Command: command(t, r.command)}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "go", Version: "1"}, options).
		Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

// callText calls a tool and returns its texts, or its error.
func callText(t *testing.T, session *mcp.ClientSession, tool, arguments string) string {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		} else {
			texts = append(texts, fmt.Sprintf("%T", block))
		}
	}
	return strings.Join(texts, "\n")
}

// cancelAtProgress calls a tool, and cancels the call when it reports progress.
func cancelAtProgress(t *testing.T, session *mcp.ClientSession, progress <-chan any, tool string, arguments any) {
	ctx, cancel := context.WithCancel(t.Context())
	token := make(chan any, 1)
	go func() {
		token <- <-progress
		cancel()
	}()
	_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments, Meta: mcp.Meta{"progressToken": "mine"}})
	if !errors.Is(err, context.Canceled) || <-token != "mine" {
		t.Errorf("got %v", err)
	}
}

func reportingProgress() (*mcp.ClientOptions, <-chan any) {
	progress := make(chan any, 100)
	return &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
		progress <- r.Params.ProgressToken
	}}, progress
}

func TestGoSDK(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-03-26", stateful, stateless} {
		t.Run(revision, func(t *testing.T) {
			url := func(t *testing.T) string { return shopURL(t, revision) }
			eachRoute(t, shopPolicy, self("shop"), url, func(t *testing.T, r route) {
				options, progress := reportingProgress()
				session := r.connect(t, revision, options)
				if got := session.InitializeResult().ProtocolVersion; got != revision {
					t.Errorf("the revision is %s", got)
				}
				first := callText(t, session, "orders", `{"region":"Zürich"}`)
				more := regexp.MustCompile(`^orders\[2\]\{id\}:\n  1\n  2\n.* tokpare_more \{(.*)\}`).FindStringSubmatch(first)
				if more == nil {
					t.Fatalf("got %s", first)
				}
				if got := callText(t, session, "tokpare_more", `{"fields":["*"],`+more[1]+`}`); !strings.Contains(got, "  3,Zürich\n") {
					t.Errorf("got %s", got)
				}
				cancelAtProgress(t, session, progress, "wait", nil)
				eventually(t, "the server to cancel", func() bool { return callText(t, session, "fail", "{}") == "1 cancelled" })
				session.Close()
				r.expectRecorded(t, map[string]int{"orders": 1, "orders page": 1, "wait cancelled": 1})
			})
		})
	}
}

func TestCallsFromACachedList(t *testing.T) {
	t.Parallel()
	const policy = "{version: 1, servers: {shop: {default: {definition: brief}, tools: {fail: {definition: hide}}}}}"
	for _, revision := range []string{stateful, stateless} {
		t.Run(revision, func(t *testing.T) {
			url := func(t *testing.T) string { return shopURL(t, revision) }
			eachRoute(t, policy, self("shop"), url, func(t *testing.T, r route) {
				session := r.connectWithoutListing(t, revision, nil)
				for _, tt := range [][3]string{
					{"fail", `{}`, "policy hides"},
					{"orders", `{"area":"x"}`, "area is not a known key; use region"},
					{"orders", `{}`, `"orders":[`},
					{"tokpare_describe", `{"tool":"orders"}`, "x-mcp-header"},
				} {
					if got := callText(t, session, tt[0], tt[1]); !strings.Contains(got, tt[2]) {
						t.Errorf("%s %s gave %s", tt[0], tt[1], got)
					}
				}
			})
		})
	}
}
