package repair

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// finish settles a value's types and validates it. Its positions count from firstLine.
func (r *reply) finish(j *journal, v tape.Value, format string, firstLine int) (Result, error) {
	attempt := func(v tape.Value) (Result, error) {
		s := settler{journal: journal{source: j.source}, firstLine: firstLine, canonical: format == "toon"}
		s.value(v, r.want, "")
		return Result{s.out.Value(), format, slices.Concat(j.fixes, s.fixes)}, r.validate(s.out.Value(), firstLine)
	}
	result, err := attempt(v)
	if key, sole := r.want.soleKey(); err != nil && sole && v.Is(tape.Array) && v.Len() > 0 {
		line, _ := v.Position()
		j.fixOnLine(firstLine+line-1, fixWrapping, "put the list under the schema's only key, "+excerpt(key))
		if outer, outerErr := attempt(under(key, v)); outerErr == nil {
			return outer, nil
		}
	}
	if err != nil && v.Is(tape.Object) && v.Len() == 1 && !v.First().IsScalar() && !r.want.declares(string(v.First().Key())) {
		line, _ := v.Position()
		j.fixOnLine(firstLine+line-1, fixWrapping, "took the answer out of the key "+tape.Excerpt(v.First().Key()))
		if inner, innerErr := attempt(v.First()); innerErr == nil && (inner.Value.Len() > 0 || inner.Value.Is(tape.Array)) {
			return inner, nil
		}
	}
	return result, err
}

// under returns an object with one member, whose values keep their positions.
func under(key string, v tape.Value) tape.Value {
	var s settler
	s.out.Mark(v.Position())
	s.out.Open(tape.Object)
	s.out.Key([]byte(key))
	s.value(v, nil, key)
	s.out.Close()
	return s.out.Value()
}

// A settler copies a value, and gives each scalar the type that the schema
// wants if its text plainly spells a value of that type.
type settler struct {
	journal
	out       tape.Builder
	firstLine int
	canonical bool // respell numbers as a TOON decoder does
}

func (s *settler) value(v tape.Value, want expectation, key string) {
	s.out.Mark(v.Position())
	if v.IsScalar() {
		s.scalar(v, want, key)
		return
	}
	s.out.Open(v.Kind())
	if v.Is(tape.Object) {
		want = want.narrowed(v)
	}
	i := 0
	for child := range v.Children() {
		if v.Is(tape.Array) {
			s.value(child, want.item(i), key)
		} else {
			name := s.key(v, child, want)
			s.out.Key([]byte(name))
			s.value(child, want.member(name), name)
		}
		i++
	}
	s.out.Close()
}

// key returns a member's key, or the required one that the object lacks and
// that differs from it only in case or in Markdown's emphasis.
func (s *settler) key(object, member tape.Value, want expectation) string {
	written := string(member.Key())
	if len(want) != 1 || want.declares(written) {
		return written
	}
	for _, field := range want[0].Fields {
		if field.Required && strings.EqualFold(field.Name, strings.Trim(written, "*`")) && !object.Get(field.Name).Exists() && !s.out.Has([]byte(field.Name)) {
			line, _ := member.Position()
			s.fixOnLine(s.firstLine+line-1, fixType, "respelled the key "+excerpt(written)+" as the schema names it")
			return field.Name
		}
	}
	return written
}

func (s *settler) scalar(v tape.Value, want expectation, key string) {
	kind, text := v.Kind(), v.Text()
	if !want.fits(kind, string(text)) {
		if newKind, newText, ok := want.convert(kind, string(text)); ok {
			line, _ := v.Position()
			s.fixOnLine(s.firstLine+line-1, fixType, describeConversion(key, kind, newKind))
			kind, text = newKind, []byte(newText)
		}
	}
	if kind == tape.Number && s.canonical {
		text = tape.AppendCanonical(nil, text)
	}
	s.out.Scalar(kind, text)
}

func describeConversion(key string, from, to tape.Kind) string {
	subject := "a value"
	if key != "" {
		subject = excerpt(key)
	}
	switch {
	case from == to:
		return fmt.Sprintf("respelled %s as the schema lists it", subject)
	case to == tape.Null:
		return fmt.Sprintf("read %s as null, as the schema allows", subject)
	}
	return fmt.Sprintf("read %s as a %s, as the schema says", subject, to)
}

// Not "5.", which may be a number that was cut off, nor "1,200" or "$5".
var looseNumber = pattern(`^(?:\+|(-))?0*(\d*)(\.\d+)?$`)

// convert returns the one expected scalar that a scalar of another type spells.
// Null never becomes a string, since it may as well mean that there is none.
func (e expectation) convert(kind tape.Kind, text string) (tape.Kind, string, bool) {
	if kind != tape.String {
		return tape.String, text, kind != tape.Null && e.fits(tape.String, text)
	}
	text = strings.TrimSuffix(strings.TrimSpace(withoutComment(text)), ",")
	if inner, quoted := singleQuoted(text); quoted {
		text = inner
	}
	if e.fits(tape.String, text) {
		return tape.String, text, true
	}
	var listed []string
	for _, f := range e {
		for _, v := range f.Enum {
			if v.Is(tape.String) && strings.EqualFold(v.Str(), text) && !slices.Contains(listed, v.Str()) {
				listed = append(listed, v.Str())
			}
		}
	}
	if listed != nil {
		return tape.String, listed[0], len(listed) == 1
	}
	kind, text = looseScalar(text)
	return kind, text, kind != tape.String && e.fits(kind, text)
}

// looseScalar reads the literals and numbers of YAML and Python.
func looseScalar(text string) (tape.Kind, string) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return tape.Bool, "true"
	case "false", "no", "off":
		return tape.Bool, "false"
	case "null", "none", "nil", "~":
		return tape.Null, "null"
	}
	if tape.IsNumber([]byte(text)) {
		return tape.Number, text
	}
	if parts := looseNumber().FindStringSubmatch(text); parts != nil && strings.ContainsAny(text, "0123456789") {
		return tape.Number, parts[1] + cmp.Or(parts[2], "0") + parts[3]
	}
	return tape.String, text
}
