package engine

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A layout says where a result's data is, and how its two channels relate.
type layout struct {
	sources []*source

	// Until 2026-07-28 structured data had to be an object, so servers wrap lists
	// and strings in one: {"result": [...]}, {"content": "..."}.
	data     tape.Value // the structured data, unwrapped
	wrapper  tape.Value // the only member of the object that wraps it, if one does
	repeats  bool       // the text holds all of it
	twinSpan *span      // as this span,
	twinText *source    // or as this whole text, if it is a string
	lone     *source    // the structured data as a text of its own, once that is needed
}

// A source is one text to shape.
type source struct {
	blocks []int // one; several for a list that was sent an element to a block; or none
	text   []byte
	spans  []*span
}

// A span is data in a source.
type span struct {
	finder.Span
	sent     []byte // the bytes that it stands for
	isAll    bool   // the source has nothing else but white space
	inString *span  // the data that one of its strings holds, if that is most of it

	tokens map[string]int // by format, once counted; "" is as sent
}

func newSource(text []byte, blocks ...int) *source {
	s := &source{blocks: blocks, text: text}
	for _, found := range finder.Find(text) {
		sp := &span{Span: found, sent: text[found.Start:found.End]}
		sp.isAll = len(bytes.Trim(text[:found.Start], blank))+len(bytes.Trim(text[found.End:], blank)) == 0
		if found.IsJSON && hasBulkString(found.Value, len(sp.sent)) {
			sp.inString = spanInString(text, found.Start, found.End)
		}
		s.spans = append(s.spans, sp)
	}
	if len(s.spans) == 0 && bytes.HasPrefix(text, []byte(`"`)) {
		if sp := spanInString(text, 0, len(text)); sp != nil {
			s.spans = []*span{sp}
		}
	}
	return s
}

const blank = " \t\r\n\uFEFF"

func hasBulkString(v tape.Value, size int) bool {
	const fewValues = 64
	return v.Size() <= fewValues && slices.ContainsFunc(slices.Collect(v.Descendants()), func(v tape.Value) bool {
		return v.Is(tape.String) && 2*len(v.Text()) > size
	})
}

func spanInString(text []byte, start, end int) *span {
	inner, found := finder.InString(text[start:end])
	if !found {
		return nil
	}
	inner.Start, inner.End = start+inner.Start, start+inner.End
	return &span{Span: inner, sent: text[inner.Start:inner.End]}
}

// laidOut finds the result's data, once.
func (r *Result) laidOut() *layout {
	if r.layout != nil {
		return r.layout
	}
	l := &layout{data: r.structured}
	r.layout = l
	for i, b := range r.blocks {
		if b.isText {
			l.sources = append(l.sources, newSource(r.plain(b.text), i))
		}
	}
	inner := r.structured
	if inner.Is(tape.Object) && inner.Len() == 1 {
		inner = inner.First()
	}
	r.joinList(inner)
	switch {
	case !inner.Exists(), l.findTwin(r.structured):
	case inner.Is(tape.String) && l.findString(r.plain(inner.Text())), l.findTwin(inner):
		if l.data = inner; inner != r.structured {
			l.wrapper = inner
		}
	}
	return l
}

func (l *layout) findTwin(data tape.Value) bool {
	for _, s := range l.sources {
		for _, sp := range s.spans {
			if sp.Value == data || tape.Equal(sp.Value, data) {
				l.twinSpan, l.repeats = sp, true
				return true
			}
		}
	}
	return false
}

// findString reports whether a string of the structured data is best taken as a
// text: one that a block has too, or one that holds data.
func (l *layout) findString(text []byte) bool {
	const distinctive = 16
	for _, s := range l.sources {
		if bytes.Equal(s.text, text) {
			l.twinText, l.repeats = s, true
			return true
		}
		l.repeats = l.repeats || len(text) >= distinctive && bytes.Contains(s.text, text)
	}
	own, isData := finder.Whole(text)
	if isData && l.findTwin(own.Value) {
		l.twinSpan = nil // they agree, but cannot be cut as one
	}
	return l.repeats || isData
}

// loneSource returns the structured data as a text.
func (r *Result) loneSource() *source {
	l := r.laidOut()
	if l.lone == nil && l.data.Is(tape.String) {
		l.lone = newSource(r.plain(l.data.Text()))
	} else if l.lone == nil {
		l.lone = newSource(r.restored(tape.AppendJSON(nil, l.data)))
	}
	return l.lone
}

// joinList makes one source of a list that was sent as a block for each element,
// which is what Python's SDK does. The sign of it is that the structured data is
// that list or, with none, that the objects start alike.
func (r *Result) joinList(structured tape.Value) {
	l := r.layout
	isElement := func(s *source) bool { return len(s.spans) == 1 && s.spans[0].isAll && s.spans[0].IsJSON }
	first := slices.IndexFunc(l.sources, isElement)
	elements := slices.DeleteFunc(slices.Clone(l.sources), func(s *source) bool { return !isElement(s) })
	isList := structured.Is(tape.Array) && structured.Len() == len(elements) || !structured.Exists() && len(elements) > 1 && startAlike(elements)
	if first < 0 || !isList || !r.areBare(elements) {
		return
	}
	joined, sent := &source{text: []byte("[")}, [][]byte(nil)
	for _, s := range elements {
		joined.text = tape.AppendJSON(separate(joined.text), s.spans[0].Value)
		joined.blocks, sent = append(joined.blocks, s.blocks...), append(sent, s.text)
	}
	joined.text = append(joined.text, ']')
	list, err := parseJSON(joined.text)
	if err != nil || structured.Exists() && !tape.Equal(list, structured) {
		return
	}
	joined.spans = []*span{{Span: finder.Span{End: len(joined.text), Value: list, IsJSON: true}, sent: bytes.Join(sent, nil), isAll: true}}
	l.sources = slices.Replace(l.sources, first, first+len(elements), joined)
}

func startAlike(elements []*source) bool {
	return !slices.ContainsFunc(elements, func(s *source) bool {
		v := s.spans[0].Value
		return !v.Is(tape.Object) || v.Len() == 0 || !bytes.Equal(v.First().Key(), elements[0].spans[0].Value.First().Key())
	})
}

// areBare reports whether blocks are adjacent and have no annotations, so that to
// join them loses nothing.
func (r *Result) areBare(elements []*source) bool {
	for n, s := range elements {
		value := r.blocks[s.blocks[0]].value
		for member := range value.Children() {
			if key := string(member.Key()); key != "type" && key != "text" && !member.Is(tape.Null) {
				return false
			}
		}
		if !value.Exists() || s.blocks[0] != elements[0].blocks[0]+n {
			return false
		}
	}
	return true
}
