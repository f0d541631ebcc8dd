package web

import (
	"fmt"
	"html"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/examples"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

// teamStore has 45 days of three people's calls, up to now. For the last ten, one
// server has had a policy.
func teamStore(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "team.db")
	s := must(store.Open(t.Context(), path))
	defer s.Close()
	m, now := meter.Meter{Tokenizer: o200k.Encoding()}, time.Now()
	auto := policy.Auto().Rule("", "")
	var calls []meter.Call
	var definitions []meter.Definition
	for i, tool := range []struct{ server, name, example string }{
		{"shop", "list_orders", "orders.json"}, {"shop", "list_reviews", "reviews.csv"}, {"ci", "list_deploys", "deploys.json"}, {"ci", "rerun", ""}, {"wiki", "search", ""},
	} {
		source := meter.Source{Server: tool.server, Tool: tool.name, Tokenizer: m.Tokenizer.Name()}
		listed := meter.Definition{Source: source, Time: now, Before: meter.Size{Tokens: 900}, After: meter.Size{Tokens: 900}, TrimTokens: 700, BriefTokens: 80}
		if tool.server == "shop" {
			listed.Policy, listed.After.Tokens = auto.Stored(), listed.TrimTokens
		}
		if definitions = append(definitions, listed); tool.example == "" {
			continue
		}
		measured := m.Measure(engine.FromText(must(examples.Documents.ReadFile(tool.example)), false))
		for day := range 45 {
			for n := range 3 + (day*5+i*3)%7 + (45-day)/6 {
				call := measured
				call.Source, call.After, call.Time = source, call.Before, now.Add(-time.Duration(day)*meter.Day)
				call.Labels = meter.Labels{User: []string{"analyst", "builder", "analyst", tag}[n%4], Environment: []string{"dev", "dev", "prod"}[n%3]}
				call.Session = fmt.Sprint(day, call.Labels.User)
				if tool.server == "shop" && day < 10 {
					call.Policy, call.After.Text.Tokens = auto.Stored(), call.Before.Text.Tokens*2/5
				}
				calls = append(calls, call)
			}
		}
	}
	must(0, s.Record(t.Context(), calls, definitions))
	return path
}

func TestEveryDivisionAddsUpToTheBill(t *testing.T) {
	ledger, _, err := sourcesAt([]string{teamStore(t)}).ledger(t.Context(), traffic.Options{By: []traffic.Dimension{traffic.ByHour}})
	must(0, err)
	report := ledger.Report(traffic.ReportOptions{Tokenizer: o200k.Encoding(), Model: &compare.Model{Price: listPrice("gpt-5")}})
	bill, saved := report.Bill, report.Sum().Tokens.Saved
	if results := report.Group()[0].Saved; results <= 0 || saved <= float64(results) {
		t.Errorf("%g tokens saved, of which %d in results", saved, results)
	}
	for _, by := range traffic.Dimensions() {
		var got [6]float64
		for _, o := range report.Outlays(by) {
			for i, x := range []float64{float64(o.Calls), o.Tokens.Results, o.Tokens.Definitions, o.Tokens.Saved, o.Dollars.Spent(), o.Dollars.Savable} {
				got[i] += x
			}
		}
		want := [...]float64{float64(report.Total.Calls), float64(report.Total.Tokens), float64(bill.Definitions.NewTokens), saved, bill.Total.Cost.Dollars, bill.Total.Cost.Saving}
		for i := range want {
			if want[i] <= 0 || math.Abs(got[i]/want[i]-1) > 1e-4 {
				t.Fatalf("by %s: got %v, want %v", by, got, want)
			}
		}
	}
}

func TestTrafficPage(t *testing.T) {
	config := Config{Sources: sourcesAt([]string{teamStore(t)})}
	for query, c := range map[string]struct {
		text  string
		times int
	}{
		"":                          {"<g><title>", 2 * 30},
		"period=7d":                 {"<g><title>", 2 * 7},
		"period=24h":                {"<g><title>", 2 * 24},
		"period=all":                {"<g><title>", 2 * 45},
		"period=30d":                {"on the period before", 0},
		"period=7d&tool=rerun":      {"No calls match", 1},
		"period=7d&server=ci":       {"on the period before", 1},
		"model=gpt-5":               {"<figcaption>Cost by day", 1},
		"model=unheard-of":          {"the price of unheard-of is unknown", 1},
		"user=builder&period=all":   {html.EscapeString("tokpare report --label 'user=builder'"), 1},
		"user=%3Cimg+src%3Dx+a%3Db": {"Remove this filter", 1},
	} {
		w := request(config, http.MethodGet, "/traffic?"+query, nil)
		if page := w.Body.String(); w.Code != http.StatusOK || strings.Count(page, c.text) != c.times || strings.Contains(page, "<img src=x") {
			t.Errorf("%s: status %d, and %q %d times", query, w.Code, c.text, strings.Count(page, c.text))
		}
	}
}

func TestSourcesAreReadAsTheyChange(t *testing.T) {
	dir := t.TempDir()
	db, log := filepath.Join(t.TempDir(), "later.db"), filepath.Join(dir, "calls.jsonl")
	config := Config{Sources: sourcesAt([]string{db}, dir)}
	const call = `{"tool":"lookup","result":[1]}` + "\n"
	for _, c := range []struct {
		path, content string
		status        int
		says          string
	}{
		{filepath.Join(dir, ".hidden"), "", 200, "Nothing has been recorded in " + db},
		{db, "", 200, "tokpare proxy --db " + db},
		{db, "not a store", 500, "not a tokpare store"},
		{db, string(must(os.ReadFile(sampleStore(t)))), 200, "in 9 calls"},
		{log, call, 200, "in 10 calls"},
		{log, call + call, 200, "in 11 calls"},
	} {
		must(0, os.WriteFile(c.path, []byte(c.content), 0o600))
		if w := request(config, http.MethodGet, "/traffic", nil); w.Code != c.status || !strings.Contains(w.Body.String(), c.says) {
			t.Errorf("want %q, got %d: %s", c.says, w.Code, w.Body)
		}
	}
}

func TestSuggestedModelsHavePrices(t *testing.T) {
	for _, name := range suggestedModels {
		if listPrice(name) == nil {
			t.Errorf("%s has no price", name)
		}
	}
}
