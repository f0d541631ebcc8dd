package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/grammar"
)

func newGrammarCommand(a *app) *cobra.Command {
	var file schemaFlag
	var in inputFlags
	var asJSON bool
	syntax := "gbnf"
	opts := grammar.Options{MaxRows: grammar.DefaultMaxRows, MaxDepth: grammar.DefaultMaxDepth}
	cmd := &cobra.Command{
		Use:   "grammar --schema FILE",
		Short: "Write a grammar under which a model can only write valid TOON",
		Long: `Write a grammar for constrained decoding: GBNF for llama.cpp and vLLM, or Lark
for OpenAI's custom tools. It enforces the schema's keys, types and choices,
and TOON's quoting, indentation and row width.

By default each [N] is tied to the items that follow it, so the model must
count before it writes. With --count free it need not, and you read the reply
with "tokpare repair --recount". With --count 20 the main array has 20 items.

Standard error names whatever the grammar cannot enforce. "tokpare repair
--schema" checks those after decoding.`,
		Example: `  tokpare grammar --schema examples/tickets.schema.json > tickets.gbnf
  tokpare grammar --schema examples/tickets.schema.json --syntax lark --count 20`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.loadSchema(cmd.Context(), file, in.Options)
			if err != nil {
				return err
			}
			opts.Lark = syntax == "lark"
			text, unenforced, err := grammar.Build(s.Shape, opts)
			if err != nil {
				return inFile(file.path, err)
			}
			if asJSON {
				return a.writeJSON(grammarResult{syntax, text, opts.MaxRows, opts.MaxDepth, append([]string{}, unenforced...)})
			}
			if _, err := io.WriteString(a.Out, text); err != nil {
				return err
			}
			if !opts.FreeCounts {
				a.notef("Each [N] is tied to its items, up to maxItems or else %s (--max-rows).", words.Int(opts.MaxRows))
			}
			for _, what := range unenforced {
				a.notef("Not enforced, so check after decoding: %s", what)
			}
			return nil
		},
	}
	file.register(cmd)
	flags := cmd.Flags()
	flags.Func("syntax", "write in `NOTATION`: gbnf (the default) or lark", func(name string) error {
		if syntax = name; name != "gbnf" && name != "lark" {
			return errors.New("use gbnf or lark")
		}
		return nil
	})
	completeFlag(cmd, "syntax", "gbnf\tllama.cpp and vLLM", "lark\tOpenAI and llguidance")
	registerGrammarBounds(cmd, &opts)
	in.registerEncoding(cmd)
	flags.BoolVar(&asJSON, "json", false, "print the grammar and its limits as JSON")
	return cmd
}

func registerGrammarBounds(cmd *cobra.Command, opts *grammar.Options) {
	flags := cmd.Flags()
	flags.Func("count", "`HOW` to hold [N]: tied (the default), free, or a number", func(how string) (err error) {
		if opts.FreeCounts, opts.Rows = how == "free", 0; how == "free" || how == "tied" {
			return nil
		}
		if opts.Rows, err = parsePositive(how); err != nil {
			return errors.New("use tied, free or a number of rows above 0")
		}
		return nil
	})
	completeFlag(cmd, "count", "tied", "free")
	flags.Func("max-rows", "tie counts up to `N` (default "+words.Int(opts.MaxRows)+")", func(text string) (err error) {
		opts.MaxRows, err = parsePositive(text)
		return err
	})
	flags.Func("max-recursion", "let a recursive schema nest `N` deep (default "+words.Int(opts.MaxDepth)+")", func(text string) (err error) {
		opts.MaxDepth, err = parsePositive(text)
		return err
	})
}

// grammarResult is the result of the grammar command.
type grammarResult struct {
	Syntax       string   `json:"syntax"`
	Grammar      string   `json:"grammar"`
	MaxRows      int      `json:"max_rows"`
	MaxRecursion int      `json:"max_recursion"`
	Unenforced   []string `json:"unenforced"`
}
