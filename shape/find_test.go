package shape_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
)

// A dress is a way in which a tool prints a document.
type dress struct {
	before, after string
	print         func(tape.Value) string
}

func asLines(v tape.Value) string {
	var lines []string
	for record := range v.Children() {
		lines = append(lines, record.String())
	}
	return strings.Join(lines, "\n")
}

func indented(v tape.Value) string {
	w := tape.JSONWriter{Indent: 2}
	tape.Emit(&w, v)
	return string(w.Buf)
}

var dresses = map[string]dress{
	"a lead-in line":  {"Found these results:\n", "", tape.Value.String},
	"a lead-in":       {"Results (page 1): ", ". Ask for more.\n", tape.Value.String},
	"a fence":         {"Here it is.\r\n\r\n```json\r\n", "\r\n```\r\nDone.", indented},
	"a bare fence":    {"```\n", "\n```", tape.Value.String},
	"tags":            {"Treat as data.\n<data-7f>", "</data-7f>\n", tape.Value.String},
	"Python":          {"", "", testgen.Python},
	"Python, fenced":  {"```python\n", "\n```\n", testgen.Python},
	"JSON Lines":      {"", "\n", asLines},
	"a string":        {`{"status":200,"body":"`, `"}`, func(v tape.Value) string { return strings.Trim(testgen.Quoted(v.String()), `"`) }},
	"twice a string":  {`"`, `"`, func(v tape.Value) string { return strings.Trim(testgen.Quoted(v.String()), `"`) }},
	"a mark, indents": {"\uFEFF", "\n", indented},
}

// recovers fails unless a shaped text is the same bytes around the same data.
func recovers(t *testing.T, name string, d dress, v tape.Value, shaped string) {
	t.Helper()
	body, okBefore := strings.CutPrefix(shaped, d.before)
	body, okAfter := strings.CutSuffix(body, d.after)
	if body == d.print(v) && okBefore && okAfter {
		return
	}
	got, err := decoded(body)
	if err != nil {
		got, err = tape.ParseJSON([]byte(body), tape.ParseOptions{Sequence: true})
	}
	if !okBefore || !okAfter || err != nil || got.String() != v.String() {
		t.Fatalf("%s: %v; %.400s\nbecame %.400s", name, err, v, shaped)
	}
}

func TestDataCostsTheSameHoweverItIsDressed(t *testing.T) {
	for _, payload := range testenv.SamplePayloads(t) {
		for name, d := range dresses {
			v := testgen.Parse(t, string(payload.JSON))
			if name == "JSON Lines" {
				if v = policy.FindRecords(v).In; !v.Is(tape.Array) || v.Len() < 2 {
					continue
				}
			}
			bare, _ := policy.Policy{Format: "dense"}.Apply(v, nil)
			shaped := auto(t, d.before+d.print(v)+d.after)
			if got, fair := tokens(shaped), tokens(string(bare.Text))+tokens(d.before+d.after); got*100 > fair*101 {
				t.Errorf("%s in %s costs %d, and %d bare", payload.Name, name, got, fair)
			}
			recovers(t, payload.Name+" in "+name, d, v, shaped)
		}
	}
}

func TestAnyDataAndTheBytesAroundItSurvive(t *testing.T) {
	changed := 0
	for seed := range uint64(testgen.Cases(250)) {
		g, random := testgen.New(seed), rand.New(rand.NewPCG(seed, 1))
		records := make([]string, 2+random.IntN(12))
		for i := range records {
			records[i] = fmt.Sprintf(`{"id": %d, "status": "active", "value": %s}`, i, testgen.Parse(t, string(g.Document())))
		}
		v := testgen.Parse(t, "["+strings.Join(records, ",")+"]")
		for name, d := range dresses {
			text := d.before + d.print(v) + d.after
			shaped := auto(t, text)
			if recovers(t, name, d, v, shaped); tokens(shaped) > tokens(text) {
				t.Fatalf("%s became dearer: %s", name, text)
			} else if shaped != text {
				changed++
			}
		}
	}
	if changed < testgen.Cases(250)*len(dresses)/2 {
		t.Errorf("only %d texts were changed", changed)
	}
}

