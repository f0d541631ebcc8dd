package repair

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

var plainlyBrackets = pattern(`^(\{ *["'“}]|\{ *\w+: .*\}$|\[ *[\[{"'“]|\[-?[\d.]+\]$|\[[^\[\]]*,[^\[\]]*\],?$|\[-?[\d.]+,[^\]]*$)`)

// inlineValue reads what follows a key's colon or an item's hyphen.
func (t *reader) inlineValue(p piece, want expectation) error {
	opens := p.text[0] == '[' || p.text[0] == '{'
	container := (want.has(tape.Array) || want.has(tape.Object)) && !want.has(tape.String)
	switch {
	case p.text == "[]":
		return t.empty(p.at, tape.Array)
	case opens && (container || want == nil && (t.yaml || len(p.text) == 1)):
		return t.flowValue(p)
	case opens && want == nil && plainlyBrackets().MatchString(p.text):
		t.misread = true // An encoder would have quoted it, if it were text.
		return t.flowValue(p)
	case container && want.has(tape.Array) && !holdsJSON(p.text) && !t.isExpectedScalar(p, want) && !want.item(0).has(tape.Object):
		t.fix(p.at, fixCount, "counted the items of a header that gave no number")
		return t.inlineArray(header{piece: p, count: noCount, inline: p}, want)
	}
	return t.scalar(p, want)
}

// holdsJSON reports whether text is one quoted string with brackets inside.
func holdsJSON(text string) bool {
	return text[0] == '"' && opensBracket(text[1:]) && quoteEnd(text) == len(text)
}

// isExpectedScalar also holds for a word such as None, which is no list's only item.
func (t *reader) isExpectedScalar(p piece, want expectation) bool {
	kind, text := looseScalar(p.text)
	return kind == tape.Null || want.fits(kind, text)
}

// flowValue reads a value in brackets or braces, which may run over several lines.
func (t *reader) flowValue(p piece) error {
	t.fix(p.at, fixYAML, "read a value in JSON's brackets")
	end, err := t.flow(p.at, false)
	if err != nil {
		return err
	}
	t.skipTo(end)
	after, _, _ := strings.Cut(t.text[end:t.part.end], "\n")
	if after = strings.Trim(withoutComment(after), " ,\r"); after != "" {
		return t.refuse(end, Syntax, "found %s after the closing bracket; quote text that holds brackets", excerpt(after))
	}
	return nil
}

func (t *reader) scalar(p piece, want expectation) error {
	if strings.HasPrefix(p.text, `"`) {
		text, err := t.quoted(p)
		t.emit(p.at, tape.String, text)
		return err
	}
	if p.text == "<text>" || p.text == "<any>" {
		t.misread = t.Schema != nil
		return t.refuse(p.at, MissingData, "%s is copied from the layout; write a value in its place", p.text)
	}
	if t.standing != acceptable && isEllipsis(p.text) {
		return t.leftOut(p)
	}
	kind, text := kindOf(p.text), p.text
	if t.yaml {
		if err := t.passComment(p); err != nil {
			return err
		}
		kind, text = yamlScalar(p.text, want)
	}
	if kind == tape.String && text == p.text {
		text = t.withoutOtherQuotes(text)
	}
	if text != p.text {
		t.fix(p.at, fixYAML, "read a value as YAML spells it")
	}
	t.emit(p.at, kind, text)
	return nil
}

func yamlScalar(text string, want expectation) (tape.Kind, string) {
	if inner, quoted := singleQuoted(text); quoted {
		return tape.String, inner
	}
	text = withoutComment(text)
	if inner, quoted := singleQuoted(text); quoted {
		return tape.String, inner
	}
	switch text {
	case "~", "Null", "NULL", "True", "TRUE", "False", "FALSE":
		if kind, literal := looseScalar(text); want.fits(kind, literal) {
			return kind, literal
		}
	}
	return kindOf(text), text
}

// passComment reports the comment that a value is about to lose. Before a
// number, as in "Flat # 5", the sign is as likely part of the text.
func (t *reader) passComment(p piece) error {
	text := withoutComment(p.text)
	if _, quoted := singleQuoted(p.text); quoted || text == p.text {
		return nil
	}
	comment := p.from(len(text)).trim()
	if kindOf(text) == tape.String && strings.IndexAny(comment.text, "0123456789") == len("# ") {
		return t.refuse(comment.at, Ambiguous, "%s may be a comment or part of the value; quote the value", excerpt(comment.text))
	}
	t.fix(comment.at, fixYAML, describeComment(comment.text, len(t.fixes)))
	return nil
}

// withoutComment cuts at " # ". With no space after it, as in "order #12", the sign is text.
func withoutComment(text string) string {
	before, _, _ := strings.Cut(text, " # ")
	return strings.TrimRight(before, " ")
}

// Inside, a quote is doubled or is an apostrophe, so 'a' or 'b' is not one quoted text.
var inSingleQuotes = pattern(`^'([^']|''|\pL'\pL)*'$`)

func singleQuoted(text string) (inner string, ok bool) {
	if !strings.HasPrefix(text, "'") || !inSingleQuotes().MatchString(text) {
		return "", false
	}
	return strings.ReplaceAll(text[1:len(text)-1], "''", "'"), true
}

// otherwiseQuoted reads text in single or curly quotes, which TOON does not have.
func otherwiseQuoted(text string) (inner string, ok bool) {
	if strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") {
		if m := inCurlyQuotes().FindStringSubmatch(text); m != nil {
			return m[1] + m[2], true
		}
	}
	return singleQuoted(text)
}

