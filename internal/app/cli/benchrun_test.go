package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

// A modelUser runs tokpare as a process, with a home of its own, dummy keys and
// a scripted model.
type modelUser struct {
	*testing.T
	home   string
	server *llmtest.Server
}

func newModelUser(t *testing.T, script llmtest.Script) modelUser {
	return modelUser{t, t.TempDir(), llmtest.Start(t, script)}
}

func (u modelUser) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), "tokpare", args...)
	cmd.Dir = u.home
	cmd.Env = []string{"HOME=" + u.home, "LocalAppData=" + u.home, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	for _, provider := range []string{"OPENAI", "ANTHROPIC", "GEMINI"} {
		cmd.Env = append(cmd.Env, provider+"_API_KEY="+llmtest.Key)
	}
	return cmd
}

// run returns the output of a command that must exit with a status and say
// something on stderr.
func (u modelUser) run(status int, says string, args ...string) string {
	u.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status || !strings.Contains(stderr.String(), says) {
		u.Fatalf("%v: %v, want status %d and %q in:\n%s", args, err, status, says, &stderr)
	}
	return stdout.String()
}

// smallQuiz is 12 questions, and so 24 trials in two formats.
var smallQuiz = strings.Fields("bench retrieval --datasets employees --rows 5 --questions 12 --formats json-compact,toon")

func (u modelUser) quiz(model string, flags ...string) []string {
	return slices.Concat(smallQuiz, []string{"--model", model, "--base-url", u.server.URL}, flags)
}

func (u modelUser) wantRequests(n int) {
	u.Helper()
	if got := len(u.server.Requests()); got != n {
		u.Fatalf("the model got %d requests, want %d", got, n)
	}
}

func TestStoppedRunResumes(t *testing.T) {
	for model, signal := range map[string]os.Signal{"openai:m": os.Kill, "anthropic:m": os.Kill, "gemini:m": os.Kill, "llamacpp:m": os.Interrupt} {
		t.Run(model, func(t *testing.T) {
			if signal == os.Interrupt && runtime.GOOS == "windows" {
				t.Skip("Windows cannot send an interrupt")
			}
			t.Parallel()
			hanging := make(chan struct{})
			u := newModelUser(t, func(r llmtest.Request) llmtest.Response {
				if r.Number == 10 {
					close(hanging)
				}
				return llmtest.Response{Text: "3", Hang: r.Number == 10}
			})
			cmd := u.command(u.quiz(model)...)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error)
			go func() { ended <- cmd.Wait() }()
			select {
			case err := <-ended:
				t.Fatalf("it ended too early: %v", err)
			case <-hanging:
			}
			if err := cmd.Process.Signal(signal); err != nil || <-ended == nil {
				t.Fatalf("it was not stopped: %v", err)
			}
			resumed := u.run(0, "This run made 15 calls", u.quiz(model)...)
			if repeated, reported := u.run(0, "", u.quiz(model)...), u.run(0, "", "bench", "report"); repeated != resumed || reported != resumed {
				t.Errorf("resumed:\n%s\nrepeated:\n%s\nreported:\n%s", resumed, repeated, reported)
			}
			u.wantRequests(24 + 1)
		})
	}
}

func TestFailuresAreReportedAndExportedWithoutTheKey(t *testing.T) {
	u := newModelUser(t, llmtest.Sequence(
		llmtest.Response{Status: 500, Text: "no luck with " + llmtest.Key},
		llmtest.Response{Hang: true},
		llmtest.Response{},
		llmtest.Response{Text: "It is", CutOff: true},
		llmtest.Response{Text: "=1+2"},
	))
	report := u.run(1, "3 of 24 trials failed", u.quiz("anthropic:m", "--db", "runs.db", "--retries", "0", "--timeout", "2s", "--max-loss", "0")...)
	export := u.run(0, "", "bench", "report", "runs.db", "--export", "jsonl")
	store, err := os.ReadFile(filepath.Join(u.home, "runs.db"))
	if err != nil || strings.Contains(report+export+string(store), llmtest.Key) || !strings.Contains(export, "no luck with [key]") {
		t.Errorf("the key got out, or the error did not: %v", err)
	}
	if !strings.Contains(report, "4 of 24 trials") || strings.Count(export, `"request":`) != 24 {
		t.Errorf("got\n%s", report)
	}
	if err := os.WriteFile(filepath.Join(u.home, "trials.jsonl"), []byte(export), 0o600); err != nil {
		t.Fatal(err)
	}
	if again := u.run(0, "", "bench", "report", "trials.jsonl"); again != report {
		t.Errorf("from the export:\n%s\nfrom the run:\n%s", again, report)
	}
	if table := u.run(0, "", "bench", "report", "--db", "runs.db", "--export", "csv"); strings.Count(table, ",'=1+2,") != 20 {
		t.Errorf("got\n%s", table)
	}
	u.run(0, "This run made 3 calls", u.quiz("anthropic:m", "--db", "runs.db")...)
}

