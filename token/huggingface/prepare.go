package huggingface

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/split"
)

// A preparer takes the library's first steps in its order: find the added
// tokens that match raw text, normalise what lies between them, find those that
// match normalised text, and put a space in front where the rules ask for one.
type preparer struct {
	raw, normalized addedTokens
	withinAdded     split.Junctions // neighbouring bytes of any added token
	nfc             bool
	prefix          prefix
}

func newPreparer(list tape.Value, rules *rules) (*preparer, error) {
	if isSet(list) && !list.Is(tape.Array) {
		return nil, damaged(list, "it is not a list")
	}
	p := &preparer{nfc: rules.nfc, prefix: rules.prefix}
	for entry := range list.Children() {
		if err := p.addToken(entry, rules); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *preparer) addToken(entry tape.Value, rules *rules) error {
	if !entry.Get("content").Is(tape.String) {
		return damaged(entry, `it has no "content"`)
	}
	content, special := entry.Get("content").Str(), flag(entry, "special", false)
	if content == "" {
		return nil
	}
	for _, option := range []string{"single_word", "lstrip", "rstrip"} {
		if !special && flag(entry, option, false) {
			return unsupported(entry, "%s on the added token %q", option, content)
		}
	}
	tokens := &p.raw
	if flag(entry, "normalized", !special) {
		if !special && rules.marksSpace {
			return unsupported(entry, "the normalized added token %q, together with %q for spaces,", content, spaceMark)
		}
		tokens, content = &p.normalized, string(p.normalize([]byte(content)))
	}
	tokens.add(content, special)
	for i := 1; i < len(content); i++ {
		p.withinAdded.Join(content[i-1], content[i])
	}
	return nil
}

func (p *preparer) normalize(text []byte) []byte {
	if p.nfc {
		return toNFC(text)
	}
	return text
}

// Segments implements engine.Preparer.
func (p *preparer) Segments(text []byte, after engine.Kind) iter.Seq2[[]byte, engine.Kind] {
	return func(yield func([]byte, engine.Kind) bool) {
		last := after
		emit := func(segment []byte, kind engine.Kind) bool {
			if len(segment) == 0 {
				return true
			}
			if kind == engine.Ordinary && p.prefix.applies(segment, last) {
				segment = slices.Concat([]byte(" "), segment)
			}
			last = kind
			return yield(segment, kind)
		}
		for rest := text; len(rest) > 0; {
			var between, rawToken []byte
			between, rawToken, rest = p.raw.cut(rest)
			for between = p.normalize(between); len(between) > 0; {
				var ordinary, token []byte
				ordinary, token, between = p.normalized.cut(between)
				if !emit(ordinary, engine.Ordinary) || !emit(token, engine.AddedToken) {
					return
				}
			}
			if !emit(rawToken, engine.AddedToken) {
				return
			}
		}
	}
}

func (p prefix) applies(segment []byte, after engine.Kind) bool {
	first, _ := utf8.DecodeRune(segment)
	return (after == engine.Start && p.first || after == engine.AddedToken && p.later) &&
		!strings.ContainsRune(p.unlessIn, first)
}

// Settled implements engine.Preparer.
func (p *preparer) Settled(text []byte) int {
	findsAdded := p.raw.counts || p.normalized.counts
	for i := len(text) - 1; i > 0; i-- {
		inAdded := findsAdded && p.withinAdded.Joins(text[i-1], text[i])
		if utf8.RuneStart(text[i]) && !inAdded && (!p.nfc || stableAround(text, i)) {
			return i
		}
	}
	return 0
}
