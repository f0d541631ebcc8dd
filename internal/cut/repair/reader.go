package repair

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A reader reads one answer by recursive descent. It goes by which lines are
// deeper than others, not by how much, and asks the schema where that is not enough.
// Numbers keep their spelling, in case the schema wants a string.
type reader struct {
	*reply
	journal
	part part
	out  tape.Builder

	standing
	habits

	rest         []line // not yet read
	step         int    // the greatest common divisor of the lines' indentation
	start, end   int    // of the answer, without the talk around it
	commentFixes []Fix  // that were passed over, as a strict decoder also would
	misread      bool   // this reading, or its refusal, overrides what a strict decoder would accept
	inFlow       bool   // inside brackets, where JSON's escapes need no fix

	keptQuotes   bool // some text was read with single or curly quotes as part of it
	keptBareText bool // some had no quotes at all
	allQuoted    bool // a first reading found only the former, so they are how the author quotes

	tabs, spaces bool // seen in indentation
	firstTab     int
}

func (r *reply) newReader(p part) *reader {
	return &reader{reply: r, journal: journal{source: &r.source}, part: p, start: p.start, end: p.end}
}

func (t *reader) document(tabWidth int, as standing) (tape.Value, error) {
	t.standing = as
	if err := t.prepare(tabWidth); err != nil {
		return tape.Value{}, err
	}
	t.skipOpeningTalk()
	if len(t.rest) == 0 {
		return tape.Value{}, t.noAnswer(t.part.start)
	}
	if err := t.root(); err != nil {
		return tape.Value{}, err
	}
	if err := t.skipClosingTalk(); err != nil {
		return tape.Value{}, err
	}
	return t.out.Value(), nil
}

var (
	countedHeader = pattern(`^(- +)*("[^"]*"|[^\s:"\[]*)\[[^\]]*\][{:]`)
	blockScalar   = pattern(`^[|>][+-]?$`)
)

// prepare measures the lines, and sets comments and YAML's markers aside.
func (t *reader) prepare(tabWidth int) error {
	opensAsYAML, afterBlank, inTable := false, false, false
	comments := journal{source: t.journal.source}
	for l := range t.lines(t.part.start, t.part.end) {
		tabs := strings.Count(l.margin, "\t")
		l.indent = utf8.RuneCountInString(l.margin) + tabs*(tabWidth-1)
		if tabs > 0 && !t.tabs {
			t.fix(l.at, fixIndentation, "read tabs as indentation")
			t.tabs, t.firstTab = true, l.at
		}
		t.spaces = t.spaces || strings.HasPrefix(l.margin, " ")
		switch comment := t.isComment(l, inTable); {
		case comment && omission().MatchString(l.text):
			return t.leftOut(l.piece)
		case l.text == "---" && (t.rest == nil || l.margin == ""):
			opensAsYAML = opensAsYAML || t.rest == nil
			t.fix(l.at, fixYAML, "ignored a line of dashes")
			afterBlank = true
		case comment:
			comments.fix(l.at, fixPunctuation, describeComment(l.text, len(comments.fixes)))
		default:
			t.misread = t.misread || l.text[0] == '#' // A strict decoder would drop it.
			l.afterBlank, afterBlank = l.afterBlank || afterBlank, false
			t.rest, inTable = append(t.rest, l), strings.HasSuffix(l.text, "}:") || inTable && !isField(l.text)
		}
	}
	if t.commentFixes, t.habits = comments.fixes, habitsOf(t.rest, opensAsYAML); t.standing == acceptable {
		t.habits = habits{commas: t.commas} // An encoder could have written the others.
	}
	for _, l := range t.rest {
		for shift := l.indent - t.rest[0].indent; shift > 0; {
			t.step, shift = shift, t.step%shift
		}
	}
	return nil
}

var tightDelimiter = pattern(`\S[,|\t]\S`)

// isComment is narrower than in TOON, where a row such as #ff0000,red is one:
// with no count to miss it, that row would vanish.
func (t *reader) isComment(l line, inTable bool) bool {
	switch {
	case l.text[0] != '#':
		return strings.HasPrefix(l.text, "// ")
	case inTable && tightDelimiter().MatchString(l.text) && !omission().MatchString(l.text):
		return false
	case len(l.text) > 1 && l.text[1] != ' ' && l.text[1] != '#':
		return (l.margin == "" || t.standing != malformed) && !isRow(l.text)
	}
	return true
}

// describeComment quotes the first few comments, since one could be data.
func describeComment(text string, before int) string {
	if before >= mostQuoted {
		return "ignored a comment"
	}
	return "ignored the comment " + excerpt(text)
}

