package yamlcodec

import (
	"errors"

	"go.yaml.in/yaml/v4"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// keyScope holds the keys that a mapping and those it is merged into spell out
// themselves. They outrank merged keys, wherever they stand.
type keyScope map[string]int

// members adds a mapping's members to the open object. The scope is nil unless
// the mapping is being merged into another.
func (y *reader) members(mapping *yaml.Node, scope keyScope) error {
	seen := map[string]bool{} // of a merged mapping, whose repeated keys the open object would not show
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		var err error
		if isMergeKey(key) {
			err = y.mergeInto(mapping, value, scope)
		} else if scope == nil {
			err = y.member(key, value)
		} else {
			err = y.mergedMember(key, value, scope, seen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isMergeKey(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && (key.Style == 0 || key.Tag == "!!merge")
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (y *reader) member(key, value *yaml.Node) error {
	name := unalias(key)
	if name.Kind != yaml.ScalarNode {
		return errorAt(key, errors.New("a key must be a single value, not a list or a mapping; if this is a template such as {{ name }}, put it in quotes"))
	}
	if err := y.chargeKey(key); err != nil {
		return err
	}
	y.scratch = append(y.scratch[:0], name.Value...)
	if !y.opts.Lenient && y.out.Has(y.scratch) {
		return errorAt(key, tape.DuplicateKeyError(y.scratch))
	}
	y.out.Key(y.scratch)
	return y.value(value)
}

func (y *reader) chargeKey(key *yaml.Node) error {
	if key.Kind == yaml.AliasNode {
		return y.follow(key, y.charge)
	}
	return y.charge(key)
}

func (y *reader) mergedMember(key, value *yaml.Node, scope keyScope, seen map[string]bool) error {
	name := unalias(key).Value
	if seen[name] && !y.opts.Lenient {
		return errorAt(key, tape.DuplicateKeyError([]byte(name)))
	}
	if seen[name] = true; scope[name] > 0 || y.out.Has([]byte(name)) {
		return y.chargeKey(key)
	}
	return y.member(key, value)
}

// mergeInto carries out "<<: source" in a mapping (yaml.org/type/merge).
func (y *reader) mergeInto(mapping, source *yaml.Node, scope keyScope) error {
	if scope == nil {
		scope = keyScope{}
	}
	// Each merge walks the mapping's keys, which repeated merge keys would make quadratic.
	if y.allowance -= len(mapping.Content); y.allowance < 0 {
		return errorAt(source, y.opts.ExpansionError())
	}
	scope.add(mapping, 1)
	defer scope.add(mapping, -1)
	return y.merge(source, scope)
}

func (s keyScope) add(mapping *yaml.Node, count int) {
	for i := 0; i < len(mapping.Content); i += 2 {
		if key := mapping.Content[i]; !isMergeKey(key) {
			s[unalias(key).Value] += count
		}
	}
}

func (y *reader) merge(source *yaml.Node, scope keyScope) error {
	if err := y.charge(source); err != nil {
		return err
	}
	switch source.Kind {
	case yaml.AliasNode:
		return y.follow(source, func(n *yaml.Node) error { return y.merge(n, scope) })
	case yaml.MappingNode:
		return y.members(source, scope)
	case yaml.SequenceNode:
		for _, each := range source.Content {
			if err := y.merge(each, scope); err != nil {
				return err
			}
		}
		return nil
	}
	return errorAt(source, errors.New(`"<<" merges mappings only; put it in quotes to use it as a key`))
}
