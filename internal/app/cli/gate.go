package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/gate"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
)

// gateFlags set the token limits over which a command exits with status 3.
type gateFlags struct {
	maxTokens int
	baseline  string
	maxGrowth percentage

	saved []gate.Figure
}

// register adds the flags. The subject is what each figure belongs to, as in "a file".
func (f *gateFlags) register(cmd *cobra.Command, subject string) {
	flags := cmd.Flags()
	flags.IntVar(&f.maxTokens, "max-tokens", 0, "exit 3 if "+subject+" costs more than `N` tokens")
	flags.StringVar(&f.baseline, "baseline", "", "exit 3 if "+subject+" grew since `FILE`, saved by --json")
	flags.Var(&f.maxGrowth, "max-growth", "allow `PCT` percent of growth over --baseline")
	cobra.CheckErr(cmd.MarkFlagFilename("baseline", "json"))
}

// prepare checks the flags and reads the baseline, before any work is done. The
// baseline is decoded into result, from which figures then picks the counts.
func (f *gateFlags) prepare(cmd *cobra.Command, a *app, result any, figures func() ([]gate.Figure, error)) error {
	switch {
	case cmd.Flags().Changed("max-tokens") && f.maxTokens < 1:
		return usageErrorf("--max-tokens must be 1 or more")
	case cmd.Flags().Changed("max-growth") && f.baseline == "":
		return usageErrorf("--max-growth needs --baseline, a result saved by --json")
	case f.baseline == "":
		return nil
	}
	text, err := a.readText(cmd.Context(), f.baseline, input.Options{})
	if err != nil {
		return err
	}
	if json.Unmarshal(text, result) == nil {
		if f.saved, err = figures(); err != nil || len(f.saved) > 0 {
			return inFile(f.baseline, err)
		}
	}
	return inFile(f.baseline, fmt.Errorf("this is not a saved result; write one with '%s --json'", cmd.CommandPath()))
}

// check returns a gateError that names every figure over a limit.
func (f *gateFlags) check(a *app, figures []gate.Figure) error {
	var breaches []error
	if f.maxTokens > 0 {
		breaches = gate.Ceiling(figures, f.maxTokens)
	}
	if f.baseline != "" {
		grown, added, err := gate.Growth(figures, f.saved, float64(f.maxGrowth))
		if err != nil {
			return fmt.Errorf("%s: %w; its first is %q", f.baseline, err, f.saved[0].Name)
		}
		for _, name := range added {
			a.warnf("%s is not in %s, so its growth is unchecked", name, f.baseline)
		}
		breaches = append(breaches, grown...)
	}
	for i, breach := range breaches {
		breaches[i] = gateError{breach}
	}
	return errors.Join(breaches...)
}

// lossFlag is --max-loss, the gate on accuracy.
type lossFlag struct{ points *percentage }

func (f *lossFlag) register(cmd *cobra.Command) {
	cmd.Flags().Func("max-loss", "exit 3 if accuracy is over `POINTS` below the baseline's", func(text string) error {
		f.points = new(percentage)
		return f.points.Set(text)
	})
}

// check returns a gateError that names every arm that lost too much.
func (f *lossFlag) check(a *app, trials scorecard.Trials) error {
	if f.points == nil {
		return nil
	}
	check, err := scorecard.CheckLoss(trials, float64(*f.points)/100)
	if err != nil {
		return fmt.Errorf("--max-loss cannot be judged: %w", err)
	}
	for _, doubt := range check.Doubts {
		a.warnf("%s", doubt)
	}
	var breaches []error
	for _, breach := range check.Breaches {
		breaches = append(breaches, gateError{errors.New(breach)})
	}
	return errors.Join(breaches...)
}

// percentage is a flag's value such as 5 or 2.5%.
type percentage float64

func (p *percentage) Set(text string) error {
	x, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || x < 0 || math.IsNaN(x) {
		return errors.New("want a percentage of 0 or more, such as 5 or 2.5%")
	}
	*p = percentage(x)
	return nil
}

func (p *percentage) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }

func (p *percentage) Type() string { return "percentage" }
