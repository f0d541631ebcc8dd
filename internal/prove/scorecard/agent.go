package scorecard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/prove/stats"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// PolicyOff is the arm of an agent that works without a policy.
const PolicyOff = "off"

// An AgentReport says whether an agent does as well, for less, under each policy.
type AgentReport struct {
	Overview
	Tasks       string             `json:"tasks,omitempty"` // a digest of the task file
	Comparisons []PolicyComparison `json:"comparisons"`
	ByArm       []AgentScore       `json:"by_arm"`
	ByRun       []AgentScore       `json:"by_run"`
	ByTask      []AgentScore       `json:"by_task"`
}

// An AgentScore is how one model did in one arm: in all, in one run or on one task.
type AgentScore struct {
	Model string     `json:"model"`
	Arm   string     `json:"arm"`
	Run   int        `json:"run,omitempty"`
	Task  string     `json:"task,omitempty"`
	Pass  stats.Rate `json:"pass_rate"`

	Mean AgentCosts[float64] `json:"mean"` // of a trial
	Cost *float64            `json:"mean_cost_usd"`

	OutOfTurns   int `json:"out_of_turns"`       // trials
	RefusedCalls int `json:"refused_calls"`      // in all trials
	OverLimit    int `json:"results_over_limit"` // likewise
}

// AgentCosts has something to say of each cost of a trial.
type AgentCosts[T any] struct {
	ResultBytes      T `json:"result_bytes"`
	ResultTokens     T `json:"result_tokens"`
	DefinitionTokens T `json:"definition_tokens"` // of one turn
	PromptTokens     T `json:"prompt_tokens"`
	CompletionTokens T `json:"completion_tokens"`
	BilledTokens     T `json:"billed_tokens"` // the two together
	Turns            T `json:"turns"`
	ToolCalls        T `json:"tool_calls"`
	PagingCalls      T `json:"paging_calls"`
}

func agentCosts[T any](of func(Figure) T) AgentCosts[T] {
	return AgentCosts[T]{
		ResultBytes:      of(figureNamed(trial.ResultBytes)),
		ResultTokens:     of(figureNamed(trial.ResultTokens)),
		DefinitionTokens: of(figureNamed(trial.DefinitionTokens)),
		PromptTokens:     of(inputTokens),
		CompletionTokens: of(outputTokens),
		BilledTokens:     of(billedTokens),
		Turns:            of(func(t *trial.Trial) float64 { return float64(t.CallCount) }),
		ToolCalls:        of(figureNamed(trial.ToolCalls)),
		PagingCalls:      of(figureNamed(trial.PagingCalls)),
	}
}

// A PolicyComparison sets a policy against none, on one model.
type PolicyComparison struct {
	Model    string `json:"model"`
	Arm      string `json:"arm"`
	Rules    string `json:"rules,omitempty"` // the policy's, for the server's tools
	Baseline string `json:"baseline"`
	Decision

	// Accuracy leaves out the tasks that touched no shaped tool, which would
	// dilute a loss. Costs keep them, since they too pay for longer definitions.
	Accuracy     stats.Difference         `json:"accuracy"`
	BaselinePass float64                  `json:"baseline_pass_rate"` // on the pairs of Accuracy
	Costs        AgentCosts[stats.Change] `json:"costs"`
	Dollars      *stats.Change            `json:"cost_usd"`  // null if the price is unknown
	Untouched    *UntouchedTasks          `json:"untouched"` // null if there are none
}

// UntouchedTasks never called a tool that the policy shapes, in either arm. What
// differs on them is noise, or the cost of the policy's definitions.
type UntouchedTasks struct {
	Tasks        []string         `json:"tasks"`
	Accuracy     stats.Difference `json:"accuracy"`
	BilledTokens stats.Change     `json:"billed_tokens"`
}

func newAgentReport(o Overview, trials Trials) Report {
	o.Arms = slices.Insert(slices.DeleteFunc(slices.Clone(o.Arms), func(arm string) bool { return arm == o.Baseline }), 0, o.Baseline)
	r := AgentReport{Overview: o, Comparisons: []PolicyComparison{}, ByArm: []AgentScore{}, ByRun: []AgentScore{}, ByTask: []AgentScore{}}
	comparisons := len(o.Models) * (len(o.Arms) - 1)
	for _, model := range trials.groupBy(ByModel) {
		for _, arm := range o.Arms[1:] {
			if c := newPolicyTest(model, arm, o.Baseline); len(c.trials) > 0 {
				r.Tasks, r.Comparisons = c.labels[trial.Tasks], append(r.Comparisons, c.report(comparisons))
			}
		}
		scored := model.Trials.Scored()
		r.ByArm = append(r.ByArm, scoreAgent(scored, o.Arms, AgentScore{Model: model.Name})...)
		for _, run := range scored.groupBy(func(t *trial.Trial) string { return strconv.Itoa(t.Repeat) }) {
			r.ByRun = append(r.ByRun, scoreAgent(run.Trials, o.Arms, AgentScore{Model: model.Name, Run: run.Trials[0].Repeat})...)
		}
		for _, task := range scored.groupBy(byCase) {
			r.ByTask = append(r.ByTask, scoreAgent(task.Trials, o.Arms, AgentScore{Model: model.Name, Task: task.Name})...)
		}
	}
	slices.SortStableFunc(r.ByRun, func(a, b AgentScore) int { return cmp.Compare(a.Run, b.Run) })
	return r
}

