package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// addFinder adds a tool whose arguments cannot be guessed from a brief definition.
func addFinder(server *mcp.Server, j journal) {
	const schema = `{"type":"object","required":["where"],"properties":{"where":{"type":"object","required":["sku"],"properties":{"sku":{"type":"string"}}}}}`
	tool := &mcp.Tool{Name: "find", Description: "Find a row. It is looked up by its stock number.", InputSchema: json.RawMessage(schema)}
	server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		j.add("find %s", r.Params.Arguments)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "three"}}}, nil
	})
}

// learner starts with one call, and then writes arguments by the definition that it is shown.
func learner(first llmtest.Response) llmtest.Script {
	return func(r llmtest.Request) llmtest.Response {
		text := shown(r)
		if len(r.Messages) == 1 {
			return first
		} else if start := strings.IndexByte(text, '{'); start >= 0 {
			return call("find", string(least(rawjson.Value(text[start:]).Get("inputSchema"))))
		}
		return llmtest.Response{Text: text}
	}
}

func least(schema rawjson.Value) rawjson.Value {
	if schema.Get("type").Str() == "string" {
		return rawjson.Quote("x")
	}
	object := rawjson.Value("{}")
	for _, name := range schema.Get("required").Elements() {
		object = object.With(least(schema.Get("properties", name.Str())), name.Str())
	}
	return object
}

func TestBriefAndHiddenTools(t *testing.T) {
	rules := policy.ForTools(policy.Rules{"f*": {Definition: policy.Brief}, "large": {Definition: policy.Hide}})
	for name, first := range map[string]llmtest.Response{"guessing": call("find", "{}"), "asking": call("tokpare_describe", `{"tool":"find"}`)} {
		t.Run(name, func(t *testing.T) {
			onEveryServer(t, learner(first), func(t *testing.T, f fixture) {
				f.Policies, f.Access.Tools = []Policy{{"brief", rules}}, []string{"find", "large"}
				trials := f.run()
				brief := trials[1]
				if brief.Answer != "three" || brief.Measures[trial.ToolCalls] != 2 || brief.Labels[trial.ShapedTools] != "*" {
					t.Errorf("the agent did not recover in one further call: %+v", brief)
				}
				if ran := f.journal.entries("find"); len(ran) != int(trials[0].Measures[trial.CallsTo("find")])+1 || ran[len(ran)-1] != `{"where":{"sku":"x"}}` {
					t.Errorf("the server ran %q", ran)
				}
				requests := f.model.Requests()
				if offered := requests[len(requests)-1].Tools; slices.ContainsFunc(offered, func(tool llm.Tool) bool {
					return tool.Name == "large" || strings.Contains(string(tool.Schema), "sku")
				}) {
					t.Errorf("the agent was offered %s", offered)
				}
			})
		})
	}
}
