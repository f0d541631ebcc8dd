package reply_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/reply"
)

// A model is a schema as Pydantic 2.14 or Zod 4.6 emitted it. The scripts
// beside the files in testdata made them.
type model struct {
	name string
	*reply.Schema
	compiled *schema.Schema
}

func models(t *testing.T) (all []model) {
	t.Helper()
	for _, file := range []string{"testdata/pydantic.json", "testdata/zod.json"} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for v := range parseJSON(t, text).Children() {
			compiled, err := schema.Parse([]byte(v.String()))
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, model{string(v.Key()), mustParse(t, []byte(v.String())), compiled})
		}
	}
	return all
}

func (m model) grammar(t *testing.T, opts reply.GrammarOptions) string {
	t.Helper()
	g, err := m.Grammar(opts)
	if err != nil {
		t.Fatal(err)
	}
	return g.Text
}

// checkStrictly decodes and validates with no repair.
func (m model) checkStrictly(text string) error {
	v, err := tooncodec.Parse([]byte(text), tooncodec.DecodeOptions{})
	if err != nil {
		return err
	}
	return m.compiled.Validate(v)
}

func parseJSON(t *testing.T, text []byte) tape.Value {
	t.Helper()
	v, err := tape.ParseJSON(text, tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func encode(v tape.Value) string {
	var out tape.Output
	tooncodec.Encode(&out, v, tooncodec.EncodeOptions{})
	return string(out.Buf)
}

// instances returns seeded documents that satisfy the schema.
func (m model) instances(t *testing.T, n int) (values []tape.Value) {
	t.Helper()
	for seed := range n {
		maker := instanceMaker{Generator: testgen.New(uint64(seed))}
		maker.value(m.compiled.Shape, 0)
		if err := m.compiled.Validate(maker.out.Value()); err != nil {
			t.Fatalf("made %s, but %v", maker.out.Value(), err)
		}
		values = append(values, maker.out.Value())
	}
	return values
}

type instanceMaker struct {
	*testgen.Generator
	out tape.Builder
}

// value keeps within the default bound on recursion, which entered counts.
func (m *instanceMaker) value(s *schema.Shape, entered int) {
	f := testgen.Pick(m.Generator, s.Forms...)
	if s.Recursive {
		entered++
	}
	for s.Any && entered > 1 && !f.IsScalar() || entered > 3 && s.Of(tape.Null) != nil && f.Kind != tape.Null {
		f = testgen.Pick(m.Generator, s.Forms...)
	}
	size := min(f.Size.Min+testgen.Pick(m.Generator, 0, 1, 1, 2, 3), f.Size.Max)
	if entered > 3 {
		size = f.Size.Min
	}
	switch {
	case f.Enum != nil:
		tape.Emit(&m.out, testgen.Pick(m.Generator, f.Enum...))
	case f.IsScalar():
		m.out.Scalar(f.Kind, []byte(m.scalar(f)))
	case f.Kind == tape.Array:
		if entered == 0 && m.out.Depth() < 2 && m.IntN(8) == 0 {
			size = min(f.Size.Max, 10+m.IntN(3))
		}
		m.out.Open(tape.Array)
		for i := range size {
			m.value(f.Item(i), entered)
		}
		m.out.Close()
	default:
		m.object(f, size, entered)
	}
}

func (m *instanceMaker) object(f *schema.Form, extras, entered int) {
	m.out.Open(tape.Object)
	for _, field := range f.Fields {
		if field.Required || m.IntN(4) > 0 {
			m.out.Key([]byte(field.Name))
			m.value(field.Shape, entered)
		}
	}
	for i := 0; f.Rest != nil && i < extras; i++ {
		if key := []byte(m.scalar(f.Keys.Of(tape.String)[0])); !m.out.Has(key) && f.Field(string(key)) == nil {
			m.out.Key(key)
			m.value(f.Rest, entered)
		}
	}
	m.out.Close()
}

func (m *instanceMaker) scalar(f *schema.Form) string {
	for {
		switch text := m.Text(); f.Kind {
		case tape.Null:
			return "null"
		case tape.Bool:
			return strconv.FormatBool(m.IntN(2) == 0)
		case tape.Number:
			text = testgen.Pick(m.Generator, "0", "1", "-1", "9", "10", "129", "250", "2.25", "-1.499", "0.000001", "1e-7",
				"-3.5e300", "9007199254740991", "-9007199254740991", "12345678901234567890", fmt.Sprint(m.IntN(300)))
			if f.InBounds(text) && (!f.Integer || !regexp.MustCompile("[.e]").MatchString(text)) {
				return text
			}
		case tape.String:
			if f.Format != nil {
				return f.Format.Example
			}
			text = testgen.Pick(m.Generator, text, text, text, "Ada Lovelace", "07301", "AB-123", "rose-red", "-minus", "3 Mill Lane")
			mismatch := func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(text) }
			if f.Size.Has(utf8.RuneCountInString(text)) && !slices.ContainsFunc(f.Patterns, mismatch) {
				return text
			}
		}
	}
}
