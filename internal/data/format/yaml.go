package format

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// writeYAML writes block YAML that means the same under versions 1.1 and 1.2:
// a string is quoted if either would take it for something else.
func writeYAML(out *tape.Output, v tape.Value, opts Options) error {
	w := yamlWriter{Output: out, step: opts.Indent, keys: make([][]byte, v.Doc().KeyCount())}
	w.value(v, 0)
	return nil
}

type yamlWriter struct {
	*tape.Output
	step int
	keys [][]byte // as written, by key ID
}

// yamlKeyLimit keeps a key within the 1,024 characters that a parser looks
// ahead for its colon. A longer one is announced by a question mark.
const yamlKeyLimit = 1000

// value writes v from the present position. Its other lines start at column.
func (w *yamlWriter) value(v tape.Value, column int) {
	switch {
	case v.Kind() == tape.String:
		w.text(v.Text(), column)
	case v.Kind() == tape.Number:
		w.Buf = appendYAMLNumber(w.Buf, v.Text())
	case v.Len() == 0:
		w.Buf = tape.AppendJSON(w.Buf, v)
	default:
		first := v.First()
		for child := range v.Children() {
			if child != first {
				w.Newline(column)
			}
			if v.Kind() == tape.Object {
				w.member(child, column)
			} else {
				w.Buf = append(w.Buf, "- "...)
				w.value(child, column+len("- "))
			}
		}
	}
}

func (w *yamlWriter) member(v tape.Value, column int) {
	key := &w.keys[v.KeyID()]
	if *key == nil {
		*key = appendYAMLString(nil, v.Key())
	}
	if len(*key) > yamlKeyLimit {
		w.Buf = append(append(w.Buf, "? "...), *key...)
		w.Newline(column)
	} else {
		w.Buf = append(w.Buf, *key...)
	}
	w.Buf = append(w.Buf, ':')
	if v.Len() > 0 {
		w.Newline(column + w.step)
	} else {
		w.Buf = append(w.Buf, ' ')
	}
	w.value(v, column+w.step)
}

func (w *yamlWriter) text(text []byte, column int) {
	if column == 0 || !fitsYAMLBlock(text) {
		w.Buf = appendYAMLString(w.Buf, text)
		return
	}
	w.Buf = append(w.Buf, "|-"...)
	for line := range bytes.SplitSeq(text, []byte{'\n'}) {
		if len(line) == 0 {
			w.Newline(0)
		} else {
			w.Newline(column)
			w.Buf = append(w.Buf, line...)
		}
	}
}

// fitsYAMLBlock reports whether text has several lines that a literal block
// holds as they are. Space at either end would need indicators, and would
// depend on whether the document ends with a newline.
func fitsYAMLBlock(text []byte) bool {
	if bytes.IndexByte(text, '\n') < 0 || text[0] <= ' ' || text[len(text)-1] <= ' ' {
		return false
	}
	return !bytes.ContainsFunc(text, func(r rune) bool { return r != '\n' && needsYAMLEscape(r) })
}

// needsYAMLEscape is true of what YAML calls unprintable, of tabs, and of what
// version 1.1 takes for a line break.
func needsYAMLEscape(r rune) bool {
	return r < ' ' || 0x7f <= r && (r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff)
}

func appendYAMLString(dst, text []byte) []byte {
	if isPlainYAML(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, r := range string(text) {
		switch {
		case r < ' ' || r == '"' || r == '\\':
			dst = tape.AppendEscape(dst, byte(r))
		case needsYAMLEscape(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

func isPlainYAML(text []byte) bool {
	if len(text) == 0 || strings.IndexByte(" -+.?:,[]{}#&*!|>'\"%@`~=<", text[0]) >= 0 {
		return false
	}
	if last := text[len(text)-1]; last == ' ' || last == ':' || isYAMLWord(text) || resemblesYAMLNumber(text) {
		return false
	}
	for i, r := range string(text) {
		if r == ' ' && (text[i-1] == ':' || text[i+1] == '#') || needsYAMLEscape(r) {
			return false
		}
	}
	return true
}

func isYAMLWord(text []byte) bool {
	var lower [len("false")]byte
	if len(text) > len(lower) {
		return false
	}
	for i, c := range text {
		lower[i] = c | 0x20
	}
	switch string(lower[:len(text)]) {
	case "null", "true", "false", "yes", "no", "on", "off", "y", "n":
		return true
	}
	return false
}

// resemblesYAMLNumber errs towards yes on numbers in any base, 1.1's base 60
// and digit separators, and dates.
func resemblesYAMLNumber(text []byte) bool {
	if len(text) > 2 && text[0] == '0' && strings.IndexByte("xXoObB", text[1]) >= 0 {
		return true
	}
	if len(text) > 7 && isDigit(text[0]) && isDigit(text[3]) && text[4] == '-' && isDigit(text[5]) {
		return true
	}
	for _, c := range text {
		if !isDigit(c) && strings.IndexByte("_.:+-eE", c) < 0 {
			return false
		}
	}
	return true
}

// appendYAMLNumber keeps a number's digits. Under 1.1 an exponent needs a point
// before it and a sign, so 1e5 becomes 1.0e+5.
func appendYAMLNumber(dst, number []byte) []byte {
	for e, c := range number {
		if c|0x20 != 'e' {
			continue
		}
		dst = append(dst, number[:e]...)
		if bytes.IndexByte(number, '.') < 0 {
			dst = append(dst, ".0"...)
		}
		if dst = append(dst, c); isDigit(number[e+1]) {
			dst = append(dst, '+')
		}
		return append(dst, number[e+1:]...)
	}
	return append(dst, number...)
}
