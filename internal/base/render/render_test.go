package render

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/base/words"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// samplePage has every kind of block. Its figures are made up.
func samplePage() *Page {
	formats := Table{Columns: []Column{
		{Header: "Format"}, {Header: "Tokens", Kind: Number}, {Header: "Bytes", Kind: Number, Optional: true},
		{Header: "vs compact JSON", Kind: Number}, {Kind: Bar},
	}}
	for i, name := range []string{"dense", "toon", "json-compact", "yaml", "json"} {
		tokens := []int{5790, 8744, 11454, 13128, 15144}[i]
		change := float64(tokens)/11454 - 1
		tone := []Tone{Good, Good, Muted, Bad, Bad}[i]
		cells := append(Cells(name, words.Int(tokens), words.Bytes(3*tokens)), Cell{Text: words.Change(change), Tone: tone}, Cell{Value: change, Tone: tone})
		formats.Rows = append(formats.Rows, Row{Cells: cells, Strong: i == 0})
	}
	formats.Rows = append(formats.Rows, Row{Cells: Cells("csv"), Remark: "skipped: orders[0].customer is an object, and CSV holds only flat tables"})

	models := Table{Title: "Results by model", Columns: []Column{{Header: "Model"}}}
	for _, track := range []string{"JSON", "Constrained JSON", "TOON", "TOON with a grammar"} {
		for _, header := range []string{"First try", "Final", "Tokens"} {
			models.Columns = append(models.Columns, Column{Header: header, Kind: Number, Group: track})
		}
	}
	for i, name := range []string{"example-org/Example-Coder-480B-A35B-Instruct", "日本語モデル 🚀", "All"} {
		cells := Cells(name)
		for track := range 4 {
			cells = append(cells, Cells(words.Percent(0.4+0.1*float64(i+track)), words.Percent(0.95), words.Int(2100+370*track))...)
		}
		models.Rows = append(models.Rows, Row{Cells: cells, Total: i == 2})
	}

	return &Page{Title: "Sample report", Subtitle: "Counted with o200k_base, against compact JSON", Blocks: []Block{
		Facts{{"Calls", words.Int(1000), Plain, ""}, {"Tokens seen", words.Int(820000), Plain, ""}, {"Saving", words.Percent(0.384), Good, ""}, {"Cost a month", words.Money(1234.5), Plain, ""}},
		Heading{"orders.json", "nested, 40 records"},
		formats,
		Note{Good, "Verdict", "Use dense. It saves 49.4%, because every order repeats its customer and the same few products."},
		Code{"tokpare convert orders.json --to dense"},
		Heading{Text: "Experiments"},
		models,
		Note{Tone: Warning, Text: "Two requests failed, and are left out."},
		BarChart{Title: "Change by tool", Panels: true, Categories: []string{"list_issues", "get_file_contents", "search"}, Series: []BarSeries{
			{Name: "Change", Values: []float64{0.18, -0.31, -0.02}, Tones: []Tone{Bad, Good, Good}, Format: words.Change},
			{Name: "Share of calls", Values: []float64{0.9, 0.002, 0.098}, Format: words.Percent},
		}},
		BarChart{Title: "Accuracy per 1,000 tokens", Categories: []string{"large", "small"}, Series: []BarSeries{
			{Name: "JSON", Values: []float64{23.4, 15.1}}, {Name: "TOON", Values: []float64{26.9, math.NaN()}}, {Name: "dense", Values: []float64{31, 12.25}},
		}},
		LineChart{Title: "Cost by size", XLabel: "Rows", YLabel: "Tokens", Series: []LineSeries{
			{"JSON", []Point{{3, 120}, {30, 900}, {300, 8700}, {1000, 29000}}},
			{"TOON", []Point{{3, 300}, {30, 700}, {300, 5100}, {1000, 16000}}},
		}},
		Note{Tone: Muted, Text: "Intervals are paired by case."},
	}}
}

func draw(t *testing.T, medium func(io.Writer, *Page) error, page *Page) string {
	t.Helper()
	var out bytes.Buffer
	if err := medium(&out, page); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSamplePage(t *testing.T) {
	for name, medium := range map[string]func(io.Writer, *Page) error{
		"sample-80.txt": Terminal{}.Draw,
		"sample-40.txt": Terminal{Width: 40}.Draw,
		"sample.md":     Markdown,
		"sample.html":   HTMLFragment,
	} {
		got, path := draw(t, medium, samplePage()), filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs (%v); if that is meant, run with -update:\n%s", path, err, got)
		}
	}
}

func TestColorChangesNoLayout(t *testing.T) {
	colored := draw(t, Terminal{Color: true}.Draw, samplePage())
	plain := draw(t, Terminal{}.Draw, samplePage())
	if colored == plain || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, "") != plain {
		t.Errorf("got\n%s", colored)
	}
}

