package words

import (
	"math"
	"testing"
)

func TestNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{Int(0), "0"}, {Int(-123), "-123"}, {Int(-1234567), "-1,234,567"},
		{Count(1, "call"), "1 call"}, {Count(1200, "call"), "1,200 calls"},
		{Float(-0.04, 1), "0.0"}, {Float(12345.678, 2), "12,345.68"},
		{Percent(0.7642), "76.4%"}, {Percent(math.NaN()), Missing},
		{WholePercent(0.7642), "76%"}, {WholePercent(math.NaN()), Missing}, {Points(0.7642), "76.4"},
		{List(nil, "or"), ""}, {List([]string{"a"}, "or"), "a"}, {List([]string{"a", "b", "c"}, "and"), "a, b and c"},
		{Change(-0.237), "-23.7%"}, {Change(0.04), "+4.0%"}, {Change(0.0001), "0.0%"}, {Change(math.Inf(1)), Missing},
		{Bytes(999), "999 B"}, {Bytes(1500), "1.5 kB"}, {Bytes(999_999), "1.0 MB"}, {Bytes(120_400_000), "120 MB"},
		{Money(0), "$0.00"}, {Money(1234.5), "$1,234.50"}, {Money(0.0042), "$0.0042"}, {Money(-2), "-$2.00"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
