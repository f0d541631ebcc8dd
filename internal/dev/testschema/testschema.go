// Package testschema gives tests real JSON Schemas, and seeded documents that satisfy them.
package testschema

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// A Model is a schema as Pydantic 2.14 or Zod 4.6 emitted it. The scripts
// beside the files in testdata made them.
type Model struct {
	Name     string
	JSON     []byte
	Compiled *schema.Schema
}

//go:embed testdata/*.json
var emitted embed.FS

// Models returns Pydantic's schemas, and then Zod's.
func Models(t *testing.T) (all []Model) {
	t.Helper()
	for _, file := range []string{"testdata/pydantic.json", "testdata/zod.json"} {
		text, err := emitted.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for v := range testgen.Parse(t, string(text)).Children() {
			all = append(all, Model{string(v.Key()), []byte(v.String()), Parse(t, v.String())})
		}
	}
	return all
}

// Parse compiles a schema, which must be valid.
func Parse(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// CheckStrictly decodes and validates with no repair.
func (m Model) CheckStrictly(text string) error {
	v, err := tooncodec.Parse([]byte(text), tooncodec.DecodeOptions{})
	if err != nil {
		return err
	}
	return m.Compiled.Validate(v)
}

// Encode returns a document as TOON.
func Encode(v tape.Value) string {
	var out tape.Output
	tooncodec.Encode(&out, v, tooncodec.EncodeOptions{})
	return string(out.Buf)
}

// Instances returns seeded documents that satisfy the schema.
func (m Model) Instances(t *testing.T, n int) (values []tape.Value) {
	t.Helper()
	for seed := range n {
		maker := instanceMaker{Generator: testgen.New(uint64(seed))}
		maker.value(m.Compiled.Shape, 0)
		if err := m.Compiled.Validate(maker.out.Value()); err != nil {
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
