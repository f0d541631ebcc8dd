package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

func apply(t testing.TB, p Policy, v tape.Value) Result {
	t.Helper()
	r, err := p.Apply(v, o200k.Encoding())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func where(r Records) string {
	if !r.In.Exists() {
		return "single"
	}
	return "." + r.In.Path()
}

func TestFindRecords(t *testing.T) {
	for json, want := range map[string]string{
		`7`:  "single",
		`{}`: "single",
		`[]`: ".",
		`{"total_count":57,"incomplete_results":false,"items":[]}`:             ".items",
		`{"data":{"page":1,"results":[{"a":1}]},"warnings":[]}`:                ".data.results",
		`{"tags":["x"],"pods":[{"name":"a"},{"name":"b"}]}`:                    ".pods",
		`{"id":1,"customer":"A long enough name","items":[{"n":1}]}`:           "single",
		`{"title":"A title that is the bulk of it","labels":["a","b"]}`:        "single",
		`{"1.0.0":{"a":1},"1.1.0":{"b":2}}`:                                    ".",
		`{"users":{"ann":{"a":1},"bo":{"a":2},"cy":{"a":3},"di":{"a":4}}}`:     ".users",
		`{"billing":{"city":"x"},"shipping":{"city":"y"}}`:                     "single",
		`{"spec":{"a":1},"status":{"b":1},"metadata":{"c":1},"owner":{"d":1}}`: "single",
	} {
		if got := where(FindRecords(testgen.Parse(t, json))); got != want {
			t.Errorf("%s: records are %s, want %s", json, got, want)
		}
	}
}

func TestFindRecordsInRealPayloads(t *testing.T) {
	for name, want := range map[string]string{
		"geojson-stations": ".features", "gh-issues": ".", "gh-workflow-runs": ".workflow_runs",
		"grafana-dashboard": ".panels", "jaeger-trace": ".data.spans", "npm-packument": ".versions",
		"stripe-objects": "single", "weather-forecast": "single",
	} {
		v := testgen.Parse(t, string(testenv.ReadShared(t, "data", "payloads", name+".json")))
		if got := where(FindRecords(v)); got != want {
			t.Errorf("%s: records are %s, want %s", name, got, want)
		}
	}
}

func TestApply(t *testing.T) {
	const page = `{"total":9,"items":[{"n":1.50,"user":{"id":1,"login":"a"},"tags":[{"k":1,"v":2}]},{"n":2,"user":null,"late":true}]}`
	const versions = `{"name":"x","versions":{"1.0":{"a":1,"b":2},"1.1":{"a":3,"b":4},"2.0":{"a":5,"b":6}}}`
	fields := func(paths ...string) Policy { return Policy{Fields: paths} }
	tests := []struct {
		policy                         Policy
		json, want, omitted, unmatched string
	}{
		{Policy{}, page, page, "", ""},
		{fields("user.login", "n"), page, `{"total":9,"items":[{"n":1.50,"user":{"login":"a"}},{"n":2,"user":null}]}`, "3 fields omitted", ""},
		{fields("tags[].k", "nope"), page, `{"total":9,"items":[{"tags":[{"k":1}]},{}]}`, "6 fields omitted", "nope"},
		{Policy{Fields: []string{"total", "n"}}, page, `{"total":9,"items":[{"n":1.50},{"n":2}]}`, "4 fields omitted", ""},
		{Policy{Omit: []string{"next", "url"}}, `{"url":1,"next":2,"items":[{"url":3,"n":4}]}`, `{"url":1,"items":[{"n":4}]}`, "2 fields omitted", ""},
		{fields("n", "items.late"), page, `{"total":9,"items":[{"n":1.50},{"n":2}]}`, "4 fields omitted", "items.late"},
		{fields("id", "color"), `{"id":1,"title":"The bulk of this record","labels":[{"color":2}]}`, `{"id":1}`, "2 fields omitted", "color"},
		{fields("nope"), page, page, "", "nope"},
		{fields("n"), `{"total":0,"items":[]}`, `{"total":0,"items":[]}`, "", ""},
		{Policy{Fields: []string{"items.n"}, Limit: 1}, page, `{"items":[{"n":1.50}]}`, "records 1-1 of 2; 3 fields omitted", ""},
		{Policy{Fields: []string{"late"}, Limit: 1}, page, `{"total":9,"items":[{}]}`, "records 1-1 of 2; 3 fields omitted", ""},
		{Policy{Fields: []string{"user"}, Omit: []string{"user.id"}}, page, `{"total":9,"items":[{"user":{"login":"a"}},{"user":null}]}`, "5 fields omitted", ""},
		{Policy{Omit: []string{"*.id"}}, `[{"id":1,"a":{"id":2},"b":{"x":3}}]`, `[{"id":1,"a":{},"b":{"x":3}}]`, "1 field omitted", ""},
		{fields("a.b.c"), `{"a.b":{"c":1,"d":2},"a":{"b.c":3},"ab":4}`, `{"a.b":{"c":1},"a":{"b.c":3}}`, "2 fields omitted", ""},
		{fields("n"), `{"note":"an envelope that is larger than its list","runs":[{"n":1,"x":2}]}`, `{"note":"an envelope that is larger than its list","runs":[{"n":1}]}`, "1 field omitted", ""},
		{Policy{Fields: []string{"a"}, Offset: 1, Limit: 1}, versions, `{"name":"x","versions":{"1.1":{"a":3}}}`, "records 2-2 of 3; 1 field omitted", ""},
		{Policy{Offset: 5}, `[1,2]`, `[]`, "none of 2 records", ""},
		{Policy{Limit: 1, Offset: 1}, `{"a":1,"b":2}`, `{"a":1,"b":2}`, "", ""},
		{Policy{Format: "toon", Limit: 1, Notice: Omission.String}, `[1,2]`, "[1]: 1\nrecords 1-1 of 2", "records 1-1 of 2", ""},
	}
	for _, test := range tests {
		r := apply(t, test.policy, testgen.Parse(t, test.json))
		got := [3]string{string(r.Text), r.Omission.String(), strings.Join(r.Unmatched, ",")}
		if want := [3]string{test.want, test.omitted, test.unmatched}; got != want {
			t.Errorf("%+v on %s:\n got %q\nwant %q", test.policy, test.json, got, want)
		}
	}
}

func TestPagesFillTheBudgetAndLoseNothing(t *testing.T) {
	v := testgen.Parse(t, string(testgen.Nested(200)))
	records := FindRecords(v).In
	for _, budget := range []int{1, 300, 2500, 9000} {
		p := Policy{Format: "toon", MaxTokens: budget, Notice: Omission.String}
		for p.Offset < records.Len() {
			r := apply(t, p, v)
			kept := r.Omission.Kept
			if kept == 0 || kept > 1 && r.Tokens > budget || r.Tokens != o200k.Encoding().Count(r.Text) {
				t.Fatalf("budget %d: %s cost %d", budget, r.Omission, r.Tokens)
			}
			oneMore := Policy{Format: p.Format, Notice: p.Notice, Offset: p.Offset, Limit: kept + 1}
			if r.Omission.Remaining() > 0 && apply(t, oneMore, v).Tokens <= budget {
				t.Fatalf("budget %d: %s, but one more fits", budget, r.Omission)
			}
			for record := range FindRecords(r.Value).In.Children() {
				if record.String() != records.At(p.Offset).String() {
					t.Fatalf("budget %d: record %d is %s", budget, p.Offset, record)
				}
				p.Offset++
			}
		}
	}
}

func TestSmallestIsTheCheapestLosslessFormat(t *testing.T) {
	g := testgen.New(3)
	for range testgen.Cases(300) {
		v := testgen.Parse(t, string(g.Document()))
		got := apply(t, Policy{Format: Smallest}, v)
		if same := apply(t, Policy{Format: got.Format.ID}, v); !got.Format.Lossless() || string(same.Text) != string(got.Text) {
			t.Fatalf("%s: picked %s and wrote %q", v, got.Format.ID, got.Text)
		}
		for _, f := range format.All() {
			if f.Lossless() && apply(t, Policy{Format: f.ID}, v).Tokens < got.Tokens {
				t.Fatalf("%s: picked %s, but %s is smaller", v, got.Format.ID, f.ID)
			}
		}
	}
}

func TestEveryListedPathMatches(t *testing.T) {
	g := testgen.New(4)
	for range testgen.Cases(1000) {
		v := testgen.Parse(t, string(g.Document()))
		paths := slices.DeleteFunc(Paths(v), func(path string) bool { return path == "" })
		if s := (Policy{Fields: paths}).Select(v); len(s.Unmatched) > 0 {
			t.Fatalf("%s: %q matched nothing", v, s.Unmatched)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, p := range []Policy{{Format: "toml"}, {Limit: -1}, {Fields: []string{"a", ""}}, {MaxTokens: 5}, {Format: Smallest}} {
		if _, err := p.Apply(testgen.Parse(t, `[]`), nil); err == nil {
			t.Errorf("%+v was accepted", p)
		}
	}
	_, err := Policy{Format: "csv"}.Apply(testgen.Parse(t, `[[1]]`), nil)
	if _, ok := errors.AsType[*format.UnfitError](err); !ok {
		t.Errorf("error %v, want an UnfitError", err)
	}
}

func TestPathsServeSuggestions(t *testing.T) {
	paths := Paths(testgen.Parse(t, `{"items":[{"title":1,"created_at":2,"user":{"login":3}}]}`))
	for mistaken, want := range map[string]string{
		"titel": "[title]", "createdAt": "[created_at]", "created": "[created_at]", "login": "[user.login]", "zebra": "[]",
	} {
		if got := fmt.Sprint(words.Suggest(mistaken, paths)); got != want {
			t.Errorf("Suggest(%q) = %s, want %s", mistaken, got, want)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	json := testgen.Nested(2700) // 1 MB
	v := testgen.Parse(b, string(json))
	for name, p := range map[string]Policy{
		"format": {Format: "toon"},
		"fields": {Format: "toon", Fields: []string{"id", "customer.name"}},
		"cap":    {Format: "toon", MaxTokens: 20_000},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(json)))
			for b.Loop() {
				apply(b, p, v)
			}
		})
	}
}
