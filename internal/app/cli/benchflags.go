package cli

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/experiment"
)

// benchFlags are the flags of every benchmark that asks a model.
type benchFlags struct {
	models  []string // after prepare, as plans name them
	repeats int

	judges      []llm.Model
	baseURL     baseURLFlag
	db          string
	dryRun      bool
	budget      budgetFlag
	price       priceFlag
	concurrency int
	client      llm.Options
	sampling    experiment.Sampling
	maxLoss     lossFlag
	output      reportFlags
}

// register adds the flags. Set repeats beforehand for a default other than one.
func (b *benchFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&b.models, "model", nil, "ask `MODEL`, as PROVIDER:NAME; repeat it for several")
	flags.IntVar(&b.repeats, "repeats", max(b.repeats, 1), "run every trial `N` times")
	b.registerRun(cmd)
}

// registerRun adds the flags that any run takes, whatever it asks.
func (b *benchFlags) registerRun(cmd *cobra.Command) {
	flags := cmd.Flags()
	b.baseURL.register(cmd)
	flags.StringVar(&b.db, "db", "", "keep the trials in `DB`, a file or a postgres:// URL")
	flags.BoolVar(&b.dryRun, "dry-run", false, "show the calls, tokens and cost, and send nothing")
	flags.Var(&b.budget, "budget", "stop at `LIMIT`: tokens (500k) or dollars (2.50usd)")
	b.price.register(cmd)
	flags.Func("temperature", "sample at temperature `T`", b.setTemperature)
	flags.IntVar(&b.sampling.MaxTokens, "max-output-tokens", 0, "cut a reply off after `N` tokens")
	flags.StringVar(&b.sampling.Effort, "effort", "", "ask for this `LEVEL` of reasoning, such as low")
	flags.IntVar(&b.concurrency, "concurrency", 0, "run `N` trials at once (default 4, or 1 locally)")
	flags.IntVar(&b.client.RequestsPerMinute, "rpm", 0, "send each model at most `N` requests a minute")
	flags.IntVar(&b.client.TokensPerMinute, "tpm", 0, "send each model about `N` tokens a minute at most")
	flags.DurationVar(&b.client.Timeout, "timeout", llm.DefaultTimeout, "give a request up after `DURATION`")
	flags.IntVar(&b.client.Retries, "retries", llm.DefaultRetries, "try a failed request `N` more times")
	b.output.register(cmd)
}

// registerGate adds --max-loss.
func (b *benchFlags) registerGate(cmd *cobra.Command) { b.maxLoss.register(cmd) }

func (b *benchFlags) setTemperature(text string) error {
	t, err := strconv.ParseFloat(text, 64)
	if err != nil || !(0 <= t && t <= 2) {
		return errors.New("want a number from 0 to 2")
	}
	b.sampling.Temperature = &t
	return nil
}

// prepare checks the flags, before any work is done.
func (b *benchFlags) prepare(cmd *cobra.Command) error {
	for _, name := range []string{"repeats", "max-output-tokens", "concurrency", "rpm", "tpm"} {
		if n, _ := cmd.Flags().GetInt(name); n < 1 && cmd.Flags().Changed(name) {
			return usageErrorf("--%s must be 1 or more", name)
		}
	}
	switch {
	case len(b.models) == 0:
		return usageErrorf("name a model with --model PROVIDER:NAME; the providers are %s", strings.Join(llm.Providers(), ", "))
	case b.client.Retries < 0:
		return usageErrorf("--retries must be 0 or more")
	case b.client.Timeout < time.Millisecond:
		return usageErrorf("--timeout must be a time such as 90s or 5m")
	}
	var names []string
	for _, text := range b.models {
		model, err := llm.ParseModel(text)
		if err != nil {
			return usageError{err}
		}
		if !slices.Contains(names, model.String()) {
			names = append(names, model.String())
		}
	}
	b.models = names
	return nil
}

// addJudge makes a model available for grading, and returns the name by which
// [experiment.Session.Judge] knows it.
func (b *benchFlags) addJudge(text string) (string, error) {
	model, err := llm.ParseModel(text)
	if err != nil {
		return "", usageError{err}
	}
	b.judges = append(b.judges, model)
	return model.String(), nil
}

// connect returns the models and the judges, each with its price.
func (b *benchFlags) connect() ([]experiment.Model, error) {
	var named []llm.Model
	for _, name := range b.models {
		model, _ := llm.ParseModel(name) // prepare has checked it
		named = append(named, model)
	}
	named = append(named, b.judges...)
	if err := b.price.checkScopes("price", named); err != nil {
		return nil, err
	}
	clients, err := b.baseURL.connect(named, b.client)
	if err != nil {
		return nil, err
	}
	models := make([]experiment.Model, len(clients))
	for i, client := range clients {
		models[i] = experiment.Model{Client: client, Price: b.price.priceOf(client.Model(), client.Billed().Provider)}
		if b.budget.Dollars > 0 && models[i].Price == nil {
			return nil, usageErrorf("the price of %s is unknown, so a budget in dollars cannot be kept; give --price, or a budget in tokens", client.Model())
		}
	}
	return models, nil
}

// budgetFlag is --budget: a number of tokens, or of dollars.
type budgetFlag struct{ experiment.Budget }

func (f *budgetFlag) Set(text string) error {
	text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	amount := strings.TrimSuffix(strings.Trim(text, "$"), "usd")
	inDollars, unit := amount != text, 1.0
	for suffix, size := range map[string]float64{"k": 1e3, "m": 1e6} {
		if strings.HasSuffix(text, suffix) {
			amount, unit = strings.TrimSuffix(amount, suffix), size
		}
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(amount), 64)
	switch {
	case err != nil, !(0 < x*unit && x*unit < 1e15), !inDollars && (x*unit < 1 || unit == 1 && x != math.Trunc(x)):
		return errors.New("want tokens, such as 500k or 2M, or US dollars, such as 2.50usd")
	case inDollars:
		f.Dollars = x * unit
	default:
		f.Tokens = int(math.Round(x * unit))
	}
	return nil
}

func (f *budgetFlag) String() string {
	var limits []string
	if f.Tokens > 0 {
		limits = append(limits, words.Count(f.Tokens, "token"))
	}
	if f.Dollars > 0 {
		limits = append(limits, words.Money(f.Dollars))
	}
	return strings.Join(limits, " or ")
}

func (f *budgetFlag) Type() string { return "budget" }
