package densecodec

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// atTable reports whether the bracket at p.pos opens a table: [3 rows: or [3 user rows: .
func (p *parser) atTable() bool {
	src := p.src
	i := digitsEnd(src, p.pos+1)
	if i == p.pos+1 || i == len(src) || src[i] != ' ' {
		return false
	}
	if end := nameEnd(src, i+1); end > i+1 && end < len(src) && src[end] == ' ' {
		i = end
	}
	return bytes.HasPrefix(src[i+1:], []byte(rowsKeyword))
}

// table reads a table from after its opening bracket.
func (p *parser) table(f form, closer byte) error {
	start := p.pos
	p.pos = digitsEnd(p.src, start)
	declared, err := strconv.ParseUint(string(p.src[start:p.pos]), 10, 63)
	if err != nil {
		return p.failf(start, "the count %s is too large", p.excerptFrom(start))
	}
	t, err := p.tableHeader()
	if err != nil {
		return err
	}
	row := func(label uint32) error { return p.recordCells(t, label, p.pos, false) }
	for rows := uint64(0); ; rows++ {
		if c := p.skipBlanks(); c != '\n' && c != closer && p.pos < len(p.src) {
			return p.unexpected("',' or the end of the line")
		}
		switch c := p.skipSpace(); {
		case c == closer && rows == declared:
			p.pos++
			return nil
		case c == closer:
			return p.countError(start, declared, fmt.Sprint("has ", rows))
		case p.pos == len(p.src):
			return p.countError(start, declared, fmt.Sprintf("the text ends after %d, with no '%c'; was it cut off?", rows, closer))
		case rows == declared:
			return p.countError(start, declared, fmt.Sprintf("has more, or lacks its '%c'", closer))
		}
		if err := p.child(f, int(rows), row); err != nil {
			return err
		}
	}
}

func (p *parser) countError(header int, declared uint64, found string) error {
	line := 1 + bytes.Count(p.src[:header], []byte("\n"))
	return p.failf(p.pos, "the table on line %d declares %s but %s", line, counted(declared, "row"), found)
}

