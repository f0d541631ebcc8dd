package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// signature stands for the signed reasoning that Anthropic and Gemini send with
// a tool call, and refuse to carry on without.
const signature = "c2lnbmVk"

var errUnsigned = errors.New("a tool call came back without its signature")

func callID(r Request, i int) string { return fmt.Sprintf("call_%d_%d", len(r.Messages), i) }

func arguments(call llm.ToolCall) string { return cmp.Or(call.Arguments, "{}") }

func stopReason(r Response, done, tools, cutOff string) string {
	switch {
	case r.CutOff:
		return cutOff
	case len(r.ToolCalls) > 0:
		return tools
	}
	return done
}

type chatBody struct {
	Model    string
	Messages []struct {
		Role, Content string
		ToolCallID    string `json:"tool_call_id"`
		ToolCalls     []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	Tools []struct {
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
		Custom *struct {
			Format struct{ Grammar struct{ Definition string } }
		}
	}
	ResponseFormat struct {
		Type       string
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
	Grammar             string
	StructuredOutputs   struct{ Grammar string } `json:"structured_outputs"`
	MaxTokens           int                      `json:"max_tokens"`
	MaxCompletionTokens int                      `json:"max_completion_tokens"`
	Temperature         *float64
}

func readChat(data []byte) (r Request, err error) {
	var body chatBody
	err = json.Unmarshal(data, &body)
	r.Model, r.Temperature, r.MaxTokens = body.Model, body.Temperature, body.MaxTokens+body.MaxCompletionTokens
	r.JSONObject, r.Schema = body.ResponseFormat.Type == "json_object", body.ResponseFormat.JSONSchema.Schema
	if gbnf := body.Grammar + body.StructuredOutputs.Grammar; gbnf != "" {
		r.Grammar = &llm.Grammar{GBNF: gbnf}
	}
	for _, tool := range body.Tools {
		if tool.Custom != nil {
			r.Grammar = &llm.Grammar{Lark: tool.Custom.Format.Grammar.Definition}
			continue
		}
		r.Tools = append(r.Tools, llm.Tool{Name: tool.Function.Name, Description: tool.Function.Description, Schema: tool.Function.Parameters})
	}
	names := map[string]string{}
	for i, m := range body.Messages {
		switch m.Role {
		case "system":
			r.System = m.Content
		case "tool":
			if i == 0 || body.Messages[i-1].Role != "tool" {
				r.Messages = append(r.Messages, llm.Message{Role: llm.User})
			}
			last := &r.Messages[len(r.Messages)-1]
			last.ToolResults = append(last.ToolResults, llm.ToolResult{CallID: m.ToolCallID, Name: names[m.ToolCallID], Text: m.Content})
		default:
			message := llm.Message{Role: llm.Role(m.Role), Text: m.Content}
			for _, call := range m.ToolCalls {
				names[call.ID] = call.Function.Name
				message.ToolCalls = append(message.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
			}
			r.Messages = append(r.Messages, message)
		}
	}
	return r, err
}

func writeChat(request Request, r Response) object {
	message := object{"role": "assistant", "content": r.Text, "refusal": nil}
	var calls []object
	for i, call := range r.ToolCalls {
		calls = append(calls, object{"id": callID(request, i), "type": "function", "function": object{"name": call.Name, "arguments": arguments(call)}})
	}
	if request.Grammar != nil && request.Grammar.Lark != "" {
		calls = []object{{"id": callID(request, 0), "type": "custom", "custom": object{"name": "answer", "input": r.Text}}}
		message["content"] = nil
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	u := r.Usage
	return object{
		"id": "chatcmpl-1", "object": "chat.completion", "model": request.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": stopReason(r, "stop", "tool_calls", "length")}},
		"usage": object{
			"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Total(),
			"prompt_tokens_details":     object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
			"completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
		},
	}
}

type anthropicBody struct {
	Model, System string
	Messages      []struct {
		Role    llm.Role
		Content []struct {
			Type, Text, ID, Name, Content, Signature string
			Input                                    json.RawMessage
			ToolUseID                                string `json:"tool_use_id"`
			IsError                                  bool   `json:"is_error"`
		}
	}
	Tools []struct {
		Name, Description string
		InputSchema       json.RawMessage `json:"input_schema"`
	}
	OutputConfig struct {
		Format struct{ Schema json.RawMessage }
	} `json:"output_config"`
	MaxTokens   int `json:"max_tokens"`
	Temperature *float64
}

func readAnthropic(data []byte) (r Request, err error) {
	var body anthropicBody
	if err = json.Unmarshal(data, &body); body.MaxTokens == 0 {
		return r, errors.New("max_tokens is required")
	}
	r.Model, r.System, r.Schema = body.Model, body.System, body.OutputConfig.Format.Schema
	r.Temperature, r.MaxTokens = body.Temperature, body.MaxTokens
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.InputSchema})
	}
	names := map[string]string{}
	for _, m := range body.Messages {
		message := llm.Message{Role: m.Role}
		for _, block := range m.Content {
			message.Text += block.Text
			switch block.Type {
			case "tool_use":
				if m.Content[0].Signature != signature {
					return r, errUnsigned
				}
				names[block.ID] = block.Name
				message.ToolCalls = append(message.ToolCalls, llm.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			case "tool_result":
				result := llm.ToolResult{CallID: block.ToolUseID, Name: names[block.ToolUseID], Text: block.Content, IsError: block.IsError}
				message.ToolResults = append(message.ToolResults, result)
			}
		}
		r.Messages = append(r.Messages, message)
	}
	return r, err
}

func writeAnthropic(request Request, r Response) object {
	content := []object{}
	if len(r.ToolCalls) > 0 {
		content = append(content, object{"type": "thinking", "thinking": "A tool will tell.", "signature": signature})
	}
	if r.Text != "" {
		content = append(content, object{"type": "text", "text": r.Text})
	}
	for i, call := range r.ToolCalls {
		content = append(content, object{"type": "tool_use", "id": callID(request, i), "name": call.Name, "input": json.RawMessage(arguments(call))})
	}
	u := r.Usage
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": request.Model,
		"content": content, "stop_reason": stopReason(r, "end_turn", "tool_use", "max_tokens"),
		"usage": object{
			"input_tokens": u.Input - u.Cached - u.CacheWrite, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite,
			"output_tokens": u.Output, "output_tokens_details": object{"thinking_tokens": u.Reasoning},
		},
	}
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text, ThoughtSignature string
		FunctionCall           *struct {
			Name string
			Args json.RawMessage
		}
		FunctionResponse *struct {
			Name     string
			Response struct{ Output, Error string }
		}
	}
}