var inCurlyQuotes = pattern(`^(?:“([^“”]*)”|‘([^‘]*)’)$`)

func (t *reader) name(p piece) (string, error) {
	if strings.HasPrefix(p.text, `"`) {
		return t.quoted(p)
	}
	if inner, quoted := singleQuoted(p.text); quoted {
		t.fix(p.at, fixYAML, "read a value as YAML spells it")
		return inner, nil
	}
	if m := emphasised().FindStringSubmatch(p.text); m != nil {
		t.fix(p.at, fixPunctuation, "removed Markdown's emphasis from a key")
		t.misread = true
		return m[1] + m[2], nil
	}
	return p.text, nil
}

var emphasised = pattern("^(?:\\*\\*([^*]+)\\*\\*|`([^`]+)`)$")

// Quotes inside a string, each pair opening after a space and closing after a word.
var innerQuotes = pattern(`^"([^"]*[ (])?"[^" ,]([^"]*[^" ])?"([^"]*[ (]"[^" ,]([^"]*[^" ])?")*[^"]*"$`)

// quoted reads a token that starts with a quote.
func (t *reader) quoted(p piece) (string, error) {
	end := quoteEnd(p.text)
	if end < 0 {
		return "", t.unclosed(p)
	}
	inside := p.inside()
	switch after := strings.TrimSpace(p.text[end:]); {
	case after == "":
	case after == "," || strings.HasPrefix(after, "# "):
		t.fix(p.at, fixYAML, "ignored a comma or comment after a string")
		inside = p.until(end - 1).from(1)
	case strings.HasSuffix(after, `"`) && !strings.Contains(strings.ReplaceAll(inside.text, `""`, ""), `"`):
		t.fix(p.at, fixPunctuation, "read doubled quotes as CSV does")
		text, err := t.unescape(inside)
		return strings.ReplaceAll(text, `""`, `"`), err
	case innerQuotes().MatchString(p.text):
		t.fix(p.at, fixPunctuation, "read unescaped quotes as part of the text")
	case p.text[end] == ' ' && !strings.ContainsAny(after, `"\`) && !strings.Contains(p.text, `\`):
		t.fix(p.at, fixPunctuation, "read unescaped quotes as part of the text")
		return p.text, nil
	default:
		return "", t.refuse(p.at+end, Ambiguous, `found %s after the closing quote; write a quote inside a string as \"`, excerpt(after))
	}
	return t.unescape(inside)
}

// wrappedString extends a string that its line leaves open to the line that
// closes it, unless the lines between look like data.
func (t *reader) wrappedString(p piece) piece {
	end := p.at + quoteEnd(t.text[p.at:t.part.end])
	for _, l := range t.rest {
		if l.at >= end || isField(l.text) || isItem(l.text) {
			break
		} else if l.end() == end {
			t.fix(p.at, fixPunctuation, "read a line break or tab inside a string")
			t.skipTo(end)
			return piece{t.text[p.at:end], p.at}
		}
	}
	return p
}

func (t *reader) unclosed(p piece) error {
	if t.isLast(p) {
		return t.refuse(p.at, CutOff, "the reply was cut off inside a string; send all of it")
	}
	return t.refuse(p.at, Syntax, `the string is never closed; keep it on one line, with \n for a line break`)
}

// unescape knows the escapes of TOON, JSON and Python. Any other backslash
// before a letter is kept, as in C:\Users or \d+, unless the same text also has
// a real escape, which might then be a kept backslash too.
func (t *reader) unescape(p piece) (string, error) {
	if !strings.Contains(p.text, `\`) {
		return p.text, nil
	}
	var text []byte
	kept, escaped := -1, false
	for i := 0; i < len(p.text); i++ {
		if p.text[i] != '\\' || i+1 == len(p.text) {
			text = append(text, p.text[i])
			continue
		}
		c := p.text[i+1]
		if known := strings.IndexByte(`"\nrtbf/'`, c); known >= 0 {
			if c == '\'' || known > 4 && !t.inFlow {
				t.fix(p.at+i, fixPunctuation, "read an escape that TOON does not have")
			}
			text, escaped, i = append(text, "\"\\\n\r\t\b\f/'"[known]), escaped || known > 0 && known < 7, i+1
		} else if r, length := unicodeEscape(p.text[i:]); length > 0 {
			if length > 6 && !t.inFlow {
				t.fix(p.at+i, fixPunctuation, "read an escape that TOON does not have")
			}
			text, escaped, i = utf8.AppendRune(text, r), true, i+length-1
		} else {
			text, kept = append(text, '\\'), i
			escaped = escaped || c == 'u' || c == 'x' || c < utf8.RuneSelf && !unicode.IsLetter(rune(c)) && c != '.'
		}
	}
	if kept >= 0 && escaped {
		return "", t.refuse(p.at+kept, Ambiguous, `the backslash starts no escape; write a backslash as \\`)
	} else if kept >= 0 {
		t.fix(p.at+kept, fixPunctuation, "kept a backslash that starts no escape")
	}
	return string(text), nil
}

// unicodeEscape reads \uXXXX, or two that are a surrogate pair. Its length is 0 if it cannot.
func unicodeEscape(text string) (r rune, length int) {
	escapes := []byte(text[:min(len(text), 12)])
	r, err := tape.UnicodeEscape(escapes)
	if err != nil {
		return 0, 0
	} else if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if len(escapes) == 12 && escapes[6] == '\\' {
		if low, err := tape.UnicodeEscape(escapes[6:]); err == nil && utf16.DecodeRune(r, low) != unicode.ReplacementChar {
			return utf16.DecodeRune(r, low), 12
		}
	}
	return 0, 0
}
