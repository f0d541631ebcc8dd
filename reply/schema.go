// Package reply gets structured data out of a language model as TOON, from one
// JSON Schema or Go type:
//
//   - [Schema.Prompt] is a short instruction that shows the schema's layout.
//   - [Schema.Grammar] lets an engine write nothing else.
//   - [Parse] turns the reply into a validated value with no further model
//     call, or says what to send back.
//
// The package calls no model and reads nothing from the network or the disk.
package reply

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/tokpare/tokpare/internal/cut/grammar"
	"github.com/tokpare/tokpare/internal/cut/prompt"
	"github.com/tokpare/tokpare/internal/cut/repair"
	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Schema describes the value that a model should write. Make one with
// [ParseSchema] or [SchemaFor]. It is safe for concurrent use.
type Schema struct{ compiled *schema.Schema }

// ParseSchema reads a JSON Schema, of any draft from 4 to 2020-12. A $ref that
// points outside it is an error.
func ParseSchema(json []byte) (*Schema, error) {
	return newSchema(schema.Parse(bytes.Clone(json)))
}

// SchemaFor returns the schema of a Go type, with its fields named as
// encoding/json names them. A field is required unless it is omitempty or
// omitzero, and a pointer may be null. Two more tags are read:
//
//	Role string `json:"role" enum:"admin,guest" description:"What the user may do"`
func SchemaFor[T any]() (*Schema, error) {
	return newSchema(schema.FromType(reflect.TypeFor[T]()))
}

func newSchema(compiled *schema.Schema, err error) (*Schema, error) {
	if err != nil {
		return nil, fmt.Errorf("reply: in the schema: %w", err)
	}
	return &Schema{compiled}, nil
}

// MarshalJSON returns the JSON Schema, compact.
func (s *Schema) MarshalJSON() ([]byte, error) {
	return tape.AppendJSON(nil, s.compiled.Source), nil
}

// Warnings names the keywords that have no effect, such as a misspelled "maxLenght".
func (s *Schema) Warnings() []string {
	var warnings []string
	for _, warning := range s.compiled.Warnings() {
		warnings = append(warnings, warning.Error())
	}
	return warnings
}

// Validate checks a JSON text against the schema, and repairs nothing. A fault
// in the text is an [*Error].
func (s *Schema) Validate(json []byte) error {
	return publicError(repair.Validate(string(json), s.compiled))
}

// Prompt returns an instruction to send with the task. It asks for a fenced
// block of TOON, and shows a skeleton with the schema's keys, types, choices
// and descriptions.
func (s *Schema) Prompt() string { return prompt.Write(s.compiled) }

// Syntax is a notation for grammars.
type Syntax string

// The notations in which a grammar can be written.
const (
	GBNF Syntax = "gbnf" // for llama.cpp and vLLM
	Lark Syntax = "lark" // for OpenAI's custom tools and llguidance
)

// GrammarOptions adjusts [Schema.Grammar]. The zero value gives GBNF in which
// every [N] equals the number of items that follow it.
type GrammarOptions struct {
	Syntax Syntax

	// MaxRows caps the arrays that have no maxItems. The default is 999.
	MaxRows int

	// Rows, if it is not 0, fixes the length of the main array: the first
	// array of objects that is not inside another, or else the first array.
	Rows int

	// FreeCounts lets [N] be any number, so that a model that miscounts is
	// not forced to drop or invent rows. Parse the reply with Recount.
	FreeCounts bool

	// MaxDepth is how deeply a recursive schema may nest. The default is 5.
	MaxDepth int
}

// Grammar is a grammar for constrained decoding.
type Grammar struct {
	Text string

	// Unenforced names what the grammar leaves for [Parse] to check, mostly
	// as the paths of keywords, such as properties.tags.uniqueItems.
	Unenforced []string
}

// Grammar returns a grammar that admits only TOON of the schema's shape, with
// keys in the schema's order and no fence.
func (s *Schema) Grammar(opts GrammarOptions) (Grammar, error) {
	if opts.Syntax != "" && opts.Syntax != GBNF && opts.Syntax != Lark {
		return Grammar{}, fmt.Errorf("reply: unknown syntax %q; use gbnf or lark", opts.Syntax)
	}
	text, unenforced, err := grammar.Build(s.compiled.Shape, grammar.Options{
		Lark: opts.Syntax == Lark, MaxRows: opts.MaxRows, Rows: opts.Rows, FreeCounts: opts.FreeCounts, MaxDepth: opts.MaxDepth,
	})
	if err != nil {
		return Grammar{}, fmt.Errorf("reply: %w", err)
	}
	return Grammar{text, unenforced}, nil
}
