package scorecard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

func readPublished(t *testing.T, pattern string) Report {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "published"), pattern))
	var all []trial.Trial
	for _, path := range paths {
		doc, err := input.Load(path, input.Options{})
		if err != nil {
			t.Fatal(err)
		}
		trials, err := Read(doc.Root)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, trials...)
	}
	sets := Split(Of(all))
	if len(sets) != 1 || len(sets[0]) != len(all) {
		t.Fatalf("%d trials fell into %d sets, or some were dropped", len(all), len(sets))
	}
	return build(t, sets[0])
}

// build also checks that the report can be written as JSON, which has no NaN.
func build(t *testing.T, trials Trials) Report {
	t.Helper()
	report, err := Build(trials)
	if err == nil {
		_, err = json.Marshal(report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// rowsOf returns the lines of a report, with one space between cells and no
// marks of thousands.
func rowsOf(t *testing.T, report Report) (rows []string) {
	t.Helper()
	var text bytes.Buffer
	if err := (render.Terminal{Width: 250}).Draw(&text, report.Page()); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(text.String(), ",", "")) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	return rows
}

func wantRows(t *testing.T, rows []string, prefixes ...string) {
	t.Helper()
	for _, prefix := range prefixes {
		if !slices.ContainsFunc(rows, func(row string) bool { return strings.HasPrefix(row, prefix) }) {
			t.Errorf("no row starts with %q in\n%s", prefix, strings.Join(rows, "\n"))
		}
	}
}

func TestGenerationPaperTables(t *testing.T) {
	rows := rowsOf(t, readPublished(t, "eval_runs.csv"))
	published, err := os.ReadFile("testdata/generation-figures.txt") // as the paper's two tables print them
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(published)), "\n")
	if len(lines) != 21+4 {
		t.Errorf("found %d rows, want 21 models and 4 cases", len(lines))
	}
	// The paper shortens the models' names, so its rows are found by their figures.
	for _, line := range lines {
		name, figures, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !slices.ContainsFunc(rows, func(row string) bool { return strings.HasPrefix(row, name[:5]) && strings.HasSuffix(row, " "+figures) }) {
			t.Errorf("no row for %s ends in %s", name, figures)
		}
	}
	// The paper averages rounded figures, and so prints 86.4 and 92.8 for constrained JSON.
	wantRows(t, rows,
		"aligned (users order invoice) 88.9% 88.9% 86.3% 92.9% 54.9% 73.8%",
		"non-aligned (company) 18.6% 43.8% 21.9% 48.1% 0.0% 48.6%")
}

func TestRetrievalStudyTables(t *testing.T) {
	report := readPublished(t, "retrieval/*.json").(RetrievalReport)
	wantRows(t, rowsOf(t, report), "toon 76.4%", "json 75.0%", "yaml 74.5%", "json-compact 73.7%", "xml 72.1%", "csv got only 109 of the 209")
	if got := strings.Join(report.Formats.arms(), " "); got != "toon json-compact yaml json xml csv" {
		t.Errorf("the ranking is %s", got)
	}
	for i, want := range []string{"[125 115 117 120 116 55]", "[202 202 203 203 205 105]", "[190 190 182 186 169 97]", "[122 109 121 118 113 56]"} {
		var right []int
		for _, score := range report.ByModel[i].Scores {
			right = append(right, score.Accuracy.Right)
		}
		if fmt.Sprint(right) != want {
			t.Errorf("%s got %v right, want %s", report.ByModel[i].Name, right, want)
		}
	}
	for baseline, want := range map[string][4]float64{"json": {34, 22, 0.1409, 0.183}, "json-compact": {44, 21, 0.0059, 0.011}} {
		i := slices.IndexFunc(report.Comparisons, func(c Comparison) bool { return c.Arm == "toon" && c.Baseline == baseline })
		d := report.Comparisons[i].Accuracy
		if got := [4]float64{float64(d.OnlyArm), float64(d.OnlyBaseline), math.Round(d.McNemar*1e4) / 1e4, math.Round(d.P*1e3) / 1e3}; got != want {
			t.Errorf("toon against %s: got %v, want %v", baseline, got, want)
		}
	}
}
