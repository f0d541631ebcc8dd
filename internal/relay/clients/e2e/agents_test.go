//go:build peers

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/app/cli"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/relay/clients"
)

// TestMain lets the test binary be tokpare, a server or a command that prints data.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "tokpare":
		os.Exit(cli.Main())
	case "issues":
		fmt.Println(issues())
	case "tracker":
		_ = tracker().Run(context.Background(), new(mcp.StdioTransport))
	default:
		os.Exit(m.Run())
	}
}

func issues() string {
	rows := make([]map[string]any, 40)
	for i := range rows {
		rows[i] = map[string]any{"number": i, "state": "open", "title": fmt.Sprint("Issue ", i)}
	}
	text, _ := json.MarshalIndent(map[string]any{"issues": rows}, "", "  ")
	return string(text)
}

func tracker() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	tool := &mcp.Tool{Name: "list", InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: issues()}}}, nil
	})
	return server
}

// A user has an empty home and working folder, and nothing of this machine's environment.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T) user {
	u := user{T: t, dir: t.TempDir()}
	self, err := os.Executable()
	u.check(err)
	node, err := exec.LookPath("node")
	u.check(err)
	program, err := os.ReadFile(self)
	u.check(err)
	u.write("bin/tokpare", string(program))
	for _, name := range []string{"issues", "tracker"} {
		u.check(os.Symlink("tokpare", u.path("bin/"+name)))
	}
	u.write("work/issues.json", issues())
	u.write("tmp/.keep", "")
	u.env = []string{"HOME=" + u.path("home"), "TMPDIR=" + u.path("tmp"), "PATH=" + u.path("bin") + ":" + filepath.Dir(node) + ":/usr/bin:/bin", "TRACKER_KEY=dummy"}
	return u
}

func (u user) check(err error) {
	if u.Helper(); err != nil {
		u.Fatal(err)
	}
}

func (u user) path(name string) string { return filepath.Join(u.dir, name) }

