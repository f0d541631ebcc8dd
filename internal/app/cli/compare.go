package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/gate"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
)

type compareCommand struct {
	*app
	options    compare.Options
	tokenizers []string
	baseURL    baseURLFlag
	target     targetFlags
	input      inputFlags
	full       bool
	output     reportFlags
	gates      gateFlags
	gateFormat string
	also       []string
}

func newCompareCommand(a *app) *cobra.Command {
	c := &compareCommand{app: a}
	cmd := &cobra.Command{
		Use:   "compare [FILE...]",
		Short: "Show what data costs in each format, and which to use",
		Long: `Show what each file costs in tokens in every format, where those tokens go, and
which format to use. Every change is against compact JSON.

--fields, --omit and --limit show what sending less would save, beside what a
format would. They act on the records: the elements of the file's main list.
A field is a dotted path, which passes through arrays; * stands for any key.`,
		Example: `  tokpare compare examples/orders.json
  tokpare compare --fields id,total,customer.name --limit 10 orders.json
  tokpare compare --model gpt-5-mini --tokenizer o200k,cl100k orders.json
  gh api repos/cli/cli/issues | tokpare compare
  tokpare compare --json responses/*.json > saved.json
  tokpare compare --baseline saved.json --max-growth 5 responses/*.json`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Var((*pathsFlag)(&c.options.Fields), "fields", "keep only these `PATHS` of each record, as in a,b.c")
	flags.Var((*pathsFlag)(&c.options.Omit), "omit", "leave these `PATHS` out of each record")
	flags.IntVar(&c.options.Limit, "limit", 0, "keep only the first `N` records")
	flags.StringSliceVar(&c.tokenizers, "tokenizer", []string{tokenizers.Default}, "count with `NAMES`, side by side: built in, a tokenizer.json or PROVIDER:MODEL")
	completeTokenizer(cmd)
	c.baseURL.register(cmd)
	c.target.register(cmd)
	flags.IntVar(&c.options.TopFields, "top", compare.DefaultTopFields, "list the `N` costliest fields")
	flags.BoolVar(&c.full, "full", false, "show every file in full, however many there are")
	flags.StringSliceVar(&c.also, "also", nil, "measure these `FORMATS` too, such as dense-basic")
	completeFlag(cmd, "also", format.IDs()...)
	c.output.register(cmd)
	c.gates.register(cmd, "a file")
	flags.StringVar(&c.gateFormat, "gate-format", format.Baseline, "the `FORMAT` that the gates count")
	completeFlag(cmd, "gate-format", format.IDs()...)
	c.input.register(cmd)
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.prepare(cmd); err != nil {
		return err
	}
	report, err := c.compare(cmd, inputNames(args))
	var errs []error
	for _, failure := range report.Failures {
		errs = append(errs, failure.Err)
	}
	if err != nil || len(report.Files) == 0 {
		return errors.Join(append(errs, err)...)
	}
	c.warnUnmatched(report)
	page := func() *render.Page { return report.Page(c.full) }
	if err := c.writeReport(cmd.Context(), c.output, report, page); err != nil && !isClosedStdout(err) {
		return errors.Join(append(errs, err)...)
	}
	if len(errs) > 0 {
		return errors.Join(errs...) // a gate cannot be judged on part of the files
	}
	return c.checkGates(report)
}

// prepare checks the flags, before any file is read.
func (c *compareCommand) prepare(cmd *cobra.Command) error {
	opts := &c.options
	switch {
	case cmd.Flags().Changed("limit") && opts.Limit < 1:
		return usageErrorf("--limit must be 1 or more")
	case opts.TopFields < 1:
		return usageErrorf("--top must be 1 or more")
	}
	if err := (policy.Policy{Fields: opts.Fields, Omit: opts.Omit}).Validate(); err != nil {
		return usageError{err}
	}
	for _, id := range append(c.also, c.gateFormat) {
		f, err := format.Lookup(id)
		if err != nil {
			return usageError{err}
		}
		if !slices.Contains(format.All(), f) && !slices.Contains(opts.Variants, f) {
			opts.Variants = append(opts.Variants, f)
		}
	}
	if err := c.chooseTokenizers(cmd); err != nil {
		return err
	}
	var saved savedComparison
	return c.gates.prepare(cmd, c.app, &saved, func() ([]gate.Figure, error) {
		return saved.figures(opts.Tokenizer.Name(), c.gateFormat)
	})
}

// chooseTokenizers makes the first the report's own, and sets the rest beside it.
func (c *compareCommand) chooseTokenizers(cmd *cobra.Command) (err error) {
	opts := &c.options
	if len(c.tokenizers) == 0 {
		return usageErrorf("--tokenizer needs a name")
	}
	if opts.Model, err = c.target.resolve(cmd, &c.tokenizers[0]); err != nil {
		return err
	}
	counters, err := c.resolveCounters(cmd.Context(), &c.baseURL, c.tokenizers...)
	if err != nil {
		return err
	}
	opts.Tokenizer = counters[0]
	for _, other := range counters[1:] {
		opts.Others = append(opts.Others, other)
	}
	if tokenizers.IsRemote(c.tokenizers[0]) {
		opts.FieldTokenizer, err = c.resolveTokenizer(cmd.Context(), tokenizers.Default)
	}
	return err
}

func (c *compareCommand) compare(cmd *cobra.Command, names []string) (compare.Report, error) {
	var loaded atomic.Int64
	sources := make([]compare.Source, len(names))
	for i, name := range names {
		sources[i] = compare.Source{Name: displayName(name), Load: func() (tape.Value, error) {
			defer loaded.Add(1)
			doc, err := c.load(cmd.Context(), name, c.input.Options)
			return doc.Root, err
		}}
	}
	defer c.showProgress(func() render.Progress {
		return render.Progress{Label: "Comparing", Detail: fmt.Sprintf("read %d of %s", loaded.Load(), words.Count(len(names), "file"))}
	})()
	return interruptibly(cmd.Context(), func() (compare.Report, error) { return compare.Run(sources, c.options) })
}

// warnUnmatched tells of paths that some of the files lack.
func (c *compareCommand) warnUnmatched(report compare.Report) {
	for _, file := range report.Files {
		if s := file.Selection; s != nil && len(s.Unmatched) > 0 {
			c.warnf("%s: no record has %s", file.Name, strings.Join(s.Unmatched, " or "))
		}
	}
}

func (c *compareCommand) checkGates(report compare.Report) error {
	figures := make([]gate.Figure, len(report.Files))
	for i, file := range report.Files {
		cost := file.Formats.Of(c.gateFormat)
		if cost.Skipped != "" {
			return inFile(file.Name, &format.UnfitError{Format: c.gateFormat, Reason: cost.Skipped})
		}
		figures[i] = gate.Figure{Name: gateName(file.Name), Tokens: cost.Tokens}
	}
	if len(figures) == 1 && len(c.gates.saved) == 1 {
		c.gates.saved[0].Name = figures[0].Name // old.json against new.json
	}
	return c.gates.check(c.app, figures)
}

// gateName lets ./a/b.json find a\b.json in a baseline.
func gateName(name string) string { return filepath.ToSlash(filepath.Clean(name)) }

// savedComparison is what a gate needs of an earlier compare --json.
type savedComparison struct {
	Tokenizer string `json:"tokenizer"`
	Files     []struct {
		Name    string `json:"name"`
		Formats map[string]struct {
			Tokens *int `json:"tokens"`
		} `json:"formats"`
	} `json:"files"`
}

func (s savedComparison) figures(tokenizer, formatID string) ([]gate.Figure, error) {
	var figures []gate.Figure
	for _, file := range s.Files {
		if tokens := file.Formats[formatID].Tokens; tokens != nil {
			figures = append(figures, gate.Figure{Name: gateName(file.Name), Tokens: *tokens})
		} else if file.Formats != nil {
			return nil, fmt.Errorf("it has no count of %s as %s", file.Name, formatID)
		}
	}
	if len(figures) > 0 && s.Tokenizer != tokenizer {
		return nil, fmt.Errorf("it was counted with %s, not %s; pass the same --tokenizer", s.Tokenizer, tokenizer)
	}
	return figures, nil
}
