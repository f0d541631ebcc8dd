package rawjson

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Check returns the number of values in v, or why it is not JSON. Unlike a parser it
// takes no memory. Like clients, it takes a repeated key, half of a surrogate pair and NaN.
func (v Value) Check() (values int, err error) {
	if offset, cause := tape.CheckUTF8(v); cause != nil {
		return 0, tape.ErrorAt(v, offset, cause)
	}
	w := walker{text: v}
	if end, ok := w.value(0, tape.DefaultMaxDepth); !ok || skipSpace(v, end) < len(v) {
		return 0, tape.ErrorAt(v, end, fmt.Errorf("this is not JSON, or is over %d levels deep", tape.DefaultMaxDepth))
	}
	return w.values, nil
}

// Compact returns a checked value as [tape.AppendJSON] would write it. It makes
// one copy at most, and none of a value that is so already.
func (v Value) Compact() Value {
	w := walker{text: v, respells: true}
	end, _ := w.value(0, tape.DefaultMaxDepth)
	if w.out == nil {
		return v[:end]
	}
	return append(w.out, v[w.copied:end]...)
}

// Text is [Value.Str] for a checked value that may be large. It makes one copy
// at most, and none of a string without escapes.
func (v Value) Text() []byte {
	if len(v) < 2 || v[0] != '"' {
		return nil
	}
	var text []byte
	for rest := v[1 : len(v)-1]; ; {
		i := bytes.IndexByte(rest, '\\')
		switch {
		case i < 0 && text == nil:
			return rest
		case i < 0:
			return append(text, rest...)
		case text == nil:
			text = make([]byte, 0, len(rest))
		}
		c, size := tape.Unescape(rest[i:])
		text, rest = utf8.AppendRune(append(text, rest[:i]...), c), rest[i+max(size, 1):]
	}
}

// A walker follows the grammar. Each step returns the offset after what it read, or of the fault.
type walker struct {
	text   []byte
	values int

	respells bool
	out      []byte // text[:copied] as compact JSON; nil until they differ
	copied   int
}

func (w *walker) replace(start, end int, with []byte) {
	if !w.respells || bytes.Equal(w.text[start:end], with) {
		return
	}
	if w.out == nil {
		w.out = make([]byte, 0, len(w.text)) // nothing is respelled longer
	}
	w.out, w.copied = append(append(w.out, w.text[w.copied:start]...), with...), end
}

// peek returns the next byte that is not white space and its offset, or 0 at the end.
func (w *walker) peek(i int) (byte, int) {
	end := skipSpace(w.text, i)
	if end > i {
		w.replace(i, end, nil)
	}
	if end == len(w.text) {
		return 0, end
	}
	return w.text[end], end
}

var literals = [...]string{"true", "false", "null", "NaN", "Infinity", "-Infinity", "nan", "inf", "-inf"}

func (w *walker) value(i, depth int) (int, bool) {
	w.values++
	c, i := w.peek(i)
	if c == '"' {
		return w.string(i)
	} else if (c == '{' || c == '[') && depth > 0 {
		return w.children(i, depth-1)
	} else if end := tape.NumberEnd(w.text, i); end > i {
		return end, true
	}
	for _, literal := range literals {
		if end := i + len(literal); end <= len(w.text) && string(w.text[i:end]) == literal {
			return end, true
		}
	}
	return i, false
}

func (w *walker) children(i, depth int) (_ int, ok bool) {
	closer := w.text[i] + 2 // brackets are two apart in ASCII
	c, i := w.peek(i + 1)
	for more := c != closer; more; {
		if closer == '}' {
			if c != '"' {
				return i, false
			} else if i, ok = w.string(i); !ok {
				return i, false
			} else if c, i = w.peek(i); c != ':' {
				return i, false
			}
			i++
		}
		if i, ok = w.value(i, depth); !ok {
			return i, false
		}
		c, i = w.peek(i)
		if more = c == ','; more {
			c, i = w.peek(i + 1)
		} else if c != closer {
			return i, false
		}
	}
	return i + 1, true
}

func (w *walker) string(i int) (int, bool) {
	for i++; ; {
		if i = tape.PlainEnd(w.text, i); i == len(w.text) || w.text[i] < ' ' {
			return i, false
		} else if w.text[i] == '"' {
			return i + 1, true
		}
		c, size := tape.Unescape(w.text[i:])
		if size == 0 {
			return i, false
		} else if w.respells {
			var room [8]byte
			w.replace(i, i+size, appendSpelling(room[:0], c))
		}
		i += size
	}
}

// appendSpelling appends a character, or half of a pair, as JavaScript has it in a JSON string.
func appendSpelling(dst []byte, c rune) []byte {
	switch {
	case c < utf8.RuneSelf && tape.NeedsEscape(byte(c)):
		return tape.AppendJSONEscape(dst, byte(c))
	case utf16.IsSurrogate(c):
		return strconv.AppendInt(append(dst, `\u`...), int64(c), 16)
	}
	return utf8.AppendRune(dst, c)
}
