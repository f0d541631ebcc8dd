package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func write(t testing.TB, id string, v tape.Value, opts format.Options) (string, error) {
	t.Helper()
	f, err := format.Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	var out tape.Output
	err = f.Write(&out, v, opts)
	return string(out.Buf), err
}

// lookalikes are strings that one YAML version or another takes for something else.
var lookalikes = []string{
	"yes", "No", "ON", "y", "~", "Null", "<<", "=", "0o17", "017", "0x1F", "0b1", "1_000", "1e3", "e5", "1:30", "1.2.3",
	".inf", "-.5", ".NaN", "2026-03-02", "2026-3-2 1:02:03", "2026-03-02T08:00:00Z", "a: b", "a #b", "a:", "- a", "? a",
	"---", "...", "a\nb", "a\n", "\na", " a\nb", "a\n\n  b\n \nc", "a\n---\n# b", "a\r\nb", "a\tb", "a\u0085b", "a\u2028b",
	"\ufeffa", "a\x7f", "\u00a0a\u00a0", "class", "]]>", strings.Repeat("k", 1100),
}

// documents returns seeded documents, and each lookalike as a key and a value.
func documents(t testing.TB, javaScript bool) []tape.Value {
	g := testgen.New(1)
	g.JavaScript = javaScript
	var docs []tape.Value
	for range testgen.Cases(1500) {
		docs = append(docs, testgen.Parse(t, string(g.Document())))
	}
	for _, text := range lookalikes {
		quoted := tape.AppendQuoted(nil, []byte(text))
		docs = append(docs, testgen.Parse(t, string(quoted)), testgen.Parse(t, fmt.Sprintf(`[%[1]s,{%[1]s:[%[1]s],"z":1},{%[1]s:%[1]s,"z":1e5}]`, quoted)))
	}
	return docs
}

