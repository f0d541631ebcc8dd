package tooncodec

import (
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// decoder is a recursive descent over lines, with a method for each of the
// specification's forms. Each starts on its first line and leaves the reader
// on the first line that is not its own.
type decoder struct {
	lineReader
	output
	table     *table
	recent    *recentTables
	scratch   []byte
	depthLeft int
	expansion int // bytes of JSON that field groups have added

	marker Marker
	marked struct{ line, offset, column int }
}

func (d *decoder) document() error {
	if err := d.advance(); err != nil {
		return err
	}
	split := splitLine(d.text)
	switch {
	case d.depth > 0:
		return d.errorf(d.text, "the first line is indented")
	case d.depth == atEnd:
		return d.empty(tape.Object, d.text)
	case split == len(d.text) && string(d.text) != "[]":
		missingColon := d.missingColon(d.text)
		if err := d.value(d.text); err != nil || d.depth == atEnd {
			return err
		}
		return missingColon
	}
	var err error
	switch {
	case split == len(d.text):
		err = d.value(d.text)
	case d.text[0] == '[':
		err = d.headed(d.text, 0, true)
	default:
		err = d.object(d.text, 0)
	}
	if err == nil && d.depth != atEnd {
		return d.errorf(d.text, "the document's root ended before this line; give the root a key to put more beside it")
	}
	return err
}

// splitLine returns the offset of a key-value line's colon or a header's
// bracket, or len(text) for a scalar line (§5.2).
func splitLine(text []byte) int {
	split := indexUnquoted(text, ':', '[')
	if split < len(text) && text[split] == '[' && !startsHeader(text[split:]) {
		return len(text)
	}
	return split
}

func startsHeader(text []byte) bool {
	return text[0] == '[' && indexUnquoted(text, ':', ':') < len(text)
}

// object reads the fields that stand at a depth. The first is given, since it
// may follow a list item's hyphen (§10).
func (d *decoder) object(first []byte, depth int) error {
	if err := d.open(tape.Object, first); err != nil {
		return err
	}
	d.keys.open()
	if err := d.field(first, depth); err != nil {
		return err
	}
	return d.moreFields(depth)
}

// moreFields reads the rest of an open object, and closes it.
func (d *decoder) moreFields(depth int) error {
	if d.compact != nil && accelerated {
		if err := d.transcribeFields(depth); err != nil {
			return err
		}
	}
	for d.depth == depth {
		if err := d.field(d.text, depth); err != nil {
			return err
		}
	}
	d.keys.close()
	if d.depth > depth {
		return d.strayLine()
	}
	d.close()
	return nil
}

func (d *decoder) field(text []byte, depth int) (err error) {
	id, spelled := d.keys.guess()
	split := len(spelled)
	if split == 0 || split >= len(text) || text[split] != ':' && !startsHeader(text[split:]) || string(text[:split]) != string(spelled) {
		if split = splitLine(text); split == len(text) {
			return d.missingColon(text)
		}
		if id, err = d.intern(trimTrailingSpaces(text[:split])); err != nil {
			return err
		}
	}
	var k key
	d.load(&k, id)
	if !d.keys.claim(id) && !d.opts.Lenient {
		return d.duplicateKey(text, id)
	}
	value := text[split+1:]
	value = value[leadingSpaces(value):]
	if text[split] == ':' && len(value) > 0 && string(value) != "[]" {
		if err := d.member(&k, value); err != nil {
			return err
		}
		d.scalarFields(depth)
		return d.advance()
	}
	d.key(&k)
	level := d.keys.depth()
	switch {
	case text[split] == ':' && len(value) == 0:
		err = d.nestedObject(text, depth)
	case text[split] == ':':
		return d.value(value)
	case split == 0:
		return d.errorf(text, "an array inside an object needs a key before its brackets")
	case text[split-1] == ' ' || text[split-1] == '\t':
		return d.errorf(text[split-1:], "a space between a key and its brackets; remove it, or quote the key")
	default:
		err = d.headed(text[split:], depth, true)
	}
	if err != nil {
		return tape.Within(tape.KeyStep(d.keys.latest(level)), err)
	}
	return nil
}

func (d *decoder) nestedObject(opener []byte, depth int) error {
	if err := d.checkDepth(opener, 1); err != nil {
		return err
	}
	d.mark(opener)
	if d.startsAt(depth + 1) {
		d.depthLeft--
		d.sink.Open(tape.Object)
		d.keys.open()
		d.scalarFields(depth + 1)
		if err := d.advance(); err != nil {
			return err
		}
		return d.moreFields(depth + 1)
	}
	if err := d.advance(); err != nil {
		return err
	}
	if d.depth <= depth {
		d.sink.Open(tape.Object)
		d.sink.Close()
		return nil
	}
	content, err := d.contentDepth(depth)
	if err != nil {
		return err
	}
	if err := d.object(d.text, content); err != nil || d.depth <= depth {
		return err
	}
	return d.strayLine()
}

// contentDepth returns the depth of a scope's lines, given that of its opener.
func (d *decoder) contentDepth(opener int) (int, error) {
	if d.depth > opener+1 && !d.opts.Lenient {
		return 0, d.errorf(d.text, "%w %s where %d are expected", ErrIndent,
			plural(d.depth*d.opts.Indent, "space"), (opener+1)*d.opts.Indent)
	}
	return max(d.depth, opener+1), nil
}

// value reads a token that fills the rest of its line.
func (d *decoder) value(token []byte) (err error) {
	if string(token) == "[]" {
		err = d.empty(tape.Array, token)
	} else {
		err = d.member(nil, token)
	}
	if err != nil {
		return err
	}
	return d.advance()
}

func (d *decoder) open(kind tape.Kind, at []byte) error {
	if err := d.checkDepth(at, 1); err != nil {
		return err
	}
	d.depthLeft--
	d.mark(at)
	d.sink.Open(kind)
	return nil
}

func (d *decoder) close() {
	d.depthLeft++
	d.sink.Close()
}

func (d *decoder) empty(kind tape.Kind, at []byte) error {
	err := d.open(kind, at)
	if err == nil {
		d.close()
	}
	return err
}

func (d *decoder) checkDepth(at []byte, levels int) error {
	if levels > d.depthLeft {
		return d.depthError(at)
	}
	return nil
}

// mark tells the sink where the next value stands, if it wants to know.
func (d *decoder) mark(at []byte) {
	if d.marker != nil {
		d.markColumn(cap(d.raw) - cap(at))
	}
}

// markColumn counts on from the last mark, so that a wide row stays linear.
func (d *decoder) markColumn(offset int) {
	m := &d.marked
	if m.line != d.number || offset < m.offset {
		m.line, m.offset, m.column = d.number, 0, 1
	}
	m.offset, m.column = offset, m.column+utf8.RuneCount(d.raw[m.offset:offset])
	d.marker.Mark(max(m.line, 1), max(m.column, 1))
}
