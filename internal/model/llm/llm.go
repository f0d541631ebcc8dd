// Package llm asks language models, behind one request and reply for every
// provider. It speaks four wire formats over net/http: OpenAI's chat
// completions, which most servers share, and its Responses; Anthropic's messages;
// and Gemini's generateContent.
//
// A [Client] paces and retries its requests. Whatever then still goes wrong is
// an [*Error], so that a failed request never looks like a reply. Keys are read
// from the environment and appear in no value that the package returns.
//
// Requests and replies are stored as JSON, so their members are a stored format.
package llm

import "encoding/json"

// A Request is one call to a model.
type Request struct {
	System   string    `json:"system,omitempty"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools,omitempty"`

	// At most one of these three constrains the reply.
	JSONObject bool            `json:"json_object,omitempty"` // any JSON object
	Schema     json.RawMessage `json:"schema,omitempty"`      // JSON that fits this JSON Schema, which the model may not see
	Grammar    *Grammar        `json:"grammar,omitempty"`

	// The zero values leave the choice to the provider.
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	TopK        int      `json:"top_k,omitempty"`  // left out for a provider that has no such setting
	Effort      string   `json:"effort,omitempty"` // of reasoning, in the provider's word, such as "low"

	// SamplingIsOptional lets a model that refuses Temperature, TopP or TopK be
	// asked without them.
	SamplingIsOptional bool `json:"-"`
}

// Prompt returns a request of one user message.
func Prompt(text string) Request {
	return Request{Messages: []Message{{Role: User, Text: text}}}
}

// A Grammar is one language in the syntaxes that providers take. Either may be
// empty.
type Grammar struct {
	GBNF string `json:"gbnf,omitempty"` // for llama.cpp and vLLM
	Lark string `json:"lark,omitempty"` // for OpenAI
}

// A Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn of a conversation.
type Message struct {
	Role        Role         `json:"role"`
	Text        string       `json:"text,omitempty"`
	ToolCalls   []ToolCall   `json:"tool_calls,omitempty"`   // of the assistant
	ToolResults []ToolResult `json:"tool_results,omitempty"` // of the user: one for each call of the turn before

	// Shared is how many bytes at the start of Text other requests have too.
	// Anthropic caches a prefix only where it is told of one.
	Shared int `json:"-"`

	// Native is an assistant's turn as its provider wrote it. It is sent back
	// unchanged, because providers sign the reasoning that precedes a tool call.
	Native json.RawMessage `json:"native,omitempty"`
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"` // of its arguments
}

func (t Tool) schema() json.RawMessage {
	if len(t.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Schema
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them: meant to be a JSON object, but unchecked
}

// object returns the arguments for a wire format that needs valid JSON.
func (c ToolCall) object() json.RawMessage {
	if !json.Valid([]byte(c.Arguments)) {
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Arguments)
}

// Result returns the answer to the call.
func (c ToolCall) Result(text string, isError bool) ToolResult {
	return ToolResult{CallID: c.ID, Name: c.Name, Text: text, IsError: isError}
}

// A ToolResult is what a tool returned.
type ToolResult struct {
	CallID  string `json:"call_id,omitempty"`
	Name    string `json:"name"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// A Reply is a model's turn. Its text leaves out the reasoning that the
// provider reports apart. Append its Message to carry the conversation on.
type Reply struct {
	Message
	Usage  Usage `json:"usage"`
	CutOff bool  `json:"cut_off,omitempty"` // a limit on tokens ended it
}

// Usage is what a provider billed, with the same meaning for all of them.
type Usage struct {
	Input      int `json:"input"`                 // the whole prompt, cached or not
	Cached     int `json:"cached,omitempty"`      // the part of Input read from a cache
	CacheWrite int `json:"cache_write,omitempty"` // the part of Input written to a cache
	Output     int `json:"output"`                // all that the model wrote
	Reasoning  int `json:"reasoning,omitempty"`   // the part of Output that was reasoning

	// Estimated says that a provider reported no usage, and that some of these
	// tokens were counted here instead.
	Estimated bool `json:"estimated,omitempty"`
}

// Total returns input and output together.
func (u Usage) Total() int { return u.Input + u.Output }

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input:      u.Input + v.Input,
		Cached:     u.Cached + v.Cached,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Output:     u.Output + v.Output,
		Reasoning:  u.Reasoning + v.Reasoning,
		Estimated:  u.Estimated || v.Estimated,
	}
}

// A Counter counts tokens offline.
type Counter interface {
	CountString(text string) int
}

// Tokens estimates the request's input, without the few tokens that a provider
// puts around each message.
func (r Request) Tokens(c Counter) int {
	n := c.CountString(r.System)
	for _, m := range r.Messages {
		n += m.Tokens(c)
	}
	for _, t := range r.Tools {
		n += c.CountString(t.Name) + c.CountString(t.Description) + c.CountString(string(t.Schema))
	}
	return n
}

// Tokens estimates the size of the message.
func (m Message) Tokens(c Counter) int {
	n := c.CountString(m.Text)
	for _, call := range m.ToolCalls {
		n += c.CountString(call.Name) + c.CountString(call.Arguments)
	}
	for _, result := range m.ToolResults {
		n += c.CountString(result.Text)
	}
	return n
}
