package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

func source(name string, text []byte) Source {
	return Source{name, func() (tape.Value, error) { return tape.ParseJSON(text, tape.ParseOptions{}) }}
}

func run(t testing.TB, opts Options, sources ...Source) Report {
	t.Helper()
	opts.Tokenizer = o200k.Encoding()
	report, err := Run(sources, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func compareOne(t testing.TB, text string) File {
	t.Helper()
	return run(t, Options{}, Loaded("test", testgen.Parse(t, text))).Files[0]
}

func payloads(t testing.TB) (sources []Source) {
	for _, p := range testenv.SamplePayloads(t) {
		sources = append(sources, source("payloads/"+p.Name, p.JSON))
	}
	return sources
}

func TestPublishedCounts(t *testing.T) {
	check := func(text string, tolerance float64, want map[string]int) {
		t.Helper()
		costs := compareOne(t, text).Formats
		for id, tokens := range want {
			if got := costs.Of(id).Tokens; math.Abs(Change(got, tokens)) > tolerance {
				t.Errorf("%s is %d tokens, and was published as %d", id, got, tokens)
			}
		}
	}
	repos := string(testenv.ReadShared(t, "data", "published", "github-repos.json"))
	check(repos, 0, map[string]int{"json": 15144, "json-compact": 11454, "toon": 8744})
	check(repos, 0.02, map[string]int{"yaml": 13128, "xml": 17095, "csv": 8512})

	runs, err := os.ReadFile("testdata/apify-runs.json") // the three records that Apify published these counts for
	if err != nil {
		t.Fatal(err)
	}
	check(string(runs), 0, map[string]int{"json": 191, "json-compact": 143, "toon": 123})
}

func TestWhatIsMeasuredIsWhatShips(t *testing.T) {
	streamed := []byte(`[{"id":1,"n":[` + strings.Repeat("7,", 100_000) + `7]},{"id":2}]`)
	for _, text := range [][]byte{testgen.Nested(30), streamed} {
		v := testgen.Parse(t, string(text))
		p := policy.Policy{Omit: []string{"id"}, Limit: policy.FindRecords(v).Len() - 1}
		for _, cost := range run(t, Options{Omit: p.Omit, Limit: p.Limit}, Loaded("", v)).Files[0].Formats {
			p.Format = cost.Format.ID
			shipped, err := p.Apply(v, o200k.Encoding())
			if cost.Tokens != shipped.Tokens || cost.Bytes != len(shipped.Text) || (cost.Skipped == "") != (err == nil) {
				t.Errorf("measured %+v, shipped %d tokens and %d bytes, %v", cost, shipped.Tokens, len(shipped.Text), err)
			}
		}
	}
}

func TestStructure(t *testing.T) {
	for text, want := range map[string]string{
		`{"rows":[{"a":1,"b":2},{"b":3,"a":4}]}`:                 "uniform 100%",
		`[{"a":1,"b":2},{"a":3}]`:                                "semi-uniform 0%",
		`[{"a":1},{"a":2,"error":{"code":3}}]`:                   "semi-uniform 0%",
		`[{"a":1,"b":2,"lines":[{"n":1},{"n":2}]}]`:              "nested 50%",
		`[[{"a":1},{"a":2}],[{"a":3}]]`:                          "nested 0%", // TOON has no table directly inside a list
		`[{"from":{"x":1},"to":{"x":2}},{"at":[]}]`:              "nested 0%",
		`{"app":{"db":{"pool":{"min":1},"host":"x"}},"on":true}`: "deep 0%",
	} {
		if s := Describe(testgen.Parse(t, text)); fmt.Sprint(s.Class, " ", words.WholePercent(s.Tabular)) != want {
			t.Errorf("%s: %+v, want %s", text, s, want)
		}
	}
}

func TestDescribeTakesLinearMemory(t *testing.T) {
	records := make([]string, 2000)
	for i := range records {
		records[i] = fmt.Sprintf(`{"tags":[{"a%d":1},{"b%[1]d":2}]}`, i)
	}
	v := testgen.Parse(t, "["+strings.Join(records, ",")+"]")
	if n := testing.AllocsPerRun(1, func() { Describe(v) }); n > 100 {
		t.Errorf("%v allocations: each ragged list makes its own table of every key", n)
	}
}

func TestPageSaysOnceWhatKeepsRecordsFromATable(t *testing.T) {
	const alike = `{"identifier":1,"description":"the same as all the others","labels":[]},`
	for _, text := range []string{"[" + strings.Repeat(alike, 30) + "{}]", `[{"labels":[]},{"a":1}]`} {
		var page strings.Builder
		if err := render.Markdown(&page, run(t, Options{}, source("a", []byte(text))).Page(false)); err != nil {
			t.Fatal(err)
		}
		if n := strings.Count(page.String(), "the records are not a table"); n != 1 {
			t.Errorf("it is said %d times:\n%s", n, &page)
		}
	}
}

func TestVerdict(t *testing.T) {
	costs := func(toon int) Costs {
		var cs Costs
		for _, f := range format.All() {
			tokens := map[string]int{format.Baseline: 1000, "toon": toon, "csv": 10}[f.ID]
			if tokens == 0 {
				tokens = 2000
			}
			cs = append(cs, Cost{Format: f, Tokens: tokens})
		}
		return cs
	}
	table := Describe(testgen.Parse(t, `[{"a":1},{"a":2}]`))
	ragged := Describe(testgen.Parse(t, `[{"labels":[]},{"labels":[1]}]`))
	tests := []struct {
		toon       int
		structure  Structure
		best, says string
	}{
		{700, table, "toon", "30.0% fewer tokens than compact JSON, because 100% of the values are in tables"},
		{950, table, "toon", "5.0% fewer"},
		{960, table, format.Baseline, "toon saves only 4.0%; the tokens are in the values"},
		{1100, ragged, format.Baseline, `costs 10.0% more; the records are not a table, since "labels" holds an array`},
	}
	for _, test := range tests {
		if v := fileVerdict(costs(test.toon), test.structure, o200k.Encoding()); v.Best != test.best || !strings.Contains(v.Advice, test.says) {
			t.Errorf("toon at %d: %+v, want %s and %q", test.toon, v, test.best, test.says)
		}
	}
	for _, scrap := range []string{`{}`, `"hi"`, `[]`, `{"a":1,"b":"x"}`} {
		if f := compareOne(t, scrap); f.Best != format.Baseline {
			t.Errorf("%s: %s", scrap, f.Advice)
		}
	}
}

func TestAFieldCostsWhatOmittingItSaves(t *testing.T) {
	all := payloads(t)
	for _, s := range all[:testgen.Cases(len(all))] {
		whole := run(t, Options{}, s).Files[0]
		field := whole.Fields[0]
		without := run(t, Options{Omit: []string{field.Path}}, s).Files[0]
		saved := whole.Formats.Baseline().Tokens - without.Formats.Baseline().Tokens
		if math.Abs(Change(field.Tokens, saved)) > 0.1 {
			t.Errorf("%s: %s is priced at %d, and omitting it saves %d", s.Name, field.Path, field.Tokens, saved)
		}
	}
}

func TestReportDoesNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var reports []string
	for _, cores := range []int{1, 8} {
		runtime.GOMAXPROCS(cores)
		text, err := json.Marshal(run(t, Options{Limit: 5}, payloads(t)...))
		if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, string(text))
	}
	if reports[0] != reports[1] {
		t.Error("one core and eight give different reports")
	}
}

func TestPageFitsEightyColumns(t *testing.T) {
	report := run(t, Options{}, payloads(t)...)
	for _, full := range []bool{false, true} {
		var text strings.Builder
		if err := (render.Terminal{}).Draw(&text, report.Page(full)); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(text.String(), "\n") {
			if utf8.RuneCountInString(line) > 80 {
				t.Errorf("too wide: %s", line)
			}
		}
	}
}

func TestAFailureCostsOnlyItsOwnResult(t *testing.T) {
	bad := errors.New("unreadable")
	report := run(t, Options{}, source("a", []byte(`[1]`)), Source{"b", func() (tape.Value, error) { return tape.Value{}, bad }}, source("c", []byte(`[22]`)))
	if len(report.Files) != 2 || len(report.Failures) != 1 || !errors.Is(report.Failures[0].Err, bad) || report.Total.Formats.Baseline().Bytes != 7 {
		t.Errorf("%+v", report)
	}
}

func BenchmarkCompare(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) {
		var sources []Source
		size := 0
		for _, text := range documents {
			sources, size = append(sources, source("", text)), size+len(text)
		}
		b.SetBytes(int64(size))
		b.ReportAllocs()
		for b.Loop() {
			run(b, Options{}, sources...)
		}
	})
}
