package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/pager"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Options are what shaping needs besides the rule.
type Options struct {
	Counter policy.Counter
	// Hold keeps the texts from which something is left out, with the rule by which
	// to page them, and returns their handle. With no Hold or an empty handle, the
	// notice gives only the counts.
	Hold    func(texts [][]byte, rule policy.Rule) (handle string)
	InShell bool // word the notice for a shell

	Fields  []string // the agent's own choice, in place of the rule's Fields and Omit
	MayDrop bool     // drop the structured data if that makes the result cheaper
	Page    *PageRequest
}

// Shaped is a result after a rule.
type Shaped struct {
	Changed       bool
	Dropped       bool     // the structured data is gone
	Records, Kept int      // of what was paged
	Warnings      []string // about parts of the rule that could not be applied

	*Result
	replaced   map[int][]byte // the text of each changed block; nil removes the block
	added      [][]byte       // texts that follow all the blocks
	structured []byte         // nil if that channel is unchanged
	notJSON    bool           // some data is in another notation now
}

// Shape applies a rule. The format is for the text alone; fields and caps apply to
// both channels, and each says what it lacks. An error is only ever capped. Media
// and all other members of the result stay as they are.
func (r *Result) Shape(rule policy.Rule, opts Options) (Shaped, error) {
	if r.Kind == harm.Script || !rule.ShapesResults() && opts.Page == nil || r.failed && rule.MaxTokens == 0 {
		return Shaped{Result: r}, nil
	}
	if opts.MayDrop && r.structured.Exists() && !rule.DropStructured {
		dropping := rule
		dropping.DropStructured = true
		if shaped, err := r.Shape(dropping, opts); err == nil && (rule.Omits() || cheaper(opts.Counter, shaped.Text(), r.Structured(), 1)) {
			return shaped, nil
		}
	}
	s := r.newShaper(rule, opts)
	shaped := Shaped{Result: r, replaced: make(map[int][]byte), Dropped: s.rule.DropStructured && r.structured.Exists()}
	c := s.cut()
	if s.unfit != nil && !s.rule.Omits() {
		return Shaped{Result: r}, s.unfit
	}
	s.place(&shaped, c)
	if r.structured.Exists() && !shaped.Dropped && !s.cutsTwin() && s.rule.Omits() {
		lone := s.forStructured()
		own := lone.cut()
		if shaped.structured = own.structured; own.page.Total >= c.page.Total {
			c.page, s.unmatched = own.page, lone.unmatched
		}
		s.sawData = s.sawData || lone.sawData
	}
	shaped.Records, shaped.Kept = c.page.Total, c.page.Kept
	shaped.Changed = len(shaped.replaced)+len(shaped.added) > 0 || shaped.structured != nil || shaped.Dropped
	shaped.Warnings = s.warnings(rule, c, shaped.Changed)
	return shaped, nil
}

// A shaper applies a rule to some of a result's texts.
type shaper struct {
	*Result
	Options
	rule           policy.Rule // less what does not apply to this call
	verbatim       bool        // no data is respelled
	folds          bool
	onlyStructured bool // the one source is the structured data, which stays in that channel

	sources   []*source
	parts     []part
	sawData   bool
	unmatched []string
	fields    int // omitted from all of it

	fixed, fixedBlocks int // the tokens of the blocks that are no source, and their number

	respelled map[*span]bool
	unfit     error // the rule's format could not hold some data
	handle    *string
	misnamed  string // the notice about the unmatched fields, once it is worded
}

func (r *Result) newShaper(rule policy.Rule, opts Options) *shaper {
	s := &shaper{Result: r, Options: opts, rule: rule, respelled: make(map[*span]bool)}
	kind := r.Kind
	if rule.Verbatim == policy.Never || rule.Verbatim == "" && rule.Named {
		kind = ""
	}
	exact := r.failed || rule.Verbatim == policy.Always || kind == harm.Verbatim || rule.Verbatim != policy.Never && r.isDiff()
	s.verbatim = exact || kind == harm.Search
	s.folds = !exact && (rule.Format == "dense" || rule.Format == policy.Smallest)
	if len(opts.Fields) > 0 {
		s.rule.Fields, s.rule.Omit = opts.Fields, nil
	}
	if s.rule.MaxTokens > 0 {
		s.rule.Format = cmp.Or(s.rule.Format, format.Baseline)
	}
	if s.rule.Verbatim = policy.Never; s.verbatim {
		s.rule.Policy, s.rule.Verbatim = policy.Policy{}, policy.Always
	}
	s.rule.DropStructured = rule.DropStructured && !r.failed
	l := r.laidOut()
	s.sources = slices.Clip(l.sources)
	if s.rule.DropStructured && l.data.Exists() && !l.repeats {
		s.sources = append(s.sources, r.loneSource())
	}
	s.fixed, s.fixedBlocks = r.fixedTokens(opts.Counter)
	if s.rule.MaxTokens > 0 && 4*(s.fixed+jointTokens*s.fixedBlocks) > s.rule.MaxTokens {
		s.sources, s.fixed, s.fixedBlocks = append(s.sources, r.otherBlocks()), 0, 0
	}
	s.split()
	return s
}

