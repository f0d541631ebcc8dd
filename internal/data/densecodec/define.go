package densecodec

import "slices"

// In bytes: what a reference takes, about, and what all uses of one must save
// to be worth a reader's look at its definition.
const referenceSize, leastReferenceSaving = 16, 40

// assemble appends the legend, the declarations and the body.
func (w *writer) assemble(dst []byte) []byte {
	w.nameTypes()
	w.nameReferences(w.chooseReferences())
	head := w.head[:0]
	for _, d := range w.declarations {
		switch {
		case d.shape != nil:
			head = w.appendType(head, d)
		case d.name != "":
			head = append(append(append(head, referenceMark), d.name...), '=')
			head = append(appendPassage(head, &d.passage), '\n')
		}
	}
	w.head, dst = head, appendLegend(dst, w.used)
	dst = append(slices.Grow(dst, len(head)+w.length()), head...)
	return appendPassage(dst, &w.passage)
}

// chooseReferences returns the repeated values that get a definition. It goes
// from the outermost inwards, since a value that is written out at each use
// multiplies the uses of those inside it.
func (w *writer) chooseReferences() (chosen []*declaration) {
	countUses(&w.passage, 1)
	for _, d := range slices.Backward(w.declarations) {
		size := d.length()
		saving := (d.uses-1)*size - (d.uses+1)*referenceSize
		switch {
		case d.shape != nil:
			countUses(&d.passage, 1)
		case size >= shortestReferred && saving >= leastReferenceSaving:
			chosen = append(chosen, d)
			w.used |= markReference
			countUses(&d.passage, 1)
		default:
			countUses(&d.passage, d.uses)
		}
	}
	slices.Reverse(chosen)
	return chosen
}

// length returns about how long a passage will be.
func (p *passage) length() int {
	size := len(p.text)
	for _, g := range p.gaps {
		if g.value.shape != nil {
			size += len(g.value.name)
		} else {
			size += referenceSize
		}
	}
	return size
}

func countUses(p *passage, times int) {
	for _, g := range p.gaps {
		g.value.uses += times
	}
}

func (w *writer) appendType(dst []byte, d *declaration) []byte {
	dst = append(append(dst, typeKeyword...), d.name...)
	if sh := d.shape; d.hasRecords {
		w.used |= markRecord
		dst = append(w.appendColumns(append(dst, '('), sh, sh.columns[:sh.positions]), ')')
	}
	if len(d.text) > 0 {
		dst = appendPassage(append(dst, '='), &d.passage)
	}
	return append(dst, '\n')
}

// appendPassage fills each gap with a name, or with the value if it has none.
func appendPassage(dst []byte, p *passage) []byte {
	from := 0
	for _, g := range p.gaps {
		dst, from = append(dst, p.text[from:g.offset]...), g.offset
		switch d := g.value; {
		case d.shape != nil:
			dst = append(dst, d.name...)
		case d.name != "":
			dst = append(append(dst, referenceMark), d.name...)
		default:
			dst = appendPassage(dst, &d.passage)
		}
	}
	return append(dst, p.text[from:]...)
}