// pageOf puts one text in every place that takes text.
func pageOf(text string) *Page {
	format := func(float64) string { return text }
	return &Page{Title: text, Subtitle: text, Blocks: []Block{
		Heading{text, text}, Note{Text: text}, Note{Bad, text, text}, Facts{{text, text, Plain, text}},
		ColumnChart{Title: text, Periods: []string{text}, Series: []ColumnSeries{{text, []float64{1}, Good}}},
		Table{Title: text, Columns: []Column{{Header: text, Group: text}, {Header: text, Kind: Prose}}, Rows: []Row{
			{Cells: Cells(text, text), Strong: true, Remark: text}, {Remark: text},
		}},
		BarChart{Title: text, Categories: []string{text}, Series: []BarSeries{{text, []float64{1}, nil, format}, {Name: text}}},
		LineChart{Title: text, XLabel: text, YLabel: text, Series: []LineSeries{{text, []Point{{1, 1}}}, {Name: text}}},
	}}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "\"><script>\x1b[2J\u009b\u202e\xff\r\n[a](b)|`"
	for name, c := range map[string]struct {
		medium func(io.Writer, *Page) error
		banned []string
	}{
		"terminal": {Terminal{}.Draw, nil},
		"Markdown": {Markdown, []string{"<script>", "[a]", ")|"}},
		"HTML":     {HTML, []string{"<script", "%!"}},
	} {
		page := pageOf(text)
		if name != "Markdown" { // where a fence protects it
			page.Add(Code{text})
		}
		got := draw(t, c.medium, page)
		for _, banned := range append(c.banned, "\x1b", "\u009b", "\u202e", "\xff", "\r") {
			if strings.Contains(got, banned) {
				t.Errorf("%s contains %q", name, banned)
			}
		}
		if !strings.Contains(got, "u202e") {
			t.Errorf("%s hides the text:\n%s", name, got)
		}
	}
}

func TestMarkdownEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"list_issues, -3.5% at $2": "list_issues, -3.5% at $2",
		"_id *a* ~b~ &lt;":         `\_id \*a\* \~b\~ \&lt;`,
		"- item":                   `\- item`,
		"12. item":                 `12\. item`,
		"12.5 tokens":              "12.5 tokens",
		"    # code":               `\# code`,
		"$1 to $2":                 `\$1 to \$2`,
		"http://www.example.com":   `http\://www\.example.com`,
	} {
		if got := markdownParagraph(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	if got, want := draw(t, Markdown, &Page{Blocks: []Block{Code{"```\n# a"}}}), "``````text\n```\n# a\n``````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyTableFitsAndKeepsItsNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "tokens ", "漢字", "👩‍👩‍👧", "e\u0301", "long_name/", " "}
	text := func(most int) (s string) {
		for range random.IntN(most) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		table := Table{Title: text(30), Columns: []Column{{Header: text(4)}}}
		group := ""
		for range random.IntN(14) {
			if random.IntN(3) == 0 {
				group = text(8)
			}
			table.Columns = append(table.Columns, Column{Header: text(6), Kind: ColumnKind(random.IntN(4)), Group: group})
		}
		var numbers []string
		for range 1 + random.IntN(3) {
			row := Row{Remark: text(2) + text(2)}
			for _, column := range table.Columns[:1+random.IntN(len(table.Columns))] {
				cell := Cell{Text: text(20), Value: random.NormFloat64()}
				if column.Kind == Number {
					cell.Text = words.Int(random.IntN(1e9))
					numbers = append(numbers, cell.Text)
				}
				row.Cells = append(row.Cells, cell)
			}
			table.Rows = append(table.Rows, row)
		}
		columns := 40 + random.IntN(100)
		page := &Page{Blocks: []Block{Heading{text(30), text(30)}, Facts{{Label: text(30), Value: text(30)}}, table, Note{Bad, text(4), text(90)}}}
		got := draw(t, Terminal{Width: columns}.Draw, page)
		for line := range strings.SplitSeq(got, "\n") {
			if width(line) > columns {
				t.Fatalf("wider than %d columns: %s\n%s", columns, line, got)
			}
		}
		for _, number := range numbers {
			if !strings.Contains(got, number) {
				t.Fatalf("%s is missing from\n%s", number, got)
			}
		}
	}
}

func TestDegenerateFigures(t *testing.T) {
	for _, values := range [][]float64{{}, {0}, {5, 5}, {-1}, {math.NaN(), math.Inf(1)}, {1e-12, 1e12}} {
		var points []Point
		for _, value := range values {
			points = append(points, Point{value, value})
		}
		page := &Page{Blocks: []Block{
			Table{}, Facts{}, BarChart{}, LineChart{},
			BarChart{Categories: []string{"a", "b", "c"}, Series: []BarSeries{{Values: values}}},
			LineChart{Series: []LineSeries{{Points: points}}},
			ColumnChart{Periods: []string{"a", "b", "c"}, Series: []ColumnSeries{{Values: values}, {Values: values}}},
		}}
		for _, medium := range []func(io.Writer, *Page) error{Terminal{}.Draw, Markdown, HTMLFragment} {
			if got := draw(t, medium, page); strings.Contains(got, "NaN") || strings.Contains(got, "Inf") {
				t.Errorf("%v:\n%s", values, got)
			}
		}
	}
}

func TestRuler(t *testing.T) {
	for want, values := range map[string][]float64{"[1 10 100 1000]": {3, 1000}, "[1 100 10000 1e+06 1e+08]": {1, 1e7}} {
		if got := fmt.Sprint(newRuler(values)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestProgress(t *testing.T) {
	p := Progress{Label: "Asking", Done: 10, Total: 40, Detail: "10 of 40"}
	if got, want := (Terminal{}).Progress(p, 30*time.Second), "Asking  █████░░░░░░░░░░░░░░░  25%  10 of 40  1m30s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := (Terminal{Width: 30}).Progress(p, 0); width(got) >= 30 {
		t.Errorf("%q would wrap", got)
	}
}
