package calllog

import (
	"cmp"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// resource notes the service that the spans in an object are from.
func (r *Reader) resource(v tape.Value) {
	if resource := v.Get("resource"); resource.Exists() {
		r.service = attribute(resource, "service.name").Str()
	}
}

// span reads a span that follows OpenTelemetry's conventions for GenAI or MCP.
func (r *Reader) span(v tape.Value) bool {
	if !v.Get("attributes").Is(tape.Array) && !v.Get("spanId").Exists() {
		return false
	}
	r.time = timeOf(v.Get("startTimeUnixNano"))
	if session := label(cmp.Or(attribute(v, "gen_ai.conversation.id"), attribute(v, "mcp.session.id"), v.Get("traceId"))); session != "" {
		r.session = r.hash(session)
	}
	for _, key := range []string{"gen_ai.input.messages", "gen_ai.output.messages"} {
		r.spanMessages(v, attribute(v, key))
	}
	name := attribute(v, "gen_ai.tool.name").Str()
	if operation, target, _ := strings.Cut(v.Get("name").Str(), " "); operation == "tools/call" || operation == "execute_tool" {
		name = cmp.Or(name, target)
	}
	if name != "" {
		r.toolSpan(v, name)
	}
	return true
}

func (r *Reader) toolSpan(span tape.Value, name string) {
	isEnum := func(v tape.Value, number, name string) bool { return label(v) == number || label(v) == name }
	failed := attribute(span, "error.type").Exists() || isEnum(span.Get("status").Get("code"), "2", "STATUS_CODE_ERROR")
	e := Entry{Failed: failed}
	if result := attribute(span, "gen_ai.tool.call.result"); result.Exists() {
		if parsed := parse(textOf(result)); isToolResult(parsed) {
			result = parsed
		}
		e = logged(result, failed)
	}
	e.Server, e.Tool = splitName("", name)
	if e.Server = cmp.Or(e.Server, attribute(span, "server.address").Str()); isEnum(span.Get("kind"), "2", "SPAN_KIND_SERVER") {
		e.Server = cmp.Or(r.service, e.Server)
	}
	if end := timeOf(span.Get("endTimeUnixNano")); !r.time.IsZero() && end.After(r.time) {
		e.Latency = end.Sub(r.time)
	}
	e.id, e.Kind = r.callOf(span, e.Tool), kindOf(e.Tool, attribute(span, "gen_ai.tool.call.arguments"))
	r.said(e.id, attribute(span, "gen_ai.tool.call.arguments"))
	if !e.HasResult() && e.id != "" {
		r.holdStandIn(e)
		return
	}
	if standIn, ok := r.standIns.take(e.id); ok {
		e.Server = cmp.Or(e.Server, standIn.Server)
	}
	if req, ok := r.requests.get(e.id); ok {
		req.answered = true
	}
	r.add(r.inContext(e))
}

// callOf returns the ID of the call that a span is of. An agent, its MCP client
// and the server may each have a span for one call, each the parent of the next.
func (r *Reader) callOf(span tape.Value, tool string) string {
	trace, self, parent := span.Get("traceId").Str(), span.Get("spanId").Str(), span.Get("parentSpanId").Str()
	id := callID(span, attribute(span, "gen_ai.tool.call.id"))
	if self == "" {
		return id
	}
	key := func(role, spanID string) uint64 { return r.hash(role + trace + spanID + tool) }
	ofChild, _ := r.spans.get(key("parent", self))
	ofParent, _ := r.spans.get(key("self", parent))
	id = cmp.Or(ofChild, ofParent, id, "span "+trace+" "+self)
	r.spans.put(key("self", self), id)
	r.spans.put(key("parent", parent), id)
	return id
}

// callID makes an ID that is too short to be unique so within its trace.
func callID(span, v tape.Value) string {
	id := label(v)
	if id != "" && len(id) < uniqueLength {
		return span.Get("traceId").Str() + " " + id
	}
	return id
}

// spanMessages reads the conversation that the span of a call to a model may carry.
func (r *Reader) spanMessages(span, messages tape.Value) {
	if messages.Is(tape.String) {
		messages = parse(messages.Text())
	}
	for message := range messages.Children() {
		for part := range message.Get("parts").Children() {
			switch id := callID(span, part.Get("id")); part.Get("type").Str() {
			case "tool_call":
				r.request(id, "", part.Get("name").Str(), part.Get("arguments"))
			case "tool_call_response":
				r.answer(id, logged(first(part, "response", "result"), false))
			case "text":
				if message.Get("role").Str() == "assistant" {
					r.said("", part.Get("content"))
				}
			}
		}
	}
}

// attribute returns an attribute's value as plain JSON.
func attribute(owner tape.Value, key string) tape.Value {
	for pair := range owner.Get("attributes").Children() {
		if name := pair.Get("key"); !name.Is(tape.String) || string(name.Text()) != key {
			continue
		}
		if text := pair.Get("value").Get("stringValue"); text.Exists() {
			return text
		}
		var b tape.Builder
		emitAnyValue(&b, pair.Get("value"))
		return b.Value()
	}
	return tape.Value{}
}

func emitAnyValue(b *tape.Builder, value tape.Value) {
	if list := value.Get("arrayValue"); list.Exists() {
		b.Open(tape.Array)
		for element := range list.Get("values").Children() {
			emitAnyValue(b, element)
		}
		b.Close()
	} else if object := value.Get("kvlistValue"); object.Exists() {
		b.Open(tape.Object)
		for pair := range object.Get("values").Children() {
			b.Key([]byte(pair.Get("key").Str()))
			emitAnyValue(b, pair.Get("value"))
		}
		b.Close()
	} else if digits := label(value.Get("intValue")); tape.IsNumber([]byte(digits)) { // a string, since it has 64 bits
		b.Scalar(tape.Number, []byte(digits))
	} else if scalar := first(value, "stringValue", "doubleValue", "boolValue", "bytesValue"); scalar.Exists() {
		tape.Emit(b, scalar)
	} else {
		b.Scalar(tape.Null, []byte("null"))
	}
}