func (u user) write(name, text string) {
	u.check(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.check(os.WriteFile(u.path(name), []byte(text), 0o700))
}

func (u user) read(name string) string {
	text, err := os.ReadFile(u.path(name))
	u.check(err)
	return string(text)
}

func (u user) run(env []string, program string, args ...string) []byte {
	u.Helper()
	ctx, cancel := context.WithTimeout(u.Context(), 2*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = u.path("work"), append(env, u.env...), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return out
}

func (u user) tokpare(args ...string) []byte { return u.run(nil, u.path("bin/tokpare"), args...) }

func (u user) agent(name string) string {
	return testenv.Peer(u, "coding-agents", "node_modules", ".bin", name)
}

func (u user) claudeCode(allowed string, calls ...call) []string {
	m := newModel(u.T, calls)
	env := []string{"ANTHROPIC_BASE_URL=" + m.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1"}
	u.run(env, u.agent("claude"), "-p", "go", "--permission-mode", "default", "--allowedTools", allowed)
	return m.results()
}

func (u user) codex(calls ...call) []string {
	m := newModel(u.T, calls)
	provider := fmt.Sprintf(`model_providers.scripted={name="scripted",base_url="%s/v1",env_key="DUMMY_KEY",wire_api="responses"}`, m.URL)
	u.run([]string{"DUMMY_KEY=dummy"}, u.agent("codex"), "exec", "--skip-git-repo-check", "-c", "model_provider=scripted", "-c", provider, "go")
	return m.results()
}

func (u user) gemini(allowed string, calls ...call) []string {
	m := newModel(u.T, calls)
	env := []string{"GOOGLE_GEMINI_BASE_URL=" + m.URL, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_CLI_TRUST_WORKSPACE=true"}
	u.run(env, u.agent("gemini"), "-m", "gemini-2.5-flash", "-p", "go", "--allowed-tools", allowed)
	return m.results()
}

// settings has ten servers in three clients. Each client reaches one over HTTP, with a
// key from the environment. Claude Code's "signed" is left to the hook.
func (u user) settings() map[string]string {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tracker() }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer dummy" {
			http.Error(w, "no key", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	u.Cleanup(remote.Close)
	var graph strings.Builder
	for i := range 40 {
		fmt.Fprintf(&graph, `{"type":"entity","name":"Issue %d","entityType":"issue","observations":[]}`+"\n", i)
	}
	u.write("graph.jsonl", graph.String())
	fill := strings.NewReplacer("URL", remote.URL, "GRAPH", u.path("graph.jsonl"),
		"SERVER", testenv.Peer(u, "mcp", "node_modules", ".bin", "mcp-server-memory")).Replace
	var claude bytes.Buffer // laid out as Claude Code does whenever it saves its state there
	u.check(json.Indent(&claude, []byte(fill(`{"mcpServers": {
  "memory": {"command": "SERVER", "args": [], "env": {"MEMORY_FILE_PATH": "GRAPH"}},
  "local": {"command": "tracker"},
  "unasked": {"command": "tracker"},
  "remote": {"type": "http", "url": "URL", "headers": {"Authorization": "Bearer ${TRACKER_KEY}"}},
  "signed": {"type": "http", "url": "URL/?key=dummy", "headers": {"Authorization": "Bearer dummy"}}
}}`)), "", "  "))
	return map[string]string{
		"home/.claude.json": claude.String(),
		"home/.codex/config.toml": fill(`check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false }

[mcp_servers.memory] # what we know
command = 'SERVER'
env.MEMORY_FILE_PATH = "GRAPH"
required = true

[mcp_servers.local]
command = "tracker"
required = true

[mcp_servers.remote]
url = "URL"
bearer_token_env_var = "TRACKER_KEY"
required = true
`),
		"home/.gemini/settings.json": fill(`{
  // quiet
  "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false}, "tools": {"useRipgrep": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "mcpServers": {
    "memory": {"command": "SERVER", "env": {"MEMORY_FILE_PATH": "GRAPH"}},
    "local": {"command": "tracker"},
    "remote": {"type": "http", "url": "URL", "headers": {"Authorization": "Bearer $TRACKER_KEY"}}
  }
}`),
	}
}

// What a model may be sent for a call.
const (
	shaped     = "# dense"
	verbatim   = `"title": "Issue 39"`
	asJSON     = `\"title\": \"Issue 39\"`
	refused    = "permission"
	unapproved = "requires approval"
)

func (u user) wantResults(agent string, got []string, want ...string) {
	if u.Helper(); len(got) != len(want) {
		u.Fatalf("%s sent its model %q", agent, got)
	}
	for i, text := range got {
		if strings.Count(text, want[i]) != 1 || want[i] != refused && want[i] != unapproved && !strings.Contains(text, "39") {
			u.Errorf("%s, call %d: want %q once in\n%s", agent, i+1, want[i], text)
		}
	}
}

func TestPeerAgentsOnWrappedSettings(t *testing.T) {
	u := newUser(t)
	files := u.settings()
	for name, text := range files {
		u.write(name, text)
	}
	u.tokpare("wrap", "--hooks", "--yes")

	tool := func(name string) call { return call{name: name, arguments: "{}"} }
	shell := func(name, command string) call {
		return call{name: name, arguments: fmt.Sprintf(`{"command":%q}`, command)}
	}
	// The rules name the tools as they were before wrapping. What they leave out is still refused.
	u.wantResults("Claude Code", u.claudeCode("mcp__memory__read_graph,mcp__local__list,mcp__remote__list,mcp__signed__list,Bash(issues)",
		tool("mcp__memory__read_graph"), tool("mcp__local__list"), tool("mcp__remote__list"), tool("mcp__signed__list"),
		shell("Bash", "issues"), shell("Bash", "cat issues.json"), tool("mcp__unasked__list"), shell("Bash", "issues --all"),
	), shaped, shaped, shaped, shaped, shaped, verbatim, refused, unapproved)
	u.wantResults("Codex", u.codex(
		call{namespace: "mcp__local", name: "list", arguments: "{}"}, call{namespace: "mcp__remote", name: "list", arguments: "{}"},
		call{script: "text(await tools.mcp__local__list({}))"},
	), shaped, shaped, asJSON)
	u.wantResults("Gemini CLI", u.gemini("mcp_memory_read_graph,mcp_local_list,mcp_remote_list",
		tool("mcp_memory_read_graph"), tool("mcp_local_list"), tool("mcp_remote_list"), call{name: "read_file", arguments: `{"file_path":"issues.json"}`},
	), shaped, shaped, shaped, verbatim)

	var status clients.Status
	u.check(json.Unmarshal(u.tokpare("status", "--json"), &status))
	starts := 0
	for _, server := range status.Servers {
		if server.State == clients.Starts {
			starts++
		}
	}
	// Each result that a model got counts once: six of Claude Code's, two of Codex's and four of Gemini CLI's.
	if starts != 10 || status.Total.Calls != 12 || status.Total.Saved < status.Total.Unshaped/3 {
		t.Errorf("%d servers start, and the total is %+v", starts, status.Total)
	}

	u.tokpare("unwrap", "--yes")
	for name, want := range files {
		got := u.read(name)
		if name == "home/.claude.json" { // the rest is what Claude Code has added since
			got, want = string(rawjson.Value(got).Get("mcpServers")), string(rawjson.Value(want).Get("mcpServers"))
		}
		if got != want {
			t.Errorf("%s is now\n%s", name, got)
		}
	}
}
