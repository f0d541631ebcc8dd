package inplace

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

const maxDepth = 1000

// parsable returns a copy of a text with the same positions, and no byte order mark.
func parsable(text []byte) []byte {
	const mark = "\ufeff"
	text = slices.Clone(text)
	if bytes.HasPrefix(text, []byte(mark)) {
		copy(text, "   ")
	}
	return text
}

// IsBlank reports whether a text holds nothing, as a file that was only touched does.
func IsBlank(text []byte) bool { return len(bytes.TrimSpace(parsable(text))) == 0 }

// ParseJSON reads JSON, which may have comments and trailing commas. Its error
// starts with name, and the line and column.
func ParseJSON(name string, text []byte) (*Document, error) {
	clean := parsable(text)
	if _, _, err := (&rawjson.Skimmer{MaxDepth: maxDepth}).End(bytes.TrimSpace(clean)); errors.Is(err, tape.ErrDepth) {
		return nil, fmt.Errorf("%s: values nest more than %d deep", name, maxDepth)
	}
	if lastLine := clean[bytes.LastIndexByte(clean, '\n')+1:]; bytes.Contains(lastLine, []byte("//")) {
		clean = append(clean, '\n') // or a comment there would count as cut short
	}
	root, err := hujson.Parse(clean)
	if err != nil {
		var line, column int
		if _, unplaced := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); unplaced != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return nil, fmt.Errorf("%s:%d:%d: %w", name, line, column, errors.Unwrap(err))
	}
	return &Document{Root: fromJSON(root), text: text, newline: newlineOf(text)}, nil
}

func fromJSON(v hujson.Value) *Node {
	n := &Node{span: span{v.StartOffset, v.EndOffset}, lead: v.StartOffset}
	switch value := v.Value.(type) {
	case hujson.Literal:
		if n.Text = value.String(); value.Kind() == '"' {
			n.Kind = String
		}
	case *hujson.Array:
		n.Kind = Array
		for _, element := range value.Elements {
			n.add(fromJSON(element))
		}
	case *hujson.Object:
		n.Kind = Object
		for _, member := range value.Members {
			key, child := fromJSON(member.Name), n.add(fromJSON(member.Value))
			child.Key, child.keys, child.lead = key.Text, []span{key.span}, key.start
		}
	}
	return n
}

// ParseTOML reads TOML. Its error starts with name, and the line and column.
func ParseTOML(name string, text []byte) (*Document, error) {
	clean := parsable(text)
	// The parser that gives positions knows only the grammar, and would let a key be set twice.
	if err := toml.Unmarshal(clean, new(any)); err != nil {
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := placed.Position()
			return nil, fmt.Errorf("%s:%d:%d: %w", name, line, column, err)
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := tomlReader{&Document{Root: &Node{Kind: Object}, text: text, newline: newlineOf(text), isTOML: true}, make(map[memberKey]*Node)}
	var parser unstable.Parser
	parser.Reset(clean)
	for table := r.Root; parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			r.pair(table, expression).isLine = true
		} else {
			table = r.descend(r.Root, expression.Key()) // the tables of an array merge into one
		}
	}
	return r.Document, parser.Error()
}

type tomlReader struct {
	*Document
	members map[memberKey]*Node
}

type memberKey struct {
	table *Node
	key   string
}

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

// descend returns the node that a dotted key names, and makes those that are missing.
func (r tomlReader) descend(n *Node, key unstable.Iterator) *Node {
	for lead := -1; key.Next(); {
		part, name := spanOf(key.Node()), memberKey{n, string(key.Node().Data)}
		if lead < 0 {
			lead = part.start
		}
		if r.members[name] == nil {
			r.members[name] = n.add(&Node{Kind: Object, Key: name.key})
		}
		n = r.members[name]
		n.keys, n.lead = append(n.keys, part), lead
	}
	return n
}

func (r tomlReader) pair(table *Node, pair *unstable.Node) *Node {
	n := r.descend(table, pair.Key())
	equals := r.skipFiller(n.keys[len(n.keys)-1].end)
	r.value(n, pair.Value(), r.skipFiller(equals+1))
	return n
}

// value fills in a node. The parser gives no position for an array, nor the end
// of an inline table, but only filler and commas lie between those and their contents.
func (r tomlReader) value(n *Node, v *unstable.Node, start int) {
	next := func(at int) int {
		if at = r.skipFiller(at); r.text[at] == ',' {
			return r.skipFiller(at + 1)
		}
		return at
	}
	switch v.Kind {
	case unstable.Array, unstable.InlineTable:
		at := r.skipFiller(start + 1)
		for children := v.Children(); children.Next(); {
			if v.Kind == unstable.InlineTable {
				at = next(r.pair(n, children.Node()).end)
				continue
			}
			element := n.add(&Node{Kind: Object, lead: at})
			r.value(element, children.Node(), at)
			at = next(element.end)
		}
		if n.span = (span{start, at + 1}); v.Kind == unstable.Array {
			n.Kind = Array
		}
	case unstable.String:
		n.Kind, n.span, n.Text = String, spanOf(v), string(v.Data)
	default:
		n.Kind, n.span, n.Text = Other, spanOf(v), string(v.Data)
	}
}
