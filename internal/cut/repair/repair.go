// Package repair reads a model's reply as a value, and mends the faults that
// have only one reading. Where there are two, or data may be lost, it refuses.
//
// A reply goes through four steps:
//
//   - parts.go cuts it at fences, tags and control tokens, and drops its thoughts.
//   - candidates.go finds what may be an answer in each part, and how plainly
//     each is offered.
//   - reading.go reads each candidate. Faulty TOON goes to a reader that follows
//     the writer's intent (object.go, array.go, table.go), and JSON and its
//     look-alikes to another (flow.go). settle.go then applies the schema.
//   - weigh.go takes the reading that explains all the others and the text that
//     is left, or refuses.
//
// The readers never rewrite the text, so every place that they report is a
// place in the reply as it came.
package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Options adjusts [Parse].
type Options struct {
	tape.Limits
	Schema  *schema.Schema // may be nil
	Recount bool           // accept fewer items than a header declares
}

// Result is a reply's value, and what it took to read it.
type Result struct {
	Value  tape.Value
	Format string // "toon", "json" or "dense"
	Fixes  []Fix  // in the order of their lines
}

// Fix is one change, which may have been made in several places.
type Fix struct {
	Line    int // of the first
	Count   int
	Kind    string
	Message string
}

func (f Fix) String() string { return fmt.Sprintf("line %d: %s", f.Line, f.Summary()) }

// Summary is the message, with the number of places if there are several.
func (f Fix) Summary() string {
	if f.Count > 1 {
		return fmt.Sprintf("%s (%d times)", f.Message, f.Count)
	}
	return f.Message
}

// The kinds of [Fix].
const (
	fixWrapping    = "wrapping"
	fixCount       = "count"
	fixHeader      = "header"
	fixIndentation = "indentation"
	fixYAML        = "yaml"
	fixDelimiter   = "delimiter"
	fixPunctuation = "punctuation"
	fixType        = "type"
)

// Refusal says why a reply was not accepted, in words meant for its author.
type Refusal struct {
	Line, Column int
	Path         string // of the value, if it broke the schema
	Reason       string
	Message      string
}

// The reasons for a [Refusal].
const (
	NoAnswer    = "no_answer"
	CutOff      = "cut_off"
	TooFewItems = "too_few_items"
	MissingData = "missing_data"
	Ambiguous   = "ambiguous"
	Syntax      = "syntax"
	Invalid     = "schema"
	Limit       = "limit"
)

func (r *Refusal) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", r.Line, r.Column, r.Message)
}

// Parse reads a reply. Its error is a [*Refusal].
func Parse(text string, opts Options) (Result, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if !strings.Contains(text, "\n") { // Its lines, if it has several, end in CR alone.
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	r := &reply{source: source{text: text}, Options: opts}
	if len(text) > opts.Bytes() {
		return Result{}, &Refusal{Line: 1, Column: 1, Reason: Limit, Message: opts.SizeError().Error()}
	}
	if offset, cause := tape.CheckUTF8([]byte(text)); cause != nil {
		return Result{}, r.refuse(offset, Syntax, "%v", cause)
	}
	if opts.Schema != nil {
		r.want = expecting(opts.Schema.Shape)
	}

	return r.read()
}

func (r *reply) read() (Result, error) {
	around := journal{source: &r.source}
	parts, err := r.split(&around)
	if err != nil {
		return Result{}, err
	}
	readings, err := r.candidates(parts)
	if err != nil {
		return Result{}, err
	}
	same, err := r.choose(readings)
	if err != nil {
		return Result{}, err
	}
	result := same[0].Result
	if err := r.dropRest(&around, parts, same); err != nil {
		return Result{}, err
	}
	result.Fixes = append(around.fixes, result.Fixes...)
	slices.SortStableFunc(result.Fixes, func(a, b Fix) int { return a.Line - b.Line })
	return result, nil
}

// Validate checks a JSON text against a schema. Its error is a [*Refusal].
func Validate(json string, s *schema.Schema) error {
	v, err := tape.ParseJSON([]byte(json), tape.ParseOptions{})
	if err != nil {
		return decoderRefusal(err, 1)
	}
	if s.Validate(v) == nil {
		return nil
	}
	// Only this package's own reader knows where JSON's values stand.
	t := (&reply{source: source{text: json}, Options: Options{Schema: s}}).newReader(part{end: len(json), ending: closed})
	if _, err := t.flow(0, true); err != nil {
		return err
	}
	return t.validate(t.out.Value(), 1)
}

// decoderRefusal restates the error of a strict decoder that began on firstLine.
func decoderRefusal(err error, firstLine int) error {
	refusal := &Refusal{Line: firstLine, Column: 1, Reason: Syntax, Message: err.Error()}
	if fault, located := errors.AsType[*tape.SyntaxError](err); located {
		refusal.Line, refusal.Column, refusal.Message = firstLine+fault.Line-1, fault.Column, fault.Err.Error()
	}
	if errors.Is(err, tape.ErrDepth) || errors.Is(err, tape.ErrExpansion) || errors.Is(err, tape.ErrSize) {
		refusal.Reason = Limit
	}
	return refusal
}

// A reply is the text being read, with all that is known about it beforehand.
type reply struct {
	source
	Options
	want expectation // of the root
}

func (r *reply) secondAnswer(at int) error {
	return r.refuse(at, Ambiguous, "the reply has more than one answer; send exactly one, in one block")
}

func (r *reply) noAnswer(at int) error {
	return r.refuse(at, NoAnswer, "the reply has no answer in it")
}

func (r *reply) leftOut(p piece) error {
	return r.refuse(p.at, MissingData, "%s stands for data that was left out; write all of it", excerpt(p.text))
}

// validate turns a fault that the schema finds into a refusal. The value's
// positions count from firstLine.
func (r *reply) validate(v tape.Value, firstLine int) error {
	if r.Schema == nil {
		return nil
	}
	fault, found := errors.AsType[*schema.Error](r.Schema.Validate(v))
	if !found {
		return nil
	}
	line, column := fault.At.Position()
	return &Refusal{firstLine + max(line, 1) - 1, max(column, 1), fault.At.Path(), Invalid, fault.Error()}
}

// A journal collects fixes, and counts one that recurs rather than list it again.
type journal struct {
	source *source
	fixes  []Fix
	index  map[string]int
}

func (j *journal) fix(offset int, kind, message string) {
	line, _ := j.source.locate(offset)
	j.fixOnLine(line, kind, message)
}

func (j *journal) fixOnLine(line int, kind, message string) {
	if i, known := j.index[message]; known {
		j.fixes[i].Count++
		return
	}
	if j.index == nil {
		j.index = map[string]int{}
	}
	j.index[message], j.fixes = len(j.fixes), append(j.fixes, Fix{line, 1, kind, message})
}
