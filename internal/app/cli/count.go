package cli

import (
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
	"github.com/tokpare/tokpare/internal/data/input"
)

func newCountCommand(a *app) *cobra.Command {
	var tokenizer tokenizerFlag
	var baseURL baseURLFlag
	var in inputFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "count [FILE...]",
		Short: "Count the tokens in any text",
		Long: `Count the tokens in each file, or in standard input, exactly and offline.

The text is counted as it is, final newline included, and may be of any size.
It may be in gzip or UTF-16, and a byte-order mark is not counted.
One input prints the bare number. Several print a list and a total.

--tokenizer PROVIDER:MODEL sends the text to that provider, to be counted there.`,
		Example: `  tokpare count prompt.txt
  tokpare count --tokenizer cl100k_base docs/*/*.md
  git diff | tokpare count`,
		RunE: func(cmd *cobra.Command, args []string) error {
			counters, err := a.resolveCounters(cmd.Context(), &baseURL, tokenizer.name)
			if err != nil {
				return err
			}
			counts, err := a.countFiles(cmd.Context(), counters[0], inputNames(args), in.Options)
			if err != nil {
				return err
			}
			if asJSON {
				return a.writeJSON(counts)
			}
			_, err = io.WriteString(a.Out, counts.list())
			return err
		},
	}
	tokenizer.register(cmd)
	baseURL.register(cmd)
	in.registerEncoding(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the counts as JSON")
	return cmd
}

// textCounts is the result of the count command.
type textCounts struct {
	Tokenizer string      `json:"tokenizer"`
	Files     []textCount `json:"files"`
	Total     textCount   `json:"total"`
}

type textCount struct {
	Name   string `json:"name,omitempty"`
	Tokens int    `json:"tokens"`
	Bytes  int64  `json:"bytes"`
}

// countFiles reports every file that cannot be read, and then gives no counts,
// since a total that leaves a file out would mislead.
func (a *app) countFiles(ctx context.Context, encoding counter, names []string, opts input.Options) (textCounts, error) {
	var read byteCounter
	defer a.showProgress(func() render.Progress {
		return render.Progress{Label: "Counting", Detail: words.Bytes(read.Load())}
	})()

	counts := textCounts{Tokenizer: encoding.Name()}
	var failures []error
	for _, name := range names {
		var tokens int
		err := a.withInput(ctx, name, opts, func(f *input.File) (err error) {
			tokens, err = encoding.CountReader(io.TeeReader(f.Checked(), &read))
			return err
		})
		if ctx.Err() != nil {
			return counts, context.Cause(ctx)
		}
		failures = append(failures, inFile(name, err))
		counts.Files = append(counts.Files, textCount{displayName(name), tokens, read.Load() - counts.Total.Bytes})
		counts.Total = textCount{Tokens: counts.Total.Tokens + tokens, Bytes: read.Load()}
	}
	return counts, errors.Join(failures...)
}

// list lays the counts out as wc does, for sort and awk.
func (c textCounts) list() string {
	total := strconv.Itoa(c.Total.Tokens)
	if len(c.Files) == 1 {
		return total + "\n"
	}
	var b strings.Builder
	for _, file := range c.Files {
		fmt.Fprintf(&b, "%*d %s\n", len(total), file.Tokens, render.Printable(file.Name))
	}
	return b.String() + total + " total\n"
}

// byteCounter is a writer that only counts, for a progress line to watch.
type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}
