package prompt

import (
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// placeholder stands for a shape's scalars, as in <int|null>. Limits go in a note.
func (w *writer) placeholder(s *schema.Shape, at spot) string {
	if s.Any {
		return "<any>"
	}
	var words []string
	constant := true
	for _, f := range s.Forms {
		for _, v := range f.Enum {
			var out tape.Output
			tooncodec.Encode(&out, v, tooncodec.EncodeOptions{})
			words = append(words, string(out.Buf))
		}
		if f.IsScalar() && f.Enum == nil {
			words, constant = append(words, w.typeWord(f)), constant && f.Kind == tape.Null
			w.note(at, limits(f))
		}
	}
	if constant && len(words) == 1 {
		return words[0]
	}
	return "<" + strings.Join(words, "|") + ">"
}

func (w *writer) typeWord(f *schema.Form) string {
	switch {
	case f.Kind == tape.Bool:
		return "true|false"
	case f.Integer:
		return "int"
	case f.Kind != tape.String:
		return f.Kind.String()
	case f.Format != nil:
		w.strings = true
		return f.Format.Name
	}
	w.strings = true
	return "text"
}

func (w *writer) keyPlaceholder(object *schema.Form, at spot) string {
	for _, f := range object.Keys.Of(tape.String) {
		if text := limits(f); text != "" {
			w.note(at, "keys: "+text)
		}
	}
	return "<key>"
}

func limits(f *schema.Form) string {
	var clauses []string
	for i, b := range []schema.Bound{f.Min, f.Max} {
		// Zod bounds every integer by what JavaScript can hold, which tells a model nothing.
		if b.Number == nil || strings.TrimPrefix(string(b.Number), "-") == "9007199254740991" {
			continue
		}
		sign := "><"[i : i+1]
		if !b.Exclusive {
			sign += "="
		}
		clauses = append(clauses, sign+" "+string(tape.AppendCanonical(nil, b.Number)))
	}
	for _, step := range f.Named("multipleOf") {
		clauses = append(clauses, "a multiple of "+step.String())
	}
	switch {
	case f.Format != nil && (strings.Contains(f.Format.Name, "date") || f.Format.Name == "time" || f.Format.Name == "duration"):
		clauses = append(clauses, "as in "+f.Format.Example)
	case f.Format == nil: // With a format, a pattern only spells it out at length.
		for _, pattern := range f.Patterns {
			clauses = append(clauses, "matches "+pattern)
		}
		if size := sizeLimit(f.Size, "characters"); size != "" {
			clauses = append(clauses, size)
		}
	}
	return strings.Join(clauses, ", ")
}

func sizeLimit(size schema.Range, unit string) string {
	switch {
	case size.Max == schema.Unbounded && size.Min == 0:
		return ""
	case size.Max == schema.Unbounded && size.Min == 1:
		return "not empty"
	case size.Max == schema.Unbounded:
		return fmt.Sprintf("%d or more %s", size.Min, unit)
	case size.Min == size.Max:
		return fmt.Sprintf("%d %s", size.Min, unit)
	}
	return fmt.Sprintf("%d to %d %s", size.Min, size.Max, unit)
}