func TestDryRunBudgetAndSpend(t *testing.T) {
	u := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: "3", Usage: llm.Usage{Input: 1000, Cached: 500, Output: 10}}))
	forecast := func() (f struct{ Total struct{ Calls, Finished int } }) {
		if err := json.Unmarshal([]byte(u.run(0, "", u.quiz("openai:m", "--dry-run", "--json")...)), &f); err != nil {
			t.Fatal(err)
		}
		return f
	}
	first := forecast()
	if left, _ := os.ReadDir(u.home); first.Total.Calls != 24 || len(left) > 0 {
		t.Errorf("the dry run gave %+v, and left %v", first, left)
	}
	u.run(2, "price of openai:m is unknown", u.quiz("openai:m", "--budget", "1usd")...)
	u.wantRequests(0)
	u.run(1, "budget of 5,500 tokens stopped the run after 5 of 24", u.quiz("openai:m", "--budget", "5.5k")...)
	// A call is 500 tokens at $100, 500 at $10 and 10 at $500 a million: 6 cents.
	u.run(1, "4 calls: 4,000 input tokens (2,000 cached) and 40 output tokens, for $0.24", u.quiz("openai:m", "--budget", "$0.25", "--price", "100,500,10")...)
	if f := forecast().Total; f.Calls != 15 || f.Finished != 9 {
		t.Errorf("the dry run gave %+v", f)
	}
	u.wantRequests(9)
}

func TestAccuracyGate(t *testing.T) {
	var listing struct {
		Questions []struct{ Question, Answer string }
	}
	if err := json.Unmarshal([]byte(newModelUser(t, nil).run(0, "", append(slices.Clone(smallQuiz), "--list", "--json")...)), &listing); err != nil {
		t.Fatal(err)
	}
	u := newModelUser(t, func(r llmtest.Request) llmtest.Response {
		for i, q := range listing.Questions {
			if strings.Contains(r.LastText(), q.Question) && (i >= 3 || !strings.Contains(r.LastText(), "```toon")) {
				return llmtest.Response{Text: q.Answer}
			}
		}
		return llmtest.Response{Text: "I cannot tell"}
	})
	u.run(3, "toon loses 25.0 points of accuracy against json-compact", u.quiz("gemini:m", "--max-loss", "20")...)
	u.run(0, "cannot rule out a loss", u.quiz("gemini:m", "--max-loss", "25%")...)
	u.run(3, "toon loses", "bench", "report", "--max-loss", "0")
}

func TestMistakesInModelFlags(t *testing.T) {
	u := newModelUser(t, llmtest.Sequence(llmtest.Response{Status: 401, Text: "bad key"}))
	for says, flags := range map[string]string{
		"is not PROVIDER:NAME":                  "--model gpt-5",
		"requests of both openai and anthropic": "--model anthropic:m",
		`names "opnai"`:                         "--base-url opnai=" + u.server.URL,
		"must look like":                        "--base-url localhost",
		"want tokens":                           "--budget 2.50",
		"want US dollars":                       "--price cheap",
		"--concurrency must be 1 or more":       "--concurrency 0",
		"from 0 to 2":                           "--temperature NaN",
	} {
		u.run(2, says, u.quiz("openai:m", strings.Fields(flags)...)...)
	}
	u.run(2, "needs a baseline", "bench", "retrieval", "--formats", "toon", "--max-loss", "1", "--model", "openai:m", "--base-url", u.server.URL)
	u.wantRequests(0)
	u.run(1, "no benchmark has been run yet", "bench", "report")
	u.run(1, "HTTP 401: bad key (OPENAI_API_KEY goes to 127.0.0.1", u.quiz("openai:m")...)
	u.wantRequests(1)
}

func TestCountingThroughAProvider(t *testing.T) {
	u := newModelUser(t, nil)
	data := `[` + strings.Repeat(`{"id":1,"name":"a name","city":"a city"},`, 30) + `{"id":1,"name":"a name","city":"a city"}]`
	if err := os.WriteFile(filepath.Join(u.home, "data.json"), []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	compare := []string{"compare", "data.json", "--json", "--model", "m", "--tokenizer", "anthropic:m,o200k", "--base-url", u.server.URL}
	var report struct {
		Tokenizer string
		Model     struct{ Estimate bool }
		Total     struct {
			Formats map[string]struct{ Tokens int }
		}
	}
	if err := json.Unmarshal([]byte(u.run(0, "", compare...)), &report); err != nil {
		t.Fatal(err)
	}
	sent, want := u.server.Counts(), llmtest.Counter{}.CountString(data)
	if report.Tokenizer != "anthropic:m" || report.Model.Estimate || report.Total.Formats["json-compact"].Tokens != want || sent > 15 {
		t.Errorf("got %+v in %d requests, want %d tokens of compact JSON", report, sent, want)
	}
	u.run(0, "", compare...)
	u.run(0, "", "count", "data.json", "--tokenizer", "anthropic:m", "--base-url", u.server.URL)
	if u.server.Counts() != sent {
		t.Errorf("%d counts were not cached", u.server.Counts()-sent)
	}
	for _, command := range []string{"count", "compare"} {
		if out := u.run(1, "counting with anthropic:n: HTTP 404", command, "data.json", "--tokenizer", "anthropic:n", "--base-url", u.server.URL+"/wrong"); out != "" {
			t.Errorf("%s printed %s", command, out)
		}
	}
}
