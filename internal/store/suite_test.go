package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// runSuite runs the tests that every kind of store must pass, each on a new address.
func runSuite(t *testing.T, newAddress func(*testing.T) string) {
	for name, test := range map[string]func(*testing.T, string){
		"round trip":                   testRoundTrip,
		"a call counts once":           testCallCountsOnce,
		"odd text":                     testOddText,
		"writers start together":       testWritersStartTogether,
		"captures":                     testCaptures,
		"fields are bounded":           testFieldsAreBounded,
		"sums agree with calls":        testSumsAgreeWithCalls,
		"prune":                        testPrune,
		"retention":                    testRetention,
		"trials":                       testTrials,
		"import and export":            testImportAndExport,
		"import of version 1's copies": testImportOfVersion1,
	} {
		t.Run(name, func(t *testing.T) {
			isolateHome(t)
			test(t, newAddress(t))
		})
	}
}

func TestSQLite(t *testing.T) { runSuite(t, newFile) }

func newFile(t *testing.T) string { return filepath.Join(t.TempDir(), "new dir", "a+b #1%20.db") }

// isolateHome keeps a test's outbox out of the user's own.
func isolateHome(t testing.TB) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("LocalAppData", home)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var start = time.UnixMicro(1_790_000_000_123_456)

func sampleCall(tool string) meter.Call {
	c := meter.Call{
		Source:  meter.Source{Server: "shop", Tool: tool, Client: "codex-mcp-client", Profile: "codex", Policy: "limit: 2", Tokenizer: "o200k_base"},
		Time:    start,
		Latency: 1500 * time.Microsecond,
		Before:  meter.Cost{Text: meter.Size{Bytes: 9000, Tokens: 2500}, Structured: meter.Size{Bytes: 7000, Tokens: 2000}},
		After:   meter.Cost{Text: meter.Size{Bytes: 900, Tokens: 250}, Structured: meter.Size{Bytes: 700, Tokens: 200}},
		Records: 20, RecordsKept: 2, MediaBlocks: 1, TextIsJSON: true, ShapingFailed: true,
	}
	for i, format := range meter.Candidates() {
		c.Formats = append(c.Formats, meter.FormatCost{Format: format, Keep: 2000 - 100*i, Drop: 2001 - 100*i})
	}
	return c
}

// randomTraffic returns calls and exchanges of every kind, over ten days.
func randomTraffic(n int) (b Batch) {
	rng := rand.New(rand.NewPCG(19, 1))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	rarely := func() bool { return rng.IntN(8) == 0 }
	for i := range n {
		c := sampleCall(pick("list", "get", "search"))
		c.ID, c.Time = fmt.Sprint("call-", i), start.Add(time.Duration(rng.Int64N(10*24*3600e3))*time.Millisecond)
		c.Server, c.Profile, c.Kind = pick("shop", "docs"), pick("", "codex", "vscode"), pick("", "", harm.Verbatim)
		c.Labels, c.Session = meter.Labels{User: pick("", "ann", "bo")}, pick("", fmt.Sprint("s", i))
		c.After.Text, c.RecordsKept = meter.Size{Bytes: rng.IntN(60_000), Tokens: rng.IntN(15_000)}, rng.IntN(60)
		c.Page, c.BuiltIn, c.Unmeasured, c.Truncated, c.AsShown = rarely(), rarely(), rarely(), rarely(), rarely()
		c.Fields = []cost.Field{{Path: "id", Tokens: 3}, {Path: pick("a", "b.c"), Tokens: rng.IntN(500)}}
		if rarely() {
			c.Before.Structured, c.After.Structured = meter.Size{}, meter.Size{}
			c.Uses = []meter.FieldUse{{Path: "a", Bytes: 90}, {Path: "id", Calls: 1, Bytes: 10}}
		}
		if rarely() {
			c.Error, c.Formats = pick("", meter.ToolError), nil
		}
		if i%50 == 0 {
			c.Time = time.Time{}
		}
		b.RecordCall(c)
		b.RecordExchange(meter.Exchange{
			ID: c.ID, Time: c.Time, Labels: c.Labels, Model: pick("m", "M2"), Policy: pick("", "p"),
			Usage: meter.Usage{Input: rng.IntN(999), CacheRead: 5, CacheWrite: 7, Output: 11, Removed: rng.IntN(99) - 9},
		})
	}
	return b
}

