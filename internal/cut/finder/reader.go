package finder

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A reader respells what programs print as strict JSON, for the tape's parser.
// It stops at the first byte that cannot be data, which is what makes it cheap to
// try at every bracket of a text.
type reader struct {
	src, out []byte

	foreign   bool // something was spelled as only Python does
	standIns  bool
	ambiguous bool // the source has characters that could be taken for stand-ins
	markKeys  bool // give a stand-in to each key that is repeated
}

func (r *reader) reset(src []byte) { *r = reader{src: src, out: r.out[:0]} }

// Lenient parses a document that the tape's parser refuses only for a repeated
// key, half of a surrogate pair, or NaN. The value has stand-ins.
func Lenient(json []byte) (tape.Value, bool) {
	r := reader{src: json}
	start, end := trim(json)
	if stop, ok := r.document(start); !ok || stop != end || r.foreign {
		return tape.Value{}, false
	}
	v, _, ok := r.parse(r.out)
	return v, ok
}

func (r *reader) parse(json []byte) (v tape.Value, standIns, ok bool) {
	v, err := tape.ParseJSON(json, tape.ParseOptions{})
	if errors.Is(err, tape.ErrDuplicateKey) {
		marker := reader{src: json, markKeys: true}
		if _, ok := marker.document(0); ok {
			r.standIns = true
			v, err = tape.ParseJSON(marker.out, tape.ParseOptions{})
		}
	}
	return v, r.standIns, err == nil && (!r.standIns || !r.ambiguous)
}

// document reads the value at i, and returns the offset after it or of the fault.
func (r *reader) document(i int) (end int, ok bool) {
	start := i
	end, ok = r.value(i, tape.DefaultMaxDepth)
	r.ambiguous = r.ambiguous || ok && bytes.IndexByte(r.src[start:end], standInLead) >= 0
	return end, ok
}

func (r *reader) peek(i int) (byte, int) {
	for ; i < len(r.src); i++ {
		if c := r.src[i]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c, i
		}
	}
	return 0, i
}

func (r *reader) value(i, depth int) (int, bool) {
	c, i := r.peek(i)
	switch {
	case c == '"' || c == '\'':
		return r.wrappedString(i)
	case depth == 0:
		return i, false
	case c == '{':
		return r.object(i, depth-1)
	case c == '[':
		return r.array(i, ']', depth-1)
	case c == '(':
		r.foreign = true
		return r.array(i, ')', depth-1)
	}
	if end := tape.NumberEnd(r.src, i); end > i {
		r.out = append(r.out, r.src[i:end]...)
		return end, true
	}
	return r.word(i)
}

func (r *reader) array(i int, closer byte, depth int) (_ int, ok bool) {
	r.out = append(r.out, '[')
	c, i := r.peek(i + 1)
	for count := 1; c != closer; count++ {
		if i, ok = r.value(i, depth); !ok {
			return i, false
		}
		isSingle := closer == ')' && count == 1 // (1,) is a tuple, and (1) is not
		if c, i = r.peek(i); c != ',' && (c != closer || isSingle) {
			return i, false
		} else if c == ',' {
			if c, i = r.peek(i + 1); c != closer {
				r.out = append(r.out, ',')
			} else if !isSingle {
				return i, false // only people write a final comma
			}
		}
	}
	r.out = append(r.out, ']')
	return i + 1, true
}

func (r *reader) object(i, depth int) (_ int, ok bool) {
	var seen map[string]int
	if r.markKeys {
		seen = make(map[string]int)
	}
	r.out = append(r.out, '{')
	c, i := r.peek(i + 1)
	for c != '}' {
		if i, ok = r.key(i, seen); !ok {
			return i, false
		} else if c, i = r.peek(i); c != ':' {
			return i, false
		}
		r.out = append(r.out, ':')
		if i, ok = r.value(i+1, depth); !ok {
			return i, false
		} else if c, i = r.peek(i); c == ',' {
			r.out, i = append(r.out, ','), i+1
		} else if c != '}' {
			return i, false
		}
	}
	r.out = append(r.out, '}')
	return i + 1, true
}

func (r *reader) key(i int, seen map[string]int) (_ int, ok bool) {
	c, i := r.peek(i)
	if c != '"' && c != '\'' {
		end := max(i, tape.NumberEnd(r.src, i))
		for _, word := range []string{"None", "True", "False"} {
			if bytes.HasPrefix(r.src[i:], []byte(word)) {
				end = i + len(word)
			}
		}
		r.foreign, r.out = true, tape.AppendQuoted(r.out, r.src[i:end])
		return end, end > i
	}
	start := len(r.out)
	if i, ok = r.string(i); !ok || seen == nil {
		return i, ok
	}
	key := string(r.out[start:])
	if seen[key]++; seen[key] > 1 {
		r.out = append(utf8.AppendRune(r.out[:len(r.out)-1], firstRepeat+rune(seen[key]-2)), '"')
	}
	return i, seen[key] <= mostRepeats
}

