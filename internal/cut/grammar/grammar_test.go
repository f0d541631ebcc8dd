package grammar_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/cut/grammar"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/dev/testschema"
	"github.com/tokpare/tokpare/reply"
)

func TestGrammarAcceptsTheEncodersOutputAndNothingInvalid(t *testing.T) {
	for _, m := range testschema.Models(t) {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			tied, _ := grammarOf(t, string(m.JSON), grammar.Options{})
			free, _ := grammarOf(t, string(m.JSON), grammar.Options{FreeCounts: true})
			for seed, v := range m.Instances(t, testgen.Cases(100)) {
				text := testschema.Encode(v)
				if !tied.accepts(text) || !free.accepts(text) {
					t.Fatalf("the grammar refuses:\n%s", text)
				}
				damaged := string(testgen.New(uint64(seed)).Mutate([]byte(text)))
				if !utf8.ValidString(damaged) || !tied.accepts(damaged) {
					continue
				}
				if err := m.CheckStrictly(damaged); err != nil && !strings.Contains(err.Error(), "duplicate key") {
					t.Fatalf("the grammar accepts:\n%s\nbut %v", damaged, err)
				}
			}
		})
	}
}

func grammarOf(t *testing.T, schema string, opts grammar.Options) (*recogniser, []string) {
	t.Helper()
	text, unenforced, err := grammar.Build(testschema.Parse(t, schema).Shape, opts)
	if err != nil {
		t.Fatal(err)
	}
	return newRecogniser(t, text), unenforced
}

func TestCounts(t *testing.T) {
	for _, c := range []struct {
		limits string
		opts   grammar.Options
		allows func(declared, rows int) bool
	}{
		{"", grammar.Options{}, func(d, r int) bool { return d == r }},
		{"", grammar.Options{MaxRows: 100}, func(d, r int) bool { return d == r && r <= 100 }},
		{`"minItems":10,"maxItems":120,`, grammar.Options{MaxRows: 5}, func(d, r int) bool { return d == r && r >= 10 && r <= 120 }},
		{"", grammar.Options{Rows: 20}, func(d, r int) bool { return d == 20 && r == 20 }},
		{`"maxItems":21,`, grammar.Options{FreeCounts: true}, func(_, r int) bool { return r <= 21 }},
	} {
		table, _ := grammarOf(t, `{`+c.limits+`"items":{"properties":{"a":{"const":1}},"required":["a"]}}`, c.opts)
		inline, _ := grammarOf(t, `{`+c.limits+`"items":{"const":1}}`, c.opts)
		sizes := []int{1, 2, 9, 10, 11, 20, 21, 99, 100, 101, 120, 121, 210}
		for _, declared := range sizes {
			for _, rows := range sizes {
				count, want := "["+strconv.Itoa(declared)+"]", c.allows(declared, rows)
				if table.accepts(count+"{a}:"+strings.Repeat("\n  1", rows)) != want || inline.accepts(count+": 1"+strings.Repeat(",1", rows-1)) != want {
					t.Errorf("%s%+v: %s with %d rows should be %v", c.limits, c.opts, count, rows, want)
				}
			}
		}
	}
}

func TestNumberBoundsAreExact(t *testing.T) {
	numbers := []string{"-100", "-10.5", "-10.25", "-10", "-1", "-0.05", "0", "0.049", "0.05", "0.051", "1", "9", "10", "10.2", "10.25", "10.3", "99", "100"}
	for _, keyword := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"} {
		for _, bound := range numbers {
			schema := fmt.Sprintf(`{"type":"number",%q:%s}`, keyword, bound)
			r, _ := grammarOf(t, schema, grammar.Options{})
			s := testschema.Parse(t, schema)
			for _, number := range numbers {
				if want := s.Validate(testgen.Parse(t, number)) == nil; r.accepts(number) != want {
					t.Errorf("%s: %s should be %v", schema, number, want)
				}
			}
		}
	}
}

func TestStringsAreQuotedWhereTheyMustBe(t *testing.T) {
	for schema, texts := range map[string]map[string]bool{
		`{"type":"string"}`: {
			`true`: false, `truer`: true, `12`: false, `12a`: true, `1e5`: false, `"12"`: true, `a,b`: false, `a: b`: false,
			`a b`: true, `a `: false, `-a`: false, `#a`: false, `"a\q"`: false, `"a\n"`: true, `"a`: false, ``: false,
		},
		`{"type":"string","minLength":2,"maxLength":4}`: {`a`: false, `ab`: true, `a  b`: true, `abcde`: false, `null`: false, `"\n\n\n\n"`: true, `123x`: true, `1234x`: false},
		`{"type":"string","pattern":"^[a-z]+$"}`:        {`null`: false, `"null"`: true, `nul`: true, `Nul`: false},
		`{"type":"string","format":"date"}`:             {`2024-02-29`: true, `2023-02-29`: false, `2023-04-31`: false},
	} {
		r, _ := grammarOf(t, schema, grammar.Options{})
		for text, want := range texts {
			if r.accepts(text) != want {
				t.Errorf("%s: %s should be %v", schema, text, want)
			}
		}
	}
}

func TestUnenforcedKeywordsAreNamedAndChecked(t *testing.T) {
	for _, c := range []struct{ schema, keyword, breaks string }{
		{`{"items":{"type":"integer"},"uniqueItems":true}`, "uniqueItems", "[2]: 1,1"},
		{`{"properties":{"n":{"type":"integer","multipleOf":5}}}`, "properties.n.multipleOf", "n: 7"},
		{`{"type":"string","pattern":"^(?!a)"}`, "pattern", "ab"},
		{`{"type":"string","not":{"const":"x"}}`, "not", "x"},
		{`{"oneOf":[{"type":"integer"},{"type":"number"}]}`, "oneOf", "1"},
		{`{"type":"string","format":"ipv6"}`, "format", "x"},
		{`{"additionalProperties":{"type":"null"}}`, "that a map's keys differ", "a: null\na: null"},
	} {
		r, unenforced := grammarOf(t, c.schema, grammar.Options{})
		s, err := reply.ParseSchema([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		_, err = reply.Parse(c.breaks, reply.Options{Schema: s})
		if !slices.Equal(unenforced, []string{c.keyword}) || !r.accepts(c.breaks) || err == nil {
			t.Errorf("%s: named %q, and Parse gave %v", c.schema, unenforced, err)
		}
	}
}

func TestRecursionIsBounded(t *testing.T) {
	r, _ := grammarOf(t, `{"properties":{"in":{"$ref":"#"}}}`, grammar.Options{MaxDepth: 3})
	if !r.accepts("in:\n  in:") || r.accepts("in:\n  in:\n    in:") {
		t.Error("want three levels, and no more")
	}
	endless := testschema.Parse(t, `{"properties":{"in":{"$ref":"#"}},"required":["in"]}`)
	if _, _, err := grammar.Build(endless.Shape, grammar.Options{}); err == nil {
		t.Error("no error for a schema that no finite document satisfies")
	}
}
