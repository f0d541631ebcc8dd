package schema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Validate returns an [*Error] for the first value in v that breaks the schema.
func (s *Schema) Validate(v tape.Value) error {
	if f := new(validator).check(s.root, v); f != nil {
		return &Error{At: f.at, Problem: f.problem()}
	}
	return nil
}

// A failure is worded only if it is reported, since unions discard most.
type failure struct {
	at     tape.Value
	wanted []*node // if the value was of the wrong type, or not among those listed
	format string
	args   []any
}

func fail(v tape.Value, format string, args ...any) *failure {
	return &failure{at: v, format: format, args: args}
}

func (f *failure) problem() string {
	if f.wanted == nil {
		return fmt.Sprintf(f.format, f.args...)
	}
	var words []string
	for _, n := range f.wanted {
		for _, v := range n.enum {
			words = append(words, v.String())
		}
		for _, name := range n.types {
			if n.listed == nil && !slices.Contains(words, withArticle(name)) {
				words = append(words, withArticle(name))
			}
		}
	}
	if words == nil {
		return "is not allowed"
	}
	return fmt.Sprintf("must be %s, not %s", alternatives(words), describe(f.at))
}

func withArticle(typeName string) string {
	switch typeName {
	case "null":
		return typeName
	case "object", "array", "integer":
		return "an " + typeName
	}
	return "a " + typeName
}

func describe(v tape.Value) string {
	switch {
	case !v.IsScalar():
		return withArticle(v.Kind().String())
	case v.Is(tape.String) || len(v.Text()) > 40:
		return tape.Excerpt(v.Text())
	}
	return v.String()
}

// A validator remembers results inside combinators, where a value can meet the
// same node exponentially often.
type validator struct {
	combining int
	results   map[visit]*failure
}

type visit struct {
	node  *node
	value tape.Value
}

func (c *validator) check(n *node, v tape.Value) *failure {
	switch {
	case n == nil:
		return nil
	case n.never || !n.allowsType(v) || n.listed != nil && !n.listed[fingerprint(v)]:
		return &failure{at: v, wanted: []*node{n}}
	}
	if f := c.checkOwn(n, v); f != nil {
		return f
	}
	if f := c.checkReference(n.ref, v); f != nil {
		return f
	}
	if f := c.checkCombinators(n, v); f != nil {
		return f
	}
	return c.checkUnevaluated(n, v)
}

func (n *node) allowsType(v tape.Value) bool {
	return len(n.types) == 0 || slices.Contains(n.types, v.Kind().String()) ||
		v.Is(tape.Number) && slices.Contains(n.types, "integer") && tape.IsWhole(v.Text())
}

func (c *validator) checkOwn(n *node, v tape.Value) *failure {
	switch v.Kind() {
	case tape.Number:
		return checkNumber(n, v)
	case tape.String:
		return checkString(n, v)
	case tape.Array:
		return c.checkArray(n, v)
	case tape.Object:
		return c.checkObject(n, v)
	}
	return nil
}

