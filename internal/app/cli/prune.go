package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store"
)

type pruneCommand struct {
	*app
	db                    string
	before                time.Time
	retention             *time.Duration
	undated, dryRun, json bool
}

// pruneResult is what prune prints under --json.
type pruneResult struct {
	Store         string       `json:"store"`
	Before        time.Time    `json:"before,omitzero"`
	Removed       store.Counts `json:"removed"`
	RetentionDays int          `json:"retention_days,omitempty"`
	DryRun        bool         `json:"dry_run,omitempty"`
}

func newPruneCommand(a *app) *cobra.Command {
	c := &pruneCommand{app: a}
	cmd := &cobra.Command{
		Use:   "prune [--before WHEN] [--retention DAYS]",
		Short: "Delete old calls from a store, once or from now on",
		Long: `Delete the calls and model requests from before a time, with their captures.
Trials are kept.

--retention is saved in the store, and whatever records there then applies it
as it runs. With neither flag, the store's retention is applied now.`,
		Example: `  tokpare prune --before 2026-05-01 --dry-run
  tokpare prune --before 90d
  tokpare prune --retention 90d --db postgres://localhost/tokpare`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.Func("before", "delete calls before `WHEN`: 2026-05-01, 90d or 12h", func(text string) (err error) {
		c.before, err = parseSince(text, time.Now())
		return err
	})
	flags.Func("retention", "from now on keep calls for `DAYS`, such as 90d, or forever", func(text string) error {
		keep, err := parseRetention(text)
		c.retention = &keep
		return err
	})
	flags.BoolVar(&c.undated, "undated", false, "also delete calls whose time is not known")
	flags.StringVar(&c.db, "db", "", "prune `DB`, a file or a postgres:// URL")
	flags.BoolVar(&c.dryRun, "dry-run", false, "count what would be deleted, and change nothing")
	flags.BoolVar(&c.json, "json", false, "print the counts as JSON")
	return cmd
}

func parseRetention(text string) (time.Duration, error) {
	const century = 36_525
	if text == "forever" {
		return 0, nil
	}
	days, err := strconv.Atoi(strings.TrimSuffix(text, "d"))
	if err != nil || days < 1 || days > century {
		return 0, errors.New("use a number of days such as 90d, or forever")
	}
	return time.Duration(days) * meter.Day, nil
}

func (c *pruneCommand) run(ctx context.Context) (err error) {
	db, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	keep, err := c.settleRetention(ctx, db)
	if err != nil {
		return err
	}
	if c.before.IsZero() && keep > 0 {
		c.before = time.Now().Add(-keep)
	} else if c.before.IsZero() && c.retention == nil && !c.undated {
		return usageErrorf("the store has no retention; say what to delete with --before WHEN, or set one with --retention DAYS")
	}
	result := pruneResult{Store: db.Path(), Before: c.before, RetentionDays: int(keep / meter.Day), DryRun: c.dryRun}
	if c.dryRun {
		result.Removed, err = db.Prunable(ctx, c.before, c.undated)
	} else {
		result.Removed, err = db.Prune(ctx, c.before, c.undated)
	}
	if err != nil && result.Removed == (store.Counts{}) {
		return err
	}
	return errors.Join(err, c.print(&result))
}

// open creates no file for a name that was mistyped, unless it is to hold a retention.
func (c *pruneCommand) open(ctx context.Context) (*store.Store, error) {
	if c.dryRun {
		return store.OpenReadOnly(ctx, c.db)
	}
	address, err := store.Resolve(c.db)
	if err == nil && !store.IsServer(address) && c.retention == nil {
		_, err = os.Stat(address)
	}
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, address)
}

func (c *pruneCommand) settleRetention(ctx context.Context, db *store.Store) (time.Duration, error) {
	switch {
	case c.retention == nil:
		return db.Retention(ctx)
	case c.dryRun:
		return *c.retention, nil
	}
	return *c.retention, db.SetRetention(ctx, *c.retention)
}

func (c *pruneCommand) print(r *pruneResult) error {
	if c.json {
		return c.writeJSON(r)
	}
	deleted, keeps, period, retention := "Deleted", "keeps", "", "for ever"
	if r.DryRun {
		deleted, keeps = "Would delete", "would keep"
	}
	if !r.Before.IsZero() {
		period = " from before " + r.Before.Format("2006-01-02 15:04 MST")
	}
	if r.RetentionDays > 0 {
		retention = "for " + words.Count(r.RetentionDays, "day")
	}
	_, err := fmt.Fprintf(c.Out, "%s %s%s. %s %s new calls %s.\n", deleted, countsInWords(r.Removed), period, r.Store, keeps, retention)
	return err
}
