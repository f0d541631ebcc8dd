package repair

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// headed reads the value that a header opens.
func (t *reader) headed(p piece, indent int, want expectation, s *scope) error {
	h, err := t.parseHeader(p, indent)
	switch {
	case err != nil:
		return err
	case h.keyed && h.fields != nil:
		return t.keyedTable(h, want)
	case h.fields == nil && h.inline.text != "":
		return t.inlineArray(h, want)
	case h.fields == nil && t.atMarkdownTable():
		return t.markdownTable(h, want, s)
	case h.fields == nil:
		return t.array(h, want, s)
	case h.inline.text != "":
		t.fix(h.inline.at, fixHeader, "moved a row from its header's line")
	case t.hasKeyedBody(h, s):
		return t.keyedBody(h, want, s)
	}
	return t.table(h, want, s)
}

// hasKeyedBody reports whether fields with keys stand where a table's rows should.
func (t *reader) hasKeyedBody(h header, s *scope) bool {
	if len(t.rest) == 0 || t.rest[0].indent <= h.indent && !t.itemsFollow(h.indent, s) {
		return false
	}
	text := strings.TrimLeft(strings.TrimPrefix(t.rest[0].text, "- "), " ")
	named := slices.ContainsFunc(h.fields, func(c column) bool { return c.name == keyOf(text) })
	return strings.HasPrefix(text, "{") && (strings.Contains(text, ":") || !bracketedRow().MatchString(text)) || isField(text) && named && unlabelled(split(piece{text: text}, h.separator()), h.fields) == nil
}

func (t *reader) keyedBody(h header, want expectation, s *scope) error {
	t.misread = true
	if next := t.rest[0]; !h.brackets && isField(next.text) && !isItem(next.text) && (want == nil || want.has(tape.Object)) {
		t.fix(h.at, fixHeader, "ignored a field list on a single object")
		object := &scope{parent: s, want: want, indent: next.indent, floor: h.indent, hyphen: s.hyphen}
		if err := t.object(object); err != nil {
			return err
		}
		return t.checkFields(h, object, next.at)
	}
	t.fix(h.at, fixHeader, "read list items under a table's header")
	return t.array(h, want, s)
}

// checkFields refuses an object that lacks a field that its header promised.
func (t *reader) checkFields(h header, object *scope, at int) error {
	for _, c := range h.fields {
		if !object.keys[c.name] && !object.want.mayOmit(c.name) {
			return t.refuse(at, MissingData, "the item lacks %s, which its header lists", excerpt(c.name))
		}
	}
	return nil
}

// A list is an array being read from one item a line.
type list struct {
	header
	hyphen   int             // the indentation of the latest item
	unmarked bool            // the items have no hyphens
	keys     map[string]bool // of its items
	members  int             // of all its items together
	airy     bool            // blank lines stand between its items
	nextItem int             // the offset of an item that is known to come
}

// claims decides, without the schema, whether a field that stands level with
// the hyphens belongs to the item above it or to the object that holds the list.
func (l *list) claims(key string, rest []line) verdict {
	if l.hyphen <= l.indent {
		return outside // as YAML writes a list
	}
	for _, next := range rest {
		if rest[0].at < l.nextItem || next.indent < l.hyphen {
			break
		} else if next.indent == l.hyphen && isItem(next.text) {
			l.nextItem = next.at
		}
	}
	if rest[0].at < l.nextItem || l.keys[key] {
		return inside
	}
	return unclear
}

// isSetOff reports whether a bullet that the count does not call for may be talk.
func (l *list) isSetOff(next line) bool {
	text := strings.TrimPrefix(next.text, "- ")
	return (next.afterBlank && !l.airy || next.indent < l.hyphen) && startsSentence(text) && isSentence(text) || l.count > 0 && isPleasantry(text) && isSentence(text) && wordCount(text) > 2
}

