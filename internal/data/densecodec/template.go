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

// yields reports whether the template makes v from the values that source returns.
func (t *template) yields(v tape.Value, source func(field int) tape.Value) bool {
	if !v.Is(tape.String) {
		return false
	}
	rest, ok := bytes.CutPrefix(v.Text(), t.texts[0])
	for i := 0; ok && i < len(t.sources); i++ {
		value := source(t.sources[i])
		if !isTextual(value) {
			return false
		}
		if rest, ok = bytes.CutPrefix(rest, value.Text()); ok {
			rest, ok = bytes.CutPrefix(rest, t.texts[i+1])
		}
	}
	return ok && len(rest) == 0
}

func isTextual(v tape.Value) bool { return v.Is(tape.String) || v.Is(tape.Number) }

// findTemplates goes through the textual fields from shortest to longest. Each
// either follows from those before it, or is offered to those after it.
func (p *planner) findTemplates() {
	type candidate struct{ index, length int }
	var candidates []candidate
	for i := range p.fields {
		if f := &p.fields[i]; f.role == roleOpen {
			if length, ok := meanTextLength(f.values); ok && length <= longestTemplated {
				candidates = append(candidates, candidate{i, length})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.length, b.length) })
	var sources []int
	for _, c := range candidates {
		if c.length >= shortestTemplated && len(sources) > 0 && p.tryTemplate(c.index, sources) {
			continue
		}
		if usual := p.majority(p.fields[c.index].values); usual.Exists() && p.cellCost(usual) > longValueSaving {
			continue // it may be shared, which a source cannot
		}
		if len(sources) == mostSources {
			sources = sources[1:] // the shortest is the least likely to name anything
		}
		sources = append(sources, c.index)
	}
}

// meanTextLength is ok if most of the values are strings or numbers.
func meanTextLength(values []tape.Value) (length int, ok bool) {
	count := 0
	for _, v := range values {
		if isTextual(v) {
			count, length = count+1, length+len(v.Text())
		}
	}
	return length / max(count, 1), 2*count > len(values)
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
	for i, v := range f.values {
		if !t.yields(v, func(source int) tape.Value { return p.fields[source].values[i] }) {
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
	if !f.values[a].Is(tape.String) || !f.values[b].Is(tape.String) {
		return nil
	}
	x, y := f.values[a].Text(), f.values[b].Text()
	if len(x) > longestTemplated || bytes.Equal(x, y) {
		return nil
	}
	var firstBytes [256]bool
	differences := p.differences[:0]
	for _, source := range sources {
		if values := p.fields[source].values; isTextual(values[a]) && isTextual(values[b]) {
			if d := (difference{source, values[a].Text(), values[b].Text()}); len(d.x) > 0 && !bytes.Equal(d.x, d.y) {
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
