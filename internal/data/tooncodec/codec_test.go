package tooncodec_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func anyEncodeOptions(g *testgen.Generator) tooncodec.EncodeOptions {
	return tooncodec.EncodeOptions{Indent: testgen.Pick(g, 2, 2, 2, 1, 4), Delimiter: testgen.Pick[byte](g, ',', ',', '\t', '|')}
}

// checkRoundTrip allows for the two things that TOON respells: numbers, and
// the key order of a table's rows. Encoding again shows that nothing else moved.
func checkRoundTrip(t *testing.T, v tape.Value, opts tooncodec.EncodeOptions) {
	text := encode(v, opts)
	got, err := decode(t, text, tooncodec.DecodeOptions{Indent: opts.Indent})
	if err != nil {
		t.Fatalf("%s encoded as %q: %v", v, text, err)
	}
	if back := parseJSON(t, []byte(got)); !tape.Equal(back, v) || !bytes.Equal(encode(back, opts), text) {
		t.Fatalf("%s encoded as %q came back as %s", v, text, got)
	}
}

func TestRoundTrip(t *testing.T) {
	g := testgen.New(1)
	for range testgen.Cases(5000) {
		checkRoundTrip(t, parseJSON(t, g.Document()), anyEncodeOptions(g))
	}
}

func TestAFieldNameIsNoGuessForALine(t *testing.T) {
	got, err := decode(t, []byte("[2]:\n  - k[1]{a:b}:\n      1\n  - k:\n      a:b: 1\n"), tooncodec.DecodeOptions{})
	if want := `[{"k":[{"a:b":1}]},{"k":{"a":"b: 1"}}]`; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestAnErrorDoesNotDependOnTheGuess(t *testing.T) {
	for _, key := range []string{"b", `"b c"`} {
		_, err := decode(t, fmt.Appendf(nil, "[2]:\n  - a: 1\n    %s: 1\n  - a: 1\n    %[1]s[1]\n", key), tooncodec.DecodeOptions{})
		if err == nil || !strings.HasPrefix(err.Error(), "line 5, column 5") || !strings.Contains(err.Error(), "has no colon") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestKeysAreForgottenButDuplicatesStillFound(t *testing.T) {
	var text strings.Builder
	text.WriteString("first: 1\nitems[30000]:\n")
	for i := range 30000 {
		fmt.Fprintf(&text, "  - first: 1\n    k%d: 2\n", i)
	}
	if _, err := decode(t, []byte(text.String()), tooncodec.DecodeOptions{}); err != nil {
		t.Error(err)
	}
	if _, err := decode(t, []byte(text.String()+"first: 2"), tooncodec.DecodeOptions{}); !errors.Is(err, tape.ErrDuplicateKey) {
		t.Errorf("got %v, want a duplicate key", err)
	}
}

func FuzzDecode(f *testing.F) {
	g := testgen.New(2)
	f.Add(encode(parseJSON(f, testgen.Nested(3)), tooncodec.EncodeOptions{}))
	for range 50 {
		f.Add(g.Mutate(encode(parseJSON(f, g.Document()), tooncodec.EncodeOptions{})))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		strict, strictErr := decode(t, text, tooncodec.DecodeOptions{})
		lenient, err := decode(t, text, tooncodec.DecodeOptions{Lenient: true})
		if strictErr == nil && strict != lenient {
			t.Fatalf("%q is %s when strict but %s, %v when lenient", text, strict, lenient, err)
		}
		if err == nil {
			checkRoundTrip(t, parseJSON(t, []byte(lenient)), tooncodec.EncodeOptions{})
		}
	})
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		"é[2]{a,b}:\n  1,2\n  3,4,5":            `line 3, column 7: the row has 3 cells but the header on line 1 has 2 fields; quote`,
		"é[999999999]{a}:\n  1":                 `line 1, column 2: the header declares 999999999 rows but has 1`,
		"[99999999999999999999]: a":             `line 1, column 1: the header declares a length too large`,
		"m[2:]{a}:\n  x: 1":                     `line 1, column 2: the header declares 2 entries but has 1`,
		"m[2:]{a}:\n  x: 1\n  \"x\": 2":         `line 3, column 3: duplicate key "x"`,
		"m[1:]{a}:\n  x":                        `line 2, column 3: an entry of the keyed table on line 1 needs its key`,
		"t[1]{a,b{c,c}}:":                       `line 1, column 12: duplicate key "c"`,
		"t[1]{a|b}:\n  1|2":                     `line 1, column 7: the field list uses '|' but the brackets declare ','`,
		"t[1]{a,}:":                             `line 1, column 8: a field in the header has no name`,
		"t[1]{a {b}}:":                          `line 1, column 7: a space between a field's name`,
		"t [1]: a":                              `line 1, column 2: a space between a key and its brackets`,
		"t[1]{a}: 1":                            `line 1, column 10: a table's rows go on the lines after`,
		"t[1]{at}:\n  06:15":                    `line 2, column 5: a colon in a row's first cell`,
		"t[2]:\n  - a\n\n  - b":                 `line 3, column 1: a blank line inside`,
		"a:\n    b: 1":                          `line 2, column 5: the line is indented by 4 spaces where 2 are expected`,
		"a: 1\n  b: 1":                          `line 2, column 3: the line's indentation puts it in no object`,
		"a:\n   b: 1":                           `line 2, column 4: the line is indented by 3 spaces, which is not a multiple of 2`,
		"a:\n\tb: 1":                            `line 2, column 1: a tab in the indentation`,
		"a: 1\nhello":                           `line 2, column 1: "hello" has no colon`,
		`a: "x" y`:                              `line 1, column 7: found " y" after the closing quote`,
		`a: "x`:                                 `line 1, column 4: the string is never closed`,
		`a: "\/"`:                               `line 1, column 5: a backslash before '/'`,
		`a: "\ud83e\udd94"`:                     `line 1, column 5: TOON has no surrogate escapes`,
		"# caf\xe9\na: 1":                       `line 1, column 6: byte 0xE9 is not valid UTF-8`,
		"[1]" + strings.Repeat("{a", 2e6) + ":": `line 1, column 2004: nesting is too deep`,
	} {
		if _, err := tooncodec.Parse([]byte(text), tooncodec.DecodeOptions{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestLenientRecoveries(t *testing.T) {
	for text, want := range map[string]string{
		"a[9]: 1,2":                        `{"a":[1,2]}`,
		"a: 1\nb: 2\na:\n  c: 3":           `{"a":{"c":3},"b":2}`,
		"[1]{a,b,a{c}}:\n  1,2,3":          `[{"a":{"c":3},"b":2}]`,
		"a:\n\tb:\n\t   c: 1":              `{"a":{"b":{"c":1}}}`,
		"[2]:\n  - a\n \t\n  - b":          `["a","b"]`,
		"a:\n      b:\n        c: 1\nd: 2": `{"a":{"b":{"c":1}},"d":2}`,
		"a:\n    b: 1\n  c: 2":             ``,
		"[1]:\n  - a: 1\n      b: 2":       ``,
		"[1]{a}:\n  1,2":                   ``,
		"a[x]: 1":                          ``,
	} {
		if _, err := decode(t, []byte(text), tooncodec.DecodeOptions{}); err == nil {
			t.Errorf("%q is accepted in strict mode", text)
		}
		if got, err := decode(t, []byte(text), tooncodec.DecodeOptions{Lenient: true}); got != want {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestDepthLimitIsTheSameAsForJSON(t *testing.T) {
	g := testgen.New(3)
	for range testgen.Cases(2000) {
		document, limits := g.Document(), tape.Limits{MaxDepth: 1 + g.IntN(4)}
		_, want := tape.ParseJSON(document, tape.ParseOptions{Limits: limits})
		_, got := decode(t, encode(parseJSON(t, document), tooncodec.EncodeOptions{}), tooncodec.DecodeOptions{Limits: limits})
		if errors.Is(got, tape.ErrDepth) != errors.Is(want, tape.ErrDepth) {
			t.Fatalf("%s within %d levels: got %v, want %v", document, limits.MaxDepth, got, want)
		}
	}
}

func TestFieldGroupsCannotExpandWithoutBound(t *testing.T) {
	bomb := "[100000]" + strings.Repeat("{a", 900) + strings.Repeat("}", 900) + ":" + strings.Repeat("\n  1", 100000)
	if _, err := tooncodec.Parse([]byte(bomb), tooncodec.DecodeOptions{}); !errors.Is(err, tape.ErrExpansion) {
		t.Errorf("got %v, want the expansion limit", err)
	}
}

func TestWideTableWithReorderedRow(t *testing.T) {
	var forward, backward []string
	for i := range 10000 {
		forward = append(forward, fmt.Sprintf(`"c%d":%[1]d`, i))
		backward = append(backward, fmt.Sprintf(`"c%d":%[1]d`, 9999-i))
	}
	row := "{" + strings.Join(forward, ",") + "}"
	text := encode(parseJSON(t, []byte("["+row+",{"+strings.Join(backward, ",")+"}]")), tooncodec.EncodeOptions{})
	if got, err := decode(t, text, tooncodec.DecodeOptions{}); got != "["+row+","+row+"]" {
		t.Errorf("got %.80s, %v", got, err)
	}
}

func TestWhyNotTable(t *testing.T) {
	for document, want := range map[string]string{
		`[{"a":1,"b":{"c":2}},{"b":{"c":3},"a":4}]`: ``,
		`{"x":{"a":1},"y":{"a":2}}`:                 ``,
		`{"x":{"a":1}}`:                             `it has only one entry`,
		`[]`:                                        `it has no records`,
		`[{"a":1},2]`:                               `item 2 is a number`,
		`[{"a":{"tags":[]}}]`:                       `"a.tags" holds an array`,
		`[{"a":{"b":1,"Due dates":[]}}]`:            `"a.Due dates" holds an array`,
		`[{"a":{}}]`:                                `"a" holds an empty object`,
		`[{"a":null},{"a":1},{"a":{"b":1}}]`:        `"a" is null in record 1 but an object in record 3`,
		`[{"u":{"a":1,"b":2}},{"u":{"a":1}}]`:       `record 2 lacks "u.b"`,
		`[{"a":1},{"a":1,"b":2}]`:                   `record 1 lacks "b"`,
	} {
		if got := tooncodec.WhyNotTable(parseJSON(t, []byte(document))); got != want {
			t.Errorf("%s: got %q, want %q", document, got, want)
		}
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestStreamFailuresAreReturned(t *testing.T) {
	text := bytes.NewReader(encode(parseJSON(t, testgen.Flat(20000)), tooncodec.EncodeOptions{}))
	if err := tooncodec.ToJSON(failingWriter{}, text, 0, tooncodec.DecodeOptions{}); !errors.Is(err, io.ErrClosedPipe) || text.Len() == 0 {
		t.Errorf("got %v with %d bytes unread, want an early stop", err, text.Len())
	}
	cutOff := io.MultiReader(strings.NewReader("a: 1\nb: 2"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := tooncodec.ToJSON(io.Discard, cutOff, 0, tooncodec.DecodeOptions{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the reader's error", err)
	}
}
