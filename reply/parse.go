package reply

import (
	"encoding/json"
	"errors"

	"github.com/tokpare/tokpare/internal/cut/repair"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Options adjusts [Parse].
type Options struct {
	// Schema, if it is not nil, settles types and doubtful lines, and
	// validates the value.
	Schema *Schema

	// Recount accepts fewer items than a header declares. That is right if
	// the model only miscounted, and hides the loss if it dropped a row.
	Recount bool
}

// Result is a reply that was accepted.
type Result struct {
	JSON   json.RawMessage // the value, compact, with exact digits and the reply's key order
	Format string          // what the reply was in: "toon", "json" or "dense"
	Fixes  []Fix           // in the order of their lines; none if it was right as it came
}

// Doubt describes the first value that was kept because it is valid TOON,
// though its author more likely meant another, as with boss: None. It is "" if there is none.
func (r Result) Doubt() string {
	v, err := tape.ParseJSON(r.JSON, tape.ParseOptions{})
	if err != nil {
		return ""
	}
	return repair.Doubt(repair.Result{Value: v, Format: r.Format})
}

// Fix is one thing that was mended, in one place or several.
type Fix struct {
	Line  int `json:"line"`  // of the first place, from 1
	Count int `json:"count"` // of places

	// Kind is "wrapping" for prose, fences and think blocks, or "count",
	// "header", "indentation", "yaml", "delimiter", "punctuation" or "type".
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// String describes the fix in one line.
func (f Fix) String() string { return repair.Fix(f).String() }

// Error is a refusal. Its Error method gives a short message that is fit to
// send back to the model.
type Error struct {
	Line   int    `json:"line"`           // in the reply as it came, from 1
	Column int    `json:"column"`         // in characters, from 1
	Path   string `json:"path,omitempty"` // of a value that breaks the schema, as in users[2].id

	// Reason is "no_answer", "cut_off", "too_few_items", "missing_data",
	// "ambiguous", "syntax", "schema" or "limit".
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return (*repair.Refusal)(e).Error() }

// Parse reads a model's reply, in TOON, JSON or dense, and mends the faults
// that have only one reading. It never guesses: a reply that is ambiguous, has
// lost data or breaks the schema is refused with an [*Error].
//
// TOON has no closing mark, so a reply with no fence that is cut off between
// fields, or inside its very last value, can be valid. Check the provider's
// finish reason first, or ask for a fence, as [Schema.Prompt] does.
func Parse(text string, opts Options) (Result, error) {
	options := repair.Options{Recount: opts.Recount}
	if opts.Schema != nil {
		options.Schema = opts.Schema.compiled
	}
	read, err := repair.Parse(text, options)
	if err != nil {
		return Result{}, publicError(err)
	}
	result := Result{JSON: tape.AppendJSON(nil, read.Value), Format: read.Format}
	for _, fix := range read.Fixes {
		result.Fixes = append(result.Fixes, Fix(fix))
	}
	return result, nil
}

func publicError(err error) error {
	if refusal, ok := errors.AsType[*repair.Refusal](err); ok {
		return (*Error)(refusal)
	}
	return err
}
