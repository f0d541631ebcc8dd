//go:build peers

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/measure/traffic"
)

const gatewayTurns = 20

// converseThroughReplicas returns what a client of converse.py printed, and the
// report on the store that its two gateways shared.
func converseThroughReplicas(t *testing.T, client, upstream string) (string, traffic.Report) {
	db := filepath.Join(t.TempDir(), "calls.db")
	first, stopFirst := startGateway(t, "--upstream", upstream, "--db", db)
	second, stopSecond := startGateway(t, "--upstream", upstream, "--db", db)
	var said strings.Builder
	cmd := exec.CommandContext(t.Context(), testenv.Peer(t, "providers", "python", "bin", "python"), "testdata/gateway/converse.py", client, first, second)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, &said
	out, err := cmd.Output()
	if warnings := stopFirst() + stopSecond(); err != nil || warnings != "" {
		t.Fatalf("%v\n%s\n%s", err, &said, warnings)
	}
	return string(out), gatewayReport(t, db)
}

// A scriptedAPI streams a call on each turn, and at last a text. Its events are one to
// a line, with TOOL and TURN to fill in. Each turn has 100 tokens of input, 60 of them cached.
type scriptedAPI struct{ client, history, signature, call, end string }

var scriptedAPIs = []scriptedAPI{
	{"chat", "messages", "", `
{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"call_TURN","type":"function","function":{"name":"TOOL","arguments":"{\"page\""}}]}}]}
{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":":TURN}"}}]},"finish_reason":"tool_calls"}]}
{"id":"c","object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60}}}
[DONE]`, `
{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant","content":"Done."},"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60}}}
[DONE]`},
	{"responses", "input", "c2lnbmVk", `
{"type":"response.created","response":{"output":[],"usage":null}}
{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_TURN","summary":[],"encrypted_content":"c2lnbmVk"},{"type":"function_call","call_id":"call_TURN","name":"TOOL","arguments":"{\"page\":TURN}"}],"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":7}}}`, `
{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"output_text","text":"Done."}]}],"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":7}}}`},
	{"messages", "messages", "c2lnbmVk", `
{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":1}}}
{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"Next.","signature":""}}
{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmVk"}}
{"type":"content_block_stop","index":0}
{"type":"ping"}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_TURN","name":"TOOL","input":{}}}
{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"page\":TURN}"}}
{"type":"content_block_stop","index":1}
{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}
{"type":"message_stop"}`, `
{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":1}}}
{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Done."}}
{"type":"content_block_stop","index":0}
{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":7}}
{"type":"message_stop"}`},
	{"gemini", "contents", "c2lnbmVk", `
{"candidates":[{"content":{"role":"model","parts":[{"text":"Next."}]}}],"usageMetadata":{"promptTokenCount":100}}
{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"TOOL","args":{"page":TURN}},"thoughtSignature":"c2lnbmVk"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":7}}`, `
{"candidates":[{"content":{"role":"model","parts":[{"text":"Done."}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":7}}`},
}

func (api scriptedAPI) answer(w http.ResponseWriter, turn int) {
	events := api.end
	if turn < gatewayTurns {
		events = strings.NewReplacer("TURN", fmt.Sprint(turn), "TOOL", []string{"list_users", "read_file"}[turn%2]).Replace(api.call)
	}
	w.Header().Set("Content-Type", sse.MediaType)
	for event := range strings.SplitSeq(strings.TrimSpace(events), "\n") {
		if name := rawjson.Value(event).Get("type").Str(); name != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
		w.(http.Flusher).Flush()
	}
}

func TestPeerSDKsConverseThroughTheGateway(t *testing.T) {
	for _, api := range scriptedAPIs {
		t.Run(api.client, func(t *testing.T) {
			var mu sync.Mutex
			var requests []rawjson.Value
			provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				if !strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Header.Get("X-Goog-Api-Key"), "dummy") {
					t.Errorf("no key in %v", r.Header)
				}
				body, _ := io.ReadAll(r.Body)
				api.answer(w, len(requests))
				requests = append(requests, body)
			}))
			defer provider.Close()
			said, report := converseThroughReplicas(t, api.client, provider.URL)
			if provider.Close(); said != "Done." || len(requests) != gatewayTurns+1 {
				t.Fatalf("it said %q after %d requests", said, len(requests))
			}
			history := ""
			for turn, request := range requests {
				next := strings.ReplaceAll(string(request.Get(api.history)), `,"cache_control":{"type":"ephemeral"}`, "")
				if tools := string(request.Get("tools")); !strings.HasPrefix(next, history) || tools != string(requests[0].Get("tools")) || strings.Contains(tools, "$defs") {
					t.Fatalf("turn %d, with %s:\n%s\ndoes not start with\n%s", turn, tools, next, history)
				}
				history = strings.TrimSuffix(next, "]")
			}
			if shaped := strings.Count(history, "# dense"); shaped != gatewayTurns/2 || api.signature != "" && strings.Count(history, api.signature) != gatewayTurns {
				t.Errorf("%d results are shaped in %s", shaped, history)
			}
			const asked = gatewayTurns + 1
			if b := report.Billed[0]; report.Total.Calls != gatewayTurns || b.Requests != asked || b.Input != 100*asked || b.CacheRead != 60*asked || b.Output != 7*asked || b.Dollars == nil {
				t.Errorf("%d calls, billed %+v", report.Total.Calls, b)
			}
		})
	}
}

func TestPeerLlamaKeepsItsCacheBehindTheGateway(t *testing.T) {
	said, report := converseThroughReplicas(t, "llama", testenv.Llama(t))
	var turns [][2]int // prompt and cached tokens
	if err := json.Unmarshal([]byte(said), &turns); err != nil || len(turns) != gatewayTurns {
		t.Fatalf("%v: %s", err, said)
	}
	input, cached, previous := 0, 0, 0
	for i, turn := range turns {
		if turn[1] < previous {
			t.Errorf("turn %d found %d tokens cached, of the %d before it", i, turn[1], previous)
		}
		input, cached, previous = input+turn[0], cached+turn[1], turn[0]
	}
	// Each byte is a token of this model's, and each result had over a thousand.
	if b := report.Billed[0]; b.Input != input || b.CacheRead != cached || report.Total.Calls != gatewayTurns || previous > 600*gatewayTurns {
		t.Errorf("%d calls, billed %+v; the client saw %v", report.Total.Calls, b, turns)
	}
	t.Logf("prompt and cached tokens: %v", turns)
}
