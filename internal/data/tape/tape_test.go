package tape_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func parse(t *testing.T, text string, opts tape.ParseOptions) tape.Value {
	t.Helper()
	v, err := tape.ParseJSON([]byte(text), opts)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestJSONSurvivesEveryPath(t *testing.T) {
	check := func(t *testing.T, document []byte) {
		v := parse(t, string(document), tape.ParseOptions{})
		var built tape.Builder
		tape.Emit(&built, v)
		compact, indented := tape.JSONWriter{}, tape.JSONWriter{Indent: 2}
		tape.Emit(&compact, v)
		tape.Emit(&indented, v)
		reparsed := parse(t, string(indented.Buf), tape.ParseOptions{})
		for _, got := range []string{v.String(), built.Value().String(), string(compact.Buf), reparsed.String()} {
			if got != string(document) {
				t.Fatalf("got  %s\nwant %s", got, document)
			}
		}
		var want bytes.Buffer
		if err := json.Indent(&want, document, "", "  "); err != nil || want.String() != string(indented.Buf) {
			t.Fatalf("indented as\n%s\nwant\n%s", indented.Buf, &want)
		}
	}
	g := testgen.New(1)
	for range testgen.Cases(3000) {
		check(t, g.Document())
	}
	t.Run("payloads", func(t *testing.T) {
		for _, payload := range testenv.Payloads(t) {
			check(t, payload.JSON)
		}
	})
}

func TestParseErrorsSayWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		``:                            `line 1, column 1: the JSON ends where a value should be`,
		`[1,]`:                        `line 1, column 3: a trailing comma`,
		"{\n \"é\": NaN}":             `line 2, column 7: found "NaN" where JSON needs a value`,
		`{a:1}`:                       `line 1, column 2: found "a" where JSON needs a key in double quotes`,
		`{"a" 1}`:                     `line 1, column 6: found "1" where JSON needs ':'`,
		`[01]`:                        `line 1, column 3: found "1" where JSON needs ',' or ']'`,
		`{"a":1,"b":{"a":2},"\u0061"`: `line 1, column 28: the JSON ends`,
		`{"a":{"a":2},"\u0061":3}`:    `line 1, column 14: duplicate key "a"`,
		"[\"a\xff\"]":                 `line 1, column 4: byte 0xFF is not valid UTF-8`,
		`["\ud83e!"]`:                 `line 1, column 3: \ud83e is half of a surrogate pair`,
		`["C:\dir"]`:                  `line 1, column 5: a backslash before 'd'`,
		`["\u12"]`:                    `line 1, column 3: \u needs four`,
		"[\"a\tb\"]":                  `line 1, column 4: a control character in a string must be written \t`,
		`["abc`:                       `line 1, column 2: the string is never closed`,
		`1 2`:                         `line 1, column 3: found "2" where JSON needs the end`,
		strings.Repeat("[", 2e6):      `line 1, column 1001: nesting is too deep: the depth limit is 1000`,
	} {
		_, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
		if syntax := new(tape.SyntaxError); !errors.As(err, &syntax) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestErrorInFindsEveryValue(t *testing.T) {
	const text = "{\"a\\\":\" : [-1.5e3 ,\"é]\",{}],\n \"b\":{\"c\":null},\"d\":true}"
	root, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][2]int{{1, 1}, {1, 11}, {1, 12}, {1, 20}, {1, 25}, {2, 6}, {2, 11}, {2, 21}} {
		v := root.Doc().Value(i)
		if at := tape.ErrorIn(v, nil); [2]int{at.Line, at.Column} != want {
			t.Errorf("%s is at %d:%d, want %v", v, at.Line, at.Column, want)
		}
	}
}

