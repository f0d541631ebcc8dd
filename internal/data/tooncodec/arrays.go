package tooncodec

import (
	"github.com/tokpare/tokpare/internal/data/tape"
)

// headed reads a header, from its bracket on, and all that it declares.
func (d *decoder) headed(text []byte, depth int, mayBeTable bool) error {
	var h header
	err := d.header(&h, text)
	if err != nil {
		return err
	}
	kind := tape.Array
	if h.keyed {
		kind = tape.Object
	}
	if err := d.open(kind, text); err != nil {
		return err
	}
	switch {
	case h.hasFields && !mayBeTable:
		return d.errorf(text, "a table inside a list needs a key before its brackets")
	case len(h.inline) > 0:
		err = d.inline(&h)
	default:
		err = d.scope(&h, text, depth)
	}
	if err == nil {
		d.close()
	}
	return err
}

func (d *decoder) inline(h *header) error {
	count := 0
	rest, more := h.inline, true
	if d.compact != nil {
		count, rest, more = d.transcribeValues(rest, h.delimiter)
	}
	for ; more; count++ {
		var token []byte
		token, rest, more = cutCell(rest, h.delimiter)
		if err := d.member(nil, token); err != nil {
			return err
		}
	}
	if count != h.count && !d.opts.Lenient {
		return h.countError(count, "value")
	}
	return d.advance()
}

// scope reads the items, rows or entries on the lines under a header.
func (d *decoder) scope(h *header, text []byte, depth int) error {
	noun := "item"
	if h.hasFields {
		if noun = "row"; h.keyed {
			noun = "entry"
		}
		if err := d.checkDepth(text, d.table.depth); err != nil {
			return err
		}
	}
	if err := d.advance(); err != nil {
		return err
	}
	content, err := d.contentDepth(depth)
	if err != nil {
		return err
	}
	if d.spans++; d.spans == 1 {
		d.blankBefore = 0 // a span starts at its first item
	}
	if h.keyed {
		d.keys.open()
	}
	count := 0
	for ; d.depth == content; count++ {
		if err := d.checkElement(h); err != nil {
			return err
		}
		if count == h.count && !d.opts.Lenient {
			return d.errorf(d.text, "this %s is beyond the %d that the header on line %d declares", noun, h.count, h.line)
		}
		if err := d.element(h, content, count); err != nil {
			return err
		}
	}
	if h.keyed {
		d.keys.close()
	}
	d.spans--
	switch {
	case d.depth > depth:
		return d.strayLine()
	case count != h.count && !d.opts.Lenient:
		return h.countError(count, noun)
	}
	return nil
}

// checkElement refuses a line that cannot be in a header's scope. The
// specification ends the scope there, but the line then belongs to none.
func (d *decoder) checkElement(h *header) error {
	text := d.text
	if !h.hasFields {
		if text[0] != '-' || len(text) > 1 && text[1] != ' ' {
			return d.errorf(text, `found %s where the list on line %d needs an item that starts with "- "`, tape.Excerpt(text), h.line)
		}
	} else if !h.keyed {
		if i := indexUnquoted(text, ':', h.delimiter); i < len(text) && text[i] == ':' {
			return d.errorf(text[i:], "a colon in a row's first cell; quote the cell, or indent a field as far as the table's header")
		}
	}
	return nil
}

func (d *decoder) element(h *header, depth, index int) error {
	if !h.hasFields {
		if err := d.listItem(d.text[1+leadingSpaces(d.text[1:]):], depth); err != nil {
			return tape.Within(tape.IndexStep(index), err)
		}
		return nil
	}
	cells := d.text
	if h.keyed {
		colon := indexUnquoted(cells, ':', ':')
		if colon == len(cells) {
			return d.errorf(cells, "an entry of the keyed table on line %d needs its key and a colon first", h.line)
		}
		id, err := d.claim(trimTrailingSpaces(cells[:colon]))
		if err != nil {
			return err
		}
		var k key
		d.load(&k, id)
		d.key(&k)
		cells = cells[colon+1:]
	}
	if err := d.row(h, cells); err != nil && h.keyed {
		return tape.Within(tape.KeyStep(d.keys.latest(d.keys.depth())), err)
	} else if err != nil {
		return tape.Within(tape.IndexStep(index), err)
	}
	return d.advance()
}

func (d *decoder) listItem(text []byte, depth int) error {
	switch split := splitLine(text); {
	case len(text) == 0:
		if err := d.empty(tape.Object, d.text); err != nil {
			return err
		}
		return d.advance()
	case split == len(text):
		return d.value(text)
	case text[0] == '[':
		return d.headed(text, depth, false)
	}
	return d.object(text, depth+1)
}

func (d *decoder) row(h *header, cells []byte) error {
	t := d.table
	if t.groups > 0 {
		if d.expansion += t.groups * len(`"a":{},`); d.opts.Overexpanded(d.size, d.expansion) {
			return d.errorAt(cells, d.opts.ExpansionError())
		}
	}
	if d.compact != nil && d.transcribeRow(cells, h.delimiter) {
		return nil
	}
	d.mark(cells)
	d.sink.Open(tape.Object)
	steps, rest, more := t.steps, cells, len(cells) > 0
	if more && d.plain && d.marker == nil {
		steps, rest, more = d.plainCells(steps, cells, h.delimiter)
	}
	for i := range steps {
		s := &steps[i]
		if s.action == closeGroup {
			d.sink.Close()
			continue
		}
		if !more {
			return d.widthError(h, cells, rest)
		}
		if s.action == openGroup {
			d.key(&s.key)
			d.mark(rest)
			d.sink.Open(tape.Object)
			continue
		}
		var token []byte
		token, rest, more = cutCell(rest, h.delimiter)
		if err := d.member(&s.key, token); err != nil {
			return err
		}
	}
	if more {
		return d.widthError(h, cells, rest)
	}
	d.sink.Close()
	return nil
}
