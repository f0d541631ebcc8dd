package experiment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A Session makes the calls of one trial, one at a time.
type Session struct {
	runner   *Runner
	trialID  string
	model    Model
	estimate Estimate
	calls    []trial.Call
	asked    map[string]int // how often each request has been made
	dry      bool
	replayed bool // the last call came from the store
}

// Complete asks the trial's model.
func (s *Session) Complete(ctx context.Context, r llm.Request) (llm.Reply, error) {
	return s.call(ctx, s.model, trial.Call{Request: s.runner.Sampling.apply(r)})
}

// Judge asks one of the runner's models to grade. The call counts towards the
// budget, but not towards the trial's usage.
func (s *Session) Judge(ctx context.Context, model string, r llm.Request) (llm.Reply, error) {
	judge, err := s.runner.model(model)
	if err != nil {
		return llm.Reply{}, stopError{err}
	}
	return s.call(ctx, judge, trial.Call{Request: r, Grading: true})
}

// Calls returns the trial's calls so far.
func (s *Session) Calls() []trial.Call { return s.calls }

// Replayed reports whether the last reply came from the store, so that to ask
// again is to take one step further than an earlier run did.
func (s *Session) Replayed() bool { return s.replayed }

// A stopError is no outcome of a trial but a reason to stop the whole run.
type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

// unsent is how a dry run ends at the first call that would cost something.
type unsent struct {
	model   Model
	request llm.Request
}

func (unsent) Error() string { return "a dry run sends nothing" }

func (s *Session) call(ctx context.Context, model Model, call trial.Call) (llm.Reply, error) {
	call.Model = model.name()
	var err error
	if call.Key, err = s.key(call); err != nil {
		return llm.Reply{}, err
	}
	saved, err := s.saved(ctx, call.Key)
	s.replayed = saved.Reply != nil
	switch {
	case err != nil:
		return llm.Reply{}, stopError{err}
	case saved.Reply != nil:
		s.calls = append(s.calls, saved)
		return *saved.Reply, nil
	case saved.Error.Ignored():
		s.calls = append(s.calls, saved)
		return llm.Reply{}, saved.Error
	case s.dry:
		return llm.Reply{}, unsent{model, call.Request}
	}
	if err := s.send(ctx, model, &call, saved.Error != nil); err != nil {
		return llm.Reply{}, err
	}
	// A reply that has been paid for is kept even as the run is interrupted.
	if err := s.runner.Store.SaveCall(context.WithoutCancel(ctx), s.trialID, call); err != nil {
		return llm.Reply{}, stopError{err}
	}
	s.calls = append(s.calls, call)
	if call.Error != nil {
		return llm.Reply{}, call.Error
	}
	return *call.Reply, nil
}

// key tells a call from the trial's others, and from an earlier one with the
// same request, which a model may well answer differently.
func (s *Session) key(call trial.Call) (string, error) {
	request, err := json.Marshal(call.Request)
	if err != nil {
		return "", fmt.Errorf("the request cannot be written as JSON: %w", err)
	}
	digest := hash(call.Model, string(request))
	s.asked[digest]++
	return digest + "-" + strconv.Itoa(s.asked[digest]), nil
}

func (s *Session) saved(ctx context.Context, key string) (trial.Call, error) {
	if s.runner.Store == nil {
		return trial.Call{}, nil
	}
	call, _, err := s.runner.Store.Call(ctx, s.trialID, key)
	// An earlier release saved the answer to a prompt that the server had cut.
	if call.Reply != nil && call.Request.CheckUsage(call.Reply.Usage, call.Request.Tokens(s.runner.Counter)) != nil {
		return trial.Call{}, err
	}
	return call, err
}

