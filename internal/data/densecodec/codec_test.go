package densecodec_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

var everyOption = []densecodec.EncodeOptions{{}, {NoReferences: true}, {NoTemplates: true}, {NoReferences: true, NoTemplates: true}}

func parseJSON(tb testing.TB, text []byte) tape.Value {
	tb.Helper()
	v, err := tape.ParseJSON(text, tape.ParseOptions{})
	if err != nil {
		tb.Fatalf("%v in %.2000s", err, text)
	}
	return v
}

func encode(v tape.Value, opts densecodec.EncodeOptions) []byte {
	var out tape.Output
	densecodec.Encode(&out, v, opts)
	return out.Buf
}

func decodesTo(tb testing.TB, text []byte, want tape.Value) {
	tb.Helper()
	got, err := densecodec.Parse(text, densecodec.DecodeOptions{})
	if err != nil || got.String() != want.String() {
		tb.Fatalf("%.3000s\ndecoded as\n%.3000s, %v\nwant\n%.3000s", text, got, err, want)
	}
}

// roundTrip also checks the notation where Encode would prefer JSON, and returns that text.
func roundTrip(tb testing.TB, v tape.Value, opts densecodec.EncodeOptions) []byte {
	tb.Helper()
	decodesTo(tb, encode(v, opts), v)
	text := densecodec.Force(v, opts)
	decodesTo(tb, text, v)
	return text
}

func TestAwkwardDocumentsSurvive(t *testing.T) {
	for seed := range uint64(testgen.Cases(4000)) {
		json := testgen.New(seed).Document()
		v := parseJSON(t, json)
		roundTrip(t, v, everyOption[seed%4])
		decodesTo(t, json, v)
	}
}

func TestRepetitiveDocumentsSurviveAndUseEveryMark(t *testing.T) {
	clauses, documents := map[string]int{}, testgen.Cases(800)
	for seed := range uint64(documents) {
		text := roundTrip(t, parseJSON(t, repetitive(seed)), everyOption[max(0, int(seed%8)-4)])
		legend, _, _ := strings.Cut(string(text), "\n")
		for clause := range strings.SplitSeq(legend, "; ") {
			clauses[clause]++
		}
	}
	for _, clause := range densecodec.Clauses() {
		if clauses[clause] < documents/32 {
			t.Errorf("only %d documents had the clause %q", clauses[clause], clause)
		}
	}
}

func FuzzEncoderShortcuts(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(testgen.New(seed).Repeated())
		f.Add(repetitive(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		testgen.CheckEncoderShortcuts(t, document, 0, func(out *tape.Output, v tape.Value) {
			out.Buf = roundTrip(t, v, densecodec.EncodeOptions{})
		})
	})
}

func TestPayloadsSurvive(t *testing.T) {
	for _, payload := range testenv.SamplePayloads(t) {
		v := parseJSON(t, payload.JSON)
		for _, opts := range everyOption {
			text := roundTrip(t, v, opts)
			if again := encode(parseJSON(t, payload.JSON), opts); !bytes.Equal(text, again) {
				t.Errorf("%s: two encodings differ", payload.Name)
			}
			legend, _, _ := strings.Cut(string(text), "\n")
			if opts.NoReferences && strings.Contains(legend, "*") || opts.NoTemplates && strings.Contains(legend, "${") {
				t.Errorf("%s: a mark that %+v forbids is used", payload.Name, opts)
			}
		}
	}
}

func TestPartOfADocumentIsEncodedAlone(t *testing.T) {
	part := parseJSON(t, fmt.Appendf(nil, `{"before":[1,2],"part":%s}`, testgen.Nested(30))).Get("part")
	if got, want := roundTrip(t, part, densecodec.EncodeOptions{}), encode(parseJSON(t, testgen.Nested(30)), densecodec.EncodeOptions{}); !bytes.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTextThatIsCutOffIsRefused(t *testing.T) {
	for seed := range uint64(testgen.Cases(60)) {
		text := densecodec.Force(parseJSON(t, repetitive(seed)), densecodec.EncodeOptions{})
		for end := len(text) - 1; end >= 0; end -= 1 + (len(text)-end)/40 {
			if v, err := densecodec.Parse(text[:end], densecodec.DecodeOptions{}); err == nil {
				t.Fatalf("%s\nwas accepted as %s", text[:end], v)
			}
		}
	}
}

func TestDamagedTextIsReadOrRefusedWithAPosition(t *testing.T) {
	for seed := range uint64(testgen.Cases(300)) {
		g, text := testgen.New(seed), densecodec.Force(parseJSON(t, repetitive(seed)), densecodec.EncodeOptions{})
		for range 5 {
			checkDecode(t, g.Mutate(text))
		}
	}
}

// checkDecode requires a located error, or else a document that is sound JSON.
func checkDecode(t *testing.T, text []byte) {
	v, err := densecodec.Parse(text, densecodec.DecodeOptions{Limits: tape.Limits{MaxExpansion: 2}, Positions: len(text)%2 == 0})
	if err == nil {
		roundTrip(t, parseJSON(t, []byte(v.String())), densecodec.EncodeOptions{})
	} else if syntax, ok := errors.AsType[*tape.SyntaxError](err); !ok || syntax.Line < 1 || syntax.Column < 1 {
		t.Fatalf("%q gave an error with no position: %v", text, err)
	}
}

// Left alone, the fuzzer's inputs grow until each run takes milliseconds.
const longestFuzzed = 1000

func FuzzDecode(f *testing.F) {
	for _, c := range loadCases(f, "decode", "errors") {
		f.Add([]byte(c.Dense))
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkDecode(t, text[:min(len(text), longestFuzzed)]) })
}

