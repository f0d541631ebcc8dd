package repair

import (
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A flow reads JSON, and the looser spellings of it in JavaScript, Python and
// YAML: other quotes or none, comments, tuples, and a comma too many or too few.
type flow struct {
	*reader
	pos     int
	asJSON  bool // it is the whole answer, so each departure from JSON is a fix
	quotes  bool // a key had quotes, or a string had double ones, so a bare word is no string
	tuples  int  // that are open
	wordEnd int  // of the latest text without quotes, which may go on in the next line
}

// flow reads the value that opens at start, and returns the offset after it.
func (t *reader) flow(start int, asJSON bool) (end int, err error) {
	t.inFlow = true
	defer func() { t.inFlow = false }()
	f := flow{reader: t, pos: start, asJSON: asJSON}
	if text := f.ahead().text; asJSON && !opensBracket(text) && firstMember().MatchString(text) && !isJSON(text) {
		f.loose("added a missing opening brace")
		_, err = f.container(tape.Object, 0, '}', f.member)
	} else {
		err = f.value()
	}
	return f.pos, err
}

func (f *flow) ahead() piece { return piece{f.text[f.pos:f.part.end], f.pos} }

func (f *flow) loose(message string) {
	if f.asJSON {
		f.fix(f.pos, fixPunctuation, message)
	}
}

// peek skips spaces and comments, and returns the next character. It gives the
// full-width comma and colon as the usual ones.
func (f *flow) peek() (rune, error) {
	for {
		text := strings.TrimLeft(f.ahead().text, " \t\r\n")
		f.pos = f.part.end - len(text)
		c, size := utf8.DecodeRuneInString(text)
		closing := "\n"
		switch {
		case text == "" && f.part.ending == closed:
			return 0, f.refuse(f.pos, Syntax, "a bracket is never closed")
		case text == "":
			return 0, f.refuse(f.pos, CutOff, "the reply was cut off before its brackets were closed; send all of it")
		case isBlank(c):
			f.loose("ignored an invisible character")
			f.pos += size
			continue
		case c == '，' || c == '：':
			return c - '，' + ',', nil
		case strings.HasPrefix(text, "/*"):
			closing = "*/"
		case !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "# "):
			return c, nil
		}
		comment, after, _ := strings.Cut(text, closing)
		if omission().MatchString(strings.Replace(comment, "*", "/", 1)) {
			return 0, f.leftOut(piece{comment, f.pos})
		}
		if retraction().MatchString(comment) {
			return 0, f.refuse(f.pos, Ambiguous, "%s takes back a value; send only the right answer", excerpt(comment))
		}
		f.loose("ignored a comment")
		f.pos = f.part.end - len(after)
	}
}

// pass moves past the comma or colon that peek returned.
func (f *flow) pass() {
	_, size := utf8.DecodeRuneInString(f.ahead().text)
	if size > 1 {
		f.loose("read a full-width comma or colon")
	}
	f.pos += size
}

func (f *flow) value() error {
	c, err := f.peek()
	switch at := f.pos; {
	case err != nil:
		return err
	case c == '[':
		_, err = f.container(tape.Array, 1, ']', f.value)
	case c == '{':
		err = f.object()
	case c == '(' && (f.asJSON || f.quotes):
		err = f.tuple()
	case isQuote(c):
		var text string
		text, err = f.str()
		f.emit(at, tape.String, text)
	default:
		err = f.bareValue()
	}
	return err
}

// object also reads {{ and }}, as copied from a prompt's template.
func (f *flow) object() error {
	if !strings.HasPrefix(f.ahead().text, "{{") {
		_, err := f.container(tape.Object, 1, '}', f.member)
		return err
	}
	f.loose("read doubled braces as single ones")
	if _, err := f.container(tape.Object, 2, '}', f.member); err != nil {
		return err
	}
	if c, err := f.peek(); err != nil {
		return err
	} else if c != '}' {
		return f.refuse(f.pos, Syntax, "an object opens with {{ and closes with }; write one brace at each end")
	}
	f.pos++
	return nil
}

func (f *flow) tuple() error {
	at := f.pos
	f.loose("read a tuple as a list")
	f.tuples++
	commas, err := f.container(tape.Array, 1, ')', f.value)
	if f.tuples--; err == nil && commas == 0 && f.pos > at+len("()") {
		return f.refuse(at, Ambiguous, "the parentheses may hold a list or one value; write a list in [ ]")
	}
	return err
}

var (
	// What a program would compute, or JSON cannot hold.
	notText = pattern(`^[-+]?(NaN|nan|Infinity|inf|undefined|nil|NULL|Null|TRUE|FALSE)$|^[\w.]+\(|^(new |<)|^[-+]?[\d._]+( +[-+*/\d].*|[*+].*)$|^(0x[\da-fA-F]+|[\d_]*_[\d_]*|000|\d+\.|-)$`)
	// JavaScript's .5 and +5
	shortNumber = pattern(`^([-+]?\.\d+|\+[1-9]\d{0,5}(\.\d+)?)$`)
)

