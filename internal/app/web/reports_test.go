package web

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/examples"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/sources"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

// tag is in every kind of name and text that a store holds.
const tag = `<img src=x onerror="alert(1)">`

// sampleStore has three tools' calls, and 60 trials of which 6 are wrong.
func sampleStore(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "store.db")
	s := must(store.Open(t.Context(), path))
	defer s.Close()
	when := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

	var calls []meter.Call
	for tool, text := range map[string][]byte{
		"list_orders":  must(examples.Documents.ReadFile("orders.json")),
		"list_deploys": must(examples.Documents.ReadFile("deploys.json")),
		tag:            []byte(`[{"<b>":1},{"<b>":2}]`),
	} {
		call := meter.Meter{Tokenizer: o200k.Encoding()}.Measure(engine.FromText(text, false))
		call.Source, call.Time = meter.Source{Server: "shop", Tool: tool, Tokenizer: o200k.Encoding().Name()}, when
		calls = append(calls, call, call, call)
	}
	must(0, s.Record(t.Context(), calls, nil))

	for i := range 60 {
		usage := llm.Usage{Input: 900 - i%2*300, Output: 4}
		prompt := []llm.Message{{Role: llm.User, Text: "How many orders hold " + tag + "?"}}
		reply := llm.Message{Role: llm.Assistant, ToolCalls: []llm.ToolCall{{Name: "list_orders", Arguments: "{}"}}}
		followUp := append(prompt, reply, llm.Message{Role: llm.User, ToolResults: []llm.ToolResult{{Text: "orders[0]:"}}})
		sample := trial.Trial{
			ID: fmt.Sprint("t", i), Experiment: scorecard.Retrieval, Setup: trial.Labels{"seed": "1"}, Time: when,
			Case: fmt.Sprint("orders/q", i/2), Arm: []string{"json-compact", "toon"}[i%2], Model: tag, Repeat: 1,
			Labels: trial.Labels{trial.Dataset: "orders", trial.QuestionType: "counting"}, Status: trial.Done,
			Expected: "2", Answer: "3", Scores: trial.Scores{trial.Correct: trial.Bool(i%10 != 0)}, CallCount: 2, Usage: usage,
			Calls: []trial.Call{
				{Key: "a", Model: tag, Request: llm.Request{Messages: prompt}, Reply: &llm.Reply{Message: reply, Usage: usage}},
				{Key: "b", Model: tag, Request: llm.Request{Messages: followUp}, Reply: &llm.Reply{Message: llm.Message{Text: "It is </pre>3"}}},
			},
		}
		for _, call := range sample.Calls {
			must(0, s.SaveCall(t.Context(), sample.ID, call))
		}
		must(0, s.SaveTrial(t.Context(), sample))
	}
	return path
}

// sourcesAt stands for the command's own, and reads only plain files.
func sourcesAt(stores []string, logs ...string) Sources {
	access := sources.Access[*store.Store]{
		IsStore: store.IsDatabase, OpenStore: store.OpenReadOnly,
		WithText: func(_ context.Context, path string, read func(*input.File) error) error {
			return read(must(input.NewFile(path, bytes.NewReader(must(os.ReadFile(path))), input.Options{})))
		},
	}
	return Sources{
		Find: func() (*sources.Set[*store.Store], error) { return sources.Find(access, stores, logs), nil },
		Logs: &traffic.KeptLogs{Meter: meter.Meter{Tokenizer: o200k.Encoding()}}, Stores: stores,
	}
}

func TestStorePages(t *testing.T) {
	config := Config{Sources: sourcesAt([]string{sampleStore(t)})}
	// A link that someone has kept must go on working.
	const experiment = "/experiments/f16a82a12484"
	for _, c := range []struct {
		target string
		status int
		text   string
		times  int
	}{
		{"/traffic", 200, "  list_orders:\n", 1},
		{"/experiments", 200, `href="` + experiment + `"`, 1},
		{experiment, 200, `href="/trials/`, trialsPerPage},
		{experiment + "?page=2", 200, `href="/trials/`, 10},
		{experiment + "?page=99&outcome=wrong", 200, `href="/trials/`, 6},
		{experiment + "?arm=toon&outcome=wrong", 200, `href="/trials/`, 0},
		{"/trials/t0", 200, html.EscapeString("How many orders hold " + tag), 1},
		{"/trials/t0", 200, html.EscapeString("It is </pre>3"), 1},
		{"/trials/absent", 404, "no such trial", 1},
		{"/experiments/absent", 404, "no such experiment", 1},
	} {
		w := request(config, http.MethodGet, c.target, nil)
		page := w.Body.String()
		if times := strings.Count(page, c.text); w.Code != c.status || times != c.times || strings.Contains(page, "<img src=x") {
			t.Errorf("%s: status %d, and %q %d times in:\n%s", c.target, w.Code, c.text, times, page)
		}
	}
}
