package grammar

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

var (
	// bareStrings are those that need no quotes (§7.2).
	bareStrings = sync.OnceValue(func() automaton {
		const special = `\x00-\x1f,:"\\\[\]{}`
		return matching(`^[^` + special + ` #-]([^` + special + `]*[^` + special + ` ])?$`).
			except(matching(`^(true|false|null|\+?\d+(\.\d+)?([eE][+-]?\d+)?)$`))
	})
	bareKeys = sync.OnceValue(func() automaton { return matching(`^[A-Za-z_][A-Za-z0-9_.]*$`) })
	integers = sync.OnceValue(func() automaton { return matching(`^(0|-?[1-9]\d*)$`) })
	decimals = sync.OnceValue(func() automaton { return matching(`^-?(0|[1-9]\d*)(\.\d+)?$`).except(matching(`^-[0.]*$`)) })
)

var anyLength = schema.Range{Max: schema.Unbounded}

type tokenKey struct {
	form   *schema.Form
	asRoot bool
}

// scalars matches the scalars of a shape.
func (g *generator) scalars(at place) *expr {
	var choices []*expr
	for _, f := range at.shape.Forms {
		if key := (tokenKey{f, at.role == atRoot}); f.IsScalar() {
			if _, known := g.tokens[key]; !known {
				g.tokens[key] = g.scalar(f, key.asRoot)
			}
			choices = append(choices, g.tokens[key])
		}
	}
	return g.alt(choices...)
}

func (g *generator) scalar(f *schema.Form, asRoot bool) *expr {
	g.concedeKeywords(f.Unmet)
	switch {
	case f.Enum != nil:
		return g.enum(f.Enum)
	case f.Kind == tape.Null:
		return g.text("null")
	case f.Kind == tape.Bool:
		return g.token("boolean", g.alt(g.text("true"), g.text("false")))
	case f.Kind == tape.Number:
		return g.number(f)
	}
	bare := bareStrings()
	if asRoot { // where it would be taken for a byte-order mark
		bare = bare.except(matching(`^\x{FEFF}`))
	}
	if f.Patterns == nil && f.Format == nil && f.Size.Max <= maxRepeat {
		return g.token("string", g.alt(g.shortBare(bare, f.Size), g.quote(g.repeat(g.escaped(everything), f.Size.Min, f.Size.Max))))
	}
	if f.Format != nil {
		return g.bareOrQuoted(f.Format.Name, g.language(f), bare)
	}
	return g.bareOrQuoted("string", g.language(f), bare)
}

func (g *generator) enum(values []tape.Value) *expr {
	choices := make([]*expr, len(values))
	for i, v := range values {
		var out tape.Output
		tooncodec.Encode(&out, v, tooncodec.EncodeOptions{})
		choices[i] = g.text(string(out.Buf))
	}
	return g.token("choice", g.alt(choices...))
}

// narrow intersects two languages, or concedes the keywords behind the second.
func (g *generator) narrow(a, b automaton, f *schema.Form, keywords ...string) automaton {
	// The margin leaves room for the intersection with what needs no quotes.
	if both := a.and(b); both != nil && len(both) < maxStates/3 {
		return both
	}
	g.concedeKeywords(f.Named(keywords...))
	return a
}

// language returns the strings that a form allows.
func (g *generator) language(f *schema.Form) automaton {
	a := ofLength(anyLength)
	if f.Format != nil && f.Format.Pattern == "" {
		g.concedeKeywords(f.Named("format"))
	} else if f.Format != nil {
		a = g.narrow(a, matching(f.Format.Pattern), f, "format")
	}
	for _, pattern := range f.Patterns {
		a = g.narrow(a, matching(pattern), f, "pattern")
	}
	a = g.narrow(a, ofLength(schema.Range{Min: f.Size.Min, Max: schema.Unbounded}), f, "minLength")
	return g.narrow(a, ofLength(schema.Range{Max: f.Size.Max}), f, "maxLength")
}

// bareOrQuoted spells a language as TOON may: always in quotes, and without
// them where the text is also in bare.
func (g *generator) bareOrQuoted(name string, language, bare automaton) *expr {
	quoted := g.quote(g.expression(language, g.escaped))
	if bare = language.and(bare); bare == nil {
		return g.token(name, quoted)
	}
	return g.token(name, g.alt(named("bare "+name, g.expression(bare, g.class)), quoted))
}

func (g *generator) quote(content *expr) *expr {
	return named("quoted", g.seq(g.text(`"`), content, g.text(`"`)))
}

var everything = []span{{0, unicode.MaxRune}}

