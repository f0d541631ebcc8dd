package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// NoticeKey is the member of structured data that says what was left out of it.
const NoticeKey = "_omitted"

// ShapeOptions are what shaping needs besides the rule.
type ShapeOptions struct {
	Counter policy.Counter // may be nil unless the rule has MaxTokens or asks for the smallest format
	// Hold keeps a payload from which something is left out, and returns the
	// handle by which the paging tool finds it. With no Hold or an empty
	// handle, the notice gives only the counts.
	Hold func(payload tape.Value) (handle string)
	// Fields are the agent's own choice. They replace the rule's Fields and Omit.
	Fields []string
}

// Shaped is a result after a rule.
type Shaped struct {
	JSON      []byte          // the whole result, or nil if the rule changed nothing
	Omission  policy.Omission // from the payload with the most records
	Unmatched []string        // paths that name nothing in it
}

// Shape applies a rule. The format is for the text alone; projection and caps
// apply to both channels, and each says what it lacks. Errors, media and text
// that is not JSON stay as they are, as do all other members of the result.
func (r *Result) Shape(rule policy.Rule, opts ShapeOptions) (Shaped, error) {
	if r.IsError() || !rule.ShapesResults() {
		return Shaped{}, nil
	}
	if len(opts.Fields) > 0 {
		rule.Fields, rule.Omit = opts.Fields, nil
	}
	if rule.MaxTokens == 0 && rule.Format != policy.Smallest {
		opts.Counter = nil // counting would take longer than all the rest
	}
	s := shaper{Result: r, ShapeOptions: opts, rule: rule, rewritten: make(map[int][][]byte)}
	for _, t := range r.texts {
		if err := s.shapeText(t); err != nil {
			return Shaped{}, err
		}
	}
	if r.data.Exists() && !r.repeats {
		if err := s.shapeLoneData(); err != nil {
			return Shaped{}, err
		}
	}
	if len(s.rewritten) > 0 || s.newStructured != nil || rule.DropStructured && r.structured.Exists() {
		s.shaped.JSON = s.assemble()
	}
	return s.shaped, nil
}

type shaper struct {
	*Result
	ShapeOptions
	rule policy.Rule

	rewritten     map[int][][]byte // the texts that take each changed block's place
	added         [][]byte         // texts that follow all the blocks
	newStructured []byte           // nil if that channel is unchanged
	shaped        Shaped
}

// A cut is a payload as one channel carries it.
type cut struct {
	policy.Selection
	body   []byte
	notice string // empty if nothing was left out
}

func (s *shaper) shapeText(t textPayload) error {
	p := &heldPayload{value: t.value, hold: s.Hold}
	text, err := s.cutText(p, s.rule.Policy)
	if err == nil && t.repeats && !s.rule.DropStructured {
		text, err = s.shapeTwin(p, text)
	}
	if err != nil {
		return err
	}
	texts := s.textsOf(p, text)
	if s.rule.Format == "" && s.rule.MaxTokens == 0 && len(texts) == 1 {
		return nil
	}
	for _, i := range t.blocks {
		s.rewritten[i], texts = texts, nil
	}
	return nil
}

// shapeTwin cuts structured data as its copy in the text was cut. Under a token
// cap it may hold fewer records; the text then follows, so that one offset
// continues both.
func (s *shaper) shapeTwin(p *heldPayload, text cut) (cut, error) {
	if s.rule.MaxTokens == 0 {
		if text.notice != "" {
			s.newStructured = s.wrap(tape.AppendJSON(nil, text.Value), text.notice)
		}
		return text, nil
	}
	capped := s.rule.Policy
	capped.Limit = text.Omission.Kept
	structured, err := s.cutStructured(p, capped)
	if err != nil || structured.Omission.Kept == text.Omission.Kept {
		return text, err
	}
	capped.Limit = structured.Omission.Kept
	return s.cutText(p, capped)
}

// shapeLoneData handles structured data that the text does not hold.
func (s *shaper) shapeLoneData() error {
	p := &heldPayload{value: s.data, hold: s.Hold}
	if s.rule.DropStructured {
		text, err := s.cutText(p, s.rule.Policy)
		if err == nil {
			s.added = s.textsOf(p, text)
		}
		return err
	}
	if !s.rule.Omits() || s.data.IsScalar() {
		return nil
	}
	structured, err := s.cutStructured(p, s.rule.Policy)
	s.note(structured.Selection)
	return err
}

func (s *shaper) cutText(p *heldPayload, pol policy.Policy) (cut, error) {
	price := func(body []byte, notice string) int {
		return s.Counter.Count(body) + s.Counter.Count([]byte(bracket(notice)))
	}
	text, err := s.apply(p, pol, price)
	_, unfit := errors.AsType[*format.UnfitError](err)
	// TOON writes {} as no text, which tells a model nothing and which some providers refuse.
	if unfit && isAdvisable(pol.Format) || err == nil && len(text.body) == 0 {
		pol.Format = format.Baseline
		return s.apply(p, pol, price)
	}
	return text, err
}

func isAdvisable(id string) bool {
	return id == policy.Smallest || slices.ContainsFunc(format.Advisable(), func(f *format.Format) bool { return f.ID == id })
}

