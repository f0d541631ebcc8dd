package densecodec

import (
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// shapeOf returns the shape for an object, or nil if it has none or cannot use it yet.
func (w *writer) shapeOf(v ref) *shape {
	f := w.family(v)
	if f == nil || f.shape == nil || f.shape.declaration != nil && !f.shape.declaration.done {
		return nil
	}
	return f.shape
}

// fewestInnerRows is the size from which a table may interrupt the line of another record.
const fewestInnerRows = 12

// tableShape returns the shape of a container's children if it should be a table, or nil.
func (w *writer) tableShape(v ref) *shape {
	f := &w.facts[v]
	if !f.isCollection || !f.holdsContainers {
		return nil
	}
	rows, sh := w.node(v).Len(), w.shapeOf(v+1)
	if rows < 2 || sh == nil || len(sh.columns) == 0 || !w.headerPays(sh, rows) {
		return nil
	}
	referable := 0
	for child := v + 1; child < f.next; child = w.next(child) {
		if w.shapeOf(child) != sh {
			return nil
		}
		if w.isReferable(child) {
			referable++
		}
	}
	if 2*referable > rows {
		return nil
	}
	return sh
}

// headerPays reports whether so many rows are better as a table than as a list.
func (w *writer) headerPays(sh *shape, rows int) bool {
	switch {
	case !sh.standalone:
		return (!sh.hasPattern || rows >= sh.count) && rows*sh.saving > sh.headerCost+tableCost
	case w.inLine && rows < fewestInnerRows:
		return false
	}
	return rows >= sh.count || rows*recordCost > sh.headerCost+tableCost
}

func (w *writer) table(v ref, sh *shape, at place) {
	opener, closer := w.facts[v].brackets()
	w.byte(opener)
	w.text = append(strconv.AppendInt(w.text, int64(w.node(v).Len()), 10), ' ')
	if sh.hasPattern {
		w.typeName(sh, place{at.key, true})
		w.byte(' ')
	}
	w.text = w.appendColumns(append(w.text, rowsKeyword...), sh, sh.columns)
	spaced := opener == '{' || w.startsWithWords(v, sh)
	for row, end := v+1, w.next(v); row < end; row = w.next(row) {
		if w.byte('\n'); opener == '{' {
			w.key(w.facts[row].key)
		}
		if spaced {
			w.byte(' ')
		}
		w.recordCells(sh, sh.columns, w.pushCells(row, sh))
	}
	w.text = append(w.text, '\n', closer)
	if opener == '{' {
		w.used |= markKeyedTable
	} else {
		w.used |= markTable
	}
}

// startsWithWords reports whether some of a table's first rows do. Vocabularies
// hold most words with a space before them, so such rows are cheaper with one.
func (w *writer) startsWithWords(table ref, sh *shape) bool {
	const enough = 8
	for row, n := table+1, min(w.node(table).Len(), enough); n > 0; row, n = w.next(row), n-1 {
		cells := w.pushCells(row, sh)
		first := cells[sh.columns[0]]
		if w.popCells(cells); w.is(first, tape.String) && len(w.textOf(first)) > 0 && isLetter(w.textOf(first)[0]) {
			return true
		}
	}
	return false
}

func (w *writer) appendColumns(dst []byte, sh *shape, columns []int) []byte {
	for n, i := range columns {
		if n > 0 {
			dst = append(dst, ',')
		}
		dst = w.appendPath(dst, &sh.fields[i])
	}
	return dst
}

func (w *writer) appendPath(dst []byte, f *field) []byte {
	if f.parent != 0 {
		w.used |= markPath
	}
	return tape.AppendShort(dst, f.path)
}

// record writes an object as one of a type, unless that would leave a run of absent columns.
func (w *writer) record(v ref, sh *shape, at place) bool {
	cells, columns, run := w.pushCells(v, sh), sh.columns[:sh.positions], 0
	for _, i := range columns {
		if run++; cells[i] != noValue {
			run = 0
		} else if run == absentRun {
			w.popCells(cells)
			return false
		}
	}
	w.typeName(sh, at)
	sh.declaration.hasRecords = true
	w.byte('(')
	w.recordCells(sh, columns, cells)
	w.byte(')')
	return true
}

// pushCells returns an object's value for each field of its shape.
func (w *writer) pushCells(v ref, sh *shape) []ref {
	frame := len(w.cells)
	w.cells = slices.Grow(w.cells, len(sh.fields))[:frame+len(sh.fields)]
	cells := w.cells[frame:]
	clear(cells)
	w.bind(sh, 0, v, cells)
	return cells
}

func (w *writer) popCells(cells []ref) { w.cells = w.cells[:len(w.cells)-len(cells)] }

// recordCells writes the first columns of an object, and then by name whatever
// else the pattern does not give it. It pops the cells.
func (w *writer) recordCells(sh *shape, columns []int, cells []ref) {
	inLine, last := w.inLine, 0
	w.inLine = true
	for _, i := range columns {
		if last > 0 {
			w.byte(',')
		}
		w.cell(cells[i])
		last = i
	}
	if len(columns) < len(sh.fields)-1 {
		w.namedCells(sh, cells, last)
	}
	w.popCells(cells)
	w.inLine = inLine
}

// namedCells writes the bulky ones last, so that an exception to a default
// stands near the columns and not after a nested table.
func (w *writer) namedCells(sh *shape, cells []ref, lastColumn int) {
	separate := lastColumn > 0
	write := func(i int) {
		if separate {
			w.byte(',')
		}
		w.used |= markNamedCell
		w.text = append(w.appendPath(w.text, &sh.fields[i]), ':')
		w.cell(cells[i])
		separate = true
	}
	bulky := make([]int, 0, 8)
	for i := 1; i < len(cells); i++ {
		f, v := &sh.fields[i], cells[i]
		switch {
		case f.isColumn && i <= lastColumn || w.isImplied(f, v, cells):
			continue
		case !w.facts[v].isScalar() && w.size(v) >= bulkySize:
			bulky = append(bulky, i)
		default:
			write(i)
		}
		i = f.end - 1
	}
	for _, i := range bulky {
		write(i)
	}
}

// isImplied reports whether a decoder would give field f the value v unasked.
func (w *writer) isImplied(f *field, v ref, cells []ref) bool {
	switch {
	case f.role == roleOpen || v == noValue:
		return f.role == roleOpen && v == noValue
	case f.role == roleShared:
		return w.identical(v, f.shared)
	case f.role == roleGroup:
		return w.family(v) == f.family
	}
	var sources [mostHoles]ref
	for k, source := range f.template.sources[:f.template.holes] {
		sources[k] = cells[source]
	}
	return w.yields(f.template, v, &sources)
}

func (w *writer) cell(v ref) {
	if v == noValue {
		w.used |= markAbsent
		w.byte(absentMark)
		return
	}
	w.value(v, place{key: w.facts[v].key})
}

// typeName leaves a gap for the name of a shape's type, declaring it on first use.
func (w *writer) typeName(sh *shape, at place) {
	if sh.declaration == nil {
		sh.declaration = w.newDeclaration()
		sh.declaration.shape = sh
		w.declare(sh.declaration, func() {
			if inLine := w.inLine; sh.hasPattern || sh.positions < len(sh.columns) {
				w.used, w.inLine = w.used|markPattern, true
				w.pattern(sh, 0)
				w.inLine = inLine
			}
		})
	}
	sh.declaration.places.add(at)
	w.gap(sh.declaration)
}

func (w *writer) pattern(sh *shape, group int) {
	w.byte('{')
	for i := group + 1; i < sh.fields[group].end; i = sh.fields[i].end {
		if i > group+1 {
			w.byte(',')
		}
		f := &sh.fields[i]
		switch w.key(f.key); f.role {
		case roleOpen:
			w.text = w.text[:len(w.text)-len(":")]
		case roleGroup:
			w.pattern(sh, i)
		case roleShared:
			w.cell(f.shared)
		case roleTemplate:
			w.template(sh, f.template)
		}
	}
	w.byte('}')
}

func (w *writer) template(sh *shape, t *template) {
	w.used |= markTemplate
	w.text = append(append(w.text, templateMark), t.texts[0]...)
	for i, source := range t.sources[:t.holes] {
		w.text = w.appendPath(append(w.text, "${"...), &sh.fields[source])
		w.text = append(append(w.text, '}'), t.texts[i+1]...)
	}
	w.byte(templateMark)
}