func openAt(t testing.TB, address string) *Store {
	t.Helper()
	s, err := Open(t.Context(), address)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func mustRecord(t testing.TB, s *Store, calls ...meter.Call) {
	t.Helper()
	check(t, s.Record(t.Context(), calls, nil))
}

func allCalls(t testing.TB, s *Store) (calls []meter.Call) {
	t.Helper()
	check(t, s.EachCall(t.Context(), func(c *meter.Call) {
		calls = append(calls, *c)
		calls[len(calls)-1].Formats = slices.Clone(c.Formats)
	}))
	return calls
}

func captured(t *testing.T, s *Store) (calls []meter.Call) {
	t.Helper()
	check(t, s.EachCapture(t.Context(), func(c *meter.Call) error {
		calls = append(calls, *c)
		return nil
	}))
	return calls
}

// linesOf describes sums and exchanges, in an order that does not depend on the store.
func linesOf(sums []*meter.Sum, exchanges []meter.ExchangeSum) (lines []string) {
	for _, s := range sums {
		c := *s
		c.First, c.Last = s.First.UTC(), s.Last.UTC()
		lines = append(lines, fmt.Sprintf("%+v", c))
	}
	for _, e := range exchanges {
		lines = append(lines, fmt.Sprintf("%+v", e))
	}
	slices.Sort(lines)
	return lines
}

// contents describes all that a report can learn from a store.
func contents(t *testing.T, s *Store) []string {
	t.Helper()
	summary, err := s.Summarize(t.Context(), meter.Query{Step: time.Hour})
	check(t, err)
	lines := linesOf(summary.Sums, summary.Exchanges)
	for source, fields := range summary.Fields {
		lines = append(lines, fmt.Sprint(source, *fields))
	}
	for server, sessions := range summary.Sessions {
		lines = append(lines, fmt.Sprint(server, slices.Compact(slices.Sorted(slices.Values(sessions)))))
	}
	for _, d := range summary.Definitions {
		lines = append(lines, fmt.Sprint(d))
	}
	slices.Sort(lines)
	return lines
}

func sameLines(t *testing.T, what any, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i == len(got) || i == len(want) || got[i] != want[i] {
			t.Fatalf("%+v: %d lines for %d, and the first to differ is\n got %q\nwant %q",
				what, len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}

func testRoundTrip(t *testing.T, address string) {
	s := openAt(t, address)
	want := []meter.Call{sampleCall("a"), {
		ID: "2", Source: meter.Source{Tool: "b"}, Time: time.UnixMicro(5), Error: "-32602", Page: true, TextRepeats: true, BuiltIn: true, Truncated: true,
	}}
	want[0].ID, want[0].Session, want[0].Kind, want[0].AsShown = "1", "s1", harm.Command, true
	want[0].Labels = meter.Labels{User: "ann", Host: "h", Environment: "ci"}
	definition := meter.Definition{
		Source: want[0].Source, Time: time.UnixMicro(9), Before: meter.Size{Bytes: 4, Tokens: 1}, OutputSchema: true, TrimTokens: 3, BriefTokens: 2,
	}
	check(t, s.Record(t.Context(), want, []meter.Definition{definition}))
	check(t, s.Record(t.Context(), nil, []meter.Definition{{Source: definition.Source, Time: time.UnixMicro(8)}}))
	r := must(OpenReadOnly(t.Context(), address))
	defer r.Close()
	if got := allCalls(t, r); !reflect.DeepEqual(got, want) {
		t.Errorf("calls:\n got %+v\nwant %+v", got, want)
	}
	if got, err := r.Definitions(t.Context()); err != nil || !reflect.DeepEqual(got, []meter.Definition{definition}) {
		t.Errorf("definitions: %+v, %v", got, err)
	}
	if err := r.Record(t.Context(), []meter.Call{sampleCall("c")}, nil); err == nil {
		t.Error("a read-only store took a call")
	}
}

func testCallCountsOnce(t *testing.T, address string) {
	s, b := openAt(t, address), randomTraffic(60)
	twice := b
	twice.append(b)
	if added := must(s.Write(t.Context(), twice)); added != (Counts{Calls: 60, Exchanges: 60}) {
		t.Errorf("added %+v", added)
	}
	before := contents(t, s)
	if added := must(s.Write(t.Context(), b)); added != (Counts{}) {
		t.Errorf("added %+v again", added)
	}
	sameLines(t, "after a repeat", contents(t, s), before)
	mustRecord(t, s, sampleCall("a"), sampleCall("a"))
	if n := len(allCalls(t, s)); n != 62 {
		t.Errorf("%d calls after two with no ID, want 62", n)
	}
}

func testOddText(t *testing.T, address string) {
	noise := make([]byte, 9000) // which PostgreSQL cannot compress into an index
	for i, rng := 0, rand.New(rand.NewPCG(1, 1)); i < len(noise); i++ {
		noise[i] = byte('!' + rng.IntN(90))
	}
	var b Batch
	for _, odd := range []string{"a\x00b", "a\xffb", `'); DROP TABLE calls; -- $1 \`, string(noise) + "1", string(noise) + "2"} {
		c := sampleCall(odd)
		c.ID, c.Server, c.Policy, c.Session, c.Labels = odd, odd, odd, odd, meter.Labels{User: odd, Host: odd, Environment: odd}
		c.Fields, c.Capture = []cost.Field{{Path: odd, Tokens: 1}, {Path: odd + "x", Tokens: 1}}, &meter.Capture{Result: []byte(odd)}
		b.Calls = append(b.Calls, c)
		b.RecordExchange(meter.Exchange{ID: odd, Time: start, Labels: c.Labels, Model: odd, Policy: odd, Usage: meter.Usage{Input: int(^uint(0) >> 1)}})
	}
	s := openAt(t, address)
	if added, err := s.Write(t.Context(), b); err != nil || added != (Counts{Calls: 5, Exchanges: 5}) {
		t.Fatal(added, err)
	}
	if calls := allCalls(t, s); calls[0].Tool != "a\uFFFDb" || calls[2].Tool != b.Calls[2].Tool || calls[3].Policy != b.Calls[3].Policy {
		t.Errorf("calls: %.400v", calls)
	}
}

func testWritersStartTogether(t *testing.T, address string) {
	b := randomTraffic(80)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			s, err := Open(t.Context(), address)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			for n := range 8 { // each writes every part, starting at its own
				from := (i + n) % 8 * 10
				if _, err := s.Write(t.Context(), Batch{Calls: b.Calls[from : from+10], Exchanges: b.Exchanges[from : from+10]}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	alone := openAt(t, newFile(t))
	must(alone.Write(t.Context(), b))
	sameLines(t, "eight writers against one", contents(t, openAt(t, address)), contents(t, alone))
}

func testCaptures(t *testing.T, address string) {
	s := openAt(t, address)
	var calls []meter.Call
	for i := range 2*maxCapturesPerSource + 22 {
		c := sampleCall("a")
		if c.ID = fmt.Sprint(i); i%2 == 0 {
			c.Capture = &meter.Capture{Arguments: []byte(c.ID), Result: []byte("{}")}
		}
		calls = append(calls, c)
	}
	calls[len(calls)-2].Capture.Result = make([]byte, meter.MaxCaptureBytes)
	mustRecord(t, s, calls[:50]...)
	mustRecord(t, s, calls...)
	kept := captured(t, s)
	if len(kept) != maxCapturesPerSource || kept[0].ID != "20" || kept[len(kept)-1].ID != "218" {
		t.Errorf("kept %d, from %s to %s", len(kept), kept[0].ID, kept[len(kept)-1].ID)
	}
	for _, c := range kept {
		if string(c.Capture.Arguments) != c.ID {
			t.Errorf("call %s has the capture of %s", c.ID, c.Capture.Arguments)
		}
	}
}

func testFieldsAreBounded(t *testing.T, address string) {
	s, c := openAt(t, address), sampleCall("a")
	for i := range maxFieldsPerSource + 9 {
		c.Fields = append(c.Fields, cost.Field{Path: fmt.Sprint("key", i), Tokens: i})
	}
	mustRecord(t, s, c)
	costs := must(s.Summarize(t.Context(), meter.Query{})).Fields[c.Source].Costs
	if len(costs) != maxFieldsPerSource || costs[len(costs)-1].Tokens != 9 {
		t.Errorf("%d fields, down to %+v", len(costs), costs[len(costs)-1])
	}
}

// expected answers a query the slow way.
func expected(b Batch, q meter.Query) []string {
	sums := meter.Sums{Step: q.Step, Client: q.Client}
	for _, c := range b.Calls {
		if q.AdmitsSource(&c.Source) && q.AdmitsTime(c.Time) {
			sums.Add(&c)
		}
	}
	var exchanges []meter.ExchangeSum
	for _, e := range b.Exchanges {
		if !q.AdmitsTime(e.Time) || q.Labels.User != "" && q.Labels.User != e.Labels.User {
			continue
		}
		day := e.Time.Truncate(meter.Day).UTC()
		i := slices.IndexFunc(exchanges, func(s meter.ExchangeSum) bool { return s.Day.Equal(day) && s.Model == e.Model && s.Policy == e.Policy })
		if i < 0 {
			i, exchanges = len(exchanges), append(exchanges, meter.ExchangeSum{Day: day, Model: e.Model, Policy: e.Policy})
		}
		exchanges[i].Requests++
		exchanges[i].Add(e.Usage)
	}
	return linesOf(sums.All(), exchanges)
}

func testSumsAgreeWithCalls(t *testing.T, address string) {
	s, b := openAt(t, address), randomTraffic(1000)
	must(s.Write(t.Context(), Batch{Calls: b.Calls[:400], Exchanges: b.Exchanges[:400]}))
	must(s.Write(t.Context(), b))
	at := func(i int) time.Time { return b.Calls[i].Time }
	vscode := must(profile.Lookup("vscode"))
	queries := []meter.Query{
		{}, {Step: meter.Week}, {Client: &vscode, Filter: meter.Filter{Since: at(1)}},
		{Step: time.Hour, Filter: meter.Filter{Server: "docs", Tool: "get", Labels: meter.Labels{User: "ann"}}},
		{Filter: meter.Filter{Since: at(1).Truncate(time.Hour), Until: at(1).Truncate(time.Hour).Add(time.Hour)}},
		{Filter: meter.Filter{Since: at(2), Until: at(2).Add(time.Microsecond)}},
	}
	for i := 3; i < 13; i++ { // half of these end before they start
		queries = append(queries, meter.Query{Step: meter.Day, Filter: meter.Filter{Since: at(i), Until: at(i + 20)}})
	}
	for _, q := range queries {
		got := must(s.Summarize(t.Context(), q))
		sameLines(t, q, linesOf(got.Sums, got.Exchanges), expected(b, q))
	}
}

func testPrune(t *testing.T, address string) {
	s, b := openAt(t, address), randomTraffic(600)
	gone := sampleCall("gone")
	gone.Capture, gone.Fields = &meter.Capture{Result: []byte("{}")}, []cost.Field{{Path: "id", Tokens: 1}}
	b.Calls, b.Definitions = append(b.Calls, slices.Repeat([]meter.Call{gone}, pruneStep+1)...), []meter.Definition{{Source: gone.Source, Time: start}}
	must(s.Write(t.Context(), b))

	q := meter.Query{Filter: meter.Filter{Since: b.Calls[7].Time}, Step: time.Hour}
	foreseen := must(s.Prunable(t.Context(), q.Since, false))
	if removed := must(s.Prune(t.Context(), q.Since, false)); removed != foreseen || removed.Calls != len(b.Calls)-len(allCalls(t, s)) {
		t.Errorf("removed %+v, and foresaw %+v", removed, foreseen)
	}
	got := must(s.Summarize(t.Context(), meter.Query{Step: time.Hour}))
	sameLines(t, "after pruning", linesOf(got.Sums, got.Exchanges), expected(b, q))
	if len(got.Definitions) > 0 || len(captured(t, s)) > 0 {
		t.Errorf("a tool that is gone has left a capture, or %v", got.Definitions)
	}

	must(s.Prune(t.Context(), start.Add(meter.Week*2), false))
	if undated := allCalls(t, s); len(undated) != 12 || undated[0].Tool == "" {
		t.Errorf("%d calls of unknown time are left, want 12", len(undated))
	}
	must(s.Prune(t.Context(), start.Add(meter.Week*2), true))
	for table := range strings.FieldsSeq("sources calls call_sums sessions field_costs field_uses field_totals exchanges exchange_sums") {
		if n := must(records[int](t.Context(), s, `SELECT CAST(count(*) AS TEXT) FROM `+table))[0]; n != 0 {
			t.Errorf("%d rows are left in %s", n, table)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that " + what)
		}
	}
}

func testRetention(t *testing.T, address string) {
	s, old, recent := openAt(t, address), sampleCall("old"), sampleCall("recent")
	old.Time, recent.Time = time.Now().Add(-3*meter.Day), time.Now().Add(-meter.Day)
	mustRecord(t, s, old, recent)
	check(t, s.SetRetention(t.Context(), 2*meter.Day))
	NewRecorder(address, func(err error) { t.Error(err) }).Close()
	if calls := allCalls(t, s); len(calls) != 1 || calls[0].Tool != "recent" {
		t.Errorf("left %+v", calls)
	}
}

func testTrials(t *testing.T, address string) {
	s, calls := openAt(t, address), []trial.Call{{Key: "z"}, {Key: "a"}}
	for _, call := range slices.Concat(calls, calls) {
		check(t, s.SaveCall(t.Context(), "t1", call))
	}
	for _, saved := range []trial.Trial{{ID: "t1", Time: start}, {ID: "t0", Time: start.Add(time.Hour)}, {ID: "t1", Time: start, Model: "m\x00", Calls: calls}} {
		check(t, s.SaveTrial(t.Context(), saved))
	}
	trials, got := must(s.Trials(t.Context())), must(s.TrialCalls(t.Context(), "t1"))
	if len(trials) != 2 || trials[0].Model != "m\x00" || len(got) != 2 || got[0].Key != "z" {
		t.Errorf("trials %+v, with calls %+v", trials, got)
	}
	if _, found, err := s.Trial(t.Context(), "t2"); found || err != nil {
		t.Error(found, err)
	}
}

func importInto(t *testing.T, to, from *Store, labels meter.Labels) Counts {
	t.Helper()
	im := Import{Into: to, Labels: labels}
	check(t, im.AddStore(t.Context(), from))
	return im.Added
}

func testImportAndExport(t *testing.T, address string) {
	file, s, back := openAt(t, newFile(t)), openAt(t, address), openAt(t, newFile(t))
	b := randomTraffic(batchSize + 100)
	b.Calls[5].Capture, b.Definitions = &meter.Capture{Result: []byte("{}")}, []meter.Definition{{Source: b.Calls[0].Source, Time: start, TrimTokens: 4}}
	must(file.Write(t.Context(), b))
	if added := importInto(t, s, file, meter.Labels{}); added != (Counts{Calls: len(b.Calls), Exchanges: len(b.Exchanges)}) {
		t.Errorf("added %+v", added)
	}
	if added := importInto(t, s, s, meter.Labels{}); added != (Counts{}) {
		t.Errorf("added %+v from itself", added)
	}
	importInto(t, back, s, meter.Labels{})
	sameLines(t, "there and back", contents(t, back), contents(t, file))
	if kept := captured(t, back); len(kept) != 1 || kept[0].ID != b.Calls[5].ID {
		t.Errorf("captures: %+v", kept)
	}
}

func copyOfVersion1(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "v1.db")
	check(t, os.WriteFile(path, must(os.ReadFile("testdata/v1.db")), 0o600))
	return path
}

func testImportOfVersion1(t *testing.T, address string) {
	s, asItWas := openAt(t, address), must(OpenReadOnly(t.Context(), copyOfVersion1(t)))
	defer asItWas.Close()
	if added := importInto(t, s, asItWas, meter.Labels{}); added != (Counts{Calls: 9, Trials: 8}) {
		t.Errorf("added %+v", added)
	}
	sameLines(t, "imported", contents(t, s), contents(t, asItWas))
	checkVersion1(t, s)
	if added := importInto(t, s, openAt(t, copyOfVersion1(t)), meter.Labels{User: "bo"}); added != (Counts{}) {
		t.Errorf("an upgraded copy added %+v", added)
	}
}
