package scorecard

import (
	"strconv"

	"github.com/tokpare/tokpare/internal/prove/stats"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Trials are what a table is derived from.
type Trials []*trial.Trial

// Of returns trials as [Trials].
func Of(trials []trial.Trial) Trials {
	all := make(Trials, len(trials))
	for i := range trials {
		all[i] = &trials[i]
	}
	return all
}

// A Key names the group that a trial belongs to, or is empty for none.
type Key func(*trial.Trial) string

// ByArm is a [Key].
func ByArm(t *trial.Trial) string { return t.Arm }

// ByModel is a [Key].
func ByModel(t *trial.Trial) string { return t.Model }

// byCase is a [Key].
func byCase(t *trial.Trial) string { return t.Case }

// byLabel returns the [Key] that is a label's value.
func byLabel(name string) Key { return func(t *trial.Trial) string { return t.Labels[name] } }

// A Group is the trials that share a key.
type Group struct {
	Name   string
	Trials Trials
}

// groupBy returns the groups in order of first appearance.
func (ts Trials) groupBy(key Key) []Group {
	var groups []Group
	index := map[string]int{}
	for _, t := range ts {
		name := key(t)
		if name == "" {
			continue
		}
		i, ok := index[name]
		if !ok {
			i, index[name] = len(groups), len(groups)
			groups = append(groups, Group{Name: name})
		}
		groups[i].Trials = append(groups[i].Trials, t)
	}
	return groups
}

// Keys returns the names of the groups.
func (ts Trials) Keys(key Key) []string {
	var names []string
	for _, g := range ts.groupBy(key) {
		names = append(names, g.Name)
	}
	return names
}

// Where returns the trials that keep accepts.
func (ts Trials) Where(keep func(*trial.Trial) bool) Trials {
	var kept Trials
	for _, t := range ts {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// Scored returns the trials that are right or wrong.
func (ts Trials) Scored() Trials {
	return ts.Where(func(t *trial.Trial) bool { return t.Status == trial.Done })
}

// atWorst adds to the scored trials the rest of one arm's, which then count as
// wrong. That shows whether a conclusion rests on leaving them out.
func (ts Trials) atWorst(arm string) Trials {
	return ts.Where(func(t *trial.Trial) bool { return t.Arm == arm || t.Status == trial.Done })
}

// A Figure is a number that each trial has.
type Figure func(*trial.Trial) float64

// figureNamed returns the [Figure] that is a score or a measure, and zero where a
// trial lacks it.
func figureNamed(name string) Figure {
	return func(t *trial.Trial) float64 {
		x, _ := t.Figure(name)
		return x
	}
}

// billedTokens is the [Figure] of all that a trial was billed for.
func billedTokens(t *trial.Trial) float64 { return float64(t.Usage.Total()) }

// inputTokens is the [Figure] of a trial's prompts.
func inputTokens(t *trial.Trial) float64 { return float64(t.Usage.Input) }

// outputTokens is the [Figure] of a trial's replies, with their reasoning.
func outputTokens(t *trial.Trial) float64 { return float64(t.Usage.Output) }

// Rate returns how often a score of 1 or 0 is 1.
func (ts Trials) Rate(score string) stats.Rate {
	outcomes := make([]stats.Observation, len(ts))
	for i, t := range ts {
		outcomes[i] = stats.Observation{Case: t.Case, Value: t.Scores[score]}
	}
	return stats.RateOf(outcomes)
}

// summarize returns the mean and median of a figure.
func (ts Trials) summarize(figure Figure) stats.Summary {
	values := make([]float64, len(ts))
	for i, t := range ts {
		values[i] = figure(t)
	}
	return stats.Summarize(values)
}

// Cost returns the trials' cost in US dollars, or nil if one has none.
func (ts Trials) Cost() *float64 {
	var total float64
	for _, t := range ts {
		if t.Cost == nil {
			return nil
		}
		total += *t.Cost
	}
	return &total
}

// slotOf returns what two arms' trials share if they are a pair.
func slotOf(t *trial.Trial) string {
	return t.Case + "\x00" + t.Model + "\x00" + strconv.Itoa(t.Repeat)
}

// Pairs returns a figure for each case, model and repeat that both arms have.
func (ts Trials) Pairs(arm, baseline string, figure Figure) []stats.Pair {
	baselines := map[string]*trial.Trial{}
	for _, t := range ts {
		if t.Arm == baseline {
			baselines[slotOf(t)] = t
		}
	}
	var pairs []stats.Pair
	for _, t := range ts {
		if t.Arm != arm {
			continue
		}
		if other, ok := baselines[slotOf(t)]; ok {
			pairs = append(pairs, stats.Pair{Case: t.Case, Arm: figure(t), Baseline: figure(other)})
		}
	}
	return pairs
}
