package engine

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/fold"
	"github.com/tokpare/tokpare/internal/cut/pager"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A part is a span of a source with only the fields that the rule keeps, or the text between two.
type part struct {
	pager.Part
	source         int
	span           *span // nil for text
	fieldsByRecord []int32
}

func (s *shaper) split() {
	var matched []string
	paths := slices.Concat(s.rule.Fields, s.rule.Omit)
	for i, src := range s.sources {
		at := 0
		text := func(end int) {
			if at < end {
				s.parts = append(s.parts, part{Part: pager.Part{Text: src.text[at:end]}, source: i})
			}
		}
		for _, sp := range src.spans {
			if s.verbatim {
				break
			} else if sp.inString != nil && s.looksInStrings() {
				sp = sp.inString
			}
			text(sp.Start)
			p := part{Part: pager.Part{Text: src.text[sp.Start:sp.End], Value: sp.Value}, source: i, span: sp}
			if s.rule.Omits() || s.Page != nil {
				kept := policy.Policy{Fields: s.rule.Fields, Omit: s.rule.Omit}.Select(sp.Value)
				p.Value, p.Records, p.fieldsByRecord = kept.Value, kept.Records, kept.FieldsByRecord
				s.fields += kept.Omission.Fields
				matched = append(matched, without(paths, kept.Unmatched)...)
			}
			s.parts, at, s.sawData = append(s.parts, p), sp.End, true
		}
		text(len(src.text))
	}
	if s.sawData {
		s.unmatched = without(paths, matched)
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(some, one) })
}

// looksInStrings is false for JSON, which must stay valid, and for the formats
// that a program may be reading.
func (s *shaper) looksInStrings() bool { return s.rule.Format == "dense" && !s.onlyStructured }

// write returns the text of each source on a page. It is nil for one that has nothing there.
func (s *shaper) write(page pager.Page, formatID string) [][]byte {
	texts := make([][]byte, len(s.sources))
	for _, piece := range page.Pieces {
		p, text := s.parts[piece.Part], piece.Text
		switch {
		case piece.Whole && p.span != nil && piece.Value == p.span.Value:
			text = s.respell(p, formatID)
		case piece.Value.Exists():
			text = s.encode(piece.Value, p.span, formatID)
		case piece.Whole && s.folds && formatID == s.rule.Format:
			if folded := fold.Lines(text); cheaper(s.Counter, folded, text, margin) {
				text = folded
			}
		}
		if texts[p.source] == nil {
			texts[p.source] = slices.Clip(text)
		} else {
			texts[p.source] = append(texts[p.source], text...)
		}
	}
	return texts
}

// margin is the tokens that a change must save inside other text, where it can
// also move the ends of the tokens on each side.
const margin = 4

// asideMargin is what data must save that is a small part of its text, to be
// worth a change of notation there.
const asideMargin = 24

// respell returns a whole span in a format if that pays, and otherwise as it is.
// A rule that names any format but dense gets it for a text that is just JSON,
// since a program may be counting on that.
func (s *shaper) respell(p part, formatID string) []byte {
	sp := p.span
	if formatID == "" || sp.IsExample {
		return p.Text
	}
	text, least := s.encode(sp.Value, sp, formatID), margin
	if size := len(s.sources[p.source].text); len(p.Text) == size {
		least = 1
	} else if 2*len(p.Text) < size {
		least = asideMargin
	}
	if forced := sp.isAll && sp.IsJSON && formatID != "dense"; !forced && !sp.pays(formatID, text, least, s.Counter) {
		return p.Text
	}
	s.respelled[sp] = true
	return text
}

// encode falls back on compact JSON for what a format cannot hold.
func (s *shaper) encode(v tape.Value, sp *span, formatID string) []byte {
	if formatID == policy.Smallest && v == sp.Value {
		formatID = sp.smallest(formatID)
	}
	var counter policy.Counter // counting would take longer than all the rest
	if formatID == policy.Smallest {
		counter = s.Counter
	}
	written, err := policy.Policy{Format: formatID}.Apply(v, counter)
	if f, _ := format.Lookup(formatID); err != nil && f != nil && !f.Lossless() && sp.isAll {
		s.unfit = err
	}
	text := written.Text
	switch {
	case sp.IsSequence && v.Is(tape.Array) && (len(text) == 0 || written.Format == format.Compact()) && v.Len() > 1:
		text = nil
		for document := range v.Children() {
			text = append(tape.AppendJSON(text, document), '\n')
		}
		text = text[:len(text)-1]
	case len(text) == 0: // which is how TOON writes {}
		text = tape.AppendJSON(nil, v)
	}
	if sp.StandIns {
		return finder.Restore(text)
	}
	return text
}

// smallest returns the cheapest format if all have been counted, as they have
// when a result is being measured, and otherwise the fallback.
func (sp *span) smallest(fallback string) (best string) {
	for _, f := range format.Advisable() {
		tokens, counted := sp.tokens[f.ID]
		if !counted || !sp.IsJSON {
			return fallback
		} else if best == "" || tokens < sp.tokens[best] {
			best = f.ID
		}
	}
	return best
}

// count returns the tokens of the span's text in a format.
func (sp *span) count(formatID string, text []byte, counter policy.Counter) int {
	if _, counted := sp.tokens[formatID]; !counted {
		if sp.tokens == nil {
			sp.tokens = make(map[string]int)
		}
		sp.tokens[formatID] = counter.Count(text)
	}
	return sp.tokens[formatID]
}

func (sp *span) pays(formatID string, text []byte, least int, counter policy.Counter) bool {
	return !bytes.Equal(text, sp.sent) && costsAtLeast(counter, sp.sent, sp.count(formatID, text, counter)+least)
}

// cheaper reports whether one text costs at least so many tokens less than another.
func cheaper(counter policy.Counter, text, than []byte, by int) bool {
	return !bytes.Equal(text, than) && costsAtLeast(counter, than, counter.Count(text)+by)
}

// costsAtLeast counts only as much of a long text as it takes to tell.
func costsAtLeast(counter policy.Counter, text []byte, tokens int) bool {
	const chunk, doubt = 32 << 10, 16 // where a chunk ends, a token may be counted as several
	for at, sure := 0, 0; at+chunk < len(text); at += chunk {
		if sure += counter.Count(text[at:at+chunk]) - doubt; sure >= tokens {
			return true
		}
	}
	return counter.Count(text) >= tokens
}
