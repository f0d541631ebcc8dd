package meter

import (
	"iter"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// Candidates returns the formats that each call is priced in: those that can
// be advised, compact JSON first, and last [policy.Smallest].
func Candidates() []string {
	var ids []string
	for _, f := range format.Advisable() {
		ids = append(ids, f.ID)
	}
	return append(ids, policy.Smallest)
}

// fieldsPerCall is how many of a result's costliest fields are noted.
const fieldsPerCall = 32

// isVast reports whether a result is only to be counted. Trying formats takes
// memory for each of its values and lines, and measuring must never be why a
// process runs out. No model could read so much anyway.
func (c Cost) isVast() bool {
	const mostTokens = 2_000_000
	return c.Text.Tokens+c.Structured.Tokens > mostTokens || c.Text.Bytes+c.Structured.Bytes > engine.VastBytes
}

// Meter prices results. It is safe for concurrent use.
type Meter struct {
	Tokenizer cost.Tokenizer
}

// Measure returns what can be told of a call from the server's result alone,
// as if no policy were in force. The caller adds the Source and the times.
func (m Meter) Measure(r *engine.Result) Call { return m.measure(r, m.Cost(r)) }

func (m Meter) measure(r *engine.Result, before Cost) Call {
	facts := r.Outline()
	if !before.isVast() {
		facts = r.Facts()
	}
	call := Call{Kind: facts.Kind, Before: before, TextIsJSON: facts.TextHasData, TextRepeats: facts.TextRepeats, MediaBlocks: facts.MediaBlocks}
	call.After, call.Tokenizer = call.Before, m.Tokenizer.Name()
	if r.IsError() {
		call.Error = ToolError
	}
	if before.isVast() {
		return call
	}
	if facts.Shapeable {
		call.Formats = m.formats(r)
	}
	if main := r.Payload(); main.Exists() {
		call.Records = policy.FindRecords(main).Len()
		call.RecordsKept = call.Records
		if r.Kind != harm.Script { // whose fields cost the model nothing
			call.Fields = m.fields(main)
		}
	}
	return call
}

// Cost returns the size of a result's channels.
func (m Meter) Cost(r *engine.Result) Cost { return m.cost(slices.Values(r.Texts()), r.Structured()) }

func (m Meter) cost(texts iter.Seq[[]byte], structured []byte) Cost {
	var cost Cost
	for text := range texts {
		cost.Text.Bytes += len(text)
		cost.Text.Tokens += m.Tokenizer.Count(text)
	}
	cost.Structured = m.size(structured)
	return cost
}

func (m Meter) size(text []byte) Size { return Size{Bytes: len(text), Tokens: m.Tokenizer.Count(text)} }

// formats has the engine shape the result under each rule that could be advised.
func (m Meter) formats(r *engine.Result) []FormatCost {
	var costs []FormatCost
	for _, id := range Candidates() {
		keep, drop := r.Price(id, m.Tokenizer)
		costs = append(costs, FormatCost{id, keep, drop})
	}
	return costs
}

// DefinitionSize returns what a model is sent about a tool: its name,
// description and input schema, as compact JSON.
func (m Meter) DefinitionSize(definition rawjson.Value) (Size, error) {
	tool, err := tape.ParseJSON(definition, tape.ParseOptions{LastKeyWins: true})
	if err != nil {
		return Size{}, err
	}
	var b tape.Builder
	b.Open(tape.Object)
	for _, key := range []string{"name", "description", "inputSchema"} {
		if member := tool.Get(key); member.Exists() {
			b.Key(member.Key())
			tape.Emit(&b, member)
		}
	}
	b.Close()
	return m.size(tape.AppendJSON(nil, b.Value())), nil
}

// fields lists a payload's costliest paths, with anything in them that might
// be data rather than a name replaced by the wildcard, since they are stored.
func (m Meter) fields(payload tape.Value) []cost.Field {
	var profile cost.Profile
	profile.Add(payload, m.Tokenizer)
	var fields []cost.Field
	for _, field := range profile.Top(fieldsPerCall) {
		field.Path = withoutData(field.Path)
		if i := slices.IndexFunc(fields, func(f cost.Field) bool { return f.Path == field.Path }); i >= 0 {
			fields[i].Tokens += field.Tokens
			fields[i].Share += field.Share
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}

// withoutData cuts a path at the first step that looks like an address, a
// file, an ID or a sentence. Such a key may hold dots, so no later step is safe.
func withoutData(path string) string {
	const maxLength, maxDigits, maxSpaces = 48, 3, 2
	if strings.IndexByte(strings.ReplaceAll(path, ".@", ".."), '@') > 0 {
		return policy.Wildcard // an e-mail address, with no telling where it starts
	}
	steps := strings.Split(path, ".")
	for i, step := range steps {
		digits := 0
		for _, c := range step {
			if '0' <= c && c <= '9' {
				digits++
			}
		}
		if len(step) > maxLength || digits > maxDigits || strings.Count(step, " ") > maxSpaces || strings.ContainsAny(step, `/\=`) {
			return strings.Join(append(steps[:i], policy.Wildcard), ".")
		}
	}
	return path
}
