package calllog

import (
	"bytes"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// The names by which the agents introduce themselves to a server.
const (
	claudeCodeAgent = "claude-code"
	codexAgent      = "codex"
)

// claudeCode reads a line of a transcript, or of --output-format stream-json.
// The result's second copy, in toolUseResult, is not what the model saw.
func (r *Reader) claudeCode(v tape.Value) bool {
	kind, message, session := v.Get("type").Str(), v.Get("message"), first(v, "sessionId", "session_id")
	isTurn := (kind == "user" || kind == "assistant") && message.Is(tape.Object)
	if !isTurn && (kind == "" || !first(v, "sessionId", "leafUuid").Exists() || v.Get("role").Exists()) {
		return false
	}
	if r.agent = claudeCodeAgent; !isTurn {
		return true
	}
	if session.Exists() {
		r.session = r.hash(label(session) + label(v.Get("agentId"))) // a subagent has a context of its own
	}
	r.noteTime(v)
	if content := message.Get("content"); kind == "assistant" && content.Is(tape.String) {
		r.said("", content)
	}
	for block := range message.Get("content").Children() {
		if block.Get("type").Str() == "tool_result" {
			r.answer(label(block.Get("tool_use_id")), claudeCodeResult(block, v.Get("mcpMeta").Get("structuredContent")))
		} else if !r.item(block) && kind == "assistant" {
			r.said("", block.Get("text"))
		}
	}
	return true
}

// claudeCodeResult restores the structured channel if that is what was shown.
func claudeCodeResult(block, structured tape.Value) Entry {
	e := shown(block.Get("content"), isTruthy(block.Get("is_error")))
	if !e.Failed && isJSONOf(e.text, structured) {
		e.text, e.result = nil, slices.Concat([]byte(`{"structuredContent":`), e.text, []byte("}"))
	}
	return e
}

// codex reads a line of a rollout, or of codex exec --json.
func (r *Reader) codex(v tape.Value) bool {
	payload := v.Get("payload")
	switch v.Get("type").Str() {
	case "session_meta", "turn_context", "compacted", "thread.started":
		r.agent = codexAgent
	case "response_item":
		r.agent = codexAgent
		r.noteTime(v)
		_ = r.message(payload) || r.item(payload)
	case "event_msg":
		r.agent = codexAgent
		r.noteTime(v)
		r.codexEvent(payload)
	case "item.completed":
		r.agent = codexAgent
		r.codexItem(v.Get("item"))
	default:
		return false
	}
	return true
}

func (r *Reader) codexEvent(event tape.Value) {
	switch event.Get("type").Str() {
	case "mcp_tool_call_end":
		result := event.Get("result")
		r.codexCall(label(event.Get("call_id")), event.Get("invocation"), result.Get("Ok"), result.Get("Err"), event.Get("duration"))
	case "item_completed":
		r.codexItem(event.Get("item"))
	}
}

func (r *Reader) codexItem(item tape.Value) {
	switch item.Get("type").Str() {
	case "McpToolCall", "mcp_tool_call":
		r.codexCall(label(item.Get("id")), item, item.Get("result"), item.Get("error").Get("message"), item.Get("duration"))
	case "agent_message":
		r.said("", item.Get("text"))
	}
}

// codexCall reads an MCP call as the server answered it. What the model was
// shown of it follows as a function's output, except in some versions.
func (r *Reader) codexCall(id string, invocation, result, failure, duration tape.Value) {
	e := Entry{Failed: isSet(failure)}
	if result.Is(tape.Object) {
		e = sent(result)
	} else if e.Failed {
		e.text = textOf(failure)
	}
	e.id, e.Server, e.Tool = id, invocation.Get("server").Str(), invocation.Get("tool").Str()
	e.Kind = kindOf(e.Tool, invocation.Get("arguments"))
	e.Latency = durationOf(duration.Get("secs"), time.Second) + durationOf(duration.Get("nanos"), time.Nanosecond)
	switch req, ok := r.requests.get(id); {
	case !ok:
		r.said(id, invocation.Get("arguments"))
		r.requests.put(id, &request{server: e.Server, tool: e.Tool, answered: true, covered: true})
		r.add(r.inContext(e))
	case req.covered:
		r.add(r.inContext(e)) // to be told from a repeat by its ID
	case !req.shown:
		r.holdStandIn(e)
	}
}

// withoutCodexHeader removes the two lines that Codex puts before an MCP result.
func withoutCodexHeader(text []byte) []byte {
	if !bytes.HasPrefix(text, []byte("Wall time: ")) {
		return text
	}
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	if rest, ok := bytes.CutPrefix(rest, []byte("Output:")); ok {
		return bytes.TrimPrefix(rest, []byte("\n"))
	}
	return text
}
