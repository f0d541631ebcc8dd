// Package meter measures tool calls and definitions, wherever they were seen.
//
// A [Meter] prices a result's two channels, and what the engine would make of it
// in each format, as a [Call]. A [Collector] does that off the path of live calls,
// and tells [Recorder]s such as the store.
package meter

import (
	"time"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// Source is what calls are grouped by.
type Source struct {
	Server    string
	Tool      string
	Client    string // as the client names itself; may be empty
	Profile   string // a [profile.Client]'s ID, or empty if the client is not known
	Policy    string // the rule in force, as policyfile.ParseRule reads it; empty for none
	Tokenizer string
	Labels    Labels
}

// The values of [Call.Error], besides a JSON-RPC error's code in decimal.
const (
	ToolError  = "tool_error" // a result with isError
	Cancelled  = "cancelled"
	Unanswered = "unanswered" // the connection ended first
	Malformed  = "malformed"  // the response could not be read
)

// Call is the measurement of one tool call. Apart from a Capture, it holds the
// names of fields but none of their values.
type Call struct {
	Source
	// ID is the call's wherever it is copied to. A store that has it already
	// ignores the call, and gives one with no ID a [NewID].
	ID      string
	Session string        // the conversation, if it is known
	Time    time.Time     // of the request
	Latency time.Duration // until the server's result; 0 if unknown
	Error   string        // empty for success

	Before Cost // as the server sent it
	After  Cost // as the client got it

	// Page marks an answer from the paging tool. It is charged to the tool
	// whose result it continues, and its Before is zero.
	Page bool
	// ShapingFailed marks a result that went through as it was, despite a policy.
	ShapingFailed bool

	// Kind says why a policy must take care with this call. It is one of the
	// constants of package harm, and is empty for most.
	Kind string

	// What only a log can tell.
	BuiltIn    bool // the tool is the agent's own, which no proxy stands before
	Unmeasured bool // the log has no result for it
	Truncated  bool // the client showed its model only a part
	AsShown    bool // the log does not say in which channel the server sent it

	TextIsJSON  bool // some of the text is a JSON object or array
	TextRepeats bool // the text holds all of the structured data
	Records     int  // in the main payload; 0 if there is no JSON
	RecordsKept int
	MediaBlocks int // images, audio and blobs, which are not priced

	// Formats prices the server's result under each of [Candidates]. It is nil
	// where no policy would change anything: for errors, and for plain text
	// with no structured data.
	Formats []FormatCost
	// Fields are the costliest of the main payload, in tokens of compact JSON.
	Fields []cost.Field
	// Uses has every field of the main payload, if the agent was seen to repeat any.
	Uses []FieldUse

	Capture *Capture // nil unless the user asked for it
}

// FieldUse says how much of some results a field takes up, and how often the
// agent wrote one of its values again.
type FieldUse struct {
	Path  string
	Calls int // after which a value was repeated
	Bytes int
}

// Size is the length of one channel.
type Size = profile.Size

// Cost is the size of both channels. Structured is priced as compact JSON, and
// is zero only if it is absent.
type Cost struct {
	Text, Structured Size
}

// FormatCost is the tokens of the text under a policy that only sets a format.
type FormatCost struct {
	Format string
	Keep   int // with structured: keep, which leaves that channel as it was
	Drop   int // with structured: drop, which removes it
}

// MaxCaptureBytes is the size above which a call is not captured.
const MaxCaptureBytes = 4 << 20

// Capture is a copy of a call, as JSON.
type Capture struct {
	Arguments []byte
	Result    []byte // as the server sent it
}

// Definition is the cost of one tool's entry in a server's list, which a
// client sends to the model with every request.
type Definition struct {
	Source
	Time         time.Time
	Before       Size // zero for the paging tool, which the proxy adds
	After        Size
	OutputSchema bool // whether the server declares one

	// What it would cost under definition: trim and brief, in tokens; 0 if unknown.
	TrimTokens, BriefTokens int
}

// Seen returns the size of what a client showed its model.
func (c *Call) Seen(client *profile.Client) Size { return c.channel(client, c.After) }

// Unshaped returns the size of what it would have shown with no policy.
func (c *Call) Unshaped(client *profile.Client) Size { return c.channel(client, c.Before) }

func (c *Call) channel(client *profile.Client, cost Cost) Size {
	if client.ReadsStructured && cost.Structured.Bytes > 0 && c.Error == "" {
		return cost.Structured
	}
	return cost.Text
}

// Predict returns the tokens that the model would have been shown under a
// policy of just a format, one of [Candidates], and a choice for structured.
func (c *Call) Predict(client *profile.Client, format string, dropStructured bool) int {
	for _, cost := range c.Formats {
		switch {
		case cost.Format != format:
		case dropStructured:
			return cost.Drop
		case !client.ReadsStructured || c.Before.Structured.Bytes == 0:
			return cost.Keep
		}
	}
	return c.Unshaped(client).Tokens
}
