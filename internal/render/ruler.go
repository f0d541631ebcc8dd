package render

import (
	"math"
	"slices"
)

// maxTicks is about as many labels as fit across a phone.
const maxTicks = 6

// A ruler is an axis with round ticks that enclose its values.
type ruler struct {
	Axis
	ticks []float64
}

func (a Axis) holds(value float64) bool {
	return finite(value) && (!a.Log || value > 0)
}

func newRuler(axis Axis, values []float64) ruler {
	low, high := slices.Min(values), slices.Max(values)
	if !axis.Log {
		whole := !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
		return ruler{axis, roundTicks(low, high, whole)}
	}
	ticks := roundTicks(math.Log10(low), math.Log10(high), true)
	for i, exponent := range ticks {
		ticks[i] = math.Pow(10, exponent)
	}
	return ruler{axis, ticks}
}

// roundTicks returns multiples of 1, 2 or 5 times a power of ten, from at most
// low to at least high.
func roundTicks(low, high float64, whole bool) []float64 {
	const slop = 1e-9 // 0.3/0.1 is not quite 3
	rough := (high - low) / (maxTicks - 1)
	if rough == 0 || !finite(rough) {
		return []float64{low}
	}
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * unit
	for _, multiple := range []float64{5, 2, 1} {
		if multiple*unit >= rough*(1-slop) {
			step = multiple * unit
		}
	}
	if whole {
		step = max(step, 1)
	}
	first, last := math.Floor(low/step+slop), math.Ceil(high/step-slop)
	ticks := make([]float64, min(max(int(last-first), 0), maxTicks)+1)
	for i := range ticks {
		ticks[i] = (first + float64(i)) * step
	}
	return ticks
}

// position returns where a value lies, from 0 at the first tick to 1 at the last.
func (r ruler) position(value float64) float64 {
	low, high := r.ticks[0], r.ticks[len(r.ticks)-1]
	if low == high {
		return 0.5
	}
	if r.Log {
		low, high, value = math.Log(low), math.Log(high), math.Log(value)
	}
	return extent{low, high}.position(value)
}
