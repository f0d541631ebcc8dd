package pager

import (
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// longString is the size from which a string is cut rather than put off to the next page.
const longString = 256

// atoms returns the scalars and empty containers of a record. Its own long strings
// come last, so that a page of an issue has its state before the rest of its body.
func (d *Data) atoms(r Request, record int) (atoms []pick, beforeRecord int) {
	var long []pick
	var visit func(p pick, inArray bool)
	visit = func(p pick, inArray bool) {
		switch v := p.value; {
		case v.Is(tape.String) && len(v.Text()) >= longString && !inArray && d.parts[p.part].Value.Exists():
			long = append(long, p)
		case v.Len() == 0:
			atoms = append(atoms, p)
		default:
			for child := range v.Children() {
				visit(pick{part: p.part, value: child}, inArray || v.Is(tape.Array))
			}
		}
	}
	for i, p := range d.picks(r, record, record+1) {
		if visit(p, false); record == 0 && i < len(d.envelope) {
			beforeRecord = len(atoms)
		}
	}
	return append(atoms, long...), beforeRecord
}

// A cutter cuts one page from inside a record.
type cutter struct {
	*Data
	Request
	atoms        []pick
	beforeRecord int // the atoms that are the envelope's
	start        string
}

func (d *Data) inside(r Request, record int) Page {
	c := cutter{Data: d, Request: r}
	c.atoms, c.beforeRecord = d.atoms(r, record)
	at := &c.From
	if at.Atom >= len(c.atoms) || at.Byte > 0 && (!c.atoms[at.Atom].value.Is(tape.String) || at.Byte >= len(c.atoms[at.Atom].value.Text())) {
		*at = Cursor{Offset: record} // a suffix that we did not make
	}
	if at.Atom > 0 || at.Byte > 0 {
		c.start = c.place("from", c.atoms[at.Atom])
	}
	if at.Spelled > 0 {
		return c.spelled()
	}
	n := c.most(len(c.atoms)-at.Atom, func(n int) int { return c.price(n, 0) })
	if at.Atom+n == len(c.atoms) {
		return c.page(n, 0)
	}
	if rest := c.rest(n); len(rest) >= longString || n == 0 {
		const leastUseful = 24
		if bytes := c.prefix(rest, func(bytes int) int { return c.price(n, bytes) }); bytes >= leastUseful && bytes < len(rest) {
			return c.page(n, bytes)
		}
	}
	if n == 0 {
		return c.spelled()
	}
	return c.page(n, 0)
}

// rest returns what is still to come of the string that follows n atoms, if it is one.
func (c *cutter) rest(n int) []byte {
	v := c.atoms[c.From.Atom+n].value
	if !v.Is(tape.String) {
		return nil
	} else if n == 0 {
		return v.Text()[c.From.Byte:]
	}
	return v.Text()
}

// choose picks n whole atoms and some bytes of the next, and says where that ends.
func (c *cutter) choose(n, bytes int) (picks []pick, end Cursor) {
	end = Cursor{Offset: c.From.Offset, Atom: c.From.Atom + n, Byte: bytes}
	picks = slices.Clone(c.atoms[c.From.Atom : end.Atom+min(bytes, 1)])
	if n == 0 {
		end.Byte += c.From.Byte
	}
	if c.From.Byte > 0 {
		picks[0].from, picks[0].to = c.From.Byte, len(picks[0].value.Text())
	}
	if bytes > 0 {
		picks[n].to = end.Byte
	}
	return picks, end
}

func (c *cutter) price(n, bytes int) int {
	if picks, _ := c.choose(n, bytes); !MightFit(size(picks), c.Budget) {
		return tooDear
	}
	return c.Price(c.page(n, bytes))
}

func (c *cutter) page(n, bytes int) Page {
	picks, end := c.choose(n, bytes)
	page := c.ending(end)
	if page.Pieces = c.assemble(picks); bytes > 0 {
		page.Summary += c.place("cut inside", picks[n])
	}
	return page
}

func (c *cutter) ending(end Cursor) Page {
	page := Page{Total: max(c.records, 1), Offset: end.Offset, Next: &end, Summary: "part"}
	if end.Atom == len(c.atoms) {
		if end, page.Summary = (Cursor{Offset: end.Offset + 1}), "the rest"; end.Offset == page.Total {
			page.Next = nil
		}
	}
	switch {
	case c.records == 0:
		page.Summary += " of the result"
	case end.Offset == 0 && end.Atom <= c.beforeRecord && end.Byte == 0:
		page.Summary = fmt.Sprintf("none yet of %d records", c.records)
	default:
		page.Summary += fmt.Sprintf(" of record %d of %d", page.Offset+1, c.records)
	}
	page.Summary += c.start
	return page
}

// place says where a page starts or stops, if there is room to.
func (c *cutter) place(preposition string, p pick) string {
	const roomy, longest = 200, 64
	if c.Budget < roomy {
		return ""
	} else if path := p.value.Path(); path != "" && len(path) <= longest {
		return ", " + preposition + " ." + path
	}
	return ""
}

// spelled is the last resort, for an atom whose keys alone are over the budget:
// it is written in its place as JSON, and that text is cut anywhere.
func (c *cutter) spelled() Page {
	picks, after := c.choose(1, 0)
	piece := c.assemble(picks)[0]
	if piece.Value.Exists() {
		piece.Text = tape.AppendJSON(nil, piece.Value)
	}
	done := min(max(c.From.Spelled-1, 0), len(piece.Text)-1)
	rest := piece.Text[done:]
	page := func(bytes int) Page {
		end := after
		if bytes < len(rest) {
			end = c.From
			end.Spelled = 1 + done + bytes
		}
		page := c.ending(end)
		page.Pieces = []Piece{{Part: piece.Part, Text: rest[:bytes]}}
		return page
	}
	if bytes := c.prefix(rest, func(bytes int) int { return c.Price(page(bytes)) }); bytes > 0 {
		return page(bytes)
	}
	return page(leastStep(rest))
}
