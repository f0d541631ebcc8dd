package repair

import (
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A flow reads JSON, and the looser spellings of it in JavaScript, Python and
// YAML: other quotes or none, comments, and a comma before a closing bracket.
type flow struct {
	*reader
	pos    int
	asJSON bool // it is the whole answer, so each departure from JSON is a fix
	quotes bool // a key or string had double quotes, so a bare word is no string
}

// flow reads the value that opens at start, and returns the offset after it.
func (t *reader) flow(start int, asJSON bool) (end int, err error) {
	t.inFlow = true
	defer func() { t.inFlow = false }()
	f := flow{reader: t, pos: start, asJSON: asJSON}
	err = f.value()
	return f.pos, err
}

func (f *flow) ahead() piece { return piece{f.text[f.pos:f.answer.end], f.pos} }

func (f *flow) loose(message string) {
	if f.asJSON {
		f.fix(f.pos, fixPunctuation, message)
	}
}

// peek skips spaces and comments, and returns the next byte.
func (f *flow) peek() (byte, error) {
	for {
		text := strings.TrimLeft(f.ahead().text, " \t\r\n")
		f.pos = f.answer.end - len(text)
		closing := "\n"
		switch {
		case text == "" && f.answer.ending == closed:
			return 0, f.refuse(f.pos, Syntax, "a bracket is never closed")
		case text == "":
			return 0, f.refuse(f.pos, CutOff, "the reply was cut off before its brackets were closed; send all of it")
		case strings.HasPrefix(text, "/*"):
			closing = "*/"
		case !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "# "):
			return text[0], nil
		}
		comment, after, _ := strings.Cut(text, closing)
		if omission().MatchString(strings.Replace(comment, "*", "/", 1)) {
			return 0, f.leftOut(piece{comment, f.pos})
		}
		f.loose("ignored a comment")
		f.pos = f.answer.end - len(after)
	}
}

func (f *flow) value() error {
	c, err := f.peek()
	switch at := f.pos; {
	case err != nil:
		return err
	case c == '[':
		return f.container(tape.Array, ']', f.value)
	case c == '{':
		return f.container(tape.Object, '}', f.member)
	case c == '"' || c == '\'':
		text, err := f.str()
		f.emit(at, tape.String, text)
		return err
	}
	word := f.word(",]}\r\n")
	kind, text := kindOf(word.text), word.text
	switch {
	case kind != tape.String:
	case word.text == "True" || word.text == "False" || word.text == "None" || word.text == "~":
		f.loose("read a literal of Python or YAML")
		kind, text = looseScalar(word.text)
	case ellipsis().MatchString(word.text) || strings.HasPrefix(word.text, "..."):
		return f.leftOut(word)
	case f.pos == f.answer.end:
		_, err := f.peek()
		return err
	case word.text == "" || f.quotes && f.asJSON || strings.ContainsAny(word.text, `"[{`) || strings.Contains(word.text, ": "):
		return f.refuse(word.at, Syntax, "found %s where a value should be", excerpt(f.text[word.at:max(word.end(), word.at+1)]))
	default:
		f.loose("read text without quotes")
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
		end++
	}
	f.pos += end
	return piece{strings.TrimRight(p.text[:end], " \t"), p.at}
}

func (f *flow) str() (string, error) {
	p := f.ahead()
	end := quoteEnd(p.text)
	if end < 0 {
		return "", f.unclosed(p)
	}
	if f.quotes = f.quotes || p.text[0] == '"'; p.text[0] == '\'' {
		f.loose("read single quotes")
	} else if strings.ContainsAny(p.text[:end], "\n\t") {
		f.loose("read a line break or tab inside a string")
	}
	f.pos += end
	return f.unescape(p.until(end - 1).from(1))
}

func (f *flow) container(kind tape.Kind, closing byte, child func() error) error {
	if err := f.open(f.pos, kind); err != nil {
		return err
	}
	f.pos++
	for first := true; ; first = false {
		c, err := f.peek()
		if err == nil && c != closing && !first {
			if c != ',' {
				return f.refuse(f.pos, Syntax, "found %s where a comma or %q should be", excerpt(f.word("\r\n").text), closing)
			}
			f.pos++
			if c, err = f.peek(); c == closing {
				f.loose("ignored a comma before a closing bracket")
			}
		}
		if err != nil {
			return err
		} else if c == closing {
			f.pos++
			f.out.Close()
			return nil
		}
		if err := child(); err != nil {
			return err
		}
	}
}

func (f *flow) member() (err error) {
	key := f.ahead()
	if key.text[0] == '"' || key.text[0] == '\'' {
		if key.text, err = f.str(); err != nil {
			return err
		}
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
	f.pos++
	if err := f.key(key.at, key.text); err != nil {
		return err
	}
	return f.value()
}
