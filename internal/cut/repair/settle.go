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
		// A shape only approximates the schema, so it is consulted only for a value that is not valid.
		s := settler{journal: journal{source: j.source}, limits: r.Limits, firstLine: firstLine, canonical: format == "toon"}
		if r.Schema == nil || r.Schema.Validate(v) == nil {
			s.value(v, nil, "")
			return Result{s.out.Value(), format, j.fixes}, nil
		}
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
	// TOON cannot tell a label from a key, but a schema that names only the keys inside it can.
	labelled := format == "toon" && r.isForeign(v) && v.Len() == 1 && v.First().Is(tape.Object) && !r.isForeign(v.First())
	if (err != nil || labelled) && v.Is(tape.Object) && v.Len() == 1 && !v.First().IsScalar() && !r.want.declares(string(v.First().Key())) {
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
	limits    tape.Limits
	firstLine int
	holder    tape.Value // the string that the current value was decoded from, if any
	canonical bool       // respell numbers as a TOON decoder does
}

func (s *settler) value(v tape.Value, want expectation, key string) {
	s.out.Mark(s.position(v))
	if inner := s.decoded(v, want); inner.Exists() {
		s.note(v, fixType, describeConversion(key, tape.String, inner.Kind()))
		outer := s.holder
		s.holder = cmp.Or(outer, v)
		s.value(inner, want, key)
		s.holder = outer
		return
	}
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

func (s *settler) position(v tape.Value) (line, column int) { return cmp.Or(s.holder, v).Position() }

func (s *settler) note(v tape.Value, kind, message string) {
	line, _ := s.position(v)
	s.fixOnLine(s.firstLine+line-1, kind, message)
}

// decoded returns the array or object that a string holds as JSON, where the
// schema wants that and no string.
func (s *settler) decoded(v tape.Value, want expectation) tape.Value {
	if !v.Is(tape.String) || want == nil || want.has(tape.String) || !opensBracket(strings.TrimSpace(v.Str())) || s.out.Depth() >= s.limits.Depth() {
		return tape.Value{}
	}
	limits := s.limits
	limits.MaxDepth = limits.Depth() - s.out.Depth()
	if inner, err := tape.ParseJSON(v.Text(), tape.ParseOptions{Limits: limits}); err == nil && want.has(inner.Kind()) {
		return inner
	}
	return tape.Value{}
}

// key returns a member's key, or the required one that the object lacks and
// that differs from it only in case or in Markdown's emphasis.
func (s *settler) key(object, member tape.Value, want expectation) string {
	written := string(member.Key())
	if len(want) != 1 || want.declares(written) {
		return written
	}
	for _, field := range want[0].Fields {
		if field.Required && sameWord(field.Name, strings.Trim(written, "*`")) && !object.Get(field.Name).Exists() && !s.out.Has([]byte(field.Name)) {
			s.note(member, fixType, "respelled the key "+excerpt(written)+" as the schema names it")
			return field.Name
		}
	}
	return written
}

func (s *settler) scalar(v tape.Value, want expectation, key string) {
	kind, text := v.Kind(), v.Text()
	if !want.fits(kind, string(text)) {
		if newKind, newText, ok := want.convert(kind, string(text)); ok {
			s.note(v, fixType, describeConversion(key, kind, newKind))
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
	case to == tape.Array || to == tape.Object:
		return fmt.Sprintf("read the JSON inside the string %s, as the schema says", subject)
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
		return tape.String, listed[0], len(listed) == 1 && sameWord(listed[0], text)
	}
	kind, text = looseScalar(text)
	return kind, text, kind != tape.String && e.fits(kind, text)
}

var (
	// Milli and mega, pico and peta, bits and bytes, and the likes of s and S.
	unit      = pattern(`(?i)^([mp](w|wh|v|va|a|ah|j|hz|pa|s|m|g|l|n|t|f|h|ω|ohm|ev|mol|sv|bar|rad|gy|bq|ci|wb|cd|lm|eq|iu|torr)|[kmgtp]i?(b|bps|bit)|[ghkmst]|bps|nm|cal)([/·].*)?$`)
	innerCase = pattern(`\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}`)
)

// sameWord reports whether two texts differ only in a case that carries no
// meaning, as it does in mW and MW, or Co and CO.
func sameWord(a, b string) bool {
	if a == b || !strings.EqualFold(a, b) {
		return a == b
	}
	isSymbol := func(text string) bool { return len(text) <= 4 && innerCase().MatchString(text) }
	elements := len(a) == 2 && a[0] == b[0] && startsSentence(a) && !strings.EqualFold(a, "ok")
	return !unit().MatchString(a) && !isSymbol(a) && !isSymbol(b) && !elements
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
