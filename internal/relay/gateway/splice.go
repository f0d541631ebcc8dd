package gateway

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A node is a value with its place in a request. The zero node is absent.
type node struct {
	rawjson.Value
	at int
}

func (n node) end() int { return n.at + len(n.Value) }

func (n node) isString() bool { return len(n.Value) > 0 && n.Value[0] == '"' }

func (n node) isTrue() bool { return string(n.Value) == "true" }

// An object is a node whose members have been found, so that to ask for several
// costs one pass over a long text.
type object struct {
	node
	members []rawjson.Child
}

func (n node) object() object {
	if n.IsArray() {
		return object{node: n}
	}
	const usual = 4
	return object{n, slices.AppendSeq(make([]rawjson.Child, 0, usual), n.Children())}
}

// objects returns an array's elements, or else the object that stands for an array of one.
func (n node) objects() (elements []object) {
	if !n.IsArray() {
		if only := n.object(); len(only.members) > 0 {
			return []object{only}
		}
		return nil
	}
	for child := range n.Children() {
		elements = append(elements, node{child.Value, n.at + child.Offset}.object())
	}
	return elements
}

// get returns the member that has one of some keys. Of two it takes the last, as
// most servers do.
func (o object) get(keys ...string) node {
	for _, member := range slices.Backward(o.members) {
		if slices.Contains(keys, member.Key) {
			return node{member.Value, o.at + member.Offset}
		}
	}
	return node{}
}

func (o object) str(key string) string { return o.get(key).Str() }

// An edit puts a text in the place of some bytes.
type edit struct {
	from, to int
	text     []byte
}

// edits do not overlap.
type edits []edit

func (e *edits) replace(n node, text []byte) { *e = append(*e, edit{n.at, n.end(), text}) }

// set replaces or adds a member of an object that has some.
func (e *edits) set(o object, key string, value []byte) {
	if old := o.get(key); old.Value != nil {
		e.replace(old, value)
	} else {
		e.extend(o.node, slices.Concat(rawjson.Quote(key), []byte(":"), value))
	}
}

// extend adds to the end of an array or an object that is not empty.
func (e *edits) extend(container node, text []byte) {
	at := container.end() - 1
	*e = append(*e, edit{at, at, slices.Concat([]byte(","), text)})
}

// cacheMarkers are the members that end a prefix for the provider to cache.
var cacheMarkers = []string{"cache_control", "prompt_cache_breakpoint"}

// remove takes some elements, but not all, out of an array. A cache marker on one
// moves to the nearest before it that may have one, or else to the first.
func (e *edits) remove(elements []object, gone []bool) {
	heir, marked := slices.Index(gone, false), make(map[int]bool)
	first := heir
	for i, element := range elements {
		switch {
		case !gone[i]:
			if !isDeferred(element) {
				heir = i
			}
			continue
		case i < first:
			*e = append(*e, edit{from: element.at, to: elements[i+1].at})
		default:
			*e = append(*e, edit{from: elements[i-1].end(), to: element.end()})
		}
		for _, key := range cacheMarkers {
			if to := elements[heir]; element.get(key).Present() && !to.get(key).Present() && !isDeferred(to) && !marked[heir] && len(to.members) > 0 {
				marked[heir] = true
				e.set(to, key, element.get(key).Value)
			}
		}
	}
}

// apply returns the edited text, or nil if there are no edits.
func (e edits) apply(text []byte) []byte {
	if len(e) == 0 {
		return nil
	}
	slices.SortStableFunc(e, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	parts, copied := make([][]byte, 0, 2*len(e)+1), 0
	for _, edit := range e {
		parts, copied = append(parts, text[copied:edit.from], edit.text), edit.to
	}
	return slices.Concat(append(parts, text[copied:])...)
}
