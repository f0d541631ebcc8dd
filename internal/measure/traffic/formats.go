package traffic

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/measure/compare"
)

// atBest returns a tool's tokens in a format, with structured: drop if the
// client would otherwise hide the text.
func (t *Tool) atBest(id string) int {
	if t.hidden {
		return t.Formats[id].Dropped
	}
	return t.Formats[id].Tokens
}

// addFormats sets the saving by traffic beside the mean over tools, which is the
// figure that a benchmark of one sample for each tool would give.
func (r *Report) addFormats(p *render.Page, top []Tool) {
	tools := r.toolsWhere(func(t *Tool) bool { return t.shapeable })
	if len(tools) == 0 {
		return
	}
	hidden := slices.ContainsFunc(tools, func(t *Tool) bool { return t.hidden })
	total := func(id string) int {
		tokens := r.Total.Formats[id].Tokens
		for _, t := range tools {
			tokens += t.atBest(id) - t.Formats[id].Tokens
		}
		return tokens
	}
	table := render.Table{Columns: named("Format", numbers("Tokens", "By calls", "Mean of tools", "Vs as sent"))}
	table.Columns[2].Group, table.Columns[3].Group = "Vs compact JSON", "Vs compact JSON"
	detail := "on every tool"
	if hidden {
		table.Columns, detail = append(table.Columns, numbers("Without drop")...), detail+", with structured: drop where needed"
	}
	for _, id := range slices.SortedStableFunc(slices.Values(r.formats), func(a, b string) int { return cmp.Compare(total(a), total(b)) }) {
		mean := 0.0
		for _, t := range tools {
			mean += compare.Change(t.atBest(id), t.atBest(format.Baseline)) / float64(len(tools))
		}
		cells := append(render.Cells(id, words.Int(total(id))),
			changeCell(compare.Change(total(id), total(format.Baseline))), changeCell(mean), changeCell(compare.Change(total(id), r.Total.unshaped)))
		if hidden {
			cells = append(cells, changeCell(r.Total.Formats[id].Change))
		}
		if id == policy.Smallest {
			cells[0] = render.Cell{Text: id + " (adaptive)", Tone: render.Muted}
		}
		table.Add(cells...)
	}
	addSection(p, "Formats", detail, table)
	p.Add(r.chart(top))
}

// chart sets what a format does to each tool beside how much that tool matters.
func (r *Report) chart(tools []Tool) render.BarChart {
	const rival = "toon"
	always := render.BarSeries{Name: "Always " + rival, Format: words.Change}
	advised := render.BarSeries{Name: "As advised", Format: words.Change}
	calls := render.BarSeries{Name: "Share of calls", Format: words.Percent}
	chart := render.BarChart{Title: "Change in tokens for each tool, beside its share of the calls", Panels: true}
	add := func(s *render.BarSeries, x float64) {
		s.Values, s.Tones = append(s.Values, x), append(s.Tones, toneOf(x))
	}
	for i := range tools {
		t := &tools[i]
		chart.Categories = append(chart.Categories, r.label(t))
		if t.shapeable {
			add(&always, compare.Change(t.atBest(rival), t.unshaped))
		} else {
			add(&always, math.NaN())
		}
		add(&advised, compare.Change(t.Recommended.Tokens, t.unshaped))
		calls.Values = append(calls.Values, share(t.Calls, r.Total.Calls))
	}
	chart.Series = []render.BarSeries{always, advised, calls}
	return chart
}
