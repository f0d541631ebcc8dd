package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/store"
)

type importCommand struct {
	*app
	db        string
	labels    labelFlag
	tokenizer tokenizerFlag
	input     inputFlags
	json      bool

	result importResult
}

// importResult is what import prints under --json.
type importResult struct {
	Store   string        `json:"store"`
	Read    store.Counts  `json:"read"`
	Added   store.Counts  `json:"added"`
	Skipped calllog.Skips `json:"skipped"`
}

func newImportCommand(a *app) *cobra.Command {
	c := &importCommand{app: a, result: importResult{Skipped: calllog.Skips{}}}
	cmd := &cobra.Command{
		Use:   "import [LOG|DIR|DB...]",
		Short: "Load logs and other stores into a store",
		Long: `Measure the calls in logs, and copy what other stores hold, into one store.

It takes what tokpare report does. Calls keep their dates, their sessions and
the fields that the agent used; of a log, no payload is stored. A call that the
store has is left alone, so a copy, or a log that has grown, adds only what is
new. Measurements that waited out an outage on this machine are delivered too.`,
		Example: `  tokpare import examples/calls.jsonl --db calls.db
  tokpare import ~/.codex/sessions --label user=ann
  tokpare import laptop.db --label user=bo --db postgres://localhost/tokpare`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	cmd.Flags().StringVar(&c.db, "db", "", "import into `DB`, a file or a postgres:// URL")
	c.labels.register(cmd)
	c.tokenizer.register(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the counts as JSON")
	c.input.registerEncoding(cmd)
	c.input.registerLimits(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("max-expansion")) // a log has no aliases
	return cmd
}

func (c *importCommand) run(ctx context.Context, args []string) (err error) {
	labels, err := c.labels.resolve()
	if err != nil {
		return err
	}
	outbox, err := store.OutboxOf(c.db) // with no home there is none
	isWaiting := err == nil && !outbox.IsEmpty()
	if len(args) == 0 && !isWaiting {
		return usageErrorf("name the logs or stores to import; no measurements are waiting for this store")
	}
	tokenizer, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, c.db)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	im := &store.Import{Into: db, Labels: labels}
	if isWaiting {
		if im.Added, err = outbox.Deliver(ctx, db); err != nil {
			return err
		}
		im.Read = im.Added
	}
	if len(args) > 0 {
		err = c.load(ctx, im, meter.Meter{Tokenizer: tokenizer}, args)
	}
	if err != nil && im.Added == (store.Counts{}) {
		return err
	}
	return errors.Join(err, c.print(im))
}

func (c *importCommand) load(ctx context.Context, im *store.Import, m meter.Meter, args []string) error {
	found, err := c.findSources(nil, args, c.input.Options)
	if err != nil {
		return err
	}
	stop := c.showProgress(func() render.Progress {
		return render.Progress{Label: "Importing", Detail: words.Count(im.Progress(), "call")}
	})
	defer stop()
	if err := found.EachStore(ctx, func(from *store.Store) error { return im.AddStore(ctx, from) }); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	logs := traffic.MeasureLogs(m, c.input.Limits, func(calls ...meter.Call) {
		if err := im.AddCalls(ctx, calls...); err != nil {
			cancel(err)
		}
	}, c.skip)
	err = found.EachLog(ctx, logs.Read)
	logs.Close()
	c.skip(found.TakeSkips()...)
	if err == nil && !found.AnyRead() {
		err = errNoCallSources
	}
	return cmp.Or(context.Cause(ctx), errors.Join(err, im.Flush(ctx)))
}

func (c *importCommand) skip(skips ...calllog.Skip) {
	for _, skip := range skips {
		c.result.Skipped.Add(skip)
	}
}

func (c *importCommand) print(im *store.Import) error {
	r := &c.result
	r.Store, r.Read, r.Added = im.Into.Path(), im.Read, im.Added
	r.Skipped.Word(wording.Flags)
	if im.Undated > 0 {
		c.warnf("%s had no time; they count in every period, until tokpare prune --undated", words.Count(im.Undated, "call"))
	}
	if c.json {
		return c.writeJSON(r)
	}
	for _, skip := range r.Skipped {
		c.notef("tokpare: skipped %s × %s, first at %s", words.Int(skip.Count), skip.Reason, skip.First)
	}
	known := store.Counts{Calls: r.Read.Calls - r.Added.Calls, Exchanges: r.Read.Exchanges - r.Added.Exchanges, Trials: r.Read.Trials - r.Added.Trials}
	line := fmt.Sprintf("Added %s to %s", countsInWords(r.Added), r.Store)
	if known != (store.Counts{}) {
		line += ", which already had " + countsInWords(known) + " of those read"
	}
	_, err := fmt.Fprintln(c.Out, line+".")
	return err
}

func countsInWords(c store.Counts) string {
	parts := []string{words.Count(c.Calls, "call")}
	if c.Exchanges > 0 {
		parts = append(parts, words.Count(c.Exchanges, "model request"))
	}
	if c.Trials > 0 {
		parts = append(parts, words.Count(c.Trials, "trial"))
	}
	return words.List(parts, "and")
}
