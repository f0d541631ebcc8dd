package engine

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/pager"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A cut is a page as it would be sent.
type cut struct {
	page       pager.Page
	texts      [][]byte // for each source
	notices    []string
	structured []byte // nil if the page does not change that channel
	overBudget bool
}

// cut returns the page that the rule, and a request for more, ask for.
func (s *shaper) cut() cut {
	request := pager.Request{Limit: s.rule.Limit, Budget: s.rule.MaxTokens}
	asLines := !s.isMostlyData()
	if asLines && request.Budget > 0 {
		request.Limit = 0
	}
	if q := s.Page; q != nil {
		if request.From = q.From; q.Limit > 0 && (request.Limit == 0 || q.Limit < request.Limit) {
			request.Limit = q.Limit
		}
	}
	if request.From == (pager.Cursor{}) && (request.Limit == 0 || !s.sawData && s.Page == nil) && s.mightFit() {
		if c := s.compose(s.everything(), nil); request.Budget == 0 || s.fits(c) {
			return c
		}
	}
	var compose func(pager.Page) cut
	request.Price = func(page pager.Page) int { return s.price(compose(page)) }
	var page pager.Page
	if asLines && (request.Budget > 0 || !s.sawData) {
		s.takeAsLines()
		offers := s.offers(nil)
		compose = func(page pager.Page) cut { return s.compose(page, offers) }
		if lines := pager.NewLines(s.parts[0].Text); s.Page == nil {
			page = lines.Overview(request)
		} else {
			page = lines.Cut(request)
		}
	} else {
		parts := make([]pager.Part, len(s.parts))
		for i, p := range s.parts {
			parts[i] = p.Part
		}
		data := pager.NewData(parts, request.Budget)
		offers := s.offers(data)
		compose = func(page pager.Page) cut { return s.compose(page, offers) }
		page = data.Cut(request)
	}
	c := compose(page)
	c.overBudget = request.Budget > 0 && s.price(c) > request.Budget
	return c
}

// fits does not count all of a text that is far over the cap.
func (s *shaper) fits(c cut) bool {
	const long = 64 << 10
	isOver := func(text []byte) bool { return len(text) > long && costsAtLeast(s.Counter, text, s.rule.MaxTokens+1) }
	return !slices.ContainsFunc(c.texts, isOver) && s.price(c) <= s.rule.MaxTokens
}

func (s *shaper) isMostlyData() bool {
	data := 0
	for _, p := range s.parts {
		if p.span != nil {
			data += len(p.Text)
		}
	}
	return finder.IsMostly(data, s.size())
}

func (s *shaper) mightFit() bool {
	const foldsTo = 16 // how much further than data a log can shrink
	size := 0
	for _, p := range s.parts {
		if p.Value.Exists() {
			size += p.Value.Bytes()
		} else if s.folds {
			size += len(p.Text) / foldsTo
		} else {
			size += len(p.Text)
		}
	}
	return pager.MightFit(size, s.rule.MaxTokens)
}

// takeAsLines makes one part of all the texts, in the place of the longest.
func (s *shaper) takeAsLines() {
	longest := 0
	for i, src := range s.sources {
		if len(src.text) > len(s.sources[longest].text) {
			longest = i
		}
	}
	s.parts, s.fields, s.unmatched = []part{{Part: pager.Part{Text: finder.Join(s.originals())}, source: longest}}, 0, nil
}

func (s *shaper) originals() [][]byte {
	texts := make([][]byte, len(s.sources))
	for i, src := range s.sources {
		texts[i] = src.text
	}
	return texts
}

func (s *shaper) compose(page pager.Page, offers *offers) cut {
	c := cut{page: page}
	notice := s.notice(page, offers)
	if notice != "" {
		c.notices = append(c.notices, notice)
	}
	if len(s.Fields) > 0 && len(s.unmatched) > 0 {
		c.notices = append(c.notices, s.unmatchedNotice())
	}
	if !s.onlyStructured {
		c.texts = s.write(page, s.rule.Format)
	}
	if notice != "" && (s.onlyStructured || s.cutsTwin()) {
		c.structured = s.structuredPage(page, notice)
	}
	return c
}

