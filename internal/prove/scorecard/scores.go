package scorecard

import (
	"slices"

	"github.com/tokpare/tokpare/internal/prove/stats"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// An ArmScore is how one arm did on some trials.
type ArmScore struct {
	Arm        string        `json:"arm"`
	Accuracy   stats.Rate    `json:"accuracy"`
	OneShot    *stats.Rate   `json:"one_shot,omitempty"` // where there are repairs
	Tokens     stats.Summary `json:"tokens"`             // of a trial: input for retrieval, and else output too
	Output     stats.Summary `json:"output_tokens"`
	RunTokens  float64       `json:"run_tokens"` // of one pass over the cases
	Efficiency float64       `json:"accuracy_per_1k_tokens"`
	Cost       *float64      `json:"cost_usd_per_1k_trials,omitempty"`
}

// ArmScores are in a report's order of arms, without those that have no scored trial.
type ArmScores []ArmScore

func (o Overview) scoreArms(scored Trials, arms []string) ArmScores {
	scores := ArmScores{}
	for _, arm := range arms {
		if trials := scored.Where(func(t *trial.Trial) bool { return t.Arm == arm }); len(trials) > 0 {
			scores = append(scores, o.scoreArm(arm, trials))
		}
	}
	return scores
}

func (o Overview) scoreArm(arm string, trials Trials) ArmScore {
	s := ArmScore{Arm: arm, Accuracy: trials.Rate(trial.Correct), Tokens: trials.summarize(o.design.tokens), Output: trials.summarize(outputTokens)}
	if _, ok := trials[0].Scores[trial.OneShot]; ok {
		s.OneShot = new(trials.Rate(trial.OneShot))
	}
	for _, c := range trials.groupBy(byCase) {
		s.RunTokens += c.Trials.summarize(o.design.tokens).Mean
	}
	if s.Tokens.Mean > 0 {
		s.Efficiency = 100 * s.Accuracy.Value / (s.Tokens.Mean / 1000)
	}
	if cost := trials.Cost(); cost != nil {
		s.Cost = new(1000 * *cost / float64(len(trials)))
	}
	return s
}

// Of returns an arm's score, and whether it has one.
func (scores ArmScores) Of(arm string) (ArmScore, bool) {
	if i := slices.IndexFunc(scores, func(s ArmScore) bool { return s.Arm == arm }); i >= 0 {
		return scores[i], true
	}
	return ArmScore{}, false
}

func (scores ArmScores) arms() []string {
	arms := make([]string, len(scores))
	for i, s := range scores {
		arms[i] = s.Arm
	}
	return arms
}

// A Breakdown is the arms' scores within one group, such as a model or a dataset.
type Breakdown struct {
	Name        string       `json:"name"`
	Scores      ArmScores    `json:"scores"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
}

func (o Overview) breakDown(scored Trials, key Key, arms []string) []Breakdown {
	breakdowns := []Breakdown{}
	for _, g := range scored.groupBy(key) {
		breakdowns = append(breakdowns, Breakdown{Name: g.Name, Scores: o.scoreArms(g.Trials, arms)})
	}
	return breakdowns
}

// A Comparison sets an arm against a baseline, on the trials that both have.
type Comparison struct {
	Arm      string           `json:"arm"`
	Baseline string           `json:"baseline"`
	Accuracy stats.Difference `json:"accuracy"`
	Tokens   stats.Change     `json:"tokens"`
	Verdict  string           `json:"verdict"`
}

// compare sets every arm against each of the baselines, and each pair only once.
func (o Overview) compare(scored Trials, arms, baselines []string) []Comparison {
	comparisons := []Comparison{}
	for i, baseline := range baselines {
		for _, arm := range arms {
			if slices.Contains(baselines[:i+1], arm) {
				continue
			}
			accuracy := stats.CompareRates(scored.Pairs(arm, baseline, figureNamed(trial.Correct)))
			tokens := stats.CompareAmounts(scored.Pairs(arm, baseline, o.design.tokens))
			comparisons = append(comparisons, Comparison{arm, baseline, accuracy, tokens, accuracy.Sentence(arm, baseline, o.design.caseNoun)})
		}
	}
	return comparisons
}
