package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/experiment/retrieval/retrievaltest"
	"github.com/tokpare/tokpare/internal/prove/proof"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// misreading is a model that works its answers out from the text that it is shown,
// and gets wrong a share of those about a text with some mark in its first line.
func misreading(mark string, share float64) llmtest.Script {
	return func(r llmtest.Request) llmtest.Response {
		text, _ := retrievaltest.Read(r.LastText())
		legend, _, _ := strings.Cut(text, "\n")
		reply := retrievaltest.Reply(r.LastText(), func(i int) bool {
			h := fnv.New32()
			fmt.Fprint(h, i, r.LastText())
			return strings.Contains(legend, mark) && float64(h.Sum32()%1000) < 1000*share
		})
		return llmtest.Response{Text: reply, Usage: llm.Usage{Input: r.Tokens(o200k.Encoding()), Output: o200k.Encoding().CountString(reply)}}
	}
}

var flawless = misreading("", 0)

func (u modelUser) prove(status int, says string, args ...string) (report proof.Report) {
	u.Helper()
	if err := json.Unmarshal([]byte(u.run(status, says, slices.Concat([]string{"prove", "--json"}, args)...)), &report); err != nil {
		u.Fatal(err)
	}
	return report
}

func (u modelUser) file(name, text string) string {
	u.Helper()
	if err := os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o600); err != nil {
		u.Fatal(err)
	}
	return name
}

func (u modelUser) read(name string) string {
	u.Helper()
	text, err := os.ReadFile(filepath.Join(u.home, name))
	if err != nil {
		u.Fatal(err)
	}
	return string(text)
}

func wantVerdict(t *testing.T, report proof.Report, verdict proof.Verdict, rule, reason string) {
	t.Helper()
	if got := report.Tools[0]; got.Verdict != verdict || got.Rule != rule || !strings.Contains(got.Reason, reason) {
		t.Errorf("%q is %s: %s\nwant %q to be %s: %s", got.Rule, got.Verdict, got.Reason, rule, verdict, reason)
	}
}

func TestProvingRealIssuesIsCheapAndAsForecast(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, flawless)
	args := u.asking(testenv.Shared(t, "data", "payloads", "gh-issues.json"))
	forecast := jsonOf[proof.Forecast](u, slices.Concat([]string{"prove", "--dry-run"}, args)...)
	u.wantRequests(0)
	report := u.prove(0, "Proving 1 tool takes about", args...)
	wantVerdict(t, report, proof.Safe, "format: dense", "dense loses less than 5 points")
	t.Logf("%d input tokens in %d requests; %d were forecast", report.InputTokens, report.Requests, forecast.InputTokens)
	if ratio := float64(report.InputTokens) / float64(forecast.InputTokens); report.InputTokens >= 380_000 || ratio < 0.8 || ratio > 1.25 {
		t.Error("that is too many, or too far from the forecast")
	}
	for _, r := range u.server.Requests() {
		if _, questions := retrievaltest.Read(r.LastText()); strings.Contains(strings.Join(questions, ""), "gists_url") {
			t.Fatalf("plumbing is asked about: %q", questions)
		}
	}
}

// tickets is a result that dense writes with a template, but with no reference.
func tickets(first int) string {
	var records []string
	for id := first; id < first+12; id++ {
		records = append(records, fmt.Sprintf(`{"id":%d,"subject":"Case %x","status":"%s","replies":%d,"owner":"agent-%x","url":"https://desk.example.com/api/v2/tickets/%[1]d"}`,
			id, id*7919, []string{"open", "held", "solved"}[id%3], id%7, id*104729))
	}
	return "[" + strings.Join(records, ",") + "]"
}

// quick makes a proof of a few rounds.
func (u modelUser) quick(flags ...string) []string {
	return u.asking(slices.Concat([]string{u.file("tickets.json", tickets(1000)), "--max-loss", "20", "--questions", "8"}, flags)...)
}

