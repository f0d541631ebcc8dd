// Package stats summarises trials and compares arms.
//
// The case is the unit of evidence. Asking the same case again, or of another
// model, mostly gives the same outcome, so all observations of one case form a
// cluster, and repeats alone never make a result significant. Every interval is
// at 95%, and every test is two-sided at 5%. docs/prove/statistics.md has the methods.
package stats

import (
	"math"
	"slices"
)

// Alpha is the p-value below which a difference is not called noise.
const Alpha = 0.05

// An Interval is a 95% confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// agree makes the interval of an estimate tell the same story as an exact test
// of it: zero lies inside unless the test excludes it.
func (i Interval) agree(estimate, p float64) Interval {
	switch {
	case p >= Alpha:
		return Interval{min(i.Low, 0), max(i.High, 0)}
	case estimate > 0:
		return Interval{max(i.Low, 0), i.High}
	default:
		return Interval{i.Low, min(i.High, 0)}
	}
}

// An Observation is one trial's figure.
type Observation struct {
	Case  string
	Value float64
}

// A cluster sums the observations of one case.
type cluster struct{ sum, n float64 }

// clustersOf groups observations in order of first appearance.
func clustersOf(observations []Observation) (clusters []cluster) {
	index := map[string]int{}
	for _, o := range observations {
		i, ok := index[o.Case]
		if !ok {
			i, index[o.Case] = len(clusters), len(clusters)
			clusters = append(clusters, cluster{})
		}
		clusters[i].sum += o.Value
		clusters[i].n++
	}
	return clusters
}

// ratio returns the mean over all observations, and its variance as estimated
// from the spread between clusters. With one cluster the variance is zero.
func ratio(clusters []cluster) (mean, variance float64) {
	var total cluster
	for _, c := range clusters {
		total.sum += c.sum
		total.n += c.n
	}
	mean = total.sum / total.n
	for _, c := range clusters {
		residual := (c.sum - mean*c.n) / total.n
		variance += residual * residual
	}
	k := float64(len(clusters))
	return mean, variance * k / max(k-1, 1)
}

// A Rate is a share of successes.
type Rate struct {
	Value float64 `json:"value"`
	Interval
	Right  int `json:"right"`
	Trials int `json:"trials"`
	Cases  int `json:"cases"`
}

// RateOf summarises outcomes of 1 and 0. Its interval is Wilson's, for as many
// independent trials as the clusters are worth. Of no outcomes it is [0, 1].
func RateOf(outcomes []Observation) Rate {
	if len(outcomes) == 0 {
		return Rate{Interval: Interval{0, 1}}
	}
	clusters := clustersOf(outcomes)
	p, variance := ratio(clusters)
	trials, cases := float64(len(outcomes)), float64(len(clusters))
	worth := cases
	if variance > 0 && cases > 1 {
		// Korn and Graubard's discount for a variance estimated from few clusters.
		discount := math.Pow(z975/studentQuantile(len(clusters)-1), 2)
		worth = min(max(p*(1-p)/variance*discount, cases), trials)
	}
	return Rate{Value: p, Interval: wilson(p, worth), Right: int(math.Round(p * trials)), Trials: len(outcomes), Cases: len(clusters)}
}

func wilson(p, n float64) Interval {
	zz := z975 * z975
	centre := (p + zz/(2*n)) / (1 + zz/n)
	half := z975 * math.Sqrt(p*(1-p)/n+zz/(4*n*n)) / (1 + zz/n)
	return Interval{min(max(centre-half, 0), p), max(min(centre+half, 1), p)}
}

// A Summary gives the median beside the mean, which one runaway reply can move.
type Summary struct {
	Mean   float64 `json:"mean"`
	Median float64 `json:"median"`
}

// Summarize returns the summary of values, which is zero if there are none.
func Summarize(values []float64) Summary {
	n := len(values)
	if n == 0 {
		return Summary{}
	}
	sorted := slices.Sorted(slices.Values(values))
	var sum float64
	for _, x := range sorted {
		sum += x
	}
	return Summary{Mean: sum / float64(n), Median: (sorted[(n-1)/2] + sorted[n/2]) / 2}
}
