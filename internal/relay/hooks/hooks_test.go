package hooks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/clients"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// records returns a table as indented JSON, itself quoted as JSON.
func records(n int) string {
	rows := make([]map[string]any, n)
	for i := range rows {
		rows[i] = map[string]any{"number": i, "state": "open", "title": fmt.Sprint("Issue ", i)}
	}
	text, _ := json.MarshalIndent(rows, "", "  ")
	return string(rawjson.Quote(string(text)))
}

var table, blocks = records(30), `[{"type":"text","text":` + records(30) + `}]`

// handle sends an event to an agent whose server "wrapped.one" is behind the proxy.
func handle(t *testing.T, id, rules, members string) (rawjson.Value, *meter.Observation) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	for name, text := range map[string]string{
		".claude.json": `{"mcpServers": {"wrapped.one": {"command": "tokpare", "args": ["proxy", "--", "x"]}}}`,
		"config.toml":  `mcp_servers.wrapped-one = {command = "tokpare", args = ["proxy", "--", "x"]}`,
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	agent, err := Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	hook := Hook{Agent: agent, Policy: shape.Auto(), Counter: o200k.Encoding(), Places: clients.Places{Home: home, CodexHome: home, Project: home}}
	if rules != "" {
		if hook.Policy, err = shape.ParsePolicy([]byte(rules)); err != nil {
			t.Fatal(err)
		}
	}
	reply, seen, err := hook.Handle(t.Context(), strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,%s}`, agent.event, members)))
	if err != nil || reply != nil && !json.Valid(reply) {
		t.Fatalf("got %s, %v", reply, err)
	}
	return reply, seen
}

func call(tool, input, response string) string {
	return fmt.Sprintf(`"tool_use_id":"t1","tool_name":%q,"tool_input":%s,"tool_response":%s`, tool, input, response)
}

func bash(command, stdout, more string) string {
	return call("Bash", fmt.Sprintf(`{"command":%q}`, command), `{"stdout":`+stdout+`,"stderr":"","interrupted":false`+more+`}`)
}

func TestClaudeCodeGetsTheFormThatItSent(t *testing.T) {
	for _, c := range []struct{ event, server, tool, starts, ends string }{
		{bash("gh issue list", table, `,"new":1.0`), "claude-code", "Bash", `{"stdout":"`, `","stderr":"","interrupted":false,"new":1.0}`},
		{call("mcp__git_hub__list", "{}", blocks), "git_hub", "list", `[{"type":"text","text":"`, `"}]`},
		{call("mcp__a__b__list", "{}", table) + `,"mcp_server":{"name":"a. b"}`, "a. b", "list", `"`, `"`},
		{call("mcp__a__list", "{}", `{"content":`+blocks+`}`), "a", "list", `{"content":[{`, `}]}`},
	} {
		reply, seen := handle(t, "claude-code", "", c.event)
		output := reply.Get("hookSpecificOutput", "updatedToolOutput")
		if want := `{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":` + string(output) + "}}\n"; string(reply) != want {
			t.Fatalf("the reply has more than a result: %s", reply)
		}
		if text := string(output); !strings.HasPrefix(text, c.starts) || !strings.HasSuffix(text, c.ends) || !strings.Contains(text, "Issue 29") || len(text) > len(table)/2 {
			t.Errorf("got %s", text)
		}
		if seen.Call.Server != c.server || seen.Call.Tool != c.tool || seen.ID == "" {
			t.Errorf("recorded as %q, %q, %q", seen.Call.Server, seen.Call.Tool, seen.ID)
		}
	}
}

func TestFilesAreNeverRespelled(t *testing.T) {
	events := []string{call("Read", `{"file_path":"a.json"}`, `{"file":{"content":`+table+`}}`)}
	for _, command := range []string{"cat a.json", "cd x && sed -n 1,200p a.json", "git show HEAD:a.json", "git diff", "unzip -p a.zip a.json"} {
		events = append(events, bash(command, table, ""))
	}
	for _, rules := range []string{"", "version: 1\ntools: {Bash: {format: dense, max_tokens: 9000}, Read: {format: dense, max_tokens: 200}}"} {
		for _, event := range events {
			if reply, seen := handle(t, "claude-code", rules, event); reply != nil || seen == nil {
				t.Errorf("%.90s: got %.90s, and it is recorded: %v", event, reply, seen != nil)
			}
		}
	}
}

func TestNothingIsShapedOrCountedTwice(t *testing.T) {
	for _, c := range [][2]string{
		{"claude-code", bash("tokpare run -- gh issue list", table, "")},
		{"claude-code", bash("curl -s x|/opt/bin/tokpare shape --to json-compact", table, "")},
		{"claude-code", call("mcp__wrapped_one__list", "{}", blocks)},
		{"claude-code", call("mcp__any__tokpare_more", "{}", blocks)},
		{"codex", call("mcp__wrapped_one__list", "{}", `{"content":`+blocks+`}`)},
		{"gemini-cli", call("mcp_a_list", "{}", `{"llmContent":`+table+`}`) + `,"mcp_context":{"command":"/bin/tokpare","args":["proxy"]}`},
	} {
		if reply, seen := handle(t, c[0], "", c[1]); reply != nil || seen != nil {
			t.Errorf("%s %.90s: got %.90s, and it is recorded: %v", c[0], c[1], reply, seen != nil)
		}
	}
}

func TestWhatGoesToAFileStaysJSON(t *testing.T) {
	for _, event := range []string{bash("gh issue list", table, `,"persistedOutputPath":"/x"`), call("mcp__a__list", "{}", records(5000))} {
		if reply, _ := handle(t, "claude-code", "", event); reply != nil {
			t.Errorf("got %.90s", reply)
		}
	}
}

func TestCursorReplacesOnlyMCP(t *testing.T) {
	reply, _ := handle(t, "cursor", "", `"tool_name":"MCP:list","tool_input":"{}","tool_output":`+string(rawjson.Quote(`{"content":`+blocks+`}`)))
	if got := reply.Get("updated_mcp_tool_output", "content"); !got.IsArray() || len(got) > len(blocks)/2 {
		t.Errorf("got %s", reply)
	}
}

func TestOthersAreOnlyRecorded(t *testing.T) {
	for id, event := range map[string]string{
		"codex":      call("Bash", `{"command":"gh issue list"}`, table),
		"cursor":     `"tool_name":"Shell","tool_output":` + string(rawjson.Quote(`{"exitCode":0,"stdout":`+table+`}`)),
		"gemini-cli": call("run_shell_command", "{}", `{"llmContent":[{"text":`+table+`}]}`),
	} {
		reply, seen := handle(t, id, "", event)
		if reply != nil || seen == nil || string(seen.Output) != rawjson.Value(table).Str() {
			t.Errorf("%s: got %s and %+v", id, reply, seen)
		}
	}
}

func TestOddResponsesChangeNothing(t *testing.T) {
	for _, id := range IDs() {
		for _, tool := range []string{"Bash", "Grep", "Glob", "Read", "WebFetch", "Edit", "mcp__", "mcp__a__b", "MCP:"} {
			for _, response := range []string{"null", `""`, "[1]", `{"stdout":1,"content":[null],"filenames":[{}]}`} {
				if reply, _ := handle(t, id, "", call(tool, "null", response)+`,"tool_output":`+response); reply != nil {
					t.Errorf("%s, %s, %s: got %s", id, tool, response, reply)
				}
			}
		}
	}
}