// jointTokens is what it may cost to join two blocks: a token of its own, and one that is split.
const jointTokens = 2

// price returns the tokens of the dearer channel, however a client joins the blocks.
func (s *shaper) price(c cut) (tokens int) {
	texts := slices.DeleteFunc(slices.Clone(c.texts), func(text []byte) bool { return text == nil })
	for _, notice := range c.notices {
		texts = append(texts, s.bracket(notice))
	}
	if !s.onlyStructured {
		for _, text := range texts {
			tokens += s.Counter.Count(text)
		}
		tokens += s.fixed + jointTokens*(s.fixedBlocks+max(len(texts)-1, 0))
	}
	if structured := c.structured; s.onlyStructured || s.cutsTwin() {
		if structured == nil {
			structured = s.Structured()
		}
		tokens = max(tokens, s.Counter.Count(structured))
	}
	return tokens
}

// cutsTwin reports whether the structured data is cut along with its copy in the
// text, so that one offset continues both.
func (s *shaper) cutsTwin() bool {
	l := s.layout
	return s.structured.Exists() && !s.rule.DropStructured && !s.onlyStructured &&
		(l.twinText != nil || l.twinSpan != nil && slices.ContainsFunc(s.parts, func(p part) bool { return p.span == l.twinSpan }))
}

// structuredPage puts a page's share of the structured data back in whatever the
// server had wrapped it in, and adds the notice. Only an object has room for one.
func (s *shaper) structuredPage(page pager.Page, notice string) []byte {
	l := s.layout
	var data []byte
	if l.data.Is(tape.String) {
		texts := s.write(page, format.Baseline)
		text := texts[max(slices.Index(s.sources, l.twinText), 0)]
		data = tape.AppendQuoted(nil, bytes.ToValidUTF8(text, []byte("\uFFFD")))
	}
	for _, piece := range page.Pieces {
		if sp := s.parts[piece.Part].span; data == nil && piece.Value.Exists() && (s.onlyStructured || sp == l.twinSpan) {
			if data = tape.AppendJSON(nil, piece.Value); sp.StandIns {
				data = finder.Restore(data)
			}
		}
	}
	switch {
	case data == nil:
		data = []byte("{}")
	case l.wrapper.Exists():
		data = slices.Concat([]byte("{"), appendKey(nil, l.wrapper.Key()), data, []byte("}"))
	case data[0] != '{':
		data = slices.Concat([]byte(`{"value":`), data, []byte("}"))
	}
	out := separate(data[:len(data)-1])
	return append(tape.AppendQuoted(appendKey(out, []byte(NoticeKey)), []byte(notice)), '}')
}

// place puts a cut's texts in the places of their blocks.
func (s *shaper) place(shaped *Shaped, c cut) {
	for i, src := range s.sources {
		text := c.texts[i]
		same := bytes.Equal(text, src.text) && (len(src.blocks) == 0 || len(src.blocks) == 1 && s.blocks[src.blocks[0]].isText || s.keepsBlocks(src))
		if len(src.text) == 0 && len(s.sources) > 1 && s.rule.MaxTokens > 0 {
			same, text = false, nil // an empty block says nothing, but its joint has a cost
		}
		if len(src.blocks) == 0 && text != nil {
			shaped.added = append(shaped.added, text)
		}
		for _, b := range src.blocks {
			if !same {
				shaped.replaced[b], text = text, nil
			}
		}
	}
	for _, notice := range c.notices {
		shaped.added = append(shaped.added, s.bracket(notice))
	}
	f, _ := format.Lookup(s.rule.Format)
	shaped.structured, shaped.notJSON = c.structured, s.rule.Format != "" && (f == nil || !f.IsJSON())
}

// keepsBlocks reports whether a list that was joined from blocks can stay as those.
func (s *shaper) keepsBlocks(src *source) bool {
	return s.blocks[src.blocks[0]].isText && !s.respelled[src.spans[0]] && s.rule.MaxTokens == 0
}
