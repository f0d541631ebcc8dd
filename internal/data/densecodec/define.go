package densecodec

import "slices"

// In bytes: what a reference takes, about, and what all uses of one must save
// to be worth a reader's look at its definition.
const referenceSize, leastReferenceSaving = 16, 40

// assemble appends the legend, the declarations and the body.
func (w *writer) assemble(dst []byte) []byte {
	w.nameReferences(w.chooseReferences())
	var head []byte
	for _, d := range w.declarations {
		switch {
		case d.shape != nil:
			head = w.appendType(head, d)
		case d.name != "":
			head = append(append(append(head, referenceMark), d.name...), '=')
			head = append(appendPassage(head, &d.passage), '\n')
		}
	}
	dst = appendLegend(dst, w.used)
	dst = append(slices.Grow(dst, len(head)+len(w.text)+referenceSize*len(w.gaps)), head...)
	return appendPassage(dst, &w.passage)
}

// chooseReferences returns the repeated values that get a definition. It goes
// from the outermost inwards, since a value that is written out at each use
// multiplies the uses of those inside it.
func (w *writer) chooseReferences() (chosen []*declaration) {
	countUses(&w.passage, 1)
	for _, d := range slices.Backward(w.declarations) {
		size := len(d.text) + referenceSize*len(d.gaps)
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

func countUses(p *passage, times int) {
	for _, g := range p.gaps {
		g.value.uses += times
	}
}

func (w *writer) appendType(dst []byte, d *declaration) []byte {
	dst = append(append(dst, typeKeyword...), d.name...)
	if d.listColumns {
		dst = append(w.appendColumns(append(dst, '('), d.shape), ')')
	}
	if d.shape.hasPattern {
		dst = appendPassage(append(dst, '='), &d.passage)
	}
	return append(dst, '\n')
}

// appendPassage fills each gap with a reference, or with the value if it has no name.
func appendPassage(dst []byte, p *passage) []byte {
	from := 0
	for _, g := range p.gaps {
		dst, from = append(dst, p.text[from:g.offset]...), g.offset
		if g.value.name == "" {
			dst = appendPassage(dst, &g.value.passage)
		} else {
			dst = append(append(dst, referenceMark), g.value.name...)
		}
	}
	return append(dst, p.text[from:]...)
}