// forStructured returns the shaper for structured data that cannot be cut along with the text.
func (s *shaper) forStructured() *shaper {
	lone := &shaper{Result: s.Result, Options: s.Options, rule: s.rule, onlyStructured: true, respelled: s.respelled}
	lone.sources = []*source{s.loneSource()}
	if lone.verbatim = s.verbatim && s.layout.data.Is(tape.String); !lone.verbatim {
		lone.rule.Verbatim = policy.Never
	}
	lone.split()
	return lone
}

// isDiff reports whether some text is a patch, whatever tool gave it.
func (r *Result) isDiff() bool {
	return slices.ContainsFunc(r.blocks, func(b block) bool {
		return bytes.Contains(b.text, []byte("@@ -")) && (bytes.HasPrefix(b.text, []byte("@@ -")) || bytes.Contains(b.text, []byte("\n@@ -")))
	})
}

// fixedTokens counts what a model reads in the blocks that are not shaped, such as links.
func (r *Result) fixedTokens(counter policy.Counter) (tokens, blocks int) {
	for _, b := range r.blocks {
		if !b.isText && b.text != nil {
			tokens, blocks = tokens+counter.Count(b.text), blocks+1
		}
	}
	return tokens, blocks
}

// otherBlocks returns those blocks as JSON Lines, for when they are too many to keep.
func (r *Result) otherBlocks() *source {
	var text []byte
	var blocks []int
	for i, b := range r.blocks {
		if !b.isText && b.text != nil {
			text, blocks = append(tape.AppendJSON(text, b.value), '\n'), append(blocks, i)
		}
	}
	return newSource(r.restored(text), blocks...)
}

func (s *shaper) warnings(rule policy.Rule, c cut, changed bool) (warnings []string) {
	selects := len(rule.Fields)+len(rule.Omit)+rule.Limit > 0
	switch {
	case s.failed || s.Page != nil:
	case len(s.unmatched) > 0 && len(s.Fields) == 0:
		warnings = append(warnings, fmt.Sprintf("no record in a result has %s; check the policy", strings.Join(s.unmatched, ", ")))
	case selects && s.verbatim:
		warnings = append(warnings, "a result is kept verbatim, so fields, omit and limit do not apply to it; max_tokens does")
	case selects && !s.sawData:
		warnings = append(warnings, "a result holds no data, so fields, omit and limit do not apply to it; max_tokens does")
	case rule.Named && rule.Format != "" && !s.verbatim && !s.sawData && !changed && s.size() > noteworthy:
		warnings = append(warnings, fmt.Sprintf("a result holds no data, so format: %s does not apply to it", rule.Format))
	}
	if s.unfit != nil {
		warnings = append(warnings, fmt.Sprintf("a result was cut as JSON, since %v", s.unfit))
	}
	if c.overBudget {
		warnings = append(warnings, fmt.Sprintf("max_tokens: %d leaves no room beside the notice, and was exceeded; use 100 or more", rule.MaxTokens))
	}
	return warnings
}

// noteworthy is the size of a text that is more than a tool's "nothing found".
const noteworthy = 256

func (s *shaper) size() (bytes int) {
	for _, src := range s.sources {
		bytes += len(src.text)
	}
	return bytes
}

// everything returns the page that has all the parts.
func (s *shaper) everything() pager.Page {
	var page pager.Page
	for i, p := range s.parts {
		page.Pieces = append(page.Pieces, pager.Piece{Part: i, Text: p.Text, Value: p.Value, Whole: true})
		if p.Value.Exists() && s.rule.Omits() {
			page.Total = max(page.Total, policy.Records{In: p.Records}.Len())
		}
	}
	page.Kept = page.Total
	return page
}
