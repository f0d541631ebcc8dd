package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/tokpare/tokpare/internal/tape"
)

// parseYAML reads one document, or several as an array. The library supplies
// only the syntax tree: its own values would round numbers and lose key order.
func parseYAML(text []byte, opts Options) (tape.Value, error) {
	documents, err := composeYAML(text, opts.Limits)
	if err != nil {
		return tape.Value{}, err
	}
	if len(documents) == 0 {
		return tape.Value{}, errNoData
	}
	root := documents[0]
	if len(documents) > 1 {
		root = &yaml.Node{Kind: yaml.SequenceNode, Content: documents, Line: 1, Column: 1}
	}
	y := yamlReader{opts: opts, allowance: opts.Expanded(len(text)), expanding: map[*yaml.Node]bool{}}
	if err := y.value(root); err != nil {
		return tape.Value{}, err
	}
	return y.out.Value(), nil
}

// composeYAML returns the root of each document that is not empty.
func composeYAML(text []byte, limits tape.Limits) ([]*yaml.Node, error) {
	guard := &yamlDepthGuard{limits: limits}
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(guard))
	if err != nil {
		return nil, err
	}
	var roots []*yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, yamlSyntaxError(text, err, guard.exceeded)
		}
		for _, root := range document.Content {
			if root.Kind != yaml.ScalarNode || root.Value != "" || root.Style != 0 {
				roots = append(roots, root)
			}
		}
	}
}

// yamlDepthGuard stops the library's scanner at our depth limit.
type yamlDepthGuard struct {
	limits   tape.Limits
	exceeded error
}

func (g *yamlDepthGuard) CheckDepth(depth int, _ *yaml.DepthContext) error {
	if depth > g.limits.Depth() {
		g.exceeded = g.limits.DepthError()
	}
	return g.exceeded
}

// CheckAlias allows all, since it is yamlReader that expands aliases.
func (*yamlDepthGuard) CheckAlias(_, _ int) error { return nil }

func yamlSyntaxError(text []byte, err, cause error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	if cause == nil {
		cause = errors.New(describeYAMLFault(text, fault))
	}
	if fault.Mark.Line == 0 {
		return tape.ErrorAt(text, fault.Mark.Index, cause)
	}
	return &tape.SyntaxError{Line: fault.Mark.Line, Column: max(fault.Mark.Column, 1), Err: cause}
}

// describeYAMLFault adds the likely fix, where an invisible character is to blame.
func describeYAMLFault(text []byte, fault *yaml.LoadError) string {
	message := "invalid YAML: " + fault.Message
	first := fault.Mark.Line - 1
	if fault.ContextMsg != "" && fault.ContextMark.Line > 0 && fault.ContextMark.Line != fault.Mark.Line {
		message += fmt.Sprintf(" (%s from line %d)", fault.ContextMsg, fault.ContextMark.Line)
		first = fault.ContextMark.Line
	}
	number := 0
	for line := range bytes.Lines(text) {
		switch number++; {
		case number < first:
		case number > fault.Mark.Line:
			return message
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return fmt.Sprintf("%s; indent line %d with spaces, not tabs", message, number)
		case bytes.Contains(line, []byte(":\u00a0")):
			return fmt.Sprintf("%s; replace the no-break space after the colon on line %d", message, number)
		}
	}
	return message
}

// yamlReader copies a syntax tree to a tape, expanding aliases as it goes.
type yamlReader struct {
	out       tape.Builder
	opts      Options
	allowance int                 // bytes that aliases may still add
	expanding map[*yaml.Node]bool // anchors that are being copied
	alias     *yaml.Node          // the outermost of their aliases
	scratch   []byte
}

func yamlError(n *yaml.Node, cause error) error {
	return &tape.SyntaxError{Line: n.Line, Column: n.Column, Err: unfitError{cause}}
}

// charge counts a node that an alias repeats against the expansion limit.
func (y *yamlReader) charge(n *yaml.Node) error {
	const overhead = 8 // about what a value's punctuation and indentation take
	if len(y.expanding) == 0 {
		return nil
	}
	if y.allowance -= len(n.Value) + overhead; y.allowance < 0 {
		return yamlError(y.alias, y.opts.ExpansionError())
	}
	return nil
}

