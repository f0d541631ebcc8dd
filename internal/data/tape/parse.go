package tape

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// ParseOptions adjusts [ParseJSON]. The zero value reads RFC 8259 and refuses
// duplicate keys, invalid UTF-8 and unpaired surrogates.
type ParseOptions struct {
	Limits
	LastKeyWins bool // a repeated key takes its last value and its first position
	Relaxed     bool // accept comments and trailing commas
	Sequence    bool // read any number of values, as in JSON Lines, into an array
}

// ParseJSON parses a JSON text. The document points into src, which must not
// change afterwards. A fault in the text is a [*SyntaxError].
func ParseJSON(src []byte, opts ParseOptions) (Value, error) {
	return new(Doc).ParseJSON(src, opts)
}

// ParseJSON is like the function [ParseJSON] but reuses d's memory, which
// invalidates the values that were in d.
func (d *Doc) ParseJSON(src []byte, opts ParseOptions) (Value, error) {
	const worthwhile = 512 // bytes
	return d.parseJSON(src, opts, len(src) >= worthwhile && vector.Accelerated())
}

func (d *Doc) parseJSON(src []byte, opts ParseOptions, fast bool) (Value, error) {
	if len(src) > opts.Bytes() {
		return Value{}, opts.SizeError()
	}
	if offset, cause := CheckUTF8(src); cause != nil {
		return Value{}, ErrorAt(src, offset, cause)
	}
	d.reset()
	d.text[0] = slices.Clip(src)
	p := parser{Doc: d, src: d.text[0], opts: opts, depthLeft: opts.Depth()}
	if fast && !opts.Sequence && p.tryFast() {
		return d.Root(), nil
	}
	if d.nodes = reserve(d.nodes, estimateNodes(src)); opts.Sequence {
		p.sequence()
	} else if end := p.value(0, NoKey, NoKey); end != failed {
		if end = p.skipSpace(end); end < len(src) {
			p.unexpected(end, "the end of the document")
		}
	}
	switch {
	case p.err != nil:
		return Value{}, p.err
	case p.sawDuplicate:
		return keepLastKeys(d.Root()), nil
	}
	return d.Root(), nil
}

// estimateNodes sizes the tape up front, since growing it would double the
// peak memory. Every value but the root follows a comma or a bracket.
func estimateNodes(src []byte) int {
	n := 2
	for _, c := range [...]string{",", "[", "{"} {
		n += bytes.Count(src, []byte(c))
	}
	return min(n, len(src)/2+2)
}

// parser is a recursive descent over src. Each step takes an offset and
// returns the offset after what it read, or failed once it has set err.
type parser struct {
	*Doc
	src          []byte
	opts         ParseOptions
	depthLeft    int
	sawDuplicate bool
	err          *SyntaxError
}

const failed = -1

// value reads a value with the given key. The key under is the nearest one at
// or above it, which is the context for guessing the keys inside.
func (p *parser) value(i int, key, under KeyID) int {
	src, meta := p.src, uint32(key)<<keyShift
	var c byte
	if i < len(src) {
		c = src[i]
	}
	if c <= ' ' || c == '/' {
		c, i = p.peek(i)
	}
	var end int
	switch c {
	case '"':
		if end = PlainEnd(src, i+1); end == len(src) || src[end] != '"' {
			return p.copiedString(i, meta)
		}
		p.nodes = append(p.nodes, Node{meta | uint32(String), uint32(i + 1), uint32(end - i - 1)})
		return end + 1
	case '{':
		return p.object(i, meta, under)
	case '[':
		return p.array(i, meta, under)
	case 't':
		end, meta = literalEnd(src, i, "true"), meta|uint32(Bool)
	case 'f':
		end, meta = literalEnd(src, i, "false"), meta|uint32(Bool)
	case 'n':
		end, meta = literalEnd(src, i, "null"), meta|uint32(Null)
	default:
		end, meta = NumberEnd(src, i), meta|uint32(Number)
	}
	if end == i {
		return p.unexpected(i, "a value")
	}
	p.nodes = append(p.nodes, Node{meta, uint32(i), uint32(end - i)})
	return end
}

func literalEnd(src []byte, i int, literal string) int {
	if end := i + len(literal); end <= len(src) && string(src[i:end]) == literal {
		return end
	}
	return i
}