func TestParseOptions(t *testing.T) {
	for _, c := range []struct {
		text, want string
		opts       tape.ParseOptions
	}{
		{`{"a":1,"b":[{"c":1,"c":2}],"a":{"a":3}}`, `{"a":{"a":3},"b":[{"c":2}]}`, tape.ParseOptions{LastKeyWins: true}},
		{"// top\n{\"a\"/*k*/:[1,/**/],\"u\":\"//\",} // end", `{"a":[1],"u":"//"}`, tape.ParseOptions{Relaxed: true}},
		{"{\"a\":1}\r\n\n2\n[]{}", `[{"a":1},2,[],{}]`, tape.ParseOptions{Sequence: true}},
		{"", `[]`, tape.ParseOptions{Sequence: true}},
	} {
		if got := parse(t, c.text, c.opts).String(); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
	if _, err := tape.ParseJSON([]byte("2024-1"), tape.ParseOptions{Sequence: true}); err == nil {
		t.Error("a date was read as two numbers")
	}
}

func TestNavigation(t *testing.T) {
	root := parse(t, `{"users":[{"id":1},{"id":2,"a.b":["x\n"]}]}`, tape.ParseOptions{})
	v := root.Get("users").At(1).Get("a.b").At(0)
	if v.Str() != "x\n" || v.Path() != `users[1]["a.b"][0]` || root.Size() != 8 {
		t.Errorf("got %q at %s in %d values", v.Str(), v.Path(), root.Size())
	}
	if root.Get("absent").At(3).Get("deeper").Exists() {
		t.Error("an absent value exists")
	}
}

func TestEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`{"a":1.50,"b":[-0]}`, `{"b":[0],"a":15e-1}`}: true,
		{`{"a":1}`, `{"b":1}`}:                         false,
		{`[1,2]`, `[2,1]`}:                             false,
		{`"1"`, `1`}:                                   false,
		{`9007199254740993`, `9007199254740992`}:       false,
	} {
		if got := tape.Equal(parse(t, pair[0], tape.ParseOptions{}), parse(t, pair[1], tape.ParseOptions{})); got != want {
			t.Errorf("Equal(%s, %s) = %t", pair[0], pair[1], got)
		}
	}
}

func TestCanonicalNumbers(t *testing.T) {
	for number, want := range map[string]string{
		"-0": "0", "0e99999999999999999999": "0", "1.50": "1.5", "-1E+03": "-1000", "1e-6": "0.000001", "0.0000001": "1e-7",
		"1e20": "100000000000000000000", "10e20": "1e+21", "1e999999999": "1e+999999999", "-12.5e-9": "-1.25e-8",
		"1000000000000000000000.0":          "1000000000000000000000",
		"0.0000001234567890123456789012340": "0.000000123456789012345678901234",
		"1e99999999999999999999":            "1e99999999999999999999",
	} {
		if got := string(tape.AppendCanonical(nil, []byte(number))); got != want {
			t.Errorf("%s: got %s, want %s", number, got, want)
		}
	}
	g := testgen.New(2)
	for range 5000 {
		number := fmt.Sprintf("%d.%0*d0e%d", g.IntN(200)-100, g.IntN(30), g.IntN(1000), g.IntN(60)-30)
		canonical := tape.AppendCanonical(nil, []byte(number))
		want, _ := new(big.Rat).SetString(number)
		if got, ok := new(big.Rat).SetString(string(canonical)); !ok || got.Cmp(want) != 0 || !tape.IsNumber(canonical) {
			t.Fatalf("%s became %s", number, canonical)
		}
	}
}

func TestReadAllKeepsToTheSizeLimit(t *testing.T) {
	text := strings.Repeat("0123456789", 1000)
	got, err := tape.Limits{MaxBytes: len(text)}.ReadAll(nil, iotest.HalfReader(strings.NewReader(text)))
	if err != nil || string(got) != text {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	_, err = tape.Limits{MaxBytes: len(text) - 1}.ReadAll(nil, iotest.HalfReader(strings.NewReader(text)))
	if !errors.Is(err, tape.ErrSize) {
		t.Errorf("got %v, want the size limit", err)
	}
}

// agreesWithStandardLibrary allows for the texts that only we refuse.
func agreesWithStandardLibrary(t *testing.T, text []byte) {
	v, err := tape.ParseJSON(text, tape.ParseOptions{LastKeyWins: true, Limits: tape.Limits{MaxDepth: 10000}})
	if err != nil {
		if json.Valid(text) && !strings.Contains(err.Error(), "UTF-8") && !strings.Contains(err.Error(), "surrogate") {
			t.Fatalf("%q: %v", text, err)
		}
		return
	}
	decode := func(text []byte) string {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil || !json.Valid(text) {
			t.Fatalf("accepted %q: %v", text, err)
		}
		return fmt.Sprintf("%#v", value)
	}
	if got, want := decode([]byte(v.String())), decode(text); got != want {
		t.Fatalf("%q: got %s, want %s", text, got, want)
	}
}

func TestMutatedJSON(t *testing.T) {
	g := testgen.New(3)
	for range testgen.Cases(10000) {
		agreesWithStandardLibrary(t, g.Mutate(g.Document()))
	}
}

func FuzzParseJSON(f *testing.F) {
	g := testgen.New(4)
	for range 30 {
		f.Add(g.Document())
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		agreesWithStandardLibrary(t, text)
		if v, err := tape.ParseJSON(text, tape.ParseOptions{Relaxed: true, Sequence: true}); err == nil && !json.Valid([]byte(v.String())) {
			t.Fatalf("%q became %s", text, v)
		}
	})
}