// follow calls visit with the node that an alias stands for.
func (y *yamlReader) follow(alias *yaml.Node, visit func(*yaml.Node) error) error {
	switch {
	case y.expanding[alias.Alias]:
		return yamlError(alias, fmt.Errorf("the alias *%s is inside its own anchor, so it would never end", alias.Value))
	case len(y.expanding) >= y.opts.Depth():
		return yamlError(alias, y.opts.DepthError())
	case len(y.expanding) == 0:
		y.alias = alias
	}
	y.expanding[alias.Alias] = true
	defer delete(y.expanding, alias.Alias)
	return visit(alias.Alias)
}

func (y *yamlReader) value(n *yaml.Node) error {
	if err := y.charge(n); err != nil {
		return err
	}
	if n.Kind == yaml.AliasNode {
		return y.follow(n, y.value)
	}
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains(yamlTags, n.Tag) && !y.opts.Lenient {
		return yamlError(n, fmt.Errorf("the tag %s has no equivalent in JSON's data model; --no-strict drops tags", n.Tag))
	}
	if y.opts.Positions {
		y.out.Mark(n.Line, n.Column)
	}
	if n.Kind == yaml.ScalarNode {
		return y.scalar(n)
	}
	if y.out.Depth() >= y.opts.Depth() {
		return yamlError(n, y.opts.DepthError())
	}
	defer y.out.Close()
	if n.Kind == yaml.MappingNode {
		y.out.Open(tape.Object)
		return y.members(n, nil)
	}
	y.out.Open(tape.Array)
	for _, element := range n.Content {
		if err := y.value(element); err != nil {
			return err
		}
	}
	return nil
}

// keyScope holds the keys that a mapping and those it is merged into spell out
// themselves. They outrank merged keys, wherever they stand.
type keyScope map[string]int

// members adds a mapping's members to the open object. The scope is nil unless
// the mapping is being merged into another.
func (y *yamlReader) members(mapping *yaml.Node, scope keyScope) error {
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

func (y *yamlReader) member(key, value *yaml.Node) error {
	name := unalias(key)
	if name.Kind != yaml.ScalarNode {
		return yamlError(key, errors.New("a key must be a single value, not a list or a mapping; if this is a template such as {{ name }}, put it in quotes"))
	}
	if err := y.chargeKey(key); err != nil {
		return err
	}
	y.scratch = append(y.scratch[:0], name.Value...)
	if !y.opts.Lenient && y.out.Has(y.scratch) {
		return yamlError(key, tape.DuplicateKeyError(y.scratch))
	}
	y.out.Key(y.scratch)
	return y.value(value)
}

func (y *yamlReader) chargeKey(key *yaml.Node) error {
	if key.Kind == yaml.AliasNode {
		return y.follow(key, y.charge)
	}
	return y.charge(key)
}

func (y *yamlReader) mergedMember(key, value *yaml.Node, scope keyScope, seen map[string]bool) error {
	name := unalias(key).Value
	if seen[name] && !y.opts.Lenient {
		return yamlError(key, tape.DuplicateKeyError([]byte(name)))
	}
	if seen[name] = true; scope[name] > 0 || y.out.Has([]byte(name)) {
		return y.chargeKey(key)
	}
	return y.member(key, value)
}

// mergeInto carries out "<<: source" in a mapping (yaml.org/type/merge).
func (y *yamlReader) mergeInto(mapping, source *yaml.Node, scope keyScope) error {
	if scope == nil {
		scope = keyScope{}
	}
	// Each merge walks the mapping's keys, which repeated merge keys would make quadratic.
	if y.allowance -= len(mapping.Content); y.allowance < 0 {
		return yamlError(source, y.opts.ExpansionError())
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

func (y *yamlReader) merge(source *yaml.Node, scope keyScope) error {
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
	return yamlError(source, errors.New(`"<<" merges mappings only; put it in quotes to use it as a key`))
}
