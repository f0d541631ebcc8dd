package stats

import (
	"math"
	"sort"
)

// A Family is a number of tests that share one [Alpha], as Bonferroni divides
// it, so that making more of them raises no more false alarms.
type Family int

func (f Family) alpha() float64 { return Alpha / float64(max(f, 1)) }

// z returns the normal quantile of the family's two-sided tests.
func (f Family) z() float64 { return math.Sqrt2 * math.Erfinv(1-f.alpha()) }

// Significant reports whether one of the family's p-values is more than noise.
func (f Family) Significant(p float64) bool { return p < f.alpha() }

// Low returns the lower end of a difference's interval, moved out so that all
// of the family's intervals hold together.
func (f Family) Low(d Difference) float64 {
	return max(d.Value-(d.Value-d.Low)*f.z()/z975, -1)
}

// CasesToSeparate returns about how many more cases, like those seen, would give
// an 80% chance that a difference's interval leaves out a rate. It is zero if
// that rate is the difference seen.
func (f Family) CasesToSeparate(d Difference, from float64) int {
	// The interval's two imagined cases fade as real ones are added, and the
	// spread between real ones does not.
	const imagined = 2
	cases := float64(d.Cases)
	spread := max(d.caseVariance*(cases+1)-imagined, 0) / cases
	return f.moreCases(d.Cases, math.Abs(d.Value-from), func(n float64) float64 {
		return f.z()*math.Sqrt(spread/n+imagined/(n*n)) + z80*math.Sqrt(spread/n)
	})
}

// CasesToConfirm returns about how many more cases would give an 80% chance of
// confirming a change of the size seen. It is zero if none was seen.
func (f Family) CasesToConfirm(c Change) int {
	var deviation float64 // of one case
	if c.Interval != nil {
		deviation = (c.Interval.High - c.Value) / studentQuantile(c.Cases-1) * math.Sqrt(float64(c.Cases))
	}
	return f.moreCases(c.Cases, math.Abs(c.Value), func(n float64) float64 { return (f.z() + z80) * deviation / math.Sqrt(n) })
}

// moreCases returns how many cases to add for the reach of noise to fall below gap.
func (f Family) moreCases(have int, gap float64, reach func(cases float64) float64) int {
	if gap < 1e-9 || have == 0 {
		return 0
	}
	fewest := int(math.Log2(2/f.alpha())) + 1 // below which no sign-flip test can be significant
	needed := sort.Search(math.MaxInt32, func(n int) bool { return n >= fewest && reach(float64(n)) < gap })
	return roundUp(float64(max(needed-have, 1)))
}
