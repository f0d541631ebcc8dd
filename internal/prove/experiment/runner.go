package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A Store keeps trials and their calls, so that nothing is paid for twice.
type Store interface {
	SaveCall(ctx context.Context, trialID string, call trial.Call) error
	Call(ctx context.Context, trialID, key string) (call trial.Call, ok bool, err error)
	SaveTrial(ctx context.Context, t trial.Trial) error
	Trial(ctx context.Context, id string) (t trial.Trial, ok bool, err error)
	TrialCalls(ctx context.Context, id string) ([]trial.Call, error)
}

// A Runner runs one experiment.
type Runner struct {
	Store       Store       // may be nil for a dry run
	Models      []Model     // judges included
	Counter     llm.Counter // for estimates
	Sampling    Sampling
	Budget      Budget
	Concurrency int // trials at once; zero means one

	ledger        ledger
	health        health
	ended, failed atomic.Int64
}

// Progress is how far a run has come.
type Progress struct {
	Ended, Failed int   // trials; Ended includes Failed
	Spend         Spend // of this run alone
}

// Progress may be called while Run runs, and afterwards.
func (r *Runner) Progress() Progress {
	return Progress{Ended: int(r.ended.Load()), Failed: int(r.failed.Load()), Spend: r.ledger.total()}
}

// Run returns the trials that ended, in the order of their plans and without
// their calls. A trial that failed is among them and is no error. An error says
// why some plans were left: [ErrBudget], a model given up on, the store's
// failure or the end of ctx. Running again carries on from there.
func (r *Runner) Run(ctx context.Context, e Experiment) ([]trial.Trial, error) {
	trials, err := r.newTrials(e)
	if err != nil {
		return nil, err
	}
	var (
		next    atomic.Int64
		stop    atomic.Pointer[error] // lets the calls in flight end, unlike ctx
		workers sync.WaitGroup
	)
	for range min(max(r.Concurrency, 1), len(trials)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(trials)) && ctx.Err() == nil && !isFatal(stop.Load()); i = next.Add(1) - 1 {
				if err := r.runTrial(ctx, e.Plans[i], &trials[i]); err != nil && !isFatal(stop.Load()) {
					stop.Store(&err)
				}
			}
		})
	}
	workers.Wait()
	trials = slices.DeleteFunc(trials, func(t trial.Trial) bool { return t.Status == "" })
	if ctx.Err() != nil {
		return trials, context.Cause(ctx)
	}
	if stopped := stop.Load(); stopped != nil {
		return trials, errors.Join(*stopped, r.health.err())
	}
	return trials, r.health.err()
}

// isFatal reports whether no further trial should start. After the budget is
// spent they still do, since those that are saved cost nothing.
func isFatal(stop *error) bool { return stop != nil && !errors.Is(*stop, ErrBudget) }

// runTrial runs and saves a trial, or else leaves it without a status.
func (r *Runner) runTrial(ctx context.Context, plan Plan, t *trial.Trial) error {
	s := r.newSession(plan, t.ID)
	// A live plan that cannot call its model should not start its tools either.
	s.dry = plan.Live && (r.ledger.isExhausted() || r.health.check(s.model) != nil)
	err := s.run(ctx, plan, t)
	if err == nil {
		err = r.Store.SaveTrial(context.WithoutCancel(ctx), *t)
	}
	t.Calls = nil
	if err != nil {
		t.Status = ""
		if errors.Is(err, errAbandoned) || errors.As(err, new(unsent)) {
			return nil
		}
		return err
	}
	r.ended.Add(1)
	if t.Status == trial.Failed || t.Status == trial.Ungraded {
		r.failed.Add(1)
	}
	return nil
}

func (r *Runner) newSession(plan Plan, trialID string) *Session {
	model, _ := r.model(plan.Model) // newTrials has checked it
	return &Session{runner: r, trialID: trialID, model: model, estimate: plan.Estimate, asked: map[string]int{}}
}

// newTrials checks the plans, and returns an empty trial for each.
func (r *Runner) newTrials(e Experiment) ([]trial.Trial, error) {
	for _, model := range r.Models {
		if r.Budget.Dollars > 0 && model.Price == nil {
			return nil, fmt.Errorf("a budget in money needs the price of %s", model.name())
		}
	}
	setup := r.Sampling.extend(e.Setup)
	trials := make([]trial.Trial, len(e.Plans))
	seen := map[string]bool{}
	for i, plan := range e.Plans {
		model, err := r.model(plan.Model)
		if err != nil {
			return nil, err
		}
		trials[i] = newTrial(e.Name, setup, plan, model)
		if seen[trials[i].ID] {
			return nil, fmt.Errorf("case %s is planned twice for %s on %s", plan.Case, plan.Arm, plan.Model)
		}
		seen[trials[i].ID] = true
	}
	return trials, nil
}

func (r *Runner) model(name string) (Model, error) {
	for _, model := range r.Models {
		if model.name() == name {
			return model, nil
		}
	}
	return Model{}, fmt.Errorf("the run has no model %s", name)
}
