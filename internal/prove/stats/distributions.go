package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// Quantiles of the standard normal distribution.
const (
	z975 = 1.959963984540054 // a 95% interval
	z80  = 0.841621233572914 // 80% power
)

// studentQuantile returns the t within which 95% of Student's distribution lies.
func studentQuantile(df int) float64 {
	const step, largest = 1e-6, 13 // for one degree of freedom it is 12.7
	df = min(df, 1000)             // beyond which it moves by 0.1%
	return step * float64(sort.Search(largest/step, func(i int) bool { return studentCentral(step*float64(i), df) >= 1-Alpha }))
}

// studentCentral returns P(|T| < t) by the finite series for whole degrees of
// freedom (Abramowitz and Stegun 26.7.3 and 26.7.4).
func studentCentral(t float64, df int) float64 {
	theta := math.Atan(t / math.Sqrt(float64(df)))
	sin, cos := math.Sincos(theta)
	sum, term := 0.0, math.Pow(cos, float64(df%2))
	for k := df % 2; k <= df-2; k += 2 {
		sum += term
		term *= cos * cos * float64(k+1) / float64(k+2)
	}
	if df%2 == 0 {
		return sin * sum
	}
	return 2 / math.Pi * (theta + sin*sum)
}

// mcNemar returns the exact two-sided p-value for pairs of which only the first
// is right in a, and only the second in b. It takes the pairs as independent.
func mcNemar(a, b int) float64 {
	n := a + b
	var tail float64
	for k := range min(a, b) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(2*tail, 1)
}

func logFactorial(n int) float64 {
	x, _ := math.Lgamma(float64(n + 1))
	return x
}

// signFlip returns the p-value of the clusters' total: the chance of one at
// least as far from zero, if each cluster's sum were as likely to have the
// other sign. With one observation a cluster, it is McNemar's test.
func signFlip(clusters []cluster) float64 {
	var sizes []float64
	var observed, span float64
	for _, c := range clusters {
		if c.sum != 0 {
			sizes = append(sizes, math.Abs(c.sum))
			observed += c.sum
			span += math.Abs(c.sum)
		}
	}
	observed = math.Abs(observed) - 1e-9*span // so that rounding cannot break a tie
	const affordable = 1 << 24
	whole := !slices.ContainsFunc(sizes, func(x float64) bool { return x != math.Trunc(x) })
	if whole && span*float64(len(sizes)) <= affordable {
		return signFlipWhole(sizes, span, observed)
	}
	return signFlipSampled(sizes, observed)
}

// signFlipWhole is exact. It builds the distribution of the sum of those sizes
// that come out positive.
func signFlipWhole(sizes []float64, span, observed float64) float64 {
	chance := make([]float64, int(span)+1)
	chance[0] = 1
	for _, size := range sizes {
		for sum := len(chance) - 1; sum >= 0; sum-- {
			chance[sum] /= 2
			if rest := sum - int(size); rest >= 0 {
				chance[sum] += chance[rest] / 2
			}
		}
	}
	var p float64
	for sum, c := range chance {
		if math.Abs(2*float64(sum)-span) >= observed {
			p += c
		}
	}
	return min(p, 1)
}

// signFlipSampled tries every choice of signs if there are few, and else a
// sample that is the same on every run.
func signFlipSampled(sizes []float64, observed float64) float64 {
	const sampleBits = 14
	exhaustive := len(sizes) <= sampleBits
	draws := 1 << min(len(sizes), sampleBits)
	random := rand.New(rand.NewPCG(1, 1))
	extreme := 0
	for draw := range draws {
		signs, total := uint64(draw), 0.0
		for i, size := range sizes {
			if !exhaustive && i%64 == 0 {
				signs = random.Uint64()
			}
			total += size * (float64(signs>>(i%64)&1)*2 - 1)
		}
		if math.Abs(total) >= observed {
			extreme++
		}
	}
	if exhaustive {
		return float64(extreme) / float64(draws)
	}
	return float64(extreme+1) / float64(draws+1) // the observed signs are one more draw
}
