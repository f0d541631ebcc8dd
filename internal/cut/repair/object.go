package repair

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A scope is an object being read.
type scope struct {
	parent *scope
	want   expectation
	indent int   // of its fields
	floor  int   // the indentation of the key or hyphen that opened it
	hyphen int   // that of the nearest list's hyphens, or -1
	list   *list // if it is an item

	keys       map[string]bool
	firstKey   string
	afterBlock bool // the last field held lines of its own, which have ended
}

// awaits reports whether the schema names a key that the object still lacks.
func (s *scope) awaits(key string) bool { return s.want.declares(key) && !s.keys[key] }

// isItem allows for a hyphen with no space after it, unless a number follows.
func isItem(text string) bool {
	rest, hyphen := strings.CutPrefix(text, "-")
	next, _ := utf8.DecodeRuneInString(rest)
	return hyphen && (rest == "" || next == ' ' || next == '"' || unicode.IsLetter(next))
}

// keyEnd returns the offset of the colon, bracket or brace that ends a line's key, or -1.
func keyEnd(text string) int {
	start := 0
	if strings.HasPrefix(text, `"`) {
		if start = quoteEnd(text); start < 0 {
			return -1
		}
	}
	i := strings.IndexAny(text[start:], ":[{")
	if i < 0 || start > 0 && strings.TrimSpace(text[start:start+i]) != "" {
		return -1
	}
	return start + i
}

var headerAfterKey = pattern(`^(\[[^\[\]]{0,24}\] ?(:|\{.*\}|$)|\{[^:]*\} ?(\[.*\])? ?:)`)

// isField reports whether a line has a key. A colon with no space after it is
// taken for part of a time or an address, unless it follows a plain name.
func isField(text string) bool {
	i := keyEnd(text)
	switch {
	case i < 0 || text[0] != '"' && strings.ContainsAny(text[:i], ",|\t"):
		return false
	case text[i] != ':':
		return headerAfterKey().MatchString(text[i:]) && (i == 0 || text[i-1] != ' ' || wordCount(text[:i]) == 2 && text[len(text)-1] != ']')
	}
	return i+1 == len(text) || text[i+1] == ' ' || text[i+1] == '\t' || text[0] == '"' || isName(text[:i]) && !strings.HasPrefix(text[i:], "://")
}

var namePattern = pattern(`^[\pL_][\pL\d_.-]*$`)

func isName(text string) bool { return namePattern().MatchString(text) }

// keyOf returns a line's key as well as it can, for deciding where the line belongs.
func keyOf(text string) string {
	if i := keyEnd(text); i >= 0 {
		return strings.Trim(text[:i], `" `)
	}
	first, _, _ := strings.Cut(text, " ")
	return first
}

func (t *reader) object(s *scope) error {
	if err := t.open(t.rest[0].at, tape.Object); err != nil {
		return err
	}
	s.keys = map[string]bool{}
	for first := true; len(t.rest) > 0; first = false {
		if !first {
			if mine, err := t.belongs(t.rest[0], s); err != nil {
				return err
			} else if !mine {
				break
			}
		}
		l := t.take()
		if l.afterBlank && !first && s.hyphen >= 0 {
			t.fix(l.at, fixIndentation, "ignored a blank line")
		}
		if err := t.field(l, s); err != nil {
			return err
		}
	}
	t.out.Close()
	return nil
}

// A verdict is what the evidence says of whether a line belongs to an object.
type verdict uint8

const (
	unclear verdict = iota
	inside
	outside
)

// belongs decides whether a line is a field of the object, or of one further out.
func (t *reader) belongs(l line, s *scope) (bool, error) {
	key := keyOf(l.text)
	if l.indent < s.floor || isItem(l.text) || s.startsNextItem(key) || t.atClosingTalk() {
		return false, nil
	}
	if l.indent == s.indent && s.indent > s.floor {
		return true, nil
	}
	switch t.placeMisindented(l, key, s) {
	case inside:
		t.fix(l.at, fixIndentation, "placed a wrongly indented field in the one object that can hold it")
		return true, nil
	case outside:
		return false, nil
	}
	if !isField(l.text) {
		return false, t.stray(l)
	}
	return false, t.unclearParent(l)
}

// startsNextItem holds where items have no hyphens, and their first key comes again.
func (s *scope) startsNextItem(key string) bool {
	return s.list != nil && s.list.unmarked && key == s.firstKey
}

// bySchema says which of an object and its parent still lacks a key, if only one does.
func (s *scope) bySchema(key string) verdict {
	switch here := s.awaits(key); {
	case here == s.parent.awaits(key):
		return unclear
	case here:
		return inside
	}
	return outside
}