// array reads the items on the lines below a header.
func (t *reader) array(h header, want expectation, s *scope) error {
	l := &list{header: h, keys: map[string]bool{}}
	if l.unmarked = len(t.rest) > 0 && t.rest[0].indent > h.indent && !isItem(t.rest[0].text); l.unmarked {
		if first := t.rest[0]; !isField(first.text) && first.text[0] != '{' && !strings.HasPrefix(first.text, "* ") {
			return t.bareLines(h, want)
		}
		t.fix(t.rest[0].at, fixYAML, "read list items that had no hyphens")
	}
	if err := t.open(h.at, tape.Array); err != nil {
		return err
	}
	found := 0
	for ; len(t.rest) > 0; found++ {
		next := t.rest[0]
		if more, err := t.continues(next, l, found, s); err != nil {
			return err
		} else if !more {
			break
		}
		if t.checkStep(next, h.indent); next.afterBlank && found > 0 {
			l.airy = true
			t.fix(next.at, fixIndentation, "ignored a blank line")
		}
		l.hyphen = next.indent
		if err := t.item(l, want.item(found), s); err != nil {
			return err
		}
	}
	if want == nil && !h.brackets && found > 1 && l.members == found && len(l.keys) == found {
		return t.refuse(h.at, Ambiguous, "the bullets may be fields or items; write fields with no hyphen, and a list under a header such as key[2]:")
	}
	t.out.Close()
	return t.checkCount(h, found)
}

// continues decides whether a line is the list's next item.
func (t *reader) continues(next line, l *list, found int, s *scope) (bool, error) {
	switch {
	case l.unmarked:
		return next.indent > l.indent, nil
	case !isItem(next.text) || next.indent <= s.hyphen:
		return false, nil
	case found > 0 && found >= l.count && l.isSetOff(next):
		return false, t.refuse(next.at, Ambiguous, "the line may be an item or a remark; count the items, and send nothing else")
	case found == 0 || next.indent == l.hyphen:
		return next.indent >= l.indent || s.hyphen < 0, nil
	case next.indent > l.hyphen+1 && found >= l.count:
		return false, t.refuse(next.at, Ambiguous, "the item is deeper than the one above it; line up a list's hyphens")
	case next.indent < l.hyphen && s.hyphen >= 0 && l.count == noCount:
		return false, t.refuse(next.at, Ambiguous, "the indentation does not show which list the item is in; line up a list's hyphens")
	}
	return s.hyphen < 0 || next.indent > l.hyphen || found < l.count, nil
}

func (t *reader) item(l *list, want expectation, s *scope) error {
	first, floor := t.rest[0], l.hyphen
	hyphenLine := first
	if !l.unmarked || strings.HasPrefix(first.text, "* ") {
		content := first.from(1).trim()
		if content.text != "" && content.at == first.at+1 {
			t.fix(first.at, fixPunctuation, "added a space after a hyphen")
		}
		first.piece, first.indent = content, first.indent+max(content.at-first.at, 2, t.step)
		first.margin += "  "
	} else {
		floor = l.indent
	}
	object := &scope{parent: s, want: want, indent: first.indent, floor: floor, hyphen: floor, list: l}

	switch t.rest[0] = first; {
	case first.text == "":
		if t.take(); len(t.rest) == 0 || t.rest[0].indent <= floor {
			return t.absent(first, want)
		}
		t.fix(first.at, fixYAML, "joined a hyphen to the line below it")
		object.indent = t.rest[0].indent
	case blockScalar().MatchString(first.text) && len(t.rest) > 1 && t.rest[1].indent > hyphenLine.indent:
		t.blockText(t.take().piece, hyphenLine)
		return nil
	case strings.HasPrefix(first.text, "- "):
		t.fix(first.at, fixYAML, "counted a list that had no header")
		return t.array(header{piece: first.until(0), count: noCount, indent: floor}, want, object)
	case first.text != "[]" && rootHeader().MatchString(first.text):
		return t.headed(t.take().piece, floor, want, object)
	case first.text[0] == '{' || first.text[0] == '[' || !isField(first.text):
		if t.take(); ellipsis().MatchString(first.text) || omission().MatchString(first.text) && strings.IndexAny(first.text, ".…([") == 0 {
			return t.leftOut(first.piece)
		} else if l.fields != nil && first.text[0] == '{' {
			return t.flowValue(first.piece)
		}
		return t.inlineValue(first.piece, want)
	case want.has(tape.String) && !want.has(tape.Object):
		t.fix(first.at, fixPunctuation, "read an unquoted colon as part of the text")
		return t.scalar(t.take().piece, want)
	}
	if err := t.object(object); err != nil {
		return err
	}
	l.members += len(object.keys)
	for key := range object.keys {
		l.keys[key] = true
	}
	return t.checkFields(l.header, object, first.at)
}

