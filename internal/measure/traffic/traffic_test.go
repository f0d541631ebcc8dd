package traffic_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/model/price"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newMeter() meter.Meter { return meter.Meter{Tokenizer: o200k.Encoding()} }

func quote(text string) string { return string(tape.AppendQuoted(nil, []byte(text))) }

func asText(data string) string { return `{"content":[{"type":"text","text":` + quote(data) + `}]}` }

func asBoth(data string) string {
	return strings.TrimSuffix(asText(data), "}") + `,"structuredContent":` + data + "}"
}

// flat is a table, and nested is scraped data with optional fields.
func flat(rows int) string {
	var records []string
	for i := range rows {
		records = append(records, fmt.Sprintf(`{"id":%d,"status":"done","region":"eu-%d","attempts":%d,"is_public":%t}`, 1000+i, i%7, i%4, i%3 == 0))
	}
	return `{"items":[` + strings.Join(records, ",") + `]}`
}

func nested(rows int) string {
	var records []string
	for i := range rows {
		extra := []string{"", `,"menu":{"url":"https://example.com/m"}`, `,"closed":true`}[i%3]
		records = append(records, fmt.Sprintf(`{"title":"Place %d","location":{"lat":50.%d,"lng":14.%d},`+
			`"hours":[{"day":"Mon","open":{"from":8,"to":%d}},{"day":"Tue"}],"info":{"service":[{"takeaway":true},{"seats":%d}]}%s}`, 100+i, 7*i, 3*i, 15+i%5, i, extra))
	}
	return `{"items":[` + strings.Join(records, ",") + `]}`
}

func indented(data string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(data), "", "  ")
	return b.String()
}

// logOf returns lines of our own log form.
func logOf(calls int, server, tool, result string) string {
	return strings.Repeat(fmt.Sprintf(`{"server":%s,"tool":%s,"result":%s}`+"\n", quote(server), quote(tool), result), calls)
}

func ledgerOf(t testing.TB, client string, log io.Reader) *traffic.Ledger {
	t.Helper()
	var opts traffic.Options
	if client != "" {
		opts.Client = new(must(profile.Lookup(client)))
	}
	ledger := traffic.NewLedger(opts)
	logs := ledger.ReadLogs(newMeter(), tape.Limits{})
	defer logs.Close()
	if err := logs.Read(t.Context(), "log", log); err != nil {
		t.Fatal(err)
	}
	return ledger
}

func reportOf(l *traffic.Ledger) *traffic.Report {
	return l.Report(traffic.ReportOptions{Tokenizer: o200k.Encoding()})
}

func reportOnLog(t testing.TB, client, log string) *traffic.Report {
	t.Helper()
	return reportOf(ledgerOf(t, client, strings.NewReader(log)))
}

func reportOnStores(t testing.TB, opts traffic.Options, stores ...*store.Store) *traffic.Report {
	t.Helper()
	ledger := traffic.NewLedger(opts)
	for _, s := range stores {
		if err := ledger.AddStore(t.Context(), s); err != nil {
			t.Fatal(err)
		}
	}
	return reportOf(ledger)
}

func storeOf(t testing.TB, calls ...meter.Call) *store.Store {
	t.Helper()
	s := must(store.Open(t.Context(), filepath.Join(t.TempDir(), "calls.db")))
	t.Cleanup(func() { _ = s.Close() })
	if err := s.Record(t.Context(), calls, nil); err != nil {
		t.Fatal(err)
	}
	return s
}

// recorded returns a call as the proxy would record it, so many hours into 2026.
func recorded(tool, result string, rule policy.Rule, hour int) meter.Call {
	r := must(engine.Parse([]byte(result)))
	call := newMeter().Measure(r)
	call.Server, call.Tool, call.Policy = "s", tool, rule.JSON()
	call.Time = time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC)
	if shaped := must(r.Shape(rule, engine.Options{Counter: o200k.Encoding()})); shaped.Changed {
		call.After = newMeter().Cost(must(engine.Parse(shaped.JSON())))
	}
	return call
}

