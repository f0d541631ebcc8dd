// Package inplace edits a person's JSON, JSONC or TOML file, and keeps every byte
// that an edit does not name: comments, order, spacing and line ends.
//
// A [Document] is a tree of positions in the text. Edits are collected against
// those positions and made together by [Document.Bytes], so no two may overlap.
// [Document.Remove] takes out exactly what an insertion put in.
package inplace

import (
	"bytes"
	"slices"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Other Kind = iota // a number, a date, a boolean or null
	String
	Array
	Object
)

// A Node is a value. Nil stands for an absent one, and every method accepts it.
type Node struct {
	Kind     Kind
	Key      string // of a member
	Text     string // a string's content, or another scalar's spelling
	Parent   *Node
	Children []*Node

	span          // empty for a TOML table that has no braces
	lead   int    // where the member or element starts
	keys   []span // TOML repeats a table's key in each header and dotted key
	isLine bool   // a TOML pair on a line of its own, which needs no comma
}

type span struct{ start, end int }

// Get follows keys down through objects. Of repeated keys the last counts.
func (n *Node) Get(keys ...string) *Node {
	if len(keys) == 0 {
		return n
	}
	for _, member := range slices.Backward(n.Members()) {
		if member.Key == keys[0] {
			return member.Get(keys[1:]...)
		}
	}
	return nil
}

// Is reports whether n is present, and of a kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Members returns an object's members.
func (n *Node) Members() []*Node { return n.childrenOf(Object) }

// Elements returns an array's elements.
func (n *Node) Elements() []*Node { return n.childrenOf(Array) }

func (n *Node) childrenOf(kind Kind) []*Node {
	if !n.Is(kind) {
		return nil
	}
	return n.Children
}

// Str returns a scalar's Text, and "" for anything else.
func (n *Node) Str() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Strings returns the Text of each of an array's elements.
func (n *Node) Strings() []string {
	texts := make([]string, len(n.Elements()))
	for i, element := range n.Elements() {
		texts[i] = element.Text
	}
	return texts
}

// Path returns the keys that lead to a member.
func (n *Node) Path() []string {
	if n == nil || n.Parent == nil {
		return nil
	}
	return append(n.Parent.Path(), n.Key)
}

func (n *Node) add(child *Node) *Node {
	child.Parent, n.Children = n, append(n.Children, child)
	return child
}

// A Document is a parsed text, and the edits that are waiting.
type Document struct {
	Root *Node

	text    []byte
	newline string
	isTOML  bool
	edits   []edit
}

type edit struct {
	span
	text string
}

// Source returns a value as it is spelled in the text.
func (d *Document) Source(n *Node) string { return string(d.text[n.start:n.end]) }

// KeySource returns a member's key as it is first spelled in the text.
func (d *Document) KeySource(n *Node) string { return string(d.text[n.keys[0].start:n.keys[0].end]) }

// Bytes returns the text with the edits made.
func (d *Document) Bytes() []byte {
	slices.SortStableFunc(d.edits, func(a, b edit) int { return a.start - b.start })
	var out bytes.Buffer
	done := 0
	for _, e := range d.edits {
		out.Write(d.text[done:e.start])
		out.WriteString(e.text)
		done = e.end
	}
	out.Write(d.text[done:])
	return out.Bytes()
}
