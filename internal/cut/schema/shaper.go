package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A shaper works out shapes. A place in a document is governed by a set of
// nodes, all of which apply. Following references and choosing one branch of
// each union turns the set into several merges: sets of nodes whose own
// keywords all apply. Each merge gives a form for each kind that it allows.
type shaper struct {
	shapes map[string]*Shape
	open   map[*Shape]bool // being worked out
	unions []union
	budget int
}

type merge []*node

// A union is a shape in which oneOf forbids a value to match two branches.
type union struct {
	shape   *Shape
	keyword tape.Value
}

// maxSteps stops a schema whose unions multiply without end.
const maxSteps = 1_000_000

func shapeOf(root *node) (*Shape, error) {
	s := shaper{shapes: map[string]*Shape{}, open: map[*Shape]bool{}, budget: maxSteps}
	shape := s.shape([]*node{root})
	if s.budget < 0 {
		return nil, errorAt(root.source, "has too many combinations of anyOf, oneOf and allOf, or references nested too deeply")
	}
	for _, u := range s.unions {
		for i, f := range u.shape.Forms {
			if slices.ContainsFunc(u.shape.Forms[:i], func(g *Form) bool { return !disjoint(f, g) }) {
				f.Unmet = append(f.Unmet, u.keyword)
			}
		}
	}
	return shape, nil
}

func (s *shaper) shape(nodes []*node) *Shape {
	nodes, key := essential(nodes)
	if shape := s.shapes[key]; shape != nil {
		shape.Recursive = shape.Recursive || s.open[shape]
		return shape
	}
	if len(s.open) > tape.DefaultMaxDepth {
		s.budget = -1
	}
	shape := &Shape{Any: len(nodes) == 0}
	s.shapes[key], s.open[shape] = shape, true
	defer delete(s.open, shape)

	for _, m := range s.expand([]merge{nil}, nodes...) {
		for _, kind := range m.kinds() {
			if f := s.form(m, kind); f != nil {
				shape.Forms = append(shape.Forms, f)
			}
		}
		if n := m.first(func(n *node) bool { return n.oneOf != nil }); n != nil {
			if u := (union{shape, n.source.Get("oneOf")}); !slices.Contains(s.unions, u) {
				s.unions = append(s.unions, u)
			}
		}
	}
	return shape
}

// essential drops nodes that say nothing and skips those that only refer, so
// that places with the same rules get the same key, and share a shape.
func essential(nodes []*node) (kept []*node, key string) {
	for _, n := range nodes {
		for n != nil && !n.never && !n.constrains() {
			n = n.ref
		}
		if n != nil && !slices.Contains(kept, n) {
			kept = append(kept, n)
		}
	}
	ids := make([]int, len(kept))
	for i, n := range kept {
		ids[i] = n.source.Index()
	}
	slices.Sort(ids)
	return kept, fmt.Sprint(ids)
}

func (n *node) constrains() bool {
	if n.allOf != nil { // which may be a second reference
		return true
	}
	for keyword := range n.source.Children() {
		switch string(keyword.Key()) {
		case "$ref", "$defs", "definitions", "$schema", "$id", "$anchor", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$comment", "title", "description", "default", "examples":
		default:
			return true
		}
	}
	return false
}

// expand adds nodes to each of the merges, which multiply at a union.
func (s *shaper) expand(merges []merge, nodes ...*node) []merge {
	for _, n := range nodes {
		if s.budget -= len(merges); s.budget < 0 || n != nil && n.never {
			return nil
		} else if n == nil {
			continue
		}
		merges = slices.Clone(merges)
		for i, m := range merges {
			if !slices.Contains(m, n) {
				merges[i] = append(slices.Clip(m), n)
			}
		}
		merges = s.expand(s.expand(merges, n.ref), n.allOf...)
		for _, branches := range [][]*node{n.anyOf, n.oneOf} {
			if branches != nil {
				var product []merge
				for _, branch := range branches {
					product = append(product, s.expand(merges, branch)...)
				}
				merges = product
			}
		}
	}
	return merges
}

func (m merge) first(match func(*node) bool) *node {
	if i := slices.IndexFunc(m, match); i >= 0 {
		return m[i]
	}
	return nil
}

// kinds returns the kinds that the merge allows. Without a type, it is taken
// to mean the one that its keywords are about.
func (m merge) kinds() []tape.Kind {
	kinds := []tape.Kind{tape.String, tape.Number, tape.Bool, tape.Null, tape.Array, tape.Object}
	if m.first(func(n *node) bool { return n.types != nil || n.listed != nil }) == nil {
		if m.first(func(n *node) bool { return n.properties != nil || n.required != nil || n.additional != nil }) != nil {
			return []tape.Kind{tape.Object}
		}
		if m.first(func(n *node) bool { return n.items != nil || n.prefix != nil }) != nil {
			return []tape.Kind{tape.Array}
		}
	}
	return slices.DeleteFunc(kinds, func(kind tape.Kind) bool {
		return m.first(func(n *node) bool {
			return n.types != nil && !slices.Contains(n.types, kind.String()) &&
				(kind != tape.Number || !slices.Contains(n.types, "integer"))
		}) != nil
	})
}

