package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/token"
)

// conversion is one run of the convert command. Its flags and defaults include
// all of @toon-format/cli's.
type conversion struct {
	*app
	in             inputFlags
	tokenizer      tokenizerFlag
	to, output     string
	encode, decode bool
	strict         bool
	delimiter      byte
	indent         int
	rawCSV         bool
	stats, verbose bool

	read, size   atomic.Int64 // of the input, in bytes
	written      byteCounter
	stopProgress func()
}

func newConvertCommand(a *app) *cobra.Command {
	c := &conversion{app: a, indent: tooncodec.DefaultIndent}
	cmd := &cobra.Command{
		Use:   "convert [FILE]",
		Short: "Write a document in another format",
		Long: `Write a document in another format, keeping its digits and key order.

TOON and dense become JSON, and the rest TOON, unless --to says otherwise.
The input's format comes from --from, its extension or its content.

Every flag of @toon-format/cli works here: alias toon='tokpare convert'.`,
		Example: `  tokpare convert orders.json -o orders.toon
  tokpare convert orders.toon                  # back to JSON
  tokpare convert sales.csv --to json-compact
  kubectl get pods -o yaml | tokpare convert --stats`,
		Args:    cobra.MaximumNArgs(1),
		Version: buildVersion(),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := cmp.Or(inputNames(args)[0], stdinName)
			if err := c.settle(name); err != nil {
				return err
			}
			err := c.run(cmd.Context(), name)
			if errors.Is(err, tooncodec.ErrIndent) {
				return fmt.Errorf("%w; --indent gives the spaces per level", err)
			}
			return err
		},
	}
	c.register(cmd)
	return cmd
}

func (c *conversion) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	targets := append(format.IDs(), policy.Smallest)
	flags.StringVar(&c.to, "to", "", "write the format `ID`: "+strings.Join(targets, ", "))
	completeFlag(cmd, "to", targets...)
	flags.StringVarP(&c.output, "output", "o", "", "write to `FILE`, whole or not at all")
	flags.BoolVarP(&c.encode, "encode", "e", false, "write TOON")
	flags.BoolVarP(&c.decode, "decode", "d", false, "read TOON and write JSON")
	markFlag(cmd, &c.delimiter, "delimiter", "the `MARK` between TOON's cells", "comma", "tab", "pipe")
	flags.Func("indent", "`N` spaces per level, in and out (default 2); 0 is compact JSON", c.setIndent)
	flags.BoolVar(&c.rawCSV, "csv-raw", false, "do not guard text that spreadsheets run as a formula")
	flags.BoolVar(&c.stats, "stats", false, "print exact token counts on stderr")
	c.tokenizer.register(cmd)
	flags.BoolVar(&c.verbose, "verbose", false, "say which formats were read and written")
	flags.BoolVar(&c.strict, "strict", true, "--strict=false is --no-strict")
	c.in.register(cmd)
}

// setIndent ignores an empty value, as a script's unset variable gives.
func (c *conversion) setIndent(value string) (err error) {
	const widest = 64
	if value == "" {
		return nil
	}
	if c.indent, err = strconv.Atoi(value); err != nil || c.indent < 0 || c.indent > widest {
		return fmt.Errorf("use a number from 0 to %d", widest)
	}
	return nil
}

// settle works out what the flags imply, and refuses what they cannot mean.
func (c *conversion) settle(name string) error {
	c.in.Indent, c.in.Lenient = c.indent, c.in.Lenient || !c.strict
	switch {
	case c.encode:
		if c.to = cmp.Or(c.to, "toon"); input.FormatOf(name) == "toon" {
			c.in.Format = cmp.Or(c.in.Format, "json")
		}
	case c.decode:
		c.in.Format, c.to = cmp.Or(c.in.Format, "toon"), cmp.Or(c.to, "json")
	}
	if c.to = strings.ToLower(c.to); c.to == "" {
		return nil
	}
	if err := (policy.Policy{Format: c.to}).Validate(); err != nil {
		return usageError{err}
	}
	if c.delimiter != 0 && c.delimiter != ',' && c.to != "toon" && c.to != "json" {
		return usageErrorf("--delimiter goes with --to toon, not --to %s", c.to)
	}
	return nil
}

// target returns the ID of the format to write, given the one that was read.
func (c *conversion) target(from string) string {
	to := cmp.Or(c.to, "toon")
	if c.to == "" && (from == "toon" || from == "dense") {
		to = "json"
	}
	switch {
	case to == "toon" && c.delimiter == '\t':
		return "toon-tab"
	case to == "toon" && c.delimiter == '|':
		return "toon-pipe"
	case to == "json" && c.indent == 0:
		return format.Baseline
	}
	return to
}

