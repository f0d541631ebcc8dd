package repair

import (
	"slices"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// An expectation is the forms that the schema allows at one place. It is nil
// where the schema says nothing, or there is none.
type expectation []*schema.Form

func expecting(s *schema.Shape) expectation {
	if s == nil || s.Any {
		return nil
	}
	return s.Forms
}

func (e expectation) has(kind tape.Kind) bool {
	return slices.ContainsFunc(e, func(f *schema.Form) bool { return f.Kind == kind })
}

// inner gathers what each form of one kind expects of a child.
func (e expectation) inner(kind tape.Kind, child func(*schema.Form) *schema.Shape) (forms expectation) {
	for _, f := range e {
		if f.Kind != kind {
			continue
		}
		switch s := child(f); {
		case s == nil:
		case s.Any:
			return nil
		case forms == nil:
			forms = slices.Clip(s.Forms)
		default:
			for _, form := range s.Forms {
				if !slices.Contains(forms, form) {
					forms = append(forms, form)
				}
			}
		}
	}
	return forms
}

func (e expectation) member(key string) expectation {
	return e.inner(tape.Object, func(f *schema.Form) *schema.Shape {
		if field := f.Field(key); field != nil {
			return field.Shape
		}
		return f.Rest
	})
}

func (e expectation) item(i int) expectation {
	return e.inner(tape.Array, func(f *schema.Form) *schema.Shape {
		if i >= f.Size.Max {
			return nil
		}
		return f.Item(i)
	})
}

// declares reports whether the schema names a key here.
func (e expectation) declares(key string) bool {
	return slices.ContainsFunc(e, func(f *schema.Form) bool { return f.Field(key) != nil })
}

// soleKey returns the key of the one record that is expected, if it has no other.
func (e expectation) soleKey() (key string, sole bool) {
	if len(e) != 1 || len(e[0].Fields) != 1 {
		return "", false
	}
	return e[0].Fields[0].Name, true
}

// mayOmit reports whether the schema names a key here as optional.
func (e expectation) mayOmit(key string) bool {
	return slices.ContainsFunc(e, func(f *schema.Form) bool { return f.Field(key) != nil && !f.Field(key).Required })
}

// isRecord reports whether the schema names every key that it expects here.
func (e expectation) isRecord() bool {
	return e != nil && !slices.ContainsFunc(e, func(f *schema.Form) bool { return f.Kind == tape.Object && f.Rest != nil })
}

// takesAnyText reports whether a string of the author's choosing may stand here.
func (e expectation) takesAnyText() bool {
	return e == nil || slices.ContainsFunc(e, func(f *schema.Form) bool { return f.Kind == tape.String && f.Enum == nil })
}

// fits reports whether a scalar has a type that is expected, and is listed if it must be.
func (e expectation) fits(kind tape.Kind, text string) bool {
	return e == nil || slices.ContainsFunc(e, func(f *schema.Form) bool {
		if f.Kind != kind || f.Integer && !tape.IsWhole([]byte(text)) {
			return false
		}
		return f.Enum == nil || slices.ContainsFunc(f.Enum, func(v tape.Value) bool {
			return string(v.Text()) == text || kind == tape.Number && tape.SameNumber(v.Text(), []byte(text))
		})
	})
}

// narrowed drops the forms of a union that an object's tags or keys rule out.
func (e expectation) narrowed(object tape.Value) expectation {
	if len(e) < 2 {
		return e
	}
	kept := slices.DeleteFunc(slices.Clone(e), func(f *schema.Form) bool {
		return slices.ContainsFunc(f.Fields, func(field schema.Field) bool {
			v, want := object.Get(field.Name), expecting(field.Shape)
			if !v.Exists() {
				return field.Required
			}
			return v.Is(tape.String) && want.has(tape.String) && !want.fits(tape.String, v.Str())
		})
	})
	if kept.has(tape.Object) {
		return kept
	}
	return e
}
