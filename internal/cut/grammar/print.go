package grammar

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A printer writes an expression as rules. The Lark keeps to what OpenAI's
// engine takes: no look-around, priorities or ignored text.
//
// That engine's lexer is greedy and never backs up, so neighbouring literals
// stay apart: "- " "id" as one terminal would swallow the start of "- idle".
type printer struct {
	lark    bool
	uses    map[*expr]int
	weights map[*expr]int
	counted map[*expr]bool // repeated a given number of times
	names   map[rule]string
	taken   map[string]int
	queue   []rule
	out     []byte
}

// A rule is an expression with a line of its own.
type rule struct {
	*expr
	terminal bool
}

// maxWeight bounds the terms that are written in place. Beyond readability,
// llama.cpp refuses a group whose repeats, multiplied together, reach 2,000.
const maxWeight = 12

func write(root *expr, lark bool) string {
	p := printer{
		lark: lark, uses: map[*expr]int{}, weights: map[*expr]int{}, counted: map[*expr]bool{},
		names: map[rule]string{}, taken: map[string]int{},
	}
	p.survey(root)
	start, defines := "root", " ::= "
	if lark {
		start, defines = "start", ": "
	}
	p.taken[start] = 1
	p.queue, p.names[rule{expr: root}] = []rule{{expr: root}}, start
	for i := 0; i < len(p.queue); i++ {
		r := p.queue[i]
		p.out = append(p.out, p.names[r]+defines...)
		p.body(r, strings.ToLower(strings.TrimRight(p.names[r], "-_0123456789")), opAlt)
		p.out = append(p.out, '\n')
	}
	return string(p.out)
}

func (p *printer) survey(e *expr) {
	if p.uses[e]++; p.uses[e] > 1 {
		return
	}
	for _, part := range e.parts {
		if p.survey(part); e.op == opRepeat && isCounted(e.times) {
			p.counted[part] = true
		}
	}
}

func isCounted(times schema.Range) bool {
	return times.Min > 1 || times.Max > 1 && times.Max != schema.Unbounded
}

// weight counts the terms that e takes when it is written in place.
func (p *printer) weight(e *expr) int {
	if p.weights[e] == 0 {
		weight := 0
		for _, part := range e.parts {
			if weight++; !p.isRule(part) {
				weight += p.weight(part) - 1
			}
		}
		if e.op == opRepeat && e.times.Max != schema.Unbounded {
			weight += e.times.Max - e.times.Min
		}
		p.weights[e] = max(weight, 1)
	}
	return p.weights[e]
}

func (p *printer) isRule(e *expr) bool {
	const trivial = 3
	shared := p.uses[e] > 1 && (p.weight(e) > trivial || e.op == opAlt)
	return e.op > opClass && (e.name != "" || p.counted[e] || shared || p.weight(e) > maxWeight)
}

// term writes e, or its name, as a part of an expression whose op is within.
func (p *printer) term(e *expr, terminal bool, stem string, within op) {
	r := rule{e, p.lark && (terminal || e.op == opToken)}
	if !p.isRule(e) {
		p.body(r, stem, within)
		return
	}
	if p.names[r] == "" {
		p.names[r], p.queue = p.newName(cmp.Or(e.name, stem), r.terminal), append(p.queue, r)
	}
	p.out = append(p.out, p.names[r]...)
}

func (p *printer) newName(hint string, terminal bool) string {
	separator := "-"
	if p.lark {
		separator = "_"
	}
	words := strings.FieldsFunc(strings.ToLower(hint), func(r rune) bool { return r < 'a' || r > 'z' })
	name := cmp.Or(strings.Join(words, separator), "value")
	if p.taken[name]++; p.taken[name] > 1 {
		name += separator + strconv.Itoa(p.taken[name])
	}
	if terminal {
		return strings.ToUpper(name)
	}
	return name
}

func (p *printer) body(r rule, stem string, within op) {
	if r.op > opClass && within == opRepeat || r.op == opAlt && within == opSeq {
		p.out = append(p.out, '(')
		defer func() { p.out = append(p.out, ')') }()
	}
	switch r.op {
	case opLiteral:
		p.out = tape.AppendQuoted(p.out, []byte(r.text))
	case opClass:
		p.class(r.spans)
	case opToken:
		p.term(r.parts[0], r.terminal, stem, opAlt)
	case opRepeat:
		p.term(r.parts[0], r.terminal, stem, opRepeat)
		p.out = append(p.out, p.quantifier(r.times)...)
	default:
		for i, part := range r.parts {
			if i > 0 && r.op == opAlt {
				p.out = append(p.out, " |"...)
			}
			if i > 0 {
				p.out = append(p.out, ' ')
			}
			p.term(part, r.terminal, stem, r.op)
		}
	}
}

// quantifier spells a repeat that is bounded, or starts from at most 1.
func (p *printer) quantifier(times schema.Range) string {
	switch {
	case times.Max == schema.Unbounded:
		return "*+"[times.Min : times.Min+1]
	case times.Max == 1:
		return "?"
	case p.lark && times.Min == times.Max:
		return fmt.Sprintf("~%d", times.Min)
	case p.lark:
		return fmt.Sprintf("~%d..%d", times.Min, times.Max)
	case times.Min == times.Max:
		return fmt.Sprintf("{%d}", times.Min)
	}
	return fmt.Sprintf("{%d,%d}", times.Min, times.Max)
}

func (p *printer) class(spans []span) {
	opening, closing := "[", "]"
	if p.lark {
		opening, closing = "/[", "]/"
	}
	if others := without([]span{{0, unicode.MaxRune}}, spans...); spans[len(spans)-1].hi == unicode.MaxRune && others != nil {
		opening, spans = opening+"^", others
	}
	p.out = append(p.out, opening...)
	for _, s := range spans {
		if p.character(s.lo); s.hi > s.lo+1 {
			p.out = append(p.out, '-')
		}
		if s.hi > s.lo {
			p.character(s.hi)
		}
	}
	p.out = append(p.out, closing...)
}

func (p *printer) character(r rune) {
	switch {
	case strings.ContainsRune(`\[]`, r) || p.lark && strings.ContainsRune(`-^/`, r):
		p.out = append(p.out, '\\', byte(r))
	case r > 0xFFFF:
		p.out = fmt.Appendf(p.out, `\U%08X`, r)
	case r > '~':
		p.out = fmt.Appendf(p.out, `\u%04X`, r)
	case r < ' ' || r == '-' || r == '^':
		p.out = fmt.Appendf(p.out, `\x%02X`, r)
	default:
		p.out = append(p.out, byte(r))
	}
}

// without returns spans less the characters of others.
func without(spans []span, others ...span) []span {
	for _, other := range others {
		var kept []span
		for _, s := range spans {
			if s.lo < other.lo {
				kept = append(kept, span{s.lo, min(s.hi, other.lo-1)})
			}
			if s.hi > other.hi {
				kept = append(kept, span{max(s.lo, other.hi+1), s.hi})
			}
		}
		spans = kept
	}
	return spans
}
