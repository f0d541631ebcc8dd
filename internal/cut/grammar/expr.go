package grammar

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/cut/schema"
)

// An expr matches a set of texts, and nil matches none. Equal expressions are
// one pointer, so what is used twice is printed once, as a rule.
type expr struct {
	op    op
	text  string // of a literal
	spans []span // of a class
	parts []*expr
	times schema.Range // of a repeat

	id   int
	name string // suggests a rule's name
}

type op uint8

const (
	opLiteral op = iota
	opClass
	opSeq
	opAlt
	opRepeat
	opToken // its one part is a terminal, for a parser that has a lexer
)

// A span is an inclusive range of characters.
type span struct{ lo, hi rune }

// A builder makes expressions, and simplifies around nil and the empty text.
type builder struct {
	interned map[string]*expr
	empty    *expr
}

func newBuilder() *builder {
	b := &builder{interned: map[string]*expr{}}
	b.empty = b.text("")
	return b
}

// exhausted reports whether the grammar has grown beyond what an engine can use.
func (b *builder) exhausted() bool { return len(b.interned) > 400_000 }

func (b *builder) intern(e expr) *expr {
	key := []byte{byte(e.op)}
	for _, n := range []int{e.times.Min, e.times.Max} {
		key = append(strconv.AppendInt(key, int64(n), 36), ' ')
	}
	for _, part := range e.parts {
		key = append(strconv.AppendInt(key, int64(part.id), 36), ' ')
	}
	if key = append(key, e.text...); e.spans != nil {
		key = fmt.Append(key, e.spans)
	}
	if b.interned[string(key)] == nil {
		e.id = len(b.interned)
		b.interned[string(key)] = &e
	}
	return b.interned[string(key)]
}

func (b *builder) text(text string) *expr { return b.intern(expr{op: opLiteral, text: text}) }

// class takes spans that are sorted and apart.
func (b *builder) class(spans []span) *expr {
	switch {
	case len(spans) == 0:
		return nil
	case len(spans) == 1 && spans[0].lo == spans[0].hi && spans[0].lo >= ' ':
		return b.text(string(spans[0].lo))
	}
	return b.intern(expr{op: opClass, spans: spans})
}

func (b *builder) seq(parts ...*expr) *expr {
	if slices.Contains(parts, nil) {
		return nil
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(e *expr) bool { return e == b.empty })
	switch len(parts) {
	case 0:
		return b.empty
	case 1:
		return parts[0]
	}
	return b.intern(expr{op: opSeq, parts: parts})
}

func (b *builder) alt(choices ...*expr) *expr {
	var parts []*expr
	seen := map[*expr]bool{nil: true, b.empty: true}
	for _, choice := range choices {
		if !seen[choice] {
			parts, seen[choice] = append(parts, choice), true
		}
	}
	var e *expr
	if len(parts) == 1 {
		e = parts[0]
	} else if len(parts) > 1 {
		e = b.intern(expr{op: opAlt, parts: parts})
	}
	if slices.Contains(choices, b.empty) {
		return b.optional(e)
	}
	return e
}

func (b *builder) repeat(e *expr, least, most int) *expr {
	switch {
	case least > most || e == nil && least > 0:
		return nil
	case most == 0 || e == nil || e == b.empty:
		return b.empty
	case least == 1 && most == 1:
		return e
	}
	return b.intern(expr{op: opRepeat, parts: []*expr{e}, times: schema.Range{Min: least, Max: most}})
}

func (b *builder) optional(e *expr) *expr { return b.repeat(e, 0, 1) }
func (b *builder) star(e *expr) *expr     { return b.repeat(e, 0, schema.Unbounded) }

// token marks e, which must not match the empty text, as one terminal.
func (b *builder) token(name string, e *expr) *expr {
	if e == nil || e.op == opLiteral {
		return e
	}
	return named(name, b.intern(expr{op: opToken, parts: []*expr{e}}))
}

// named makes e a rule. The first name given is kept.
func named(name string, e *expr) *expr {
	if e != nil && e.name == "" && e.op > opClass {
		e.name = name
	}
	return e
}
