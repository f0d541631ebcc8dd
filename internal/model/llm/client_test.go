package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

// eachWire runs a test once for each wire format.
func eachWire(t *testing.T, test func(t *testing.T, model string)) {
	for _, model := range []string{"openai:m", "anthropic:m", "gemini:m"} {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			test(t, model)
		})
	}
}

func newClient(t *testing.T, name string, options llm.Options) *llm.Client {
	t.Helper()
	model, err := llm.ParseModel(name)
	if err != nil {
		t.Fatal(err)
	}
	client, err := llm.New(model, options)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestUsageMeansTheSameEverywhere(t *testing.T) {
	eachWire(t, func(t *testing.T, model string) {
		usage := llm.Usage{Input: 100, Cached: 60, Output: 30, Reasoning: 20}
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "42", Usage: usage}))
		reply, err := server.Client(t, model).Complete(t.Context(), llm.Prompt("How many?"))
		if err != nil || reply.Text != "42" || reply.Usage != usage || reply.CutOff {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestToolLoopSendsSignaturesBack(t *testing.T) {
	eachWire(t, func(t *testing.T, model string) {
		const arguments = `{"id":12345678901234567890}`
		server := llmtest.Start(t, llmtest.Sequence(
			llmtest.Response{ToolCalls: []llm.ToolCall{{Name: "get", Arguments: arguments}, {Name: "list"}}},
			llmtest.Response{Text: "done"},
		))
		client := server.Client(t, model)
		request := llm.Prompt("Look it up.")
		request.Tools = []llm.Tool{{Name: "get"}, {Name: "list"}}
		reply, err := client.Complete(t.Context(), request)
		if err != nil || len(reply.ToolCalls) != 2 || reply.ToolCalls[0].Arguments != arguments {
			t.Fatalf("got %+v, %v", reply, err)
		}
		// A resumed run has the reply only as it was stored.
		var stored llm.Reply
		if text, _ := json.Marshal(reply); json.Unmarshal(text, &stored) != nil {
			t.Fatalf("cannot read back %s", text)
		}
		results := []llm.ToolResult{stored.ToolCalls[0].Result("found", false), stored.ToolCalls[1].Result("broken", true)}
		request.Messages = append(request.Messages, stored.Message, llm.Message{Role: llm.User, ToolResults: results})
		if reply, err = client.Complete(t.Context(), request); err != nil || reply.Text != "done" {
			t.Fatalf("got %+v, %v", reply, err)
		}
		seen := server.Requests()[1].Messages[2].ToolResults
		if len(seen) != 2 || seen[0].Name != "get" || seen[0].Text != "found" || seen[1].Name != "list" || seen[1].Text != "broken" {
			t.Errorf("the model saw %+v", seen)
		}
	})
}

func TestFailuresAreTypedAndOnlyTransientOnesRetried(t *testing.T) {
	const retried = 3
	tests := map[string]struct {
		response llmtest.Response
		kind     llm.Kind
		attempts int
	}{
		"429":        {llmtest.Response{Status: 429}, llm.RateLimited, retried},
		"429 a day":  {llmtest.Response{Status: 429, Header: http.Header{"Retry-After": {"86400"}}}, llm.RateLimited, 1},
		"no credit":  {llmtest.Response{Status: 429, Text: "insufficient_quota"}, llm.Unauthorized, 1},
		"500":        {llmtest.Response{Status: 500}, llm.ServerFault, retried},
		"502 page":   {llmtest.Response{Status: 502, Body: "<html>Bad Gateway</html>"}, llm.ServerFault, retried},
		"401":        {llmtest.Response{Status: 401}, llm.Unauthorized, 1},
		"moderation": {llmtest.Response{Status: 403, Text: "flagged by moderation"}, llm.Refused, 1},
		"404":        {llmtest.Response{Status: 404}, llm.NotFound, 1},
		"400":        {llmtest.Response{Status: 400}, llm.Rejected, 1},
		"too long":   {llmtest.Response{Status: 400, Text: "prompt is too long"}, llm.TooLong, 1},
		"empty":      {llmtest.Response{}, llm.Empty, 1},
		"blank":      {llmtest.Response{Text: " \n"}, llm.Empty, 1},
		"not JSON":   {llmtest.Response{Body: "<html>"}, llm.Malformed, 1},
		"other JSON": {llmtest.Response{Body: `{"ok":true}`}, llm.Malformed, 1},
	}
	eachWire(t, func(t *testing.T, model string) {
		for name, test := range tests {
			server := llmtest.Start(t, llmtest.Sequence(test.response))
			_, err := server.Client(t, model).Complete(t.Context(), llm.Prompt("Hello"))
			if attempts := len(server.Requests()); llm.KindOf(err) != test.kind || attempts != test.attempts {
				t.Errorf("%s: %s (%v) after %d attempts, want %s after %d", name, llm.KindOf(err), err, attempts, test.kind, test.attempts)
			}
		}
	})
}

func TestCutOffIsAReplyEvenIfEmpty(t *testing.T) {
	eachWire(t, func(t *testing.T, model string) {
		for _, text := range []string{"The ans", ""} {
			server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: text, CutOff: true}))
			if reply, err := server.Client(t, model).Complete(t.Context(), llm.Prompt("Hello")); err != nil || !reply.CutOff || reply.Text != text {
				t.Errorf("got %+v, %v", reply, err)
			}
		}
	})
}