// copiedString reads a string that has escapes.
func (p *parser) copiedString(i int, meta uint32) int {
	start := len(p.text[1])
	text, end, err := AppendUnquoted(p.text[1], p.src, i)
	if err != nil {
		return p.fail(end, err)
	}
	p.text[1] = text
	p.nodes = append(p.nodes, Node{meta | ownText | uint32(String), uint32(start), uint32(len(text) - start)})
	return end
}

func (p *parser) array(i int, meta uint32, under KeyID) int {
	if p.depthLeft--; p.depthLeft < 0 {
		return p.fail(i, p.opts.DepthError())
	}
	at, count := len(p.nodes), uint32(0)
	p.nodes = append(p.nodes, Node{})
	c, i := p.peek(i + 1)
	for more := c != ']'; more; count++ {
		if i = p.value(p.usualElements(i, &count), NoKey, under); i == failed {
			p.err.Path = PrependPath(IndexStep(int(count)), p.err.Path)
			return failed
		}
		if src := p.src; i+1 < len(src) && src[i] == ',' && src[i+1] > '/' && src[i+1] != ']' {
			i++
		} else if i, more = p.separator(i, ']'); i == failed {
			return failed
		}
	}
	p.nodes[at] = Node{meta | uint32(Array), count, uint32(len(p.nodes))}
	p.depthLeft++
	return i + 1
}

// usualElements reads strings without escapes for as long as another follows each at once.
func (p *parser) usualElements(i int, count *uint32) int {
	for src := p.src; i < len(src) && src[i] == '"'; *count++ {
		end := PlainEnd(src, i+1)
		if end > len(src)-3 || string(src[end:end+3]) != `","` {
			break
		}
		p.nodes = append(p.nodes, Node{uint32(String), uint32(i + 1), uint32(end - i - 1)})
		i = end + 2
	}
	return i
}

func (p *parser) object(i int, meta uint32, under KeyID) int {
	if p.depthLeft--; p.depthLeft < 0 {
		return p.fail(i, p.opts.DepthError())
	}
	at, claims, count, key := len(p.nodes), len(p.keys.shadows), uint32(0), NoKey
	p.nodes = append(p.nodes, Node{})
	c := byte('"')
	if i++; i == len(p.src) || p.src[i] != c {
		c, i = p.peek(i)
	}
	for guess, more := p.keys.entries[under].first, c != '}'; more; count++ {
		const window = 16
		src, entry := p.src, &p.keys.entries[guess]
		start := i + int(entry.quoted.end-entry.quoted.start)
		// The key's last owner has usually closed, and so needs no shadow to get it back.
		if start < len(src)-window && p.keys.starts(entry, (*[window]byte)(src[i:i+window])) &&
			(start <= i+window || string(src[i:start]) == string(p.keys.quoted(guess))) &&
			(entry.owner == 0 || p.nodes[entry.owner-1].b != 0) {
			key, entry.owner = guess, uint32(at)+1
			if src[start] == '"' { // most often a string without escapes, and then another member
				if end := PlainEnd(src, start+1); end < len(src)-2 && string(src[end:end+3]) == `","` {
					p.nodes = append(p.nodes, Node{uint32(key)<<keyShift | uint32(String), uint32(start + 1), uint32(end - start - 1)})
					i, guess = end+2, entry.after(under)
					continue
				}
			}
		} else if key, start = p.claimKey(i, at, under, key); start == failed {
			return failed
		}
		if i = p.value(start, key, key); i == failed {
			p.err.Path = PrependPath(KeyStep(p.keys.name(key)), p.err.Path)
			return failed
		}
		guess = p.keys.entries[key].after(under)
		if src := p.src; i+1 < len(src) && string(src[i:i+2]) == `,"` {
			i++
		} else if i < len(src) && src[i] == '}' {
			more = false
		} else if i, more = p.separator(i, '}'); i == failed {
			return failed
		}
	}
	p.keys.release(claims)
	p.nodes[at] = Node{meta | uint32(Object), count, uint32(len(p.nodes))}
	p.depthLeft++
	return i + 1
}

// claimKey reads any key of the open object at a node, and checks that it is new there.
func (p *parser) claimKey(i, object int, under, previous KeyID) (KeyID, int) {
	key := p.keys.guess(under, previous)
	quoted := p.keys.quoted(key)
	end := i + len(quoted)
	if key == NoKey || !bytes.HasPrefix(p.src[i:], quoted) {
		if key, end = p.key(i); end == failed {
			return NoKey, failed
		}
		p.keys.learn(under, previous, key)
	}
	if !p.keys.claim(key, object) {
		if p.sawDuplicate = true; !p.opts.LastKeyWins {
			return NoKey, p.fail(i, DuplicateKeyError(p.keys.name(key)))
		}
	}
	return key, end
}

