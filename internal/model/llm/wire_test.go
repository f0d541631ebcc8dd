package llm_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

const hello = `[{"role":"user","content":"Hi"}]`

var yes = &llm.Grammar{GBNF: `root ::= "yes"`, Lark: `start: "yes"`}

// The bodies are spelled out, so that the client and the scripted server cannot
// agree on a mistake.
func TestRequestBodies(t *testing.T) {
	full := llm.Request{System: "Be brief.", MaxTokens: 9, Temperature: new(0.0), TopK: 50, Schema: json.RawMessage(`{"type":"object"}`)}
	tools := llm.Request{Tools: []llm.Tool{{Name: "f", Description: "Finds.", Schema: json.RawMessage(`{"type":"object"}`)}}}
	for _, test := range []struct {
		model, owner string
		request      llm.Request
		want         string
	}{
		{"openai:m", "", llm.Request{}, `{"model":"m","messages":` + hello + `}`},
		{"openai:gpt-5", "", full, `{"model":"gpt-5","max_completion_tokens":9,"temperature":0,
			"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi"}],
			"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":{"type":"object"},"strict":true}}}`},
		{"openai:m", "", tools, `{"model":"m","messages":` + hello + `,
			"tools":[{"type":"function","function":{"name":"f","description":"Finds.","parameters":{"type":"object"}}}]}`},
		{"openai:m", "", llm.Request{Grammar: yes}, `{"model":"m","messages":` + hello + `,"tool_choice":{"type":"custom","custom":{"name":"answer"}},
			"tools":[{"type":"custom","custom":{"name":"answer","description":"Gives the answer.",
			"format":{"type":"grammar","grammar":{"syntax":"lark","definition":"start: \"yes\""}}}}]}`},
		{"nebius:m", "", llm.Request{JSONObject: true, MaxTokens: 9, TopK: 50, Effort: "low"},
			`{"model":"m","messages":` + hello + `,"response_format":{"type":"json_object"},"max_tokens":9,"top_k":50,"reasoning_effort":"low"}`},
		{"openai:m", "llamacpp", llm.Request{JSONObject: true},
			`{"model":"m","messages":` + hello + `,"response_format":{"type":"json_object","schema":{"type":"object"}}}`},
		{"llamacpp:m", "", llm.Request{Grammar: yes}, `{"model":"m","messages":` + hello + `,"grammar":"root ::= \"yes\""}`},
		{"openai:m", "vllm", llm.Request{Grammar: yes}, `{"model":"m","messages":` + hello + `,"structured_outputs":{"grammar":"root ::= \"yes\""}}`},
		{"anthropic:m", "", full, `{"model":"m","system":"Be brief.","max_tokens":9,"temperature":0,"top_k":50,
			"messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]}],
			"output_config":{"format":{"type":"json_schema","schema":{"type":"object"}}}}`},
		{"anthropic:m", "", tools, `{"model":"m","max_tokens":8192,"messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]}],
			"tools":[{"name":"f","description":"Finds.","input_schema":{"type":"object"}}]}`},
		{"gemini:m", "", full, `{"systemInstruction":{"parts":[{"text":"Be brief."}]},"contents":[{"role":"user","parts":[{"text":"Hi"}]}],
			"generationConfig":{"maxOutputTokens":9,"temperature":0,"topK":50,"responseMimeType":"application/json","responseJsonSchema":{"type":"object"}}}`},
		{"gemini:m", "", tools, `{"contents":[{"role":"user","parts":[{"text":"Hi"}]}],
			"tools":[{"functionDeclarations":[{"name":"f","description":"Finds.","parametersJsonSchema":{"type":"object"}}]}]}`},
	} {
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "yes"}))
		server.Owner = test.owner
		test.request.Messages = llm.Prompt("Hi").Messages
		if reply, err := server.Client(t, test.model).Complete(t.Context(), test.request); err != nil || reply.Text != "yes" || reply.ToolCalls != nil {
			t.Fatalf("%s: got %+v, %v", test.model, reply, err)
		}
		var got, want any
		body := server.Requests()[0].Body
		if json.Unmarshal([]byte(body), &got) != nil || json.Unmarshal([]byte(test.want), &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s sent\n%s\nwant\n%s", test.model, body, test.want)
		}
	}
}

func TestAnthropicIsToldOfASharedPrefix(t *testing.T) {
	server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "42"}))
	request := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Data. Question?", Shared: len("Data.")}}}
	if _, err := server.Client(t, "anthropic:m").Complete(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	const want = `[{"cache_control":{"type":"ephemeral"},"text":"Data.","type":"text"},{"text":" Question?","type":"text"}]`
	if body := server.Requests()[0].Body; !strings.Contains(body, want) {
		t.Errorf("sent %s", body)
	}
}

