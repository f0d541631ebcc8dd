package engine

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// Candidates returns the formats that each call is priced in: those that can
// be advised, compact JSON first, and last [policy.Smallest].
func Candidates() []string {
	var ids []string
	for _, f := range candidates() {
		ids = append(ids, f.ID)
	}
	return append(ids, policy.Smallest)
}

var candidates = sync.OnceValue(func() []*format.Format {
	formats := []*format.Format{format.Compact()}
	for _, f := range format.All() {
		// Indented JSON is lossless too, but it is never the cheapest.
		if f.Lossless() && f.Fence != format.Compact().Fence {
			formats = append(formats, f)
		}
	}
	return formats
})

// fieldsPerCall is how many of a result's costliest fields are noted.
const fieldsPerCall = 32

// Meter prices results. It is safe for concurrent use.
type Meter struct {
	Tokenizer cost.Tokenizer
}

// Measure returns what can be told of a call from the server's result alone,
// as if no policy were in force. The caller adds the Source and the times.
func (m Meter) Measure(r *Result) Call {
	call := Call{Before: m.Cost(r), TextIsJSON: len(r.texts) > 0, TextRepeats: r.repeats}
	call.After, call.Tokenizer = call.Before, m.Tokenizer.Name()
	for _, b := range r.blocks {
		if b.isMedia {
			call.MediaBlocks++
		}
	}
	if r.IsError() {
		call.Error = ToolError
	}
	if r.data.Exists() || len(r.texts) > 0 {
		call.Formats = m.formats(r)
	}
	if main := r.Payload(); main.Exists() {
		call.Records = policy.FindRecords(main).Len()
		call.RecordsKept = call.Records
		call.Fields = m.fields(main)
	}
	return call
}

// Cost returns the size of a result's channels.
func (m Meter) Cost(r *Result) Cost {
	var cost Cost
	for _, b := range r.blocks {
		cost.Text = cost.Text.plus(m.size(b.text))
	}
	if r.structured.Exists() {
		cost.Structured = m.size(tape.AppendJSON(nil, r.structured))
	}
	return cost
}

func (m Meter) size(text []byte) Size { return Size{len(text), m.Tokenizer.Count(text)} }

// formats mirrors [Result.Shape]: each payload in the text is rewritten, other
// blocks stay, and dropping adds the structured data unless the text has it.
func (m Meter) formats(r *Result) []FormatCost {
	rewritten := make([]bool, len(r.blocks))
	var costs []FormatCost
	for _, id := range Candidates() {
		costs = append(costs, FormatCost{Format: id})
	}
	for _, t := range r.texts {
		for i, tokens := range m.prices(t.value) {
			costs[i].Keep += tokens
		}
		for _, i := range t.blocks {
			rewritten[i] = true
		}
	}
	untouched := 0
	for i, b := range r.blocks {
		if !rewritten[i] {
			untouched += m.Tokenizer.Count(b.text)
		}
	}
	moved := make([]int, len(costs))
	if r.data.Exists() && !r.repeats {
		moved = m.prices(r.data)
	}
	for i := range costs {
		costs[i].Keep += untouched
		costs[i].Drop = costs[i].Keep + moved[i]
	}
	return costs
}

// prices returns a payload's tokens in each of [Candidates].
func (m Meter) prices(payload tape.Value) []int {
	var prices []int
	smallest := math.MaxInt
	for _, f := range candidates() {
		cost := compare.Measure(payload, f, m.Tokenizer)
		if cost.Skipped != "" || cost.Bytes == 0 {
			cost.Tokens = prices[0] // as Shape falls back on compact JSON
		}
		prices, smallest = append(prices, cost.Tokens), min(smallest, cost.Tokens)
	}
	return append(prices, smallest)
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
