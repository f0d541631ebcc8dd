package repair

import "strings"

// A strict decoder takes whatever is before a colon for a key, and whatever is
// after it for text. This file refuses the fields that no encoder would write,
// and that are far more likely talk or broken JSON.

var (
	furtherField = pattern(`[,;] *(?:"([^"]+)"|'([^']+)'|([a-z_]\w*)): `)
	bulletedKey  = pattern(`^([*•+]|\d{1,2}[.)]) `)
	strayBracket = pattern(`^[^\[{]*[\]}],?$`)
)

func (t *reader) checkField(l line, name string, rest piece, s *scope) error {
	value := "" // of a header
	if strings.HasPrefix(rest.text, ":") {
		value = strings.TrimSpace(rest.text[1:])
	}
	if !s.want.declares(name) && l.text[0] != '"' {
		if err := t.checkKey(l, name, value, s); err != nil {
			return err
		}
	}
	if value == "" || strings.ContainsAny(value[:1], `"'[{`) {
		return nil
	}
	if m := furtherField().FindStringSubmatch(value); m != nil && (s.want == nil || s.want.declares(m[1]+m[2]+m[3])) {
		return t.refuse(rest.at, Ambiguous, "the line may hold several fields; write one a line, and quote text that has a colon")
	}
	if strayBracket().MatchString(value) && !strings.HasSuffix(value, ":]") {
		return t.refuse(l.end()-1, Syntax, "the bracket closes nothing; quote text that holds one")
	}
	return nil
}

// checkKey judges a key that has no quotes, and that the schema does not name.
func (t *reader) checkKey(l line, name, value string, s *scope) error {
	atRoot := s.floor < 0
	switch {
	case atRoot && !isPlausibleKey(name) && l.text[0] != '\'' && !s.isMap(), atRoot && wordCount(name) > 1 && (isPleasantry(name) || declines(name)):
		return t.refuse(l.at, Ambiguous, "%s may be a key or prose; quote it if it is a key, and send nothing but the answer", excerpt(name))
	case bulletedKey().MatchString(name):
		return t.refuse(l.at, Ambiguous, "the line may be a field or an item of a list; write a field with no bullet or number")
	case atRoot && t.isLabel(name) && opensBracket(value) && value != "[]" && !t.want.isRecord() && (startsSentence(name) || len(s.keys) == 0 && t.holdsTheRest(l)):
		return t.refuse(l.at, Ambiguous, "%s may be a key or a label; send only JSON, or only TOON", excerpt(name))
	case atRoot && (t.mayBeRemark(l, name, value, s) || len(s.keys) == 0 && t.mayBePreamble(l, value, s)):
		return t.refuse(l.at, Ambiguous, "%s may be a field or a remark; quote its text if it is a field, and send nothing but the answer", excerpt(name))
	}
	return nil
}

// mayBeRemark reports whether a field's key stands out from the others as a
// word of prose, and there is a second sign that it is one.
func (t *reader) mayBeRemark(l line, name, value string, s *scope) bool {
	if !isTitle(name) && !isRemark(name) || s.isMap() || strings.HasPrefix(value, `"`) || !t.amongKeysOfAnotherStyle(s) {
		return false
	}
	if value == "" {
		return len(s.keys) == 0 && l.text == name+":" && t.rest[0].indent <= l.indent
	}
	return t.want.isRecord() || len(s.keys) > 0 && (l.afterBlank || corrects(l.text)) || wordCount(value) > 2 && (isRemark(name) || wordCount(value) > 3 && endsSentence(value))
}

// mayBePreamble reports whether the first lines start as sentences do, and a
// blank line sets them off from keys in lower case.
func (t *reader) mayBePreamble(first line, value string, s *scope) bool {
	if s.isMap() || !startsSentence(first.text) || wordCount(value) < 3 && !t.isLabel(value) {
		return false
	}
	for _, l := range t.rest {
		if l.indent != first.indent {
			break
		} else if !startsSentence(l.text) {
			return l.afterBlank && l.text[0] != '"'
		}
	}
	return false
}

// isMap reports whether the schema expects keys of the author's choosing.
func (s *scope) isMap() bool { return s.want != nil && !s.want.isRecord() }

// holdsTheRest reports whether no field follows the value in brackets that opens on a line.
func (t *reader) holdsTheRest(l line) bool {
	start := l.at + strings.IndexAny(l.text, "[{")
	next, found := t.firstLine(start+bracketEnd(t.text[start:t.part.end]), t.part.end)
	return !found || !isKeyedLine(next.text)
}

// amongKeysOfAnotherStyle reports whether an object's first other key starts in lower case.
func (t *reader) amongKeysOfAnotherStyle(s *scope) bool {
	if len(s.keys) > 0 {
		return !startsSentence(s.firstKey)
	}
	return len(t.rest) > 0 && t.rest[0].margin == "" && t.rest[0].text[0] != '"' && !startsSentence(t.rest[0].text)
}
