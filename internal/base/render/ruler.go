package render

import (
	"math"
	"slices"
)

// maxTicks is about as many labels as fit across a phone.
const maxTicks = 6

// A ruler is the ticks of a logarithmic axis: powers of ten that enclose its values.
type ruler []float64

func plottable(value float64) bool { return finite(value) && value > 0 }

func newRuler(values []float64) (r ruler) {
	const slop = 1e-9 // the logarithm of 1,000 is not quite 3
	low := math.Floor(math.Log10(slices.Min(values)) + slop)
	high := math.Ceil(math.Log10(slices.Max(values)) - slop)
	step := max(1, math.Ceil((high-low)/(maxTicks-1)))
	for exponent := low; exponent < high+step; exponent += step {
		r = append(r, min(math.Pow(10, exponent), math.MaxFloat64))
	}
	return r
}

// position returns where a value lies, from 0 at the first tick to 1 at the last.
func (r ruler) position(value float64) float64 {
	if len(r) == 1 {
		return 0.5
	}
	return extent{math.Log(r[0]), math.Log(r[len(r)-1])}.position(math.Log(value))
}