// Seeds that repeat themselves reach the planner.
func FuzzRoundTrip(f *testing.F) {
	for seed := range uint64(300) {
		if json := repetitive(seed); len(json) < 700 {
			f.Add(json, uint8(seed))
		} else if seed < 20 {
			f.Add(testgen.New(seed).Document(), uint8(seed))
		}
	}
	f.Fuzz(func(t *testing.T, json []byte, option uint8) {
		json = json[:min(len(json), longestFuzzed)]
		if v, err := tape.ParseJSON(json, tape.ParseOptions{}); err == nil {
			roundTrip(t, v, everyOption[option%4])
			decodesTo(t, json, v)
		}
	})
}

func FuzzGenerated(f *testing.F) {
	f.Add(uint64(1 << 32))
	f.Fuzz(func(t *testing.T, seed uint64) { roundTrip(t, parseJSON(t, repetitive(seed)), everyOption[seed%4]) })
}

func TestBombsAreRefused(t *testing.T) {
	chain := func(links int, first, link, root string) string {
		text := first + "\n"
		for i := 1; i <= links; i++ {
			text += fmt.Sprintf(link, i, i-1) + "\n"
		}
		return text + root
	}
	long, manyKeys := strings.Repeat("x", 20_000), "k"
	for i := range 5000 {
		manyKeys += fmt.Sprint(",k", i)
	}
	rows := func(header string) string { return "[20000 " + header + strings.Repeat("\n1", 20_000) + "\n]" }
	for name, text := range map[string]string{
		"references":               chain(60, "*v0=[1,1]", "*v%d=[*v%[2]d,*v%[2]d]", "[*v60]"),
		"types":                    chain(60, "type t0={a:1}", "type t%d={a:t%[2]d(),b:t%[2]d()}", "[t60()]"),
		"long key":                 rows("rows: " + long),
		"long value":               "type t={a,b:" + long + "}\n" + rows("t rows: a"),
		"template":                 "type t(a)={a,b:`" + strings.Repeat("${a}", 5000) + "`}\n[t(" + long + ")]",
		"unused keys, referred to": chain(15, "type t={"+manyKeys+"}\n*v0=t()", "*v%d=[*v%[2]d,*v%[2]d]", "[*v15]"),
		"unused keys":              "type t={" + manyKeys + "}\n" + rows("t rows: k"),
	} {
		_, err := densecodec.Parse([]byte(text), densecodec.DecodeOptions{})
		if _, located := errors.AsType[*tape.SyntaxError](err); !located || !errors.Is(err, tape.ErrExpansion) {
			t.Errorf("%s: got %v, want the expansion limit with a position", name, err)
		}
	}
}

func TestDepthIsLimitedHoweverItArises(t *testing.T) {
	for _, text := range []string{
		"[[[[1]]]]", "*a=[[1]]\n[[*a]]", "[1 rows: a.b.c\n1\n]", "type t={a:{b:{c:1}}}\n[t()]", "type t(a)\nt(t(t(t(1))))",
	} {
		if _, err := densecodec.Parse([]byte(text), densecodec.DecodeOptions{Limits: tape.Limits{MaxDepth: 4}}); err != nil {
			t.Errorf("%q within the limit: %v", text, err)
		}
		if _, err := densecodec.Parse([]byte(text), densecodec.DecodeOptions{Limits: tape.Limits{MaxDepth: 3}}); !errors.Is(err, tape.ErrDepth) {
			t.Errorf("%q: got %v, want the depth limit", text, err)
		}
	}
}

func TestOutputStaysWithinTheDefaultLimits(t *testing.T) {
	long, rows := strings.Repeat("x", 4000), max(testgen.Cases(3000), 1000)
	for _, json := range [][]byte{
		repeat(rows, `{"id":%d,"licence":"`+long+`"}`), repeat(rows, `{"`+long+`":%d}`), deep(tape.DefaultMaxDepth-1, 1),
	} {
		v := parseJSON(t, json)
		decodesTo(t, encode(v, densecodec.EncodeOptions{}), v)
	}
}

func TestPositionsPointAtCells(t *testing.T) {
	v, err := densecodec.Parse([]byte("type t={é,b:7,c}\n[2 t rows: é,c\né,x\né,y\n]"), densecodec.DecodeOptions{Positions: true})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string][2]int{"é": {4, 1}, "b": {1, 13}, "c": {4, 3}} {
		if line, column := v.At(1).Get(key).Position(); [2]int{line, column} != want {
			t.Errorf("%s is at %d:%d, want %v", key, line, column, want)
		}
	}
}
