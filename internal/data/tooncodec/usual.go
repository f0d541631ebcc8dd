package tooncodec

import (
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// The encoder's shortcuts copy values that the parser has already looked at, in
// moves of a fixed size. They stop at any other, or when the buffer is nearly full.

var blankLine = [64]byte([]byte("\n                                                               "))

// spillEvery is how much a shortcut writes before the output may be flushed.
const spillEvery = 16 << 10

// A shortKey is a key as TOON writes it with ": ", in the form that is quickest to copy.
// Its last byte is its size, which is 0 until it is known, or if it does not fit.
type shortKey [32]byte

const sizeByte = len(shortKey{}) - 1

// An objectStack has the objects that [encoder.fields] has open.
type objectStack struct {
	ends [16]int32 // the index after each
	top  int
}

// usualFields writes members from node i on, going into and out of objects. Each
// starts a line with the indentation of the innermost, unless it is first. It
// returns the next member, and whether that is still first.
//
// With no call in it, the loop keeps its variables in registers.
func (e *encoder) usualFields(i int, open *objectStack, indent int, first bool) (int, bool) {
	const most = 64 + 32 + 32 + 1 // indentation, a key, and what a value may write past its size
	if cap(e.Buf)-len(e.Buf) <= most {
		return i, first
	}
	source, nodes, keys, start := e.doc.Source(), e.doc.Nodes(), e.shortKeys, vector.Uncheck(e.Buf)
	out, room := start.From(len(e.Buf)), min(cap(e.Buf)-len(e.Buf), spillEvery)-most
	lead := 1 + indent
	if first {
		lead = 0
	}
	for room > 0 && indent < len(blankLine) {
		member := &nodes[i]
		key := &keys[member.KeyID()]
		if key[sizeByte] == 0 {
			break
		}
		if out.Set32(0, vector.Uncheck(blankLine[:])); lead > 32 {
			out.Set32(32, vector.Uncheck(blankLine[32:]))
		}
		out.Set32(lead, vector.Uncheck(key[:]))
		size := lead + int(key[sizeByte])
		if member.IsScalar() {
			from, length, ok := member.Copyable(source)
			if !ok || length > room {
				break
			}
			out.From(size).Copy(vector.Uncheck(source).From(from), length)
			size += length
		} else {
			if member.Kind() == tape.Array || mayBeKeyedTable(nodes, i) || open.top == len(open.ends)-1 {
				break
			}
			open.top++
			open.ends[open.top&15], indent, size = int32(member.After(i)), indent+e.indent, size-len(" ")
		}
		out, room, i = out.From(size), room-size, i+1
		for ; open.top > 0 && i == int(open.ends[open.top&15]); open.top-- {
			indent -= e.indent
		}
		if lead = 1 + indent; i == int(open.ends[0]) {
			break
		}
	}
	e.Buf = e.Buf[:out.After(start)]
	return i, lead == 0
}

// mayBeKeyedTable reports whether the object at an index starts with two objects of one length.
func mayBeKeyedTable(nodes []tape.Node, i int) bool {
	return nodes[i].Len() > 1 && nodes[i+1].HasSameWidth(nodes[nodes[i+1].After(i+1)])
}

// usualCells is [encoder.cells] for the first nodes, and returns the rest.
func (e *encoder) usualCells(nodes []tape.Node) []tape.Node {
	source, out, n, last := e.doc.Source(), vector.Uncheck(e.Buf), len(e.Buf), cap(e.Buf)-(32+1)
	for i := range nodes {
		if cell := &nodes[i]; cell.IsScalar() {
			start, size, ok := cell.Copyable(source)
			if !ok || n+size > last {
				e.Buf = e.Buf[:n]
				return nodes[i:]
			}
			out.From(n).Copy(vector.Uncheck(source).From(start), size)
			out.SetByte(n+size, e.delimiter)
			n += size + 1
		}
	}
	e.Buf = e.Buf[:n]
	return nil
}
