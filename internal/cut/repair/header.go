package repair

import (
	"math"
	"strconv"
	"strings"
)

// A header is what follows a key in key[N]{fields}: values.
type header struct {
	piece
	indent    int
	count     int
	brackets  bool
	keyed     bool
	delimiter byte // 0 if neither the brackets nor the fields show one
	fields    []column
	inline    piece
}

const noCount = -1

// A column is a field of a table: a cell, or a group of further columns.
type column struct {
	name  string
	group []column
}

// parseHeader reads brackets, a field list and a colon, in any order that a model has written them.
func (t *reader) parseHeader(p piece, indent int) (h header, err error) {
	h = header{piece: p, indent: indent, count: noCount}
	colon := false
	for p.text != "" && err == nil {
		before := p
		switch c := p.text[0]; {
		case c == '[' && !h.brackets && !colon:
			if h.fields != nil {
				t.fix(p.at, fixHeader, "moved a count from after the fields to before them")
			}
			p, err = t.parseCount(&h, p)
		case colon && (strings.HasPrefix(p.text, "# ") || strings.HasPrefix(p.text, "// ")) && len(t.rest) > 0 && t.rest[0].indent > indent:
			t.fix(p.at, fixPunctuation, "ignored a comment")
			p = p.from(len(p.text))
		case c == '{' && h.fields == nil && (!colon || fieldsAfterColon().MatchString(p.text)):
			if colon {
				t.fix(p.at, fixHeader, "moved a colon from before a header to after it")
			}
			h.fields, p, err = t.parseFields(&h, p, 1)
		case c == ':' && (!colon || h.fields != nil):
			colon, p = true, p.from(1)
		default:
			h.inline, p = p, p.from(len(p.text))
		}
		if !colon && before.at != h.inline.at && strings.HasPrefix(p.text, " ") {
			t.fix(p.at, fixHeader, "removed spaces from a header")
		}
		p = p.trim()
	}
	if !colon {
		t.fix(h.at, fixPunctuation, "added a missing colon")
	}
	if !h.brackets {
		t.misread = true
	}
	return h, err
}

var (
	fieldsAfterColon = pattern(`^\{[^:]+\}:?$`)
	countText        = pattern(`^ *(?:(?:#|[Nn] ?=)? ?(\d+)(?: [a-z]+)?|#?[A-Za-z_]*|<\w+>|[?*…]|\.\.\.) *(:?)([,|\t;]?) *$`)
)

func (t *reader) parseCount(h *header, p piece) (rest piece, err error) {
	end := strings.IndexByte(p.text, ']')
	parts := countText().FindStringSubmatch(p.text[1:max(end, 1)])
	if end < 0 || parts == nil {
		return p, t.refuse(p.at, Syntax, "a header needs the number of items in its brackets, as in key[3]:")
	}
	h.brackets, h.keyed = true, parts[2] != ""
	if parts[3] != "" {
		h.delimiter = parts[3][0]
	}
	if parts[1] == "" {
		t.fix(p.at, fixCount, "counted the items of a header that gave no number")
		return p.from(end + 1), nil
	}
	if h.count, err = strconv.Atoi(parts[1]); err != nil {
		h.count = math.MaxInt
	}
	if parts[0] != strconv.Itoa(h.count)+parts[2]+strings.Trim(parts[3], ",;") {
		t.fix(p.at, fixCount, "read a count in another spelling")
	}
	return p.from(end + 1), nil
}

const delimiters = ",|\t;"

func (t *reader) parseFields(h *header, p piece, depth int) (columns []column, rest piece, err error) {
	if depth > t.Depth() {
		return nil, p, t.refuse(p.at, Limit, "%v", t.DepthError())
	}
	for opening := p; ; {
		p = p.from(1).trim()
		end := 0
		if strings.HasPrefix(p.text, `"`) {
			end = max(quoteEnd(p.text), 0)
		}
		length := strings.IndexAny(p.text[end:], delimiters+"{}")
		if length < 0 || end+length == 0 || strings.ContainsAny(p.text[end:end+length], ":[") {
			return nil, p, t.refuse(opening.at, Syntax, "a header's fields are plain names in braces, as in {id,name}")
		}
		var c column
		if c.name, err = t.name(p.until(end + length).trim()); err != nil {
			return nil, p, err
		}
		if p = p.from(end + length); p.text[0] == '{' {
			if c.group, p, err = t.parseFields(h, p, depth+1); err != nil {
				return nil, p, err
			}
		}
		columns = append(columns, c)
		switch p = p.trim(); {
		case strings.HasPrefix(p.text, "}"):
			return columns, p.from(1), nil
		case p.text == "" || !strings.Contains(delimiters, p.text[:1]):
			return nil, p, t.refuse(opening.at, Syntax, "the header's fields are never closed with }")
		case h.delimiter == 0 && p.text[0] != ',':
			h.delimiter = p.text[0]
			fallthrough
		case h.delimiter != 0 && h.delimiter != p.text[0]:
			t.fix(p.at, fixDelimiter, "read a delimiter that the brackets did not declare")
		}
	}
}

// separator returns the delimiter that the header declares, or implies by declaring none.
func (h header) separator() byte {
	if h.delimiter == 0 {
		return ','
	}
	return h.delimiter
}

// checkCount compares what a header declared with what was found. Too many
// items cannot mean that any were lost, but too few can.
func (t *reader) checkCount(h header, found int) error {
	atEnd := t.part.ending == unmarked && len(t.rest) == 0
	switch {
	case found == 0 && h.count != 0 && atEnd && !strings.HasPrefix(h.text, "[]"):
		return t.refuse(h.end(), CutOff, "the reply ends in a header, before any of its items; send all of it")
	case found == h.count || h.count == noCount:
		return nil
	case found < h.count && !t.Recount:
		return t.refuse(h.at, TooFewItems, "the header says %d but the items number %d; add what is missing, or correct the count", h.count, found)
	}
	t.fix(h.at, fixCount, "corrected a count from "+strconv.Itoa(h.count)+" to "+strconv.Itoa(found))
	return nil
}