func (t *reader) skipOpeningTalk() {
	for len(t.rest) > 1 && !t.part.fenced && !headerAfterTalk().MatchString(t.rest[0].text) {
		l, next := t.rest[0], t.rest[1]
		introduces := next.indent > l.indent && !next.afterBlank && wordCount(l.text) < 3
		if introduces || !t.isTalk(l.text, next.afterBlank) && !t.isHeading(l, next) {
			break
		}
		t.rest = t.rest[1:]
		// Bullets are part of the talk if a header comes after them.
		if end := slices.IndexFunc(t.rest, func(l line) bool { return !isItem(l.text) || isData(l.text) }); end > 0 &&
			t.rest[end].afterBlank && t.rest[end].indent <= l.indent && countedHeader().MatchString(t.rest[end].text) {
			t.rest = t.rest[end:]
		}
		t.start, t.misread = t.rest[0].at, true
	}
	if len(t.rest) > 0 {
		t.skipLead(&t.rest[0])
	}
}

// isHeading knows a line such as "User list:" by its style, above a key in lower case.
func (t *reader) isHeading(l, next line) bool {
	key, isKey := strings.CutSuffix(l.text, ":")
	return isKey && isTitle(key) && !t.want.declares(key) && next.indent <= l.indent && isField(next.text) && !startsSentence(next.text) && next.text[0] != '"' &&
		(next.afterBlank || wordCount(key) > 1)
}

// skipLead passes over a label or a sentence on the answer's own first line.
func (t *reader) skipLead(l *line) {
	key, value, _ := strings.Cut(l.text, ": ")
	start := 0
	if at := headerAfterTalk().FindStringSubmatchIndex(l.text); at != nil && !t.want.declares(key) && (l.text[at[2]] != '[' || t.isLabel(key) || !isName(key)) {
		start = at[2]
	} else if t.isLabel(key) && startsSentence(key) && value != "" && (isKeyedLine(value) || t.want != nil && !t.want.has(tape.Object)) {
		start = len(key) + len(": ")
	}
	if rest := l.from(start).trim(); start > 0 && rest.text != "" {
		l.piece, t.start, t.misread = rest, rest.at, true
	}
}

// atClosingTalk reports whether the answer is over, and talk follows.
func (t *reader) atClosingTalk() bool {
	l := t.rest[0]
	if t.part.fenced || l.margin != "" || isKeyedLine(l.text) || !t.isTalk(l.text, l.afterBlank) {
		return false
	}
	if len(t.rest) > 1 && t.rest[1].indent > l.indent && isName(strings.TrimSuffix(l.text, ":")) && !t.want.isRecord() {
		return false // a key such as Notes, with lines nested in it
	}
	return l.afterBlank || endsSentence(l.text) || hasPlainWords(l.text) || strings.Contains(l.text, ":") || decoration().MatchString(l.text)
}

func (t *reader) skipClosingTalk() error {
	if len(t.rest) == 0 {
		return nil
	}
	first := t.rest[0]
	if !t.atClosingTalk() {
		return t.stray(first)
	}
	t.end, t.misread = first.at, true
	if t.mayContinueText(first) {
		return t.refuse(first.at, Ambiguous, `the line may be a remark or the rest of the text above; keep a value on one line, with \n for a line break`)
	}
	for _, l := range t.rest {
		key, _, _ := strings.Cut(l.text, ":")
		if admitsLoss(l.text) {
			return t.leftOut(l.piece)
		}
		if !t.isTalk(l.text, true) && (isData(l.text) || t.want.declares(key) || t.want == nil && (isKeyedLine(l.text) || key != l.text && wordCount(l.text) < 3 && !endsSentence(l.text))) {
			return t.refuse(l.at, Ambiguous, "more data follows the text on the lines above; send one answer, and nothing else")
		}
	}
	return nil
}

var endsInBareText = pattern(`(: |^ *- )[^"]*\pL[^"]*$`)

// mayContinueText reports whether what looks like closing talk could be an
// unquoted value that was wrapped: one of them is no whole sentence, or both are prose.
func (t *reader) mayContinueText(l line) bool {
	before := strings.TrimRight(t.text[t.part.start:l.at], " \r\n")
	value := endsInBareText().FindString(before[strings.LastIndexByte(before, '\n')+1:])
	return !l.afterBlank && value != "" && !isPleasantry(l.text) && !isRemark(keyOf(l.text)) && (!startsSentence(l.text) || wordCount(strings.TrimLeft(value, ": -")) > 3)
}

