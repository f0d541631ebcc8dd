// Package engine measures and shapes the results of MCP tools.
//
// It knows the JSON of a result and of a tool list, but no transport, so that
// the proxy, the readers of logs and the agent benchmark all run the same code.
//
// A result has two channels: the text blocks of its content, and its
// structuredContent. A [Client] profile says which one the model is shown. A
// [Meter] prices both, and each format that a policy could pin, as a [Call].
// [Result.Shape] applies a policy; what the Meter predicts is what it ships.
package engine

import (
	"time"

	"github.com/tokpare/tokpare/internal/measure/cost"
)

// Source is what calls are grouped by.
type Source struct {
	Server    string
	Tool      string
	Client    string // as the client names itself; may be empty
	Profile   string // a [Client]'s ID, or empty if the client is not known
	Policy    string // the rule in force, as policy.Rule words it; empty for none
	Tokenizer string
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

	Capture *Capture // nil unless the user asked for it
}

// Size is the length of one channel.
type Size struct {
	Bytes, Tokens int
}

func (s Size) plus(other Size) Size { return Size{s.Bytes + other.Bytes, s.Tokens + other.Tokens} }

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
}
