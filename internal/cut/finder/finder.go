// Package finder finds the data in a text: JSON, JSON Lines and Python's repr,
// alone or among prose.
//
// It would rather miss data than take code for it. A span must parse whole, and
// must stand where a program prints a value, not where one is written in source.
package finder

import (
	"bytes"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A Span is an object or an array in a text.
type Span struct {
	Start, End int
	Value      tape.Value
	IsJSON     bool // it is one document of strict JSON
	IsSequence bool // it is several documents in a row, and Value is an array of them
	StandIns   bool // Value has stand-ins, so what is written from it needs [Restore]
	IsExample  bool // it looks like part of a document that someone wrote, and may be copied from
}

// minEmbedded is the size below which a span among other text is left alone.
// It has little to save, and is as likely an example as data.
const minEmbedded = 80

// Find returns the spans of a text, in order, in linear time. Their values may
// point into it.
func Find(text []byte) []Span {
	start, end := trim(text)
	if end-start >= 2 && text[end-1] == text[start]+2 && isOpener(text[start]) { // brackets are two apart in ASCII
		if v, err := tape.ParseJSON(text[start:end], tape.ParseOptions{}); err == nil {
			return []Span{{Start: start, End: end, Value: v, IsJSON: true}}
		}
	}
	s := search{text: text, first: start, last: end}
	if start < end && text[start] == '(' { // rows, as some drivers of databases give them
		if s.whole(start, end); s.spans != nil {
			return s.spans
		}
	}
	for from := 0; from < len(text); {
		f, found := nextFence(text, from)
		if !found {
			s.region(from, len(text), false)
			break
		}
		s.region(from, f.open, false)
		outside := len(s.spans)
		if f.holdsOutput {
			s.region(f.start, f.end, true)
		} else if f.mayHoldLiteral {
			s.whole(f.start, f.end)
		}
		for i := outside; i < len(s.spans); i++ {
			s.spans[i].IsExample = true
		}
		from = f.close
	}
	s.settleExamples()
	return s.spans
}

// settleExamples leaves the mark on small spans in a text that is mostly something
// else, if they are fenced, as in a manual, or follow a key, as in YAML.
func (s *search) settleExamples() {
	const largest = 4 << 10
	data := 0
	for _, span := range s.spans {
		data += span.End - span.Start
	}
	for i, span := range s.spans {
		s.spans[i].IsExample = 2*data < len(s.text) && span.End-span.Start < largest && (span.IsExample || followsKey(s.text[:span.Start]))
	}
}

// Whole returns the span that a text is, apart from white space, if it is one.
func Whole(text []byte) (Span, bool) {
	start, end := trim(text)
	if start < end && opensLiteral(text[start]) {
		if spans := Find(text); len(spans) == 1 && spans[0].Start == start && spans[0].End == end {
			return spans[0], true
		}
	}
	return Span{}, false
}

// InString returns the data that a JSON text holds in a string, if that string is
// most of it. The span is what lies between the quotes.
func InString(json []byte) (Span, bool) {
	const most, deepest = 0.7, 6
	at, end := trim(json)
	value := rawjson.Value(json[at:end])
	for depth := 0; len(value) >= minEmbedded && value[0] != '"' && depth < deepest; depth++ {
		parent, base := value, at
		value = nil
		for child := range parent.Children() {
			if float64(len(child.Value)) >= most*float64(len(json)) {
				value, at = child.Value, base+child.Offset
			}
		}
	}
	if len(value) < minEmbedded || value[0] != '"' || !isOpener(value[1]) {
		return Span{}, false
	}
	content, size, err := tape.AppendUnquoted(nil, value, 0)
	if err != nil || size != len(value) {
		return Span{}, false
	}
	span, found := Whole(content)
	span.Start, span.End, span.IsJSON = at+1, at+len(value)-1, false
	return span, found
}

func isOpener(c byte) bool { return c == '{' || c == '[' }

// opensLiteral also takes a tuple, which is too like prose to look for among other text.
func opensLiteral(c byte) bool { return isOpener(c) || c == '(' }

// trim returns the bounds of a text without white space or a byte-order mark.
func trim(text []byte) (start, end int) {
	rest := bytes.TrimLeft(bytes.TrimPrefix(text, []byte("\uFEFF")), space)
	start = len(text) - len(rest)
	return start, start + len(bytes.TrimRight(rest, space))
}

const space = " \t\r\n"

type search struct {
	text        []byte
	first, last int // the bounds of all that is not white space
	spans       []Span
	reader      reader
}

// region looks for spans between two offsets that are at the starts of lines.
func (s *search) region(from, to int, fenced bool) {
	text := s.text[:to]
	openers := openers{text: text, brace: -1, bracket: -1}
	mayStart := func(start int) bool { return start == s.first || mayStartAt(text[from:start], fenced) }
	mayEnd := func(start, end int) bool {
		return start == s.first && end == s.last || end-start >= minEmbedded && mayEndAt(text[end:])
	}
	for i, guessed := from, false; ; {
		start := openers.next(i)
		if start == to {
			return
		} else if i = start + 1; !opensValue(text[start:]) || start > s.first && !mayPrecede(text[:start]) {
			continue
		}
		// Most often the first document is the only one, and is JSON. To parse up to
		// the last bracket then spares reading it twice.
		if !guessed && start != s.first && opensRecords(text[start:]) && mayStart(start) {
			guessed = true
			end := start + bytes.LastIndexByte(text[start:], text[start]+2) + 1
			if v, err := tape.ParseJSON(text[start:end], tape.ParseOptions{}); err == nil && mayEnd(start, end) {
				s.spans, i = append(s.spans, Span{Start: start, End: end, Value: v, IsJSON: true}), end
				continue
			}
		}
		end, count := s.documents(text, start)
		if i = max(i, end); count > 0 && mayEnd(start, end) && mayStart(start) {
			s.add(start, end, count)
		}
	}
}

// opensValue is a quick test that rules out most brackets in prose and logs.
func opensValue(text []byte) bool {
	if len(text) < 2 {
		return false
	} else if c := text[1]; 'a' <= c|0x20 && c|0x20 <= 'z' {
		return text[0] == '[' && len(text) > 2 && (text[2] < 'A' || text[2] > 'Z' || c == 'U') // as in [None], [UUID( but not [INFO]
	}
	return true
}

func opensRecords(text []byte) bool {
	for _, c := range text[:min(len(text), 64)] {
		if c > ' ' && !isOpener(c) {
			return c == '"'
		}
	}
	return false
}

// whole takes a region only if it is all one literal.
func (s *search) whole(from, to int) {
	start, end := trim(s.text[from:to])
	if start, end = from+start, from+end; end-start >= minEmbedded && opensLiteral(s.text[start]) {
		if stop, count := s.documents(s.text[:end], start); count > 0 && stop == end {
			s.add(start, end, count)
		}
	}
}

// documents reads one document, and any that follow it as JSON Lines, jq or a
// client that fetches pages would write them. With none, the end is where reading failed.
func (s *search) documents(text []byte, start int) (end, count int) {
	r := &s.reader
	r.reset(text)
	r.out = append(r.out, '[')
	end, ok := r.document(start)
	if !ok {
		return end, 0
	}
	first, startsLine := text[start:end], start == s.first || text[start-1] == '\n'
	adjoins := func(at int) bool { return at < len(text) && text[at] == first[0] && opensRecords(text[at:]) }
	for count = 1; startsLine; count++ {
		next := end
		if !adjoins(end) {
			rest, found := bytes.CutPrefix(bytes.TrimPrefix(text[end:], []byte("\r")), []byte("\n"))
			if next = len(text) - len(rest); !found || !bytes.HasPrefix(rest, first[:1]) {
				break
			}
		}
		before := *r
		r.out = append(r.out, ',')
		stop, ok := r.document(next)
		if !ok || !endsLine(text[stop:]) && !adjoins(stop) || !continues(first, text[next:stop]) {
			*r = before
			break
		}
		end = stop
	}
	r.out = append(r.out, ']')
	return end, count
}

// continues reports whether a document is of a series with the first: both are
// one line, or they open with the same key.
func continues(first, next []byte) bool {
	if bytes.IndexByte(next, '\n') < 0 && bytes.IndexByte(first[:min(len(first), 256)], '\n') < 0 {
		return true
	}
	opening, _, _ := bytes.Cut(first[:min(len(first), 256)], []byte(":"))
	return first[0] == '{' && bytes.HasPrefix(next, opening)
}

func (s *search) add(start, end, count int) {
	json := s.reader.out
	if count == 1 {
		json = json[1 : len(json)-1]
	}
	if v, standIns, ok := s.reader.parse(json); ok {
		isJSON := count == 1 && !standIns && !s.reader.foreign
		s.spans = append(s.spans, Span{Start: start, End: end, Value: v, IsJSON: isJSON, IsSequence: count > 1, StandIns: standIns})
		s.reader.out = nil // the value points into it
	}
}

// openers finds brackets with one quick pass for each kind.
type openers struct {
	text           []byte
	brace, bracket int
}

// next returns the offset of the first from i on, or the text's length.
func (o *openers) next(i int) int {
	find := func(known *int, c byte) {
		if *known < i {
			if n := bytes.IndexByte(o.text[i:], c); n >= 0 {
				*known = i + n
			} else {
				*known = len(o.text)
			}
		}
	}
	find(&o.brace, '{')
	find(&o.bracket, '[')
	return min(o.brace, o.bracket)
}

// Documents returns the spans of some texts if those are mostly data, and nil if
// they are better taken as lines.
func Documents(texts [][]byte) []Span {
	var all []Span
	size, data := 0, 0
	for _, text := range texts {
		spans := Find(text)
		if inner, found := InString(text); found && len(spans) == 0 {
			spans = []Span{inner}
		}
		for _, span := range spans {
			data += span.End - span.Start
		}
		all, size = append(all, spans...), size+len(text)
	}
	if !IsMostly(data, size) {
		return nil
	}
	return all
}

// IsMostly reports whether so many bytes of data make a text of some size data
// with a few words around it, rather than lines with some data among them.
func IsMostly(data, size int) bool {
	const leadIn = 400
	return data > 0 && (2*data >= size || size-data <= leadIn)
}

// Join returns several texts as one, in which each starts a line.
func Join(texts [][]byte) []byte {
	if len(texts) == 1 {
		return texts[0]
	}
	var joined []byte
	for _, text := range texts {
		if len(joined) > 0 && joined[len(joined)-1] != '\n' {
			joined = append(joined, '\n')
		}
		joined = append(joined, text...)
	}
	return joined
}
