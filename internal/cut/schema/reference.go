package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file resolves references, which can only point inside the schema itself.

// A resource is a schema with an address: the root, or one that has an $id.
// References inside it are relative to that address, and anchors are its own.
type resource struct {
	root    tape.Value
	address *url.URL
	draft   int // 4, 6 or 7, and otherwise 0
	anchors map[string]tape.Value
}

// An index knows the resources of one document.
type index struct {
	top       *resource
	byAddress map[string]*resource
	holder    map[tape.Value]*resource             // of each schema
	dynamic   map[string][]tape.Value              // the schemas with each $dynamicAnchor; "" stands for $recursiveAnchor
	members   map[tape.Value]map[string]tape.Value // of what references step through
}

func newIndex(root tape.Value) *index {
	x := &index{
		top:       &resource{root: root, address: &url.URL{Scheme: "schema", Path: "/"}, anchors: map[string]tape.Value{}},
		byAddress: map[string]*resource{}, holder: map[tape.Value]*resource{}, dynamic: map[string][]tape.Value{}, members: map[tape.Value]map[string]tape.Value{},
	}
	x.add(root, x.top)
	return x
}

// resourceOf also answers for a schema in a place where none is expected.
func (x *index) resourceOf(v tape.Value) *resource {
	if in := x.holder[v]; in != nil {
		return in
	}
	return x.top
}

func (x *index) add(v tape.Value, in *resource) {
	if v.Is(tape.Object) {
		in = x.enter(v, in)
		x.holder[v] = in
	}
	for child := range v.Children() {
		switch key := string(child.Key()); {
		case child.IsScalar() || slices.Contains([]string{"enum", "const", "default", "examples", "example"}, key):
		case slices.Contains([]string{"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}, key):
			for named := range child.Children() {
				x.add(named, in)
			}
		default:
			x.add(child, in)
		}
	}
}

// enter records a schema's names, and returns the resource that its keywords are in.
func (x *index) enter(v tape.Value, in *resource) *resource {
	draft := draftOf(v, in.draft)
	document, anchor, _ := strings.Cut(identifier(v, draft), "#")
	if address, err := in.address.Parse(document); v == x.top.root || err == nil && document != "" {
		if v != x.top.root {
			in = &resource{root: v, anchors: map[string]tape.Value{}}
		}
		if in.draft = draft; err == nil {
			in.address = address
		}
		if x.byAddress[in.address.String()] == nil {
			x.byAddress[in.address.String()] = in
		}
	}
	for _, name := range []string{anchor, v.Get("$anchor").Str(), v.Get("$dynamicAnchor").Str()} {
		if name != "" && !in.anchors[name].Exists() {
			in.anchors[name] = v
		}
	}
	if name := v.Get("$dynamicAnchor").Str(); name != "" || isTrue(v.Get("$recursiveAnchor")) {
		x.dynamic[name] = append(x.dynamic[name], v)
	}
	return in
}

func draftOf(v tape.Value, inherited int) int {
	dialect := v.Get("$schema").Str()
	if dialect == "" {
		return inherited
	}
	_, number, _ := strings.Cut(dialect, "/draft-0")
	draft, _ := strconv.Atoi(number[:min(1, len(number))])
	return draft
}

func identifier(v tape.Value, draft int) string {
	switch old := v.Get("id").Str(); {
	case draft > 0 && v.Get("$ref").Is(tape.String) && v.Index() > 0:
		return ""
	case !v.Get("$id").Exists() && (draft == 4 || strings.HasPrefix(old, "#")):
		return old
	}
	return v.Get("$id").Str()
}

// hidesSiblings reports whether a schema is nothing but its $ref, as it is up to draft 7.
func (x *index) hidesSiblings(v tape.Value) bool {
	return x.resourceOf(v).draft > 0 && v.Get("$ref").Exists()
}

// reference resolves the $ref, $dynamicRef or $recursiveRef of a schema.
func (c *compiler) reference(v, parent tape.Value) *node {
	if !c.expect(v.Is(tape.String), v, "must be a string") {
		return nil
	}
	in := c.resourceOf(parent)
	document, fragment, _ := strings.Cut(v.Str(), "#")
	if document != "" {
		address, err := in.address.Parse(document)
		if !c.expect(err == nil && c.byAddress[address.String()] != nil, v, "points outside the schema, to %s, which is never fetched; copy it into $defs", v) {
			return nil
		}
		in = c.byAddress[address.String()]
	}
	if plain, err := url.PathUnescape(fragment); err == nil {
		fragment = plain
	}
	target := c.find(in, fragment)
	if !target.Exists() && document == "" { // Generators that add an $id to each definition still point from the top.
		target = c.find(c.top, fragment)
	}
	if !c.expect(target.Exists(), v, "points to %s, which the schema does not have", v) {
		return nil
	}
	if string(v.Key()) != "$ref" && slices.Contains(c.dynamic[fragment], target) {
		target = c.outermost(v, c.dynamic[fragment])
	}
	return c.node(target)
}

// outermost picks the dynamic anchor that applies, if that is the same whichever
// way a value reaches the reference: the top resource's, or the only one.
func (c *compiler) outermost(reference tape.Value, anchors []tape.Value) tape.Value {
	i := slices.IndexFunc(anchors, func(v tape.Value) bool { return c.resourceOf(v) == c.top })
	c.expect(i >= 0 || len(anchors) == 1, reference, "could mean any of %d anchors, which is not supported; use $ref", len(anchors))
	return anchors[max(i, 0)]
}

// find follows a fragment, which is an anchor or a JSON Pointer.
func (x *index) find(in *resource, fragment string) tape.Value {
	steps := strings.Split(fragment, "/")
	if steps[0] != "" {
		return in.anchors[fragment]
	}
	target := in.root
	for _, step := range steps[1:] {
		target = x.member(target, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	return target
}

func (x *index) member(v tape.Value, step string) tape.Value {
	if x.members[v] == nil {
		x.members[v] = map[string]tape.Value{}
		for i, child := range slices.Collect(v.Children()) {
			name := strconv.Itoa(i)
			if v.Is(tape.Object) {
				name = string(child.Key())
			}
			x.members[v][name] = child
		}
	}
	return x.members[v][step]
}
