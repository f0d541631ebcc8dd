//go:build peers

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A call is one that the model makes. With a script, it is to Codex's code mode.
type call struct{ namespace, name, arguments, script string }

// A model makes its calls one in each turn, in any of the three providers' streams.
type model struct {
	*httptest.Server
	mu    sync.Mutex
	calls []call
	turn  int
	last  rawjson.Value // request
}

func newModel(t *testing.T, calls []call) *model {
	m := &model{calls: calls}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	var next *call
	if bytes.Contains(body, []byte(`"tools":[{`)) { // not a side request, as for a title
		if m.last = body; m.turn < len(m.calls) {
			next = &m.calls[m.turn]
		}
		m.turn++
	}
	var events []string
	switch id := fmt.Sprint("call_", m.turn); {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		events = anthropicEvents(id, next)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		events = responsesEvents(id, next)
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		events = geminiEvents(next)
	default:
		http.NotFound(w, r)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name := rawjson.Value(event).Get("type").Str(); name != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func anthropicEvents(id string, c *call) []string {
	block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
	if c != nil {
		block, reason = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, c.name), "tool_use"
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, c.arguments)
	}
	return []string{
		`{"type":"message_start","message":{"id":"m_` + id + `","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func responsesEvents(id string, c *call) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
	if c != nil && c.script != "" {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%q}`, id, c.script)
	} else if c != nil {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%q}`, id, c.namespace, c.name, c.arguments)
	}
	return []string{`{"type":"response.output_item.done","item":` + item + `}`, `{"type":"response.completed","response":{"id":"r_` + id + `"}}`}
}

func geminiEvents(c *call) []string {
	part := `{"text":"done"}`
	if c != nil {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, c.name, c.arguments)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}

// results returns the text that the model was sent for each call.
func (m *model) results() (texts []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	add := func(content rawjson.Value) {
		text := content.Str()
		for _, block := range content.Elements() {
			text += block.Get("text").Str()
		}
		texts = append(texts, text)
	}
	for _, message := range m.last.Get("messages").Elements() {
		for _, block := range message.Get("content").Elements() {
			if block.Get("type").Str() == "tool_result" {
				add(block.Get("content"))
			}
		}
	}
	for _, item := range m.last.Get("input").Elements() {
		if output := item.Get("output"); output != nil {
			add(output)
		}
	}
	for _, content := range m.last.Get("contents").Elements() {
		for _, part := range content.Get("parts").Elements() {
			for _, outputOrError := range part.Get("functionResponse", "response").Members() {
				add(outputOrError)
			}
		}
	}
	return texts
}
