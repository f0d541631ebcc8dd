package tooncodec

import (
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// The encoder's shortcuts copy values that the parser has already looked at, in
// moves of a fixed size. They stop at any other, or when the buffer is nearly full.

var blankLine = []byte("\n                                                               ")

// usualFields writes members from node i on, going into and out of objects, whose
// ends it keeps. A member's depth is the base plus their number, and it starts
// a line unless it is first. All three are returned as they stand at the next.
func (e *encoder) usualFields(i int, ends []int, base int, first bool) (int, []int, bool) {
	const most = 64 + 32 + 32 + 2 // indentation, a key, and what a value may write past its size
	source, nodes := e.doc.Source(), e.doc.Nodes()
	out, n, last := vector.Uncheck(e.Buf), len(e.Buf), min(cap(e.Buf), len(e.Buf)+spillEvery)-most
	end, indent := ends[len(ends)-1], (base+len(ends))*e.indent
	for {
		for i == end {
			if ends = ends[:len(ends)-1]; len(ends) == 0 {
				e.Buf = e.Buf[:n]
				return i, ends, false
			}
			end, indent = ends[len(ends)-1], indent-e.indent
		}
		member := nodes[i]
		key := e.keySpans[member.KeyID()]
		if key.end == 0 {
			key = e.spell(member.KeyID())
		}
		if n > last || indent >= 64 || key.end-key.start > 32 {
			break
		}
		at := n
		if !first {
			if out.Set32(at, vector.Uncheck(blankLine)); indent >= 32 {
				out.Set32(at+32, vector.Uncheck(blankLine).From(32))
			}
			at += 1 + indent
		}
		out.Set32(at, vector.Uncheck(e.keyText).From(int(key.start)))
		at += int(key.end - key.start)
		if member.IsScalar() {
			start, size, ok := member.Usual(source)
			if ok && n+size <= last {
				out.From(at).Copy(vector.Uncheck(source).From(start), size)
			} else if size = e.copyWords(out.From(at), member, last-n); size == 0 {
				break
			}
			n = at + size
		} else {
			mayBeTable := member.Len() > 1 && nodes[i+1].Kind() == tape.Object
			if member.Kind() == tape.Array || mayBeTable {
				break
			}
			ends = append(ends, member.After(i))
			end, indent, n = member.After(i), indent+e.indent, at-len(" ")
		}
		i, first = i+1, false
	}
	e.Buf = e.Buf[:n]
	return i, ends, first
}

// spillEvery is how much a shortcut writes before the output may be flushed.
const spillEvery = 16 << 10

// usualCells is [encoder.cells] for the first nodes, and returns the rest.
func (e *encoder) usualCells(nodes []tape.Node) []tape.Node {
	source, out, n, last := e.doc.Source(), vector.Uncheck(e.Buf), len(e.Buf), cap(e.Buf)-(32+3)
	for i, cell := range nodes {
		if !cell.IsScalar() {
			continue
		}
		start, size, ok := cell.Usual(source)
		if ok && n+size <= last {
			out.From(n).Copy(vector.Uncheck(source).From(start), size)
		} else if size = e.copyWords(out.From(n), cell, last-n); size == 0 {
			e.Buf = e.Buf[:n]
			return nodes[i:]
		}
		out.SetByte(n+size, e.delimiter)
		n += size + 1
	}
	e.Buf = e.Buf[:n]
	return nil
}

// copyWords writes a plain string that needs no quotes, if it fits, and returns
// its size. For any other scalar it returns 0.
func (e *encoder) copyWords(out vector.Unchecked, n tape.Node, room int) int {
	if !n.IsPlain() || n.Kind() != tape.String || n.TextSize() > room || !e.doc.HasMargin(n) || isAmbiguous(e.doc.Text(n)) {
		return 0
	}
	out.Copy(e.doc.TextStart(n), n.TextSize())
	return n.TextSize()
}