func (s *shaper) cutStructured(p *heldPayload, pol policy.Policy) (cut, error) {
	pol.Format = format.Baseline
	structured, err := s.apply(p, pol, func(body []byte, notice string) int { return s.Counter.Count(s.wrap(body, notice)) })
	if structured.notice != "" {
		s.newStructured = s.wrap(structured.body, structured.notice)
	}
	return structured, err
}

// apply runs a policy, with its token cap held to the price of what the channel
// will really carry. Apply puts the notice on a last line, which is split off
// again so that the payload stays a valid document.
func (s *shaper) apply(p *heldPayload, pol policy.Policy, price func(body []byte, notice string) int) (cut, error) {
	split := func(text []byte) (body []byte, notice string) {
		if i := bytes.LastIndexByte(text, '\n'); i >= 0 && bytes.HasPrefix(text[i+1:], []byte(noticeMark)) {
			return text[:i], string(text[i+1+len(noticeMark):])
		}
		return text, ""
	}
	var counter policy.Counter
	if s.Counter != nil {
		counter = counterFunc(func(text []byte) int { return price(split(text)) })
	}
	pol.Notice = func(o policy.Omission) string { return noticeMark + p.notice(o, s.Fields) }
	result, err := pol.Apply(p.value, counter)
	body, notice := split(result.Text)
	return cut{result.Selection, body, notice}, err
}

// noticeMark starts no line of any format, since it is not UTF-8.
const noticeMark = "\xff"

type counterFunc func([]byte) int

func (f counterFunc) Count(text []byte) int { return f(text) }

// textsOf returns the texts of the blocks that carry a cut.
func (s *shaper) textsOf(p *heldPayload, c cut) [][]byte {
	s.note(c.Selection)
	texts := [][]byte{c.body}
	if c.notice != "" {
		texts = append(texts, []byte(bracket(c.notice)))
	}
	if len(s.Fields) > 0 && len(c.Unmatched) > 0 {
		const listed = 40
		paths := policy.Paths(p.value)
		texts = append(texts, []byte(bracket(fmt.Sprintf("no field %s; the fields include %s",
			strings.Join(c.Unmatched, ", "), strings.Join(paths[:min(len(paths), listed)], ", ")))))
	}
	return texts
}

func (s *shaper) note(selection policy.Selection) {
	if selection.Omission.Records >= s.shaped.Omission.Records {
		s.shaped.Omission, s.shaped.Unmatched = selection.Omission, selection.Unmatched
	}
}

// wrap puts compact JSON back in whatever the server had wrapped its structured
// data in, and adds the notice. Only an object has room for one.
func (s *shaper) wrap(data []byte, notice string) []byte {
	if s.embedded {
		data = tape.AppendQuoted(nil, data)
	}
	if s.wrapper.Exists() {
		data = slices.Concat([]byte("{"), appendKey(nil, s.wrapper.Key()), data, []byte("}"))
	}
	if notice == "" {
		return data
	}
	if data[0] != '{' {
		data = slices.Concat([]byte(`{"value":`), data, []byte("}"))
	}
	out := separate(slices.Clone(data[:len(data)-1]))
	return append(tape.AppendQuoted(appendKey(out, []byte(NoticeKey)), []byte(notice)), '}')
}

func (s *shaper) assemble() []byte {
	size := len(s.newStructured)
	for _, texts := range s.rewritten {
		for _, text := range texts {
			size += len(text) + len(text)/4 // with room for escapes
		}
	}
	out := append(make([]byte, 0, size+256), '{')
	if !s.root.Get("content").Exists() && len(s.added) > 0 {
		out = s.appendContent(appendKey(out, []byte("content")))
	}
	for member := range s.root.Children() {
		key := string(member.Key())
		if key == "structuredContent" && s.rule.DropStructured {
			continue
		}
		switch out = appendKey(separate(out), member.Key()); {
		case key == "content":
			out = s.appendContent(out)
		case key == "structuredContent" && s.newStructured != nil:
			out = append(out, s.newStructured...)
		default:
			out = tape.AppendJSON(out, member)
		}
	}
	return append(out, '}')
}

func (s *shaper) appendContent(out []byte) []byte {
	out = append(out, '[')
	for i, b := range s.blocks {
		texts, isRewritten := s.rewritten[i]
		if !isRewritten {
			out = tape.AppendJSON(separate(out), b.value)
		}
		for n, text := range texts {
			if out = separate(out); n == 0 {
				out = appendWithText(out, b.value, text)
			} else {
				out = appendTextBlock(out, text)
			}
		}
	}
	for _, text := range s.added {
		out = appendTextBlock(separate(out), text)
	}
	return append(out, ']')
}

// appendWithText appends a text block with another text, keeping its annotations.
func appendWithText(out []byte, block tape.Value, text []byte) []byte {
	out = append(out, '{')
	for member := range block.Children() {
		if out = appendKey(separate(out), member.Key()); string(member.Key()) == "text" {
			out = tape.AppendQuoted(out, text)
		} else {
			out = tape.AppendJSON(out, member)
		}
	}
	return append(out, '}')
}

func appendKey(out, key []byte) []byte { return append(tape.AppendQuoted(out, key), ':') }

// separate adds the comma before a member or an element that is not the first.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}