// scoreAgent fills in a copy of s for each arm that has trials.
func scoreAgent(scored Trials, arms []string, s AgentScore) (scores []AgentScore) {
	for _, arm := range arms {
		trials := scored.Where(func(t *trial.Trial) bool { return t.Arm == arm })
		if len(trials) == 0 {
			continue
		}
		s.Arm, s.Pass = arm, trials.Rate(trial.Correct)
		s.Mean = agentCosts(func(f Figure) float64 { return trials.summarize(f).Mean })
		if s.Cost = trials.Cost(); s.Cost != nil {
			*s.Cost /= float64(len(trials))
		}
		s.OutOfTurns, s.RefusedCalls, s.OverLimit = trials.count(trial.OutOfTurns), trials.count(trial.RefusedCalls), trials.count(trial.OverLimit)
		scores = append(scores, s)
	}
	return scores
}

func (ts Trials) count(measure string) (n int) {
	for _, t := range ts {
		n += int(t.Measures[measure])
	}
	return n
}

// A policyTest is one model's trials with one policy and with none.
type policyTest struct {
	model, arm, baseline string
	trials               Trials       // none if the policy was not run
	touched, untouched   Trials       // the same, divided
	labels               trial.Labels // of the policy's last trial
}

func newPolicyTest(model Group, arm, baseline string) policyTest {
	p := policyTest{model: model.Name, arm: arm, baseline: baseline}
	if own := model.Trials.Where(func(t *trial.Trial) bool { return t.Arm == arm }); len(own) > 0 {
		p.labels = own[len(own)-1].Labels
		p.trials = model.Trials.Where(func(t *trial.Trial) bool { return t.Arm == arm || t.Arm == baseline })
		p.touched, p.untouched = p.split()
	}
	return p
}

func (p policyTest) accuracy(trials Trials) stats.Difference {
	return stats.CompareRates(trials.Pairs(p.arm, p.baseline, figureNamed(trial.Correct)))
}

func (p policyTest) change(trials Trials, figure Figure) stats.Change {
	return stats.CompareAmounts(trials.Pairs(p.arm, p.baseline, figure))
}

// evidence weighs the policy, as one of so many comparisons.
func (p policyTest) evidence(comparisons int) evidence {
	margin, err := strconv.ParseFloat(p.labels[trial.Margin], 64)
	if err != nil {
		margin = DefaultMargin
	}
	scored := p.touched.Scored()
	return evidence{
		accuracy: p.accuracy(scored), atWorst: p.accuracy(p.touched.atWorst(p.arm)), tokens: p.change(p.trials.Scored(), billedTokens),
		nonePassed: scored.Rate(trial.Correct).Right == 0, margin: margin / 100, comparisons: comparisons,
	}
}

func (p policyTest) report(comparisons int) PolicyComparison {
	e, scored := p.evidence(comparisons), p.trials.Scored()
	c := PolicyComparison{
		Model: p.model, Arm: p.arm, Rules: p.labels[trial.Rules], Baseline: p.baseline, Decision: e.decide(), Accuracy: e.accuracy,
		BaselinePass: p.change(p.touched.Scored(), figureNamed(trial.Correct)).Baseline.Mean,
		Costs:        agentCosts(func(f Figure) stats.Change { return p.change(scored, f) }),
	}
	if scored.Cost() != nil {
		c.Dollars = new(p.change(scored, func(t *trial.Trial) float64 { return *t.Cost }))
	}
	if untouched := p.untouched.Scored(); len(untouched) > 0 {
		c.Untouched = &UntouchedTasks{untouched.Keys(byCase), p.accuracy(untouched), p.change(untouched, billedTokens)}
	}
	return c
}

// split divides the tasks by whether any of their trials called a shaped tool.
// Both arms have a say, so the choice favours neither.
func (p policyTest) split() (touched, untouched Trials) {
	shaped := strings.Split(p.labels[trial.ShapedTools], ",")
	touches := func(t *trial.Trial) bool {
		for measure, calls := range t.Measures {
			if calls > 0 && slices.ContainsFunc(shaped, func(pattern string) bool { return policy.Matches(trial.CallsTo(pattern), measure) }) {
				return true
			}
		}
		return false
	}
	for _, task := range p.trials.groupBy(byCase) {
		if slices.ContainsFunc(task.Trials, touches) {
			touched = append(touched, task.Trials...)
		} else {
			untouched = append(untouched, task.Trials...)
		}
	}
	return touched, untouched
}
