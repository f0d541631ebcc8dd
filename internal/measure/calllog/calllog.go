// Package calllog finds the tool calls in logs: those of Claude Code and Codex,
// OpenAI and Anthropic message arrays, HAR, OTLP JSON, Langfuse's observations,
// and JSON Lines of our own.
//
// No file is classified. A scanner cuts the text into records, and each record
// is recognised by its members, so logs may be mixed, joined or nested, as a
// message array is in a HAR. A [Reader] pairs requests with results, drops
// repeats, and counts what it cannot use. It never looks at an HTTP header.
package calllog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Entry is one tool call. It shares no memory with the log.
type Entry struct {
	ID      string // set only under [Reader.Identify]
	Labels  meter.Labels
	Server  string // empty if the log does not say
	Tool    string // as the server names it
	Client  string // as the client names itself; may be empty
	Time    time.Time
	Latency time.Duration
	Session uint64 // identifies the conversation; 0 if the log does not

	Kind      string // as package harm has them
	Failed    bool
	BuiltIn   bool // the agent's own tool, which no proxy stands before
	Truncated bool // the client showed its model only a part
	// AsShown is set if the log has only what the model was shown, and so cannot
	// tell whether the server sent that as text or as structured data.
	AsShown bool
	// Later is what the agent wrote next, to the user and in calls to tools.
	Later [][]byte

	id     string
	text   []byte // the result, if it is one text
	result []byte // or else the JSON of a CallToolResult
}

// HasResult reports whether the log kept the call's result.
func (e *Entry) HasResult() bool { return e.text != nil || e.result != nil }

// Size returns the bytes of the result.
func (e *Entry) Size() int { return len(e.text) + len(e.result) }

// Digest is the same for entries that have the same result.
func (e *Entry) Digest(seed maphash.Seed) [2]uint64 {
	return [2]uint64{maphash.Bytes(seed, e.text), maphash.Bytes(seed, e.result)}
}

// Result parses the call's result. That is left to the caller, which can do it
// on many cores.
func (e *Entry) Result() *engine.Result {
	if e.result == nil {
		return engine.FromText(e.text, e.Failed)
	}
	r, err := engine.Parse(e.result)
	if err != nil { // it is nested too deep to look into
		return engine.FromText(e.result, e.Failed)
	}
	return r
}

// Skip counts the records that were passed over for one reason.
type Skip struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	First  string `json:"first"` // as in "calls.jsonl:12"

	fault error // the reason, if the scanner found it
}

// Skips holds a [Skip] for each reason, in the order of their first occurrence.
type Skips []Skip

// Add counts more records under a reason.
func (s *Skips) Add(skip Skip) {
	if i := s.index(skip.Reason); i >= 0 {
		(*s)[i].Count += skip.Count
	} else {
		*s = append(*s, skip)
	}
}

// Word puts names to the settings that the reasons advise changing.
func (s Skips) Word(names remedy.Names) {
	for i, skip := range s {
		s[i].Reason = names.Word(skip.cause()).Error()
	}
}

func (s Skip) cause() error { return cmp.Or(s.fault, errors.New(s.Reason)) }

func (s Skips) index(reason string) int {
	return slices.IndexFunc(s, func(skip Skip) bool { return skip.Reason == reason })
}

// The reasons for a [Skip], besides those of the scanner.
const (
	repeated   = "a repeat of an earlier call"
	orphaned   = "a result whose call is not in the log"
	unanswered = "a call whose result is not in the log"
	unnamed    = "a call with no usable tool name"
	unknown    = "a record of no known kind"
)

// ErrNotALog is wrapped by the error for a file with no record of a known kind.
var ErrNotALog = errors.New("this is not a log of tool calls")

// Reader reads any number of logs as one, so that a call is counted once however
// many of them hold it. Its memory grows only by a hash for each call's ID.
type Reader struct {
	// Identify gives each entry an ID that is the same whenever the call is read.
	Identify bool

	limits tape.Limits
	seed   maphash.Seed
	seen   map[uint64]struct{}
	skips  Skips

	requests recent[string, *request]
	sequence int                    // of the latest request
	standIns standIns               // calls of which a better record may follow
	spans    recent[uint64, string] // the call that each span, or its child, is of
	servers  recent[string, peers]  // by address
	sequel   sequel

	file
}

// file is what a [Reader] knows of the log that it is in.
type file struct {
	name       string
	scanner    *scanner
	skipped    Skips // kept only if the file turns out to be a log
	recognized bool
	session    uint64
	byAgent    bool                // an agent wrote it, and logs much besides calls
	service    string              // the OTLP resource
	lastID     string              // of the latest call that has neither an ID nor a time
	twins      recent[string, int] // how many calls were alike, down to their time

	agent string    // the one that wrote the record being read, if any
	time  time.Time // of that record
}

// NewReader returns a Reader that passes each call to emit, not always in order.
func NewReader(limits tape.Limits, emit func(Entry)) *Reader {
	return &Reader{limits: limits, seed: maphash.MakeSeed(), seen: make(map[uint64]struct{}), sequel: sequel{emit: emit}}
}

// Read reads one log, which is UTF-8. What comes before a fault is kept, and the
// fault is counted. It fails only if ctx ends or nothing in the log is usable.
func (r *Reader) Read(ctx context.Context, name string, text io.Reader) error {
	return r.read(ctx, name, r.newScanner(text))
}

func (r *Reader) newScanner(text io.Reader) *scanner {
	return &scanner{source: text, limits: r.limits, window: defaultWindow, record: r.record, enter: r.resource, fault: r.faultAt}
}