func counted[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// tableHeader reads from after the count to the end of the columns.
func (p *parser) tableHeader() (*recordType, error) {
	p.pos++
	t := &recordType{}
	implied := p.accept(rowsKeyword)
	if implied {
		t.pattern = p.newPattern()
	} else {
		named, err := p.typeName()
		if err != nil {
			return nil, err
		}
		t.pattern = named.pattern
		p.pos += len(" " + rowsKeyword)
	}
	for {
		p.skipBlanks()
		if err := p.column(t, implied); err != nil || p.skipBlanks() != ',' {
			return t, err
		}
		p.pos++
	}
}

func (p *parser) typeName() (*recordType, error) {
	start := p.pos
	if t := p.types[string(p.name())]; t != nil {
		return t, nil
	}
	return nil, p.failf(start, "unknown type %s; define it on an earlier line, or quote it if it is a string", p.excerptFrom(start))
}

// record reads name(cells).
func (p *parser) record(label uint32) error {
	start := p.pos
	t, err := p.typeName()
	if err != nil {
		return err
	}
	p.pos++
	if err := p.recordCells(t, label, start, true); err != nil {
		return err
	}
	if !p.accept(")") {
		return p.unexpected("',' or ')'")
	}
	return nil
}

// recordCells reads the cells of a row, which end with the line, or those
// enclosed in parentheses, which need not.
func (p *parser) recordCells(t *recordType, label uint32, at int, enclosed bool) error {
	index, err := p.open(formRecord, label, at)
	if err != nil {
		return err
	}
	p.nodes[index].a = t.pattern
	const cellSize = 4
	p.work += cellSize * int64(p.slots[t.pattern].end-t.pattern)
	if err := p.checkSize(at); err != nil {
		return err
	}
	frame := p.pushCells(t.pattern)
	count := 0
	for more := !enclosed || p.skipSpace() != ')'; more; count++ {
		if err := p.cell(t, count, frame, enclosed); err != nil {
			return err
		}
		if more = p.skipInRecord(enclosed) == ','; more {
			p.pos++
		}
	}
	if count < len(t.columns) {
		return p.shortRecord(t, count)
	}
	p.close(index)
	err = p.measureRecord(t.pattern, p.cells[frame:], at)
	p.cells = p.cells[:frame]
	return err
}

func (p *parser) shortRecord(t *recordType, count int) error {
	switch p.peek() {
	case '\n', ')', ']', '}', ':':
		return p.failf(p.pos, "the record has %s for its %s", counted(count, "value"), counted(len(t.columns), "column"))
	}
	return p.unexpected("','")
}

func (p *parser) skipInRecord(enclosed bool) byte {
	if enclosed {
		return p.skipSpace()
	}
	return p.skipBlanks()
}

// pushCells makes room for a record's cells, and returns where that starts in p.cells.
func (p *parser) pushCells(pattern uint32) int {
	frame, width := len(p.cells), int(p.slots[pattern].end-pattern)
	p.cells = slices.Grow(p.cells, width)[:frame+width]
	clear(p.cells[frame:])
	return frame
}

// cell reads a record's n-th cell: a value for each column, and then path:value.
func (p *parser) cell(t *recordType, n, frame int, enclosed bool) (err error) {
	c := p.skipInRecord(enclosed)
	var target uint32
	if n < len(t.columns) {
		target = t.columns[n]
	} else if target, err = p.cellName(t, frame); err != nil {
		return err
	} else {
		c = p.skipInRecord(enclosed)
	}
	p.cells[frame+int(target-t.pattern)] = uint32(len(p.nodes))
	switch c {
	case '\n':
		return p.unexpected("a value")
	case absentMark:
		p.nodes = append(p.nodes, node{form: formAbsent, label: target, at: uint32(p.pos)})
		p.pos++
		return nil
	}
	if err := p.value(target); err != nil {
		return tape.Within(p.stepsTo(t.pattern, target), err)
	}
	return nil
}

// stepsTo returns the path from a pattern to one of its slots.
func (p *parser) stepsTo(pattern, target uint32) string {
	var steps []byte
	for i := pattern + 1; i <= target; i++ {
		if p.slots[i].end > target {
			steps = append(steps, tape.KeyStep(p.keyName(p.slots[i].key))...)
		}
	}
	return string(steps)
}

func (p *parser) cellName(t *recordType, frame int) (uint32, error) {
	start := p.pos
	target, err := p.path(t.pattern)
	if err != nil || p.skipBlanks() != ':' {
		if p.pos = start; p.skipPath() == nil && p.skipBlanks() == ':' {
			return 0, err
		}
		if p.pos == len(p.src) {
			return 0, p.unexpected("a key and its value")
		}
		return 0, p.failf(start, "the record has more values than its %s; a string with a comma needs quotes",
			counted(len(t.columns), "column"))
	}
	if p.cells[frame+int(target-t.pattern)] != 0 {
		return 0, p.fail(start, tape.DuplicateKeyError(p.src[start:p.pos]))
	}
	p.pos++
	return target, nil
}

// measureRecord adds what the pattern contributes to a record's size, and
// checks that the cells suit it.
func (p *parser) measureRecord(pattern uint32, cells []uint32, at int) error {
	p.size += int64(len(cells))
	for i := uint32(1); int(i) < len(cells); {
		s := &p.slots[pattern+i]
		next := s.end - pattern
		var err error
		switch {
		case cells[i] != 0:
			if p.nodes[cells[i]].form != formAbsent {
				p.size += s.size
			}
			if s.role == roleGroup {
				err = p.checkReplaced(s, cells[i+1:next])
			}
		case s.role == roleGroup:
			p.size += s.size + 1
			next = i + 1
		case s.role == roleShared:
			p.size += s.size + s.value.size
		case s.role == roleTemplate:
			err = p.measureTemplate(s, pattern, cells, at)
		}
		if err != nil {
			return err
		}
		i = next
	}
	return p.checkSize(at)
}

// checkReplaced refuses values inside a group that the record replaces, since they would be lost.
func (p *parser) checkReplaced(group *slot, inside []uint32) error {
	for _, cell := range inside {
		if cell != 0 && p.nodes[cell].form != formAbsent {
			return p.failf(int(p.nodes[cell].at), "this value is inside %s, which the record also sets as a whole",
				tape.Excerpt(p.keyName(group.key)))
		}
	}
	return nil
}

func (p *parser) measureTemplate(s *slot, pattern uint32, cells []uint32, at int) error {
	last := len(s.parts) - 1
	p.size += s.size + int64(len(s.parts[last].text)) + 1
	p.size, p.work = p.size+int64(last), p.work+int64(last)
	for _, part := range s.parts[:last] {
		text, ok := p.textOf(cells[part.slot-pattern])
		if !ok {
			return p.failf(at, "the template for %s needs a string or a number in %s",
				tape.Excerpt(p.keyName(s.key)), tape.Excerpt(p.keyName(p.slots[part.slot].key)))
		}
		p.size += int64(len(part.text) + len(text))
	}
	return nil
}

// textOf returns the text of a node that is, or refers to, a string or a number.
func (p *parser) textOf(index uint32) (text []byte, ok bool) {
	n := &p.nodes[index]
	if n.form == formReference {
		n = &p.nodes[n.a]
	}
	switch n.form {
	case form(tape.String), form(tape.Number):
		return p.src[n.a:n.b], true
	case formEscaped:
		return p.unescaped[n.a:n.b], true
	}
	return nil, false
}
