package scorecard

import (
	"fmt"
	"math"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/stats"
)

// DefaultMargin is the loss of accuracy, in points, that a verdict tolerates.
const DefaultMargin = 5

// A Verdict is the advice on a policy. docs/prove/agent.md states the rule.
type Verdict string

// The verdicts.
const (
	Ship         Verdict = "ship"
	DoNotShip    Verdict = "do_not_ship"
	Inconclusive Verdict = "inconclusive"
)

// A Decision is a verdict with its grounds.
type Decision struct {
	Verdict   Verdict `json:"verdict"`
	Reason    string  `json:"reason"`
	MoreTasks *int    `json:"more_tasks"` // about how many would settle it; null if it is settled, or if none would
	Margin    float64 `json:"margin"`     // as a fraction

	// These say that a difference is more than noise, given all the tests made.
	AccuracyDiffers bool `json:"accuracy_differs"`
	TokensDiffer    bool `json:"tokens_differ"`
}

// evidence is all that a verdict rests on.
type evidence struct {
	accuracy    stats.Difference
	atWorst     stats.Difference // with the policy's unscored trials taken as wrong
	tokens      stats.Change
	nonePassed  bool // in either arm, so that there was no accuracy to lose
	margin      float64
	comparisons int // in the whole report
}

// alarms are the tests of which any one would call two arms different: one of
// accuracy and one of tokens, for each comparison.
func (e evidence) alarms() stats.Family { return stats.Family(2 * e.comparisons) }

// bounds are the intervals of which any one could let a harmful policy through.
func (e evidence) bounds() stats.Family { return stats.Family(e.comparisons) }

func (e evidence) withinMargin(d stats.Difference) bool { return e.bounds().Low(d) > -e.margin }

// looksHarmful reports whether the loss seen, noise or not, takes the whole margin.
func (e evidence) looksHarmful() bool {
	const rounding = 1e-9
	return e.accuracy.Value < -e.margin+rounding
}

func (e evidence) saves() bool { return e.tokens.Value < 0 && e.alarms().Significant(e.tokens.P) }

func (e evidence) decide() Decision {
	d := Decision{
		Verdict: Inconclusive, Margin: e.margin,
		AccuracyDiffers: e.alarms().Significant(e.accuracy.P), TokensDiffer: e.alarms().Significant(e.tokens.P),
	}
	switch {
	case e.tokens.Pairs == 0:
		d.Reason = "No task has a score in both arms."
		return d
	case d.AccuracyDiffers && e.looksHarmful(), d.TokensDiffer && e.tokens.Value > 0:
		d.Verdict = DoNotShip
	case e.saves() && !e.nonePassed && e.withinMargin(e.accuracy) && e.withinMargin(e.atWorst):
		d.Verdict = Ship
	}
	d.Reason = e.tokensFinding(d.TokensDiffer) + " " + e.accuracyFinding(d.AccuracyDiffers)
	if d.Verdict == Inconclusive {
		var advice string
		d.MoreTasks, advice = e.remedy()
		d.Reason += " " + advice
	}
	return d
}

func (e evidence) tokensFinding(differs bool) string {
	if e.tokens.Value == 0 {
		return "Billed tokens are unchanged."
	}
	return fmt.Sprintf("Billed tokens are %s %s, %s.", words.Percent(math.Abs(e.tokens.Value)), direction(e.tokens.Value), againstNoise(differs))
}

func (e evidence) accuracyFinding(differs bool) string {
	a := e.accuracy
	if a.Pairs == 0 {
		return "No task called a tool that the policy shapes."
	}
	if e.nonePassed {
		return "No trial passed in either arm, so a loss could not show."
	}
	finding := "The pass rate is level"
	if a.Value != 0 {
		finding = fmt.Sprintf("The pass rate is %s points %s, %s", words.Points(math.Abs(a.Value)), direction(a.Value), againstNoise(differs))
	}
	margin := fmt.Sprintf("the margin of %.4g points", 100*e.margin)
	switch {
	case e.withinMargin(a):
		return finding + "; a loss beyond " + margin + " is ruled out."
	case differs && e.looksHarmful():
		return finding + ", and not within " + margin + "."
	}
	return fmt.Sprintf("%s; on %s the loss could be %s points, which is beyond %s.",
		finding, words.Count(a.Cases, "task"), words.Float(-100*e.bounds().Low(a), 1), margin)
}

// remedy says what would settle an inconclusive verdict, if the differences seen
// are the true ones.
func (e evidence) remedy() (moreTasks *int, advice string) {
	if e.accuracy.Pairs == 0 {
		return nil, "Add tasks that do."
	}
	if e.nonePassed {
		return nil, "Check the tasks' expected answers against the model's, in tokpare bench report --export csv."
	}
	if e.saves() && e.withinMargin(e.accuracy) {
		return nil, "But had the policy's unscored trials been wrong, it would not be; complete them."
	}
	n := e.tasksToSettle()
	if n == 0 {
		return nil, "If those are the true figures, no number of tasks would settle it."
	}
	return &n, "About " + words.Count(n, "more task") + " that use the shaped tools would settle it."
}

// tasksToSettle takes the shortest way to a verdict, and is zero if there is none.
func (e evidence) tasksToSettle() int {
	forTokens := e.alarms().CasesToConfirm(e.tokens)
	if e.looksHarmful() {
		forLoss := e.alarms().CasesToSeparate(e.accuracy, 0)
		if e.tokens.Value > 0 {
			return min(forLoss, forTokens)
		}
		return forLoss
	}
	if e.tokens.Value >= 0 || e.withinMargin(e.accuracy) {
		return forTokens
	}
	forMargin := e.bounds().CasesToSeparate(e.accuracy, -e.margin)
	if e.saves() || forMargin == 0 {
		return forMargin
	}
	return max(forMargin, forTokens)
}

func direction(change float64) string {
	if change < 0 {
		return "lower"
	}
	return "higher"
}

func againstNoise(differs bool) string {
	if differs {
		return "which is more than noise"
	}
	return "which is within noise"
}
