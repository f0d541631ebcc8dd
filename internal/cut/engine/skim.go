package engine

import (
	"bytes"
	"errors"
	"iter"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A Skim is a CallToolResult that is read where it lies, for one that may be too large
// to [Parse]: a tape can take 20 times its text. It agrees with [Result], which is the definition.
type Skim struct {
	IsError     bool
	MediaBlocks int

	content, structured   rawjson.Value
	values, blocks, bytes int
}

// NewSkim checks the JSON of a result, which must not change afterwards.
func NewSkim(result rawjson.Value) (*Skim, error) {
	result = bytes.TrimPrefix(result, []byte("\ufeff"))
	values, err := result.Check()
	if err != nil {
		return nil, err
	} else if !result.IsObject() {
		return nil, errors.New("a tool's result must be an object")
	}
	s := &Skim{IsError: string(result.Get("isError")) == "true", values: values, bytes: len(result)}
	if content := result.Get("content"); content.IsArray() {
		s.content = content
	}
	if structured := result.Get("structuredContent"); structured.Present() {
		s.structured = structured
	}
	for block := range s.content.Children() {
		s.blocks++
		if _, isMedia := skimBlock(block.Value); isMedia {
			s.MediaBlocks, s.bytes = s.MediaBlocks+1, s.bytes-len(block.Value)
		}
	}
	return s, nil
}

// skimBlock is [newBlock] for JSON text.
func skimBlock(block rawjson.Value) (text rawjson.Value, isMedia bool) {
	switch string(block.Get("type").Text()) {
	case "image", "audio":
		return block.Get("text"), true
	case "resource":
		text = block.Get("resource", "text")
		return text, text == nil
	case "resource_link":
		return block.Get("uri"), false
	}
	return block.Get("text"), false
}

// IsVast reports whether a result is more than any model could read, and would
// take hundreds of megabytes to parse and respell. Media is never looked into.
func (s *Skim) IsVast() bool {
	const mostValues, mostBlocks = 2_000_000, 100_000
	return s.bytes > VastBytes || s.values > mostValues || s.blocks > mostBlocks
}

// VastBytes is the size above which a result is vast, whatever it holds but media.
const VastBytes = 16 << 20

// SkimAbove is the size up to which a result is cheap enough to parse unseen.
const SkimAbove = 2 << 20

// Texts is [Result.Texts], one at a time.
func (s *Skim) Texts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for block := range s.content.Children() {
			quoted, _ := skimBlock(block.Value)
			if text := quoted.Text(); len(text) > 0 && !yield(text) {
				return
			}
		}
	}
}

// Structured is [Result.Structured].
func (s *Skim) Structured() []byte { return s.structured.Compact() }