// stray refuses a line that belongs nowhere.
func (t *reader) stray(l line) error {
	switch {
	case omission().MatchString(l.text) || ellipsis().MatchString(l.text):
		return t.leftOut(l.piece)
	case l.text[0] == '#':
		return t.refuse(l.at, Ambiguous, "the line may be data or a comment; quote text that starts with #")
	case isItem(l.text):
		return t.refuse(l.at, Syntax, "a list item is outside any list; put a header such as key[2]: above it")
	case isField(l.text):
		return t.refuse(l.at, Ambiguous, "%s is outside the answer that ended above; send one answer", excerpt(l.text))
	case t.isLast(l.piece):
		return t.refuse(l.at, CutOff, `the reply ends with %s, which is not "key: value"; if it was cut off, send all of it`, excerpt(l.text))
	}
	return t.refuse(l.at, Syntax, `%s has no colon; write a field as "key: value"`, excerpt(l.text))
}

// isLast reports whether a piece ends a reply that may have been cut off.
func (t *reader) isLast(p piece) bool {
	return t.part.ending == unmarked && strings.TrimSpace(t.text[p.end():t.part.end]) == ""
}

func (t *reader) root() error {
	l := t.rest[0]
	if l.indent > 0 {
		t.fix(l.at, fixIndentation, "ignored the indentation of the whole answer")
	}
	top := &scope{indent: -1, hyphen: -1}
	switch {
	case t.atMarkdownTable():
		return t.markdownTable(header{piece: l.until(0), count: noCount, indent: l.indent}, t.want, top)
	case isItem(l.text):
		t.fix(l.at, fixYAML, "counted a list that had no header")
		return t.array(header{piece: l.until(0), count: noCount, indent: l.indent}, t.want, top)
	case l.text == "[]":
		t.take()
		return t.inlineValue(l.piece, t.want)
	case l.text[0] == '[' || l.text[0] == '{':
		t.take()
		return t.headed(l.piece, l.indent, t.want, top)
	case len(t.rest) == 1 && !isField(l.text) && t.mayBeScalar(l.text):
		t.take()
		return t.scalar(l.piece, t.want)
	case len(t.rest) == 1 && t.isTalk(l.text, true):
		return t.refuse(l.at, NoAnswer, "the reply has no answer in it, only a sentence")
	}
	return t.object(&scope{parent: top, want: t.want, indent: l.indent, floor: -1, hyphen: -1})
}

// mayBeScalar reports whether a line can be the whole answer. Without a schema
// a bare string is more likely talk, or a header that was not understood.
func (t *reader) mayBeScalar(text string) bool {
	if holdsJSON(text) {
		return true
	}
	if t.want == nil {
		return text[0] == '"' || kindOf(text) != tape.String
	}
	return !t.want.has(tape.Object) && !t.want.has(tape.Array) || t.isExpectedScalar(piece{text: text}, t.want) && !t.want.takesAnyText()
}

func (t *reader) take() line {
	l := t.rest[0]
	t.rest = t.rest[1:]
	return l
}

// skipTo passes over the lines that start before an offset.
func (t *reader) skipTo(offset int) {
	for len(t.rest) > 0 && t.rest[0].at < offset {
		t.take()
	}
}

func (t *reader) emit(at int, kind tape.Kind, text string) {
	t.out.Mark(t.locate(at))
	t.out.Scalar(kind, []byte(text))
}

func (t *reader) open(at int, kind tape.Kind) error {
	if t.out.Depth() >= t.Depth() {
		return t.refuse(at, Limit, "%v", t.DepthError())
	}
	if t.out.Bytes() > t.Expanded(len(t.text)) {
		return t.refuse(at, Limit, "%v", t.ExpansionError())
	}
	t.out.Mark(t.locate(at))
	t.out.Open(kind)
	return nil
}

func (t *reader) empty(at int, kind tape.Kind) error {
	err := t.open(at, kind)
	if err == nil {
		t.out.Close()
	}
	return err
}

func (t *reader) key(at int, name string) error {
	if t.out.Has([]byte(name)) {
		return t.refuse(at, Ambiguous, "the key %s appears twice; give it once", excerpt(name))
	}
	t.out.Key([]byte(name))
	return nil
}

// checkStep notes a line that is not one level deeper than its parent.
func (t *reader) checkStep(l line, parentIndent int) {
	if l.indent != parentIndent+2 {
		t.fix(l.at, fixIndentation, "read indentation that is not two spaces a level")
	}
}
