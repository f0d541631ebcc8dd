package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

// runExperiment does all that follows the planning of a benchmark: the dry run,
// or else the run, its report and its gate.
func (a *app) runExperiment(ctx context.Context, b *benchFlags, e experiment.Experiment) (err error) {
	hasTwoArms := slices.ContainsFunc(e.Plans, func(p experiment.Plan) bool { return p.Arm != e.Plans[0].Arm })
	if b.maxLoss.points != nil && !hasTwoArms {
		return usageErrorf("--max-loss needs a baseline and something to compare with it")
	}
	runner, err := a.newRunner(b)
	if err != nil {
		return err
	}
	if b.dryRun {
		return a.dryRun(ctx, b, runner, e)
	}
	db, err := store.Open(ctx, b.db)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	runner.Store = db

	stop := a.showProgress(func() render.Progress { return progressOf(runner.Progress(), e) })
	ended, runErr := runner.Run(ctx, e)
	stop()
	progress := runner.Progress()
	a.noteSpend(progress.Spend, runner.Models, db.Path())
	if ctx.Err() != nil {
		a.notef("Stopped after %s of %s. Run the same command to resume.", words.Int(len(ended)), words.Count(len(e.Plans), "trial"))
		return context.Cause(ctx)
	}
	trials := scorecard.Of(ended)
	if progress.Spend.Calls == 0 && progress.Failed == 0 && len(trials) == len(e.Plans) && len(trials.Scored()) > 0 {
		a.notef("Every trial was already in %s, so nothing was sent. Another --db runs them afresh.", db.Path())
	}
	unfinished := explainUnfinished(b, runErr, progress, trials, len(e.Plans))
	if len(trials) == 0 || len(trials.Scored()) == 0 && runErr != nil {
		return unfinished
	}
	report, err := scorecard.Build(trials)
	if err == nil {
		err = a.writeReport(ctx, b.output, report, report.Page)
	}
	if isClosedStdout(err) {
		err = nil
	}
	if err = errors.Join(err, unfinished); err != nil {
		return err // a gate cannot be judged on part of the trials
	}
	return b.maxLoss.check(a, trials)
}

// newRunner returns a runner that lacks only its store.
func (a *app) newRunner(b *benchFlags) (*experiment.Runner, error) {
	b.client.OnRetry, b.client.Warn = a.noteLongWait, func(message string) { a.warnf("%s", message) }
	models, err := b.connect()
	return &experiment.Runner{
		Models: models, Counter: o200k.Encoding(), Sampling: b.sampling, Budget: b.budget.Budget,
		Concurrency: cmp.Or(b.concurrency, experiment.ConcurrencyFor(models)),
	}, err
}

// noteLongWait explains a pause that would otherwise look like a hang.
func (a *app) noteLongWait(failure *llm.Error, wait time.Duration) {
	if wait >= 10*time.Second || failure.Kind == llm.Timeout {
		a.warnf("%v; trying again in %v", failure, wait.Round(time.Second))
	}
}

func describeSpend(spend experiment.Spend) string {
	text := words.Count(spend.Usage.Total(), "token")
	if cost := spend.Cost(); cost != nil && *cost > 0 {
		text += ", " + words.Money(*cost)
	}
	return text
}

func progressOf(p experiment.Progress, e experiment.Experiment) render.Progress {
	detail := fmt.Sprintf("%s of %s, %s", words.Int(p.Ended), words.Count(len(e.Plans), "trial"), describeSpend(p.Spend))
	if p.Failed > 0 {
		detail += ", " + words.Int(p.Failed) + " failed"
	}
	return render.Progress{Label: e.Name, Done: int64(p.Ended), Total: int64(len(e.Plans)), Detail: detail}
}

func (a *app) noteSpend(spend experiment.Spend, models []experiment.Model, savedIn string) {
	if spend.Usage.Total() == 0 {
		return
	}
	cost := "at an unknown price"
	if dollars := spend.Cost(); dollars != nil {
		cost = "for " + words.Money(*dollars) + " (prices: " + experiment.PriceSources(models) + ")"
	}
	a.notef("This run made %s: %s, %s. They are saved in %s.",
		words.Count(spend.Calls, "call"), scorecard.DescribeUsage(spend.Usage), cost, savedIn)
}

// explainUnfinished says why a run is not complete, and what would complete it.
func explainUnfinished(b *benchFlags, runErr error, p experiment.Progress, trials scorecard.Trials, planned int) error {
	switch {
	case errors.Is(runErr, experiment.ErrBudget):
		return fmt.Errorf("the budget of %s stopped the run after %s of %s; the same command carries on, with the budget afresh",
			&b.budget, words.Int(p.Ended), words.Count(planned, "trial"))
	case runErr != nil:
		return runErr
	case p.Failed > 0:
		return fmt.Errorf("%s of %s failed; the same command tries only those again", words.Int(p.Failed), words.Count(planned, "trial"))
	case len(trials.Scored()) == 0:
		return errors.New("no trial could be scored")
	}
	return nil
}

func (a *app) dryRun(ctx context.Context, b *benchFlags, runner *experiment.Runner, e experiment.Experiment) error {
	db, err := store.OpenReadOnly(ctx, b.db)
	if err == nil {
		defer db.Close()
		runner.Store = db
	} else if errors.Is(err, store.ErrRefused) || errors.Is(err, fs.ErrPermission) {
		return err
	} // any other store is missing, empty or from before there were trials
	forecast, err := runner.DryRun(ctx, e)
	if err != nil {
		return err
	}
	for _, model := range runner.Models {
		if err := model.Client.CheckKey(); err != nil {
			a.warnf("%v", err)
		}
	}
	if !runner.Budget.Covers(forecast.Total.Spend()) {
		a.warnf("the budget of %s would stop this run early", &b.budget)
	}
	return a.writeReport(ctx, b.output, forecast, func() *render.Page {
		note := "Tokens are estimated with " + tokenizers.Default + ", without reasoning or a prompt cache."
		if sources := experiment.PriceSources(runner.Models); sources != "" {
			note += " Prices: " + sources + "."
		}
		page := forecast.Page()
		page.Add(render.Note{Tone: render.Muted, Text: note})
		return page
	})
}