func TestProveStepsDownFromAPlantedLoss(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mark, rule, reason string
	}{
		{"${", "format: dense-no-templates", "dense did not pass"},
		{"dense", "format: json-compact", "it stays compact JSON, since dense loses more than 20 points"},
	} {
		u := newModelUser(t, misreading(c.mark, 0.6))
		report := u.prove(0, "wrote proved.yaml", u.quick("--write-policy", "proved.yaml")...)
		wantVerdict(t, report, proof.Safe, c.rule, c.reason)
		shipped := u.run(0, "", "shape", "tickets.json", "--policy", "proved.yaml")
		last, _ := retrievaltest.Read(u.server.Requests()[len(u.server.Requests())-1].LastText())
		if legend, _, _ := strings.Cut(shipped, "\n"); strings.Contains(legend, c.mark) || c.mark == "${" && strings.TrimSpace(shipped) != last {
			t.Errorf("%s ships\n%s\nafter a proof of\n%s", u.read("proved.yaml"), shipped, last)
		}
		wantVerdict(t, u.prove(3, "tickets is unsafe", u.quick("--no-step-down")...), proof.Unsafe, "format: dense", "loses more than")
	}
}

func TestAModelThatFailsOnJSONGivesUnknown(t *testing.T) {
	t.Parallel()
	for _, script := range []llmtest.Script{misreading("", 0.8), llmtest.Sequence(llmtest.Response{Text: " "})} {
		u := newModelUser(t, script)
		wantVerdict(t, u.prove(3, "is unknown", u.quick("--write-policy", "p.yaml")...), proof.Unknown, "format: dense", "fails on JSON too")
		if u.wantRequests(16); !strings.Contains(u.read("p.yaml"), "  format: json-compact\n") {
			t.Error(u.read("p.yaml"))
		}
	}
}

func TestProveKeepsABudgetAndResumes(t *testing.T) {
	t.Parallel()
	whole, u := newModelUser(t, flawless), newModelUser(t, flawless)
	want := whole.prove(0, "", whole.quick("--concurrency", "3")...)
	first := u.prove(3, "the same command carries on", u.quick("--budget", "5k")...)
	wantVerdict(t, first, proof.Unknown, "format: dense", "the budget ran out")
	second := u.prove(0, "", u.quick()...)
	if first.InputTokens+first.OutputTokens > 5000 || first.InputTokens+second.InputTokens != want.InputTokens || second.Tools[0].Reason != want.Tools[0].Reason {
		t.Errorf("%d and %d tokens for %q, want %d for %q", first.InputTokens, second.InputTokens, second.Tools[0].Reason, want.InputTokens, want.Tools[0].Reason)
	}
	u.run(1, "there are no trials to report", "bench", "report")
}

func TestAFailedRequestIsNeitherWrongNorLeftOut(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, func(r llmtest.Request) llmtest.Response {
		if r.Number == 5 {
			return llmtest.Response{Status: 400, Text: "maximum context length is 100 tokens"}
		}
		return flawless(r)
	})
	wantVerdict(t, u.prove(3, "", u.quick()...), proof.Unknown, "format: dense", "lower --sample-tokens")
	wantVerdict(t, u.prove(0, "", u.quick()...), proof.Safe, "format: dense", "100.0% right")
}

// deskLog has a session for each day from the first. In it the agent lists tickets,
// repeats a subject, or every so often an owner, and reads a file.
func deskLog(first, sessions, ownerEvery int) string {
	var log strings.Builder
	for n := first; n < first+sessions; n++ {
		id := 1000 + 20*n
		said := fmt.Sprintf("Case %x", id*7919)
		if ownerEvery > 0 && n%ownerEvery == 0 {
			said = fmt.Sprintf("agent-%x", id*104729)
		}
		head := fmt.Sprintf(`{"session":"s%d","time":"2026-01-01T%02d:%02d:00Z","server":"desk",`, n, n/60, n%60)
		fmt.Fprintf(&log, head+`"tool":"list_tickets","result":%s}`+"\n", tickets(id))
		fmt.Fprintf(&log, head+`"tool":"load","arguments":{"path":"a.json","note":%q},"result":%s}`+"\n", said, tickets(id+1))
	}
	return log.String()
}

