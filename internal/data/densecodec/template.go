package densecodec

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A template makes a string from other fields of its record: texts[0], the
// value of sources[0], texts[1], and so on.
type template struct {
	texts   [][]byte
	sources []int
}

const (
	// Shorter strings are easier to read in place. The upper limits bound the search.
	shortestTemplated, longestTemplated = 16, 512
	mostSources, mostHoles              = 32, 4
	// A template is derived from a pair of records, and this many pairs are tried.
	templateAttempts = 4
	// A nested object with more keys is not searched for one that shadows a source.
	mostShadowKeys = 512
)

func (t *template) cost() int {
	cost := 3 * len(t.sources)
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
	for i, text := range t.texts {
		if !startsWith(rest, text) {
			return false
		}
		if rest = rest[len(text):]; i == len(t.sources) {
			break
		}
		if !s.isTextual(sources[i]) {
			return false
		}
		if text = s.textOf(sources[i]); !startsWith(rest, text) {
			return false
		}
		rest = rest[len(text):]
	}
	return len(rest) == 0
}

func (s *survey) isTextual(v ref) bool { return s.is(v, tape.String) || s.is(v, tape.Number) }

// findTemplates goes through the textual fields from shortest to longest. Each
// either follows from those before it, or is offered to those after it.
func (p *planner) findTemplates() {
	type candidate struct{ index, length int }
	candidates := make([]candidate, 0, 64)
	for i := range p.fields {
		if f := &p.fields[i]; f.role == roleOpen && f.isTextual && f.textLength <= longestTemplated {
			candidates = append(candidates, candidate{i, f.textLength})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.length, b.length) })
	sources := make([]int, 0, 2*mostSources)
	for _, c := range candidates {
		if c.length >= shortestTemplated && len(sources) > 0 && p.tryTemplate(c.index, sources) {
			continue
		}
		if usual := p.fields[c.index].usual; usual != noValue && p.cellCost(usual) > longValueSaving {
			continue // it may be shared, which a source cannot
		}
		if len(sources) == mostSources {
			sources = sources[1:] // the shortest is the least likely to name anything
		}
		sources = append(sources, c.index)
	}
}

// tryTemplate gives f the best template that it finds, if that holds for most records and pays.
func (p *planner) tryTemplate(target int, sources []int) bool {
	f := &p.fields[target]
	var best *template
	bestCost := f.columnCost - p.sampled
	for attempt := range min(templateAttempts, p.sampled-1) {
		a := attempt * p.sampled / min(templateAttempts, p.sampled)
		t := p.derive(f, sources, a, (a+p.sampled/2+attempt%2)%p.sampled)
		if t == nil || slices.ContainsFunc(t.sources, func(source int) bool { return p.isShadowed(source, target) }) {
			continue
		}
		cost, misses := p.exceptions(f, t)
		if 4*misses <= p.sampled && cost < bestCost {
			if best, bestCost = t, cost; misses == 0 {
				break
			}
		}
	}
	if best == nil || p.scaled(f.columnCost-bestCost) <= best.cost() {
		return false
	}
	f.role, f.template, f.isColumn, f.cost = roleTemplate, best, false, bestCost
	for _, source := range best.sources {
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
		for k, source := range t.sources {
			sources[k] = p.fields[source].values[i]
		}
		if !p.yields(t, v, &sources) {
			cost, count = cost+keyCost(len(f.path))+p.cellCost(v), count+1
		}
	}
	return cost, count
}

// A difference is a field whose text is x in one record and y in another.
type difference struct {
	field int
	x, y  []byte
}

// derive returns a template for f that holds in the sampled records a and b,
// or nil. It reads both strings in step: where they do not go on alike, they
// must go on with the two values of one source.
func (p *planner) derive(f *field, sources []int, a, b int) *template {
	if !p.is(f.values[a], tape.String) || !p.is(f.values[b], tape.String) {
		return nil
	}
	x, y := p.textOf(f.values[a]), p.textOf(f.values[b])
	if len(x) > longestTemplated || bytes.Equal(x, y) {
		return nil
	}
	var firstBytes [256]bool
	differences := p.differences[:0]
	for _, source := range sources {
		if values := p.fields[source].values; p.isTextual(values[a]) && p.isTextual(values[b]) && p.facts[values[a]].hash != p.facts[values[b]].hash {
			if d := (difference{source, p.textOf(values[a]), p.textOf(values[b])}); len(d.x) > 0 && (len(d.x) != len(d.y) || !startsWith(d.x, d.y)) {
				differences, firstBytes[d.x[0]] = append(differences, d), true
			}
		}
	}
	p.differences = differences
	var texts [mostHoles + 1][]byte // most attempts fail, and should allocate nothing
	var holes [mostHoles]int
	n := 0
	for i := 0; i < len(x) || i < len(y); {
		if i < len(x) && firstBytes[x[i]] && i <= len(y) {
			if d := longestAt(differences, x[i:], y[i:]); d != nil && n < mostHoles {
				texts[n], holes[n], n = x[:i], d.field, n+1
				x, y, i = x[i+len(d.x):], y[i+len(d.y):], 0
				continue
			}
		}
		if i == len(x) || i == len(y) || x[i] != y[i] {
			return nil
		}
		i++
	}
	if texts[n] = x; slices.ContainsFunc(texts[:n+1], unfitForTemplate) {
		return nil
	}
	return &template{slices.Clone(texts[:n+1]), slices.Clone(holes[:n])}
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
	return tape.PlainEnd(text, 0) < len(text) || bytes.IndexByte(text, templateMark) >= 0 ||
		bytes.Contains(text, []byte("${")) || !utf8.Valid(text)
}