// wrappedString joins up a string that Python's pprint has spread over lines.
func (r *reader) wrappedString(i int) (int, bool) {
	i, ok := r.string(i)
	for ok && r.foreign && i < len(r.src) && r.src[i] == '\n' {
		c, next := r.peek(i)
		if c != '"' && c != '\'' {
			break
		}
		joint := len(r.out)
		i, ok = r.string(next)
		r.out = append(r.out[:joint-1], r.out[joint+1:]...)
	}
	return i, ok
}

// string writes each character in one way only, so that equal keys look equal.
func (r *reader) string(i int) (int, bool) {
	src, quote := r.src, r.src[i]
	r.out, r.foreign = append(r.out, '"'), r.foreign || quote != '"'
	for i++; ; {
		end := i
		if quote == '"' {
			end = tape.PlainEnd(src, i)
		}
		for end < len(src) && src[end] >= ' ' && src[end] != quote && src[end] != '"' && src[end] != '\\' {
			end++
		}
		r.out = append(r.out, src[i:end]...)
		c, size := rune('"'), 1
		switch {
		case end == len(src) || src[end] < ' ':
			return end, false
		case src[end] == quote:
			r.out = append(r.out, '"')
			return end + 1, true
		case src[end] == '\\':
			if c, size = r.escape(src[end:]); size == 0 {
				return end, false
			}
		}
		if i = end + size; c < ' ' || c == '"' || c == '\\' {
			r.out = tape.AppendEscape(r.out, byte(c))
		} else {
			r.out = utf8.AppendRune(r.out, c)
		}
	}
}

// escape decodes one of JSON's or Python's. The size is 0 if it is neither's.
func (r *reader) escape(text []byte) (c rune, size int) {
	if len(text) < 2 {
		return 0, 0
	} else if n := bytes.IndexByte([]byte(`"\/bfnrt'`), text[1]); n >= 0 {
		r.foreign = r.foreign || text[1] == '\''
		return rune("\"\\/\b\f\n\r\t'"[n]), 2
	}
	kind := bytes.IndexByte([]byte("xuU"), text[1])
	if size = 2 + 2<<max(kind, 0); kind < 0 || len(text) < size {
		return 0, 0
	}
	n, err := strconv.ParseUint(string(text[2:size]), 16, 31)
	if c = rune(n); err != nil || c > utf8.MaxRune {
		return 0, 0
	}
	if r.foreign = r.foreign || text[1] != 'u'; utf16.IsSurrogate(c) {
		low, _ := tape.UnicodeEscape(text[size:])
		pair := utf16.DecodeRune(c, low)
		if pair == utf8.RuneError {
			r.standIns = true
			return firstStandIn + c - firstSurrogate, size
		}
		c, size = pair, size+len(`\udc00`)
	}
	r.ambiguous = r.ambiguous || c >= firstStandIn
	return c, size
}

func (r *reader) word(i int) (int, bool) {
	const longest = len("datetime.timedelta")
	end := i
	for end < len(r.src) && end-i <= longest && (isWordByte(r.src[end]) || r.src[end] == '.' || end == i && r.src[end] == '-') {
		end++
	}
	word := r.src[i:end]
	switch string(word) {
	case "true", "false", "null":
		r.out = append(r.out, word...)
	case "True", "False":
		r.foreign, r.out = true, append(append(r.out, word[0]|0x20), word[1:]...)
	case "None":
		r.foreign, r.out = true, append(r.out, "null"...)
	case "b", "Decimal", "UUID", "ObjectId", "Timestamp", "datetime.datetime", "datetime.date", "datetime.time", "datetime.timedelta":
		return r.printedObject(i, end)
	default:
		for n, spelling := range nonFinite {
			if string(word) == spelling {
				r.standIns, r.out = true, append(utf8.AppendRune(append(r.out, '"'), firstNonFinite+rune(n)), '"')
				return end, true
			}
		}
		return i, false
	}
	return end, true
}

// printedObject reads a value that a database's driver gives, such as
// Decimal('1.50') or b'\x00', as a string of just that text.
func (r *reader) printedObject(start, i int) (int, bool) {
	const longest = 200
	src, ok := r.src, false
	if kept := len(r.out); i == start+len("b") && i < len(src) && (src[i] == '\'' || src[i] == '"') {
		i, ok = r.string(i)
		r.out = r.out[:kept]
	} else if i < len(src) && src[i] == '(' {
		for depth := 0; i < min(len(src), start+longest) && !ok && src[i] >= ' '; i++ {
			switch src[i] {
			case '(':
				depth++
			case ')':
				depth--
			}
			ok = depth == 0
		}
	}
	r.foreign, r.out = true, tape.AppendQuoted(r.out, src[start:i])
	return i, ok
}