func (r *Reader) read(ctx context.Context, name string, s *scanner) error {
	r.file = file{name: name, scanner: s}
	err := s.scan(ctx)
	r.releaseStandIns(0)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && !r.recognized:
		return err
	case err != nil:
		r.skipAt("the rest of a file that is damaged", s.line)
	case !r.recognized:
		return r.notALog()
	}
	for _, skip := range r.skipped {
		r.skips.Add(skip)
	}
	return nil
}

func (r *Reader) notALog() error {
	if len(r.skipped) == 0 {
		return fmt.Errorf("%w: it is empty", ErrNotALog)
	}
	return fmt.Errorf(`%w: %s is %w; the simplest log has lines like {"tool": "search", "result": ...}`,
		ErrNotALog, r.skipped[0].First, r.skipped[0].cause())
}

// Close emits the calls that are still held, and returns what was skipped.
func (r *Reader) Close() Skips {
	r.sequel.release(0)
	var open []*request
	for _, req := range r.requests.all() {
		if !req.answered {
			open = append(open, req)
		}
	}
	if len(open) > 0 {
		first := slices.MinFunc(open, func(a, b *request) int { return cmp.Compare(a.sequence, b.sequence) })
		r.skips.Add(Skip{Reason: unanswered, Count: len(open), First: position(first.file, first.line)})
	}
	return r.skips
}

func position(name string, line int) string { return fmt.Sprintf("%s:%d", name, line) }

func (r *Reader) skip(reason string) { r.skipAt(reason, r.scanner.line) }

func (r *Reader) skipAt(reason string, line int) {
	if i := r.skipped.index(reason); i >= 0 {
		r.skipped[i].Count++
	} else {
		r.skipped = append(r.skipped, Skip{Reason: reason, Count: 1, First: position(r.name, line)})
	}
}

func (r *Reader) faultAt(fault error, line int) {
	r.skipAt(fault.Error(), line)
	r.skipped[r.skipped.index(fault.Error())].fault = fault
}

// record reads one of the scanner's records.
func (r *Reader) record(v tape.Value) {
	r.agent, r.time = "", time.Time{}
	if r.visit(v) {
		r.recognized, r.byAgent = true, r.byAgent || r.agent != ""
	} else if !r.byAgent && (v.Len() > 0 || v.IsScalar()) {
		r.skip(unknown)
	}
}

// visit reads a value of any kind, and reports whether it knew the kind.
func (r *Reader) visit(v tape.Value) bool {
	if v.Is(tape.Array) {
		return r.list(v)
	}
	return v.Is(tape.Object) && (r.observation(v) || r.plain(v) || r.claudeCode(v) || r.codex(v) || r.message(v) || r.item(v) ||
		r.harEntry(v) || r.span(v) || r.rpc(v, exchange{}) || r.wrapper(v))
}

func (r *Reader) list(v tape.Value) (known bool) {
	r.identifyConversation(v)
	strangers := 0
	for element := range v.Children() {
		if r.visit(element) {
			known = true
		} else {
			strangers++
		}
	}
	for ; known && strangers > 0; strangers-- {
		r.skip(unknown)
	}
	return known
}

// wrapper looks inside requests, responses and exports.
func (r *Reader) wrapper(v tape.Value) (known bool) {
	r.resource(v)
	r.noteTime(v)
	for member := range v.Children() {
		switch key := member.Key(); string(key) {
		case "request", "response", "body", "output", "choices", "message", "history", "conversation":
			known = r.visit(member) || known
		case "entries", "resourceSpans": // known even when empty
			known = r.visit(member) || member.Is(tape.Array) && member.Len() == 0 || known
		default:
			known = holdsRecords(key) && r.visit(member) || known
		}
	}
	return known
}

// holdsRecords reports whether a member may be most of a large file.
func holdsRecords(key []byte) bool {
	switch string(key) {
	case "log", "entries", "messages", "input", "items", "data", "resourceSpans", "scopeSpans", "spans":
		return true
	}
	return false
}

// maxNameLength is well above the 128 characters that MCP allows a tool's name.
const maxNameLength = 256

// add emits a call, unless it has been seen.
func (r *Reader) add(e Entry) {
	if e.Tool == "" || len(e.Tool) > maxNameLength {
		r.skip(unnamed)
		return
	}
	if e.id != "" {
		key := r.identity(&e)
		if _, ok := r.seen[key]; ok {
			r.skip(repeated)
			return
		}
		r.seen[key] = struct{}{}
	}
	if profile.Find(e.Client).ID == codexAgent { // others' IDs may start as its scripts' do
		e.Kind = cmp.Or(harm.Kind(harm.Call{ID: e.id}), e.Kind)
	}
	e.Kind = cmp.Or(e.Kind, kindOf(e.Tool, tape.Value{}))
	e.BuiltIn = e.BuiltIn || e.Tool == engine.PagingTool
	e.Truncated = e.Truncated || isTruncated(e.text)
	if r.Identify {
		e.ID = r.lastingID(&e)
	}
	r.sequel.hold(e)
}

// isTruncated knows the words that Claude Code and Codex leave in place of what
// is over their limits.
func isTruncated(text []byte) bool {
	const headLength = 120
	head := text[:min(len(text), headLength)]
	return bytes.HasPrefix(head, []byte("<persisted-output>")) ||
		bytes.HasPrefix(head, []byte("Warning: truncated output")) ||
		bytes.HasPrefix(head, []byte("Error: ")) && bytes.Contains(head, []byte("exceeds maximum allowed tokens")) ||
		bytes.Contains(text, []byte(" tokens truncated…")) || bytes.Contains(text, []byte(" chars truncated…"))
}