type geminiBody struct {
	SystemInstruction geminiContent
	Contents          []geminiContent
	Tools             []struct {
		FunctionDeclarations []struct {
			Name, Description    string
			ParametersJSONSchema json.RawMessage
		}
	}
	GenerationConfig struct {
		MaxOutputTokens    int
		Temperature        *float64
		ResponseMimeType   string
		ResponseJSONSchema json.RawMessage
	}
}

func readGemini(data []byte) (r Request, err error) {
	var body geminiBody
	err = json.Unmarshal(data, &body)
	config := body.GenerationConfig
	r.Temperature, r.MaxTokens, r.Schema = config.Temperature, config.MaxOutputTokens, config.ResponseJSONSchema
	r.JSONObject = config.ResponseMimeType == "application/json" && r.Schema == nil
	for _, part := range body.SystemInstruction.Parts {
		r.System += part.Text
	}
	for _, tool := range body.Tools {
		for _, f := range tool.FunctionDeclarations {
			r.Tools = append(r.Tools, llm.Tool{Name: f.Name, Description: f.Description, Schema: f.ParametersJSONSchema})
		}
	}
	for _, content := range body.Contents {
		message := llm.Message{Role: llm.User}
		if content.Role == "model" {
			message.Role = llm.Assistant
		}
		for _, part := range content.Parts {
			message.Text += part.Text
			if call := part.FunctionCall; call != nil {
				if len(message.ToolCalls) == 0 && part.ThoughtSignature != signature {
					return r, errUnsigned
				}
				message.ToolCalls = append(message.ToolCalls, llm.ToolCall{Name: call.Name, Arguments: string(call.Args)})
			}
			if f := part.FunctionResponse; f != nil {
				result := llm.ToolResult{Name: f.Name, Text: f.Response.Output + f.Response.Error, IsError: f.Response.Error != ""}
				message.ToolResults = append(message.ToolResults, result)
			}
		}
		r.Messages = append(r.Messages, message)
	}
	return r, err
}

func writeGemini(request Request, r Response) object {
	content := object{"role": "model"}
	var parts []object
	if r.Text != "" {
		parts = append(parts, object{"text": r.Text})
	}
	for i, call := range r.ToolCalls {
		part := object{"functionCall": object{"name": call.Name, "args": json.RawMessage(arguments(call))}}
		if i == 0 {
			part["thoughtSignature"] = signature
		}
		parts = append(parts, part)
	}
	if parts != nil {
		content["parts"] = parts
	}
	u := r.Usage
	return object{
		"modelVersion": request.Model,
		"candidates":   []object{{"index": 0, "content": content, "finishReason": stopReason(r, "STOP", "STOP", "MAX_TOKENS")}},
		"usageMetadata": object{
			"promptTokenCount": u.Input, "cachedContentTokenCount": u.Cached, "totalTokenCount": u.Total(),
			"candidatesTokenCount": u.Output - u.Reasoning, "thoughtsTokenCount": u.Reasoning,
		},
	}
}
