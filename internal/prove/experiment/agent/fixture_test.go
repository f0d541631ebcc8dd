package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/relay/transport"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

// TestMain lets the test binary be the server: "serve REVISION JOURNAL".
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 4 && os.Args[1] == "serve":
		fmt.Println("a banner, which is no message")
		journal(os.Args[3]).add("start %d", os.Getpid())
		if err := newServer(os.Args[2], journal(os.Args[3])).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
	case len(os.Args) == 2 && os.Args[1] == "idle":
		time.Sleep(time.Minute)
	default:
		os.Setenv("GORACE", "atexit_sleep_ms=0") // or every server would take a second to exit
		os.Exit(m.Run())
	}
}

// A journal is a file in which servers note what they do.
type journal string

func (j journal) add(format string, args ...any) {
	f, err := os.OpenFile(string(j), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	fmt.Fprintf(f, format+"\n", args...)
}

// entries returns the rest of each line that starts with a word.
func (j journal) entries(word string) (rests []string) {
	text, _ := os.ReadFile(string(j))
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), word+" "); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}

// records has numbers that a float would round, and keys out of order.
const records = `{"rows":[{"z":9007199254740993,"a":"one"},{"z":9007199254740995,"a":"two"},{"z":9007199254740997,"a":"three"}]}`

// newServer returns a server of the official SDK that speaks only one revision.
func newServer(revision string, j journal) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"},
		&mcp.ServerOptions{Instructions: "Rows are in order.", PageSize: 3, SupportedProtocolVersions: []string{revision}})
	add := func(name string, readOnly bool, run func(context.Context, *mcp.CallToolRequest) (string, error)) {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
		server.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			j.add("call %s", name)
			text, err := run(ctx, r)
			result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
			if text == records {
				result.StructuredContent = json.RawMessage(text)
			}
			return result, err
		})
	}
	add("list", true, func(ctx context.Context, r *mcp.CallToolRequest) (string, error) {
		if revision == statefulRevision {
			return records, r.Session.Ping(ctx, nil)
		}
		return records, nil
	})
	add("util.echo", true, func(_ context.Context, r *mcp.CallToolRequest) (string, error) {
		return string(r.Params.Arguments), nil
	})
	add("large", true, func(context.Context, *mcp.CallToolRequest) (string, error) {
		return "first " + strings.Repeat("größe ", 20_000) + "last", nil
	})
	add("refuse", true, func(context.Context, *mcp.CallToolRequest) (string, error) { return "", errors.New("no such order") })
	addFinder(server, j)
	count := 0
	add("count", false, func(context.Context, *mcp.CallToolRequest) (string, error) {
		count++
		return fmt.Sprint(count), nil
	})
	add("spawn", false, func(context.Context, *mcp.CallToolRequest) (string, error) {
		child := exec.Command(os.Args[0], "idle")
		if err := child.Start(); err != nil {
			return "", err
		}
		j.add("start %d", child.Process.Pid)
		return "started", nil
	})
	add("env", false, func(context.Context, *mcp.CallToolRequest) (string, error) { return os.Getenv("XAI_API_KEY"), nil })
	add("die", false, func(_ context.Context, r *mcp.CallToolRequest) (string, error) {
		if strings.Contains(string(r.Params.Arguments), "dump") {
			log.Print(os.Getenv("XAI_API_KEY"))
		}
		log.Fatal("out of memory")
		return "", nil
	})
	add("hang", false, func(context.Context, *mcp.CallToolRequest) (string, error) {
		time.Sleep(time.Minute)
		return "", nil
	})
	return server
}

// A fixture is a bench of one task, a real server, a scripted model and a store.
type fixture struct {
	*Bench
	t       *testing.T
	model   *llmtest.Server
	journal journal
	db      string
}

func newFixture(t *testing.T, script llmtest.Script) fixture {
	dir := t.TempDir()
	f := fixture{t: t, model: llmtest.Start(t, script), journal: journal(filepath.Join(dir, "journal")), db: filepath.Join(dir, "trials.db")}
	f.Bench = &Bench{
		Tasks:    []Task{{ID: "last", Prompt: "Which row is last?", Contains: []string{"three"}}},
		Policies: []Policy{{"tabular", policy.ForTools(policy.Rules{"list": {Policy: policy.Policy{Format: "toon"}}})}},
		Models:   []string{"openai:agent"}, Repeats: 1, MaxTurns: 5, Margin: 5, System: DefaultSystem,
		Client: profile.Default(), Tokenizer: o200k.Encoding(), Warn: func(message string) { t.Log(message) },
	}
	f.useCommand(statefulRevision)
	return f
}

func (f fixture) useCommand(revision string) {
	f.Server = Server{Command: []string{os.Args[0], "serve", revision, string(f.journal)}, Timeout: time.Minute}
}

// useURL serves over HTTP, behind any intercepts, which report whether they answered.
func (f fixture) useURL(revision string, intercepts ...func(http.ResponseWriter) bool) *httptest.Server {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer(revision, f.journal) },
		&mcp.StreamableHTTPOptions{Stateless: revision == statelessRevision})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, answered := range intercepts {
			if answered(w) {
				return
			}
		}
		handler.ServeHTTP(w, r)
	}))
	f.t.Cleanup(web.Close)
	remote, err := transport.NewRemote(web.URL, nil, nil)
	f.check(err)
	f.Server = Server{Remote: remote, URL: web.URL, Timeout: time.Minute}
	return web
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) run() []trial.Trial {
	f.t.Helper()
	trials, err := f.runPlan(f.t.Context(), f.planned())
	f.check(err)
	return trials
}

func (f fixture) planned() experiment.Experiment {
	f.t.Helper()
	e, _, err := f.Plan(f.t.Context())
	f.check(err)
	return e
}

func (f fixture) runPlan(ctx context.Context, e experiment.Experiment) ([]trial.Trial, error) {
	saved, err := store.Open(ctx, f.db)
	f.check(err)
	defer saved.Close()
	runner := experiment.Runner{Store: saved, Counter: f.Tokenizer}
	for _, name := range append([]string{"openai:judge"}, f.Models...) {
		runner.Models = append(runner.Models, experiment.Model{Client: f.model.Client(f.t, name)})
	}
	return runner.Run(ctx, e)
}

func call(name, arguments string) llmtest.Response {
	return llmtest.Response{ToolCalls: []llm.ToolCall{{Name: name, Arguments: arguments}}}
}

// shown returns the results of the last turn's calls.
func shown(r llmtest.Request) string {
	var texts []string
	for _, result := range r.Messages[len(r.Messages)-1].ToolResults {
		texts = append(texts, result.Text)
	}
	return strings.Join(texts, "\n")
}

// parrot makes its calls in turn, and then answers with what the last one showed it.
func parrot(calls ...llmtest.Response) llmtest.Script {
	return func(r llmtest.Request) llmtest.Response {
		if turn := len(r.Messages) / 2; turn < len(calls) {
			return calls[turn]
		}
		return llmtest.Response{Text: shown(r)}
	}
}
