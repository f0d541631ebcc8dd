package gateway

import (
	"iter"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A node is a value with its place in a request. The zero node is absent.
type node struct {
	rawjson.Value
	in    *document
	index int32
}

type document struct {
	text   rawjson.Value
	places []rawjson.Place
}

// outline returns the root of a text, which is absent if that is not JSON.
func outline(text rawjson.Value) node {
	const depth = 8 // of the members of a Gemini result, in a wrapped request
	if d := (&document{text, text.Outline(depth)}); d.places != nil {
		return d.node(0)
	}
	return node{}
}

func (d *document) node(index int32) node {
	p := d.places[index]
	return node{d.text[p.Start:p.End:p.End], d, index}
}

func (d *document) key(index int32) rawjson.Value {
	return d.text[d.places[index].KeyStart:d.places[index].KeyEnd]
}

func (n node) start() int { return int(n.in.places[n.index].Start) }

func (n node) end() int { return n.start() + len(n.Value) }

func (n node) opens(c byte) bool { return len(n.Value) > 0 && n.Value[0] == c }

func (n node) isString() bool { return n.opens('"') }

func (n node) isTrue() bool { return string(n.Value) == "true" }

func (n node) hasMembers() bool { return n.opens('{') && n.in.places[n.index].Next > n.index+1 }

// children yields the indexes of an array's elements or an object's members.
func (n node) children() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		places := n.in.places
		for i := n.index + 1; i < places[n.index].Next && yield(i); {
			i = places[i].Next
		}
	}
}

// elements yields an array's, or else the object that stands for an array of one.
func (n node) elements() iter.Seq[node] {
	return func(yield func(node) bool) {
		if n.hasMembers() {
			yield(n)
		} else if n.opens('[') {
			for i := range n.children() {
				if !yield(n.in.node(i)) {
					return
				}
			}
		}
	}
}

// get returns the member that has one of some keys, spelled with no escapes. Of two it
// takes the last, as most servers do.
func (n node) get(keys ...string) (member node) {
	if !n.opens('{') {
		return member
	}
	for i := range n.children() {
		quoted := n.in.key(i)
		for _, key := range keys {
			if string(quoted[1:len(quoted)-1]) == key {
				member = n.in.node(i)
			}
		}
	}
	return member
}

func (n node) str(key string) string { return n.get(key).Str() }

// onlyKey returns the first key of an object that has members, and whether it has no other.
func (n node) onlyKey() (key string, isOnly bool) {
	first := n.index + 1
	return n.in.key(first).Str(), n.in.places[first].Next == n.in.places[n.index].Next
}