func (c *conversion) run(ctx context.Context, name string) (err error) {
	var counter *token.Encoding
	if c.stats || c.to == policy.Smallest {
		if counter, err = c.resolveTokenizer(ctx, c.tokenizer.name); err != nil {
			return err
		}
	}
	c.stopProgress = c.showProgress(c.progress)
	defer c.stopProgress()
	c.in.Progress = func(done, total int64) {
		c.read.Store(done)
		c.size.Store(total)
	}
	return c.withInput(ctx, name, c.in.Options, func(f *input.File) error {
		if to := c.target("toon"); !c.stats && (to == "json" || to == format.Baseline) && f.IsStreamableTOON() {
			return c.stream(ctx, f, to)
		}
		doc, err := parseInput(ctx, f)
		if err != nil {
			return err
		}
		return c.convert(ctx, doc, counter)
	})
}

func (c *conversion) progress() render.Progress {
	read, size := c.read.Load(), c.size.Load()
	switch written := c.written.Load(); {
	case read < size:
		return render.Progress{Label: "Reading", Done: read, Total: size, Detail: words.Bytes(read)}
	case written > 0:
		return render.Progress{Label: "Writing", Detail: words.Bytes(written)}
	}
	return render.Progress{Label: "Reading", Detail: words.Bytes(read)}
}

// stream converts TOON to JSON in constant memory.
func (c *conversion) stream(ctx context.Context, f *input.File, to string) error {
	indent := c.indent
	if to == format.Baseline {
		indent = 0
	}
	return c.write(ctx, f.Name, "toon", to, func(w io.Writer) error {
		return inFile(f.Name, tooncodec.ToJSON(w, f.ByLines(), indent, c.in.TOON()))
	})
}

// convert writes a document. The counter is there for --stats and --to smallest.
func (c *conversion) convert(ctx context.Context, doc input.Document, counter *token.Encoding) error {
	to := c.target(doc.Format)
	if to == policy.Smallest {
		smallest, err := policy.Policy{Format: to}.Apply(doc.Root, counter)
		if err != nil {
			return err
		}
		to = smallest.Format.ID
	}
	var copied bytes.Buffer
	err := c.write(ctx, doc.Name, doc.Format, to, func(w io.Writer) error {
		if c.stats {
			w = io.MultiWriter(w, &copied)
		}
		return c.format(w, doc, to)
	})
	if err == nil && c.stats {
		c.printStats(counter, doc, to, copied.Bytes())
	}
	return err
}

func (c *conversion) format(w io.Writer, doc input.Document, id string) error {
	to, err := format.Lookup(id)
	if err != nil {
		return err
	}
	opts := format.Options{Indent: c.indent}
	if !c.rawCSV {
		opts.Formulas = new(format.FormulaGuard)
	}
	flat := unindenter{w: w}
	if c.indent == 0 && to.Fence == "toon" {
		w = &flat
	}
	out := tape.Output{W: w}
	if err := to.Write(&out, doc.Root, opts); err != nil {
		return inFile(doc.Name, err)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if flat.changed {
		c.warnf("--indent 0 drops TOON's nesting, so this output cannot be read back; --indent 1 is the shortest that can")
	}
	if !c.rawCSV && opts.Formulas.Cells > 0 {
		c.warnf("put ' before %s that a spreadsheet would run as a formula; --csv-raw leaves them as they are",
			words.Count(opts.Formulas.Cells, "cell"))
	}
	return nil
}

// write sends a text and a final newline to the output.
func (c *conversion) write(ctx context.Context, name, from, to string, text func(io.Writer) error) error {
	if c.verbose {
		c.notef("tokpare: reading %s as %s, writing %s", name, from, to)
	}
	if named := input.FormatOf(c.output); c.to == "" && named != "" && !strings.HasPrefix(to, named) {
		c.warnf("writing %s to %s; it is --to that chooses the format, not the extension", to, c.output)
	}
	return c.writeFile(ctx, c.output, func(w io.Writer) error {
		if isTerminal(w) {
			c.stopProgress()
		}
		w = io.MultiWriter(w, &c.written)
		if err := text(w); err != nil {
			return err
		}
		_, err := io.WriteString(w, "\n")
		return err
	})
}

// printStats sets the output against the input, and against the fair baseline.
func (c *conversion) printStats(counter *token.Encoding, doc input.Document, to string, output []byte) {
	baseline := counter.Count(tape.AppendJSON(nil, doc.Root))
	source, result := counter.Count(bytes.TrimRight(doc.Text, "\r\n")), counter.Count(output)
	c.notef("Tokens (%s):", counter.Name())
	line := func(label string, tokens int, remark string) {
		c.notef("  %-22s%11s%s", label, words.Int(tokens), remark)
	}
	line("input ("+doc.Format+")", source, "")
	line("compact JSON", baseline, "")
	line("output ("+to+")", result, "  "+words.Change(float64(result)/float64(baseline)-1)+" against compact JSON")
}

// unindenter drops the spaces that open each line, as the reference CLI's
// --indent 0 does.
type unindenter struct {
	w       io.Writer
	inLine  bool
	changed bool
}

func (u *unindenter) Write(p []byte) (int, error) {
	kept := make([]byte, 0, len(p))
	for _, c := range p {
		if c == ' ' && !u.inLine {
			u.changed = true
			continue
		}
		kept, u.inLine = append(kept, c), c != '\n'
	}
	_, err := u.w.Write(kept)
	return len(p), err
}
