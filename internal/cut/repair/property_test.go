package repair

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func document(t *testing.T, json []byte, delimiter byte) (v tape.Value, toon string) {
	t.Helper()
	v, err := tape.ParseJSON(json, tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var out tape.Output
	tooncodec.Encode(&out, v, tooncodec.EncodeOptions{Delimiter: delimiter})
	return v, string(out.Buf)
}

// hasOtherQuotes reports whether a value holds text whose quotes TOON may lose.
func hasOtherQuotes(v tape.Value) bool {
	for inner := range v.Descendants() {
		if _, quoted := otherwiseQuoted(inner.Str()); quoted {
			return true
		}
	}
	return false
}

func TestValidRepliesAreNeverChanged(t *testing.T) {
	anything, err := schema.Parse([]byte("{}"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(testgen.Cases(1500)) {
		g := testgen.New(seed)
		v, toon := document(t, g.Document(), testgen.Pick[byte](g, ',', '|', '\t'))
		if toon == "" || v.Is(tape.String) && toon[0] != '"' {
			continue // An empty reply is refused, and so is bare text that may be talk.
		}
		var dense tape.Output
		densecodec.Encode(&dense, v, densecodec.EncodeOptions{})
		for _, text := range []string{toon, v.String(), string(dense.Buf)} {
			if text != toon && v.IsScalar() || text == toon && hasOtherQuotes(v) {
				continue
			}
			for _, s := range []*schema.Schema{nil, anything} {
				if result, err := Parse(text, Options{Schema: s}); err != nil || !tape.Equal(result.Value, v) || len(result.Fixes) > 0 {
					t.Fatalf("seed %d, schema %v: %v %v\n%s", seed, s != nil, result.Fixes, err, text)
				}
			}
			if result, err := Parse("Here:\n```\n"+text+"\n```", Options{}); err != nil || !tape.Equal(result.Value, v) {
				t.Fatalf("seed %d, in a fence: %v\n%s", seed, err, text)
			}
		}
	}
}

// A damaged document may be refused, but must never come back as another.
func TestRepairsRestoreTheOriginal(t *testing.T) {
	margin, count := regexp.MustCompile(`(?m)^(  )+`), regexp.MustCompile(`(?m)^( *(?:- )?\w*)\[(\d+)([:|]?\](?:\{|:))`)
	for name, damage := range map[string]func(string) string{
		"four spaces":  func(s string) string { return margin.ReplaceAllString(s, "$0$0") },
		"tabs":         func(s string) string { return margin.ReplaceAllStringFunc(s, strings.NewReplacer("  ", "\t").Replace) },
		"blank lines":  func(s string) string { return strings.ReplaceAll(s, "\n", "\n\n") },
		"placeholders": func(s string) string { return count.ReplaceAllString(s, "$1[N$3") },
		"old counts":   func(s string) string { return count.ReplaceAllString(s, "$1[#$2$3") },
	} {
		documents := testgen.Cases(1500)
		refused := 0
		for seed := range uint64(documents) {
			v, toon := document(t, testgen.New(seed).Document(), ',')
			if hasOtherQuotes(v) {
				continue
			}
			damaged := damage(toon)
			result, err := Parse("```toon\n"+damaged+"\n```", Options{})
			if err != nil && toon != "" {
				refused++
				t.Logf("%s, seed %d: %v", name, seed, err)
			} else if err == nil && !tape.Equal(result.Value, v) {
				t.Fatalf("%s, seed %d: %v\n%s\n%s\n%s", name, seed, result.Fixes, damaged, v, result.Value)
			}
		}
		if refused > documents/50 {
			t.Errorf("%s: %d documents were refused", name, refused)
		}
	}
}

func TestCutTablesAreNeverAccepted(t *testing.T) {
	for seed := range uint64(testgen.Cases(60)) {
		g := testgen.New(seed)
		rows := make([]string, 1+g.IntN(11))
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"id":%d,"note":%s,"last":%s}`, g.IntN(999), tape.AppendQuoted(nil, []byte(g.Text())), testgen.Pick(g, `"a, b"`, `"plain text"`, "1250", "true"))
		}
		_, toon := document(t, []byte(`{"n":1,"rows":[`+strings.Join(rows, ",")+`]}`), ',')
		lastCell := strings.LastIndexByte(toon, ',') + 1
		for cut := strings.Index(toon, "rows") + 1; cut < len(toon); cut++ {
			if _, err := Parse("```toon\n"+toon[:cut], Options{Recount: true}); err == nil {
				t.Fatalf("accepted in a fence:\n%s", toon[:cut])
			}
			// With no fence, a cut inside a final bare cell leaves a valid
			// document, which nothing can tell from a whole one.
			if unknowable := cut > lastCell && !strings.HasSuffix(toon, `"`); !unknowable {
				if result, err := Parse(toon[:cut], Options{}); err == nil {
					t.Fatalf("accepted as %s:\n%s", result.Value, toon[:cut])
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	byName := schemas(f)
	for _, replies := range sameAsBolts {
		for _, reply := range replies {
			f.Add(unmask(reply), "bolts")
		}
	}
	for _, c := range repairs {
		f.Add(unmask(c.reply), c.schema)
	}
	for _, c := range refusals {
		f.Add(unmask(c.reply), c.schema)
	}
	for _, c := range meanings {
		f.Add(unmask(c.reply), c.schema)
	}
	for _, frame := range slices.Concat(framesOfAnyAnswer, framesOfJSON, doubtfulFrames) {
		f.Add(strings.ReplaceAll(unmask(frame), "@", idaJSON), "")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		text = text[:min(len(text), 300)] // Longer texts only slow the search.
		s := byName[name]
		result, err := Parse(text, Options{Schema: s})
		if err != nil {
			if r, ok := errors.AsType[*Refusal](err); !ok || r.Line < 1 || r.Line > strings.Count(text, "\n")+strings.Count(text, "\r")+1 || r.Column < 1 {
				t.Fatalf("the refusal has no place in the reply: %v", err)
			}
			return
		}
		v, err := tape.ParseJSON([]byte(result.Value.String()), tape.ParseOptions{})
		if err != nil || s != nil && s.Validate(v) != nil {
			t.Fatalf("accepted %s, which is not valid: %v", result.Value, err)
		}
		if given, err := tape.ParseJSON([]byte(text), tape.ParseOptions{}); err == nil && !given.IsScalar() && (s == nil || s.Validate(given) == nil) && given.String() != v.String() {
			t.Fatalf("valid JSON became %s", v)
		}
	})
}

// BenchmarkHostile shows that time grows with size alone: MB/s should be the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	s := schemas(b)["order"]
	for name, parts := range map[string][2]string{
		"rows":     {"lines[N]{sku,qty}:", "\n- a, b,\"1\""},
		"cells":    {"lines[1]{sku,qty}:\n  a", ", b"},
		"columns":  {"lines[1]{a", ",b"},
		"inline":   {"tags[N]: a", ",1"},
		"quotes":   {`ref: "a`, ` "b" c`},
		"items":    {"lines[N]:", "\n  - sku: a\n  z: 1"},
		"fences":   {"", "```\nid: 1\n```\n"},
		"thinks":   {"", "<think>a</think>"},
		"prose":    {"", "Here is a sentence.\n"},
		"notes":    {"", "[1] a note\n"},
		"asides":   {"See", " [a] {b"},
		"tags":     {"x", " <b>"},
		"strings":  {`["a"`, "\n\"b\" "},
		"curly":    {`[“a`, ` “b”`},
		"members":  {"", "\"a\": 1\n"},
		"labels":   {"", "Name: x\n"},
		"comments": {"id: 1", "\n# a,b"},
		"closers":  {`{"id":1}`, "\n}"},
		"json":     {`{"tags":[`, `1,`},
	} {
		for _, n := range []int{10_000, 80_000} {
			text := parts[0] + strings.Repeat(parts[1], n)
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, _ = Parse(text, Options{Schema: s})
				}
			})
		}
	}
}
