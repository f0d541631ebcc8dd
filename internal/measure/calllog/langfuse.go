package calllog

import (
	"bytes"
	"cmp"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// observation reads one of Langfuse's. Its API names the members in camel case, and
// its exports to blob storage in snake case, with input and output as JSON in a string.
func (r *Reader) observation(v tape.Value) bool {
	kind, trace, start := v.Get("type").Str(), label(first(v, "traceId", "trace_id")), timeOf(first(v, "startTime", "start_time"))
	if kind != "TOOL" && (kind == "" || trace == "" || start.IsZero() || first(v, "tool", "tool_name").Exists()) {
		return false
	}
	session := cmp.Or(label(first(v, "sessionId", "session_id", "session")), trace)
	if session != "" {
		r.session = r.hash(session)
	}
	output := unstringified(first(v, "output", "result"))
	if kind != "TOOL" {
		// A generation's text shows which fields the agent used.
		if r.time = start; !r.wrapper(v) && kind == "GENERATION" {
			r.said("", cmp.Or(first(output, "content"), output))
		}
		return true
	}
	if output.Get("type").Str() == "tool" && output.Get("tool_call_id").Exists() { // LangChain's message around the result
		output = output.Get("content")
	}
	e := Entry{Failed: v.Get("level").Str() == "ERROR"}
	if output.Exists() {
		e = logged(output, e.Failed)
	}
	arguments := unstringified(v.Get("input"))
	e.Server, e.Tool = splitName("", v.Get("name").Str())
	e.id, e.Kind, e.Time = label(v.Get("id")), kindOf(e.Tool, arguments), start
	if end := timeOf(first(v, "endTime", "end_time")); !start.IsZero() && end.After(start) {
		e.Latency = end.Sub(start)
	}
	if session != "" {
		e.Session = r.session
		r.said(e.id, arguments)
	}
	r.add(e)
	return true
}

// unstringified returns the text, the message or the result that a string spells
// as JSON. Other data stays in its string, so that its spacing is counted.
func unstringified(v tape.Value) tape.Value {
	if !v.Is(tape.String) {
		return v
	}
	inner := parse(v.Text())
	if bytes.HasPrefix(v.Text(), []byte(`"`)) {
		inner, _ = tape.ParseJSON(v.Text(), tape.ParseOptions{}) // a text may just start with a quotation
	}
	if inner.Is(tape.String) || isToolResult(inner) || areBlocks(inner) || inner.Get("role").Exists() && inner.Get("content").Exists() ||
		inner.Get("tool_call_id").Exists() {
		return inner
	}
	return v
}
