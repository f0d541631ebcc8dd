package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// maxRows keeps a slip of the finger from filling the memory.
const maxRows = 100_000

// dataFlags choose what a benchmark reads: built-in datasets, or the user's files.
type dataFlags struct {
	names []string
	files []string
	rows  int
	seed  uint64
	input inputFlags

	choices []string
}

// register adds the flags. The choices are what --datasets may name.
func (f *dataFlags) register(cmd *cobra.Command, choices []string) {
	f.choices = choices
	flags := cmd.Flags()
	flags.StringSliceVar(&f.names, "datasets", nil, "use only the built-in datasets of these `NAMES`")
	completeFlag(cmd, "datasets", choices...)
	flags.StringArrayVar(&f.files, "data", nil, "use your own `FILE` instead; repeat it for several")
	flags.IntVar(&f.rows, "rows", 0, "give each dataset `N` records, or keep a file's first N")
	registerSeed(cmd, &f.seed)
	f.input.register(cmd)
}

func registerSeed(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", dataset.DefaultSeed, "make up the data from the seed `N`")
}

// prepare checks the flags, and leaves in names the built-in datasets to use.
func (f *dataFlags) prepare(cmd *cobra.Command) (err error) {
	if cmd.Flags().Changed("rows") && (f.rows < 1 || f.rows > maxRows) {
		return usageErrorf("--rows must be from 1 to %d", maxRows)
	}
	if len(f.names)+len(f.files) == 0 {
		f.names = f.choices
	}
	f.names, err = choose("dataset", f.names, f.choices)
	return err
}

// choose checks the values of a flag that lists names, and drops repeats.
func choose(noun string, names, choices []string) (chosen []string, err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if !slices.Contains(choices, name) {
			return nil, usageErrorf("unknown %s %q; use one of %s", noun, name, strings.Join(choices, ", "))
		}
		if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen, nil
}

// loadDatasets makes or reads the datasets, and returns the setup that tells
// them from others. The size of a built-in one is defaultRows unless --rows says.
func (a *app) loadDatasets(ctx context.Context, f *dataFlags, defaultRows func(dataset.Spec) int) ([]dataset.Dataset, trial.Labels, error) {
	choice := experiment.DataChoice{BuiltIn: f.names, Files: f.files, Rows: f.rows, DefaultRows: defaultRows, Seed: f.seed}
	datasets, setup, err := choice.Load(func(path string) (input.Document, error) { return a.load(ctx, path, f.input.Options) })
	if errors.Is(err, experiment.ErrNamedTwice) {
		err = usageError{err}
	}
	return datasets, setup, err
}
