package schema

import (
	"math"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A node is one schema object, with its keywords read. A nil node allows anything.
type node struct {
	source tape.Value
	never  bool     // the schema false
	types  []string // empty for any
	enum   []tape.Value
	listed map[string]bool // the fingerprints of enum; nil without one

	ref                 *node
	allOf, anyOf, oneOf []*node
	not                 *node
	when, then, other   *node // if, then, else

	min, max   Bound
	multipleOf []byte

	length  Range
	pattern *pattern
	format  string

	count            Range
	prefix           []*node
	items            *node
	contains         *node
	containsCount    Range
	unique           bool
	unevaluatedItems *node

	size              Range
	names             []string // of the properties, in order
	properties        map[string]*node
	patternProperties []patternProperty
	additional        *node
	propertyNames     *node
	required          []string
	dependents        []dependent
	unevaluated       *node
}

type patternProperty struct {
	pattern *pattern
	schema  *node
}

// A dependent applies to an object that has the named key.
type dependent struct {
	name     string
	required []string
	schema   *node
}

// Unbounded is the Max of a [Range] that has none.
const Unbounded = math.MaxInt32

// Range limits a number of characters, items or keys, inclusively.
type Range struct{ Min, Max int }

// Has reports whether n is in the range.
func (r Range) Has(n int) bool { return r.Min <= n && n <= r.Max }

// Within returns the part of r that is also in s.
func (r Range) Within(s Range) Range { return Range{max(r.Min, s.Min), min(r.Max, s.Max)} }

// Bound is one end of a numeric interval. The zero Bound is none.
type Bound struct {
	Number    []byte
	Exclusive bool
}

// The side of the interval that a Bound is on.
const lower, upper = 1, -1

func (b Bound) admits(number []byte, side int) bool {
	if b.Number == nil {
		return true
	}
	order := side * tape.CompareNumbers(number, b.Number)
	return order > 0 || order == 0 && !b.Exclusive
}

func (b *Bound) tighten(to Bound, side int) {
	if to.Number != nil && b.admits(to.Number, side) {
		*b = to
	}
}

// A compiler reads the nodes that the root can reach, and keeps the first fault.
type compiler struct {
	*index
	nodes   map[tape.Value]*node
	pending []*node
	ignored []tape.Value // keywords that are no rules, or that a $ref hides
	err     *Error
}

func compile(source tape.Value) (root *node, ignored []tape.Value, err error) {
	c := compiler{index: newIndex(source), nodes: map[tape.Value]*node{}}
	root = c.node(source)
	for i := 0; i < len(c.pending) && c.err == nil; i++ {
		n := c.pending[i]
		onlyRef := c.hidesSiblings(n.source)
		for keyword := range n.source.Children() {
			if isRule(keyword) && (!onlyRef || string(keyword.Key()) == "$ref") {
				c.keyword(n, keyword)
			} else {
				c.ignored = append(c.ignored, keyword)
			}
		}
	}
	heights := map[*node]int{}
	for _, n := range c.pending {
		c.refuseLoop(n, heights, 0)
	}
	if c.err != nil {
		return nil, nil, c.err
	}
	return root, c.ignored, nil
}

func (c *compiler) expect(ok bool, v tape.Value, format string, args ...any) bool {
	if !ok && c.err == nil {
		c.err = errorAt(v, format, args...)
	}
	return ok
}

func (c *compiler) node(v tape.Value) *node {
	if n := c.nodes[v]; n != nil {
		return n
	}
	all := Range{0, Unbounded}
	n := &node{source: v, length: all, count: all, size: all, containsCount: Range{1, Unbounded}}
	c.nodes[v] = n
	if v.Is(tape.Bool) {
		n.never = !isTrue(v)
	} else if c.expect(v.Is(tape.Object), v, `must be a schema, such as {"type": "string"}`) {
		c.pending = append(c.pending, n)
	}
	return n
}

func (c *compiler) keyword(n *node, v tape.Value) {
	switch string(v.Key()) {
	case "type":
		n.types = c.types(v, n.source)
	case "enum":
		c.expect(v.Is(tape.Array), v, "must be an array")
		n.restrictTo(slices.Collect(v.Children()))
	case "const":
		n.restrictTo([]tape.Value{v})
	case "$ref", "$dynamicRef", "$recursiveRef":
		if target := c.reference(v, n.source); n.ref == nil {
			n.ref = target
		} else {
			n.allOf = append(n.allOf, target)
		}
	case "allOf":
		n.allOf = append(n.allOf, c.branches(v)...)
	case "anyOf":
		n.anyOf = c.branches(v)
	case "oneOf":
		n.oneOf = c.branches(v)
	case "not":
		n.not = c.node(v)
	case "if":
		n.when = c.node(v)
	case "then":
		n.then = c.node(v)
	case "else":
		n.other = c.node(v)
	default:
		c.scalarKeyword(n, v)
		c.arrayKeyword(n, v)
		c.objectKeyword(n, v)
	}
}

func (c *compiler) scalarKeyword(n *node, v tape.Value) {
	switch keyword := string(v.Key()); keyword {
	case "minimum": // Draft 4 makes it exclusive with a boolean.
		n.min.tighten(Bound{c.number(v), isTrue(n.source.Get("exclusiveMinimum"))}, lower)
	case "maximum":
		n.max.tighten(Bound{c.number(v), isTrue(n.source.Get("exclusiveMaximum"))}, upper)
	case "exclusiveMinimum":
		if !v.Is(tape.Bool) {
			n.min.tighten(Bound{c.number(v), true}, lower)
		}
	case "exclusiveMaximum":
		if !v.Is(tape.Bool) {
			n.max.tighten(Bound{c.number(v), true}, upper)
		}
	case "multipleOf":
		n.multipleOf = c.number(v)
		c.expect(tape.CompareNumbers(n.multipleOf, []byte("0")) > 0, v, "must be above 0")
	case "minLength":
		n.length.Min = c.count(v)
	case "maxLength":
		n.length.Max = c.count(v)
	case "pattern":
		c.expect(v.Is(tape.String), v, "must be a string")
		n.pattern = c.pattern(v.Str(), v)
	case "format":
		c.expect(v.Is(tape.String), v, "must be a string")
		n.format = v.Str()
	}
}

func (c *compiler) arrayKeyword(n *node, v tape.Value) {
	switch string(v.Key()) {
	case "prefixItems":
		n.prefix = c.list(v)
	case "items":
		if v.Is(tape.Array) { // as tuples were written before 2020
			n.prefix = c.list(v)
		} else {
			n.items = c.node(v)
		}
	case "additionalItems":
		if n.source.Get("items").Is(tape.Array) {
			n.items = c.node(v)
		}
	case "unevaluatedItems":
		n.unevaluatedItems = c.node(v)
	case "minItems":
		n.count.Min = c.count(v)
	case "maxItems":
		n.count.Max = c.count(v)
	case "contains":
		n.contains = c.node(v)
	case "minContains":
		n.containsCount.Min = c.count(v)
	case "maxContains":
		n.containsCount.Max = c.count(v)
	case "uniqueItems":
		c.expect(v.Is(tape.Bool), v, "must be true or false")
		n.unique = isTrue(v)
	}
}

func (c *compiler) objectKeyword(n *node, v tape.Value) {
	switch string(v.Key()) {
	case "properties":
		n.properties = map[string]*node{}
		for _, p := range c.object(v) {
			n.names, n.properties[string(p.Key())] = append(n.names, string(p.Key())), c.node(p)
		}
	case "patternProperties":
		for _, p := range c.object(v) {
			n.patternProperties = append(n.patternProperties, patternProperty{c.pattern(string(p.Key()), p), c.node(p)})
		}
	case "additionalProperties":
		n.additional = c.node(v)
	case "unevaluatedProperties":
		n.unevaluated = c.node(v)
	case "propertyNames":
		n.propertyNames = c.node(v)
	case "required":
		n.required = c.strings(v)
	case "minProperties":
		n.size.Min = c.count(v)
	case "maxProperties":
		n.size.Max = c.count(v)
	case "dependencies", "dependentRequired", "dependentSchemas":
		for _, p := range c.object(v) {
			if p.Is(tape.Array) {
				n.dependents = append(n.dependents, dependent{name: string(p.Key()), required: c.strings(p)})
			} else {
				n.dependents = append(n.dependents, dependent{name: string(p.Key()), schema: c.node(p)})
			}
		}
	}
}

// restrictTo narrows the node's values, since enum and const may both be given.
func (n *node) restrictTo(values []tape.Value) {
	before := n.listed
	n.enum, n.listed = nil, map[string]bool{}
	for _, v := range values {
		if key := fingerprint(v); (before == nil || before[key]) && !n.listed[key] {
			n.enum, n.listed[key] = append(n.enum, v), true
		}
	}
}

func (c *compiler) types(v, parent tape.Value) []string {
	names := []string{v.Str()}
	if !v.Is(tape.String) {
		names = c.strings(v)
		c.expect(names != nil, v, "must name a type")
	}
	known := []string{"object", "array", "string", "integer", "number", "boolean", "null"}
	for _, name := range names {
		c.expect(slices.Contains(known, name), v, "cannot be %q; use %s", name, alternatives(known))
	}
	if isTrue(parent.Get("nullable")) { // OpenAPI 3.0
		names = append(names, "null")
	}
	return names
}

func (c *compiler) list(v tape.Value) (nodes []*node) {
	if c.expect(v.Is(tape.Array), v, "must be an array of schemas") {
		for child := range v.Children() {
			nodes = append(nodes, c.node(child))
		}
	}
	return nodes
}

func (c *compiler) branches(v tape.Value) []*node {
	nodes := c.list(v)
	c.expect(nodes != nil, v, "must have at least one schema")
	return nodes
}

func (c *compiler) object(v tape.Value) []tape.Value {
	c.expect(v.Is(tape.Object), v, "must be an object")
	return slices.Collect(v.Children())
}

func (c *compiler) strings(v tape.Value) (names []string) {
	c.expect(v.Is(tape.Array), v, "must be an array of strings")
	for child := range v.Children() {
		c.expect(child.Is(tape.String), child, "must be a string; in YAML, quote it")
		names = append(names, child.Str())
	}
	return names
}

func (c *compiler) number(v tape.Value) []byte {
	if !c.expect(v.Is(tape.Number), v, "must be a number") {
		return []byte("1")
	}
	return v.Text()
}

func (c *compiler) count(v tape.Value) int {
	n, _ := strconv.ParseFloat(string(c.number(v)), 64) // One that is too large reads as infinity.
	c.expect(n >= 0 && n == math.Trunc(n), v, "must be a whole number, 0 or more")
	return int(min(n, Unbounded))
}

func (c *compiler) pattern(source string, at tape.Value) *pattern {
	p, err := compilePattern(source)
	c.expect(err == nil, at, "is not a regular expression: %v", err)
	return p
}

// refuseLoop fails if a node applies itself to the same value, which would
// never end, or applies too long a chain of others. It returns the chain's length.
func (c *compiler) refuseLoop(n *node, heights map[*node]int, depth int) int {
	const visiting, maxChain = -1, 200
	height, seen := heights[n]
	if !seen && depth <= maxChain {
		heights[n] = visiting
		for _, next := range n.inPlace() {
			height = max(height, 1+c.refuseLoop(next, heights, depth+1))
		}
		heights[n] = height
	}
	c.expect(height != visiting, n.source, "refers to itself with no object or array in between")
	c.expect(depth+height <= maxChain, n.source, "is in a chain of over %d references", maxChain)
	return height
}

// inPlace returns the nodes that apply to the same value as n.
func (n *node) inPlace() []*node {
	nodes := slices.Concat([]*node{n.ref, n.not, n.when, n.then, n.other}, n.allOf, n.anyOf, n.oneOf)
	for _, d := range n.dependents {
		nodes = append(nodes, d.schema)
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
}

func isTrue(v tape.Value) bool { return v.Is(tape.Bool) && v.Text()[0] == 't' }