// key reads a key that was not guessed, and its colon.
func (p *parser) key(i int) (KeyID, int) {
	if i == len(p.src) || p.src[i] != '"' {
		return NoKey, p.unexpected(i, "a key in double quotes")
	}
	if end := PlainEnd(p.src, i+1); end+1 < len(p.src) && string(p.src[end:end+2]) == `":` {
		return p.keys.intern(p.src[i+1 : end]), end + 2
	}
	kept := len(p.text[1])
	text, end, err := AppendUnquoted(p.text[1], p.src, i)
	if err != nil {
		return NoKey, p.fail(end, err)
	}
	p.text[1] = text[:kept]
	key := p.keys.intern(text[kept:])
	c, end := p.peek(end)
	if c != ':' {
		return NoKey, p.unexpected(end, "':' after the key")
	}
	return key, end + 1
}

// separator reads what follows a child. It stops at the next child, or at the
// closing bracket if there are no more.
func (p *parser) separator(i int, closer byte) (next int, more bool) {
	c, i := p.peek(i)
	if c == closer {
		return i, false
	}
	if c != ',' {
		return p.unexpected(i, fmt.Sprintf("',' or '%c'", closer)), false
	}
	if c, next = p.peek(i + 1); c == closer && !p.opts.Relaxed {
		return p.fail(i, errors.New("a trailing comma is not allowed in JSON")), false
	}
	return next, c != closer
}

func (p *parser) sequence() {
	p.nodes = append(p.nodes, Node{})
	count := uint32(0)
	for i := p.skipSpace(0); i < len(p.src); count++ {
		end := p.value(i, NoKey, NoKey)
		if end == failed {
			return
		}
		// Without a gap, 2024-01 would read as two numbers.
		i = p.skipSpace(end)
		if i == end && i < len(p.src) && bytes.IndexByte([]byte(`}]"`), p.src[end-1]) < 0 {
			p.unexpected(i, "the end of the line")
			return
		}
	}
	p.nodes[0] = Node{uint32(Array), count, uint32(len(p.nodes))}
}

// peek returns the next significant byte and its offset, or 0 at the end.
func (p *parser) peek(i int) (byte, int) {
	if i = p.skipSpace(i); i == len(p.src) {
		return 0, i
	}
	return p.src[i], i
}

func (p *parser) skipSpace(i int) int {
	for src := p.src; i < len(src); i++ {
		if c := src[i]; c > '/' || c == '"' {
			break
		} else if c == '\n' {
			i += Indentation(src[i+1:]) // which is half of an indented text
		} else if c == '/' && p.opts.Relaxed {
			end := commentEnd(src, i)
			if end == i {
				break
			}
			i = end - 1
		} else if c != ' ' && c != '\t' && c != '\r' {
			break
		}
	}
	return i
}

// commentEnd returns the offset after the comment at i, or i if none is there.
func commentEnd(src []byte, i int) int {
	switch rest := src[i:]; {
	case bytes.HasPrefix(rest, []byte("//")):
		if n := bytes.IndexAny(rest, "\r\n"); n >= 0 {
			return i + n
		}
		return len(src)
	case bytes.HasPrefix(rest, []byte("/*")):
		if n := bytes.Index(rest[2:], []byte("*/")); n >= 0 {
			return i + n + len("/**/")
		}
	}
	return i
}

func (p *parser) fail(i int, cause error) int {
	p.err = ErrorAt(p.src, i, cause)
	return failed
}

func (p *parser) unexpected(i int, want string) int {
	rest := p.src[i:]
	if len(rest) == 0 {
		return p.fail(i, fmt.Errorf("the JSON ends where %s should be", want))
	}
	_, size := utf8.DecodeRune(rest)
	if n := bytes.IndexAny(rest, " \t\r\n,:[]{}"); n != 0 {
		if size = n; n < 0 {
			size = len(rest)
		}
	}
	return p.fail(i, fmt.Errorf("found %s where JSON needs %s%s", Excerpt(rest[:size]), want, likelyFix(rest[:size])))
}

// likelyFix knows what Python and JavaScript print in place of JSON.
func likelyFix(found []byte) string {
	switch string(found) {
	case "NaN", "Infinity", "-Infinity", "undefined", "None":
		return "; write null, or put it in quotes"
	case "True", "False":
		return "; write it in lower case"
	}
	return ""
}
