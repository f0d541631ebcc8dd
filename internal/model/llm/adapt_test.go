package llm_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

// twoTurns has the model call a tool and then answer, and returns the last request.
func twoTurns(t *testing.T, server *llmtest.Server, model string) llmtest.Request {
	t.Helper()
	client, request := server.Client(t, model), llm.Prompt("Hi")
	request.Tools, request.Effort = []llm.Tool{{Name: "f"}}, "low"
	reply, err := client.Complete(t.Context(), request)
	if err != nil || len(reply.ToolCalls) != 1 {
		t.Fatalf("got %+v, %v", reply, err)
	}
	request.Messages = append(request.Messages, reply.Message, llm.Message{Role: llm.User, ToolResults: []llm.ToolResult{reply.ToolCalls[0].Result("7", false)}})
	if reply, err = client.Complete(t.Context(), request); err != nil || reply.Text != "Seven" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	return server.Requests()[len(server.Requests())-1]
}

func TestAModelThatRefusesToolsOnChatIsAskedThroughResponses(t *testing.T) {
	server := llmtest.Start(t, llmtest.Sequence(
		llmtest.Response{Status: 400, Text: "Tools with reasoning need /v1/responses."},
		llmtest.Response{ToolCalls: []llm.ToolCall{{Name: "f"}}},
		llmtest.Response{Text: "Seven"},
	))
	const want = `{"model":"gpt-9","input":[{"content":"Hi","role":"user"},` +
		`{"encrypted_content":"c2lnbmVk","id":"rs_1","summary":[],"type":"reasoning"},{"arguments":"{}","call_id":"call_1_0","name":"f","type":"function_call"},` +
		`{"call_id":"call_1_0","output":"7","type":"function_call_output"}],` +
		`"tools":[{"description":"","name":"f","parameters":{"type":"object","properties":{}},"strict":false,"type":"function"}],` +
		`"reasoning":{"effort":"low"},"include":["reasoning.encrypted_content"],"store":false}`
	if last := twoTurns(t, server, "openai:gpt-9"); last.Number != 3 || last.Path != "/v1/responses" || last.Body != want {
		t.Errorf("request %d went to %s:\n%s", last.Number, last.Path, last.Body)
	}
}

func TestResponsesThatAreNoPlainAnswer(t *testing.T) {
	const said = `"output":[{"type":"reasoning","content":[{"text":"Hm."}]},{"type":"message","content":[{"text":"4"}]}]`
	for body, want := range map[string]llm.Kind{
		`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},` + said + `}`:           "",
		`{"status":"incomplete","incomplete_details":{"reason":"content_filter"},` + said + `}`:              llm.Refused,
		`{"status":"incomplete","incomplete_details":{"reason":"reasoning_deadline_exceeded"},` + said + `}`: llm.Unfinished,
		`{"status":"completed","output":[{"type":"message","content":[{"refusal":"No."}]}]}`:                 llm.Refused,
		`{"status":"failed","error":{"message":"Down."},"output":[]}`:                                        llm.ServerFault,
	} {
		options := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Body: body})).Options()
		options.BaseURL += "/v1/responses"
		client, _ := llm.New(llm.Model{Provider: "openai", Name: "m"}, options)
		if reply, err := client.Complete(t.Context(), llm.Prompt("Hi")); llm.KindOf(err) != want || err == nil && (!reply.CutOff || reply.Text != "4") {
			t.Errorf("%s: got %+v, %v", body, reply, err)
		}
	}
}

func TestReasoningGoesBackWithAToolsResult(t *testing.T) {
	const call = `{"choices":[{"message":{"role":"assistant","reasoning":"Use f.","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}}]}`
	server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Body: call}, llmtest.Response{Text: "Seven"}))
	if body := twoTurns(t, server, "ollama:m").Body; !strings.Contains(body, `"reasoning":"Use f."`) {
		t.Errorf("sent %s", body)
	}
}

func TestOnlyOptionalSamplingIsGivenUp(t *testing.T) {
	server := llmtest.Start(t, func(r llmtest.Request) llmtest.Response {
		if strings.Contains(r.Body, "temperature") || strings.Contains(r.Body, "top_") {
			return llmtest.Response{Status: 400, Text: "This model takes no `temperature`."}
		}
		return llmtest.Response{Text: "42"}
	})
	options, warnings := server.Options(), 0
	options.Warn = func(string) { warnings++ }
	client, _ := llm.New(llm.Model{Provider: "anthropic", Name: "m"}, options)
	request := llm.Prompt("Hi")
	request.Temperature, request.TopP, request.TopK = new(0.0), new(1.0), 50
	for _, optional := range []bool{true, true, false} {
		request.SamplingIsOptional = optional
		if _, err := client.Complete(t.Context(), request); (err == nil) != optional {
			t.Errorf("optional is %t: %v", optional, err)
		}
	}
	if n := len(server.Requests()); n != 4 || warnings != 1 {
		t.Errorf("%d requests and %d warnings", n, warnings)
	}
}

