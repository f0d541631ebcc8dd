package traffic

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/model/price"
)

// daySum returns a day's requests, of a million tokens in all.
func daySum(day int, policy string, requests, percentCached int) meter.ExchangeSum {
	return meter.ExchangeSum{
		Day: time.Date(2026, 5, day, 0, 0, 0, 0, time.UTC), Model: "own-model", Policy: policy, Requests: requests,
		Usage: meter.Usage{Input: 10_000 * (90 - percentCached), CacheRead: 10_000 * percentCached, CacheWrite: 100_000, Output: 1000, Removed: 250_000},
	}
}

func TestBilledIsSummedAndPriced(t *testing.T) {
	sums := []meter.ExchangeSum{daySum(2, "a", 20, 80), daySum(1, "b", 5, 80), daySum(3, "a", 20, 80)}
	given, _ := price.Parse("2,10,0.2,2.5")
	r := &Report{Model: &compare.Model{Price: &given}}
	r.setBilled(sums)
	const dollars = 2 * (0.1*2 + 0.8*0.2 + 0.1*2.5 + 0.001*10)
	if b := r.Billed[1]; len(r.Billed) != 2 || b.Policy != "a" || b.Requests != 40 || b.Input != 2_000_000 || b.CacheHitRate != 0.8 || math.Abs(*b.Dollars-dollars) > 1e-9 {
		t.Errorf("got %+v", r.Billed)
	}
	r, sums[1].Model = new(Report), "gpt-4o"
	if r.setBilled(sums); r.Billed[0].Dollars == nil || r.Billed[1].Dollars != nil {
		t.Errorf("only the listed model has a price, but got %+v", r.Billed)
	}
}

func TestFallOfCacheHitRateIsWarnedOf(t *testing.T) {
	for _, tt := range []struct {
		name, want string
		sums       []meter.ExchangeSum
	}{
		{"steady", "", []meter.ExchangeSum{daySum(1, "", 50, 85), daySum(2, "a", 50, 80)}},
		{"rose", "", []meter.ExchangeSum{daySum(1, "a", 50, 20), daySum(2, "b", 50, 80)}},
		{"rose within a day", "", []meter.ExchangeSum{daySum(1, "", 50, 20), daySum(1, "a", 50, 80)}},
		{"too few to tell", "", []meter.ExchangeSum{daySum(1, "", 50, 85), daySum(2, "a", 3, 0)}},
		{"with a policy", "to 30.0% under the policy a, from 85.0% without it", []meter.ExchangeSum{daySum(1, "a", 50, 30), daySum(1, "", 50, 85)}},
		{"over time", "to 30.0% on 2026-05-20, from 85.0% in the week before", []meter.ExchangeSum{daySum(1, "a", 50, 0), daySum(19, "a", 50, 85), daySum(20, "a", 50, 30)}},
	} {
		r := new(Report)
		r.setBilled(tt.sums)
		if got := strings.Join(r.Warnings, "\n"); !strings.Contains(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%s: got %q", tt.name, got)
		}
	}
}
