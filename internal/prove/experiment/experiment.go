// Package experiment runs trials against models, and keeps them in the store.
//
// An experiment is a list of plans. Each plan asks through a [Session], which
// saves every call as it ends and replays the calls that it finds saved. So a
// plan is written as if it always ran from the start; a resumed run pays only
// for the calls that never ended, and a repeated one, which scores everything
// afresh, pays for none.
package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/price"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// An Experiment is the trials of one run.
type Experiment struct {
	Name string // such as "retrieval"; it chooses the report

	// Setup is what makes trials of two runs unfit to share a table, such as the
	// seed, the mode or a [Digest] of the user's data. The choice of cases, arms
	// and models is no part of it, so that a later run can add to them.
	Setup trial.Labels

	// Plans start in this order. Keep those that share a prompt's prefix
	// together, for the model's cache, or interleave arms, against drift.
	Plans []Plan
}

// A Plan is a trial to be run.
type Plan struct {
	Case, Arm string
	Model     string // PROVIDER:NAME of one of the runner's models
	Repeat    int    // from 1
	Labels    trial.Labels
	Expected  string // for whoever reads the record

	// Ask gets the answer. It must return the session's errors as they are, or
	// wrapped. Any error of its own fails the trial.
	Ask func(context.Context, *Session) (Answer, error)

	// Score grades the answer. It runs on every run, and may ask a judge.
	Score func(context.Context, *Session, Answer) (trial.Scores, error)

	// Live says that Ask acts on the world, as by running tools. Once it has an
	// answer it is not run again, so Inputs must hold all that can change that
	// answer besides the setup. Other plans need no Inputs: a call is replayed
	// only for the very same request.
	Live   bool
	Inputs []string

	// ScoreCutOff has an answer scored although its last reply was cut off.
	ScoreCutOff bool

	Estimate Estimate
}

// An Answer is what asking brought.
type Answer struct {
	Text     string
	Fault    string       // why it is wrong, if asking has found that out
	Measures trial.Scores // whatever only asking can observe
}

// An Estimate is a plan's guess at its own cost, for dry runs and budgets.
type Estimate struct {
	Output   int // tokens of one reply
	MaxCalls int // zero means one
	Input    int // tokens of the first request; needed only if the plan is Live
}

// A Model is a model that trials may ask.
type Model struct {
	Client *llm.Client
	Price  *price.Price // nil if unknown
}

func (m Model) name() string { return m.Client.Model().String() }

// cost returns the price of a usage in US dollars, or nil if it is unknown.
func (m Model) cost(usage llm.Usage) *float64 {
	if m.Price == nil {
		return nil
	}
	return new(m.Price.Cost(usage))
}

// ConcurrencyFor returns how many trials to run at once, unless the user says. A
// local server gets one request at a time, which keeps its prompt cache warm.
func ConcurrencyFor(models []Model) int {
	if slices.ContainsFunc(models, func(m Model) bool { return m.Client.Model().Local() || m.Client.Host() == "" }) {
		return 1
	}
	return 4
}

// PriceSources says where the models' prices come from.
func PriceSources(models []Model) string {
	var sources []string
	for _, m := range models {
		if m.Price != nil && !slices.Contains(sources, m.Price.Source) {
			sources = append(sources, m.Price.Source)
		}
	}
	return strings.Join(sources, "; ")
}

// Sampling holds the user's choices, which take the place of a plan's in every
// request that asks. The zero value changes nothing.
type Sampling struct {
	Temperature *float64
	MaxTokens   int
	Effort      string
}

func (s Sampling) apply(r llm.Request) llm.Request {
	if s.Temperature != nil {
		r.Temperature, r.SamplingIsOptional = s.Temperature, false
	}
	if s.MaxTokens != 0 {
		r.MaxTokens = s.MaxTokens
	}
	if s.Effort != "" {
		r.Effort = s.Effort
	}
	return r
}

// extend returns the setup with the choices added.
func (s Sampling) extend(setup trial.Labels) trial.Labels {
	extended := trial.Labels{}
	maps.Copy(extended, setup)
	if s.Temperature != nil {
		extended["temperature"] = fmt.Sprint(*s.Temperature)
	}
	if s.MaxTokens != 0 {
		extended["max_output_tokens"] = strconv.Itoa(s.MaxTokens)
	}
	if s.Effort != "" {
		extended["effort"] = s.Effort
	}
	return extended
}

// Digest returns a short hash of texts, to stand for them in a setup.
func Digest(texts ...string) string { return hash(texts...)[:8] }

func hash(texts ...string) string {
	h := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(h, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// newTrial returns the record of a plan that has not run. Its ID leaves out
// what cannot change the answer, such as retries, concurrency and labels.
func newTrial(name string, setup trial.Labels, plan Plan, model Model) trial.Trial {
	identity := []string{name, setup.String(), plan.Case, plan.Arm, plan.Model, model.Client.Host(), strconv.Itoa(plan.Repeat)}
	return trial.Trial{
		ID:         hash(append(identity, plan.Inputs...)...),
		Experiment: name,
		Setup:      setup,
		Case:       plan.Case,
		Arm:        plan.Arm,
		Model:      plan.Model,
		Repeat:     plan.Repeat,
		Labels:     plan.Labels,
		Expected:   plan.Expected,
	}
}
