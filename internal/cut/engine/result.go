// Package engine applies one rule to one result. Package shape is its public face.
//
// A result has two channels: the text blocks of its content, and its
// structuredContent. The client decides which of them the model is shown, so a
// cap must hold for each.
//
// The texts are split into parts: spans of data, and the bytes between them. A
// rule selects fields from the data, the pager chooses what fits, and each part
// is then written in the cheapest way that the rule allows.
package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Result is a parsed CallToolResult. It is not safe for concurrent use, since it
// remembers what it has worked out.
type Result struct {
	Kind string // of the call that gave it, as package harm has them

	root       tape.Value // absent for a plain text
	standIns   bool       // root has some
	blocks     []block
	structured tape.Value // absent if it is null, since clients take it so
	failed     bool

	layout *layout // once it is needed
}

// A block is one element of a result's content.
type block struct {
	value   tape.Value
	text    []byte // what a model reads of it, if anything
	isText  bool   // a text block or a text resource, which are the kinds that are shaped
	isMedia bool
}

// Parse reads the JSON of a CallToolResult, which must not change afterwards.
// Like clients, it takes a repeated key, half of a surrogate pair and NaN.
func Parse(result []byte) (*Result, error) {
	root, err := parseJSON(result)
	r := &Result{root: root}
	if err != nil {
		if r.root, r.standIns = finder.Lenient(result); !r.standIns {
			return nil, err
		}
	}
	if !r.root.Is(tape.Object) {
		return nil, errors.New("a tool's result must be an object, not " + r.root.Kind().String())
	}
	if content := r.root.Get("content"); content.Is(tape.Array) {
		for value := range content.Children() {
			r.blocks = append(r.blocks, newBlock(value))
		}
	}
	if structured := r.root.Get("structuredContent"); !structured.Is(tape.Null) {
		r.structured = structured
	}
	isError := r.root.Get("isError")
	r.failed = isError.Is(tape.Bool) && string(isError.Text()) == "true"
	return r, nil
}

// FromText returns the result that is one text, which need not be UTF-8.
func FromText(text []byte, isError bool) *Result {
	r := FromTexts([][]byte{text})
	r.failed = isError
	return r
}

// FromTexts returns the result that is some texts.
func FromTexts(texts [][]byte) *Result {
	r := new(Result)
	for _, text := range texts {
		r.blocks = append(r.blocks, block{text: text, isText: true})
	}
	return r
}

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
		b.isText, b.isMedia = text.Is(tape.String), !text.Exists()
	case "resource_link":
		text = value.Get("uri")
	}
	if text.Is(tape.String) {
		b.text = text.Text()
	}
	return b
}

// IsError reports whether the tool said that it failed.
func (r *Result) IsError() bool { return r.failed }

// Texts returns what a model reads of each block.
func (r *Result) Texts() [][]byte {
	var texts [][]byte
	for _, b := range r.blocks {
		if len(b.text) > 0 {
			texts = append(texts, r.plain(b.text))
		}
	}
	return texts
}

func (r *Result) plain(text []byte) []byte {
	if r.standIns {
		return finder.Plain(text)
	}
	return text
}

func (r *Result) restored(json []byte) []byte {
	if r.standIns {
		return finder.Restore(json)
	}
	return json
}

// Structured returns the structured data as compact JSON, or nil.
func (r *Result) Structured() []byte {
	if !r.structured.Exists() {
		return nil
	}
	return r.restored(tape.AppendJSON(nil, r.structured))
}

// Shown returns the text that a client gives its model, before any limit.
func (r *Result) Shown(client profile.Client) string {
	if client.ReadsStructured && r.structured.Exists() && !r.failed {
		return string(r.Structured())
	}
	return string(bytes.Join(r.Texts(), []byte("\n")))
}

// Recover, when deferred, turns a panic into an error. No bug that some
// unforeseen payload finds in a codec may take a connection down with it.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}
