package finder

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func TestWhole(t *testing.T) {
	for text, want := range map[string]string{
		`{'a': (1,), "b": (), 2: [True, None, -1.50e3]}`:      `{"a":[1],"b":[],"2":[true,null,-1.50e3]}`,
		`['it\'s "x"', "\x00\U0001f994\ud83e\udd94"]`:         `["it's \"x\"","\u0000🦔🦔"]`,
		`[b'\xff', datetime.date(2026, 1, 2)]`:                `["b'\\xff'","datetime.date(2026, 1, 2)"]`,
		`{"a":NaN,"a":"\udc00","\u0061":[nan,-inf]}`:          `{"a":NaN,"a":"\udc00","a":[nan,-inf]}`,
		"{\"a\":1}\r\n{\"b\":2}\n":                            `[{"a":1},{"b":2}]`,
		"{\n \"a\": 1\n}\n{\n \"a\": 2\n}":                    `[{"a":1},{"a":2}]`,
		`[{"a":1}][{"a":2}]`:                                  `[[{"a":1}],[{"a":2}]]`,
		"{'a': 0, None: 'one '\n       \"o'clock\", True: 1}": `{"a":0,"None":"one o'clock","True":1}`,
		"[\"a\"\n\"b\"]":                                      "", `[1,2][0]`: "", `{Nonesuch: 1}`: "", `{: 1}`: "",
		`[(1)]`: "", `[1,]`: "", `{"a":1,}`: "", `{1, 2}`: "", `[f(1)]`: "", `[1 2]`: "", `[01]`: "", `['\q']`: "",
		"[NaN,\"\U00100000\"]": "", `[NaN,"\udbc0\udc00"]`: "",
	} {
		got := ""
		if span, found := Whole([]byte(text)); found {
			got = string(Restore([]byte(span.Value.String())))
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

// BenchmarkFindInBrokenFences shows whether each fence costs more than the one before.
func BenchmarkFindInBrokenFences(b *testing.B) {
	for _, fences := range []int{10_000, 100_000} {
		text := bytes.Repeat([]byte("```\n{\"a\n```\n"), fences)
		b.Run(strconv.Itoa(fences), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}

// FuzzFind holds spans to their order and to their own bytes, and JSON to encoding/json.
func FuzzFind(f *testing.F) {
	row := `{"id": 1, "name": "a name that is long enough", "tags": ["one", "two", "three"], "n": null}`
	for _, seed := range []string{
		"Found: " + row + ".\n", "```json\n" + row + "\n```\n" + row, row + "\n" + row + "\n[", row + "\n{'", strings.ReplaceAll(row, `"`, "'"),
		`{"a":NaN,"a":"\ud83d"}`, `[(1,), b'x', Decimal('1')]`, `{"body":` + string(tape.AppendQuoted(nil, []byte(row))) + `}`, "```\n```py\n[",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		Documents([][]byte{text})
		Lenient(text)
		at := 0
		for _, span := range Find(text) {
			if span.Start < at || span.End <= span.Start || span.Value.IsScalar() {
				t.Fatalf("span %d-%d after %d", span.Start, span.End, at)
			}
			source := text[span.Start:span.End]
			if alone, found := Whole(source); !found || alone.Value.String() != span.Value.String() {
				t.Fatalf("%q is %s only among other text", source, span.Value)
			}
			if v, err := tape.ParseJSON(source, tape.ParseOptions{}); span.IsJSON != (err == nil) || err == nil && v.String() != span.Value.String() {
				t.Fatalf("%q was read as %s: %v", source, span.Value, err)
			}
			if written := Restore([]byte(span.Value.String())); span.StandIns && json.Valid(source) && (!json.Valid(written) || bytes.IndexByte(written, standInLead) >= 0) {
				t.Fatalf("%q came back as %q", source, written)
			}
			at = span.End
		}
	})
}
