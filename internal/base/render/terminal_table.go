package render

import (
	"slices"
	"strings"
)

func (t Table) terminal(s *screen) {
	if len(t.Rows) == 0 || len(t.Columns) == 0 {
		return
	}
	scales := t.scales()
	for i, slots := range t.layout(s.width) {
		s.gap()
		if i == 0 && t.Title != "" {
			s.paragraph(t.Title, style{bold: true})
		}
		s.groupHeaders(slots)
		s.headers(slots)
		for j, row := range t.Rows {
			if j == 0 || row.Total && !t.Rows[j-1].Total {
				s.line(s.paint(rule(span(slots)), faint))
			}
			s.row(slots, row, scales)
		}
	}
}

func (s *screen) groupHeaders(slots []slot) {
	if !slices.ContainsFunc(slots, func(at slot) bool { return at.Group != "" }) {
		return
	}
	var line strings.Builder
	for start, end := range slotGroups(slots) {
		columns := span(slots[start:end])
		text := shorten(slots[start].Group, columns)
		switch spare := columns - width(text); {
		case text == "" || spare < 4:
			line.WriteString(spaces(spare) + s.paint(text, faint))
		default:
			line.WriteString(s.paint(rule(spare/2-1)+" "+text+" "+rule(spare-spare/2-1), faint))
		}
		line.WriteString(spaces(gutter))
	}
	s.line(line.String())
}

// headers draws the columns' headers, which stand on the rule where they wrap.
func (s *screen) headers(slots []slot) {
	if !slices.ContainsFunc(slots, func(at slot) bool { return at.Header != "" }) {
		return
	}
	cells := make([][]string, len(slots))
	height := 0
	for i, at := range slots {
		cells[i] = wrap(at.Header, at.width)
		height = max(height, len(cells[i]))
	}
	for i, at := range slots {
		cells[i] = s.align(at, append(make([]string, height-len(cells[i])), cells[i]...), faint)
	}
	s.cells(slots, cells)
}

func (s *screen) row(slots []slot, row Row, scales []extent) {
	var cells [][]string
	for i, at := range slots {
		if row.remarkAt(at.index) {
			s.remark(slots[:i], cells, row.Remark)
			return
		}
		cell := row.cell(at.index)
		st := style{cell.Tone, row.Strong || row.Total}
		switch text := Printable(cell.Text); at.Kind {
		case Bar:
			cells = append(cells, []string{s.bar(scales[at.index], cell, at.width)})
		case Prose:
			cells = append(cells, s.align(at, wrap(text, at.width), st))
		default:
			cells = append(cells, s.align(at, []string{shorten(text, at.width)}, st))
		}
	}
	s.cells(slots, cells)
	if row.Remark != "" {
		s.remark(nil, nil, row.Remark)
	}
}

// remark draws a row's first cells, and its remark in the rest of the line or,
// where that is too little, below.
func (s *screen) remark(slots []slot, cells [][]string, text string) {
	room := s.textWidth() - span(slots) - gutter
	if len(slots) == 0 || room < minWidth {
		s.cells(slots, cells)
		slots, cells, room = []slot{{}}, [][]string{nil}, s.textWidth()-gutter
	}
	rest := slot{width: room}
	s.cells(append(slices.Clone(slots), rest), append(cells, s.align(rest, wrap(Printable(text), room), faint)))
}

func (s *screen) bar(scale extent, cell Cell, columns int) string {
	indent, left, axis, right := scale.textBar(cell.Value, columns)
	st := style{tone: cell.Tone}
	return spaces(indent) + s.paint(left, st) + s.paint(axis, faint) + s.paint(right, st) +
		spaces(columns-indent-width(left+axis+right))
}

// align paints the lines of a cell and pads them to its slot.
func (s *screen) align(at slot, lines []string, st style) []string {
	for i, line := range lines {
		if pad := spaces(at.width - width(line)); at.Kind == Number {
			lines[i] = pad + s.paint(line, st)
		} else {
			lines[i] = s.paint(line, st) + pad
		}
	}
	return lines
}

// cells draws padded cells side by side, on as many lines as the tallest has.
func (s *screen) cells(slots []slot, cells [][]string) {
	height := 0
	for _, lines := range cells {
		height = max(height, len(lines))
	}
	parts := make([]string, len(cells))
	for y := range height {
		for i, lines := range cells {
			if parts[i] = spaces(slots[i].width); y < len(lines) {
				parts[i] = lines[y]
			}
		}
		s.line(strings.Join(parts, spaces(gutter)))
	}
}
