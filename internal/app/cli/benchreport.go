package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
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

	trials scorecard.Trials
	stores []*store.Store
	homes  map[*trial.Trial]*store.Store // where a stored trial's calls are
}

func newBenchReportCommand(a *app) *cobra.Command {
	c := &benchReportCommand{app: a, homes: map[*trial.Trial]*store.Store{}}
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Print the tables of saved trials, or export the trials",
		Long: `Print the tables of the trials in a store, without asking any model.

A file may be a store, an export as JSON Lines, or the raw data of a study:
the generation study's eval_runs.csv, or the retrieval study's results, one by
one or as a directory. With no file, the default store is read.

Runs with the same setup share a report; each other setup gets its own.`,
		Example: `  tokpare bench report --db runs.db --experiment retrieval
  tokpare bench report eval_runs.csv --markdown
  tokpare bench report --export csv > trials.csv`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.db, "db", "", "read the store in `FILE`")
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
	defer func() {
		for _, s := range c.stores {
			s.Close()
		}
	}()
	if err := c.read(ctx, names); err != nil {
		return err
	}
	if err := c.filter(); err != nil {
		return err
	}
	sets := scorecard.Split(c.trials)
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
		if err := c.readStore(ctx, c.db); errors.Is(err, fs.ErrNotExist) && c.db == "" {
			return errors.New("no benchmark has been run yet; run one, or name a file")
		} else if err != nil {
			return err
		}
	}
	for _, name := range names {
		files, err := resultFiles(name)
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := c.readFile(ctx, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// resultFiles returns the files that an argument stands for.
func resultFiles(name string) ([]string, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return []string{name}, nil //nolint:nilerr // opening it gives the better message
	}
	entries, err := os.ReadDir(name)
	var files []string
	for _, entry := range entries {
		// The retrieval study names its files after models, with or without an extension.
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && filepath.Ext(entry.Name()) != ".md" {
			files = append(files, filepath.Join(name, entry.Name()))
		}
	}
	return files, err
}

func (c *benchReportCommand) readFile(ctx context.Context, name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && store.IsDatabase(name) {
		return c.readStore(ctx, name)
	}
	doc, err := c.load(ctx, name, c.in.Options)
	if err != nil {
		return err
	}
	trials, err := scorecard.Read(doc.Root)
	c.trials = append(c.trials, scorecard.Of(trials)...)
	return inFile(name, err)
}

func (c *benchReportCommand) readStore(ctx context.Context, path string) error {
	s, err := store.OpenReadOnly(ctx, path)
	if err != nil {
		return err
	}
	c.stores = append(c.stores, s)
	trials, err := s.Trials(ctx)
	for _, t := range scorecard.Of(trials) {
		c.trials, c.homes[t] = append(c.trials, t), s
	}
	return err
}

func (c *benchReportCommand) filter() error {
	if len(c.trials) == 0 {
		return errors.New("there are no trials to report; tokpare bench retrieval, generation and agent save them")
	}
	experiments, models := c.trials.Keys(func(t *trial.Trial) string { return t.Experiment }), c.trials.Keys(scorecard.ByModel)
	c.trials = c.trials.Where(func(t *trial.Trial) bool {
		return (c.experiment == "" || t.Experiment == c.experiment) && (c.models == nil || slices.Contains(c.models, t.Model))
	})
	kept := c.trials.Keys(scorecard.ByModel)
	if len(kept) == 0 || slices.ContainsFunc(c.models, func(model string) bool { return !slices.Contains(kept, model) }) {
		return fmt.Errorf("no such trials; there are those of %s, on %s", strings.Join(experiments, ", "), strings.Join(models, ", "))
	}
	return nil
}

func (c *benchReportCommand) write(ctx context.Context, sets []scorecard.Trials) error {
	trials := slices.Concat(sets...)
	if repeated := len(c.trials) - len(trials); repeated > 0 {
		c.warnf("%s had the same case, arm, model and repeat as a later one, which is used instead", words.Count(repeated, "trial"))
	}
	switch c.export {
	case "csv":
		return scorecard.WriteCSV(c.Out, trials)
	case "jsonl":
		return c.writeJSONLines(ctx, c.Out, trials)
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

// writeJSONLines holds the calls of only one trial at a time.
func (c *benchReportCommand) writeJSONLines(ctx context.Context, w io.Writer, trials scorecard.Trials) (err error) {
	buffered := bufio.NewWriter(w)
	enc := json.NewEncoder(buffered)
	enc.SetEscapeHTML(false)
	for _, t := range trials {
		whole := *t
		if home := c.homes[t]; home != nil {
			if whole.Calls, err = home.TrialCalls(ctx, t.ID); err != nil {
				return err
			}
		}
		if err := enc.Encode(whole); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