func (t *reader) placeMisindented(l line, key string, s *scope) verdict {
	switch {
	case l.indent > s.indent:
		return s.placeDeeper(l, key)
	case l.indent > s.floor:
		return s.placeBetween(key)
	}
	return s.placeLevel(key, t.rest)
}

// placeDeeper judges a line that is deeper than the object's fields. Under a
// field that has its value, a whole level looks like nesting.
func (s *scope) placeDeeper(l line, key string) verdict {
	if s.list != nil && len(s.keys) == 1 && isField(l.text) { // A hyphen's line sets no margin.
		s.indent = l.indent
		return inside
	}
	if s.awaits(key) || s.afterBlock || l.indent == s.indent+1 {
		return inside
	}
	return unclear
}

// placeBetween judges a line that is deeper than what opened the object, but not as deep as its fields.
func (s *scope) placeBetween(key string) verdict {
	if s.floor < 0 || s.list != nil && s.bySchema(key) != outside {
		return inside
	}
	return s.bySchema(key)
}

// placeLevel judges a line that is level with the key or hyphen that opened the object.
func (s *scope) placeLevel(key string, rest []line) verdict {
	said := s.bySchema(key)
	switch {
	case s.list != nil && said == unclear:
		return s.list.claims(key, rest)
	case s.list == nil && s.indent > s.floor, !s.awaits(key): // the parent's next field, as is usual
		return outside
	}
	return said
}

func (t *reader) unclearParent(l line) error {
	return t.refuse(l.at, Ambiguous, "the indentation does not show which object %s is in; indent by two spaces a level", excerpt(keyOf(l.text)))
}

func (t *reader) field(l line, s *scope) error {
	name, value, err := t.splitField(l, s)
	if err != nil {
		return err
	}
	if err := t.checkField(l, name, value, s); err != nil {
		t.misread = true
		return err
	}
	if err := t.key(l.at, name); err != nil {
		return err
	}
	if len(s.keys) == 0 {
		s.firstKey = name
	}
	s.keys[name], s.afterBlock = true, false
	want := s.want.member(name)
	if value.text != "" && value.text[0] != ':' {
		s.afterBlock = true
		return t.headed(value, l.indent, want, s)
	}
	if value = value.from(min(1, len(value.text))); strings.HasPrefix(value.text, "\u00a0") {
		t.fix(value.at, fixPunctuation, "read a no-break space as a space")
		value, t.misread = value.from(len("\u00a0")), true
	}
	value = value.trim()
	if t.yaml && strings.HasPrefix(value.text, "# ") {
		value = value.until(0)
	}
	value = t.withoutHabits(value)
	switch {
	case value.text == "":
		return t.nested(l, want, s)
	case blockScalar().MatchString(value.text) && len(t.rest) > 0 && t.rest[0].indent > l.indent:
		t.blockText(value, l)
		return nil
	case value.text[0] == '"' && quoteEnd(value.text) < 0:
		return t.scalar(t.wrappedString(value), want)
	case misplacedHeader().MatchString(value.text) && (value.text[len(value.text)-1] != ']' || t.itemsFollow(l.indent, s)) && !want.has(tape.String):
		t.fix(value.at, fixHeader, "moved a colon from before a header to after it")
		return t.headed(value, l.indent, want, s)
	}
	return t.inlineValue(value, want)
}

var (
	misplacedHeader = pattern(`^\[(\d+|N)[|\t]?\](\{.*\}:?|:.*)?$`)
	colonless       = pattern(`^([\pL_][\pL\d_.-]*)( *=| )`)
)

// splitField returns a line's key, and the rest from its colon or header on.
func (t *reader) splitField(l line, s *scope) (name string, rest piece, err error) {
	i := keyEnd(l.text)
	if parts := colonless().FindStringSubmatch(l.text); parts != nil && s.awaits(parts[1]) && !s.want.declares(keyOf(l.text)) ||
		parts != nil && i < 0 && (s.awaits(parts[1]) || strings.HasSuffix(parts[2], "=")) {
		t.fix(l.at, fixPunctuation, "added a missing colon")
		return parts[1], piece{":" + l.text[len(parts[0]):], l.at + len(parts[0]) - 1}, nil
	}
	if i < 0 && isName(l.text) && len(t.rest) > 0 && t.rest[0].indent > l.indent {
		t.fix(l.at, fixPunctuation, "added a missing colon")
		return l.text, l.from(len(l.text)), nil
	}
	if i <= 0 || l.text[i] != ':' && !strings.ContainsAny(l.text[i:], "]}") || l.text[0] != '"' && isRow(l.text[:i]) {
		return "", piece{}, t.stray(l)
	}
	key := l.until(i).trim()
	if l.text[i] != ':' && len(key.text) < i {
		t.fix(l.at, fixHeader, "removed spaces from a header")
	}
	name, err = t.name(key)
	return name, l.from(i), err
}

