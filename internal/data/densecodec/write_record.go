package densecodec

import (
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// shapeOf returns the shape for an object, or nil if it has none or cannot use it yet.
func (w *writer) shapeOf(v tape.Value) *shape {
	f := w.family(v)
	if f == nil || f.shape == nil || f.shape.declaration != nil && !f.shape.declaration.done {
		return nil
	}
	return f.shape
}

// fewestInnerRows is the size from which a table may interrupt the line of another record.
const fewestInnerRows = 12

// tableShape returns the shape of a container's children if it should be a table, or nil.
func (w *writer) tableShape(v tape.Value) *shape {
	rows := v.Len()
	if rows < 2 || v.Kind() == tape.Object && !isCollection(v) {
		return nil
	}
	sh := w.shapeOf(v.First())
	if sh == nil || len(sh.columns) == 0 || !w.headerPays(sh, rows) {
		return nil
	}
	referable := 0
	for child := range v.Children() {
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

func (w *writer) table(v tape.Value, sh *shape, at place) {
	opener, closer := brackets(v)
	w.byte(opener)
	w.text = append(strconv.AppendInt(w.text, int64(v.Len()), 10), ' ')
	if sh.hasPattern {
		w.typeName(sh, place{at.key, true})
		w.byte(' ')
	}
	w.text = w.appendColumns(append(w.text, rowsKeyword...), sh, sh.columns)
	spaced := opener == '{' || w.startsWithWords(v, sh)
	for row := range v.Children() {
		if w.byte('\n'); opener == '{' {
			w.key(row)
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
func (w *writer) startsWithWords(table tape.Value, sh *shape) bool {
	const enough = 8
	cells := make([]tape.Value, len(sh.fields))
	for row, n := table.First(), min(table.Len(), enough); n > 0; row, n = row.Next(), n-1 {
		clear(cells)
		w.bind(sh, 0, row, cells)
		if first := cells[sh.columns[0]]; first.Is(tape.String) && len(first.Text()) > 0 && isLetter(first.Text()[0]) {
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
	return append(dst, f.path...)
}

// record writes an object as one of a type, unless that would leave a run of absent columns.
func (w *writer) record(v tape.Value, sh *shape, at place) bool {
	cells, columns, run := w.pushCells(v, sh), sh.columns[:sh.positions], 0
	for _, i := range columns {
		if run++; cells[i].Exists() {
			run = 0
		} else if run == absentRun {
			w.cells = w.cells[:len(w.cells)-len(cells)]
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
func (w *writer) pushCells(v tape.Value, sh *shape) []tape.Value {
	frame := len(w.cells)
	w.cells = slices.Grow(w.cells, len(sh.fields))[:frame+len(sh.fields)]
	cells := w.cells[frame:]
	clear(cells)
	w.bind(sh, 0, v, cells)
	return cells
}

// recordCells writes the first columns of an object, and then by name whatever
// else the pattern does not give it. It pops the cells.
func (w *writer) recordCells(sh *shape, columns []int, cells []tape.Value) {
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
	w.cells, w.inLine = w.cells[:len(w.cells)-len(cells)], inLine
}

// namedCells writes the bulky ones last, so that an exception to a default
// stands near the columns and not after a nested table.
func (w *writer) namedCells(sh *shape, cells []tape.Value, lastColumn int) {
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
		case v.Exists() && !v.IsScalar() && w.size(v) >= bulkySize:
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
func (w *writer) isImplied(f *field, v tape.Value, cells []tape.Value) bool {
	switch {
	case f.role == roleOpen || !v.Exists():
		return f.role == roleOpen && !v.Exists()
	case f.role == roleShared:
		return w.identical(v, f.shared)
	case f.role == roleGroup:
		return w.family(v) == f.family
	}
	return f.template.yields(v, func(source int) tape.Value { return cells[source] })
}

func (w *writer) cell(v tape.Value) {
	if !v.Exists() {
		w.used |= markAbsent
		w.byte(absentMark)
		return
	}
	w.value(v, place{key: v.KeyID()})
}

// typeName leaves a gap for the name of a shape's type, declaring it on first use.
func (w *writer) typeName(sh *shape, at place) {
	if sh.declaration == nil {
		sh.declaration = &declaration{shape: sh}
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
		if w.text = appendKey(w.text, w.doc.KeyName(f.key)); f.role != roleOpen {
			w.byte(':')
		}
		switch f.role {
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
	for i, source := range t.sources {
		w.text = w.appendPath(append(w.text, "${"...), &sh.fields[source])
		w.text = append(append(w.text, '}'), t.texts[i+1]...)
	}
	w.byte(templateMark)
}