// bareLines reads scalars that stand below their header with no hyphens:
// all on one line, or each on its own.
func (t *reader) bareLines(h header, want expectation) error {
	var values []piece
	for len(t.rest) > 0 && t.rest[0].indent > h.indent && !isField(t.rest[0].text) {
		values = append(values, t.take().piece)
	}
	t.fix(values[0].at, fixYAML, "read list items that had no hyphens")
	values = withoutMarkers(values)
	if len(values) == 1 && (h.count > 1 || want != nil) && !want.item(0).has(tape.Object) {
		h.inline = values[0]
		return t.inlineArray(h, want)
	}
	for i, v := range values {
		if i >= h.count && (isRule(v) || isPleasantry(v.text) || isSentence(v.text) && !isSentence(values[0].text)) {
			return t.refuse(v.at, Ambiguous, "the line may be an item or a remark; count the items, and send nothing else")
		}
		if len(split(v, h.separator())) > 1 || isItem(v.text) {
			return t.refuse(v.at, Ambiguous, "the row has no field names; give them in the header, as in key[2]{id,name}:")
		}
	}
	return t.cells(h, values, want)
}

func (t *reader) inlineArray(h header, want expectation) error {
	p := h.inline
	if inner, ok := strings.CutSuffix(p.text, "]"); ok && p.text[0] == '[' {
		t.fix(p.at, fixYAML, "removed brackets from around a list")
		if p, t.misread = (piece{inner[1:], p.at + 1}).trim(), true; p.text == "" {
			return t.cells(h, nil, want)
		}
	}
	values := split(p, h.separator())
	if len(values) != h.count {
		var err error
		if values, err = t.resplit(h, p, values); err != nil {
			return err
		}
	}
	return t.cells(h, values, want)
}

// resplit looks for why an inline array's values do not match its count.
func (t *reader) resplit(h header, p piece, values []piece) ([]piece, error) {
	for _, other := range []byte(delimiters) {
		switch others := split(p, other); {
		case other == h.separator() || len(others) == 1:
		case len(values) == 1 && len(others) != h.count && strings.Contains(p.text, " | "):
			return nil, t.refuse(p.at, Ambiguous, "the bar may be a delimiter or text; give the count, and separate values with commas")
		case len(others) == h.count && len(values) < h.count, len(values) == 1 && other != ';':
			t.fix(p.at, fixDelimiter, "read a delimiter that the brackets did not declare")
			return others, nil
		case len(others) == h.count:
			return nil, t.refuse(p.at, Ambiguous, "the values mix delimiters; separate them with commas, and quote any that holds one")
		}
	}
	if last := values[len(values)-1]; last.text == "" {
		if t.isLast(last) && len(values)-1 != h.count {
			return nil, t.refuse(last.at, CutOff, "the reply ends after a delimiter, so it looks cut off; send all of it")
		}
		t.fix(last.at, fixDelimiter, "ignored a delimiter at the end of a line")
		values = values[:len(values)-1]
	}
	// A space after some commas and not others suggests that those are in the text.
	spaced := 0
	for _, v := range values[min(1, len(values)):] {
		if t.text[v.at-1] == ' ' && !strings.HasPrefix(v.text, `"`) && !tape.IsNumber([]byte(v.text)) {
			spaced++
		}
	}
	if h.count > 0 && h.separator() == ',' && spaced > 0 && len(values)-spaced == h.count {
		return nil, t.refuse(p.at, Ambiguous, "the header says %d but the commas make %d; quote any value that holds a comma", h.count, len(values))
	}
	if h.separator() == ',' && mayGroupDigits(values, h.count) {
		return nil, t.refuse(p.at, Ambiguous, "a comma may be inside a number; write 1200 and not 1,200, and give the right count")
	}
	return values, nil
}

var (
	leadingDigits = pattern(`^[-$€£]?[1-9]\d{0,2}$`)
	digitGroup    = pattern(`^\d{3}(\.\d+)?$`)
)

// mayGroupDigits reports whether commas may set off thousands: that reading
// gives the declared count, or explains a value such as 000.
func mayGroupDigits(values []piece, count int) bool {
	groups, inNumber := 0, false
	for _, v := range values {
		if !inNumber || !digitGroup().MatchString(v.text) {
			inNumber = leadingDigits().MatchString(v.text)
		} else if groups++; v.text[0] == '0' {
			return true
		}
	}
	return groups > 0 && len(values)-groups == count
}

func (t *reader) cells(h header, values []piece, want expectation) error {
	if err := t.open(h.at, tape.Array); err != nil {
		return err
	}
	for i, v := range values {
		if ellipsis().MatchString(v.text) {
			return t.leftOut(v)
		} else if v.text == "" && t.isLast(v) {
			return t.refuse(v.at, CutOff, "the reply ends after a delimiter, so it looks cut off; send all of it")
		}
		if err := t.scalar(v, want.item(i)); err != nil {
			return err
		}
	}
	t.out.Close()
	return t.checkCount(h, len(values))
}