func (t *reader) itemsFollow(indent int, s *scope) bool {
	return len(t.rest) > 0 && isItem(t.rest[0].text) && t.rest[0].indent >= indent && t.rest[0].indent > s.hyphen
}

// nested reads the value of a key that has nothing after its colon.
func (t *reader) nested(key line, want expectation, s *scope) error {
	if t.itemsFollow(key.indent, s) {
		t.fix(key.at, fixYAML, "counted a list that had no header")
		s.afterBlock = true
		return t.array(header{piece: key.piece, count: noCount, indent: key.indent}, want, s)
	}
	if t.atMarkdownTable() {
		return t.markdownTable(header{piece: key.piece, count: noCount, indent: key.indent}, want, s)
	}
	if len(t.rest) == 0 || t.rest[0].indent < key.indent {
		return t.absent(key, want)
	}
	next := t.rest[0]
	if next.indent == key.indent && !t.startsFlat(want, s) {
		// With wide indentation, the next line is the key's sibling to TOON and its child to YAML.
		if t.step > 2 && s.list != nil && len(s.keys) == 1 && !s.awaits(keyOf(next.text)) {
			return t.unclearParent(next)
		}
		return t.absent(key, want)
	}
	t.checkStep(next, key.indent)
	switch {
	case rootHeader().MatchString(next.text) && next.text != "[]":
		t.fix(next.at, fixHeader, "joined a header to the key above it")
		return t.headed(t.take().piece, key.indent, want, s)
	case next.text[0] == '[' || next.text[0] == '{':
		return t.flowValue(t.take().piece)
	case want != nil && !want.has(tape.Array) && !want.has(tape.Object) && !isField(next.text) && !s.awaits(keyOf(next.text)):
		t.fix(next.at, fixYAML, "joined a value to the key above it")
		return t.scalar(t.take().piece, want)
	case want.has(tape.Array) && !want.has(tape.Object):
		t.fix(key.at, fixYAML, "counted a list that had no header")
		return t.array(header{piece: key.piece, count: noCount, indent: key.indent}, want, s)
	}
	return t.object(&scope{parent: s, want: want, indent: next.indent, floor: key.indent, hyphen: s.hyphen})
}

// startsFlat reports whether the next line, though no deeper than the key above
// it, can only be a field of that key's object.
func (t *reader) startsFlat(want expectation, s *scope) bool {
	key := keyOf(t.rest[0].text)
	return want.declares(key) && !s.awaits(key)
}

// absent reads a key with no value at all, which in TOON is an empty object.
func (t *reader) absent(key line, want expectation) error {
	switch {
	case t.isLast(key.piece):
		return t.refuse(key.end(), CutOff, "the reply ends at a key, so it looks cut off; send all of it")
	case want.has(tape.Object) || want == nil && !t.yaml:
		return t.empty(key.at, tape.Object)
	case want.has(tape.Array) && !want.has(tape.Null):
		t.fix(key.at, fixYAML, "read a key with no value as an empty list")
		return t.empty(key.at, tape.Array)
	case want == nil || want.has(tape.Null) && !want.has(tape.Array):
		t.fix(key.at, fixYAML, "read a key with no value as null")
		t.emit(key.at, tape.Null, "null")
		return nil
	}
	return t.refuse(key.end(), MissingData, "%s has no value; write one", excerpt(keyOf(key.text)))
}

// blockText reads YAML's | and >. It works from the source, since blank lines
// and those that start with # are part of the text.
func (t *reader) blockText(mark piece, key line) {
	t.fix(mark.at, fixYAML, "read a block of text as one string")
	end := t.part.end
	for len(t.rest) > 0 && t.rest[0].indent > key.indent {
		t.take()
	}
	if len(t.rest) > 0 {
		end = t.rest[0].at
	}
	var text strings.Builder
	margin, previous := -1, mark.end()
	for l := range t.lines(key.end(), end) {
		if margin < 0 {
			margin = len(l.margin)
		} else if len(l.margin) <= len(key.margin) {
			break
		} else if breaks := strings.Count(t.text[previous:l.at], "\n"); mark.text[0] == '|' {
			text.WriteString(strings.Repeat("\n", breaks))
		} else if text.WriteString(strings.Repeat("\n", breaks-1)); breaks == 1 {
			text.WriteByte(' ')
		}
		text.WriteString(l.margin[min(margin, len(l.margin)):] + l.text)
		previous = l.end()
	}
	if !strings.HasSuffix(mark.text, "-") {
		text.WriteByte('\n')
	}
	t.emit(mark.at, tape.String, text.String())
}
