package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/price"
)

// Billed is the requests that a gateway relayed to one model under one policy. But for
// those that were removed, its tokens are as the provider counted them.
type Billed struct {
	Model    string `json:"model"`
	Policy   string `json:"policy"` // a digest; empty for one with no rules
	Requests int    `json:"requests"`

	Input        int      `json:"input_tokens"` // cached or not
	CacheRead    int      `json:"cache_read_tokens"`
	CacheWrite   int      `json:"cache_write_tokens"`
	Output       int      `json:"output_tokens"`
	Removed      int      `json:"removed_tokens"` // from the input, by shaping
	CacheHitRate float64  `json:"cache_hit_rate"` // the share of the input that was read from the cache
	Dollars      *float64 `json:"dollars"`        // nil if the model's price is unknown
}

func (b *Billed) add(s meter.ExchangeSum) {
	b.Requests += s.Requests
	b.Input += s.Input + s.CacheRead + s.CacheWrite
	b.CacheRead += s.CacheRead
	b.CacheWrite += s.CacheWrite
	b.Output += s.Output
	b.Removed += s.Removed
	b.CacheHitRate = share(b.CacheRead, b.Input)
}

func billedFor(sums []meter.ExchangeSum, counts func(meter.ExchangeSum) bool) (b Billed) {
	for _, s := range sums {
		if counts(s) {
			b.add(s)
		}
	}
	return b
}

// setBilled lists each model's policies in the order of their first use, and warns of
// each model whose cache hit rate fell.
func (r *Report) setBilled(sums []meter.ExchangeSum) {
	byModel := make(map[string][]meter.ExchangeSum)
	for _, s := range slices.SortedFunc(slices.Values(sums), func(a, b meter.ExchangeSum) int {
		return cmp.Or(a.Day.Compare(b.Day), cmp.Compare(a.Policy, b.Policy))
	}) {
		byModel[s.Model] = append(byModel[s.Model], s)
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		var bills []Billed
		for _, s := range byModel[model] {
			i := slices.IndexFunc(bills, func(b Billed) bool { return b.Policy == s.Policy })
			if i < 0 {
				i, bills = len(bills), append(bills, Billed{Model: model, Policy: s.Policy})
			}
			bills[i].add(s)
		}
		for _, b := range bills {
			if p := priceOf(model, r.Model); p != nil {
				// A sum does not tell which of its requests were long enough for a dearer tier.
				b.Dollars = new(price.Price{Rates: p.Rates}.Cost(llm.Usage{Input: b.Input, Cached: b.CacheRead, CacheWrite: b.CacheWrite, Output: b.Output}))
			}
			r.Billed = append(r.Billed, b)
		}
		if fall := cacheFall(byModel[model]); fall != "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("The cache hit rate of %s fell %s. That can cost more than shaping saves. "+
				"Look for a policy that changed in mid-conversation, replicas that differ, or a client that edits its history or tools.", cmp.Or(model, "the model"), fall))
		}
	}
}

// priceOf prefers a price that the user gave.
func priceOf(model string, given *compare.Model) *price.Price {
	if given != nil && given.Price != nil && (given.Name == "" || given.Name == model) {
		return given.Price
	}
	return price.Lookup("", model)
}

// cacheFall words a fall in one model's hit rate, given its sums in order of time. It
// holds each policy still in use against the others, and then the last day against
// the week before.
func cacheFall(sums []meter.ExchangeSum) string {
	// The first request of each conversation misses, so a few requests show nothing.
	const leastRequests, leastFall, week = 10, 0.1, 7 * 24 * time.Hour
	fell := func(from, to Billed) bool {
		return min(from.Requests, to.Requests) >= leastRequests && from.CacheHitRate-to.CacheHitRate >= leastFall
	}
	last := sums[len(sums)-1].Day
	for _, current := range sums {
		if !current.Day.Equal(last) || current.Policy == "" {
			continue
		}
		others := billedFor(sums, func(s meter.ExchangeSum) bool { return s.Policy != current.Policy })
		if own := billedFor(sums, func(s meter.ExchangeSum) bool { return s.Policy == current.Policy }); fell(others, own) {
			return fmt.Sprintf("to %s under the policy %s, from %s without it", words.Percent(own.CacheHitRate), current.Policy, words.Percent(others.CacheHitRate))
		}
	}
	earlier := billedFor(sums, func(s meter.ExchangeSum) bool { return s.Day.Before(last) && last.Sub(s.Day) <= week })
	if latest := billedFor(sums, func(s meter.ExchangeSum) bool { return s.Day.Equal(last) }); fell(earlier, latest) {
		return fmt.Sprintf("to %s on %s, from %s in the week before", words.Percent(latest.CacheHitRate), last.Format(time.DateOnly), words.Percent(earlier.CacheHitRate))
	}
	return ""
}

func (r *Report) addBilled(p *render.Page) {
	table := render.Table{Columns: named("Model", named("Policy"), optional(numbers("Requests")), numbers("Input", "Cached"),
		optional(numbers("Output")), numbers("Shaping", "Cost"))}
	for _, b := range r.Billed {
		cost := render.Cell{Text: words.Missing}
		if b.Dollars != nil {
			cost.Text = words.Money(*b.Dollars)
		}
		cells := render.Cells(b.Model, cmp.Or(b.Policy, "none"), words.Int(b.Requests), words.Int(b.Input), words.Percent(b.CacheHitRate), words.Int(b.Output))
		table.Add(append(cells, changeCell(compare.Change(b.Input, max(b.Input+b.Removed, 1))), cost)...)
	}
	if addSection(p, "Billed", "through the gateway, as the providers counted", table); len(r.Billed) > 0 {
		p.Add(render.Note{Tone: render.Muted, Text: "Shaping is the change in input, by our count of what was removed. Cost leaves out surcharges, such as those for long requests."})
	}
}
