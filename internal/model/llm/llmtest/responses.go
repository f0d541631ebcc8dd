package llmtest

import (
	"encoding/json"

	"github.com/tokpare/tokpare/internal/model/llm"
)

type responsesBody struct {
	Model, Instructions string
	Input               []struct {
		Type, Name, Arguments, Output string
		Role                          llm.Role
		Content                       any
		CallID                        string `json:"call_id"`
		Encrypted                     string `json:"encrypted_content"`
	}
	Tools []struct {
		Name, Description string
		Parameters        json.RawMessage
	}
	MaxOutputTokens int `json:"max_output_tokens"`
}

func readResponses(data []byte) (r Request, err error) {
	var body responsesBody
	err = json.Unmarshal(data, &body)
	r.Model, r.System, r.MaxTokens = body.Model, body.Instructions, body.MaxOutputTokens
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Parameters})
	}
	turn := func(role llm.Role) *llm.Message {
		if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != role {
			r.Messages = append(r.Messages, llm.Message{Role: role})
		}
		return &r.Messages[len(r.Messages)-1]
	}
	names, signed := map[string]string{}, false
	for _, item := range body.Input {
		switch item.Type {
		case "reasoning":
			signed = item.Encrypted == signature
		case "function_call":
			if !signed {
				return r, errUnsigned
			}
			m := turn(llm.Assistant)
			names[item.CallID], m.ToolCalls = item.Name, append(m.ToolCalls, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		case "function_call_output":
			m := turn(llm.User)
			signed, m.ToolResults = false, append(m.ToolResults, llm.ToolResult{CallID: item.CallID, Name: names[item.CallID], Text: item.Output})
		default:
			turn(item.Role).Text, _ = item.Content.(string)
		}
	}
	return r, err
}

func writeResponses(request Request, r Response) object {
	output := []object{{"type": "reasoning", "id": "rs_1", "summary": []object{}, "encrypted_content": signature}}
	if r.Text != "" {
		output = append(output, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": r.Text}}})
	}
	for i, call := range r.ToolCalls {
		output = append(output, object{"type": "function_call", "call_id": callID(request, i), "name": call.Name, "arguments": arguments(call)})
	}
	u := r.Usage
	response := object{"object": "response", "status": "completed", "output": output, "usage": object{
		"input_tokens": u.Input, "input_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
		"output_tokens": u.Output, "output_tokens_details": object{"reasoning_tokens": u.Reasoning},
	}}
	if r.CutOff {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return response
}