// send fills in the call's outcome. An error means that it has none.
func (s *Session) send(ctx context.Context, model Model, call *trial.Call, failedBefore bool) error {
	r := s.runner
	if err := r.health.check(model); err != nil {
		return err
	}
	guess := llm.Usage{Input: call.Request.Tokens(r.Counter), Output: s.estimate.Output}
	reserved := spendOf(model, guess)
	if err := r.ledger.reserve(r.Budget, reserved); err != nil {
		return stopError{err}
	}
	var spent Spend
	defer func() { r.ledger.settle(reserved, spent) }()

	start := time.Now()
	reply, err := model.Client.Complete(ctx, call.Request)
	call.LatencyMS = float64(time.Since(start).Microseconds()) / 1000
	if err != nil && !errors.As(err, &call.Error) {
		return err
	} else if err == nil {
		if reply.Usage.Input == 0 && reply.Usage.Output >= 0 {
			reply.Usage = llm.Usage{Input: guess.Input, Output: cmp.Or(reply.Usage.Output, reply.Tokens(r.Counter)), Estimated: true}
		}
		if call.Error = call.Request.CheckUsage(reply.Usage, guess.Input); call.Error == nil {
			call.Reply = &reply
		}
	}
	call.Cost = model.cost(call.Usage())
	if llm.KindOf(err) != llm.Unsupported || call.Error.Ignored() { // else nothing was billed
		spent = spendOf(model, call.Usage())
	}
	return r.health.note(model, call.Error, failedBefore)
}

// run takes a trial as far as it goes. An error means that it has no outcome
// to record.
func (s *Session) run(ctx context.Context, plan Plan, t *trial.Trial) error {
	answer, err := s.ask(ctx, plan)
	s.total(t)
	t.Answer, t.Fault, t.Measures = answer.Text, answer.Fault, answer.Measures
	switch {
	case llm.KindOf(err) == llm.Unsupported:
		t.Status = trial.Unsupported
	case err != nil:
		t.Status = trial.Failed
	case s.endedCutOff() && !plan.ScoreCutOff:
		t.Status = trial.CutOff
	default:
		err = s.grade(ctx, plan, answer, t)
	}
	t.Calls, t.Time = s.calls, time.Now()
	if err != nil {
		t.Error = err.Error()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.As(err, new(stopError)) || errors.As(err, new(unsent)) || errors.Is(err, errAbandoned) {
			return err
		}
	}
	return nil
}

func (s *Session) grade(ctx context.Context, plan Plan, answer Answer, t *trial.Trial) error {
	t.Status = trial.Ungraded
	if plan.Live && !s.dry {
		// Should grading be interrupted, the answer cannot be had again by replay.
		t.Calls, t.Time = s.calls, time.Now()
		if err := s.runner.Store.SaveTrial(context.WithoutCancel(ctx), *t); err != nil {
			return stopError{err}
		}
	}
	scores, err := plan.Score(ctx, s, answer)
	if err == nil {
		t.Status, t.Scores = trial.Done, scores
	}
	return err
}

// ask runs the plan's Ask, unless that would repeat what it did to the world.
func (s *Session) ask(ctx context.Context, plan Plan) (Answer, error) {
	if !plan.Live {
		return plan.Ask(ctx, s)
	}
	answer, found, err := s.recall(ctx)
	switch {
	case err != nil:
		return Answer{}, stopError{err}
	case found:
		return answer, nil
	case s.dry:
		return Answer{}, unsent{model: s.model}
	}
	return plan.Ask(ctx, s)
}

// recall loads the trial's saved answer, with the calls that led to it.
func (s *Session) recall(ctx context.Context) (answer Answer, found bool, err error) {
	if s.runner.Store == nil {
		return Answer{}, false, nil
	}
	saved, _, err := s.runner.Store.Trial(ctx, s.trialID)
	if err != nil || !saved.Status.Answered() {
		return Answer{}, false, err
	}
	calls, err := s.runner.Store.TrialCalls(ctx, s.trialID)
	for _, call := range calls {
		if !call.Grading {
			s.calls = append(s.calls, call)
		}
	}
	return Answer{Text: saved.Answer, Measures: saved.Measures}, true, err
}

func (s *Session) endedCutOff() bool {
	if len(s.calls) == 0 {
		return false
	}
	last := s.calls[len(s.calls)-1]
	return last.Reply != nil && last.Reply.CutOff
}

// total sums the calls so far into the trial, at today's price.
func (s *Session) total(t *trial.Trial) {
	var spend Spend
	for _, call := range s.calls {
		spend = spend.plus(spendOf(s.model, call.Usage()))
		t.LatencyMS += call.LatencyMS
	}
	t.CallCount, t.Usage = spend.Calls, spend.Usage
	if s.model.Price != nil {
		t.Cost = &spend.Dollars
	}
}
