package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/experiment/agent"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
)

// lazyReader lists once and answers with what it was shown, so it fails the
// tasks whose answers a policy leaves out.
func lazyReader(r llmtest.Request) llmtest.Response {
	if shown := r.Messages[len(r.Messages)-1].ToolResults; shown != nil {
		return llmtest.Response{Text: shown[0].Text}
	}
	tool := "list_shipments"
	if strings.Contains(r.LastText(), "depot") {
		tool = "list_depots"
	}
	return llmtest.Response{ToolCalls: []llm.ToolCall{{Name: tool, Arguments: "{}"}}}
}

func TestBenchAgentOnTheExample(t *testing.T) {
	example, server := filepath.Join(testenv.Root(t), "examples", "agent"), filepath.Join(t.TempDir(), "freight.exe")
	if out, err := exec.Command("go", "build", "-C", example, "-ldflags=-s -w", "-o", server).CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	tasks, err := agent.LoadTasks(filepath.Join(example, "tasks.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	// Each trial starts a server, so the tasks that come in bulk are left out.
	tasks = slices.Concat(tasks[:17], tasks[len(tasks)-3:])
	var ids []string
	for _, task := range tasks {
		ids = append(ids, task.ID)
	}
	u := newModelUser(t, lazyReader)
	bench := func(flags ...string) []string {
		return slices.Concat([]string{
			"bench", "agent", "--tasks", filepath.Join(example, "tasks.yaml"), "--policy", filepath.Join(example, "policy.yaml"),
			"--model", "anthropic:m", "--base-url", u.server.URL, "--repeats", "1", "--read-only", "--only", strings.Join(ids, ","),
		}, flags, []string{"--", server})
	}
	u.run(0, "these tools would really run", bench("--dry-run")...)
	u.wantRequests(0)

	var report scorecard.AgentReport
	output := u.run(0, "these tools will really run, in up to 40 trials: get_shipment, list_depots, list_shipments\n", bench("--json")...)
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		t.Fatal(err)
	}
	got := report.Comparisons[0]
	if report.ByArm[0].Pass.Right != len(tasks)-1 || got.Verdict != scorecard.DoNotShip || got.Costs.BilledTokens.Value >= 0 ||
		!slices.Equal(got.Untouched.Tasks, []string{"most-docks", "lyon-opens"}) || got.Untouched.BilledTokens.Value <= 0 {
		t.Errorf("got %s", output) // the baseline misses only the task that takes a sum
	}

	u.run(3, "policy loses", bench("--max-loss", "5")...)
	u.run(3, "policy loses", "bench", "report", "--max-loss", "5")
	if page := u.run(0, "nothing was sent", bench("--max-loss", "90", "--html", "-")...); !strings.Contains(page, "Pass rate per run") || !strings.Contains(page, "Do not ship") {
		t.Errorf("the page lacks its figure or its verdict:\n%s", page)
	}
	u.wantRequests(2 * 2 * len(tasks))

	// Names that match do not make one experiment of other contents.
	for _, run := range []struct{ limit, prompt string }{{"3", "Which is held?"}, {"10", "Which is held?"}, {"10", "Which is late?"}} {
		u.file("tight.yaml", "version: 1\ntools: {list_shipments: {limit: "+run.limit+"}}")
		u.file("tasks.yaml", "tasks: [{id: a, contains: S-4, prompt: '"+run.prompt+"'}]")
		u.run(0, "", slices.Concat(u.asking("bench", "agent", "--db", "two.db", "--tasks", "tasks.yaml", "--policy", "tight.yaml", "--repeats", "1"), []string{"--", server})...)
	}
	var rules []string
	for _, r := range jsonOf[struct{ Reports []scorecard.AgentReport }](u, "bench", "report", "two.db").Reports {
		if rules = append(rules, r.Comparisons[0].Rules); r.Trials != 2 {
			t.Errorf("a report has %d trials", r.Trials)
		}
	}
	if want := []string{"list_shipments {limit: 3}", "list_shipments {limit: 10}", "list_shipments {limit: 10}"}; !slices.Equal(rules, want) {
		t.Errorf("the reports are on %q", rules)
	}
}

func TestMistakesInBenchAgent(t *testing.T) {
	u := newModelUser(t, nil)
	for name, text := range map[string]string{
		"tasks.yaml":  "tasks:\n- {id: a, prompt: x, contains: y}\n- {id: b, prompt: x, reference: y}",
		"broken.yaml": "tasks:\n- {id: a, prompt: x}",
		"policy.yaml": "version: 1\ntools: {list: {format: toon}}",
	} {
		if err := os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		flags  string
		status int
		says   string
	}{
		{"", 2, "name the server"},
		{"--url URL", 2, "task b has only a reference, so it needs --judge"},
		{"--url URL --only c", 2, `tasks.yaml has no task "c"`},
		{"--url URL --client vim", 2, `unknown client "vim"`},
		{"--url URL --max-turns 1", 2, "--max-turns must be 2 or more"},
		{"--url URL --margin 0", 2, "--margin must be above 0"},
		{"--url URL --only a --policy policy.yaml", 2, "given twice"},
		{"--url URL --tasks broken.yaml", 1, "broken.yaml:2:3: task a cannot be graded"},
		{"--url URL --only a", 1, "cannot list the server's tools"},
	} {
		flags := strings.ReplaceAll(c.flags, "URL", u.server.URL+"/mcp")
		u.run(c.status, c.says, strings.Fields("bench agent --tasks tasks.yaml --policy policy.yaml --model openai:m --base-url "+u.server.URL+" "+flags)...)
	}
}

func TestAnEmptyCursorDoesNotEndAListOfTools(t *testing.T) {
	page := func(tool, next string) string {
		return `{"tools":[{"name":"` + tool + `","inputSchema":{"type":"object"}}]` + next + `}`
	}
	for name, pages := range map[string]map[string]string{
		"leads on":     {"": page("a", `,"nextCursor":""`), `""`: page("b", "")},
		"starts again": {"": page("a", `,"nextCursor":"2"`), `"2"`: page("b", `,"nextCursor":""`), `""`: page("a", `,"nextCursor":"2"`)},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var request struct {
					ID     json.RawMessage
					Method string
					Params struct{ Cursor json.RawMessage }
				}
				if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
					w.WriteHeader(http.StatusAccepted)
					return
				}
				result := `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
				if request.Method == "tools/list" {
					result = pages[string(request.Params.Cursor)]
				}
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, result)
			}))
			defer server.Close()
			u := newModelUser(t, nil)
			u.run(0, "trials: a, b;", u.asking("bench", "agent", "--dry-run", "--url", server.URL,
				"--tasks", u.file("t.yaml", "tasks: [{prompt: x, contains: y}]"), "--policy", u.file("p.yaml", "version: 1\ndefault: {format: dense}"))...)
		})
	}
}
