package cli

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/prove/archive"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/store"
)

type benchReportCommand struct {
	*app
	db         string
	experiment string
	models     []string
	export     string
	maxLoss    lossFlag
	in         inputFlags
	output     reportFlags

	saved archive.Archive[*store.Store]
}

func newBenchReportCommand(a *app) *cobra.Command {
	c := &benchReportCommand{app: a}
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Print the tables of saved trials, or export the trials",
		Long: `Print the tables of the trials in a store, without asking any model.

A file may be a store, an export as JSON Lines, or the raw data of a study:
the generation study's eval_runs.csv, or the retrieval study's results, one by
one or as a directory. With no file, the default store is read.

Runs with the same setup share a report; each other setup gets its own, and so
does another task file, or a policy that has been edited.`,
		Example: `  tokpare bench report --db runs.db --experiment retrieval
  tokpare bench report eval_runs.csv --markdown
  tokpare bench report --export csv > trials.csv`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.db, "db", "", "read `DB`, a file or a postgres:// URL")
	flags.StringVar(&c.experiment, "experiment", "", "keep only the trials of `NAME`, such as retrieval")
	flags.StringSliceVar(&c.models, "model", nil, "keep only the trials of these `MODELS`")
	c.output.register(cmd)
	flags.StringVar(&c.export, "export", "", "print the trials themselves in `FORMAT`: jsonl or csv")
	c.maxLoss.register(cmd)
	c.in.registerEncoding(cmd)
	cmd.MarkFlagsMutuallyExclusive("export", "json", "markdown", "html")
	completeFlag(cmd, "export", "jsonl\tevery request and reply", "csv\tone row for each trial")
	return cmd
}

func (c *benchReportCommand) run(ctx context.Context, names []string) error {
	if !slices.Contains([]string{"", "jsonl", "csv"}, c.export) {
		return usageErrorf("cannot export as %q; use jsonl or csv", c.export)
	}
	c.saved = archive.Archive[*store.Store]{
		IsStore:   store.IsDatabase,
		OpenStore: store.OpenReadOnly,
		Load:      func(ctx context.Context, path string) (input.Document, error) { return c.load(ctx, path, c.in.Options) },
	}
	defer c.saved.Close()
	if err := c.read(ctx, names); err != nil {
		return err
	}
	if len(c.saved.Trials) == 0 {
		return errors.New("there are no trials to report; tokpare bench retrieval, generation and agent save them")
	}
	if err := c.saved.Keep(c.experiment, c.models); err != nil {
		return err
	}
	sets := scorecard.Split(c.saved.Trials)
	if err := c.write(ctx, sets); err != nil && !isClosedStdout(err) {
		return err
	}
	var errs []error
	for _, set := range sets {
		errs = append(errs, c.maxLoss.check(c.app, set))
	}
	return errors.Join(errs...)
}

func (c *benchReportCommand) read(ctx context.Context, names []string) error {
	if c.db != "" || len(names) == 0 {
		if err := c.saved.AddStore(ctx, c.db); errors.Is(err, fs.ErrNotExist) && c.db == "" {
			return errors.New("no benchmark has been run yet; run one, or name a file")
		} else if err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := c.saved.Add(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *benchReportCommand) write(ctx context.Context, sets []scorecard.Trials) error {
	trials := scorecard.Join(sets)
	if repeated := len(c.saved.Trials) - len(trials); repeated > 0 {
		c.warnf("%s had the same case, arm, model and repeat as a later one, which is used instead", words.Count(repeated, "trial"))
	}
	switch c.export {
	case "csv":
		return scorecard.WriteCSV(c.Out, trials)
	case "jsonl":
		return c.saved.WriteJSONLines(ctx, c.Out, trials)
	}
	var all scorecard.Reports
	for _, set := range sets {
		report, err := scorecard.Build(set)
		if err != nil {
			return err
		}
		all.Reports = append(all.Reports, report)
	}
	return c.writeReport(ctx, c.output, all, all.Page)
}
