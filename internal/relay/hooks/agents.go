package hooks

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/clients"
)

func object(key string, value rawjson.Value) rawjson.Value {
	return rawjson.Value("{}").With(value, key)
}

func isString(v rawjson.Value) bool { return len(v) > 0 && v[0] == '"' }

func stringsOf(array rawjson.Value) (texts []string) {
	for _, element := range array.Elements() {
		texts = append(texts, element.Str())
	}
	return texts
}

// splitName reads a tool's name of the form mcp__SERVER__TOOL. The server's key,
// if it is known, settles a name with more double underscores.
func (r *result) splitName(key string) {
	name, found := strings.CutPrefix(r.Tool, "mcp__")
	if !found {
		return
	}
	r.Server, r.Tool, _ = strings.Cut(name, "__")
	if prefix := toIdentifier(key) + "__"; key != "" && strings.HasPrefix(toIdentifier(name), prefix) {
		r.Tool = name[len(prefix):]
	}
	r.Server, r.fromServer = cmp.Or(key, r.Server), true
}

// take sets the body from a text, a list of MCP's blocks or a whole MCP result. It
// returns what puts a shaped body back in that form, or nil for any other value.
func (r *result) take(value rawjson.Value) (restore func([]byte) rawjson.Value) {
	switch {
	case isString(value):
		r.body = []byte(value.Str())
		return func(text []byte) rawjson.Value { return rawjson.Quote(string(text)) }
	case value.IsArray():
		r.body, r.isMCP = object("content", value), true
		return func(shaped []byte) rawjson.Value { return rawjson.Value(shaped).Get("content") }
	case value.Get("content").IsArray():
		r.body, r.isMCP = value, true
		return func(shaped []byte) rawjson.Value { return shaped }
	}
	return nil
}

// claudePreview is how much Claude Code shows of an output that it has saved to a file.
const claudePreview = 2 << 10

func readClaudeCode(event rawjson.Value, r *result) bool {
	response := event.Get("tool_response")
	replaceWith := func(output func([]byte) rawjson.Value) {
		r.reply = func(shaped []byte) rawjson.Value {
			return object("hookSpecificOutput", object("updatedToolOutput", output(shaped)).With(rawjson.Quote("PostToolUse"), "hookEventName"))
		}
	}
	// A built-in tool's response is dropped unless it keeps its form, so only one member changes.
	text := func(key string) bool {
		r.body = []byte(response.Get(key).Str())
		replaceWith(func(shaped []byte) rawjson.Value { return response.With(rawjson.Quote(string(shaped)), key) })
		return isString(response.Get(key))
	}
	r.splitName(event.Get("mcp_server", "name").Str())
	switch {
	case r.fromServer:
		restore := r.take(response)
		replaceWith(restore)
		return restore != nil
	case r.Tool == "Bash" || r.Tool == "PowerShell":
		found := text("stdout") && string(response.Get("isImage")) != "true" && !response.Get("structuredContent").Present()
		if response.Get("persistedOutputPath").Present() {
			r.body, r.reply = []byte(strings.ToValidUTF8(string(r.body[:min(len(r.body), claudePreview)]), "")), nil
		}
		return found
	case r.Tool == "Grep" && response.Get("content").Present():
		return text("content")
	case r.Tool == "Grep" || r.Tool == "Glob":
		r.body = []byte(strings.Join(stringsOf(response.Get("filenames")), "\n"))
		replaceWith(func(shaped []byte) rawjson.Value {
			return response.With(rawjson.Array([]rawjson.Value{rawjson.Quote(string(shaped))}), "filenames")
		})
		return response.Get("filenames").IsArray()
	case r.Tool == "WebFetch":
		// It is a model's answer, whose JSON is a sample for the agent to copy.
		return r.take(response.Get("result")) != nil
	case r.Tool == "Read":
		// Not even a cap is safe: the agent would take the whole file as read.
		return r.take(response.Get("file", "content")) != nil
	}
	return false
}

// readCodex sets no reply: Codex can only swap a result for an error.
func readCodex(event rawjson.Value, r *result) bool {
	r.splitName("")
	return r.take(event.Get("tool_response")) != nil
}

func readCursor(event rawjson.Value, r *result) bool {
	unwrapJSON := func(v rawjson.Value) rawjson.Value {
		if text := []byte(strings.TrimSpace(v.Str())); json.Valid(text) {
			return text
		}
		return v
	}
	output := unwrapJSON(event.Get("tool_output"))
	r.Arguments, r.session = unwrapJSON(r.Arguments), event.Get("conversation_id").Str()
	if roots := stringsOf(event.Get("workspace_roots")); len(roots) > 0 {
		r.folder = roots[0]
	}
	if r.Tool, r.fromServer = strings.CutPrefix(r.Tool, "MCP:"); r.fromServer {
		r.Server = "" // the event does not say
	}
	if r.fromServer && output.Get("content").IsArray() {
		r.reply = func(shaped []byte) rawjson.Value { return object("updated_mcp_tool_output", shaped) }
		return r.take(output) != nil
	}
	for _, text := range []rawjson.Value{output.Get("stdout"), output.Get("output"), event.Get("tool_output")} {
		if isString(text) {
			return r.take(text) != nil
		}
	}
	return false
}

// readGemini sets no reply: Gemini CLI can only swap a result for an error, or for
// that of a second tool, which may ask the user for permission.
func readGemini(event rawjson.Value, r *result) bool {
	if server := event.Get("mcp_context"); server.Present() {
		if clients.IsProxy(append([]string{server.Get("command").Str()}, stringsOf(server.Get("args"))...)) {
			return false
		}
		r.Server, r.Tool = server.Get("server_name").Str(), server.Get("tool_name").Str()
	}
	content := event.Get("tool_response", "llmContent")
	r.body, r.failed = []byte(content.Str()), event.Get("tool_response", "error").Present()
	for _, part := range append(content.Elements(), content) {
		r.body = append(r.body, part.Get("text").Str()...)
	}
	return content.Present()
}
