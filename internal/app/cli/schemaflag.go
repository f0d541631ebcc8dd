package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// schemaFlag is --schema, for the commands about what a model writes.
type schemaFlag struct{ path string }

func (f *schemaFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "schema", "", "the JSON Schema in `FILE`, as JSON or YAML")
}

func (a *app) loadSchema(ctx context.Context, f schemaFlag, opts input.Options) (*schema.Schema, error) {
	if f.path == "" {
		return nil, usageErrorf("name a JSON Schema with --schema FILE")
	}
	opts.Positions = true
	doc, err := a.load(ctx, f.path, opts)
	if err != nil {
		return nil, err
	}
	s, err := schema.Compile(doc.Root)
	if fault, ok := errors.AsType[*schema.Error](err); ok {
		err = located(fault)
	} else if err == nil && !s.HasKeywords() {
		err = errors.New(`this is not a JSON Schema: it has no keyword such as "type"; if it wraps one, give only that part`)
	}
	if err == nil {
		for _, warning := range s.Warnings() {
			a.warn(inFile(f.path, located(warning)))
		}
	}
	return s, inFile(f.path, err)
}

func located(fault *schema.Error) error {
	if line, column := fault.At.Position(); line > 0 {
		return &tape.SyntaxError{Line: line, Column: column, Err: fault}
	}
	return fault
}
