package calllog

import (
	"cmp"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// plain reads a line of our own form.
func (r *Reader) plain(v tape.Value) bool {
	name, result := v.Get("tool"), first(v, "result", "output")
	if result.Exists() { // without one, this is a note on a tool's progress
		name = cmp.Or(name, v.Get("tool_name"))
	}
	if !name.Is(tape.String) || v.Get("role").Exists() {
		return false
	}
	failed := isTruthy(first(v, "error", "is_error")) || v.Get("level").Str() == "ERROR"
	e := Entry{Failed: failed}
	if result.Exists() {
		e = logged(result, failed)
	} else if isToolResult(v) {
		e = sent(v)
	}
	e.Server, e.Tool = splitName(label(v.Get("server")), name.Str())
	e.id, e.Client = label(first(v, "id", "call_id")), v.Get("client").Str()
	e.Kind = kindOf(e.Tool, first(v, "arguments", "input"))
	e.Time = timeOf(first(v, "time", "timestamp", "startTime"))
	for _, name := range meter.LabelNames() {
		e.Labels.Put(name, label(v.Get("labels").Get(name)))
	}
	e.Latency = durationOf(v.Get("latency_ms"), time.Millisecond)
	if session := label(first(v, "session", "traceId")); session != "" {
		r.session = r.hash(session)
		e.Session = r.session
		r.said(e.id, first(v, "arguments", "input"))
	}
	r.add(e)
	return true
}

// identifyConversation knows a conversation by its first words from the user,
// which every request in it repeats.
func (r *Reader) identifyConversation(messages tape.Value) {
	for message := range messages.Children() {
		switch message.Get("role").Str() {
		case "system", "developer":
			continue
		case "user":
			if content := message.Get("content"); content.Is(tape.String) {
				r.session = r.hash(content.Str())
			} else if text := content.At(0).Get("text"); text.Exists() {
				r.session = r.hash(text.Str())
			}
		}
		return
	}
}

// message reads a message of OpenAI's or Anthropic's.
func (r *Reader) message(v tape.Value) bool {
	role, content := v.Get("role").Str(), v.Get("content")
	if role == "" || !content.Exists() && !v.Get("tool_calls").Exists() {
		return false
	}
	r.noteTime(v)
	if session := label(v.Get("session")); session != "" {
		r.session = r.hash(session)
	}
	if role == "tool" || role == "function" {
		e := shown(content, false)
		e.Server, e.Tool = splitName("", first(v, "name", "tool_name").Str())
		r.answer(label(v.Get("tool_call_id")), e)
		return true
	}
	if role == "assistant" && content.Is(tape.String) {
		r.said("", content)
	}
	for block := range content.Children() {
		if !r.item(block) && role == "assistant" {
			r.said("", block.Get("text"))
		}
	}
	for call := range v.Get("tool_calls").Children() {
		if function := first(call, "function", "custom"); label(call.Get("id")) != "" {
			r.request(label(call.Get("id")), "", function.Get("name").Str(), first(function, "arguments", "input"))
		}
	}
	return true
}

// item reads one of Anthropic's content blocks, or an item of OpenAI's Responses.
func (r *Reader) item(v tape.Value) bool {
	switch v.Get("type").Str() {
	case "tool_use", "mcp_tool_use":
		r.request(label(v.Get("id")), v.Get("server_name").Str(), v.Get("name").Str(), v.Get("input"))
	case "tool_result", "mcp_tool_result":
		r.answer(label(v.Get("tool_use_id")), shown(v.Get("content"), isTruthy(v.Get("is_error"))))
	case "function_call", "custom_tool_call":
		r.request(label(v.Get("call_id")), serverOf(v.Get("namespace").Str()), v.Get("name").Str(), first(v, "arguments", "input"))
	case "local_shell_call":
		r.request(label(v.Get("call_id")), "", "local_shell", v.Get("action"))
	case "shell_call":
		r.request(label(v.Get("call_id")), "", "shell", v.Get("action"))
	case "apply_patch_call":
		r.request(label(v.Get("call_id")), "", "apply_patch", v.Get("operation"))
	case "local_shell_call_output", "shell_call_output", "apply_patch_call_output":
		r.answer(label(first(v, "call_id", "id")), builtInOutput(v))
	case "function_call_output", "custom_tool_call_output":
		output := v.Get("output")
		if content := output.Get("content"); content.Is(tape.String) && r.agent == codexAgent {
			output = content
		}
		r.answer(label(v.Get("call_id")), shown(output, false))
	case "mcp_call":
		r.hostedCall(v)
	case "reasoning", "mcp_list_tools", "item_reference", "web_search_call":
	default:
		return false
	}
	return true
}

// builtInOutput reads what one of the tools that Responses defines gave. That of
// a shell is a list, with the streams and the outcome of each command.
func builtInOutput(item tape.Value) Entry {
	output := item.Get("output")
	e := Entry{AsShown: true, BuiltIn: true, Failed: item.Get("status").Str() == "failed", text: []byte{}}
	if !output.Is(tape.Array) {
		e.text = textOf(output)
		return e
	}
	for command := range output.Children() {
		e.text = append(append(e.text, command.Get("stdout").Str()...), command.Get("stderr").Str()...)
		outcome := command.Get("outcome")
		e.Failed = e.Failed || outcome.Get("type").Str() == "timeout" || number(outcome.Get("exit_code")) != 0
	}
	return e
}

// serverOf returns the server that a namespace such as mcp__github stands for.
func serverOf(namespace string) string {
	if server, ok := strings.CutPrefix(namespace, "mcp__"); ok {
		return strings.TrimSuffix(server, "__")
	}
	return ""
}

// hostedCall reads a call that OpenAI made to an MCP server itself.
func (r *Reader) hostedCall(v tape.Value) {
	output, failure := first(v, "output"), first(v, "error")
	if !output.Exists() && !failure.Exists() {
		return // it is in progress
	}
	e := shown(cmp.Or(output, failure), failure.Exists())
	e.id, e.Server, e.Tool = label(v.Get("id")), v.Get("server_label").Str(), v.Get("name").Str()
	e.Kind = kindOf(e.Tool, v.Get("arguments"))
	r.said(e.id, v.Get("arguments"))
	r.add(r.inContext(e))
}
