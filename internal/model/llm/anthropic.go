package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// anthropicWire is Anthropic's messages API.
type anthropicWire struct{}

const (
	anthropicVersion   = "2023-06-01" // later versions refuse a temperature
	anthropicMaxTokens = 8192         // the API has no default
)

type anthropicRequest struct {
	Model        string   `json:"model"`
	System       string   `json:"system,omitempty"`
	Messages     []object `json:"messages"`
	Tools        []object `json:"tools,omitempty"`
	MaxTokens    int      `json:"max_tokens,omitempty"`
	Temperature  *float64 `json:"temperature,omitempty"`
	TopP         *float64 `json:"top_p,omitempty"`
	TopK         int      `json:"top_k,omitempty"`
	OutputConfig object   `json:"output_config,omitempty"`
}

func (anthropicWire) authorize(header http.Header, key string) {
	header.Set("Anthropic-Version", anthropicVersion)
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func (anthropicWire) encode(t target, r Request) (string, any, error) {
	switch {
	case r.Grammar != nil:
		return "", nil, noGrammar(target{server: anthropic})
	case r.JSONObject:
		return "", nil, errorf(Unsupported, "anthropic constrains JSON only by a schema")
	}
	body := anthropicRequest{
		Model: t.model, System: r.System, OutputConfig: object{},
		MaxTokens: cmp.Or(r.MaxTokens, anthropicMaxTokens), Temperature: r.Temperature, TopK: r.TopK,
	}
	if r.Temperature == nil { // the API refuses the two together
		body.TopP = r.TopP
	}
	if r.Schema != nil {
		body.OutputConfig["format"] = object{"type": "json_schema", "schema": anthropicSchema(r.Schema)}
	}
	if r.Effort != "" {
		body.OutputConfig["effort"] = r.Effort
	}
	for _, m := range r.Messages {
		body.Messages = append(body.Messages, object{"role": m.Role, "content": anthropicContent(m)})
	}
	for _, tool := range r.Tools {
		body.Tools = append(body.Tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.schema()})
	}
	return "messages", body, nil
}

func anthropicContent(m Message) any {
	if m.Native != nil {
		return m.Native
	}
	var blocks []object
	for _, result := range m.ToolResults {
		blocks = append(blocks, object{"type": "tool_result", "tool_use_id": result.CallID, "content": result.Text, "is_error": result.IsError})
	}
	if prefix := m.Text[:m.Shared]; prefix != "" {
		blocks = append(blocks, object{"type": "text", "text": prefix, "cache_control": object{"type": "ephemeral"}})
	}
	if rest := m.Text[m.Shared:]; rest != "" {
		blocks = append(blocks, object{"type": "text", "text": rest})
	}
	for _, call := range m.ToolCalls {
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.object()})
	}
	return blocks
}

type anthropicResponse struct {
	Content    json.RawMessage `json:"content"`
	StopReason string          `json:"stop_reason"`
	Usage      struct {
		Uncached      int `json:"input_tokens"`
		CacheRead     int `json:"cache_read_input_tokens"`
		CacheCreation int `json:"cache_creation_input_tokens"`
		Output        int `json:"output_tokens"`
		OutputDetails struct {
			Thinking int `json:"thinking_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type anthropicBlock struct {
	Type  string          `json:"type"`
	Text  string          `json:"text"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

func (anthropicWire) decode(_ target, _ Request, body []byte) (Reply, error) {
	var response anthropicResponse
	if err := unmarshal(body, &response); err != nil {
		return Reply{}, err
	}
	var blocks []anthropicBlock
	if json.Unmarshal(response.Content, &blocks) != nil {
		return Reply{}, malformed(body)
	}
	u := response.Usage
	reply := Reply{
		Usage: Usage{
			Input: u.Uncached + u.CacheRead + u.CacheCreation, Cached: u.CacheRead, CacheWrite: u.CacheCreation,
			Output: u.Output, Reasoning: u.OutputDetails.Thinking,
		},
		CutOff: response.StopReason == "max_tokens" || response.StopReason == "model_context_window_exceeded",
	}
	switch response.StopReason {
	case "refusal":
		return Reply{}, refusal(response.StopReason, reply.Usage)
	case "schema_enforcement_failed", "pause_turn":
		return Reply{}, unfinished(response.StopReason, reply.Usage)
	}
	for _, block := range blocks {
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: block.ID, Name: block.Name, Arguments: cmp.Or(string(block.Input), "{}")})
		default: // signed thinking
			reply.Native = response.Content
		}
	}
	return reply, nil
}