func TestResponseBodies(t *testing.T) {
	for _, test := range []struct {
		model, body string
		usage       llm.Usage
		kind        llm.Kind
	}{
		{model: "xai:m", usage: llm.Usage{Input: 10, Output: 25, Reasoning: 20}, body: `{"choices":[{"message":{"content":"42"}}],
			"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":35,"completion_tokens_details":{"reasoning_tokens":20}}}`},
		{model: "vllm:m", usage: llm.Usage{Input: 10, Output: 5}, body: `{"choices":[{"message":{"content":"42","reasoning_content":"Hm.","tool_calls":[]}}],
			"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15,"prompt_tokens_details":null}}`},
		{model: "anthropic:m", usage: llm.Usage{Input: 111, Cached: 10, CacheWrite: 100, Output: 5}, body: `{"stop_reason":"end_turn",
			"content":[{"type":"thinking","thinking":"Hm.","signature":"c2ln"},{"type":"text","text":"4"},{"type":"text","text":"2"}],
			"usage":{"input_tokens":1,"cache_read_input_tokens":10,"cache_creation_input_tokens":100,"output_tokens":5}}`},
		{model: "gemini:m", usage: llm.Usage{Input: 10, Output: 25, Reasoning: 20}, body: `{
			"candidates":[{"content":{"parts":[{"text":"Hm.","thought":true},{"text":"42"}]},"finishReason":"STOP"}],
			"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"thoughtsTokenCount":20}}`},
		{model: "openrouter:m", kind: llm.ServerFault, body: `{"error":{"code":502,"message":"The provider is down"}}`},
		{model: "openai:m", kind: llm.Refused, body: `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`},
		{model: "openai:m", kind: llm.Empty, body: `{"choices":[{"message":{"content":null},"finish_reason":"stop"}]}`},
		{model: "anthropic:m", kind: llm.Refused, body: `{"content":[],"stop_reason":"refusal"}`},
		{model: "anthropic:m", kind: llm.Unfinished, body: `{"content":[{"type":"text","text":"42"}],"stop_reason":"schema_enforcement_failed"}`},
		{model: "gemini:m", kind: llm.Unfinished, body: `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`},
		{model: "gemini:m", body: `{"candidates":[{"content":{"parts":[{"text":"42"}]},"finishReason":"CONTINUATION"}]}`},
		{model: "gemini:m", kind: llm.Refused, body: `{"promptFeedback":{"blockReason":"SAFETY"}}`},
		{model: "gemini:m", kind: llm.Refused, body: `{"candidates":[{"finishReason":"RECITATION"}]}`},
	} {
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Body: test.body}))
		reply, err := server.Client(t, test.model).Complete(t.Context(), llm.Prompt("Hi"))
		if llm.KindOf(err) != test.kind || err == nil && (reply.Text != "42" || reply.Usage != test.usage) {
			t.Errorf("%s on %s: got %+v, %v", test.model, test.body, reply, err)
		}
	}
}

func TestConstraintThatCannotBeKeptIsUnsupported(t *testing.T) {
	for _, test := range []struct {
		model   string
		request llm.Request
	}{
		{"anthropic:m", llm.Request{Grammar: yes}},
		{"anthropic:m", llm.Request{JSONObject: true}},
		{"gemini:m", llm.Request{Grammar: yes}},
		{"ollama:m", llm.Request{Grammar: yes}},
		{"openai:m", llm.Request{Grammar: &llm.Grammar{GBNF: yes.GBNF}}},
		{"llamacpp:m", llm.Request{Grammar: &llm.Grammar{Lark: yes.Lark}}},
		{"llamacpp:m", llm.Request{Grammar: yes, Tools: []llm.Tool{{Name: "f"}}}},
	} {
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "yes"}))
		test.request.Messages = llm.Prompt("Hi").Messages
		if _, err := server.Client(t, test.model).Complete(t.Context(), test.request); llm.KindOf(err) != llm.Unsupported || len(server.Requests()) > 0 {
			t.Errorf("%s: got %v after %d requests", test.model, err, len(server.Requests()))
		}
	}
}

func TestIgnoredGrammarIsCaughtByOneCanary(t *testing.T) {
	server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "Hello!"}))
	server.IgnoreGrammars = true
	client, request := server.Client(t, "llamacpp:m"), llm.Prompt("Hi")
	request.Grammar = &llm.Grammar{GBNF: "# the root's \"\nroot ::= \"root\\\"\" [root\\]] root-b | root\nroot-b ::= \"b\""}
	for range 3 {
		if _, err := client.Complete(t.Context(), request); llm.KindOf(err) != llm.Unsupported {
			t.Fatalf("got %v", err)
		}
	}
	const renamed = "\n# the root's \"\ncanary-root ::= \"root\\\"\" [root\\]] root-b | canary-root\nroot-b ::= \"b\""
	if sent := server.Requests(); len(sent) != 1 || !strings.HasSuffix(sent[0].Grammar.GBNF, renamed) {
		t.Errorf("sent %d requests, the first with %s", len(sent), sent[0].Grammar.GBNF)
	}
}