func TestLayouts(t *testing.T) {
	tests := []struct{ id, json, want string }{
		{"json", `{"a":[1.50,{}]}`, "{\n  \"a\": [\n    1.50,\n    {}\n  ]\n}"},
		{"toon-pipe", `[{"a":1,"b":2},{"a":3,"b":4}]`, "[2|]{a|b}:\n  1|2\n  3|4"},
		{"toon-flat", `{"a":{"b":1,"c":{},"l":[{"x":{"y":2}},{"x":{"y":3}}]}}`, "a.b: 1\na.c:\na.l[2]{x.y}:\n  2\n  3"},
		{"tron", `[{"a":1,"class":2},{"a":3,"class":4},{"class":5,"a":6}]`, "class A: a,\"class\"\n\n" + `[A(1,2),A(3,4),{"class":5,"a":6}]`},
		{"yaml", `{"l":[{"a":"no","b":[]},[1e5,"x\ny"]],"n":1.50}`, "l:\n  - a: \"no\"\n    b: []\n  - - 1.0e+5\n    - |-\n      x\n      y\n\"n\": 1.50"},
		{"xml", `{"l":[1,[2]],"a b":"<&","z":null}`, "<data>\n<l>1</l>\n<l>\n  <item>2</item>\n</l>\n<field name=\"a b\">&lt;&amp;</field>\n<z/>\n</data>"},
		{"csv", `{"rows":[{"a":"x,\"y\"","b":null},{"c":true,"a":1.50}]}`, "a,b,c\n\"x,\"\"y\"\"\",,\n1.50,,true"},
		{"csv", `[{"a":""},{"a":null},{}]`, "a\n\"\"\n\"\"\n\"\""},
		{"csv", `{"a":1,"b":"=2"}`, "a,b\n1,=2"},
	}
	for _, test := range tests {
		if got, err := write(t, test.id, testgen.Parse(t, test.json), format.Options{}); err != nil || got != test.want {
			t.Errorf("%s of %s:\n%s\nerror %v, want:\n%s", test.id, test.json, got, err, test.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	var sparse, leaves []string
	for i := range 4000 {
		sparse, leaves = append(sparse, fmt.Sprintf(`{"k%d":1}`, i)), append(leaves, fmt.Sprintf(`"k%d":1`, i))
	}
	tests := []struct{ id, json, reason string }{
		{"csv", `7`, "single value"},
		{"csv", `[{"a":1},2]`, "[1] is not a record"},
		{"csv", `[{"a":1},{"a":[]}]`, "[1].a is an array"},
		{"csv", `{"total":1,"items":[{"a":1}]}`, "beside the list items would be dropped"},
		{"csv", `[{},{}]`, "no fields"},
		{"csv", "[" + strings.Join(sparse, ",") + "]", "nearly every cell"},
		{"xml", `{"a":["\u0000"]}`, "a[0] has the character U+0000"},
		{"xml", `{"\uffff":1}`, "U+FFFF"},
		{"toon-flat", `{"a.b":1,"a":{"b":2}}`, `named "a.b"`},
		{"toon-flat", `{"` + strings.Repeat("k", 5000) + `":{` + strings.Join(leaves, ",") + "}}", "many times the size"},
	}
	for _, test := range tests {
		got, err := write(t, test.id, testgen.Parse(t, test.json), format.Options{})
		if unfit, ok := errors.AsType[*format.UnfitError](err); !ok || !strings.Contains(unfit.Reason, test.reason) || got != "" {
			t.Errorf("%s of %.40s wrote %.40q with error %v, want nothing and %q", test.id, test.json, got, err, test.reason)
		}
	}
}

func TestFormulaGuard(t *testing.T) {
	var guard format.FormulaGuard
	v := testgen.Parse(t, `[{"=h":"=A1","b":-1,"c":"-1.5","d":"@x,y","e":"+44 20","f":"a=b"}]`)
	got, err := write(t, "csv", v, format.Options{Formulas: &guard})
	if want := "'=h,b,c,d,e,f\n'=A1,-1,-1.5,\"'@x,y\",'+44 20,a=b"; err != nil || got != want || guard.Cells != 4 {
		t.Errorf("got %q, %d cells, %v; want %q and 4 cells", got, guard.Cells, err, want)
	}
}

func TestFormulaGuardLooksInsideCells(t *testing.T) {
	for text, want := range map[string]string{
		"a;=1+1": "a;'=1+1", "=1;@x;+y": "'=1;'@x;'+y", "a\t-b": "a\t'-b", "a; =b": "a; '=b", `a;"=b"`: `"a;""'=b"""`, "a\n=b": "\"a\n'=b\"",
		"1;-2;3": "1;-2;3", "a; @b;": "a; @b;", "a\n- b": "\"a\n- b\"",
	} {
		got, err := write(t, "csv", testgen.Parse(t, `{"h":`+testgen.Quoted(text)+`}`), format.Options{Formulas: new(format.FormulaGuard)})
		if err != nil || got != "h\n"+want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestLosslessFormatsReadBack(t *testing.T) {
	docs := documents(t, false)
	for _, f := range format.All() {
		if !f.Lossless() {
			continue
		}
		for _, v := range docs {
			text, err := f.Append(nil, v)
			if err != nil {
				t.Fatal(err)
			}
			back, err := input.Parse("test", text, input.Options{Format: f.Fence})
			if err != nil || !tape.Equal(back.Root, v) {
				t.Fatalf("%s of %s:\n%s\nread back as %s, %v", f.ID, v, text, back.Root, err)
			}
		}
	}
}

func TestXMLIsWellFormed(t *testing.T) {
	checked := 0
	for _, v := range documents(t, false) {
		text, err := write(t, "xml", v, format.Options{})
		if err != nil {
			continue
		}
		checked++
		for decoder := xml.NewDecoder(strings.NewReader(text)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Fatalf("%s:\n%s\n%v", v, text, err)
		}
	}
	if checked < testgen.Cases(500) {
		t.Errorf("only %d documents were accepted", checked)
	}
}

func TestCSVKeepsText(t *testing.T) {
	g := testgen.New(2)
	for range testgen.Cases(2000) {
		a, b := g.Text(), g.Text()
		v := testgen.Parse(t, fmt.Sprintf(`{"a":%s,"b":%s}`, tape.AppendQuoted(nil, []byte(a)), tape.AppendQuoted(nil, []byte(b))))
		text, _ := write(t, "csv", v, format.Options{})
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		unix := strings.NewReplacer("\r\n", "\n").Replace // as encoding/csv reads it
		if err != nil || len(rows) != 2 || !slices.Equal(rows[1], []string{unix(a), unix(b)}) {
			t.Fatalf("%s was read as %q, %v", v, rows, err)
		}
	}
}

func TestStreamingWritesTheSameInBoundedMemory(t *testing.T) {
	v := testgen.Parse(t, string(testgen.Flat(10_000)))
	for _, f := range format.All() {
		var streamed bytes.Buffer
		out := tape.Output{W: &streamed}
		want, err := f.Append(nil, v)
		if err := errors.Join(err, f.Write(&out, v, format.Options{}), out.Flush()); err != nil {
			t.Fatal(err)
		}
		// Dense is held whole: its legend comes first, and depends on all the rest.
		if !bytes.Equal(streamed.Bytes(), want) || cap(out.Buf) > 200<<10 && f.ID != "dense" {
			t.Errorf("%s: streamed %d bytes through a buffer of %d, want %d", f.ID, streamed.Len(), cap(out.Buf), len(want))
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	json := testgen.Nested(2000)
	v := testgen.Parse(b, string(json))
	for _, f := range format.All() {
		buf, err := f.Append(nil, v)
		if err != nil {
			continue
		}
		b.Run(f.ID, func(b *testing.B) {
			b.SetBytes(int64(len(json)))
			for b.Loop() {
				buf, _ = f.Append(buf[:0], v)
			}
		})
	}
}
