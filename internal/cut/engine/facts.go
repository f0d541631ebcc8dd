package engine

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/fold"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Facts is what measuring needs to know of a result.
type Facts struct {
	Kind        string // the call's, or [harm.Verbatim] if the text is a diff
	Shapeable   bool   // a format, with the structured data dropped, could change it
	TextHasData bool
	TextRepeats bool // the text holds all of the structured data
	MediaBlocks int
}

// Outline returns the facts that need no look inside the texts.
func (r *Result) Outline() Facts {
	facts := Facts{Kind: r.Kind}
	for _, b := range r.blocks {
		if b.isMedia {
			facts.MediaBlocks++
		}
	}
	return facts
}

// Facts describes the result.
func (r *Result) Facts() Facts {
	facts := r.Outline()
	if r.failed || r.Kind == harm.Script {
		return facts
	}
	if r.isDiff() {
		facts.Kind = harm.Verbatim
	}
	l := r.laidOut()
	facts.TextRepeats = l.repeats
	facts.TextHasData = slices.ContainsFunc(l.sources, func(s *source) bool { return len(s.spans) > 0 })
	facts.Shapeable = l.data.Exists() || facts.Kind != harm.Verbatim &&
		(facts.TextHasData || slices.ContainsFunc(l.sources, func(s *source) bool { return !bytes.Equal(fold.Lines(s.text), s.text) }))
	return facts
}

// Payload returns the document that a result is mostly made of, if any.
func (r *Result) Payload() (main tape.Value) {
	if r.failed {
		return main
	}
	l := r.laidOut()
	sources := l.sources
	if l.data.Exists() && !l.repeats {
		sources = append(slices.Clip(sources), r.loneSource())
	}
	size := 0
	for _, s := range sources {
		for _, sp := range s.spans {
			if bytes := sp.Value.Bytes(); bytes > size {
				main, size = sp.Value, bytes
			}
		}
	}
	return main
}

// Price returns the tokens of the text under a rule that only sets a format, with
// the structured data kept and dropped. It is [Result.Shape] without the last
// step, of putting the texts in JSON, and remembers its counts between formats.
func (r *Result) Price(format string, counter policy.Counter) (keep, drop int) {
	s := r.newShaper(policy.Rule{Policy: policy.Policy{Format: format}, DropStructured: true}, Options{Counter: counter})
	for i, text := range s.write(s.everything(), s.rule.Format) {
		tokens := s.tokensOf(i, text)
		if drop += tokens; len(s.sources[i].blocks) > 0 {
			keep += tokens
		}
	}
	return keep + s.fixed, drop + s.fixed
}

// tokensOf counts a source's text as it will be sent.
func (s *shaper) tokensOf(i int, text []byte) (tokens int) {
	src := s.sources[i]
	if len(src.blocks) > 1 && bytes.Equal(text, src.text) && !s.respelled[src.spans[0]] {
		for _, b := range src.blocks {
			tokens += s.Counter.Count(s.blocks[b].text)
		}
		return tokens
	}
	if len(src.spans) == 1 && src.spans[0].End-src.spans[0].Start == len(src.text) && s.respelled[src.spans[0]] {
		return src.spans[0].count(s.rule.Format, text, s.Counter)
	}
	return s.Counter.Count(text)
}
