package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// chatWire is OpenAI's chat completions, with the additions of the servers
// that copy it.
type chatWire struct{}

// object is a small piece of a request that needs no type of its own.
type object = map[string]any

type chatRequest struct {
	Model               string   `json:"model"`
	Messages            []any    `json:"messages"`
	Tools               []object `json:"tools,omitempty"`
	ToolChoice          object   `json:"tool_choice,omitempty"`
	ResponseFormat      object   `json:"response_format,omitempty"`
	MaxTokens           int      `json:"max_tokens,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	Temperature         *float64 `json:"temperature,omitempty"`
	TopP                *float64 `json:"top_p,omitempty"`
	TopK                int      `json:"top_k,omitempty"`
	ReasoningEffort     string   `json:"reasoning_effort,omitempty"`
	Grammar             string   `json:"grammar,omitempty"`            // llama.cpp
	StructuredOutputs   object   `json:"structured_outputs,omitempty"` // vLLM
}

// grammarTool is the custom tool whose input is the reply under a Lark grammar.
const grammarTool = "answer"

func (chatWire) authorize(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

func (chatWire) encode(t target, r Request) (string, any, error) {
	body := chatRequest{Model: t.model, Temperature: r.Temperature, TopP: r.TopP, ReasoningEffort: r.Effort}
	// OpenAI's reasoning models refuse the older name, and Ollama ignores the newer.
	if t.server == openAI && (t.official || isOpenAIModel(t.model)) {
		body.MaxCompletionTokens = r.MaxTokens
	} else {
		body.MaxTokens = r.MaxTokens
	}
	if t.server != openAI && t.server != "xai" {
		body.TopK = r.TopK
	}
	if r.System != "" {
		body.Messages = append(body.Messages, object{"role": "system", "content": r.System})
	}
	for _, m := range r.Messages {
		body.addMessage(m)
	}
	for _, tool := range r.Tools {
		function := object{"name": tool.Name, "description": tool.Description, "parameters": tool.schema()}
		body.Tools = append(body.Tools, object{"type": "function", "function": function})
	}
	err := body.constrain(t, r)
	return "chat/completions", body, err
}

func isOpenAIModel(name string) bool {
	if len(name) > 1 && name[0] == 'o' && '1' <= name[1] && name[1] <= '9' {
		return true
	}
	return strings.HasPrefix(name, "gpt-") && !strings.HasPrefix(name, "gpt-oss")
}

func (body *chatRequest) addMessage(m Message) {
	if bytes.HasPrefix(m.Native, []byte("{")) { // a saved turn that Responses wrote is an array
		body.Messages = append(body.Messages, m.Native)
		return
	}
	for _, result := range m.ToolResults {
		body.Messages = append(body.Messages, object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text})
	}
	if len(m.ToolResults) > 0 && m.Text == "" {
		return
	}
	message := object{"role": m.Role, "content": m.Text}
	if len(m.ToolCalls) > 0 {
		message["tool_calls"] = chatToolCalls(m.ToolCalls)
	}
	body.Messages = append(body.Messages, message)
}

func chatToolCalls(calls []ToolCall) []object {
	objects := make([]object, len(calls))
	for i, call := range calls {
		objects[i] = object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.object())}}
	}
	return objects
}

func (body *chatRequest) constrain(t target, r Request) error {
	switch {
	case r.Schema != nil:
		body.ResponseFormat = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": r.Schema, "strict": true}}
	case r.JSONObject && t.server == llamaCPP:
		// Without a schema, llama.cpp constrains nothing.
		body.ResponseFormat = object{"type": "json_object", "schema": object{"type": "object"}}
	case r.JSONObject:
		body.ResponseFormat = object{"type": "json_object"}
	case r.Grammar == nil:
	case t.server == llamaCPP && r.Grammar.GBNF != "":
		body.Grammar = r.Grammar.GBNF
	case t.server == vLLM && r.Grammar.GBNF != "":
		body.StructuredOutputs = object{"grammar": r.Grammar.GBNF}
	case t.server == openAI && r.Grammar.Lark != "":
		format := object{"type": "grammar", "grammar": object{"syntax": "lark", "definition": r.Grammar.Lark}}
		body.Tools = []object{{"type": "custom", "custom": object{"name": grammarTool, "description": "Gives the answer.", "format": format}}}
		body.ToolChoice = object{"type": "custom", "custom": object{"name": grammarTool}}
	default:
		return noGrammar(t)
	}
	return nil
}

func noGrammar(t target) *Error {
	return errorf(Unsupported, "%s cannot enforce this grammar; llamacpp and vllm take GBNF, and openai takes Lark", t.server)
}

type chatResponse struct {
	Choices []struct {
		Message      json.RawMessage `json:"message"`
		FinishReason string          `json:"finish_reason"`
	} `json:"choices"`
	Usage chatUsage `json:"usage"`
	Error *struct{} `json:"error"` // OpenRouter reports its upstream's failure with status 200
}

type chatUsage struct {
	Prompt            int           `json:"prompt_tokens"`
	Completion        int           `json:"completion_tokens"`
	Total             int           `json:"total_tokens"`
	PromptDetails     inputDetails  `json:"prompt_tokens_details"`
	CompletionDetails outputDetails `json:"completion_tokens_details"`
}

type inputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

type outputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

func (u chatUsage) normal() Usage {
	usage := Usage{
		Input: u.Prompt, Cached: u.PromptDetails.Cached, CacheWrite: u.PromptDetails.CacheWrite,
		Output: u.Completion, Reasoning: u.CompletionDetails.Reasoning,
	}
	if u.Total == u.Prompt+u.Completion+usage.Reasoning {
		usage.Output += usage.Reasoning // xAI counts reasoning beside the completion
	}
	return usage
}

type chatMessage struct {
	Content   string `json:"content"`
	Refusal   string `json:"refusal"`
	ToolCalls []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Custom *struct {
			Input string `json:"input"`
		} `json:"custom"`
		ExtraContent json.RawMessage `json:"extra_content"` // Gemini's thought signature
	} `json:"tool_calls"`
	ReasoningContent string          `json:"reasoning_content"` // llama.cpp, DeepSeek
	Reasoning        any             `json:"reasoning"`         // vLLM, Ollama
	ReasoningDetails json.RawMessage `json:"reasoning_details"` // OpenRouter
}

func (chatWire) decode(t target, r Request, body []byte) (Reply, error) {
	var response chatResponse
	if err := unmarshal(body, &response); err != nil {
		return Reply{}, err
	}
	if response.Error != nil || len(response.Choices) > 0 && response.Choices[0].FinishReason == "error" {
		return Reply{}, errorf(ServerFault, "%s", errorMessage(string(body)))
	}
	var message chatMessage
	if len(response.Choices) == 0 || json.Unmarshal(response.Choices[0].Message, &message) != nil {
		return Reply{}, malformed(body)
	}
	choice := response.Choices[0]
	reply := Reply{Message: message.normal(choice.Message), Usage: response.Usage.normal(), CutOff: choice.FinishReason == "length"}
	if message.Refusal != "" || choice.FinishReason == "content_filter" {
		return Reply{}, refusal(cmp.Or(message.Refusal, choice.FinishReason), reply.Usage)
	}
	if r.Grammar != nil && t.server == openAI {
		if len(message.ToolCalls) > 0 && message.ToolCalls[0].Custom != nil {
			reply.Message = Message{Text: message.ToolCalls[0].Custom.Input}
		} else if !reply.CutOff {
			return Reply{}, ignoredGrammar(reply.Usage)
		}
	}
	return reply, nil
}

// normal returns the message, keeping its native form where that holds
// reasoning which must accompany the tool calls' results.
func (m chatMessage) normal(native json.RawMessage) Message {
	message := Message{Text: m.Content}
	for i, call := range m.ToolCalls {
		message.ToolCalls = append(message.ToolCalls, ToolCall{
			ID:        cmp.Or(call.ID, fmt.Sprintf("call_%d", i)),
			Name:      call.Function.Name,
			Arguments: cmp.Or(call.Function.Arguments, "{}"),
		})
		if call.ID != "" && (m.ReasoningContent != "" || m.Reasoning != nil && m.Reasoning != "" || m.ReasoningDetails != nil || call.ExtraContent != nil) {
			message.Native = native
		}
	}
	return message
}

func refusal(reason string, usage Usage) *Error {
	return &Error{Kind: Refused, Message: "the model declined: " + shorten(reason), Usage: usage}
}

func unfinished(reason string, usage Usage) *Error {
	return &Error{Kind: Unfinished, Message: "the provider ended the reply without an answer: " + shorten(reason), Usage: usage}
}
