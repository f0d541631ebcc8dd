package results

import (
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/render"
)

// A LossCheck is the outcome of a gate on accuracy, in sentences.
type LossCheck struct {
	Breaches []string // an arm lost more than is allowed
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
	allowed := render.Float(100*maxLoss, 1)
	for _, model := range trials.GroupBy(ByModel) {
		for _, c := range o.compare(model.Trials.Scored(), o.Arms, o.baselines()[:1]) {
			const rounding = 1e-9
			switch d := c.Accuracy; {
			case d.Pairs == 0:
				return LossCheck{}, fmt.Errorf("on %s, %s", model.Name, c.Verdict)
			case -d.Value > maxLoss+rounding:
				check.Breaches = append(check.Breaches, fmt.Sprintf("on %s, %s loses %s points of accuracy against %s, and %s are allowed (interval %s)",
					model.Name, c.Arm, render.Float(-100*d.Value, 1), c.Baseline, allowed, PointsInterval(d.Interval)))
			case -d.Low > maxLoss+rounding:
				check.Doubts = append(check.Doubts, fmt.Sprintf("on %s, %s passes, but %s cannot rule out a loss of %s points",
					model.Name, c.Arm, render.Count(d.Cases, o.design.caseNoun), render.Float(-100*d.Low, 1)))
			}
		}
	}
	return check, nil
}
