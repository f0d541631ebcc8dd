package tooncodec

import (
	"bytes"
	"math"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A header is what follows a key in key[N]{fields}: (§6).
type header struct {
	count        int // math.MaxInt if it is too large to be met
	delimiter    byte
	keyed        bool
	hasFields    bool   // they are in the decoder's table
	inline       []byte // the values after the colon
	line, column int
}

// A table is a field list, flattened into the steps that turn cells into a
// record. Rows hold only scalars, so one table is in use at a time.
type table struct {
	steps  []step
	names  []byte
	leaves int
	groups int
	depth  int

	source    []byte
	delimiter byte // 0 until all of the source has been parsed
}

// Records in a list repeat the headers of their tables, which are then parsed once.
type recentTables struct {
	tables [8]table
	oldest int
}

type step struct {
	action action
	key    key // in the table's names
}

type action uint8

const (
	readCell action = iota
	openGroup
	closeGroup
)

// header parses from the opening bracket to the end of the line.
func (d *decoder) header(h *header, text []byte) (err error) {
	h.delimiter, h.line, h.column = ',', d.number, d.column(text)
	rest := text[1:]
	digits := 0
	for ; digits < len(rest) && rest[digits]-'0' < 10; digits++ {
		h.count = 10*h.count + int(rest[digits]-'0')
	}
	if digits == 0 || digits > 1 && rest[0] == '0' {
		return d.errorf(rest, "a header needs its length in the brackets, as in [3], with no sign or leading zero; quote a key or value that holds a bracket")
	}
	if digits > 18 {
		h.count = math.MaxInt
	}
	rest, h.keyed = cutByte(rest[digits:], ':')
	if len(rest) > 0 && (rest[0] == '\t' || rest[0] == '|') {
		h.delimiter, rest = rest[0], rest[1:]
	}
	rest, closed := cutByte(rest, ']')
	if !closed {
		return d.errorf(rest, "the header needs ']' after its length")
	}
	if h.hasFields = len(rest) > 0 && rest[0] == '{'; h.hasFields {
		if rest, err = d.fieldList(rest, h.delimiter); err != nil {
			return err
		}
	} else if h.keyed {
		return d.errorf(rest, "a keyed header needs a field list, as in [2:]{a,b}:")
	}
	rest, hasColon := cutByte(rest, ':')
	if !hasColon {
		return d.errorf(rest, "the header needs ':' here")
	}
	if h.inline = trimSpaces(rest); h.hasFields && len(h.inline) > 0 {
		return d.errorf(h.inline, "a table's rows go on the lines after its header")
	}
	return nil
}

func cutByte(text []byte, c byte) (rest []byte, found bool) {
	if len(text) > 0 && text[0] == c {
		return text[1:], true
	}
	return text, false
}

// fieldList parses the braces that start text into d.table, and returns what follows them.
func (d *decoder) fieldList(text []byte, delimiter byte) (rest []byte, err error) {
	for i := range d.recent.tables {
		if t := &d.recent.tables[i]; t.delimiter == delimiter && bytes.HasPrefix(text, t.source) {
			d.table = t
			return text[len(t.source):], nil
		}
	}
	t := &d.recent.tables[d.recent.oldest]
	*t = table{steps: t.steps[:0], names: t.names[:0], source: t.source[:0]}
	d.table, d.recent.oldest = t, (d.recent.oldest+1)%len(d.recent.tables)
	if rest, err = d.fieldGroup(text, delimiter, 1); err != nil {
		return nil, err
	}
	t.source, t.delimiter = append(t.source, text[:len(text)-len(rest)]...), delimiter
	return rest, nil
}

func (d *decoder) fieldGroup(group []byte, delimiter byte, depth int) (rest []byte, err error) {
	t := d.table
	if t.depth = max(t.depth, depth); depth > d.opts.Depth() {
		return nil, d.depthError(group)
	}
	d.keys.open()
	for rest = group; len(rest) == len(group) || len(rest) > 0 && rest[0] == delimiter; {
		if rest, err = d.fieldEntry(rest[1:], delimiter, depth); err != nil {
			return nil, err
		}
	}
	d.keys.close()
	switch {
	case len(rest) == 0:
		return nil, d.errorf(group, "the field list is never closed with '}'")
	case isDelimiter(rest[0]):
		return nil, d.errorf(rest, "the field list uses %q but the brackets declare %q; a tab or pipe is declared as in [3|]", rest[0], delimiter)
	case rest[0] != '}':
		return nil, d.errorf(rest, "found %s where the field list needs %q or '}'", tape.Excerpt(rest), delimiter)
	}
	return rest[1:], nil
}

func (d *decoder) fieldEntry(text []byte, delimiter byte, depth int) (rest []byte, err error) {
	end := 0
	for end < len(text) && !isDelimiter(text[end]) && text[end] != '{' && text[end] != '}' {
		if text[end] == '"' {
			end = quoteEnd(text, end)
		} else {
			end++
		}
	}
	token, rest := trimSpaces(text[:end]), text[end:]
	if len(token) == 0 {
		return nil, d.errorf(token, "a field in the header has no name")
	}
	id, err := d.claim(token)
	if err != nil {
		return nil, err
	}
	t := d.table
	name, quoted := d.keys.names.Key(id)
	entry := step{readCell, key{t.keep(name), t.keep(quoted), d.keys.known[id].built}}
	if len(rest) == 0 || rest[0] != '{' {
		t.steps, t.leaves = append(t.steps, entry), t.leaves+1
		return rest, nil
	}
	if text[end-1] == ' ' {
		return nil, d.errorf(text[end-1:], "a space between a field's name and its '{'; remove it")
	}
	entry.action = openGroup
	t.steps, t.groups = append(t.steps, entry), t.groups+1
	rest, err = d.fieldGroup(rest, delimiter, depth+1)
	t.steps = append(t.steps, step{action: closeGroup})
	return rest[leadingSpaces(rest):], err
}

func (t *table) keep(text []byte) []byte {
	const spare = 32 // lets the JSON writer move a key in one piece
	t.names = append(slices.Grow(t.names, len(text)+spare), text...)
	return t.names[len(t.names)-len(text):]
}

func isDelimiter(c byte) bool { return c == ',' || c == '\t' || c == '|' }
