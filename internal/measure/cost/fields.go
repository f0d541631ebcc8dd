package cost

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Field is what one field costs in compact JSON, over all the records.
type Field struct {
	Path   string  `json:"path"` // as a policy's Fields and Omit take it
	Tokens int     `json:"tokens"`
	Share  float64 `json:"share"` // of all the tokens, from 0 to 1
}

// Profile finds where the tokens of one or many documents go. The zero Profile
// is ready. It is not safe for concurrent use.
//
// It cuts the compact JSON just inside the opening quote of each key, where
// tokenizers cut it too, and charges each piece to that key's path. So one pass
// prices every path, and the prices add up to the document's, give or take a
// token at keys that do not start with a letter.
type Profile struct {
	record   pathNode // what is in the records
	envelope pathNode // the rest, with no paths below it
	paths    int
}

// maxPaths bounds a profile's memory. Keys beyond it are charged to the wildcard.
const maxPaths = 50_000

type pathNode struct {
	children map[string]*pathNode
	tokens   int // its own, without its children's
	objects  int // how many have stood here
	members  int // how many those had in all
}

// Add charges a document's tokens to the paths in its records.
func (p *Profile) Add(v tape.Value, counter policy.Counter) {
	w := profiler{Profile: p, counter: counter, list: policy.FindRecords(v).In, owner: &p.envelope}
	if w.list.Exists() {
		w.value(v, &p.envelope)
	} else {
		w.value(v, &p.record)
	}
	w.cut(nil)
}

type profiler struct {
	*Profile
	counter policy.Counter
	list    tape.Value
	piece   []byte
	owner   *pathNode // of the piece
}

// cut charges the piece so far, and starts one for a new owner.
func (w *profiler) cut(next *pathNode) {
	w.owner.tokens += w.counter.Count(w.piece)
	w.piece, w.owner = w.piece[:0], next
}

func (w *profiler) value(v tape.Value, at *pathNode) {
	if v.Len() == 0 {
		w.piece = tape.AppendJSON(w.piece, v)
		return
	}
	if v == w.list {
		at = &w.record
	}
	if v.Kind() == tape.Object {
		w.object(v, at)
		return
	}
	separator := byte('[')
	for element := range v.Children() {
		w.piece, separator = append(w.piece, separator), ','
		if element.IsScalar() && w.owner != at {
			w.cut(at)
		}
		w.value(element, at)
	}
	w.piece = append(w.piece, ']')
}

func (w *profiler) object(v tape.Value, at *pathNode) {
	isMap := policy.IsMap(v)
	at.objects, at.members = at.objects+1, at.members+v.Len()
	separator := byte('{')
	for member := range v.Children() {
		node := at
		switch {
		case v == w.list || at == &w.envelope:
		case isMap:
			node = w.child(at, []byte(policy.Wildcard))
		default:
			node = w.child(at, member.Key())
		}
		w.piece, separator = append(w.piece, separator, '"'), ','
		w.cut(node)
		w.piece = append(tape.AppendQuoted(w.piece, member.Key()), ':')
		w.piece = w.piece[:copy(w.piece, w.piece[len(`"`):])]
		w.value(member, node)
	}
	w.piece = append(w.piece, '}')
}

func (p *Profile) child(parent *pathNode, key []byte) *pathNode {
	if node := parent.children[string(key)]; node != nil {
		return node
	}
	if p.paths >= maxPaths && string(key) != policy.Wildcard {
		return p.child(parent, []byte(policy.Wildcard))
	}
	if parent.children == nil {
		parent.children = make(map[string]*pathNode)
	}
	node := new(pathNode)
	parent.children[string(key)] = node
	p.paths++
	return node
}

func (n *pathNode) total() int {
	tokens := n.tokens
	for _, child := range n.children {
		tokens += child.total()
	}
	return tokens
}

// Top returns the n costliest fields, of which none is inside another. They are
// the records' own fields, except that one with over half of all the tokens
// gives way to its parts: to name it would say nothing.
func (p *Profile) Top(n int) []Field {
	const maxSteps = 8
	total := p.record.total() + p.envelope.tokens
	fields := field{nodes: []*pathNode{&p.record}}.parts("")
	for step := 1; step < maxSteps && len(fields) > 0 && 2*fields[0].tokens > total; step++ {
		parts := fields[0].parts(fields[0].path + ".")
		if len(parts) == 0 || len(parts) == 1 && len(parts[0].parts("")) == 0 {
			break // its only part would say no more
		}
		fields = sortFields(append(parts, fields[1:]...))
	}
	costs := make([]Field, min(n, len(fields)))
	for i := range costs {
		costs[i] = fields[i].cost(total)
	}
	return costs
}

// Tree is a field with the fields inside it, the costliest first.
type Tree struct {
	Field
	Parts []Tree `json:"parts,omitempty"`
}

// Tree returns the records' fields and their parts, up to n in all. The
// shallower are taken first.
func (p *Profile) Tree(n int) []Tree {
	type branch struct {
		field
		prefix string
		parts  *[]Tree
	}
	total := p.record.total() + p.envelope.tokens
	var top []Tree
	for queue := []branch{{field{nodes: []*pathNode{&p.record}}, "", &top}}; len(queue) > 0 && n > 0; queue = queue[1:] {
		parts := queue[0].field.parts(queue[0].prefix)
		trees := make([]Tree, min(n, len(parts)))
		for i := range trees {
			trees[i].Field = parts[i].cost(total)
			queue = append(queue, branch{parts[i], parts[i].path + ".", &trees[i].Parts})
		}
		*queue[0].parts, n = trees, n-len(trees)
	}
	return top
}

// A field is the nodes that one path stands for: several, below a wildcard.
type field struct {
	path   string
	tokens int
	nodes  []*pathNode
}

func (f field) cost(total int) Field {
	return Field{Path: f.path, Tokens: f.tokens, Share: float64(f.tokens) / float64(max(total, 1))}
}

// parts returns the fields directly inside f, the costliest first.
func (f field) parts(prefix string) []field {
	byKey := make(map[string]field)
	all := field{path: prefix + policy.Wildcard}
	objects, members := 0, 0
	for _, node := range f.nodes {
		objects, members = objects+node.objects, members+node.members
		for key, child := range node.children {
			tokens, part := child.total(), byKey[key]
			byKey[key] = field{prefix + key, part.tokens + tokens, append(part.nodes, child)}
			all.tokens, all.nodes = all.tokens+tokens, append(all.nodes, child)
		}
	}
	// Keys are data if most objects here looked like maps, or if, taken
	// together, they have many times the keys that each one has.
	const manyKeys, variety = 32, 4
	varied := prefix != "" && len(byKey) >= manyKeys && len(byKey)*objects > variety*members
	if varied || 2*byKey[policy.Wildcard].tokens > all.tokens {
		return []field{all}
	}
	parts := make([]field, 0, len(byKey))
	for _, part := range byKey {
		parts = append(parts, part)
	}
	return sortFields(parts)
}

func sortFields(fields []field) []field {
	slices.SortFunc(fields, func(a, b field) int {
		return cmp.Or(cmp.Compare(b.tokens, a.tokens), cmp.Compare(a.path, b.path))
	})
	return fields
}
