// Package hooks answers the event that a coding agent sends after each tool call.
// It shapes the result where the agent lets a hook replace it, and has it measured.
//
// It acts only after a tool has run, and answers with nothing but the result. So
// it cannot grant a permission, or change what the user is asked to allow.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/clients"
	"github.com/tokpare/tokpare/shape"
)

// MaxEventBytes is the size of the largest event that is read.
const MaxEventBytes = 128 << 20

// An Agent is one's protocol.
type Agent struct {
	// NoChange is the reply that leaves a result as it is.
	NoChange string

	client *clients.Client
	event  string
	// read finds the result in an event, and says whether there is one to work on.
	read func(event rawjson.Value, r *result) bool
}

var agents = map[string]Agent{
	"claude-code": {event: "PostToolUse", read: readClaudeCode},
	"codex":       {event: "PostToolUse", read: readCodex},
	"cursor":      {event: "postToolUse", read: readCursor, NoChange: "{}\n"},
	"gemini-cli":  {event: "AfterTool", read: readGemini},
}

// IDs returns those of the agents that have hooks.
func IDs() []string { return slices.Sorted(maps.Keys(agents)) }

// Lookup returns the agent with an ID. Its error lists those that exist.
func Lookup(id string) (Agent, error) {
	if client, err := clients.Lookup(id); err == nil && agents[client.ID].read != nil {
		agent := agents[client.ID]
		agent.client = client
		return agent, nil
	}
	return Agent{}, fmt.Errorf("no hook for %q; use one of %s", id, strings.Join(IDs(), ", "))
}

// A result is what a tool gave, in any agent's terms.
type result struct {
	shape.Call
	body            []byte
	isMCP           bool // body is the JSON of an MCP result, not a text
	fromServer      bool // the tool is an MCP server's, which may be behind the proxy
	failed          bool
	folder, session string
	// reply words a shaped body for the agent. It is nil if that cannot be put in the result's place.
	reply func(shaped []byte) rawjson.Value
}

// A Hook is an agent's, with what it needs to shape results.
type Hook struct {
	Agent
	Policy  *shape.Policy
	Counter shape.Counter
	Places  clients.Places // the event gives the project
}

// Handle reads an event. It returns the reply, which is nil to change nothing, and
// the call to measure, which is nil if there is none or something else measures it.
func (h Hook) Handle(ctx context.Context, input io.Reader) (reply []byte, seen *meter.Observation, err error) {
	event, err := readEvent(input)
	if err != nil || event.Get("hook_event_name").Str() != h.event {
		return nil, nil, err
	}
	r := result{
		Call: shape.Call{
			Server: h.client.ID, Tool: event.Get("tool_name").Str(), Arguments: event.Get("tool_input"),
			ID: event.Get("tool_use_id").Str(), Client: h.client.ID, Recall: shape.ByShell,
		},
		folder: event.Get("cwd").Str(), session: event.Get("session_id").Str(),
	}
	if !h.read(event, &r) || h.isShaped(r) {
		return nil, nil, nil
	}
	seen = &meter.Observation{Outcome: h.shape(ctx, r), IsText: !r.isMCP, ClientName: clients.HookName(h.client.ID), Session: r.session}
	for _, key := range []string{"duration_ms", "duration"} {
		if latency, err := time.ParseDuration(string(event.Get(key)) + "ms"); err == nil {
			seen.Latency = latency
		}
	}
	if seen.Start = time.Now().Add(-seen.Latency); r.ID != "" {
		seen.ID = meter.IDOf(h.client.ID, r.session, r.ID) // a hook may be set in two files
	}
	if r.failed {
		seen.Failure = meter.ToolError
	}
	if seen.Changed() {
		reply = append(r.reply(seen.Output), '\n')
	}
	return reply, seen, nil
}

func readEvent(input io.Reader) (rawjson.Value, error) {
	event, err := io.ReadAll(io.LimitReader(input, MaxEventBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(event) > MaxEventBytes:
		return nil, fmt.Errorf("the event is over %d MiB", MaxEventBytes>>20)
	}
	if event = []byte(strings.TrimSpace(strings.TrimPrefix(string(event), "\ufeff"))); !json.Valid(event) {
		return nil, errors.New("standard input is not JSON; an agent runs this command, and sends it an event")
	}
	return event, nil
}

func (h Hook) shape(ctx context.Context, r result) shape.Outcome {
	rules := h.Policy
	if r.reply == nil {
		rules = new(shape.Policy)
	} else if !r.fromServer {
		// To name a server's tool is to know what it gives, but a shell may give anything, files too.
		rule := (*policy.File)(rules).Rule(r.Server, r.Tool)
		rule.Named = false
		rules = (*shape.Policy)(policy.ForAll(rule))
	}
	shaper := shape.New(rules, h.Counter, shape.Options{Cache: hold.Disk{}})
	apply := shaper.Text
	if r.isMCP {
		apply = shaper.Result
	}
	return apply(ctx, r.Call, r.body)
}

// isShaped reports whether a result has come through the proxy or a shell filter of ours.
func (h Hook) isShaped(r result) bool {
	if !r.fromServer {
		return runsFilter(rawjson.Value(r.Arguments).Get("command").Str())
	}
	h.Places.Project = cmp.Or(r.folder, h.Places.Project)
	proxied := h.client.Proxied(h.Places)
	if strings.HasPrefix(r.Tool, "tokpare_") || r.Server == "" && len(proxied) > 0 {
		return true
	}
	return slices.ContainsFunc(proxied, func(key string) bool { return toIdentifier(key) == toIdentifier(r.Server) })
}

// runsFilter reports whether a shell command has "tokpare run" or the like anywhere in it.
func runsFilter(command string) bool {
	words := strings.FieldsFunc(command, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("\"'`|;&()/\\", c) })
	for i := 1; i < len(words); i++ {
		if strings.TrimSuffix(words[i-1], ".exe") == "tokpare" && slices.Contains([]string{"run", "shape", "more", "convert"}, words[i]) {
			return true
		}
	}
	return false
}

// toIdentifier spells a server's key as agents do inside a tool's name.
func toIdentifier(key string) string {
	return strings.Map(func(c rune) rune {
		if c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			return '_'
		}
		return c
	}, key)
}
