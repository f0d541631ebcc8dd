package scorecard

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/stats"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A LossCheck is the outcome of a gate on accuracy, in sentences.
type LossCheck struct {
	Breaches []string // an arm lost more than is allowed, or the baseline had nothing to lose
	Doubts   []string // it did not, but its interval allows that it would
}

// CheckLoss holds each arm, on each model, to a largest loss of accuracy against
// the baseline, as a fraction. The trials share an experiment and a setup. An
// error means that the gate cannot be judged.
func CheckLoss(trials Trials, maxLoss float64) (LossCheck, error) {
	d, _ := designOf(trials[0].Experiment)
	o := newOverview(trials, d)
	if len(o.Arms) < 2 {
		return LossCheck{}, errors.New("a loss of accuracy needs a baseline and an arm to compare with it")
	}
	var check LossCheck
	for _, model := range trials.groupBy(ByModel) {
		for _, c := range o.compare(model.Trials.Scored(), o.Arms, o.baselines()[:1]) {
			if err := check.add(model, c, maxLoss, d.caseNoun); err != nil {
				return LossCheck{}, err
			}
		}
	}
	return check, nil
}

func (l *LossCheck) add(model Group, c Comparison, maxLoss float64, caseNoun string) error {
	const rounding = 1e-9
	tooLow := func(difference float64) bool { return -difference > maxLoss+rounding }
	pairs := model.Trials.atWorst(c.Arm).Pairs(c.Arm, c.Baseline, figureNamed(trial.Correct))
	switch d, atWorst := c.Accuracy, stats.CompareRates(pairs); {
	case d.Pairs == 0:
		return fmt.Errorf("on %s, %s", model.Name, c.Verdict)
	case tooLow(d.Value):
		l.Breaches = append(l.Breaches, fmt.Sprintf("on %s, %s loses %s points of accuracy against %s, and %s are allowed (interval %s)",
			model.Name, c.Arm, words.Points(-d.Value), c.Baseline, words.Points(maxLoss), pointsInterval(d.Interval)))
	case tooLow(atWorst.Value):
		return fmt.Errorf("on %s, %s has %s that could hide a loss of %s points; the report says why",
			model.Name, c.Arm, words.Count(atWorst.Pairs-d.Pairs, "unscored trial"), words.Points(-atWorst.Value))
	case !slices.ContainsFunc(pairs, func(p stats.Pair) bool { return p.Baseline > 0 }):
		l.Breaches = append(l.Breaches, fmt.Sprintf("on %s, %s is never right, so no loss in %s could show", model.Name, c.Baseline, c.Arm))
	case tooLow(d.Low):
		l.Doubts = append(l.Doubts, fmt.Sprintf("on %s, %s passes, but %s cannot rule out a loss of %s points",
			model.Name, c.Arm, words.Count(d.Cases, caseNoun), words.Points(-d.Low)))
	}
	return nil
}
