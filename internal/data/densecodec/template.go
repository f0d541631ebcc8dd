package densecodec

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// A template makes a string from other fields of its record: texts[0], the
// value of sources[0], texts[1], and so on.
type template struct {
	texts   [mostHoles + 1][]byte
	sources [mostHoles]int
	holes   int
}

const (
	// Shorter strings are easier to read in place. The upper limits bound the search.
	shortestTemplated, longestSource = 16, 512
	mostSources, mostHoles           = 32, 4
	// A template is derived from a pair of records, and this many pairs are tried.
	templateAttempts = 4
	// A nested object with more keys is not searched for one that shadows a source.
	mostShadowKeys = 512
)

func (t *template) cost() int {
	cost := 3 * t.holes
	for _, text := range t.texts {
		cost += len(text) / 4
	}
	return cost
}

// yields reports whether a template makes v from the values of its sources.
func (s *survey) yields(t *template, v ref, sources *[mostHoles]ref) bool {
	if !s.is(v, tape.String) {
		return false
	}
	rest := s.textOf(v)
	for i, source := range sources[:t.holes] {
		if !s.isTextual(source) {
			return false
		}
		before, value := t.texts[i], s.textOf(source)
		if !startsWith(rest, before) || !startsWith(rest[len(before):], value) {
			return false
		}
		rest = rest[len(before)+len(value):]
	}
	last := t.texts[t.holes]
	return len(rest) == len(last) && (len(last) == 0 || startsWith(rest, last))
}

func (s *survey) isTextual(v ref) bool { return s.is(v, tape.String) || s.is(v, tape.Number) }

// findTemplates goes through the textual fields from shortest to longest. Each
// either follows from those before it, or is offered to those after it.
func (p *planner) findTemplates() {
	type candidate struct{ index, length int }
	candidates := make([]candidate, 0, 64)
	for i := range p.fields {
		if f := &p.fields[i]; f.role == roleOpen && f.isTextual {
			candidates = append(candidates, candidate{i, f.textLength})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.length, b.length) })
	sources := make([]int, 0, 64)
	for attempt := range min(templateAttempts, p.sampled-1) {
		a, pair := attempt*p.sampled/min(templateAttempts, p.sampled), &p.pairs[attempt]
		*pair = recordPair{a: a, b: (a + p.sampled/2 + attempt%2) % p.sampled, all: pair.all[:0]}
	}
	for _, c := range candidates {
		if c.length >= shortestTemplated && len(sources) > 0 && p.tryTemplate(c.index, sources) {
			continue
		}
		if c.length > longestSource {
			continue
		}
		if usual := p.fields[c.index].usual; usual != noValue && p.cellCost(usual) > longValueSaving {
			continue // it may be shared, which a source cannot
		}
		sources = append(sources, c.index)
	}
}

// tryTemplate gives f the best template that it finds, if that holds for most records and pays.
func (p *planner) tryTemplate(target int, sources []int) bool {
	f := &p.fields[target]
	var t, best template
	bestCost := f.columnCost - p.sampled
	for attempt := range min(templateAttempts, p.sampled-1) {
		if !p.derive(&t, f, &p.pairs[attempt], sources) ||
			slices.ContainsFunc(t.sources[:t.holes], func(source int) bool { return p.isShadowed(source, target) }) {
			continue
		}
		cost, misses := p.exceptions(f, &t)
		if 4*misses <= p.sampled && cost < bestCost {
			if best, bestCost = t, cost; misses == 0 {
				break
			}
		}
	}
	if best.holes == 0 || p.scaled(f.columnCost-bestCost) <= best.cost() {
		return false
	}
	f.role, f.template, f.isColumn, f.cost = roleTemplate, p.templates.one(), false, bestCost
	*f.template = best
	for _, source := range best.sources[:best.holes] {
		p.fields[source].isSource = true
	}
	return true
}

// isShadowed reports whether a nested object around the target has a key that
// a reader could take for the start of the source's path.
func (p *planner) isShadowed(source, target int) bool {
	top := source
	for p.fields[top].parent != 0 {
		top = p.fields[top].parent
	}
	for group := p.fields[target].parent; group != 0; group = p.fields[group].parent {
		if len(p.fields[group].family.keys) > mostShadowKeys {
			return true
		}
		for i := group + 1; i < p.fields[group].end; i = p.fields[i].end {
			// A longer path cannot go on from a scalar.
			if f := &p.fields[i]; f.key == p.fields[top].key && (top == source || f.holdsContainers) {
				return true
			}
		}
	}
	return false
}