func TestProveOnLogsFavoursUsedFieldsAndSparesFiles(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, flawless)
	report := u.prove(0, "", u.asking(u.file("calls.jsonl", deskLog(0, 5, 1)), "--max-loss", "20", "--questions", "8", "--write-policy", "p.yaml")...)
	if len(report.Tools) != 1 || !slices.Equal(report.Unchanged, []string{"desk/load"}) {
		t.Errorf("%d tools were proved, and not %q", len(report.Tools), report.Unchanged)
	}
	var asked string
	for _, r := range u.server.Requests() {
		asked += r.LastText()
	}
	if used, other := strings.Count(asked, "the owner of"), strings.Count(asked, "the subject of"); used < 3*other {
		t.Errorf("%d questions on the used field, and %d on another", used, other)
	}
	policy := u.read("p.yaml")
	for _, want := range []string{"llamacpp:m", "desk/list_tickets is safe", "default:\n  format: json-compact\n  definition: trim\n", "  list_tickets:\n    format: dense\n    structured: auto\n    verbatim: auto\n"} {
		if !strings.Contains(policy, want) || strings.Contains(policy, "load") {
			t.Errorf("want %q, and no load, in:\n%s", want, policy)
		}
	}
}

func TestReplayOfALossyPolicy(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, flawless)
	u.file("lossy.yaml", "version: 1\ntools:\n  list_tickets: {fields: [id, subject]}\n")
	const rule = "fields: [id, subject]"
	u.file("good.jsonl", deskLog(0, 80, 0))
	u.file("bad.jsonl", deskLog(0, 80, 4))
	wantVerdict(t, u.prove(0, "", "good.jsonl", "--policy", "lossy.yaml"), proof.Safe, rule, "after 0 of 80 calls")
	wantVerdict(t, u.prove(3, "", "bad.jsonl", "--policy", "lossy.yaml"), proof.Unsafe, rule, "after 20 of 80 calls (25.0%, interval 16.8% to 35.5%, 80 sessions), from owner")
	wantVerdict(t, u.prove(3, "", u.file("few.jsonl", deskLog(0, 5, 0)), "--policy", "lossy.yaml"), proof.Unknown, rule, "after 0 of 5 calls")
	u.wantRequests(0)

	u.file("dense.yaml", "version: 1\ntools:\n  list_tickets: {format: dense, fields: [id, subject, url]}\n")
	wantVerdict(t, u.prove(3, "", "good.jsonl", "--policy", "dense.yaml"), proof.Unknown, "format: dense, fields: [id, subject, url]", "no model was asked")
	report := u.prove(0, "dense.yaml did not pass", u.asking("bad.jsonl", "--policy", "dense.yaml", "--max-loss", "15", "--questions", "4")...)
	wantVerdict(t, report, proof.Safe, "format: dense", "the rule now keeps everything")
}

func TestReplayHoldsOutTheCallsThatAPolicyCameFrom(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, nil)
	u.run(0, "", "report", u.file("old.jsonl", deskLog(0, 10, 0)), "--write-policy", "p.yaml")
	u.file("p.yaml", strings.Replace(u.read("p.yaml"), "  list_tickets:\n", "  list_tickets:\n    omit: [owner]\n", 1))
	if got := u.prove(3, "", "old.jsonl", "--policy", "p.yaml").Tools[0]; !strings.Contains(got.Reason, "needs newer logs") {
		t.Error(got.Reason)
	}
	if got := u.prove(3, "", u.file("all.jsonl", deskLog(0, 16, 1)), "--policy", "p.yaml").Tools[0].Replay; got.Derived != 10 || got.Calls != 6 || got.Missed != 6 {
		t.Errorf("%+v", got)
	}
}

func TestAnAnswerToACutPromptIsNotScored(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, func(r llmtest.Request) llmtest.Response {
		return llmtest.Response{Text: flawless(r).Text, Usage: llm.Usage{Input: 64, Output: 40}}
	})
	wantVerdict(t, u.prove(3, "", u.quick("--questions", "30")...), proof.Unknown, "format: dense", "the server read only 64 tokens")
}

func TestAProvedPolicyKeepsServersApart(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, flawless)
	u.file("p.yaml", `{version: 1, tools: {wipe: {definition: hide}}, servers: {"d*": {default: {format: dense}, tools: {other: {limit: 3, definition: brief}}}}}`)
	text := u.run(0, "", u.asking("prove", u.file("calls.jsonl", deskLog(0, 2, 0)), "--policy", "p.yaml", "--max-loss", "30", "--write-policy", "-")...)
	written, err := policyfile.Parse("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for tool, want := range map[[2]string]string{
		{"desk", "list_tickets"}: "format: dense, structured: auto, verbatim: auto", {"desk", "other"}: "definition: brief",
		{"docs", "list_tickets"}: "format: json-compact", {"mail", "wipe"}: "definition: hide",
	} {
		if got := written.Rule(tool[0], tool[1]).String(); got != want {
			t.Errorf("%v has %q, want %q in:\n%s", tool, got, want, text)
		}
	}
}

