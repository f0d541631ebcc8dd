package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/sources"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/store"
)

// read returns the report on the stores and logs that the user named.
func (c *reportCommand) read(cmd *cobra.Command, args []string) (*traffic.Report, error) {
	ctx, ledger := cmd.Context(), traffic.NewLedger(c.options)
	model, err := c.target.resolve(cmd, &c.tokenizer.name)
	if err != nil {
		return nil, err
	}
	tokenizer, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return nil, err
	}
	found, err := c.findSources(c.stores, args, c.input.Options)
	if err != nil {
		return nil, err
	}
	if err := found.EachStore(ctx, func(db *store.Store) error { return ledger.AddStore(ctx, db) }); err != nil {
		return nil, err
	}
	// A store holds counts and not text, so it cannot be counted again.
	if recorded := ledger.Tokenizers(); len(recorded) > 0 && !slices.Equal(recorded, []string{tokenizer.Name()}) {
		if cmd.Flags().Changed("tokenizer") {
			c.warnf("a store cannot be counted again with %s; give --tokenizer to tokpare proxy", tokenizer.Name())
		} else if own, err := c.resolveTokenizer(ctx, recorded[0]); err == nil {
			tokenizer = own
		}
		if model != nil {
			model.Estimate = model.Name != ""
		}
	}
	if err := c.readLogs(ctx, found, ledger, meter.Meter{Tokenizer: tokenizer}); err != nil {
		return nil, err
	}
	report := ledger.Report(traffic.ReportOptions{Tokenizer: tokenizer, Model: model})
	report.Skipped.Word(wording.Flags)
	return report, c.explainNoCalls(report, ledger, found.AnyRead())
}

func (c *reportCommand) explainNoCalls(report *traffic.Report, ledger *traffic.Ledger, anyRead bool) error {
	others := slices.DeleteFunc(ledger.ExcludedServers(), func(name string) bool { return name == "" })
	switch {
	case len(report.Tools) > 0:
	case !anyRead:
		return errNoCallSources
	case len(others) > 0:
		return fmt.Errorf("no call went to a server named %q; the others are %s", c.options.Server, strings.Join(others, ", "))
	case c.options.Labels != meter.Labels{} || c.options.Tool != "":
		c.warnf("no tool calls match; --by user,host,environment,tool lists what there is")
	default:
		c.warnf("no tool calls were found")
	}
	return nil
}

func (c *reportCommand) readLogs(ctx context.Context, found *callSources, ledger *traffic.Ledger, meter meter.Meter) error {
	ledger.Skip(found.TakeSkips()...)
	logs := ledger.ReadLogs(meter, c.input.Limits)
	stop := c.showProgress(func() render.Progress {
		return render.Progress{Label: "Measuring", Detail: words.Count(logs.Calls(), "call")}
	})
	err := found.EachLog(ctx, logs.Read)
	logs.Close()
	stop()
	ledger.Skip(found.TakeSkips()...)
	return cmp.Or(context.Cause(ctx), err)
}

var errNoCallSources = errors.New("no log of tool calls and no store was found there")

type callSources = sources.Set[*store.Store]

// findSources gives --db and the arguments their meaning, for a command that
// reads tool calls. With neither, that is the default store.
func (a *app) findSources(stores, args []string, opts input.Options) (*callSources, error) {
	if len(stores) == 0 && len(args) == 0 {
		path, err := store.DefaultPath()
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !store.IsServer(path) {
			return nil, fmt.Errorf("nothing has been recorded in %s; put 'tokpare proxy --' before a server's command, or name a log (- for stdin)", path)
		}
		stores = []string{path}
	}
	for _, arg := range args {
		if store.IsServer(arg) {
			stores = append(slices.Clip(stores), arg)
		}
	}
	return sources.Find(sources.Access[*store.Store]{
		IsStore:   store.IsDatabase,
		OpenStore: store.OpenReadOnly,
		WithText: func(ctx context.Context, path string, read func(*input.File) error) error {
			return a.withInput(ctx, path, opts, read)
		},
	}, stores, slices.DeleteFunc(slices.Clone(args), store.IsServer)), nil
}