// form returns nil if no value of the kind can satisfy the merge.
func (s *shaper) form(m merge, kind tape.Kind) *Form {
	f := &Form{Kind: kind, Size: Range{0, Unbounded}}
	for _, n := range m {
		f.Keywords = slices.AppendSeq(f.Keywords, n.source.Children())
	}
	if listing := m.first(func(n *node) bool { return n.listed != nil }); listing != nil {
		for _, v := range listing.enum {
			if v.Is(kind) && m.first(func(n *node) bool { return !new(validator).passes(n, v) }) == nil {
				f.Enum = append(f.Enum, v)
			}
		}
		if f.Enum == nil {
			return nil
		} else if f.IsScalar() {
			return f
		}
		f.Enum, f.Unmet = nil, f.Named("enum", "const")
	}
	f.Unmet = append(f.Unmet, f.Named("not", "if")...)
	switch kind {
	case tape.Number:
		f.mergeNumber(m)
	case tape.String:
		f.mergeString(m)
	case tape.Array:
		s.mergeArray(f, m)
	case tape.Object:
		s.mergeObject(f, m)
	}
	if f.Size.Min > f.Size.Max {
		return nil
	}
	return f
}

func (f *Form) mergeNumber(m merge) {
	for _, n := range m {
		f.Integer = f.Integer || n.types != nil && !slices.Contains(n.types, "number")
		f.Min.tighten(n.min, lower)
		f.Max.tighten(n.max, upper)
	}
	f.Unmet = append(f.Unmet, f.Named("multipleOf")...)
}

func (f *Form) mergeString(m merge) {
	for _, n := range m {
		f.Size = f.Size.Within(n.length)
		f.Format = cmp.Or(f.Format, formats()[n.format])
		if n.pattern != nil {
			f.Patterns = append(f.Patterns, n.pattern.source)
		}
	}
}

func (s *shaper) mergeArray(f *Form, m merge) {
	length, typed := 0, false
	for _, n := range m {
		f.Size = f.Size.Within(n.count)
		length, typed = max(length, len(n.prefix)), typed || n.items != nil
		if n.unique {
			f.Unmet = append(f.Unmet, n.source.Get("uniqueItems"))
		}
	}
	f.Unmet = append(f.Unmet, f.Named("contains", "unevaluatedItems")...)
	item := func(i int) *Shape {
		nodes := make([]*node, len(m))
		for j, n := range m {
			nodes[j] = n.item(i)
		}
		return s.shape(nodes)
	}
	for i := range length {
		f.Prefix = append(f.Prefix, item(i))
	}
	if length > 0 && f.Named("minItems") == nil { // Zod leaves a tuple's length unsaid.
		f.Size.Min = min(length, f.Size.Max)
	}
	if typed || length == 0 || f.Size.Min > length {
		f.Rest = s.inhabited(item(length))
	}
	if f.Rest == nil {
		f.Size.Max = min(f.Size.Max, length)
		if len(slices.Compact(slices.Clone(f.Prefix))) == 1 { // a tuple of one type
			f.Prefix, f.Rest = nil, f.Prefix[0]
		}
	}
}

// inhabited returns nil in place of a shape that no value has.
func (s *shaper) inhabited(shape *Shape) *Shape {
	if len(shape.Forms) == 0 && !s.open[shape] {
		return nil
	}
	return shape
}

func (s *shaper) mergeObject(f *Form, m merge) {
	var names, required []string
	var rest, keys []*node
	for _, n := range m {
		f.Size = f.Size.Within(n.size)
		names, required = append(names, n.names...), append(required, n.required...)
		rest, keys = append(rest, n.additional, n.unevaluated), append(keys, n.propertyNames)
	}
	f.Unmet = append(f.Unmet, f.Named("dependencies", "dependentRequired", "dependentSchemas")...)
	if n := m.first(func(n *node) bool { return n.patternProperties != nil }); n != nil {
		rest, keys = patternedMembers(f, n, rest, keys)
	}
	if described, _ := essential(rest); described != nil || names == nil {
		f.Rest, f.Keys = s.inhabited(s.shape(rest)), s.shape(keys)
	}
	// A map whose keys are listed is a record of optional fields.
	if forms := f.Keys.Of(tape.String); f.Rest != nil && len(forms) == 1 && forms[0].Enum != nil {
		for _, key := range forms[0].Enum {
			names = append(names, key.Str())
		}
		f.Rest, f.Keys = nil, nil
	}
	f.fieldIndex = map[string]int{}
	for _, name := range append(names, required...) {
		if f.Field(name) == nil {
			f.fieldIndex[name] = len(f.Fields)
			f.Fields = append(f.Fields, s.field(m, name))
		}
	}
	for _, name := range required {
		f.Field(name).Required = true
	}
}

// patternedMembers takes a map's keys and values from its first pattern, as
// Pydantic writes a dictionary whose keys are constrained.
func patternedMembers(f *Form, n *node, rest, keys []*node) (values, names []*node) {
	if len(n.patternProperties) > 1 {
		f.Unmet = append(f.Unmet, f.Named("patternProperties")...)
	}
	first := n.patternProperties[0]
	key := &node{source: n.source.Get("patternProperties"), pattern: first.pattern, length: Range{0, Unbounded}, types: []string{"string"}}
	rest = slices.DeleteFunc(rest, func(other *node) bool { return other == n.additional || other == n.unevaluated })
	return append(rest, first.schema), append(keys, key)
}

func (s *shaper) field(m merge, name string) Field {
	var nodes []*node
	for _, n := range m {
		nodes = n.appendMember(nodes, name)
	}
	field := Field{Name: name, Shape: s.shape(nodes)}
	for _, n := range nodes {
		field.Description = cmp.Or(field.Description, n.description())
	}
	return field
}

// description also looks where Pydantic and Zod put that of a nullable field.
func (n *node) description() string {
	text := n.source.Get("description").Str()
	if text == "" && len(n.anyOf) > 0 {
		text = n.anyOf[0].source.Get("description").Str()
	}
	if text == "" && n.ref != nil {
		return n.ref.description()
	}
	return text
}
