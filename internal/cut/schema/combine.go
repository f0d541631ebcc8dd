package schema

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file validates the keywords that apply further schemas to the same value.

func (c *validator) checkReference(target *node, v tape.Value) *failure {
	if target == nil || c.combining == 0 {
		return c.check(target, v)
	}
	f, known := c.results[visit{target, v}]
	if !known {
		if c.results == nil {
			c.results = map[visit]*failure{}
		}
		f = c.check(target, v)
		c.results[visit{target, v}] = f
	}
	return f
}

// try checks one of several nodes that apply to v.
func (c *validator) try(n *node, v tape.Value) *failure {
	c.combining++
	defer func() { c.combining-- }()
	return c.check(n, v)
}

func (c *validator) passes(n *node, v tape.Value) bool { return c.try(n, v) == nil }

func (c *validator) checkCombinators(n *node, v tape.Value) *failure {
	for _, part := range c.unconditional(n, v) {
		if f := c.try(part, v); f != nil {
			return f
		}
	}
	if n.not != nil && c.passes(n.not, v) {
		return fail(v, "must not match %s", n.not.source)
	}
	if f := c.checkUnion(n.anyOf, v, false); f != nil {
		return f
	}
	return c.checkUnion(n.oneOf, v, true)
}

// unconditional returns the nodes that v must pass, once conditions are decided.
func (c *validator) unconditional(n *node, v tape.Value) []*node {
	parts := slices.Clip(n.allOf)
	if n.when != nil && c.passes(n.when, v) {
		parts = append(parts, n.when, n.then)
	} else if n.when != nil {
		parts = append(parts, n.other)
	}
	for _, d := range n.dependents {
		if v.Is(tape.Object) && v.Get(d.name).Exists() {
			parts = append(parts, d.schema)
		}
	}
	return parts
}

func (c *validator) checkUnion(branches []*node, v tape.Value, exactlyOne bool) *failure {
	var failures []*failure
	for _, branch := range branches {
		if f := c.try(branch, v); f != nil {
			failures = append(failures, f)
		} else if !exactlyOne {
			return nil
		}
	}
	switch passed := len(branches) - len(failures); {
	case passed > 1:
		return fail(v, "matches %d of the schema's alternatives, and must match one", passed)
	case passed == 1 || len(branches) == 0:
		return nil
	}
	return likeliest(failures, v)
}

// likeliest picks the failure of the branch that was meant: one of the right
// type and tag, and among those the one that got furthest.
func likeliest(failures []*failure, v tape.Value) *failure {
	isTag := func(f *failure) bool {
		return f.at.Index() > v.Index() && len(f.wanted) > 0 && len(f.wanted[0].enum) == 1
	}
	rank := func(f *failure) int {
		switch {
		case f.at == v && f.wanted != nil:
			return -2
		case isTag(f):
			return -1
		}
		return f.at.Index()
	}
	best := *slices.MaxFunc(failures, func(a, b *failure) int { return rank(a) - rank(b) })
	if best.wanted != nil {
		best.wanted = nil
		for _, f := range failures {
			for _, n := range f.wanted {
				if f.at == best.at && !slices.Contains(best.wanted, n) {
					best.wanted = append(best.wanted, n)
				}
			}
		}
	}
	return &best
}

func (c *validator) checkUnevaluated(n *node, v tape.Value) *failure {
	rest := n.unevaluatedOf(v)
	if rest == nil {
		return nil
	}
	applied := c.applied([]*node{n}, v)
	for i, child := range slices.Collect(v.Children()) {
		evaluates := func(m *node) bool {
			switch {
			case m != n && m.unevaluatedOf(v) != nil:
				return true
			case v.Is(tape.Array):
				return m.item(i) != nil || m.contains != nil && c.passes(m.contains, child)
			}
			return m.appendMember(nil, string(child.Key())) != nil
		}
		if !slices.ContainsFunc(applied, evaluates) {
			if f := c.check(rest, child); f != nil {
				return f
			}
		}
	}
	return nil
}

func (n *node) unevaluatedOf(v tape.Value) *node {
	switch v.Kind() {
	case tape.Array:
		return n.unevaluatedItems
	case tape.Object:
		return n.unevaluated
	}
	return nil
}

// applied extends nodes with every node that they apply to v with success.
func (c *validator) applied(nodes []*node, v tape.Value) []*node {
	for i := 0; i < len(nodes); i++ {
		n := nodes[i]
		for _, part := range slices.Concat([]*node{n.ref}, c.unconditional(n, v), n.anyOf, n.oneOf) {
			if part != nil && !slices.Contains(nodes, part) && c.passes(part, v) {
				nodes = append(nodes, part)
			}
		}
	}
	return nodes
}
