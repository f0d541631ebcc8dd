package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// geminiWire is the Gemini API's generateContent.
type geminiWire struct{}

type geminiRequest struct {
	SystemInstruction object       `json:"systemInstruction,omitempty"`
	Contents          []object     `json:"contents"`
	Tools             []object     `json:"tools,omitempty"`
	GenerationConfig  geminiConfig `json:"generationConfig,omitzero"`
}

type geminiConfig struct {
	MaxOutputTokens    int             `json:"maxOutputTokens,omitempty"`
	Temperature        *float64        `json:"temperature,omitempty"`
	TopP               *float64        `json:"topP,omitempty"`
	TopK               int             `json:"topK,omitempty"`
	ResponseMimeType   string          `json:"responseMimeType,omitempty"`
	ResponseJSONSchema json.RawMessage `json:"responseJsonSchema,omitempty"`
	ThinkingConfig     object          `json:"thinkingConfig,omitempty"`
}

func (geminiWire) authorize(header http.Header, key string) {
	if key != "" {
		header.Set("X-Goog-Api-Key", key)
	}
}

func geminiPath(model, method string) string {
	return "models/" + strings.TrimPrefix(model, "models/") + ":" + method
}

func (geminiWire) encode(t target, r Request) (string, any, error) {
	if r.Grammar != nil {
		return "", nil, noGrammar(target{server: gemini})
	}
	body := geminiRequest{GenerationConfig: geminiConfigOf(r)}
	if r.System != "" {
		body.SystemInstruction = object{"parts": []object{{"text": r.System}}}
	}
	for _, m := range r.Messages {
		role := "user"
		if m.Role == Assistant {
			role = "model"
		}
		body.Contents = append(body.Contents, object{"role": role, "parts": geminiParts(m)})
	}
	var functions []object
	for _, tool := range r.Tools {
		functions = append(functions, object{"name": tool.Name, "description": tool.Description, "parametersJsonSchema": tool.schema()})
	}
	if functions != nil {
		body.Tools = []object{{"functionDeclarations": functions}}
	}
	return geminiPath(t.model, "generateContent"), body, nil
}

func geminiConfigOf(r Request) geminiConfig {
	config := geminiConfig{MaxOutputTokens: r.MaxTokens, Temperature: r.Temperature, TopP: r.TopP, TopK: r.TopK, ResponseJSONSchema: r.Schema}
	if r.JSONObject || r.Schema != nil {
		config.ResponseMimeType = "application/json"
	}
	if r.Effort == "none" {
		config.ThinkingConfig = object{"thinkingBudget": 0}
	} else if r.Effort != "" {
		config.ThinkingConfig = object{"thinkingLevel": strings.ToUpper(r.Effort)}
	}
	return config
}

func geminiParts(m Message) any {
	if m.Native != nil {
		return m.Native
	}
	var parts []object
	for _, result := range m.ToolResults {
		response := object{"output": result.Text}
		if result.IsError {
			response = object{"error": result.Text}
		}
		parts = append(parts, object{"functionResponse": geminiFunction{ID: result.CallID, Name: result.Name, Response: response}})
	}
	if m.Text != "" {
		parts = append(parts, object{"text": m.Text})
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, object{"functionCall": geminiFunction{ID: call.ID, Name: call.Name, Args: call.object()}})
	}
	return parts
}

// geminiFunction is a call or its response.
type geminiFunction struct {
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Response object          `json:"response,omitempty"`
}

type geminiResponse struct {
	Candidates []struct {
		Content struct {
			Parts json.RawMessage `json:"parts"`
		} `json:"content"`
		FinishReason string `json:"finishReason"`
	} `json:"candidates"`
	PromptFeedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt     int `json:"promptTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Thoughts   int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

type geminiPart struct {
	Text             string          `json:"text"`
	Thought          bool            `json:"thought"`
	ThoughtSignature string          `json:"thoughtSignature"`
	FunctionCall     *geminiFunction `json:"functionCall"`
}

func (geminiWire) decode(_ target, _ Request, body []byte) (Reply, error) {
	var response geminiResponse
	if err := unmarshal(body, &response); err != nil {
		return Reply{}, err
	}
	u := response.Usage
	reply := Reply{Usage: Usage{Input: u.Prompt, Cached: u.Cached, Output: u.Candidates + u.Thoughts, Reasoning: u.Thoughts}}
	if reason := response.PromptFeedback.BlockReason; reason != "" {
		return Reply{}, refusal(reason, reply.Usage)
	}
	if len(response.Candidates) == 0 {
		return Reply{}, malformed(body)
	}
	candidate := response.Candidates[0]
	switch candidate.FinishReason {
	case "STOP", "":
	case "MAX_TOKENS", "CONTINUATION":
		reply.CutOff = true
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MALFORMED_RESPONSE", "MISSING_THOUGHT_SIGNATURE", "OTHER":
		return Reply{}, unfinished(candidate.FinishReason, reply.Usage)
	default:
		return Reply{}, refusal(candidate.FinishReason, reply.Usage)
	}
	var parts []geminiPart
	if candidate.Content.Parts != nil && json.Unmarshal(candidate.Content.Parts, &parts) != nil {
		return Reply{}, malformed(body)
	}
	for _, part := range parts {
		if call := part.FunctionCall; call != nil {
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: call.ID, Name: call.Name, Arguments: cmp.Or(string(call.Args), "{}")})
		} else if !part.Thought {
			reply.Text += part.Text
		}
		if part.ThoughtSignature != "" {
			reply.Native = candidate.Content.Parts
		}
	}
	return reply, nil
}
