package gateway

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A block is one part of a result.
type block struct {
	text    node // a string, or for Gemini any value; absent for an image or the like
	element node // of an array, from which it could be removed

	wrapper node   // for Gemini, the object that a new text replaces,
	key     string // as its only member
}

// blocksOf reads content that is a string or an array of parts.
func blocksOf(content node) (blocks []block) {
	if content.isString() {
		return []block{{text: content}}
	} else if !content.IsArray() {
		return nil
	}
	for part := range content.elements() {
		b := block{element: part}
		if kind := part.str("type"); (kind == "text" || kind == "input_text") && part.get("text").isString() {
			b.text = part.get("text")
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (b block) isText() bool { return b.text.Value != nil }

// quoted returns the block's text as a JSON string. Data is first made compact,
// since the spaces that a client put in it never reach the model.
func (b block) quoted() rawjson.Value {
	if b.text.isString() {
		return b.text.Value
	}
	text := []byte(b.text.Value)
	if data, err := tape.ParseJSON(text, tape.ParseOptions{}); err == nil {
		text = tape.AppendJSON(nil, data)
	}
	return tape.AppendQuoted(nil, text)
}

// asMCP returns a result as a CallToolResult. It has nothing but the texts, so it
// is the same wherever this turn's cache markers are.
func (r result) asMCP() rawjson.Value {
	content := make([]rawjson.Value, len(r.blocks))
	for i, b := range r.blocks {
		if content[i] = rawjson.Value(`{"type":"image"}`); b.isText() {
			content[i] = slices.Concat([]byte(`{"type":"text","text":`), b.quoted(), []byte("}"))
		}
	}
	end := "}"
	if r.failed {
		end = `,"isError":true}`
	}
	return slices.Concat([]byte(`{"content":`), rawjson.Array(content), []byte(end))
}

// textsOf returns the texts of a CallToolResult as JSON strings, with nil for other blocks.
func textsOf(result rawjson.Value) (texts []rawjson.Value) {
	for _, b := range result.Get("content").Elements() {
		texts = append(texts, b.Get("text"))
	}
	return texts
}

// A placement is what becomes of one block.
type placement struct {
	text rawjson.Value // nil if it stays as it is
	gone bool
}

// place deals shaped texts out to the blocks. Those between two images stay
// between them; one that finds no block, such as a notice, joins the text before it.
func place(blocks []block, texts []rawjson.Value) []placement {
	placed, next, last := make([]placement, len(blocks)), 0, slices.IndexFunc(blocks, block.isText)
	for _, text := range texts {
		switch {
		case text == nil:
			for next < len(blocks) && blocks[next].isText() {
				next++
			}
			next++
		case next < len(blocks) && blocks[next].isText():
			placed[next].text, last, next = text, next, next+1
		default:
			placed[last].text = joinLines(placed[last].text, text)
		}
	}
	for i, b := range blocks {
		text := placed[i].text.Str()
		switch {
		case !b.isText():
		case placed[i].text == nil:
			placed[i].gone = true
		case text == b.quoted().Str(), strings.TrimSpace(text) == "": // providers refuse a blank text
			placed[i].text = nil
		default:
			placed[i].text = slices.Clone(placed[i].text)
		}
	}
	return placed
}

// joinLines joins two JSON strings, so that the second starts a line.
func joinLines(first, second rawjson.Value) rawjson.Value {
	if first == nil {
		return second
	}
	joint := `\n`
	if strings.HasSuffix(first.Str(), "\n") {
		joint = ""
	}
	return slices.Concat(first[:len(first)-1], []byte(joint), second[1:])
}

// write edits the blocks as placed.
func (e *edits) write(blocks []block, placed []placement) {
	var gone []bool
	for i, p := range placed {
		switch b := blocks[i]; {
		case p.gone && b.element.Present():
			gone = append(gone, make([]bool, len(blocks)-len(gone))...)
			gone[i] = true
		case p.gone:
			e.replace(b.text, []byte(`""`))
		case p.text == nil:
		case b.wrapper.Present():
			e.replace(b.wrapper, rawjson.Value("{}").With(p.text, b.key))
		default:
			e.replace(b.text, p.text)
		}
	}
	if slices.Contains(gone, false) {
		elements := make([]node, len(blocks))
		for i, b := range blocks {
			elements[i] = b.element
		}
		e.remove(elements, gone)
	}
}