// escaped matches one of the characters as it is written between quotes (§7.1).
func (g *generator) escaped(spans []span) *expr {
	has := func(lo, hi rune) bool { return without([]span{{lo, hi}}, spans...) == nil }
	choices := []*expr{g.class(without(spans, span{0, 0x1f}, span{'"', '"'}, span{'\\', '\\'}))}
	for i, r := range "\"\\\n\r\t" {
		if has(r, r) {
			choices = append(choices, g.text(`\`+`"\nrt`[i:i+1]))
		}
	}
	if has(0, 0x1f) {
		choices = append(choices, g.seq(g.text(`\u00`), g.class([]span{{'0', '1'}}), g.class([]span{{'0', '9'}, {'a', 'f'}})))
	}
	return named("character", g.alt(choices...))
}

// shortBare matches the bare strings of a bounded length. An automaton would
// need several states for each length, so it is followed only until the text
// can no longer be a number or a literal, and a repeat does the rest.
func (g *generator) shortBare(bare automaton, length schema.Range) *expr {
	const longestLookalike = 12 // A string that starts with more digits gets quotes.
	body := bare.step(0, 'z')
	space := bare.step(body, ' ')
	_, spans := bare[body].successors()
	last, inner := g.class(spans[body]), g.class(without(everything, without(without(everything, spans[body]...), spans[space]...)...))

	memo := map[[2]int]*expr{}
	var from func(s, used int) *expr
	from = func(s, used int) *expr {
		if e, known := memo[[2]int{s, used}]; known || used > length.Max {
			return e
		}
		var choices []*expr
		if bare[s].accepts && length.Has(used) {
			choices = append(choices, g.empty)
		}
		if s == body || s == space {
			choices = append(choices, g.seq(g.repeat(inner, max(length.Min-used-1, 0), length.Max-used-1), last))
		} else if used <= longestLookalike {
			targets, spans := bare[s].successors()
			for _, next := range targets {
				choices = append(choices, g.seq(g.class(spans[next]), from(next, used+1)))
			}
		}
		memo[[2]int{s, used}] = g.alt(choices...)
		return memo[[2]int{s, used}]
	}
	return named("short", from(0, 0))
}

func (g *generator) number(f *schema.Form) *expr {
	name, plain := "number", decimals()
	if f.Integer {
		name, plain = "integer", integers()
	}
	if f.Min.Number != nil {
		plain = g.narrow(plain, beyond(f.Min, 1), f, "minimum", "exclusiveMinimum")
	}
	if f.Max.Number != nil {
		plain = g.narrow(plain, beyond(f.Max, -1), f, "maximum", "exclusiveMaximum")
	}
	// Encoders use an exponent only for the very small and the very large (§2).
	choices := []*expr{g.expression(plain, g.class)}
	for _, extreme := range []struct{ near, far, exponent string }{
		{"1e-6", "1e-399", `-([7-9]|[1-9]\d|[1-3]\d\d)`},
		{"1e21", "1e400", `\+(2[1-9]|[3-9]\d|[1-3]\d\d)`},
	} {
		var signs []*expr
		for _, sign := range []string{"", "-"} {
			if !f.Integer && f.InBounds(sign+extreme.near) && f.InBounds(sign+extreme.far) {
				signs = append(signs, g.text(sign))
			}
		}
		choices = append(choices, g.seq(g.alt(signs...), g.expression(matching(`^[1-9](\.\d+)?e`+extreme.exponent+`$`), g.class)))
	}
	return g.token(name, g.alt(choices...))
}

// key matches a field's name.
func (g *generator) key(name string) *expr {
	return g.text(string(tooncodec.AppendKey(nil, []byte(name))))
}

// freeKey matches the key of a member that the schema does not name.
func (g *generator) freeKey(object *schema.Form) *expr {
	if e, known := g.tokens[tokenKey{form: object}]; known || object.Rest == nil {
		return e
	}
	g.concede("that a map's keys differ")
	var names []string
	for _, field := range object.Fields {
		names = append(names, "^"+regexp.QuoteMeta(field.Name)+"$")
	}
	var choices []*expr
	for _, f := range object.Keys.Of(tape.String) {
		g.concedeKeywords(f.Unmet)
		language := g.language(f)
		if names != nil {
			language = language.except(matching(strings.Join(names, "|")))
		}
		if f.Enum != nil {
			for _, v := range f.Enum {
				choices = append(choices, g.key(v.Str()))
			}
		} else if language != nil {
			choices = append(choices, g.bareOrQuoted("key", language, bareKeys()))
		}
	}
	g.tokens[tokenKey{form: object}] = g.alt(choices...)
	return g.alt(choices...)
}