func TestReplayOfACap(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, nil)
	u.file("p.yaml", "version: 1\ndefault: {format: dense, max_tokens: 200}")
	var lines string
	for n := range 300 {
		lines += fmt.Sprintf("src/file_%d.go is changed\n", n)
	}
	for _, c := range []struct {
		result, said string
		missed       int
	}{
		{tickets(1000), "https://desk.example.com/api/v2/tickets/1000", 0}, // which dense does not spell out
		{tickets(1000), "https://desk.example.com/api/v2/tickets/1011", 1},
		{strconv.Quote(lines), "src/file_0.go", 0},
		{strconv.Quote(lines), "src/file_150.go", 1},
	} {
		u.file("calls.jsonl", fmt.Sprintf(`{"session":"s","tool":"list","result":%s}`+"\n"+`{"session":"s","tool":"note","arguments":{"q":%q},"result":"ok"}`, c.result, c.said))
		if got := u.prove(3, "", "calls.jsonl", "--policy", "p.yaml").Tools[0].Replay; got == nil || got.Calls != 1 || got.Missed != c.missed {
			t.Errorf("after %s: %+v", c.said, got)
		}
	}
}

func TestProveReadsAStoresCaptures(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, flawless)
	record := func(capture *meter.Capture) {
		db, err := store.Open(t.Context(), filepath.Join(u.home, "calls.db"))
		if err != nil {
			t.Fatal(err)
		}
		call := meter.Call{Source: meter.Source{Server: "desk", Tool: "list_tickets"}, Time: time.Now(), Capture: capture}
		if err := errors.Join(db.Record(t.Context(), []meter.Call{call}, nil), db.Close()); err != nil {
			t.Fatal(err)
		}
	}
	args := u.asking("--db", "calls.db", "--max-loss", "30")
	record(nil)
	u.run(1, "tokpare proxy --capture", append([]string{"prove"}, args...)...)
	record(&meter.Capture{Arguments: []byte("{}"), Result: engine.TextResult([]byte(tickets(1000)), false)})
	wantVerdict(t, u.prove(0, "", args...), proof.Safe, "format: dense", "loses less than 30 points")
}

func TestLosingTheModelIsAFailureOnlyIfNothingWasTested(t *testing.T) {
	t.Parallel()
	for answered, status := range map[int]int{0: 1, 6: 3} {
		var asked atomic.Int64
		u := newModelUser(t, func(r llmtest.Request) llmtest.Response {
			if asked.Add(1) > int64(answered) {
				return llmtest.Response{Status: 401, Text: "the key has expired"}
			}
			return flawless(r)
		})
		report := u.prove(status, "the key has expired", u.quick("--concurrency", "1", "--write-policy", "p.yaml")...)
		wantVerdict(t, report, proof.Unknown, "format: dense", "the key has expired")
		if _, err := os.Stat(filepath.Join(u.home, "p.yaml")); (err == nil) != (status == 3) {
			t.Errorf("after %d answers, the policy: %v", answered, err)
		}
	}
}

func TestAProvedPolicyTreatsStructuredDataAsTheAutomaticOneDoes(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, flawless)
	data := `{"rows":` + tickets(1000) + `}`
	result := fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":%s}`, data, data)
	log := u.file("calls.jsonl", `{"client":"claude-code","tool":"list","result":`+result+`}`)
	proved, err := shape.ParsePolicy([]byte(u.run(0, "", u.asking("prove", log, "--max-loss", "30", "--write-policy", "-")...)))
	if err != nil {
		t.Fatal(err)
	}
	for client, dropped := range map[string]bool{"claude-code": true, "codex": false, "": false} {
		ship := func(rules *shape.Policy) string {
			return string(shape.New(rules, o200k.Encoding(), shape.Options{}).Result(t.Context(), shape.Call{Tool: "list", Client: client}, []byte(result)).Output)
		}
		if got := ship(proved); got != ship(shape.Auto()) || strings.Contains(got, "structuredContent") == dropped {
			t.Errorf("%q is sent %s", client, got)
		}
	}
}