// exceptions prices the sampled records whose value of f does not follow a template.
func (p *planner) exceptions(f *field, t *template) (cost, count int) {
	var sources [mostHoles]ref
	for i, v := range f.values {
		if 4*count > len(f.values) {
			break // too many already
		}
		for k, source := range t.sources[:t.holes] {
			sources[k] = p.fields[source].values[i]
		}
		if !p.yields(t, v, &sources) {
			cost, count = cost+keyCost(len(f.path))+p.cellCost(v), count+1
		}
	}
	return cost, count
}

// A recordPair is two sampled records, and how the sources differ between them.
type recordPair struct {
	a, b       int
	all        []difference
	stale      int       // how many of those are of sources that are no longer tried
	seen       int       // sources
	firstBytes [256]bool // of each x
}

// A difference is a field whose text is x in one record and y in another.
type difference struct {
	field, rank int // the latter among the sources
	x, y        []byte
}

// differences brings a pair up to date. The shortest sources are the least likely to name anything.
func (p *planner) differences(pair *recordPair, sources []int) []difference {
	oldest := len(sources) - mostSources
	for rank := max(pair.seen, oldest); rank < len(sources); rank++ {
		values := p.fields[sources[rank]].values
		if a, b := values[pair.a], values[pair.b]; p.isTextual(a) && p.isTextual(b) {
			if x, y := p.textOf(a), p.textOf(b); len(x) > 0 && max(len(x), len(y)) <= longestSource && !bytes.Equal(x, y) {
				pair.all, pair.firstBytes[x[0]] = append(pair.all, difference{sources[rank], rank, x, y}), true
			}
		}
	}
	for pair.seen = len(sources); pair.stale < len(pair.all) && pair.all[pair.stale].rank < oldest; {
		pair.stale++
	}
	return pair.all[pair.stale:]
}

// derive makes t a template for f that holds in a pair of records, if it can. It
// reads both strings in step: where they do not go on alike, they must go on with
// the two values of one source.
func (p *planner) derive(t *template, f *field, pair *recordPair, sources []int) bool {
	a, b := f.values[pair.a], f.values[pair.b]
	if !p.is(a, tape.String) || !p.is(b, tape.String) || p.facts[a].hash == p.facts[b].hash {
		return false
	}
	x, y := p.textOf(a), p.textOf(b)
	differences := p.differences(pair, sources)
	*t = template{}
	for i := skipCommon(x, y); i < len(x) || i < len(y); {
		if i < len(x) && pair.firstBytes[x[i]] && i <= len(y) {
			if d := longestAt(differences, x[i:], y[i:]); d != nil && t.holes < mostHoles {
				t.texts[t.holes], t.sources[t.holes], t.holes = x[:i], d.field, t.holes+1
				x, y = x[i+len(d.x):], y[i+len(d.y):]
				i = skipCommon(x, y)
				continue
			}
		}
		if i == len(x) || i == len(y) || x[i] != y[i] {
			return false
		}
		i++
	}
	t.texts[t.holes] = x
	return !slices.ContainsFunc(t.texts[:t.holes+1], unfitForTemplate)
}

// skipCommon returns the length of a common prefix that ends too far before the
// first difference for a source to start in it. That bounds the search in a long text.
func skipCommon(x, y []byte) (n int) {
	const step = longestSource
	for n+2*step <= min(len(x), len(y)) && bytes.Equal(x[n:n+2*step], y[n:n+2*step]) {
		n += step
	}
	return n
}

func longestAt(differences []difference, x, y []byte) (longest *difference) {
	for i := range differences {
		d := &differences[i]
		if d.x[0] == x[0] && bytes.HasPrefix(x, d.x) && bytes.HasPrefix(y, d.y) && (longest == nil || len(d.x) > len(longest.x)) {
			longest = d
		}
	}
	return longest
}

// unfitForTemplate reports whether text needs an escape, which templates do not have.
func unfitForTemplate(text []byte) bool {
	return len(text) > 0 && (escapedInTemplate.Index(text) < len(text) || bytes.Contains(text, []byte("${")) || !utf8.Valid(text))
}

var escapedInTemplate = vector.NewSet(func(c byte) bool { return tape.NeedsEscape(c) || c == templateMark })
