package stats

import (
	"fmt"
	"math"
	"strconv"

	"github.com/tokpare/tokpare/internal/base/words"
)

// minCases is the fewest cases with which any outcome can reach [Alpha].
const minCases = 6

// A Pair is the same case, model and repeat under two arms.
type Pair struct {
	Case          string
	Arm, Baseline float64
}

func differences(pairs []Pair) []cluster {
	observations := make([]Observation, len(pairs))
	for i, p := range pairs {
		observations[i] = Observation{p.Case, p.Arm - p.Baseline}
	}
	return clustersOf(observations)
}

// A Difference is an arm's rate of success less its baseline's, on the same cases.
type Difference struct {
	Value float64 `json:"difference"`
	Interval
	Pairs        int     `json:"pairs"`
	Cases        int     `json:"cases"`
	OnlyArm      int     `json:"only_arm_right"`
	OnlyBaseline int     `json:"only_baseline_right"`
	McNemar      float64 `json:"mcnemar_p"` // as if every pair were independent
	P            float64 `json:"p"`         // with a case as one cluster; verdicts rest on this

	caseVariance float64 // what one case adds, for planning
}

// CompareRates compares pairs of outcomes, 1 or 0. Of no pairs the interval is
// [-1, 1].
func CompareRates(pairs []Pair) Difference {
	if len(pairs) == 0 {
		return Difference{Interval: Interval{-1, 1}, McNemar: 1, P: 1}
	}
	clusters := differences(pairs)
	d := Difference{Pairs: len(pairs), Cases: len(clusters), P: signFlip(clusters)}
	for _, p := range pairs {
		if p.Arm > p.Baseline {
			d.OnlyArm++
		} else if p.Arm < p.Baseline {
			d.OnlyBaseline++
		}
	}
	d.McNemar = mcNemar(d.OnlyArm, d.OnlyBaseline)
	d.Value, _ = ratio(clusters)

	// Bonett and Price's interval: one imagined case won and one lost keep it
	// honest when the arms have so far never differed.
	size := float64(d.Pairs) / float64(d.Cases)
	centre, variance := ratio(append(clusters, cluster{size, size}, cluster{-size, size}))
	half := z975 * math.Sqrt(variance)
	d.Interval = Interval{max(centre-half, -1), min(centre+half, 1)}.agree(d.Value, d.P)
	d.caseVariance = variance * float64(d.Cases+2)
	return d
}

// Significant reports whether the difference is more than noise.
func (d Difference) Significant() bool { return d.P < Alpha }

// casesToSettle returns about how many more cases would give an 80% chance of
// confirming a true difference of the size seen. It is zero if the difference
// is significant, and if none was seen.
func (d Difference) casesToSettle() int {
	gap := math.Abs(d.Value)
	if d.Significant() || gap < 1e-9 {
		return 0
	}
	const z = z975 + z80
	needed := z * z * d.caseVariance / (gap * gap)
	return roundUp(max(needed-float64(d.Cases), float64(minCases-d.Cases), 1))
}

// roundUp keeps two digits, which is more than such an estimate deserves.
func roundUp(x float64) int {
	unit := math.Pow(10, max(math.Floor(math.Log10(x))-1, 0))
	return int(min(math.Ceil(x/unit)*unit, math.MaxInt32))
}

// Sentence says plainly whether the difference is noise. The noun is what a case
// is called, such as "question".
func (d Difference) Sentence(arm, baseline, noun string) string {
	if d.Pairs == 0 {
		return fmt.Sprintf("%s and %s have no scored %s in common.", arm, baseline, noun)
	}
	points := words.Points(math.Abs(d.Value))
	finding := fmt.Sprintf("%s is level with %s", arm, baseline)
	if d.Value > 0 {
		finding = fmt.Sprintf("%s is %s points above %s", arm, points, baseline)
	} else if d.Value < 0 {
		finding = fmt.Sprintf("%s is %s points below %s", arm, points, baseline)
	}
	evidence := fmt.Sprintf("p %s, %s", relation(d.P), words.Count(d.Cases, noun))
	switch {
	case d.Significant():
		return fmt.Sprintf("%s, which is more than noise (%s).", finding, evidence)
	case d.Cases < minCases:
		return fmt.Sprintf("%s, but it takes at least %d %ss to tell any difference from noise (%s).", finding, minCases, noun, evidence)
	case d.Value == 0:
		return fmt.Sprintf("%s; a loss of up to %s points could still be hidden (%s).", finding, words.Float(-100*d.Low, 1), evidence)
	}
	return fmt.Sprintf("%s, which is within noise (%s); about %s would settle a difference of that size.",
		finding, evidence, words.Count(d.casesToSettle(), "more "+noun))
}

// FormatP returns a p-value to four decimals.
func FormatP(p float64) string {
	if p < 0.0001 {
		return "<0.0001"
	}
	return strconv.FormatFloat(p, 'f', 4, 64)
}

func relation(p float64) string {
	if p < 0.001 {
		return "< 0.001"
	}
	return "= " + strconv.FormatFloat(p, 'f', 3, 64)
}

// A Change is how much more of something an arm takes than its baseline, on the
// same cases: -0.25 is a quarter less.
type Change struct {
	Arm      Summary   `json:"arm"`
	Baseline Summary   `json:"baseline"`
	Value    float64   `json:"change"`   // zero if the baseline takes none
	Interval *Interval `json:"interval"` // nil then too, and with fewer than two cases
	Pairs    int       `json:"pairs"`
	Cases    int       `json:"cases"`
	P        float64   `json:"p"`
}

// CompareAmounts compares pairs of amounts, such as tokens or turns.
func CompareAmounts(pairs []Pair) Change {
	arm, baseline, weights := make([]float64, len(pairs)), make([]float64, len(pairs)), make([]Observation, len(pairs))
	for i, p := range pairs {
		arm[i], baseline[i], weights[i] = p.Arm, p.Baseline, Observation{p.Case, p.Baseline}
	}
	clusters := differences(pairs)
	c := Change{Arm: Summarize(arm), Baseline: Summarize(baseline), Pairs: len(pairs), Cases: len(clusters), P: signFlip(clusters)}
	if c.Baseline.Mean == 0 {
		return c
	}
	// The change is the ratio of all differences to all that the baseline took.
	for i, weight := range clustersOf(weights) {
		clusters[i].n = weight.sum
	}
	var variance float64
	if c.Value, variance = ratio(clusters); c.Cases > 1 {
		half := studentQuantile(c.Cases-1) * math.Sqrt(variance)
		c.Interval = new(Interval{max(c.Value-half, -1), c.Value + half}.agree(c.Value, c.P))
	}
	return c
}

// Significant reports whether the change is more than noise.
func (c Change) Significant() bool { return c.P < Alpha }
