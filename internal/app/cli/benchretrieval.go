package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/experiment/retrieval"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/token/o200k"
)

// validationSets is the name by which --datasets takes all five of them.
const validationSets = "validation"

const maxQuestions = 10_000

type benchRetrievalCommand struct {
	*app
	bench     benchFlags
	data      dataFlags
	formats   []string
	questions int
	list      bool
}

func newBenchRetrievalCommand(a *app) *cobra.Command {
	c := &benchRetrievalCommand{app: a}
	cmd := &cobra.Command{
		Use:   "retrieval",
		Short: "Test how well a model reads each format",
		Long: `Ask a model the same questions about the same data in each format, and grade
its answers without a judge. The questions are look-ups, aggregates, filters,
questions on structure, and checks for damage.

The built-in datasets are employees, orders, time-series, repositories,
event-logs, config and validation. They are asked about in json-compact, json,
toon, dense, yaml, xml and csv.

With --data the questions are made from your own file, and the formats are
json-compact, toon and dense. --list shows the questions and asks nothing.`,
		Example: `  tokpare bench retrieval --model openai:gpt-5-nano --dry-run
  tokpare bench retrieval --data issues.json --list
  tokpare bench retrieval --data issues.json --model openai:gpt-5-nano \
    --formats json-compact,dense --max-loss 2
  tokpare bench retrieval --model llamacpp:smol --rows 5 --questions 40`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.formats, "formats", nil, "show the data in the formats with these `IDS`")
	completeFlag(cmd, "formats", armFormats()...)
	flags.IntVar(&c.questions, "questions", 0, "ask a stratified sample of `N` questions")
	flags.BoolVar(&c.list, "list", false, "print the questions and their answers, and stop")
	c.data.register(cmd, append(dataset.Names(), validationSets))
	c.bench.register(cmd)
	c.bench.registerGate(cmd)
	return cmd
}

func armFormats() []string { return append(format.IDs(), policy.Smallest) }

// prepare checks the flags, before any file is read.
func (c *benchRetrievalCommand) prepare(cmd *cobra.Command) (err error) {
	if cmd.Flags().Changed("questions") && (c.questions < 1 || c.questions > maxQuestions) {
		return usageErrorf("--questions must be from 1 to %d", maxQuestions)
	}
	if len(c.formats) == 0 {
		c.formats = []string{format.Baseline, "json", "toon", "dense", "yaml", "xml", "csv"}
		if len(c.data.files) > 0 {
			c.formats = []string{format.Baseline, "toon", "dense"}
		}
	}
	if c.formats, err = choose("format", c.formats, armFormats()); err != nil {
		return err
	}
	if err := c.data.prepare(cmd); err != nil || c.list {
		return err
	}
	return c.bench.prepare(cmd)
}

func (c *benchRetrievalCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	if err := c.prepare(cmd); err != nil {
		return err
	}
	datasets, setup, err := c.loadDatasets(ctx, &c.data, func(s dataset.Spec) int { return s.RetrievalRows })
	if err != nil {
		return err
	}
	if len(c.data.files) > 0 {
		setup["questions"] = "weighted" // the first release asked others under the same IDs
	}
	quiz := retrieval.Quiz{Seed: c.data.seed, Datasets: datasets, Count: c.questions}
	if slices.Contains(c.data.names, validationSets) {
		quiz.RosterRows = cmp.Or(c.data.rows, dataset.RosterRows)
	}
	questions, err := interruptibly(ctx, func() ([]retrieval.Question, error) { return quiz.Questions(), nil })
	switch {
	case err != nil:
		return err
	case len(questions) == 0:
		return errors.New("no question can be made from this data; it needs an object or array that holds numbers or short texts")
	case len(questions) < c.questions:
		c.warnf("this data allows only %s", words.Count(len(questions), "question"))
	}
	if c.list {
		listing := retrieval.Listing{Questions: questions}
		return c.writeReport(ctx, c.bench.output, listing, listing.Page)
	}
	plans, err := c.plan(questions, cmd.Flags().Changed("formats"))
	if err != nil {
		return err
	}
	return c.runExperiment(ctx, &c.bench, experiment.Experiment{Name: scorecard.Retrieval, Setup: setup, Plans: plans})
}

// plan refuses a format that the user named if it holds none of the data, since
// the run would not make the comparison that was asked for.
func (c *benchRetrievalCommand) plan(questions []retrieval.Question, named bool) ([]experiment.Plan, error) {
	plans, unfit, err := retrieval.Plans(questions, retrieval.Options{
		Formats: c.formats, Models: c.bench.models, Repeats: c.bench.repeats, Counter: o200k.Encoding(),
	})
	for _, u := range unfit {
		if named && !slices.ContainsFunc(plans, func(p experiment.Plan) bool { return p.Arm == u.Format }) {
			return nil, fmt.Errorf("%s cannot hold %s: %s; leave it out of --formats", u.Format, u.Dataset, u.Reason)
		}
	}
	return plans, err
}