func TestAnthropicGetsBoundsAsDescriptions(t *testing.T) {
	server, request := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "{}"})), llm.Prompt("Hi")
	request.Schema = json.RawMessage(`{"type":"object","properties":{"minimum":{"type":"integer","minimum":1,"description":"A count"},
		"tags":{"type":"array","minItems":1,"maxItems":3,"items":{"oneOf":[{"type":"string","maxLength":9,"format":"date"},{"const":{"maximum":2}}]}}}}`)
	const want = `{"type":"object","properties":{"minimum":{"type":"integer","description":"A count; minimum: 1"},` +
		`"tags":{"type":"array","minItems":1,"items":{"anyOf":[{"type":"string","format":"date","description":"maxLength: 9"},{"const":{"maximum":2}}]},` +
		`"description":"maxItems: 3"}},"additionalProperties":false}`
	if _, err := server.Client(t, "anthropic:m").Complete(t.Context(), request); err != nil || string(server.Requests()[0].Schema) != want {
		t.Errorf("sent %s: %v", server.Requests()[0].Schema, err)
	}
}

func TestTheServerHasTheLastWordOnRetrying(t *testing.T) {
	for _, c := range []struct {
		status   int
		header   string
		requests int
	}{{409, "", 3}, {400, "true", 3}, {503, "false", 1}, {400, "", 1}} {
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Status: c.status, Header: http.Header{"X-Should-Retry": {c.header}}}))
		if _, err := server.Client(t, "openai:m").Complete(t.Context(), llm.Prompt("Hi")); err == nil || len(server.Requests()) != c.requests {
			t.Errorf("%+v: %d requests, and %v", c, len(server.Requests()), err)
		}
	}
}

func TestAHostedProvidersKeyGoesElsewhereOnlyOnRequest(t *testing.T) {
	for provider, sent := range map[string]bool{"openai": false, "anthropic": false, "gemini": false, "openrouter": false, "vllm": true} {
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Status: 401}))
		options := server.Options()
		options.SendKey = false
		client, _ := llm.New(llm.Model{Provider: provider, Name: "m"}, options)
		_, err := client.Complete(t.Context(), llm.Prompt("Hi"))
		headers, _ := json.Marshal(server.Requests()[0].Header)
		if strings.Contains(string(headers), llmtest.Key) != sent || strings.Contains(err.Error(), "only with") == sent {
			t.Errorf("%s sent %s: %v", provider, headers, err)
		}
	}
}

func TestAnyRefusalTellsOfAKeyThatWasWithheld(t *testing.T) {
	for _, status := range []int{400, 403, 404, 407, 429, 500} {
		for _, key := range []string{"", llmtest.Key} {
			options := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Status: status})).Options()
			options.SendKey, options.Retries, options.Getenv = false, 0, func(string) string { return key }
			client, _ := llm.New(llm.Model{Provider: "openai", Name: "m"}, options)
			if _, err := client.Complete(t.Context(), llm.Prompt("Hi")); strings.Contains(err.Error(), "only with") != (key != "" || status == 403) {
				t.Errorf("with the key %q: %v", key, err)
			}
		}
	}
}

func TestUsageThatCannotBeTrue(t *testing.T) {
	request := llm.Prompt(strings.Repeat("word ", 4000)) // 5,000 at four bytes each
	for usage, want := range map[llm.Usage]llm.Kind{
		{Input: 6100}: "", {Input: 4300}: "", {Input: 20_000}: "", {Output: 5}: "",
		{Input: 2050}: llm.Truncated, {Input: 4096}: llm.Truncated, {Input: 3000}: llm.Truncated,
		{Input: -1}: llm.Malformed, {Input: 6000, Output: -5}: llm.Malformed, {Input: 1 << 30}: llm.Malformed,
	} {
		var got llm.Kind
		if failure := request.CheckUsage(usage, 6000); failure != nil {
			got = failure.Kind
		}
		if got != want {
			t.Errorf("%+v is %q, want %q", usage, got, want)
		}
	}
}
