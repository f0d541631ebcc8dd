package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/experiment/generation"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/token/o200k"
)

const maxScale = 10_000

type benchGenerationCommand struct {
	*app
	bench    benchFlags
	mode     string
	tracks   []string
	attempts int
	cases    []string
	caseFile string
	scale    bool
	rows     []int
	seed     uint64
}

func newBenchGenerationCommand(a *app) *cobra.Command {
	c := &benchGenerationCommand{app: a}
	cmd := &cobra.Command{
		Use:   "generation",
		Short: "Test how well a model writes JSON and TOON",
		Long: `Have a model write the cases users, order, company and invoice on each track.
A reply must fit the schema and equal the gold; a wrong one is sent back.

  json              plain JSON
  json-constrained  JSON that the server constrains
  toon              TOON, taught by one general example
  json-compact      minified JSON, the baseline
  toon-schema       TOON with the prompt of 'tokpare prompt', and local repair
  toon-grammar      TOON with that prompt, under 'tokpare grammar'

In the fair mode every track gets the same facts, clean-up and error messages.
The paper mode follows the study's method, on the first three tracks.`,
		Example: `  tokpare bench generation --model openai:gpt-5-nano --dry-run
  tokpare bench generation --model llamacpp:qwen3 --mode paper --repeats 10
  tokpare bench generation --model llamacpp:qwen3 --scale --cases users
  tokpare bench generation --model llamacpp:qwen3 --case-file ticket.yaml`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.mode, "mode", string(generation.Fair), "ask by the `METHOD` fair or paper")
	completeFlag(cmd, "mode", generationModes()...)
	flags.StringSliceVar(&c.tracks, "tracks", nil, "run only the tracks of these `NAMES`")
	completeFlag(cmd, "tracks", generation.Tracks(generation.Fair)...)
	flags.IntVar(&c.attempts, "attempts", generation.DefaultAttempts, "give each trial up to `N` attempts")
	flags.StringSliceVar(&c.cases, "cases", nil, "run only the cases of these `NAMES`")
	completeFlag(cmd, "cases", builtInCases()...)
	flags.StringVar(&c.caseFile, "case-file", "", "run your own cases, from `FILE`")
	flags.BoolVar(&c.scale, "scale", false, "grow each case from 3 to 1,000 rows")
	flags.IntSliceVar(&c.rows, "rows", nil, "grow each case to these `SIZES`, as in 3,30,300")
	registerSeed(cmd, &c.seed)
	c.bench.register(cmd)
	c.bench.registerGate(cmd)
	return cmd
}

func generationModes() []string { return []string{string(generation.Fair), string(generation.Paper)} }

func builtInCases() (names []string) {
	for _, spec := range dataset.Cases() {
		names = append(names, spec.Name)
	}
	return names
}

// prepare checks the flags, before any file is read.
func (c *benchGenerationCommand) prepare(cmd *cobra.Command) (err error) {
	if c.scale && len(c.rows) == 0 {
		c.rows = []int{3, 10, 30, 100, 300, 1000}
	}
	slices.Sort(c.rows)
	c.rows = slices.Compact(c.rows)
	switch {
	case !slices.Contains(generationModes(), c.mode):
		return usageErrorf("unknown mode %q; use %s", c.mode, strings.Join(generationModes(), " or "))
	case c.attempts < 1:
		return usageErrorf("--attempts must be 1 or more")
	case len(c.rows) > 0 && c.caseFile != "":
		return usageErrorf("only the built-in cases can grow; leave out --case-file, or --scale and --rows")
	case len(c.rows) > 0 && (c.rows[0] < 1 || c.rows[len(c.rows)-1] > maxScale):
		return usageErrorf("--rows must be from 1 to %d", maxScale)
	case len(c.tracks) == 0:
		c.tracks = generation.Tracks(generation.Mode(c.mode))
	}
	if c.tracks, err = choose("track", c.tracks, generation.Tracks(generation.Fair)); err != nil {
		return err
	}
	return c.bench.prepare(cmd)
}

func (c *benchGenerationCommand) run(cmd *cobra.Command, _ []string) error {
	if err := c.prepare(cmd); err != nil {
		return err
	}
	setup := trial.Labels{"mode": c.mode, "attempts": strconv.Itoa(c.attempts)}
	cases, err := c.loadCases(setup)
	if err != nil {
		return err
	}
	plans, err := generation.Plans(cases, generation.Options{
		Mode: generation.Mode(c.mode), Tracks: c.tracks, Attempts: c.attempts,
		Models: c.bench.models, Repeats: c.bench.repeats, Counter: o200k.Encoding(),
	})
	if err != nil {
		return err
	}
	return c.runExperiment(cmd.Context(), &c.bench, experiment.Experiment{Name: scorecard.Generation, Setup: setup, Plans: plans})
}

// loadCases returns the chosen cases, the smallest first, and adds to the setup
// what they were made from.
func (c *benchGenerationCommand) loadCases(setup trial.Labels) (cases []dataset.Case, err error) {
	names := builtInCases()
	if c.caseFile == "" {
		cases, setup["seed"] = dataset.MakeCases(c.seed, c.rows...), strconv.FormatUint(c.seed, 10)
	} else {
		if cases, err = generation.LoadCases(c.caseFile); err != nil {
			return nil, err
		}
		names = nil
		for _, own := range cases {
			names = append(names, own.Name)
		}
		setup["cases"] = generation.Digest(cases)
	}
	chosen, err := choose("case", c.cases, names)
	if len(chosen) > 0 {
		cases = slices.DeleteFunc(cases, func(c dataset.Case) bool { return !slices.Contains(chosen, c.Name) })
	}
	return cases, err
}