func TestHangTimesOut(t *testing.T) {
	eachWire(t, func(t *testing.T, model string) {
		options := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Hang: true})).Options()
		retries := 0
		options.Timeout, options.OnRetry = 20*time.Millisecond, func(*llm.Error, time.Duration) { retries++ }
		if _, err := newClient(t, model, options).Complete(t.Context(), llm.Prompt("Hello")); llm.KindOf(err) != llm.Timeout || retries != 2 {
			t.Errorf("got %v after %d retries", err, retries)
		}
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	const wait = 50 * time.Millisecond
	for name, refusal := range map[string]llmtest.Response{
		"seconds":      {Status: 429, Header: http.Header{"Retry-After": {"0.05"}}},
		"milliseconds": {Status: 503, Header: http.Header{"Retry-After-Ms": {"50"}, "Retry-After": {"1000"}}},
		"RetryInfo":    {Status: 429, Body: `{"error":{"details":[{"@type":"google.rpc.RetryInfo","retryDelay":"0.05s"}]}}`},
	} {
		server := llmtest.Start(t, llmtest.Sequence(refusal, llmtest.Response{Text: "42"}))
		start := time.Now()
		reply, err := server.Client(t, "gemini:m").Complete(t.Context(), llm.Prompt("Hello"))
		if took := time.Since(start); err != nil || reply.Text != "42" || took < wait {
			t.Errorf("%s: got %+v, %v after %v", name, reply, err, took)
		}
	}
}

func TestInterruptEndsAWaitUntilADate(t *testing.T) {
	date := time.Now().Add(5 * time.Minute).UTC().Format(http.TimeFormat)
	options := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Status: 429, Header: http.Header{"Retry-After": {date}}})).Options()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var wait time.Duration
	options.OnRetry = func(_ *llm.Error, d time.Duration) { wait = d; cancel() }
	if _, err := newClient(t, "openai:m", options).Complete(ctx, llm.Prompt("Hello")); !errors.Is(err, context.Canceled) || wait < 4*time.Minute {
		t.Errorf("got %v, with a wait of %v", err, wait)
	}
}

func TestRateLimitsSpaceRequests(t *testing.T) {
	for _, limit := range []llm.Options{{RequestsPerMinute: 3000}, {TokensPerMinute: 3000 * 1000}} {
		options := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "42"})).Options()
		options.RequestsPerMinute, options.TokensPerMinute = limit.RequestsPerMinute, limit.TokensPerMinute
		client, start := newClient(t, "openai:m", options), time.Now()
		for range 4 {
			if _, err := client.Complete(t.Context(), llm.Prompt(strings.Repeat("abc", 1000))); err != nil {
				t.Fatal(err)
			}
		}
		if took := time.Since(start); took < 60*time.Millisecond {
			t.Errorf("%+v: four requests took only %v", limit, took)
		}
	}
}

func TestStoppedServerFailsAtOnce(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	options := llm.Options{BaseURL: server.URL, Getenv: func(string) string { return "" }, Retries: 3}
	options.OnRetry = func(*llm.Error, time.Duration) { t.Fatal("it retried") }
	if _, err := newClient(t, "llamacpp:m", options).Complete(t.Context(), llm.Prompt("Hello")); llm.KindOf(err) != llm.Unreachable {
		t.Errorf("got %v", err)
	}
}

