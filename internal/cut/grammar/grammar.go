// Package grammar turns a schema into a grammar for constrained decoding, under
// which a model can write only TOON that fits the schema.
//
// Indentation and "[N] is the number of rows" are not context-free in general,
// but both are once bounded: each level of nesting gets rules of its own
// (structure.go, tables.go), and a count's digits are paired with its rows as
// brackets are (counts.go). Strings and numbers are regular, so they are built
// as automata, which can be intersected (scalars.go, automaton.go). All of it
// becomes one expression (expr.go), printed in either syntax (print.go).
package grammar

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// The defaults of [Options].
const (
	DefaultMaxRows  = 999
	DefaultMaxDepth = 5
)

// Options adjusts [Build]. The zero value gives GBNF with tied counts.
type Options struct {
	Lark       bool
	MaxRows    int  // the cap on a tied count, where the schema has no maxItems
	Rows       int  // if not 0, the exact length of the schema's main array
	FreeCounts bool // [N] may be any number
	MaxDepth   int  // how often a recursive schema may be entered on one path
}

// Build returns the grammar's text, and names what it does not enforce.
func Build(shape *schema.Shape, opts Options) (text string, unenforced []string, err error) {
	if opts.MaxRows < 0 || opts.Rows < 0 || opts.MaxDepth < 0 {
		return "", nil, errors.New("rows and depth cannot be negative")
	}
	opts.MaxRows = min(cmp.Or(opts.MaxRows, DefaultMaxRows), schema.Unbounded-1)
	opts.MaxDepth = min(cmp.Or(opts.MaxDepth, DefaultMaxDepth), tape.DefaultMaxDepth)
	g := &generator{
		builder: newBuilder(), Options: opts,
		values: map[place]*expr{}, tables: map[place][]layout{}, tokens: map[tokenKey]*expr{},
		conceded: map[tape.Value]bool{},
	}
	if opts.Rows > 0 {
		if g.main = shape.MainArray(); g.main == nil || !g.main.Size.Has(opts.Rows) {
			return "", nil, errors.New("the schema has no array that can have that many rows")
		}
	}
	root := g.seq(g.value(place{shape: shape, role: atRoot}), g.optional(g.text("\n")))
	switch {
	case g.exhausted():
		return "", nil, errors.New("the grammar would be too large; lower the depth, or simplify the schema's unions")
	case root == nil:
		return "", nil, errors.New("no document satisfies the schema within the depth allowed")
	}
	if opts.FreeCounts {
		g.concede("the count in [N]")
	}
	return write(root, opts.Lark), g.unenforced, nil
}

type generator struct {
	*builder
	Options

	main       *schema.Form // the array that Rows is about
	values     map[place]*expr
	tables     map[place][]layout
	tokens     map[tokenKey]*expr
	conceded   map[tape.Value]bool
	unenforced []string
}

// concede records something that only validation will check.
func (g *generator) concede(what string) {
	if !slices.Contains(g.unenforced, what) {
		g.unenforced = append(g.unenforced, what)
	}
}

func (g *generator) concedeKeywords(keywords []tape.Value) {
	for _, keyword := range keywords {
		if !g.conceded[keyword] {
			g.conceded[keyword], g.unenforced = true, append(g.unenforced, keyword.Path())
		}
	}
}