func checkNumber(n *node, v tape.Value) *failure {
	switch number := v.Text(); {
	case !n.min.admits(number, lower):
		return fail(v, "must be %s %s, not %s", choose(n.min.Exclusive, "above", "at least"), n.min.Number, describe(v))
	case !n.max.admits(number, upper):
		return fail(v, "must be %s %s, not %s", choose(n.max.Exclusive, "below", "at most"), n.max.Number, describe(v))
	case n.multipleOf != nil && !tape.IsMultiple(number, n.multipleOf):
		return fail(v, "must be a multiple of %s, not %s", n.multipleOf, describe(v))
	}
	return nil
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func checkString(n *node, v tape.Value) *failure {
	if format := formats()[n.format]; format != nil && !format.valid(v.Str()) {
		return fail(v, "must have the format %s, as in %s, not %s", format.Name, format.Example, describe(v))
	}
	if n.pattern != nil && !n.pattern.matches(v.Str()) {
		return fail(v, "must match %s, and %s does not", n.pattern.source, describe(v))
	}
	return checkRange(v, utf8.RuneCount(v.Text()), n.length, "character")
}

func checkRange(v tape.Value, n int, r Range, noun string) *failure {
	if r.Has(n) {
		return nil
	}
	limit := min(max(n, r.Min), r.Max)
	return fail(v, "must have %s %d %s%s, not %d", choose(n < r.Min, "at least", "at most"), limit, noun, choose(limit == 1, "", "s"), n)
}

func (c *validator) checkArray(n *node, v tape.Value) *failure {
	i, matching, seen := 0, 0, map[string]int{}
	for item := range v.Children() {
		if f := c.check(n.item(i), item); f != nil {
			return f
		}
		if n.contains != nil && c.passes(n.contains, item) {
			matching++
		}
		if n.unique {
			key := fingerprint(item)
			if first, repeated := seen[key]; repeated {
				return fail(item, "repeats item %d, and the items must differ", first)
			}
			seen[key] = i
		}
		i++
	}
	if n.contains != nil && !n.containsCount.Has(matching) {
		return fail(v, "has too %s items that match %s", choose(matching < n.containsCount.Min, "few", "many"), n.contains.source)
	}
	return checkRange(v, v.Len(), n.count, "item")
}

func (n *node) item(i int) *node {
	if i < len(n.prefix) {
		return n.prefix[i]
	}
	return n.items
}

func (c *validator) checkObject(n *node, v tape.Value) *failure {
	var buf [2]*node
	for member := range v.Children() {
		if n.propertyNames != nil {
			if f := c.check(n.propertyNames, stringValue(member.Key())); f != nil {
				return fail(member, "has a key that %s", f.problem())
			}
		}
		for _, m := range n.appendMember(buf[:0], string(member.Key())) {
			if m.never && m == n.additional && n.names != nil {
				return fail(member, "is not a known key; use %s", lazyAlternatives(n.names))
			}
			if f := c.check(m, member); f != nil {
				return f
			}
		}
	}
	if f := checkRequired(v, n.required); f != nil {
		return f
	}
	for _, d := range n.dependents {
		if v.Get(d.name).Exists() {
			if f := checkRequired(v, d.required); f != nil {
				return f
			}
		}
	}
	return checkRange(v, v.Len(), n.size, "key")
}

type lazyAlternatives []string

func (words lazyAlternatives) String() string { return alternatives(words) }

// appendMember appends the nodes that apply to the member with the given key.
func (n *node) appendMember(nodes []*node, key string) []*node {
	before := len(nodes)
	if p := n.properties[key]; p != nil {
		nodes = append(nodes, p)
	}
	for _, p := range n.patternProperties {
		if p.pattern.matches(key) {
			nodes = append(nodes, p.schema)
		}
	}
	if len(nodes) == before && n.additional != nil {
		nodes = append(nodes, n.additional)
	}
	return nodes
}

func checkRequired(v tape.Value, names []string) *failure {
	for _, name := range names {
		if !v.Get(name).Exists() {
			return fail(v, "lacks the required key %q", name)
		}
	}
	return nil
}

func stringValue(text []byte) tape.Value {
	var b tape.Builder
	b.Scalar(tape.String, text)
	return b.Value()
}

// fingerprint returns a text that only equal values share.
func fingerprint(v tape.Value) string { return string(appendFingerprint(nil, v)) }

func appendFingerprint(dst []byte, v tape.Value) []byte {
	switch {
	case v.Is(tape.Number):
		// With an exponent, each value has one canonical spelling.
		if number := string(v.Text()); !strings.ContainsAny(number, "eE") {
			return tape.AppendCanonical(dst, []byte(number+"e0"))
		}
		return tape.AppendCanonical(dst, v.Text())
	case v.IsScalar():
		return tape.AppendJSON(dst, v)
	}
	children := slices.Collect(v.Children())
	if v.Is(tape.Object) {
		slices.SortFunc(children, func(a, b tape.Value) int { return bytes.Compare(a.Key(), b.Key()) })
	}
	dst = append(dst, byte(v.Kind()))
	for _, child := range children {
		dst = append(appendFingerprint(tape.AppendQuoted(dst, child.Key()), child), ',')
	}
	return append(dst, ')')
}
