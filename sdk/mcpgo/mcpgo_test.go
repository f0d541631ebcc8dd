package mcpgo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/sdk/mcpgo"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func newShaper(t *testing.T, rules string) *shape.Shaper {
	policy := shape.Auto()
	if rules != "" {
		var err error
		if policy, err = shape.ParsePolicy([]byte(rules)); err != nil {
			t.Fatal(err)
		}
	}
	return shape.New(policy, o200k.Encoding(), shape.Options{})
}

// connect returns a session with a server whose one tool, fetch, gives a result.
func connect(t *testing.T, result *mcp.CallToolResult, onServer, onClient []mcp.Middleware) *mcp.ClientSession {
	about := &mcp.Implementation{Name: "test"}
	server, client := mcp.NewServer(about, nil), mcp.NewClient(about, nil)
	tool := &mcp.Tool{Name: "fetch", Description: "Fetch rows from the table. At length.", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if strings.Contains(string(r.Params.Arguments), "fields") {
			t.Errorf("the tool was given %s", r.Params.Arguments)
		}
		return result, nil
	})
	server.AddReceivingMiddleware(onServer...)
	client.AddSendingMiddleware(onClient...)
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := client.Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// call returns a result, and its texts with each starting a line.
func call(t *testing.T, session *mcp.ClientSession, tool, arguments string) (result *mcp.CallToolResult, text string) {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range result.Content {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += block.(*mcp.TextContent).Text
	}
	return result, text
}

const big = "18446744073709551617"

func rows() *mcp.CallToolResult {
	text := `{"rows":[` + strings.Repeat(`{"z":`+big+`,"a":"some words"},`, 499) + `{"z":1,"a":""}]}`
	result := textResult(text)
	result.StructuredContent = json.RawMessage(text)
	return result
}

func more(page, jq string) string {
	return fmt.Sprintf(`{%s,"jq":%q}`, regexp.MustCompile(`"handle":"\w+"`).FindString(page), jq)
}

const capped = "version: 1\ndefault: {max_tokens: 300, fields_argument: true, definition: brief}"

func TestOnEitherSide(t *testing.T) {
	for _, side := range []string{"server", "client"} {
		t.Run(side, func(t *testing.T) {
			middleware := map[string][]mcp.Middleware{side: {mcpgo.Middleware(newShaper(t, capped), nil)}}
			session := connect(t, rows(), middleware["server"], middleware["client"])
			if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 3 || strings.Contains(list.Tools[0].Description, "At length") {
				t.Fatalf("listed %+v, %v", list, err)
			}
			result, page := call(t, session, "fetch", `{"fields":["z"]}`)
			if data, _ := json.Marshal(result.StructuredContent); !strings.Contains(string(data), `{"z":`+big+`}`) || !strings.Contains(string(data), "_omitted") {
				t.Errorf("the structured data is %.300s", data)
			}
			if _, got := call(t, session, "tokpare_more", more(page, ".rows | length")); got != "500" {
				t.Errorf("jq gave %s after\n%s", got, page)
			}
		})
	}
}

func TestServerLearnsItsToolsIfNobodyListsThem(t *testing.T) {
	session := connect(t, rows(), []mcp.Middleware{mcpgo.Middleware(newShaper(t, capped), nil)}, nil)
	if _, got := call(t, session, "tokpare_describe", `{"tool":"fetch"}`); !strings.Contains(got, "At length") {
		t.Error(got)
	}
}

func TestHandleIsForItsOwner(t *testing.T) {
	shaper := newShaper(t, capped)
	as := func(owner string) *mcp.ClientSession {
		opts := &mcpgo.Options{Owner: func(mcp.Request) string { return owner }}
		return connect(t, rows(), []mcp.Middleware{mcpgo.Middleware(shaper, opts)}, nil)
	}
	_, page := call(t, as("ann"), "fetch", `{}`)
	for owner, refused := range map[string]bool{"ann": false, "bob": true} {
		if result, text := call(t, as(owner), "tokpare_more", more(page, "length")); result.IsError != refused {
			t.Errorf("%s was told %s", owner, text)
		}
	}
}
