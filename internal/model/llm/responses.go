package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// responsesWire is OpenAI's Responses API, the only one on which its newer models
// reason and call tools together. Nothing is stored there, so each request carries
// the reasoning back, encrypted.
type responsesWire struct{ chatWire }

const responsesPath = "responses"

type responsesRequest struct {
	Model           string   `json:"model"`
	Instructions    string   `json:"instructions,omitempty"`
	Input           []any    `json:"input"`
	Tools           []object `json:"tools,omitempty"`
	ToolChoice      object   `json:"tool_choice,omitempty"`
	Text            object   `json:"text,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	TopP            *float64 `json:"top_p,omitempty"`
	Reasoning       object   `json:"reasoning,omitempty"`
	Include         []string `json:"include,omitempty"`
	Store           bool     `json:"store"`
}

func (responsesWire) encode(t target, r Request) (string, any, error) {
	body := responsesRequest{Model: t.model, Instructions: r.System, MaxOutputTokens: r.MaxTokens, Temperature: r.Temperature, TopP: r.TopP}
	if r.Effort != "" {
		body.Reasoning = object{"effort": r.Effort}
	}
	for _, m := range r.Messages {
		body.addMessage(m)
	}
	for _, tool := range r.Tools { // strict would refuse most tools' schemas
		body.Tools = append(body.Tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.schema(), "strict": false})
	}
	if len(r.Tools) > 0 && !strings.HasPrefix(t.model, "gpt-4") && !strings.HasPrefix(t.model, "gpt-3") { // which do not reason
		body.Include = []string{"reasoning.encrypted_content"}
	}
	switch {
	case r.Schema != nil:
		body.Text = object{"format": object{"type": "json_schema", "name": "answer", "schema": r.Schema, "strict": true}}
	case r.JSONObject:
		body.Text = object{"format": object{"type": "json_object"}}
	case r.Grammar != nil && r.Grammar.Lark == "":
		return "", nil, noGrammar(t)
	case r.Grammar != nil:
		format := object{"type": "grammar", "syntax": "lark", "definition": r.Grammar.Lark}
		body.Tools = []object{{"type": "custom", "name": grammarTool, "description": "Gives the answer.", "format": format}}
		body.ToolChoice = object{"type": "custom", "name": grammarTool}
	}
	return responsesPath, body, nil
}

func (body *responsesRequest) addMessage(m Message) {
	var items []json.RawMessage
	if json.Unmarshal(m.Native, &items) == nil { // a turn that chat completions wrote is an object
		for _, item := range items {
			body.Input = append(body.Input, item)
		}
		return
	}
	for _, result := range m.ToolResults {
		body.Input = append(body.Input, object{"type": "function_call_output", "call_id": result.CallID, "output": result.Text})
	}
	if m.Text != "" {
		body.Input = append(body.Input, object{"role": m.Role, "content": m.Text})
	}
	for _, call := range m.ToolCalls {
		body.Input = append(body.Input, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": string(call.object())})
	}
}

type responsesResponse struct {
	Status     string                  `json:"status"`
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Output     json.RawMessage         `json:"output"`
	Usage      struct {
		Input         int           `json:"input_tokens"`
		Output        int           `json:"output_tokens"`
		InputDetails  inputDetails  `json:"input_tokens_details"`
		OutputDetails outputDetails `json:"output_tokens_details"`
	} `json:"usage"`
}

type responsesItem struct {
	Type, Name, Arguments, Input string
	CallID                       string `json:"call_id"`
	Content                      []struct{ Text, Refusal string }
}

func (responsesWire) decode(_ target, r Request, body []byte) (Reply, error) {
	var response responsesResponse
	if err := unmarshal(body, &response); err != nil {
		return Reply{}, err
	} else if response.Status == "failed" {
		return Reply{}, errorf(ServerFault, "%s", errorMessage(string(body)))
	}
	var items []responsesItem
	if json.Unmarshal(response.Output, &items) != nil {
		return Reply{}, malformed(body)
	}
	u := response.Usage
	reply := Reply{Usage: Usage{Input: u.Input, Cached: u.InputDetails.Cached, CacheWrite: u.InputDetails.CacheWrite, Output: u.Output, Reasoning: u.OutputDetails.Reasoning}}
	switch reason := response.Incomplete.Reason; {
	case reason == "max_output_tokens":
		reply.CutOff = true
	case reason == "content_filter":
		return Reply{}, refusal(reason, reply.Usage)
	case response.Status != "completed" && response.Status != "":
		return Reply{}, unfinished(cmp.Or(reason, response.Status), reply.Usage)
	}
	for _, item := range items {
		switch item.Type {
		case "message":
			for _, part := range item.Content {
				if part.Refusal != "" {
					return Reply{}, refusal(part.Refusal, reply.Usage)
				}
				reply.Text += part.Text
			}
		case "function_call":
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: item.CallID, Name: item.Name, Arguments: cmp.Or(item.Arguments, "{}")})
			reply.Native = response.Output
		case "custom_tool_call":
			reply.Message = Message{Text: item.Input}
			return reply, nil
		}
	}
	if r.Grammar != nil && !reply.CutOff {
		return Reply{}, ignoredGrammar(reply.Usage)
	}
	return reply, nil
}

func ignoredGrammar(usage Usage) *Error {
	return &Error{Kind: Unsupported, Status: http.StatusOK, Message: "the server ignored the custom tool that holds the grammar", Usage: usage}
}
