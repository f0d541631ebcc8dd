// Package engine applies one rule to one result. Package shape is its public face.
//
// A result has two channels: the text blocks of its content, and its
// structuredContent. The client decides which of them the model is shown.
package engine

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Result is a parsed CallToolResult. It is not changed by anything done to it.
type Result struct {
	root       tape.Value
	blocks     []block
	structured tape.Value // absent if it is null, since clients take it so

	texts []textPayload // the JSON that the text holds

	// Until 2026-07-28 structured data had to be an object, so servers wrap
	// lists and strings in one: {"result": [...]}, {"content": "[...]"}.
	data     tape.Value // the structured data, unwrapped
	wrapper  tape.Value // the only member of the object that wraps it, if one does
	embedded bool       // it was JSON inside a string
	repeats  bool       // the text holds all of it
}

// A block is one element of a result's content.
type block struct {
	value   tape.Value
	text    []byte // what a model reads of it, if anything
	isText  bool   // a text block, which is the only kind that is ever shaped
	isMedia bool
}

// A textPayload is a JSON document in a result's text.
type textPayload struct {
	value   tape.Value
	blocks  []int // one, or one for each element of a list
	repeats bool  // it holds the structured data
}

// Parse reads the JSON of a CallToolResult, which must not change afterwards.
func Parse(result []byte) (*Result, error) {
	root, err := parseJSON(result)
	if err != nil {
		return nil, err
	}
	r, err := newResult(root)
	if err == nil && !r.IsError() {
		r.findPayloads()
	}
	return r, err
}

func newResult(root tape.Value) (*Result, error) {
	if !root.Is(tape.Object) {
		return nil, errors.New("a tool's result must be an object, not " + root.Kind().String())
	}
	r := &Result{root: root}
	if content := root.Get("content"); content.Is(tape.Array) {
		for value := range content.Children() {
			r.blocks = append(r.blocks, newBlock(value))
		}
	}
	if structured := root.Get("structuredContent"); !structured.Is(tape.Null) {
		r.structured = structured
	}
	return r, nil
}

// FromText returns the result that holds one text, for a log that kept no more.
func FromText(text []byte, isError bool) *Result {
	r, err := Parse(TextResult(text, isError))
	if err != nil {
		return &Result{blocks: []block{{text: text}}} // too large to parse, but it can be counted
	}
	return r
}

// TextResult returns the JSON of a result that holds one text.
func TextResult(text []byte, isError bool) []byte {
	text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	result := appendTextBlock([]byte(`{"content":[`), text)
	if isError {
		return append(result, `],"isError":true}`...)
	}
	return append(result, `]}`...)
}

func appendTextBlock(dst, text []byte) []byte {
	dst = append(dst, `{"type":"text","text":`...)
	return append(tape.AppendQuoted(dst, text), '}')
}

// IsError reports whether the tool said that it failed.
func (r *Result) IsError() bool { return isTrue(r.root.Get("isError")) }

func isTrue(v tape.Value) bool { return v.Is(tape.Bool) && string(v.Text()) == "true" }

func parseJSON(text []byte) (tape.Value, error) { return tape.ParseJSON(text, tape.ParseOptions{}) }

func newBlock(value tape.Value) block {
	b := block{value: value}
	text := value.Get("text")
	switch value.Get("type").Str() {
	case "text":
		b.isText = text.Is(tape.String)
	case "image", "audio":
		b.isMedia = true
	case "resource":
		text = value.Get("resource").Get("text")
		b.isMedia = !text.Exists()
	case "resource_link":
		text = value.Get("uri")
	}
	if text.Is(tape.String) {
		b.text = text.Text()
	}
	return b
}

// parseDocument returns the object or array that a text is, if it is one.
// A text with a repeated key is not: to rewrite it would lose a value.
func parseDocument(text []byte) tape.Value {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return tape.Value{}
	}
	v, err := parseJSON(text)
	if err != nil {
		return tape.Value{}
	}
	return v
}

func (r *Result) findPayloads() {
	for i, b := range r.blocks {
		if !b.isText {
			continue
		}
		if v := parseDocument(b.text); v.Exists() {
			r.texts = append(r.texts, textPayload{value: v, blocks: []int{i}})
		}
	}
	r.data = r.structured
	inner := r.structured
	if inner.Is(tape.Object) && inner.Len() == 1 {
		inner = inner.First()
	}
	if inner.Is(tape.String) {
		r.matchString(inner.Text())
	}
	r.joinList(inner)
	if r.data.Exists() && !r.matchText(r.data) && r.matchText(inner) {
		r.data = inner
	}
	if r.data != r.structured && inner != r.structured {
		r.wrapper = inner
	}
}

// matchText marks the first payload in the text that equals structured data.
func (r *Result) matchText(data tape.Value) bool {
	i := slices.IndexFunc(r.texts, func(t textPayload) bool { return t.value == data || tape.Equal(t.value, data) })
	if i >= 0 {
		r.texts[i].repeats, r.repeats = true, true
	}
	return i >= 0
}

// matchString handles structured data that is a single string.
func (r *Result) matchString(text []byte) {
	twin := slices.IndexFunc(r.blocks, func(b block) bool { return b.isText && bytes.Equal(b.text, text) })
	for _, t := range r.texts {
		if t.blocks[0] == twin {
			r.data, r.embedded = t.value, true
			return
		}
	}
	if twin >= 0 {
		r.repeats = true
	} else if v := parseDocument(text); v.Exists() {
		r.data, r.embedded = v, true
	}
}

// joinList makes one payload of a list that was sent as a block for each
// element, which is what Python's SDK does. The sign of it is that the
// structured data is that list or, with none, that the objects start alike.
func (r *Result) joinList(structured tape.Value) {
	if len(r.texts) == 0 || structured.Exists() && (!structured.Is(tape.Array) || structured.Len() != len(r.texts)) {
		return
	}
	list := textPayload{value: structured}
	if structured.Exists() {
		for element := range structured.Children() {
			t := r.texts[len(list.blocks)]
			if !tape.Equal(t.value, element) {
				return
			}
			list.blocks = append(list.blocks, t.blocks...)
		}
	} else if len(r.texts) > 1 && startAlike(r.texts) {
		var elements tape.Builder
		elements.Open(tape.Array)
		for _, t := range r.texts {
			tape.Emit(&elements, t.value)
			list.blocks = append(list.blocks, t.blocks...)
		}
		elements.Close()
		list.value = elements.Value()
	}
	if list.value.Exists() && r.areBare(list.blocks) {
		r.texts = []textPayload{list}
	}
}

func startAlike(texts []textPayload) bool {
	return !slices.ContainsFunc(texts, func(t textPayload) bool {
		return !t.value.Is(tape.Object) || t.value.Len() == 0 || !bytes.Equal(t.value.First().Key(), texts[0].value.First().Key())
	})
}

// areBare reports whether blocks are adjacent and have no annotations, so that
// to join them loses nothing.
func (r *Result) areBare(blocks []int) bool {
	for n, i := range blocks {
		for member := range r.blocks[i].value.Children() {
			if key := string(member.Key()); key != "type" && key != "text" && !member.Is(tape.Null) {
				return false
			}
		}
		if i != blocks[0]+n {
			return false
		}
	}
	return true
}

// Payload returns the document that a result is mostly made of, if any.
func (r *Result) Payload() tape.Value {
	var main tape.Value
	if r.data.Exists() && !r.data.IsScalar() && !r.repeats {
		main = r.data
	}
	for _, t := range r.texts {
		if !main.Exists() || t.value.Bytes() > main.Bytes() {
			main = t.value
		}
	}
	return main
}
