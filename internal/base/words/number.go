// Package words spells numbers, lists and near misses for people to read.
package words

import (
	"math"
	"strconv"
	"strings"
)

// Missing stands for a figure that is not known. The functions that format a
// float return it for NaN and the infinities, so a ratio needs no check for a
// zero divisor.
const Missing = "–"

// Int returns n with its thousands marked: 12,345.
func Int[T ~int | ~int64](n T) string {
	return groupThousands(strconv.FormatInt(int64(n), 10))
}

// Count returns n with a regular noun: "1 call", "1,200 calls".
func Count[T ~int | ~int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Int(n) + " " + noun
}

// Float returns x with so many decimals and its thousands marked: 1,234.5.
func Float(x float64, decimals int) string {
	if !finite(x) {
		return Missing
	}
	text := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	return groupThousands(text)
}

// Percent returns a fraction as a percentage: 0.764 is 76.4%.
func Percent(fraction float64) string {
	if !finite(fraction) {
		return Missing
	}
	return Points(fraction) + "%"
}

// WholePercent is [Percent] for a rough figure: 0.764 is 76%.
func WholePercent(fraction float64) string {
	if !finite(fraction) {
		return Missing
	}
	return Float(100*fraction, 0) + "%"
}

// Points returns a fraction in percentage points, without a unit: 0.764 is 76.4.
func Points(fraction float64) string { return Float(100*fraction, 1) }

// Change returns a relative change with its sign: -0.237 is -23.7%, and 0.04 is
// +4.0%. What rounds to zero has no sign.
func Change(fraction float64) string {
	text := Percent(fraction)
	if fraction > 0 && text != Missing && text != "0.0%" {
		return "+" + text
	}
	return text
}

// Bytes returns a size in decimal units: 512 B, 1.5 kB, 120 MB.
func Bytes[T ~int | ~int64](n T) string {
	size, unit := float64(n), "B"
	for _, larger := range []string{"kB", "MB", "GB", "TB"} {
		if math.Abs(size) < 999.5 {
			break
		}
		size, unit = size/1000, larger
	}
	if unit == "B" || math.Abs(size) >= 99.95 {
		return Float(size, 0) + " " + unit
	}
	return Float(size, 1) + " " + unit
}

// Money returns US dollars to the cent, or to two significant digits where
// cents would hide the amount: $1,234.50, $0.0042.
func Money(dollars float64) string {
	if !finite(dollars) {
		return Missing
	}
	if dollars < 0 {
		return "-" + Money(-dollars)
	}
	decimals := 2
	if dollars > 0 && dollars < 0.1 {
		decimals = min(1-int(math.Floor(math.Log10(dollars))), 8)
	}
	return "$" + Float(dollars, decimals)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func groupThousands(number string) string {
	end := strings.IndexByte(number+".", '.')
	for i := end - 3; i > 0 && number[i-1] != '-'; i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}
