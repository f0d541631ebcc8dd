// Package yamlcodec reads YAML into a tape, with its digits and key order.
package yamlcodec

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// The causes of the faults that lenient reading accepts. Each follows its subject in a message.
var (
	ErrTag       = errors.New("has no equivalent in JSON's data model")
	ErrNotFinite = errors.New("has no equivalent in JSON's data model; put it in quotes")
)

// Options adjusts reading. The zero value is strict.
type Options struct {
	tape.Limits
	Lenient   bool // a repeated key takes its last value, and what JSON cannot hold becomes text
	Positions bool // record each value's line and column
}

// Decode reads one document, or several as an array. The library supplies
// only the syntax tree: its own values would round numbers and lose key order.
func Decode(text []byte, opts Options) (tape.Value, error) {
	const batchSize = 256 << 10
	return decodeInBatches(asVersion11(text), batchSize, opts)
}

func decodeInBatches(text []byte, size int, opts Options) (tape.Value, error) {
	rest, lists := split(text, size)
	y := reader{opts: opts, lists: lists, allowance: opts.Expanded(len(text)), expanding: map[*yaml.Node]bool{}}
	root, err := y.stream(rest)
	if len(lists) > 0 && !IsRefusal(err) || errors.Is(err, errBadCut) {
		return decodeInBatches(text, len(text), opts)
	}
	return root, err
}

// reader copies a syntax tree to a tape, expanding aliases as it goes.
type reader struct {
	out       tape.Builder
	opts      Options
	allowance int                 // bytes that aliases may still add
	expanding map[*yaml.Node]bool // anchors that are being copied
	alias     *yaml.Node          // the outermost of their aliases
	scratch   []byte
	lists     cutLists // cut out by split, and not yet read
}

// stream reads the documents in a text, holding two at most.
func (y *reader) stream(text []byte) (tape.Value, error) {
	var last *yaml.Node
	for document, err := range documents(text, y.opts.Limits) {
		if err == nil && last != nil {
			if y.out.Depth() == 0 {
				y.out.Open(tape.Array)
			}
			err = y.value(last)
		}
		if err != nil {
			return tape.Value{}, err
		}
		last = document
	}
	if last == nil {
		return tape.Value{}, tape.ErrNoData
	}
	if err := y.value(last); err != nil {
		return tape.Value{}, err
	}
	if y.out.Depth() > 0 {
		y.out.Close()
	}
	return y.out.Value(), nil
}

// batch adds items that were cut out of the open list.
func (y *reader) batch(b batch) error {
	var items []*yaml.Node
	for list, err := range documents(b.text, y.opts.Limits) {
		if err != nil || items != nil {
			return errBadCut
		}
		shiftLines(list, b.line-1)
		items = list.Content
	}
	return y.elements(items)
}

// errBadCut means that a batch is not valid alone. Only the whole text can
// tell whether it is wrong, and where.
var errBadCut = errors.New("a batch of YAML is not a list")

func shiftLines(n *yaml.Node, lines int) {
	n.Line += lines
	for _, child := range n.Content {
		shiftLines(child, lines)
	}
}

func errorAt(n *yaml.Node, cause error) error {
	return &tape.SyntaxError{Line: n.Line, Column: n.Column, Err: unfitError{cause}}
}

// charge counts a node that an alias repeats against the expansion limit.
func (y *reader) charge(n *yaml.Node) error {
	const overhead = 8 // about what a value's punctuation and indentation take
	if len(y.expanding) == 0 {
		return nil
	}
	if y.allowance -= len(n.Value) + overhead; y.allowance < 0 {
		return errorAt(y.alias, y.opts.ExpansionError())
	}
	return nil
}

// follow calls visit with the node that an alias stands for.
func (y *reader) follow(alias *yaml.Node, visit func(*yaml.Node) error) error {
	switch {
	case y.expanding[alias.Alias]:
		return errorAt(alias, fmt.Errorf("the alias *%s is inside its own anchor, so it would never end", alias.Value))
	case len(y.expanding) >= y.opts.Depth():
		return errorAt(alias, y.opts.DepthError())
	case len(y.expanding) == 0:
		y.alias = alias
	}
	y.expanding[alias.Alias] = true
	defer delete(y.expanding, alias.Alias)
	return visit(alias.Alias)
}

func (y *reader) value(n *yaml.Node) error {
	if err := y.charge(n); err != nil {
		return err
	}
	if n.Kind == yaml.AliasNode {
		return y.follow(n, y.value)
	}
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains(knownTags, n.Tag) && !y.opts.Lenient {
		return errorAt(n, fmt.Errorf("the tag %s %w", n.Tag, ErrTag))
	}
	var batches []batch
	if at := [2]int{n.Line, n.Column}; n.Kind == yaml.SequenceNode && n.Style == 0 && y.lists[at] != nil {
		batches = y.lists[at]
		delete(y.lists, at)
		n.Line = batches[0].line
	}
	if y.opts.Positions {
		y.out.Mark(n.Line, n.Column)
	}
	if n.Kind == yaml.ScalarNode {
		return y.scalar(n)
	}
	if y.out.Depth() >= y.opts.Depth() {
		return errorAt(n, y.opts.DepthError())
	}
	defer y.out.Close()
	if n.Kind == yaml.MappingNode {
		y.out.Open(tape.Object)
		return y.members(n, nil)
	}
	y.out.Open(tape.Array)
	for _, b := range batches {
		if err := y.batch(b); err != nil {
			return err
		}
	}
	return y.elements(n.Content)
}

func (y *reader) elements(nodes []*yaml.Node) error {
	for _, element := range nodes {
		if err := y.value(element); err != nil {
			return err
		}
	}
	return nil
}
