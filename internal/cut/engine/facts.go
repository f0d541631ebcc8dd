package engine

import (
	"bytes"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Facts is what measuring needs to know of a result.
type Facts struct {
	Shapeable   bool // some rule that only sets a format could change it
	TextHasData bool
	TextRepeats bool // the text holds all of the structured data
	MediaBlocks int
}

// Facts describes the result.
func (r *Result) Facts() Facts {
	facts := Facts{Shapeable: r.data.Exists() || len(r.texts) > 0, TextHasData: len(r.texts) > 0, TextRepeats: r.repeats}
	for _, b := range r.blocks {
		if b.isMedia {
			facts.MediaBlocks++
		}
	}
	return facts
}

// Texts returns what a model reads of each block.
func (r *Result) Texts() [][]byte {
	var texts [][]byte
	for _, b := range r.blocks {
		if b.text != nil {
			texts = append(texts, b.text)
		}
	}
	return texts
}

// Structured returns the structured data as compact JSON, or nil.
func (r *Result) Structured() []byte {
	if !r.structured.Exists() {
		return nil
	}
	return tape.AppendJSON(nil, r.structured)
}

// Shown returns the text that a client gives its model, before any limit.
func (r *Result) Shown(client profile.Client) string {
	if client.ReadsStructured && r.structured.Exists() && !r.IsError() {
		return r.structured.String()
	}
	return string(bytes.Join(r.Texts(), []byte("\n")))
}

// Price returns the tokens of the text that [Result.Shape] gives under a rule.
func (r *Result) Price(rule policy.Rule, counter policy.Counter) (tokens int) {
	if shaped, err := r.Shape(rule, ShapeOptions{Counter: counter}); err == nil && shaped.JSON != nil {
		root, _ := parseJSON(shaped.JSON)
		r, _ = newResult(root)
	}
	for _, text := range r.Texts() {
		tokens += counter.Count(text)
	}
	return tokens
}

// ParseToMeasure is [Parse], but takes whatever a client would.
func ParseToMeasure(result []byte) (*Result, error) {
	r, err := Parse(result)
	if err != nil {
		return Salvage(result)
	}
	return r, nil
}

// Recover, when deferred, turns a panic into an error. No bug that some
// unforeseen payload finds in a codec may take a connection down with it.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}