func loadRules(t *testing.T, text []byte) policy.Rules {
	t.Helper()
	file, err := policyfile.Parse("policy.yaml", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	maps.DeleteFunc(file.Tools, func(_ string, rule policy.Rule) bool { return rule.IsZero() })
	return file.Tools
}

func rulesOf(t *testing.T, r *traffic.Report) policy.Rules {
	t.Helper()
	text, _ := r.Policy()
	return loadRules(t, text)
}

func drawn(r *traffic.Report) string {
	var b strings.Builder
	_ = render.Terminal{Width: 80}.Draw(&b, r.Page(traffic.DefaultTopTools))
	return b.String()
}

// The post-mortem's mistake: TOON wins on four tools, and loses on the one that
// gets 99.8% of the calls.
func TestTheTrap(t *testing.T) {
	log := logOf(1996, "s", "get_dataset_items", asText(nested(6)))
	for _, tool := range []string{"list_runs", "list_datasets", "list_stores", "list_keys"} {
		log += logOf(1, "s", tool, asText(flat(10)))
	}
	r := reportOnLog(t, "", log)

	mean := 0.0
	for _, tool := range r.Tools {
		mean += tool.Formats["toon"].Change / float64(len(r.Tools))
	}
	if weighted := r.Total.Formats["toon"].Change; mean > -0.15 || weighted < 0.05 {
		t.Errorf("always TOON changes the mean tool by %.2f and the traffic by %.2f; want a gain and a loss", mean, weighted)
	}
	if picker := r.Total.Formats[policy.Smallest].Tokens; picker > r.Total.RecommendedTokens {
		t.Errorf("the adaptive picker costs %d, more than pinned formats at %d", picker, r.Total.RecommendedTokens)
	}
	busy := r.Tools[0]
	if busy.Tool != "get_dataset_items" || busy.Share < 0.99 || busy.Recommended.Format != "dense" {
		t.Errorf("the first tool is %s with %.3f of the tokens, advised %+v", busy.Tool, busy.Share, busy.Recommended)
	}
	if after := r.Total.RecommendedTokens + r.Total.PrimerTokens; after > r.Total.Tokens*9/10 {
		t.Errorf("the advice leaves %d of %d tokens", after, r.Total.Tokens)
	}
	if rules := rulesOf(t, r); len(rules) != 1 {
		t.Errorf("the rare tools are a rounding error, but the policy is %v", rules)
	}
}

func TestAdvice(t *testing.T) {
	var sessions string
	for i := range 200 {
		sessions += fmt.Sprintf(`{"server":"s","tool":"other","session":%d,"result":"ok"}`+"\n", i)
	}
	summary := `{"content":[{"type":"text","text":"Found 30."}],"structuredContent":` + flat(30) + `}`
	for _, c := range []struct {
		name, client, log  string
		change             bool
		structured, reason string
	}{
		{"a table", "text", logOf(9, "s", "t", asBoth(flat(30))), true, "", "costs least"},
		{"a table that is read as structured data", "claude-code", logOf(9, "s", "t", asBoth(flat(30))), true, "drop", "needs structured: drop"},
		{"no structured data", "claude-code", logOf(9, "s", "t", asText(flat(30))), true, "", "costs least"},
		{"a log that does not tell", "claude-code", logOf(9, "s", "t", quote(flat(30))), true, "drop", "any structured data"},
		{"a summary is all that is read", "text", logOf(9, "s", "t", summary), false, "", "no format saves"},
		{"indented JSON", "", logOf(9, "s", "t", asText(indented(`{"a":{"b":{"c":[1,[2]],"d":{"e":1}},"f":[{"g":[]},2]}}`))), true, "", "not compact"},
		{"prose", "", logOf(9, "s", "t", `"It is sunny."`), false, "", "no data"},
		{"errors", "", logOf(9, "s", "t", `{"isError":true,"content":[{"type":"text","text":`+quote(flat(30))+`}]}`), false, "", "failed"},
		{"scraps", "", logOf(500, "s", "t", quote(`{ "ok": true }`)), false, "", "8 tokens a call"},
		{"a primer in many sessions", "", logOf(9, "s", "t", asText(flat(10))) + sessions, false, "", "primer"},
	} {
		r := reportOnLog(t, c.client, c.log)
		tool := r.Tools[slices.IndexFunc(r.Tools, func(tool traffic.Tool) bool { return tool.Tool == "t" })]
		got := tool.Recommended
		if got.Change != c.change || got.Structured != c.structured || !strings.Contains(got.Reason, c.reason) || got.Change == (got.Tokens == tool.Tokens) {
			t.Errorf("%s: %d tokens, advised %+v", c.name, tool.Tokens, got)
		}
	}
}

func TestWarnsWhenAFormatCannotHelp(t *testing.T) {
	log := logOf(3, "s", "t", asBoth(flat(30)))
	for client, want := range map[string]string{"codex": "A format alone cannot help", "": "--client", "text": ""} {
		r := reportOnLog(t, client, log)
		if got := strings.Join(r.Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("client %q: the warnings are %q", client, got)
		}
		if unhelped := r.Total.Formats["toon"].Tokens == r.Total.Tokens; unhelped != (client == "codex") {
			t.Errorf("client %q: TOON costs %d of %d", client, r.Total.Formats["toon"].Tokens, r.Total.Tokens)
		}
	}
}

func TestWarnsWhenAFormatWouldDefeatJQ(t *testing.T) {
	log := logOf(3, "s", "t", asText(flat(700)))
	for client, want := range map[string]bool{"vscode": true, "codex": false, "text": false} {
		if got := strings.Join(reportOnLog(t, client, log).Warnings, "\n"); strings.Contains(got, "jq") != want {
			t.Errorf("client %q: the warnings are %q", client, got)
		}
	}
}

func TestToolsOfOneNameAreKeptApart(t *testing.T) {
	r := reportOnLog(t, "", logOf(5, "", "mcp__wiki__search", `"nothing found"`)+logOf(4, "", "mcp__shop__search", asText(flat(40))))
	if len(r.Tools) != 2 || r.Tools[0].Name() != "shop/search" || r.Tools[1].Name() != "wiki/search" {
		t.Fatalf("tools: %+v", r.Tools)
	}
	text, conflicts := r.Policy()
	if rule := loadRules(t, text)["search"]; rule.Format != r.Tools[0].Recommended.Format || len(conflicts) != 1 {
		t.Errorf("the rule is %v, with conflicts %q", rule, conflicts)
	}
}

func TestPolicyHoldsAnyName(t *testing.T) {
	names := []string{"true", "12", "a: b", "#x", "a\nversion: 2", "*", "é\u2028\x7f\u0085\ufeff😀", `"'\`, "- a", "null", "a b"}
	var log string
	for _, name := range names {
		data := strings.ReplaceAll(flat(40), `"done"`, `"done",`+quote(name)+`:`+quote(strings.Repeat("long text ", 12)))
		log += logOf(2, name, name, asText(data))
	}
	text, _ := reportOnLog(t, "", log).Policy()
	off, on := loadRules(t, text), loadRules(t, bytes.ReplaceAll(text, []byte("\n    # "), []byte("\n    ")))
	for _, name := range names {
		if off[name].Format == "" || off[name].Omits() || on[name].Limit != 20 {
			t.Errorf("%q has the rule %v, and uncommented %v", name, off[name], on[name])
		}
	}
	if omit := on["a: b"].Omit; !slices.Equal(omit, []string{"a: b"}) {
		t.Errorf("omit is %q", omit)
	}
}

func TestEditsAreNoticed(t *testing.T) {
	text, _ := reportOnLog(t, "", logOf(3, "s", "t", asText(flat(40)))).Policy()
	written := string(text)
	for edited, want := range map[string]bool{
		written: true, "": true, strings.ReplaceAll(written, "\n", "\r\n"): true,
		strings.Replace(written, "# limit", "limit", 1): false, written + "  other: {limit: 1}\n": false, "version: 1\n": false,
	} {
		if policyfile.IsUnedited([]byte(edited), "report") != want {
			t.Errorf("IsUnedited is not %t for\n%s", want, edited)
		}
	}
}

func TestUsedFields(t *testing.T) {
	var log string
	for i := range 4 {
		log += fmt.Sprintf(`{"session":%d,"tool":"places","result":%s}
{"session":%[1]d,"tool":"route","arguments":{"lat":50.14},"result":"ok"}
{"session":%[1]d,"role":"assistant","content":"Try **place 102**."}
{"session":"elsewhere","role":"assistant","content":"See https://example.com/m"}
`, i, nested(9))
	}
	tool := reportOnLog(t, "", log).Tools[0]
	if u := tool.Usage; u == nil || u.Calls != 4 || !slices.Equal(u.Fields, []string{"location.lat", "title"}) {
		t.Fatalf("usage: %+v", u)
	}
	if s := tool.Suggestions[0]; s.Rule != "fields: [location.lat, title]" || !strings.Contains(s.Reason, "estimate") {
		t.Errorf("suggestion: %+v", s)
	}
}

func TestOverTheLimit(t *testing.T) {
	log := logOf(2, "s", "t", asText(flat(600))) + logOf(3, "s", "t", asText(flat(5)))
	tool := reportOnLog(t, "gemini-cli", log).Tools[0]
	if last := tool.Suggestions[len(tool.Suggestions)-1]; tool.OverLimit != 2 || last.Rule != "max_tokens: 8000" {
		t.Errorf("%d over the limit, with suggestions %+v", tool.OverLimit, tool.Suggestions)
	}
	if over := reportOnLog(t, "claude-code", log).Tools[0].OverLimit; over != 0 {
		t.Errorf("%d over a limit that is higher", over)
	}
}

func TestStoresAndLogsAgree(t *testing.T) {
	results := []string{asBoth(flat(30)), asText(nested(8)), asText("prose"), asText(indented(flat(3)))}
	var log string
	var calls []meter.Call
	for i, result := range slices.Repeat(results, 3) {
		calls = append(calls, recorded(fmt.Sprint("t", i%3), result, policy.Rule{}, i))
		log += fmt.Sprintf(`{"server":"s","tool":"t%d","time":%d,"result":%s}`+"\n", i%3, calls[i].Time.Unix(), result)
	}
	merged := reportOnStores(t, traffic.Options{}, storeOf(t, calls[:5]...), storeOf(t, calls[5:]...))
	if a, b := must(json.Marshal(merged)), must(json.Marshal(reportOnLog(t, "", log))); !bytes.Equal(a, b) {
		t.Errorf("from stores: %s\nfrom a log:  %s", a, b)
	}
	late := reportOnStores(t, traffic.Options{Since: calls[8].Time}, storeOf(t, calls...))
	if late.Total.Calls != 4 || late.Total.Tokens != merged.Total.Tokens/3 {
		t.Errorf("the last third is %+v, of %+v", late.Total, merged.Total)
	}
}

func TestRulesInForce(t *testing.T) {
	format := func(id string) policy.Rule { return policy.Rule{Policy: policy.Policy{Format: id}} }
	lossy := policy.Rule{Policy: policy.Policy{Format: "toon", Fields: []string{"id", "*.x"}, Limit: 5}, DropStructured: true, FieldsArgument: true}
	var calls []meter.Call
	for hour, live := range []bool{false, true, true} {
		for tool, rule := range map[string]policy.Rule{"good": format("dense"), "bad": format("toon"), "lossy": lossy} {
			if !live {
				rule = policy.Rule{}
			}
			calls = append(calls, recorded(tool, asText(nested(30)), rule, hour))
		}
	}
	r := reportOnStores(t, traffic.Options{}, storeOf(t, calls...))
	for _, tool := range r.Tools {
		o := tool.Policies[0]
		if o.Calls != 2 || (*o.Predicted == o.Actual) == (tool.Tool == "lossy") || tool.Recommended.Change != (tool.Tool == "bad") {
			t.Errorf("%s: %+v, predicted %d, advised %+v", tool.Tool, o, *o.Predicted, tool.Recommended)
		}
		if actual := float64(o.Actual-o.Unshaped) / float64(o.Unshaped); tool.Tool != "lossy" && math.Abs(*o.Forecast-actual) > 1e-9 {
			t.Errorf("%s: the same results changed by %f, against a forecast of %f", tool.Tool, actual, *o.Forecast)
		}
	}
	if got, want := rulesOf(t, r), (policy.Rules{"good": format("dense"), "bad": format("dense"), "lossy": lossy}); !reflect.DeepEqual(got, want) {
		t.Errorf("the next policy is %v, want %v", got, want)
	}
	if page := drawn(r); !strings.Contains(page, "Predicted") || !strings.Contains(page, "keep its rule") {
		t.Error(page)
	}
}

func TestMoney(t *testing.T) {
	line := `{"tool":"t","time":%q,"result":` + flat(50) + "}\n"
	model := &compare.Model{Price: new(must(price.Parse("2,8")))}
	cost := func(last string) (traffic.Total, *traffic.Cost) {
		l := ledgerOf(t, "", strings.NewReader(fmt.Sprintf(line+line, "2026-01-01T00:00:00Z", last)))
		r := l.Report(traffic.ReportOptions{Tokenizer: o200k.Encoding(), Model: model})
		return r.Total, r.Cost
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }
	total, c := cost("2026-01-04T00:00:00Z")
	saved := total.Tokens - total.RecommendedTokens - total.PrimerTokens
	if !near(c.Observed.Dollars, 2e-6*float64(total.Tokens)) || !near(c.Observed.Saving, 2e-6*float64(saved)) ||
		!near(c.PerMonth.Dollars, 10*c.Observed.Dollars) || !near(c.PerMonth.Saving, 10*c.Observed.Saving) {
		t.Errorf("%+v costs %+v, and per month %+v", total, c.Observed, c.PerMonth)
	}
	if _, c := cost("2026-01-01T00:01:00Z"); c.PerMonth != nil {
		t.Errorf("one minute was made into a month: %+v", c.PerMonth)
	}
	model.Price = nil
	if _, c := cost("2026-01-04T00:00:00Z"); c != nil {
		t.Errorf("an unknown price costs %+v", c)
	}
}

// BenchmarkStores merges a million calls: one store, a hundred times over.
func BenchmarkStores(b *testing.B) {
	const stores, kinds, repeats = 100, 100, 100
	calls := make([]meter.Call, kinds)
	for i := range calls {
		calls[i] = recorded(fmt.Sprint("tool", i%20), asBoth(flat(1+i)), policy.Rule{}, i)
	}
	all := slices.Repeat([]*store.Store{storeOf(b, slices.Repeat(calls, repeats)...)}, stores)
	for b.Loop() {
		if got := reportOnStores(b, traffic.Options{}, all...).Total.Calls; got != stores*kinds*repeats {
			b.Fatalf("%d calls", got)
		}
	}
}

func BenchmarkLog(b *testing.B) {
	const calls = 50_000
	var log []byte
	for i := range calls {
		log = fmt.Appendf(log, `{"id":"call_%020d","tool":"t%d","result":{"items":[{"id":%[1]d,"name":"n%[1]d","ok":true},{"id":%[3]d,"name":"x%[1]d","ok":false}]}}`+"\n", i, i%20, i+1)
	}
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	for b.Loop() {
		reportOf(ledgerOf(b, "", bytes.NewReader(log)))
	}
	b.ReportMetric(float64(calls*b.N)/b.Elapsed().Seconds(), "calls/s")
}
