package tape

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// AppendJSON appends v as compact JSON: what JavaScript prints, but with the
// source's digits and key order.
func AppendJSON(dst []byte, v Value) []byte {
	d := v.doc
	n := d.nodes[v.index]
	switch kind := Kind(n.meta & kindMask); {
	case kind == String && n.meta&ownText != 0:
		return AppendQuoted(dst, v.Text())
	case kind == String: // in the source as it should be, quotes included
		return append(dst, d.Quoted(n)...)
	case kind < Array:
		return append(dst, v.Text()...)
	case n.a == 0:
		return append(dst, opener[kind], closer[kind])
	default:
		separator := opener[kind]
		for i := int(v.index) + 1; i < int(n.b); separator = ',' {
			child := d.nodes[i]
			dst = AppendShort(append(dst, separator), d.keys.quoted(child.KeyID()))
			switch {
			case child.Kind() < String:
				dst = AppendShort(dst, d.Text(child))
			case child.Kind() == String && child.meta&ownText == 0:
				dst = AppendShort(dst, d.Quoted(child))
			default:
				dst = AppendJSON(dst, d.Value(i))
			}
			i = child.After(i)
		}
		return append(dst, closer[kind])
	}
}

var (
	opener = [...]byte{Array: '[', Object: '{'}
	closer = [...]byte{Array: ']', Object: '}'}
)

// JSONWriter is the [Sink] that writes JSON as it arrives, laid out as
// JavaScript does it. Flush it at the end.
type JSONWriter struct {
	Output
	Indent int // spaces per level; 0 is compact

	closers  []byte
	started  bool // the innermost container has a child
	afterKey bool
}

// Reset prepares w for another document, keeping its memory.
func (w *JSONWriter) Reset(out Output, indent int) {
	*w = JSONWriter{Output: out, Indent: indent, closers: w.closers[:0]}
}

// Room returns all of the buffer's capacity, for a caller that writes compact JSON
// into it and then calls Resume. It must close whatever it opens.
func (w *JSONWriter) Room() []byte {
	const least = 16 << 10
	w.Spill()
	w.Buf = slices.Grow(w.Buf, least)
	return w.Buf[:cap(w.Buf)]
}

// Started reports whether the next value or key needs a comma before it.
func (w *JSONWriter) Started() bool { return w.started && !w.afterKey }

// Resume takes the buffer back after Room, and what Started should now say.
func (w *JSONWriter) Resume(buf []byte, started bool) {
	w.Buf, w.started, w.afterKey = buf, started, false
}

func (w *JSONWriter) separate() {
	if w.started {
		w.Buf = append(w.Buf, ',')
	}
	w.started = true
	if w.Indent > 0 && len(w.closers) > 0 {
		w.Newline(w.Indent * len(w.closers))
	} else {
		w.Spill()
	}
}

// Key implements [Sink].
func (w *JSONWriter) Key(name []byte) {
	w.separate()
	w.Buf = append(AppendQuoted(w.Buf, name), ':')
	if w.Indent > 0 {
		w.Buf = append(w.Buf, ' ')
	}
	w.afterKey = true
}

// Scalar implements [Sink].
func (w *JSONWriter) Scalar(kind Kind, text []byte) {
	if !w.afterKey {
		w.separate()
	}
	if w.afterKey = false; kind == String {
		w.Buf = AppendQuoted(w.Buf, text)
	} else {
		w.Buf = append(w.Buf, text...)
	}
}

// QuotedKey is the fast form of Key, for a key as [Interner.Key] quotes it.
func (w *JSONWriter) QuotedKey(quoted []byte) {
	w.afterKey = true
	if w.Indent > 0 {
		w.separate()
		w.Buf = append(AppendShort(w.Buf, quoted), ' ')
		return
	}
	buf := w.Buf
	if w.started {
		buf = append(buf, ',')
	}
	w.Buf, w.started = AppendShort(buf, quoted), true
	w.Spill()
}

// PlainMember is QuotedKey and Scalar in one step, for text that needs no
// further escapes. That is most of a conversion's work.
func (w *JSONWriter) PlainMember(quoted []byte, kind Kind, text []byte) {
	const short = 31 // a mask, which tells the compiler that the offsets below are in range
	start := len(w.Buf)
	if w.Indent > 0 || len(quoted)|len(text) > short || cap(quoted) <= short || cap(text) <= short || cap(w.Buf)-start < 128 {
		w.QuotedKey(quoted)
		w.PlainScalar(kind, text)
		return
	}
	// Fixed-size moves, with each piece overwriting the excess of the one before.
	room, n, quotes := (*[128]byte)(w.Buf[start:start+128]), 0, 0
	if w.started {
		n = 1
	}
	if kind == String {
		quotes = 1
	}
	room[0], w.started = ',', true
	vector.Move32((*[32]byte)(room[n:]), (*[32]byte)(quoted[:32]))
	n += len(quoted) & short
	room[n] = '"'
	vector.Move32((*[32]byte)(room[n+quotes:]), (*[32]byte)(text[:32]))
	n += quotes + len(text)&short
	room[n] = '"'
	w.Buf = w.Buf[:start+n+quotes]
}

// PlainScalar is Scalar for text that needs no further escapes.
func (w *JSONWriter) PlainScalar(kind Kind, text []byte) {
	buf := w.Buf
	switch {
	case w.afterKey:
		w.afterKey = false
	case w.started && w.Indent == 0 && len(buf) < outputChunk:
		buf = append(buf, ',')
	default:
		w.separate()
		buf = w.Buf
	}
	if kind == String {
		w.Buf = append(AppendShort(append(buf, '"'), text), '"')
	} else {
		w.Buf = AppendShort(buf, text)
	}
}

// Open implements [Sink].
func (w *JSONWriter) Open(kind Kind) {
	if !w.afterKey {
		w.separate()
	}
	w.Buf = append(w.Buf, opener[kind])
	w.closers = append(w.closers, closer[kind])
	w.started, w.afterKey = false, false
}

// Close implements [Sink].
func (w *JSONWriter) Close() {
	depth := len(w.closers) - 1
	if w.Indent > 0 && w.started {
		w.Newline(w.Indent * depth)
	}
	w.Buf = append(w.Buf, w.closers[depth])
	w.closers, w.started = w.closers[:depth], true
	w.Spill()
}