func (f *flow) bareValue() error {
	stops := ",]}\r\n"
	if f.tuples > 0 {
		stops += ")"
	}
	word := f.word(stops)
	// A literal ends where the next member starts, though its comma be missing or full-width.
	if i := strings.IndexAny(word.text, `"，`); i > 0 && kindOf(strings.TrimSpace(word.text[:i])) != tape.String {
		word = word.until(i).trim()
		f.pos = word.end()
	}
	kind, text := kindOf(word.text), word.text
	switch {
	case kind != tape.String:
	case isPythonLiteral(text) || text == "~" || shortNumber().MatchString(text):
		f.loose("read a literal of Python or YAML")
		kind, text = looseScalar(text)
	case ellipsis().MatchString(text) || strings.HasPrefix(text, "..."):
		return f.leftOut(word)
	case f.pos == f.part.end:
		_, err := f.peek()
		return err
	case text == "" || f.quotes && f.asJSON || strings.ContainsAny(text, "\"“”[{`") || strings.Contains(text, ": ") || notText().MatchString(text):
		return f.refuse(word.at, Syntax, "found %s where a value should be", excerpt(f.text[word.at:max(word.end(), word.at+1)]))
	default:
		f.loose("read text without quotes")
		f.wordEnd = f.pos
	}
	f.emit(word.at, kind, text)
	return nil
}

// word reads unquoted text up to one of the given bytes, or a comment.
func (f *flow) word(stops string) piece {
	p := f.ahead()
	end := 0
	for end < len(p.text) && strings.IndexByte(stops, p.text[end]) < 0 &&
		!strings.HasPrefix(p.text[end:], " //") && !strings.HasPrefix(p.text[end:], " /*") && !strings.HasPrefix(p.text[end:], " # ") {
		if end++; strings.HasPrefix(p.text[end:], "，") && kindOf(p.text[:end]) != tape.String {
			break
		}
	}
	f.pos += end
	return piece{strings.TrimRightFunc(p.text[:end], isBlank), p.at}
}

// container reads an array or object whose opening takes the given number of
// bytes, and counts its commas.
func (f *flow) container(kind tape.Kind, opening int, closing rune, child func() error) (commas int, err error) {
	if err := f.open(f.pos, kind); err != nil {
		return 0, err
	}
	f.pos += opening
	for first := true; ; first = false {
		end := f.pos
		c, err := f.peek()
		switch {
		case err != nil || c == closing || first:
		case c == ',':
			f.pass()
			commas++
			if c, err = f.peek(); c == closing && closing != ')' {
				f.loose("ignored a comma before a closing bracket")
			}
		case f.lacksComma(kind, end):
			f.fix(end, fixPunctuation, "added a missing comma")
		default:
			at := f.pos
			return 0, f.refuse(at, Syntax, "found %s where a comma or %q should be", excerpt(f.word("\r\n").text), closing)
		}
		if err != nil {
			return 0, err
		} else if c == closing {
			f.pos++
			f.out.Close()
			return commas, nil
		}
		if err := child(); err != nil {
			return 0, err
		}
	}
}

var (
	nextMember = pattern(`^("[^"\n]*"|'[^'\n]*'|“[^”\n]*”|[\pL_$][\w$]*) ?:`)
	nextItem   = pattern(`^(["'“{\[\d-]|(true|false|null|True|False|None)\b)`)
)

// lacksComma reports whether what comes next can only be a further child. The last one ended at an offset.
func (f *flow) lacksComma(kind tape.Kind, end int) bool {
	next, onNewLine := f.ahead().text, strings.Contains(f.text[end:f.pos], "\n")
	if kind == tape.Object {
		return (onNewLine || next[0] == '"' && f.pos > end) && nextMember().MatchString(next)
	}
	if before := f.text[:end]; isQuote(rune(next[0])) && strings.HasSuffix(before, " "+next[:1]) {
		return false // Python would join the two strings.
	}
	return onNewLine && nextItem().MatchString(next) && f.wordEnd != end || f.text[end-1] == '}' && next[0] == '{'
}

func (f *flow) member() (err error) {
	key := f.ahead()
	if c, _ := utf8.DecodeRuneInString(key.text); isQuote(c) {
		if key.text, err = f.str(); err != nil {
			return err
		}
		f.quotes = true
	} else if key = f.word(":,{}[]\"\r\n"); ellipsis().MatchString(key.text) {
		return f.leftOut(key)
	} else {
		f.loose("read text without quotes")
	}
	if c, err := f.peek(); err != nil {
		return err
	} else if c != ':' || f.pos == key.at {
		return f.refuse(key.at, Syntax, `an object's members are written "key": value`)
	}
	f.pass()
	if err := f.key(key.at, key.text); err != nil {
		return err
	}
	return f.value()
}