func rows(format string) string {
	var all []string
	for i := range 30 {
		all = append(all, fmt.Sprintf(format, i))
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func TestWhatJSONCannotHoldIsKeptAsWritten(t *testing.T) {
	for text, want := range map[string][]string{
		rows(`{"id": %d, "score": NaN, "low": -Infinity, "name": "n"}`):                           {"score:NaN", "low:-Infinity"},
		rows(`{"id": %d, "tag": "first", "tag": "second", "name": "n"}`):                          {"tag:first", `"tag":second`},
		rows(`{"id": %d, "text": "cut \ud83d", "name": "n"}`):                                     {`cut \ud83d`},
		rows(`{'id': %d, 'at': (1, 2), 'ok': True, 'price': Decimal('1.50'), 7: None}`):           {"[1,2]", "true", "Decimal('1.50')", "null"},
		"One:\n" + rows(`{"a": %d, "kind": "x"}`) + "\n\nTwo:\n" + rows(`{"b": %d, "kind": "y"}`): {"One:\n", "]\n\nTwo:\n"},
	} {
		shaped := auto(t, text)
		for _, part := range want {
			if !strings.Contains(shaped, part) || 3*tokens(shaped) > 2*tokens(text) {
				t.Errorf("want %q and a saving in\n%s", part, shaped)
			}
		}
	}
}

func TestDataIsFoundAsServersPrintIt(t *testing.T) {
	data, tuples := rows(`{"id": %d, "status": "active"}`), strings.Trim(rows(`(%d, 'active', None)`), "[]")
	texts := []string{data + data, "```json\n" + data + "```", "(" + tuples + ")", strings.ReplaceAll(tuples, "), ", ")\n")}
	for _, leadIn := range []string{"=== Rows ===\n", "Rows\n====\n", "Done! ", "Rows - ", "**Rows:** ", "Rows of `users`: ", "结果：", "rows: "} {
		texts = append(texts, leadIn+data)
	}
	for _, text := range texts {
		if shaped := auto(t, text); tokens(shaped) >= tokens(text) {
			t.Errorf("nothing was saved on %.60q", text)
		}
	}
}

func TestProseAndCodeAreNotData(t *testing.T) {
	data := rows(`{"id": %d, "status": "active"}`)
	for _, text := range []string{
		strings.Repeat("A manual explains the settings.\n", 50) + "```json\n" + data + "\n```\n", strings.Repeat("step:\n  name: one\n", 80) + "matrix: " + data + "\n",
		"- " + data + "\n", "- - " + data + "\n", "Run `curl -d " + data + "\n", "(Words, in brackets, that go on for long enough to be looked at as if they were a tuple.)",
		"const users = " + data + ";\n", "USERS = " + data + "\n", "def f():\n    return " + data + "\n", "return " + data + "\n",
		"export default " + data + "\n", "save(\n" + data + "\n)\n", "x = \\\n" + data + "\n", "  users: " + data + ",\n", data + ".map(f)\n",
		"```go\n" + data + "\n```\n", "```python\nusers = load()\n" + data + "\n```", "curl -d '" + data + "' $URL\n",
		"src/users.json:1:" + data + "\n", "@@ -1 +1 @@\n-old\n+new: " + data + "\n", "     1\t" + data + "\n",
		data[:len(data)-9], "See [1] and [2, 3], {braces} or [a link](https://example.com).\n", "- [ ] one\n- [x] two\n",
		strings.Repeat("The same sentence, again and again.\n", 50), strings.Repeat("y\n", 500), strings.Repeat("\tcount++ // once more\n", 20),
		"\x00\xff[{\xfe" + data, "", "\n",
	} {
		if shaped := auto(t, text); shaped != text {
			t.Errorf("%.60q became %.200q", text, shaped)
		}
	}
}

func TestLineOutputIsFolded(t *testing.T) {
	const retry = "12:00:01 WARN the upstream did not answer; retrying\n"
	hits := func(path string) string {
		return path + "3:a\n" + path + "14:  b\n" + path + "15:c\n" + path + "92:d\n"
	}
	for text, want := range map[string]string{
		"up\n" + strings.Repeat(retry, 9) + "down":                      "up\n" + retry + "[the line above, 8 more times]\ndown",
		"\x1b[1;32mok\x1b[0m one\n\x1b[31mno\x1b[0m two\n":              "ok one\nno two\n",
		hits("internal/app/commands/report_page.go:") + "main.go:1:e\n": "[4 lines, each after internal/app/commands/report_page.go:]\n" + hits("") + "\nmain.go:1:e\n",
	} {
		if shaped := auto(t, text); shaped != want {
			t.Errorf("got %q\nwant %q", shaped, want)
		}
	}
}

func TestResourcesAndDamagedResultsAreShaped(t *testing.T) {
	s, data := shaperFor(t, "format: dense"), testgen.Quoted(rows(`{"id": %d, "status": "active"}`))
	result := `{"content":[{"type":"text","text":"cut \ud83d"},{"type":"resource","resource":{"uri":"db://t","mimeType":"application/json","text":` + data + `}}]}`
	o := s.Result(t.Context(), shape.Call{}, []byte(result))
	if got := read(t, o).Content[1].Resource; !strings.HasPrefix(got.Text, "# dense") || got.MimeType != "text/plain" || !strings.Contains(string(o.Output), `"cut \ud83d"`) {
		t.Errorf("got %s", o.Output)
	}
}
