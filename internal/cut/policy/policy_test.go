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
	const issue = `{"id":1,"title":"T","state":"open","body":"B","comments":[{"id":2,"by":"a","body":"A long remark"},{"id":3,"by":"b","body":"And another"}]}`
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
		{Policy{Fields: []string{"a"}, Limit: 1}, versions, `{"name":"x","versions":{"1.0":{"a":1}}}`, "records 1-1 of 3; 1 field omitted", ""},
		{fields("title", "state"), issue, `{"title":"T","state":"open"}`, "3 fields omitted", ""},
		{fields("id", "body"), issue, `{"id":1,"body":"B"}`, "3 fields omitted", ""},
		{fields("title", "comments.by"), issue, `{"title":"T","comments":[{"by":"a"},{"by":"b"}]}`, "7 fields omitted", ""},
		{fields("id", "by"), issue, `{"id":1,"title":"T","state":"open","body":"B","comments":[{"id":2,"by":"a"},{"id":3,"by":"b"}]}`, "2 fields omitted", ""},
		{fields("title", "state", "x"), `{"data":{"issue":` + issue + `},"cost":1}`, `{"data":{"issue":{"title":"T","state":"open"}}}`, "4 fields omitted", "x"},
		{fields("id", "title"), `{"data":{"an issue":` + issue + `}}`, `{"data":{"an issue":{"id":1,"title":"T"}}}`, "3 fields omitted", ""},
		{fields(".title", ".env"), `{"title":"T",".env":1,"x":2}`, `{"title":"T",".env":1}`, "1 field omitted", ""},
		{fields("nope"), page, page, "", "nope"},
		{fields("n"), `{"total":0,"items":[]}`, `{"total":0,"items":[]}`, "", ""},
		{Policy{Fields: []string{"items.n"}, Limit: 1}, page, `{"items":[{"n":1.50}]}`, "records 1-1 of 2; 3 fields omitted", ""},
		{Policy{Fields: []string{"late"}, Limit: 1}, page, `{"total":9,"items":[{}]}`, "records 1-1 of 2; 3 fields omitted", ""},
		{Policy{Fields: []string{"user"}, Omit: []string{"user.id"}}, page, `{"total":9,"items":[{"user":{"login":"a"}},{"user":null}]}`, "5 fields omitted", ""},
		{Policy{Omit: []string{"*.id"}}, `[{"id":1,"a":{"id":2},"b":{"x":3}}]`, `[{"id":1,"a":{},"b":{"x":3}}]`, "1 field omitted", ""},
		{fields("a.b.c"), `{"a.b":{"c":1,"d":2},"a":{"b.c":3},"ab":4}`, `{"a.b":{"c":1},"a":{"b.c":3}}`, "2 fields omitted", ""},
		{fields("n"), `{"note":"an envelope that is larger than its list","runs":[{"n":1,"x":2}]}`, `{"note":"an envelope that is larger than its list","runs":[{"n":1}]}`, "1 field omitted", ""},
	}
	for _, test := range tests {
		r := apply(t, test.policy, testgen.Parse(t, test.json))
		got := [3]string{string(r.Text), worded(r.Omission), strings.Join(r.Unmatched, ",")}
		if want := [3]string{test.want, test.omitted, test.unmatched}; got != want {
			t.Errorf("%+v on %s:\n got %q\nwant %q", test.policy, test.json, got, want)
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
		for _, f := range format.Advisable() {
			if other := apply(t, Policy{Format: f.ID}, v); other.Tokens > 0 && other.Tokens < got.Tokens {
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
	for _, p := range []Policy{{Format: "toml"}, {Limit: -1}, {Fields: []string{"a", ""}}, {Format: Smallest}} {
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
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(json)))
			for b.Loop() {
				apply(b, p, v)
			}
		})
	}
}

func worded(o Omission) string {
	var parts []string
	if o.Kept < o.Records {
		parts = append(parts, fmt.Sprintf("records 1-%d of %d", o.Kept, o.Records))
	}
	if o.Fields > 0 {
		parts = append(parts, words.Count(o.Fields, "field")+" omitted")
	}
	return strings.Join(parts, "; ")
}