func TestEchoedKeyIsRemoved(t *testing.T) {
	for _, response := range []llmtest.Response{
		{Status: 401, Text: "Incorrect key: " + llmtest.Key},
		{Status: 500, Text: strings.Repeat("x", 390) + llmtest.Key},
		{Body: strings.Repeat("x", 390) + llmtest.Key},
		{Text: "Your key is " + llmtest.Key},
	} {
		reply, err := llmtest.Start(t, llmtest.Sequence(response)).Client(t, "openai:m").Complete(t.Context(), llm.Prompt("Hello"))
		text := reply.Text
		if err != nil {
			text = err.Error()
		}
		if strings.Contains(text, llmtest.Key[:8]) || !strings.Contains(text, "[key]") {
			t.Errorf("got %q", text)
		}
	}
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "42"}))
	server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Status: 307, Header: http.Header{"Location": {elsewhere.URL + "/v1/messages"}}}))
	if _, err := server.Client(t, "anthropic:m").Complete(t.Context(), llm.Prompt("Hello")); err == nil || len(elsewhere.Requests()) > 0 {
		t.Errorf("got %v, and %d requests elsewhere", err, len(elsewhere.Requests()))
	}
}

func TestEachProviderSendsItsOwnKey(t *testing.T) {
	for provider, want := range map[string][2]string{
		"openai": {"Authorization", "Bearer OPENAI_API_KEY"}, "anthropic": {"X-Api-Key", "ANTHROPIC_API_KEY"},
		"gemini": {"X-Goog-Api-Key", "GEMINI_API_KEY"}, "openrouter": {"Authorization", "Bearer OPENROUTER_API_KEY"},
		"nebius": {"Authorization", "Bearer NEBIUS_API_KEY"}, "xai": {"Authorization", "Bearer XAI_API_KEY"},
		"llama.cpp": {"Authorization", "Bearer LLAMA_API_KEY"}, "vllm": {"Authorization", "Bearer VLLM_API_KEY"},
		"ollama": {"Authorization", "Bearer OLLAMA_API_KEY"},
	} {
		server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "42"}))
		client := newClient(t, provider+":org/m:7b", llm.Options{BaseURL: server.URL, SendKey: true, Getenv: func(name string) string { return name + "\n" }})
		if _, err := client.Complete(t.Context(), llm.Prompt("Hello")); err != nil {
			t.Fatalf("%s: %v", provider, err)
		}
		if got := server.Requests()[0].Header.Get(want[0]); got != want[1] {
			t.Errorf("%s sent %s: %q", provider, want[0], got)
		}
	}
}

// No request is made: New and CheckKey only read the environment.
func TestKnownHostTakesItsOwnersKey(t *testing.T) {
	onlyOpenAI := func(name string) string { return map[string]string{"OPENAI_API_KEY": llmtest.Key}[name] }
	for address, variable := range map[string]string{
		"https://openrouter.ai/api/v1": "OPENROUTER_API_KEY", "https://API.X.AI./v1": "XAI_API_KEY",
		"https://api.studio.nebius.ai/v1": "NEBIUS_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai": "GEMINI_API_KEY",
	} {
		err := newClient(t, "openai:m", llm.Options{BaseURL: address, Getenv: onlyOpenAI}).CheckKey()
		if err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("%s: got %v, want a request for %s", address, err, variable)
		}
	}
}

func TestBaseURLAsPeopleWriteIt(t *testing.T) {
	server := llmtest.Start(t, llmtest.Sequence(llmtest.Response{Text: "42"}))
	options := server.Options()
	for _, path := range []string{"", "/", "/v1", "/v1/", "/v1/chat/completions"} {
		options.BaseURL = server.URL + path
		if _, err := newClient(t, "openai:m", options).Complete(t.Context(), llm.Prompt("Hello")); err != nil {
			t.Errorf("%q: %v", path, err)
		}
	}
	for _, address := range []string{"localhost:8080", "ftp://localhost", "http://", "://"} {
		if _, err := llm.New(llm.Model{Provider: "vllm", Name: "m"}, llm.Options{BaseURL: address, Getenv: options.Getenv}); err == nil {
			t.Errorf("%q was accepted", address)
		}
	}
}
