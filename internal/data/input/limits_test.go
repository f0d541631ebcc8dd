package input

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// aliasBomb has twelve levels, each of which wraps nine aliases of the last.
func aliasBomb(first, wrap string) string {
	text := "a0: &a0 " + first + "\n"
	for i := 1; i <= 12; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9)
		text += fmt.Sprintf("a%d: &a%[1]d "+wrap+"\n", i, aliases)
	}
	return text
}

func wideHeader(columns int) string {
	names := make([]string, columns)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return strings.Join(names, ",") + "\n"
}

func TestLimits(t *testing.T) {
	levels := testgen.Cases(2_000_000)
	brackets := strings.Repeat("[", levels) + strings.Repeat("]", levels)
	shallow := Options{Limits: tape.Limits{MaxDepth: 3}}
	runCases(t, "stdin", []readCase{
		{name: "deep JSON", text: brackets, says: "--max-depth"},
		{name: "deep JSON Lines", text: brackets, opts: Options{Format: "jsonl"}, says: "--max-depth"},
		{name: "deep flow YAML", text: brackets, opts: Options{Format: "yaml"}, says: "--max-depth"},
		{name: "deep block YAML", text: strings.Repeat("- ", levels) + "a", says: "--max-depth"},
		{name: "YAML at the limit", text: "- - [a]", opts: shallow, want: `[[["a"]]]`},
		{name: "YAML deepened by an alias", text: "- &a [[a]]\n- [*a]", opts: shallow, says: "--max-depth"},
		{name: "alias bomb", text: aliasBomb("x", "[%[2]s]"), says: "--max-expansion"},
		{name: "bomb of empty lists", text: aliasBomb("[]", "[%[2]s]"), says: "--max-expansion"},
		{name: "bomb of empty merges", text: aliasBomb("{}", "{<<: [%[2]s]}"), says: "--max-expansion"},
		{name: "bomb of one long key", text: "- &k " + strings.Repeat("k", 50_000) + strings.Repeat("\n- *k : 1", 5000), says: "--max-expansion"},
		{name: "a vast count", text: "[999999999]: 1", says: "999999999"},
		{name: "a vast exponent", text: "1e999999999", want: "1e999999999"},
		{name: "short rows under a wide header", text: wideHeader(10_000) + strings.Repeat("1\n", 10_000), opts: Options{Format: "csv", Lenient: true}, says: "--max-expansion"},
	})
}

// table writes records in a format that can be read.
func table(tb testing.TB, id string, records []byte) []byte {
	tb.Helper()
	doc, err := Parse("a.json", records, Options{})
	if err != nil {
		tb.Fatal(err)
	}
	var text []byte
	if id == "jsonl" {
		for record := range doc.Root.Children() {
			text = append(tape.AppendJSON(text, record), '\n')
		}
		return text
	}
	f, err := format.Lookup(strings.Replace(id, "tsv", "csv", 1))
	if err == nil {
		text, err = f.Append(nil, doc.Root)
	}
	if err != nil {
		tb.Fatal(err)
	}
	if id == "tsv" {
		return []byte(strings.ReplaceAll(string(text), ",", "\t"))
	}
	return text
}

func grid(rows, columns int) []byte {
	record := "{" + strings.ReplaceAll(`"`+strings.TrimSpace(wideHeader(columns)), ",", `":1.5,"`) + `":"x"}`
	return []byte("[" + strings.Repeat(record+",", rows-1) + record + "]")
}

func TestWideAndLongTables(t *testing.T) {
	for _, id := range Formats() {
		for _, want := range [][]byte{grid(3, testgen.Cases(10_000)), grid(testgen.Cases(20_000), 2)} {
			if got, said := read("a", string(table(t, id, want)), Options{Format: id}); got != string(want) {
				t.Errorf("%s: read %d bytes, want %d; %s", id, len(got), len(want), said)
			}
		}
	}
}

// BenchmarkGrowth reports as "x-tenth" how much longer ten times the rows or
// the columns take.
func BenchmarkGrowth(b *testing.B) {
	for _, id := range Formats() {
		for name, shape := range map[string]func(n int) []byte{
			"rows":    func(n int) []byte { return grid(10*n, 5) },
			"columns": func(n int) []byte { return grid(20, n) },
		} {
			b.Run(id+"/"+name, func(b *testing.B) {
				texts := [2][]byte{table(b, id, shape(1000)), table(b, id, shape(10_000))}
				var spent [2]time.Duration
				b.SetBytes(int64(len(texts[0]) + len(texts[1])))
				for b.Loop() {
					for i, text := range texts {
						start := time.Now()
						if _, err := Parse("a", text, Options{Format: id}); err != nil {
							b.Fatal(err)
						}
						spent[i] += time.Since(start)
					}
				}
				b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-tenth")
			})
		}
	}
}
