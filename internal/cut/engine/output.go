package engine

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Text returns the shaped result as one text, in which each block starts a line.
func (s Shaped) Text() []byte { return finder.Join(s.texts()) }

func (s Shaped) texts() (texts [][]byte) {
	for i, b := range s.blocks {
		if text, replaced := s.replaced[i]; replaced {
			b.text = text
		}
		if b.text != nil {
			texts = append(texts, b.text)
		}
	}
	return append(texts, s.added...)
}

// JSON returns the shaped result as a CallToolResult.
func (s Shaped) JSON() []byte {
	if !s.root.Exists() {
		return textResult(s.texts(), s.failed)
	}
	size := len(s.structured) + 256
	for _, text := range s.texts() {
		size += len(text) + len(text)/4 // with room for escapes
	}
	out := append(make([]byte, 0, size), '{')
	if !s.root.Get("content").Exists() && len(s.added) > 0 {
		out = s.appendContent(appendKey(out, []byte("content")))
	}
	for member := range s.root.Children() {
		key := string(member.Key())
		if key == "structuredContent" && s.Dropped {
			continue
		}
		switch out = appendKey(separate(out), member.Key()); {
		case key == "content":
			out = s.appendContent(out)
		case key == "structuredContent" && s.structured != nil:
			out = append(out, s.structured...)
		default:
			out = tape.AppendJSON(out, member)
		}
	}
	return s.restored(append(out, '}'))
}

func (s Shaped) appendContent(out []byte) []byte {
	out = append(out, '[')
	for i, b := range s.blocks {
		switch text, replaced := s.replaced[i]; {
		case !replaced:
			out = tape.AppendJSON(separate(out), b.value)
		case text == nil:
		case b.isText:
			out = s.appendWithText(separate(out), b.value, text)
		default:
			out = appendTextBlock(separate(out), text)
		}
	}
	for _, text := range s.added {
		out = appendTextBlock(separate(out), text)
	}
	return append(out, ']')
}

// appendWithText appends a block, or its resource, with another text and the same annotations.
func (s Shaped) appendWithText(out []byte, block tape.Value, text []byte) []byte {
	out = append(out, '{')
	for member := range block.Children() {
		switch out = appendKey(separate(out), member.Key()); {
		case string(member.Key()) == "text":
			out = tape.AppendQuoted(out, text)
		case string(member.Key()) == "resource" && member.Is(tape.Object):
			out = s.appendWithText(out, member, text)
		case string(member.Key()) == "mimeType" && s.notJSON && bytes.Contains([]byte(member.Str()), []byte("json")):
			out = append(out, `"text/plain"`...)
		default:
			out = tape.AppendJSON(out, member)
		}
	}
	return append(out, '}')
}

// TextResult returns the JSON of a result that holds one text.
func TextResult(text []byte, isError bool) []byte { return textResult([][]byte{text}, isError) }

func textResult(texts [][]byte, isError bool) []byte {
	result := []byte(`{"content":[`)
	for _, text := range texts {
		result = appendTextBlock(separate(result), bytes.ToValidUTF8(text, []byte("\uFFFD")))
	}
	if isError {
		return append(result, `],"isError":true}`...)
	}
	return append(result, `]}`...)
}

func appendTextBlock(dst, text []byte) []byte {
	dst = append(slices.Grow(dst, len(text)), `{"type":"text","text":`...)
	return append(tape.AppendQuoted(dst, text), '}')
}

func appendKey(out, key []byte) []byte { return append(tape.AppendQuoted(out, key), ':') }

// separate adds the comma before a member or an element that is not the first.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}
