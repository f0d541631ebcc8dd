package pager

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Data pages documents, and the words around them.
//
// It sees a result as an envelope and some lists. Record n is the n-th child of
// every list, so several lists get a fair share and parallel arrays keep in step.
// The envelope goes with the first record. A page is whole records or, where one
// is too large, some of its atoms: the scalars in it, of which a string can be cut
// again. Whatever a page holds stands in its place in the document.
type Data struct {
	parts    []Part
	lists    []list
	envelope []pick
	records  int
}

// A pick is a value on a page, or some of a string.
type pick struct {
	part     int
	value    tape.Value
	from, to int  // the bytes of a string that is cut; otherwise both are 0
	bare     bool // the value is a list, and only the children that are picked go in it
}

// NewData prepares parts for a budget, which must be the same for all pages.
func NewData(parts []Part, budget int) *Data {
	d := &Data{parts: slices.Clone(parts), lists: findLists(parts, budget)}
	lists := d.lists
	for i, part := range d.parts {
		if !part.Value.Exists() {
			var b tape.Builder
			b.Scalar(tape.String, part.Text)
			d.envelope = append(d.envelope, pick{part: i, value: b.Value()})
		} else {
			lists = d.addEnvelope(i, part.Value, lists)
		}
	}
	for _, l := range d.lists {
		d.records = max(d.records, len(l.children))
	}
	return d
}

// addEnvelope picks all of v but the lists, which are in document order, and returns those after it.
func (d *Data) addEnvelope(part int, v tape.Value, lists []list) []list {
	switch {
	case len(lists) == 0 || lists[0].part != part || lists[0].value.Index() >= v.Index()+v.Size():
		d.envelope = append(d.envelope, pick{part: part, value: v})
	case lists[0].value == v:
		if v.Len() == 0 {
			d.envelope = append(d.envelope, pick{part: part, value: v})
		}
		return lists[1:]
	default:
		for child := range v.Children() {
			lists = d.addEnvelope(part, child, lists)
		}
	}
	return lists
}

// Lists describes the longest lists, as in ".items has 57". A document that is
// just one list needs no description.
func (d *Data) Lists() (described []string) {
	const most = 8
	longest := slices.SortedStableFunc(slices.Values(d.lists), func(a, b list) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, l := range longest[:min(len(longest), most)] {
		if path := l.value.Path(); path != "" {
			described = append(described, fmt.Sprintf(".%s has %d", path, len(l.children)))
		}
	}
	return described
}

// Cut returns the page that a request asks for.
func (d *Data) Cut(r Request) Page {
	total := max(d.records, 1)
	from := min(r.From.Offset, total)
	available := total - from
	if r.Limit > 0 {
		available = min(available, r.Limit)
	}
	if available == 0 {
		return d.whole(r, from, from)
	}
	if r.From == (Cursor{Offset: from}) {
		n := r.most(available, func(n int) int {
			if !MightFit(size(d.picks(r, from, from+n)), r.Budget) {
				return tooDear
			}
			return r.Price(d.whole(r, from, from+n))
		})
		if n > 0 {
			return d.whole(r, from, from+n)
		}
	}
	return d.inside(r, from)
}

func size(picks []pick) (bytes int) {
	for _, p := range picks {
		if p.to > 0 {
			bytes += p.to - p.from
		} else {
			bytes += p.value.Bytes()
		}
	}
	return bytes
}

// picks returns some whole records. With no budget to save, each page has the envelope.
func (d *Data) picks(r Request, from, to int) (picks []pick) {
	if from == 0 || r.Budget == 0 {
		picks = slices.Clone(d.envelope)
	}
	for _, l := range d.lists {
		for _, child := range l.children[min(from, len(l.children)):min(to, len(l.children))] {
			picks = append(picks, pick{part: l.part, value: child})
		}
	}
	return picks
}

func (d *Data) whole(r Request, from, to int) Page {
	total := max(d.records, 1)
	page := Page{Total: total, Offset: from, Kept: to - from}
	if page.Kept == total {
		for i, part := range d.parts {
			page.Pieces = append(page.Pieces, Piece{i, part.Text, part.Value, true})
		}
		return page
	}
	picks := d.picks(r, from, to)
	if from == to && r.Budget == 0 {
		for _, l := range d.lists {
			picks = append(picks, pick{part: l.part, value: l.value, bare: true})
		}
	}
	if page.Pieces, page.Summary = d.assemble(picks), span("records", from, to, d.records); len(d.lists) > 1 {
		page.Summary += " in each list"
	}
	if to < total {
		page.Next = &Cursor{Offset: to}
	}
	return page
}

// assemble builds each part's piece from what is picked of it.
func (d *Data) assemble(picks []pick) (pieces []Piece) {
	picks = slices.SortedFunc(slices.Values(picks), func(a, b pick) int {
		return cmp.Or(cmp.Compare(a.part, b.part), cmp.Compare(a.value.Index(), b.value.Index()))
	})
	for len(picks) > 0 {
		first := picks[0]
		piece, root := Piece{Part: first.part}, d.parts[first.part].Value
		if piece.Whole = first.to == 0 && !first.bare && first.value.Index() == 0; !root.Exists() {
			piece.Text, picks = first.text(), picks[1:]
		} else if piece.Whole {
			piece.Value, picks = root, picks[1:]
		} else {
			var b tape.Builder
			picks = prune(&b, first.part, root, picks)
			piece.Value = b.Value()
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

func (p pick) text() []byte {
	if p.to == 0 {
		return p.value.Text()
	}
	return p.value.Text()[p.from:p.to]
}

// prune copies the picks that are in v, the first of which is, and returns the others.
func prune(b *tape.Builder, part int, v tape.Value, picks []pick) []pick {
	if first := picks[0]; first.value == v {
		if first.to > 0 {
			b.Scalar(tape.String, first.text())
		} else if first.bare {
			b.Open(v.Kind())
			b.Close()
		} else {
			tape.Emit(b, v)
		}
		return picks[1:]
	}
	b.Open(v.Kind())
	defer b.Close()
	for child := range v.Children() {
		if len(picks) == 0 || picks[0].part != part || picks[0].value.Index() >= v.Index()+v.Size() {
			break
		} else if picks[0].value.Index() >= child.Index()+child.Size() {
			continue
		}
		if v.Kind() == tape.Object {
			b.Key(child.Key())
		}
		picks = prune(b, part, child, picks)
	}
	return picks
}
