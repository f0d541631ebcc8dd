package densecodec

import (
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// expander builds the document that a parser's nodes stand for. The parser has
// checked all but the depth that references and patterns add.
type expander struct {
	*parser
	maxDepth int
	text     []byte     // the template being filled
	places   []position // by node, if positions are wanted
	err      error
}

type position struct{ line, column int32 }

func (p *parser) expand(root uint32) (tape.Value, error) {
	x := expander{parser: p, maxDepth: p.opts.Depth()}
	if p.opts.Positions {
		x.locateNodes()
	}
	if x.node(root); x.err != nil {
		return tape.Value{}, x.err
	}
	return p.out.Value(), nil
}

// locateNodes takes one pass over the text, since nodes are in its order.
func (x *expander) locateNodes() {
	x.places = slices.Grow(x.places, len(x.nodes))
	here, offset := position{1, 1}, uint32(0)
	for _, n := range x.nodes {
		for ; offset < n.at; offset++ {
			if c := x.src[offset]; c == '\n' {
				here = position{here.line + 1, 1}
			} else if utf8.RuneStart(c) {
				here.column++
			}
		}
		x.places = append(x.places, here)
	}
}

func (x *expander) mark(index uint32) {
	if x.places != nil {
		x.out.Mark(int(x.places[index].line), int(x.places[index].column))
	}
}

func (x *expander) node(index uint32) {
	x.mark(index)
	switch n := &x.nodes[index]; n.form {
	case formArray, formObject:
		if !x.enter(tape.Kind(n.form), index) {
			return
		}
		for i := index + 1; i < n.b; i = x.next(i) {
			x.out.UniqueKey(tape.KeyID(x.nodes[i].label))
			x.node(i)
		}
		x.out.Close()
	case formRecord:
		frame := x.pushCells(n.a)
		for i := index + 1; i < n.b; i = x.next(i) {
			x.cells[frame+int(x.nodes[i].label-n.a)] = i
		}
		x.fill(n.a, index, frame-int(n.a))
		x.cells = x.cells[:frame]
	case formReference:
		x.node(n.a)
	case formEscaped:
		x.out.Scalar(tape.String, x.unescaped[n.a:n.b])
	default:
		x.out.Scalar(tape.Kind(n.form), x.src[n.a:n.b])
	}
}

// enter opens a container for a node, unless that is too deep or something was.
func (x *expander) enter(kind tape.Kind, index uint32) bool {
	if x.err == nil && x.out.Depth() == x.maxDepth {
		x.err = x.fail(int(x.nodes[index].at), x.opts.DepthError())
	}
	if x.err == nil {
		x.out.Open(kind)
	}
	return x.err == nil
}

// fill builds the object for a group of a record. The cell for slot i is x.cells[base+i].
func (x *expander) fill(group, record uint32, base int) {
	if !x.enter(tape.Object, record) {
		return
	}
	for i, end := group+1, x.slots[group].end; i < end; i = x.slots[i].end {
		s, cell := &x.slots[i], x.cells[base+int(i)]
		if cell == 0 && s.role == roleOpen || x.nodes[cell].form == formAbsent {
			continue
		}
		x.out.UniqueKey(s.key)
		switch {
		case cell != 0:
			x.node(cell)
		case s.role == roleShared:
			x.node(s.value.node)
		case s.role == roleGroup:
			x.mark(record)
			x.fill(i, record, base)
		default:
			x.mark(record)
			x.fillTemplate(s.parts, base)
		}
	}
	x.out.Close()
}

func (x *expander) fillTemplate(parts []part, base int) {
	last := len(parts) - 1
	x.text = x.text[:0]
	for i := range parts[:last] {
		value, _ := x.textOf(x.cells[base+int(parts[i].slot)])
		x.text = append(append(x.text, parts[i].text...), value...)
	}
	x.text = append(x.text, parts[last].text...)
	x.out.Scalar(tape.String, x.text)
}
